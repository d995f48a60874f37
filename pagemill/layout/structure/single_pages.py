"""Finds furniture from one page alone, by how it stands apart from the body and what it says."""

import re
from collections.abc import Iterator, Sequence

from pagemill.document import Block, Box, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.headings import is_larger
from pagemill.layout.structure.margin_content import is_closed, is_content, is_data
from pagemill.layout.structure.margin_numbers import (
    folio_in,
    is_labelled_number,
    is_page_number,
    is_past_first,
)
from pagemill.layout.structure.page_edges import (
    APART,
    EDGE,
    FAR_APART,
    MARGIN,
    OUTER_MARGIN,
    SMALLER,
    WELL_APART,
    WIDE_MARGIN,
    PageFacts,
    Placed,
    Row,
    is_bold,
    is_centred,
    is_far_out,
    is_in_side_margin,
    is_one_line,
    rows_from_edge,
)
from pagemill.layout.text import ends_sentence

ROWS = 3  # of furniture at one edge
LINES = 4  # a longer block is body text
TITLE = 1.5  # times the body's size
HEAD_CHARACTERS = 80  # a longer line in the body's type is the body's
PICTURE = 6.0  # ems; the least height of one
SAME_CENTRE = 0.01  # of the page's width


_CONTINUED = re.compile(r"(?i)\((?:continued|cont\.|cont['’]d|계속)\)$")
_CAN_RUN = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.FOOTNOTE, Kind.CODE)


def lone_furniture(page: Sequence[Placed]) -> Iterator[tuple[int, Kind]]:
    """The positions and kinds of the blocks that look like furniture, with nothing to compare."""
    facts = PageFacts.of([block for _, block in page])
    upright = [placed for placed in page if not is_in_side_margin(placed[1])]
    edges = [_stacked(list(rows_from_edge(upright, top))) for top in (True, False)]
    facts = facts._replace(
        is_later=any(
            is_past_first(row, facts)
            for rows in edges
            for row in rows[:2]
            if row is rows[0] or row.depth < MARGIN
        )
    )
    for rows in edges:
        yield from _from_edge(rows, facts)
    for position, block in upright:
        box = block.boxes[0].box
        if is_labelled_number(block) and (box.y1 < MARGIN or box.y0 > 1 - MARGIN):
            yield position, Kind.PAGE_NUMBER
    if upright and not facts.is_correspondence:
        body = Box.around(block.boxes[0].box for _, block in upright)
        for position, block in page:
            box = block.boxes[0].box
            outside = box.x1 < body.x0 or box.x0 > body.x1
            if outside and block.text.count(" ") > 2 and not is_data(block.text):
                yield position, Kind.PAGE_HEADER


def _stacked(rows: list[Row]) -> list[Row]:
    """Makes one row of `Page 3` and a line centred on it, however near the body comes."""
    if len(rows) < 2 or rows[0].gap >= APART or rows[1].depth > OUTER_MARGIN:
        return rows
    placed = rows[0].placed + rows[1].placed
    blocks = [block for _, block in placed]
    centres = [(block.boxes[0].box.x0 + block.boxes[0].box.x1) / 2 for block in blocks]
    short = all(is_one_line(block) and len(block.text) < HEAD_CHARACTERS for block in blocks)
    if short and max(centres) - min(centres) < SAME_CENTRE and any(map(is_labelled_number, blocks)):
        return [rows[1]._replace(placed=placed, gap=max(rows[1].gap, APART)), *rows[2:]]
    return rows


def _from_edge(rows: Sequence[Row], page: PageFacts) -> Iterator[tuple[int, Kind]]:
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


def _kinds(row: Row, page: PageFacts) -> list[tuple[int, Kind]]:
    blocks = [block for _, block in row.placed]
    if row.gap < APART or not all(_can_run(block, page.usual) for block in blocks):
        return []
    numbers = [n for n, block in row.placed if is_page_number(block, row, page)]
    others = [(n, block) for n, block in row.placed if n not in numbers]
    numbered = bool(numbers) or any(folio_in(block, row) for block in blocks)
    runs = row.depth < WIDE_MARGIN and _is_running(row, page, numbered=numbered)
    kind = Kind.PAGE_HEADER if row.top else Kind.PAGE_FOOTER
    taken = [n for n, block in others if runs and not is_content(block, row, page)]
    if row.depth > MARGIN and len(taken) < len(others):
        return []  # a value beside its label
    return [(n, Kind.PAGE_NUMBER) for n in numbers] + [(n, kind) for n in taken]


