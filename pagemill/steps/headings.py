"""Heading levels from the sizes of type, which only the whole document can tell."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from pagemill.document import Block, Kind

LARGER_TYPE = 1.15  # times the body's size; less is a font's own variation
HEADING_CHARACTERS = 150  # two lines or so; longer text in large or bold type is emphasis
DEEPEST_LEVEL = 6

_WORD = re.compile(r"[^\W\d_]{2}")


def rank_headings(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """A heading with no level is bold text that a reader put forward; it may turn out none."""
    characters: Counter[float] = Counter()
    for block in blocks:
        if block.font_size is not None:
            characters[block.font_size] += len(block.text)
    if not characters:
        return tuple(blocks)
    body = characters.most_common(1)[0][0]
    sizes = [_heading_size(block, body) for block in blocks]
    levels = sorted({size for size in sizes if size}, reverse=True)

    def ranked(block: Block, size: float | None) -> Block:
        if size:
            level = min(levels.index(size) + 1, DEEPEST_LEVEL)
            return replace(block, kind=Kind.HEADING, level=level)
        return replace(block, kind=Kind.PARAGRAPH) if _is_candidate(block) else block

    return tuple(map(ranked, blocks, sizes))


def _is_candidate(block: Block) -> bool:
    return block.kind is Kind.HEADING and block.level is None


def _heading_size(block: Block, body: float) -> float | None:
    size = block.font_size
    if not size or len(block.text) > HEADING_CHARACTERS:
        return None
    bold = _is_candidate(block) and size >= body
    large = block.kind is Kind.PARAGRAPH and size >= LARGER_TYPE * body
    return size if (bold or large) and _WORD.search(block.text) else None
