"""Finds furniture from one page alone, by how it stands apart from the body and what it says."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Block, Box, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.headings import body_size, is_larger
from pagemill.layout.structure.page_edges import (
    EDGE,
    MARGIN,
    OUTER_MARGIN,
    SIDE,
    WIDE_MARGIN,
    Placed,
    Row,
    is_centred,
    is_correspondence,
    is_in_side_margin,
    rows_from_edge,
    starts_midway,
)
from pagemill.layout.text import TABLE_NOTE, ends_sentence

# In ems, between the furniture and the body.
APART = 0.6  # more than between the lines of a paragraph
WELL_APART = 1.2  # more than between two paragraphs
FAR_APART = 2.0  # more than above a heading

ROWS = 3  # of furniture at one edge
LINES = 4  # a longer block is body text
TITLE = 1.5  # times the body's size
SMALLER = 0.95  # times the body's size
BODY_CHARACTERS = 120  # a card or a label has fewer, and all of it is content
SENTENCE_SPACES = 7  # with more, what ends in a stop is a sentence and not a notice
USUAL_POINTS = 10.0  # running text is seldom smaller
HEAD_CHARACTERS = 80  # a longer line in the body's type is the body's

_FOLIO_AT_END = re.compile(r"^(?!(?:19|20)\d\d)\d{1,4}(?::\d+)?(?: |$)| (?!(?:19|20)\d\d)\d{1,4}$")
# In `- 4 -`, the first dash passes for a bullet.
_DASHED = re.compile(r"(?i)[-–—]? ?(?:\d{1,4}|[ivx]{1,5}) ?[-–—]")
_NOTE_MARK = re.compile(r"\s*(?:[*†‡※]|\[\d+\]|\((?![cC]\))|\d{1,2}(?:[A-Z][a-z]|http|www))")
_CAN_RUN = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.FOOTNOTE, Kind.CODE)


class _Page(NamedTuple):
    body: float  # the size of its running text
    is_correspondence: bool
    is_sparse: bool
    starts_midway: bool

    @property
    def usual(self) -> float:
        """The size of its document's text, which a page of tables or notes does not show."""
        return max(self.body, USUAL_POINTS)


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
        yield from _from_edge(list(rows_from_edge(upright, top)), facts)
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


def _from_edge(rows: Sequence[Row], page: _Page) -> Iterator[tuple[int, Kind]]:
    """Takes rows from the edge inwards, as far as the last that stands apart from the body."""
    pending: list[tuple[int, Kind]] = []
    found_head = False
    for rank, row in enumerate(rows[:ROWS]):
        # Rows that are set close together stand apart as one.
        close = rank + 1 < min(ROWS, len(rows)) and row.gap < APART
        gap = rows[rank + 1].gap if close else row.gap
        kinds = _kinds(row._replace(gap=gap, follows_head=found_head), page)
        pending += kinds
        if not close:
            yield from pending
            if not margin_text.STAMP.search(row.placed[0][1].text):
                found_head |= any(kind is not Kind.PAGE_NUMBER for _, kind in pending)
            pending = []
        if len(kinds) < len(row.placed):
            return


def _kinds(row: Row, page: _Page) -> list[tuple[int, Kind]]:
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


def _is_page_number(block: Block, row: Row, page: _Page) -> bool:
    text, box = block.text, block.boxes[0].box
    if _DASHED.fullmatch(text):
        return row.depth < WIDE_MARGIN or (not row.top and is_centred(block))
    if not margin_text.PAGE_NUMBER.fullmatch(text) and not re.fullmatch(r"\d+:\d\d?", text):
        return False
    if margin_text.PAGE_WORD.search(text):
        return row.depth < WIDE_MARGIN or not row.top
    if page.is_correspondence or re.fullmatch(r"(?:19|20)\d\d", text):
        return False
    if page.is_sparse:
        return not row.top and row.depth < WIDE_MARGIN and is_centred(block) and row.gap > FAR_APART
    if row.top:
        return row.depth < WIDE_MARGIN and not is_larger(block, page.usual)
    centred = is_centred(block)
    if row.depth < MARGIN and (centred or row.gap > WELL_APART):
        return True
    # A page that is printed from the web is numbered where its text ends.
    is_value = row.inner.text.endswith(":") and row.gap < FAR_APART
    is_own = not is_value and not is_larger(block, page.usual)
    in_corner = box.x0 > 1 - SIDE or box.x1 < SIDE
    at_side = row.gap > WELL_APART and (row.depth < WIDE_MARGIN or in_corner)
    return is_own and (centred or at_side) and (row.depth < WIDE_MARGIN or len(text) < 5)


