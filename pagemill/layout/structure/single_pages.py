"""Finds furniture from one page alone, by how it stands apart from the body and what it says."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Block, Box, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.headings import body_size, is_larger
from pagemill.layout.text import TABLE_NOTE, ends_sentence

# Of the page's height, from its edge to the middle of a line.
EDGE = 0.05  # no body text stands this far out
OUTER_MARGIN = 0.075  # the first line of the body may stand just inside
MARGIN = 0.11
WIDE_MARGIN = 0.18  # what stands this far in needs more evidence

# Of the page's width.
OFF_CENTRE = 0.04
SIDE = 0.1

# In ems, between the furniture and the body.
APART = 0.6  # more than between the lines of a paragraph
WELL_APART = 1.2  # more than between two paragraphs
FAR_APART = 2.0  # more than above a heading

ROWS = 3  # of furniture at one edge
LINES = 4  # a longer block is body text
TITLE = 1.5  # times the body's size
SMALLER = 0.95  # times the body's size
BODY_CHARACTERS = 120  # a card or a label has fewer, and all of it is content
LINE_CHARACTERS = 60  # a salutation or an invoice's label stands on a short line
SENTENCE_SPACES = 7  # with more, what ends in a stop is a sentence and not a notice
LEADING = 1.2  # ems
USUAL_POINTS = 10.0
HEAD_CHARACTERS = 80  # a longer line in the body's type is the body's

_FOLIO_AT_END = re.compile(r"^(?!(?:19|20)\d\d)\d{1,4}(?::\d+)?(?: |$)| (?!(?:19|20)\d\d)\d{1,4}$")
_CAN_RUN = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.FOOTNOTE, Kind.CODE)

Placed = tuple[int, Block]  # with its position in the document


class _Page(NamedTuple):
    body: float  # the size of its running text
    is_correspondence: bool
    is_sparse: bool
    starts_midway: bool

    @property
    def usual(self) -> float:
        """The size of its document's text, which a page of tables or notes does not show."""
        return max(self.body, USUAL_POINTS)


class _Row(NamedTuple):
    """Blocks side by side at the top or the bottom of the page."""

    placed: list[Placed]
    top: bool
    depth: float
    gap: float  # ems to the next row inwards
    inner: Block


def lone_furniture(page: Sequence[Placed]) -> Iterator[tuple[int, Kind]]:
    """The positions and kinds of the blocks that look like furniture, with nothing to compare."""
    blocks = [block for _, block in page]
    running = [b for b in blocks if b.cues and b.cues.lines > 1 and b.kind is not Kind.FOOTNOTE]
    facts = _Page(
        max(body_size(running), body_size(blocks)) or max(b.font_size or 0 for b in blocks),
        is_correspondence(blocks),
        sum(len(block.text) for block in blocks) < BODY_CHARACTERS,
        starts_midway(blocks),
    )
    upright = [placed for placed in page if not is_in_side_margin(placed[1])]
    for top in (True, False):
        yield from _from_edge(list(_rows(upright, top)), facts)
    for position, block in upright:
        box, text = block.boxes[0].box, block.text
        labelled = margin_text.PAGE_WORD.search(text) and margin_text.PAGE_NUMBER.fullmatch(text)
        if labelled and (box.y1 < MARGIN or box.y0 > 1 - MARGIN):
            yield position, Kind.PAGE_NUMBER
    if upright and not facts.is_correspondence:
        body = Box.around(block.boxes[0].box for _, block in upright)
        for position, block in page:
            box = block.boxes[0].box
            outside = box.x1 < body.x0 or box.x0 > body.x1
            if outside and block.text.count(" ") > 2 and not _is_data(block.text):
                yield position, Kind.PAGE_HEADER


def is_correspondence(blocks: Sequence[Block]) -> bool:
    """Whether the page is a letter, a memo or an invoice, whose margins name who sent it."""
    return any(
        margin_text.opens_like_correspondence(block.text)
        for block in blocks
        if len(block.text) < LINE_CHARACTERS or block.kind is Kind.TABLE
    )


