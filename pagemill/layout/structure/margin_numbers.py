"""Finds the number of a lone page, on its own or at the end of a running head."""

import re

from pagemill.document import Block
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.headings import is_larger
from pagemill.layout.structure.page_edges import (
    APART,
    FAR_APART,
    MARGIN,
    OUTER_MARGIN,
    SIDE,
    WELL_APART,
    WIDE_MARGIN,
    PageFacts,
    Row,
    is_centred,
    is_far_out,
    is_one_line,
)

TAB = 3.0  # ems; a heading's number stands nearer to its words than a page's does

# In `- 4 -`, the first dash passes for a bullet.
_DASHED = re.compile(r"(?i)[-–—]? ?(?:\d{1,4}|[ivx]{1,5}) ?[-–—]")
_FIRST = re.compile(r"\D*0?1(?!\d)|\W*i\W*$")
_SET_OFF = re.compile(
    r"^\d{1,3} [|•·] | [|•·] \d{1,3}$|\b(?:Page|Seite) \d+(?: ?(?:of|/|von) ?\d+)?$"
)


def is_labelled_number(block: Block) -> bool:
    text = block.text
    return bool(margin_text.PAGE_NUMBER.fullmatch(text) and margin_text.PAGE_WORD.search(text))


def is_page_number(block: Block, row: Row, page: PageFacts) -> bool:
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
        return row.depth < WIDE_MARGIN and (is_far_out(row) or not is_larger(block, page.usual))
    centred = is_centred(block)
    if row.depth < MARGIN and (centred or row.gap > WELL_APART):
        return True
    # A page that is printed from the web is numbered where its text ends.
    is_value = row.inner.text.endswith(":") and row.gap < FAR_APART
    is_own = not is_value and not is_larger(block, page.usual)
    in_corner = box.x0 > 1 - SIDE or box.x1 < SIDE
    at_side = row.gap > WELL_APART and (row.depth < WIDE_MARGIN or in_corner)
    return is_own and (centred or at_side) and (row.depth < WIDE_MARGIN or len(text) < 5)


def folio_in(block: Block, row: Row) -> str:
    """The page number in a running head, set off by a wide space, a bar or the word `Page`."""
    text, cues = block.text, block.cues
    in_margin = row.depth < (WIDE_MARGIN if row.top else MARGIN) and row.gap > WELL_APART
    if not (in_margin and cues and is_one_line(block)) or cues.entry:
        return ""
    if found := _SET_OFF.search(text):
        return found[0]
    numbers = sum(word.isdecimal() for word in text.split())  # a row of figures has more
    spaced = cues.gap > TAB and numbers == 1 and (row.top or row.depth < OUTER_MARGIN)
    found = margin_text.FOLIO_AT_END.search(text)
    return found[0] if found and spaced else ""


def is_past_first(row: Row, page: PageFacts) -> bool:
    """Whether the row has a page number, and not the first."""
    folios = (
        block.text if is_page_number(block, row, page) else folio_in(block, row)
        for _, block in row.placed
    )
    return row.gap >= APART and any(folio and not _FIRST.match(folio) for folio in folios)
