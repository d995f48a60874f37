"""Tells the content that stands in a lone page's margin: notes, dates, sentences and data."""

import re

from pagemill.document import Block, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.page_edges import (
    EDGE,
    FAR_APART,
    OUTER_MARGIN,
    SMALLER,
    WELL_APART,
    PageFacts,
    Row,
)
from pagemill.layout.text import TABLE_NOTE, ends_sentence

SENTENCE_SPACES = 7  # with more, what ends in a stop is a sentence and not a notice

_NOTE_MARK = re.compile(r"\s*(?:[*†‡※]|\[\d+\]|\((?![cC]\))|\d{1,2}(?:[A-Z][a-z]|http|www))")


def is_content(block: Block, row: Row, page: PageFacts) -> bool:
    """Whether a block says what the page would be wrong without, wherever it stands."""
    text, cues = block.text, block.cues
    if block.kind is Kind.FOOTNOTE:  # or a page number before the document's title
        is_folio = (
            row.depth < EDGE and margin_text.FOLIO_AT_END.match(text) and not ends_sentence(text)
        )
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
    if margin_text.is_date_or_unit(text):  # a heading is no smaller than its body
        small = (block.font_size or 0) < SMALLER * page.body
        return not numbered and not (small and page.is_later and margin_text.is_unit(text))
    is_sentence = ends_sentence(text) and text.count(" ") > SENTENCE_SPACES
    # A name may start with a small letter, but the end of a paragraph has its stop.
    far_out = page.is_later and row.depth < OUTER_MARGIN and not is_closed(text)
    runs_on = text[0].islower() and not ((numbered or far_out) and row.gap > WELL_APART)
    if is_sentence or runs_on or text[-1] in ":,":
        return not margin_text.IMPRINT.match(text)
    return is_data(text)


def is_closed(text: str) -> bool:
    """Whether it ends as a sentence does, be it on a figure, and not as `QUAY STORES INC.` does."""
    return (ends_sentence(text) or text.endswith(".")) and not text.isupper()


def is_data(text: str) -> bool:
    return (
        margin_text.names_record(text)
        or margin_text.is_field(text)
        or margin_text.has_contact_details(text)
        or not any(map(str.isalpha, text))
    )