def starts_midway(blocks: Sequence[Block]) -> bool:
    """Whether the page's first paragraph began on the page before."""
    first = next((b for b in blocks if b.cues and b.cues.lines > 1 and not b.cells), None)
    return bool(first and first.kind is Kind.PARAGRAPH and first.text.split()[0].isalpha()) and (
        first is not None and first.text[0].islower()
    )


def is_in_side_margin(block: Block) -> bool:
    """Whether it is a line that runs up or down the side of the page."""
    box = block.boxes[0].box
    return (box.x1 < SIDE or box.x0 > 1 - SIDE) and box.height > 3 * box.width and not block.cells


def _rows(page: Sequence[Placed], top: bool) -> Iterator[_Row]:
    def span(placed: Placed) -> tuple[float, float]:
        box = placed[1].boxes[0].box
        return (box.y0, box.y1) if top else (1 - box.y1, 1 - box.y0)

    ordered = sorted(page, key=span)
    row = ordered[:1]
    for placed in ordered[1:]:
        near, far = span(row[0])[0], max(span(each)[1] for each in row)
        em = max(min(_em(block) for _, block in row), 0.001)
        if span(placed)[0] > far - em / 4:
            yield _Row(row, top, (near + far) / 2, (span(placed)[0] - far) / em, placed[1])
            row = []
        row.append(placed)


def _em(block: Block) -> float:
    lines = block.cues.lines if block.cues else 1
    return block.boxes[0].box.height / (1 + LEADING * (lines - 1))


def _from_edge(rows: Sequence[_Row], page: _Page) -> Iterator[tuple[int, Kind]]:
    """Takes rows from the edge inwards, as far as the last that stands apart from the body."""
    pending: list[tuple[int, Kind]] = []
    for rank, row in enumerate(rows[:ROWS]):
        # Rows that are set close together stand apart as one.
        close = rank + 1 < min(ROWS, len(rows)) and row.gap < APART
        kinds = _kinds(row._replace(gap=rows[rank + 1].gap) if close else row, page)
        pending += kinds
        if not close:
            yield from pending
            pending = []
        if len(kinds) < len(row.placed):
            return


def _kinds(row: _Row, page: _Page) -> list[tuple[int, Kind]]:
    blocks = [block for _, block in row.placed]
    if row.gap < APART or not all(_can_run(block, page.usual) for block in blocks):
        return []
    numbers = [n for n, block in row.placed if _is_page_number(block, row, page)]
    others = [(n, block) for n, block in row.placed if n not in numbers]
    runs = row.depth < WIDE_MARGIN and _is_running(row, page, numbered=bool(numbers))
    kind = Kind.PAGE_HEADER if row.top else Kind.PAGE_FOOTER
    taken = [n for n, block in others if runs and not _is_content(block, row, page)]
    if row.depth > MARGIN and len(taken) < len(others):
        return []  # a value beside its label
    return [(n, Kind.PAGE_NUMBER) for n in numbers] + [(n, kind) for n in taken]


def _can_run(block: Block, body: float) -> bool:
    lines = block.cues.lines if block.cues else 1
    return block.kind in _CAN_RUN and lines <= LINES and (block.font_size or 0) < TITLE * body


def _is_page_number(block: Block, row: _Row, page: _Page) -> bool:
    text, box = block.text, block.boxes[0].box
    if not margin_text.PAGE_NUMBER.fullmatch(text) and not re.fullmatch(r"\d+:\d\d?", text):
        return False
    if margin_text.PAGE_WORD.search(text) or text[0] in "-–—" and text[-1] in "-–—":
        return row.depth < WIDE_MARGIN or not row.top
    if page.is_correspondence or page.is_sparse or re.fullmatch(r"(?:19|20)\d\d", text):
        return False
    if row.top:
        return row.depth < WIDE_MARGIN and not is_larger(block, page.usual)
    centred = _is_centred(block)
    if row.depth < MARGIN and (centred or row.gap > WELL_APART):
        return True
    # A page that is printed from the web is numbered where its text ends.
    is_own = not row.inner.text.endswith(":") and not is_larger(block, page.usual)
    in_corner = box.x0 > 1 - SIDE or box.x1 < SIDE
    at_side = row.gap > WELL_APART and (row.depth < WIDE_MARGIN or in_corner)
    return is_own and (centred or at_side) and (row.depth < WIDE_MARGIN or len(text) < 5)


