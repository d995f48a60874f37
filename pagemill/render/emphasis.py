"""Tells emphasis from the bold and italic of a page's design, which in Markdown would be noise."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from pagemill.document import Block, Kind, Span

USUAL = 0.5  # of the running text; a style that more of it has is the document's own face
WHOLE = 0.9  # of a text; what is left is its number or its stop

_FACES = ("bold", "italic", "code")
_RUNNING = (Kind.PARAGRAPH, Kind.LIST_ITEM)
_SET_APART = (Kind.HEADING, Kind.CAPTION)  # by their kind, so that a face adds nothing


def without_design(blocks: Sequence[Block]) -> tuple[Block, ...]:
    running = [block for block in blocks if block.kind in _RUNNING]
    total = sum(len(block.text) for block in running)
    lengths = _lengths([span for block in running for span in block.spans])
    usual = {face for face in _FACES if lengths[face] > USUAL * total}
    return tuple(_emphasis_only(block, usual) if block.spans else block for block in blocks)


def _lengths(spans: Sequence[Span]) -> Counter[str]:
    lengths: Counter[str] = Counter()
    for span in spans:
        lengths[span.kind] += span.end - span.start
    return lengths


def _emphasis_only(block: Block, usual: Collection[str]) -> Block:
    by_cell: defaultdict[int | None, list[Span]] = defaultdict(list)
    for span in block.spans:
        by_cell[span.cell].append(span)
    kept: list[Span] = []
    for index, spans in by_cell.items():
        cell = block.cells[index or 0] if block.cells else None
        text, design = cell.text if cell else block.text, set(usual)
        if block.kind in _SET_APART or (cell and cell.header):
            lengths = _lengths(spans)
            design |= {face for face in _FACES if lengths[face] > WHOLE * len(text)}
            design |= set() if block.kind is Kind.CAPTION else {"bold"}
        kept += [span for span in spans if span.kind not in design and _is_telling(span, text)]
    return replace(block, spans=tuple(kept))


def _is_telling(span: Span, text: str) -> bool:
    """A face on a stop or on part of a word would only break the word for a search."""
    if span.kind not in _FACES:
        return True
    before, own = text[max(0, span.start - 1) : span.start], text[span.start : span.end]
    edges = before + own[:1], own[-1:] + text[span.end : span.end + 1]
    in_word = any(len(pair) == 2 and pair.isalnum() and max(pair) < "\u0e00" for pair in edges)
    return not in_word and any(map(str.isalnum, own))