def _can_run(block: Block, body: float) -> bool:
    lines = block.cues.lines if block.cues else 1
    return block.kind in _CAN_RUN and lines <= LINES and (block.font_size or 0) < TITLE * body


def _is_running(row: Row, page: PageFacts, *, numbered: bool) -> bool:
    """Whether a row is a running head or foot, by its words or else by its place and type."""
    blocks = [block for _, block in row.placed]
    texts = [block.text for block in blocks]
    if any(map(margin_text.STAMP.search, texts)):
        return True
    larger = any(is_larger(block, page.usual) for block in blocks)
    larger = larger and not (numbered and is_far_out(row))  # its page may be set small
    if page.is_correspondence or (larger and (row.top or row.depth > OUTER_MARGIN)):
        return False
    outer, apart = row.depth < OUTER_MARGIN, row.gap > WELL_APART
    if numbered or (outer and any(map(margin_text.LINK.fullmatch, texts))):
        return True
    small = max(block.font_size or 0 for block in blocks) < SMALLER * page.body
    lines = max(block.cues.lines for block in blocks if block.cues)
    if any(map(margin_text.IMPRINT.search, texts)):  # a list of references has such words too
        return (outer and lines == 1) or (apart and (small or row.depth < MARGIN))
    if row.top and page.is_later and not larger and lines == 1 and _heads_later_page(row, small):
        return True
    if page.is_sparse or row.follows_head or larger or lines > 2:
        return False
    bold = all(map(is_bold, blocks))
    if row.depth < EDGE and not bold and any(map(margin_text.FOLIO_AT_END.search, texts)):
        return True
    if not small and any(len(text) > HEAD_CHARACTERS or ends_sentence(text) for text in texts):
        return False
    return _stands_as_head(row, page, small, bold) if row.top else _stands_as_foot(row, page, small)


def _stands_as_head(row: Row, page: PageFacts, small: bool, bold: bool) -> bool:
    first = row.placed[0][1]
    outer, apart = row.depth < OUTER_MARGIN, row.gap > WELL_APART
    if page.starts_midway and row.inner.text[0].islower():  # no title stands in mid-sentence
        return row.depth < MARGIN or any(
            margin_text.FOLIO_AT_END.search(b.text) for _, b in row.placed
        )
    if bold:
        return outer and small and apart
    if small:
        return outer or (row.depth < MARGIN and apart)
    modest = (first.font_size or 0) < SMALLER * page.usual and is_centred(first)
    return outer and (apart or modest or len(row.placed) > 1)


def _heads_later_page(row: Row, small: bool) -> bool:
    """Whether a line is neither a heading nor the body's, on a page that can have no title."""
    first, inner = row.placed[0][1], row.inner
    is_prose = len(first.text) > HEAD_CHARACTERS or is_closed(first.text)
    if row.depth > MARGIN or row.gap < WELL_APART or is_prose:
        return False
    if _CONTINUED.search(first.text):
        return not inner.cells  # a table needs its title
    if row.follows_head:
        names_part = small and is_centred(first) and margin_text.is_unit(first.text)
        return names_part or _is_over_heading(row)
    if first.boxes[0].box.x0 > 0.5:
        return row.depth < OUTER_MARGIN or not is_bold(first)
    # A heading stands nearer to its body; a wider space may hold the picture that it names.
    loose = FAR_APART < row.gap < PICTURE and not inner.cells
    return _is_over_heading(row) or (loose and (row.depth < OUTER_MARGIN or not is_bold(first)))


def _is_over_heading(row: Row) -> bool:
    """Whether it is centred in the outer margin, with a heading under it in place of a body."""
    heading = is_bold(row.inner) and is_one_line(row.inner) and row.inner.text[0] != "("
    return heading and row.depth < OUTER_MARGIN and is_centred(row.placed[0][1])


def _stands_as_foot(row: Row, page: PageFacts, small: bool) -> bool:
    if row.depth < EDGE:
        return small or row.gap > WELL_APART
    if row.depth < OUTER_MARGIN:
        return row.gap > (WELL_APART if small or page.is_later else FAR_APART)
    closed = any(ends_sentence(block.text) for _, block in row.placed)
    return row.depth < MARGIN and small and row.gap > FAR_APART and not closed
