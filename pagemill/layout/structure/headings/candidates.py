"""Picks the passages that could be headings, with what their page and document look like."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pagemill.document import Kind
from pagemill.layout.structure.headings.numbering import Number, number_of
from pagemill.layout.structure.headings.passages import MOST_LINES, Face, Passage
from pagemill.layout.structure.headings.type_sizes import PAGE_BODY, is_larger
from pagemill.layout.structure.headings.wording import (
    COVER_LINE,
    SECTION_NAME,
    UNITS,
    WARNING,
    letters_of,
)
from pagemill.layout.text import ENUMERATOR

LONGEST = 200  # characters
COVER_PROSE = 400  # characters; a cover has no more running text
SMALLEST = 0.75  # times the body's size, as small capitals are

_WORD = re.compile(r"[^\W\d_]{2}|[가-힣] [가-힣]")


class Body(NamedTuple):
    """The type of the running text."""

    size: float
    font: str
    colour: int
    bold: bool
    italic: bool


class PageView(NamedTuple):
    passages: list[Passage]
    body: Body
    prose: int  # characters
    entries: int  # of a table of contents
    largest: float  # points
    figures: list[Passage]


class Candidate(NamedTuple):
    passage: Passage
    position: int  # among the document's passages
    page: PageView
    number: Number | None
    letters: str


def body_of(passages: Iterable[Passage], *, characters: int = -1) -> Body | None:
    faces: Counter[Face] = Counter()
    for passage in passages:
        if passage.is_text:  # bold type is the body's only if there is little else
            faces[passage.face] += len(passage.block.text) // (4 if passage.cues.bold else 1)
    return next((Body(*face) for face, count in faces.most_common(1) if count > characters), None)


def find_candidates(passages: Sequence[Passage], body: Body) -> Iterator[Candidate]:
    start = 0
    for _, on_page in groupby(passages, lambda passage: passage.page):
        own = list(on_page)
        prose = [passage for passage in own if passage.is_prose]
        page = PageView(
            own,
            body_of(prose, characters=PAGE_BODY) or body,
            sum(len(passage.block.text) for passage in prose),
            sum(passage.cues.entry for passage in own),
            max(passage.size for passage in own),
            [passage for passage in own if passage.block.kind is Kind.FIGURE],
        )
        for position, passage in enumerate(own, start):
            text = passage.block.text
            if len(text) <= LONGEST and passage.cues.lines <= MOST_LINES and passage.is_text:
                number = number_of(text)
                if _could_head(passage, number, page.body, body):
                    letters = letters_of(text[number.end :] if number else text)
                    yield Candidate(passage, position, page, number, letters)
        start += len(own)


def _could_head(passage: Passage, number: Number | None, page_body: Body, body: Body) -> bool:
    block, text = passage.block, passage.block.text
    if block.kind is Kind.HEADING:
        return True
    if block.kind is Kind.LIST_ITEM and not ENUMERATOR.match(text):
        return False
    if passage.size < SMALLEST * min(page_body.size, body.size) or not _WORD.search(text):
        return False
    if (text[0] == "(" and text[-1] == ")" and not number) or WARNING.fullmatch(text):
        return False
    if passage.cues.lines > 1 and text[-1] == "." and not (number or is_larger(block, body.size)):
        return False  # an emphasized sentence
    plain = passage.face == page_body == body and not passage.cues.bold
    if plain and not (number or text.isupper() or SECTION_NAME.fullmatch(text)):
        return False
    return not (COVER_LINE.match(text) or UNITS.match(text))