def _is_running(row: Row, page: _Page, *, numbered: bool) -> bool:
    """Whether a row is a running head or foot, by its words or else by its place and type."""
    blocks = [block for _, block in row.placed]
    texts = [block.text for block in blocks]
    if any(map(margin_text.STAMP.search, texts)):
        return True
    larger = any(is_larger(block, page.usual) for block in blocks)
    if page.is_correspondence or (larger and (row.top or row.depth > OUTER_MARGIN)):
        return False
    outer, apart = row.depth < OUTER_MARGIN, row.gap > WELL_APART
    if numbered or (outer and any(map(margin_text.LINK.fullmatch, texts))):
        return True
    small = max(block.font_size or 0 for block in blocks) < SMALLER * page.body
    lines = max(block.cues.lines for block in blocks if block.cues)
    if any(map(margin_text.IMPRINT.search, texts)):  # a list of references has such words too
        return (outer and lines == 1) or (apart and (small or row.depth < MARGIN))
    if page.is_sparse or row.follows_head or larger or lines > 2:
        return False
    bold = all(block.cues and block.cues.bold for block in blocks)
    if row.depth < EDGE and not bold and any(map(_FOLIO_AT_END.search, texts)):
        return True
    if not small and any(len(text) > HEAD_CHARACTERS or ends_sentence(text) for text in texts):
        return False
    return _stands_as_head(row, page, small, bold) if row.top else _stands_as_foot(row, small)


def _stands_as_head(row: Row, page: _Page, small: bool, bold: bool) -> bool:
    first = row.placed[0][1]
    outer, apart = row.depth < OUTER_MARGIN, row.gap > WELL_APART
    if page.starts_midway and row.inner.text[0].islower():  # no title stands in mid-sentence
        return row.depth < MARGIN or any(_FOLIO_AT_END.search(b.text) for _, b in row.placed)
    if bold:
        return outer and small and apart
    if small:
        return outer or (row.depth < MARGIN and apart)
    modest = (first.font_size or 0) < SMALLER * page.usual and is_centred(first)
    return outer and (apart or modest or len(row.placed) > 1)


def _stands_as_foot(row: Row, small: bool) -> bool:
    if row.depth < EDGE:
        return small or row.gap > WELL_APART
    if row.depth < OUTER_MARGIN:
        return row.gap > (WELL_APART if small else FAR_APART)
    closed = any(ends_sentence(block.text) for _, block in row.placed)
    return row.depth < MARGIN and small and row.gap > FAR_APART and not closed


def _is_content(block: Block, row: Row, page: _Page) -> bool:
    """Whether a block says what the page would be wrong without, wherever it stands."""
    text, cues = block.text, block.cues
    if block.kind is Kind.FOOTNOTE:  # or a page number before the document's title
        is_folio = row.depth < EDGE and _FOLIO_AT_END.match(text) and not ends_sentence(text)
        return not is_folio or "://" in text
    if margin_text.STAMP.search(text) or margin_text.LINK.fullmatch(text):
        return False
    if not cues or cues.entry or _NOTE_MARK.match(text) or TABLE_NOTE.match(text):
        return True
    imprint = margin_text.IMPRINT.search(text)
    numbered = any(margin_text.PAGE_NUMBER.fullmatch(other.text) for _, other in row.placed)
    names_section = row.top and text[0].isdigit() and row.gap > FAR_APART
    if block.kind is Kind.LIST_ITEM and (
        cues.lines > 1 or not (imprint or numbered or names_section)
    ):
        return True
    if "©" in text or (imprint and (block.font_size or 0) < SMALLER * page.body):
        return False
    if margin_text.is_date_or_unit(text):
        return not numbered
    is_sentence = ends_sentence(text) and text.count(" ") > SENTENCE_SPACES
    if is_sentence or text[0].islower() or text[-1] in ":,":
        return not margin_text.IMPRINT.match(text)
    return _is_data(text)


def _is_data(text: str) -> bool:
    return (
        margin_text.names_record(text)
        or margin_text.is_field(text)
        or margin_text.has_contact_details(text)
        or not any(map(str.isalpha, text))
    )