def _is_centred(block: Block) -> bool:
    box = block.boxes[0].box
    return abs(box.x0 + box.x1 - 1) < 2 * OFF_CENTRE


def _is_running(row: _Row, page: _Page, *, numbered: bool) -> bool:
    """Whether a row is a running head or foot, by its words or else by its place and type."""
    blocks = [block for _, block in row.placed]
    texts = [block.text for block in blocks]
    if any(map(margin_text.STAMP.search, texts)):
        return True
    if page.is_correspondence:
        return False
    if row.depth < OUTER_MARGIN and all(map(margin_text.CONTENTS_LINK.fullmatch, texts)):
        return not is_larger(blocks[0], page.usual)
    size = max(block.font_size or 0 for block in blocks)
    small, bold = size < SMALLER * page.body, all(b.cues and b.cues.bold for b in blocks)
    larger = any(is_larger(block, page.usual) for block in blocks)
    if larger and (row.top or row.depth > OUTER_MARGIN):
        return False
    if numbered or any(map(margin_text.ADDRESS.fullmatch, texts)) and row.depth < OUTER_MARGIN:
        return True
    if any(map(margin_text.IMPRINT.search, texts)):
        return row.depth < MARGIN or (small and row.gap > WELL_APART)
    if page.is_sparse or any(block.cues and block.cues.lines > 2 for block in blocks):
        return False
    if row.depth < EDGE and not bold and any(map(_FOLIO_AT_END.search, texts)):
        return True
    if not small and any(len(text) > HEAD_CHARACTERS or ends_sentence(text) for text in texts):
        return False
    if not row.top:
        if small:
            return row.depth < (OUTER_MARGIN if row.gap < FAR_APART else MARGIN) and (
                row.depth < EDGE or row.gap > WELL_APART
            )
        gap = WELL_APART if row.depth < EDGE else FAR_APART
        return row.depth < OUTER_MARGIN and row.gap > gap and not larger
    if page.starts_midway and row.inner.text[0].islower():
        return row.depth < MARGIN or any(map(_FOLIO_AT_END.search, texts))
    if bold:  # a heading, unless it stands over one
        return row.depth < OUTER_MARGIN and small and row.gap > WELL_APART
    if size < SMALLER * page.usual and row.depth < OUTER_MARGIN and _is_centred(blocks[0]):
        return True
    if small:
        return row.depth < OUTER_MARGIN or (row.depth < MARGIN and row.gap > WELL_APART)
    return row.depth < OUTER_MARGIN and row.gap > (APART if len(blocks) > 1 else WELL_APART)


def _is_content(block: Block, row: _Row, page: _Page) -> bool:
    """Whether a block says what the page would be wrong without, wherever it stands."""
    text = block.text
    if margin_text.STAMP.search(text):
        return False
    if block.kind is Kind.FOOTNOTE:  # or a page number before the document's title
        return row.depth > EDGE or ends_sentence(text) or not _FOLIO_AT_END.match(text)
    small = (block.font_size or 0) < SMALLER * page.body
    if "©" in text or (margin_text.IMPRINT.search(text) and small):
        return False
    if margin_text.ADDRESS.fullmatch(text):
        return False
    if margin_text.is_date_or_unit(text):
        return len(row.placed) == 1 or not any(
            margin_text.PAGE_NUMBER.fullmatch(other.text) for _, other in row.placed
        )
    is_sentence = ends_sentence(text) and text.count(" ") > SENTENCE_SPACES
    if is_sentence or text[0].islower() or text[-1] in ":,":
        return not margin_text.IMPRINT.match(text)
    return _is_data(text) or bool(TABLE_NOTE.match(text)) or text[0] in "(*†※"


def _is_data(text: str) -> bool:
    return (
        margin_text.names_record(text)
        or margin_text.is_field(text)
        or margin_text.has_contact_details(text)
        or not any(map(str.isalpha, text))
    )
