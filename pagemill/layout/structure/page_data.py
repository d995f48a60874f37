"""Tells a header that carries its page's own data, such as an invoice's number, from furniture."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, Self

from pagemill.document import Block, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.margin_text import IMPRINT, PAGE_NUMBER, PAGE_WORD, ROMAN, STAMP
from pagemill.layout.structure.page_edges import Placed, is_correspondence, starts_midway
from pagemill.layout.text import ends_sentence, is_caseless

COMPARED = 400  # characters of a block; a table may have thousands
HEADING_CHARACTERS = 150
SAME_LINE = 0.005  # of the page's height
SAME_PLACE = 0.02  # of the page's width
LONGEST_BOOK = 1000  # pages; only a journal's volume counts further, and its text runs on

_NUMBER = re.compile(r"\d{1,9}")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_SEPARATED = re.compile("[|•·/–—-] $")


class EdgeBlock(NamedTuple):
    """A block near the top or the bottom of its page."""

    position: int
    block: Block
    page: int
    top: bool
    depth: float  # from that edge to its middle
    pattern: str
    numbers: list[int]

    @classmethod
    def of(cls, position: int, block: Block, top: bool, depth: float) -> Self:
        text = block.text[:COMPARED]
        pattern = _NUMBER.sub("#", text).replace(" ", "").casefold()
        numbers = list(map(int, _NUMBER.findall(text)))
        return cls(position, block, block.page, top, depth, pattern, numbers)

    def says_the_same(self, other: "EdgeBlock") -> bool:
        """Whether two blocks are the same, but for one number that goes up with the page."""
        if self.pattern != other.pattern or len(self.numbers) != len(other.numbers):
            return False
        steps = [b - a for a, b in zip(self.numbers, other.numbers, strict=True) if a != b]
        return steps in ([], [other.page - self.page])


class Pagination(NamedTuple):
    """What tells one text on many pages from a run of records, each on a page of its own."""

    runs_on: bool  # a sentence crosses from a page to the next
    pages: Mapping[int, Sequence[Placed]]

    @classmethod
    def of(cls, pages: Mapping[int, Sequence[Placed]]) -> Self:
        blocks = ([block for _, block in own] for own in pages.values())
        return cls(any(starts_midway(own) or _ends_midway(own) for own in blocks), pages)

    def is_title(self, edge: EdgeBlock) -> bool:
        """Whether a page up to this one has the block's words too, as a heading."""
        letters = _letters(edge.block.text)
        return any(
            position != edge.position
            and len(block.text) < HEADING_CHARACTERS
            and _letters(block.text) == letters
            for page in (edge.page, edge.page - 1, 1)
            for position, block in self.pages.get(page, ())
        )

    def is_correspondence(self, page: int) -> bool:
        return is_correspondence([block for _, block in self.pages[page]])


def find_page_data(
    own: Sequence[EdgeBlock],
    furniture: Container[int],
    nearby: Sequence[EdgeBlock],
    pagination: Pagination,
) -> set[int]:
    """The positions of the blocks at one edge that must stay, though they look like furniture."""
    doubted = [edge for edge in own if edge.position in furniture]
    data = {edge.position for edge in doubted if _is_data(edge, own, nearby, pagination)}
    for label in own if doubted else ():
        if margin_text.is_record_label(label.block.text) and (value := _value_of(label, own)):
            data |= set() if _was_said(value, nearby) else {label.position, value.position}
    return data


def _is_data(
    edge: EdgeBlock, own: Sequence[EdgeBlock], nearby: Sequence[EdgeBlock], pagination: Pagination
) -> bool:
    text = edge.block.text[:COMPARED]
    if _was_said(edge, nearby):
        return False
    twins = [other for other in nearby if edge.says_the_same(other)]
    counting = next((other for other in twins if other.numbers != edge.numbers), None)
    if counting and not _counts_pages(edge, counting, own, nearby, pagination):
        return True
    if text.isdecimal() and not counting and edge.numbers[0] > edge.page:
        unordered = not pagination.runs_on and _has_rival(edge, nearby)
        return unordered or pagination.is_correspondence(edge.page)
    if STAMP.search(text) or PAGE_NUMBER.fullmatch(text) or ROMAN.fullmatch(text):
        return False
    if margin_text.names_record(text) or (margin_text.is_field(text) and not pagination.runs_on):
        return not any(other.page < edge.page for other in twins)
    if twins or pagination.runs_on or IMPRINT.search(text):
        return False
    return _has_rival(edge, nearby) and not pagination.is_title(edge)


def _was_said(edge: EdgeBlock, nearby: Sequence[EdgeBlock]) -> bool:
    return any(other.block.text == edge.block.text and other.page < edge.page for other in nearby)


def _has_rival(edge: EdgeBlock, nearby: Sequence[EdgeBlock]) -> bool:
    """Whether the next page or the last has other words in the same place."""
    box = edge.block.boxes[0].box
    return any(
        abs(other.page - edge.page) == 1
        and abs(other.depth - edge.depth) < SAME_LINE
        and (
            abs(other.block.boxes[0].box.x0 - box.x0) < SAME_PLACE
            or abs(other.block.boxes[0].box.x1 - box.x1) < SAME_PLACE
            or other.block.boxes[0].box.x0 < (box.x0 + box.x1) / 2 < other.block.boxes[0].box.x1
        )
        for other in nearby
    )


def _counts_pages(
    edge: EdgeBlock,
    other: EdgeBlock,
    own: Sequence[EdgeBlock],
    nearby: Sequence[EdgeBlock],
    pagination: Pagination,
) -> bool:
    """Whether the number that goes up from page to page is the page's, and no record's."""
    text = edge.block.text[:COMPARED]
    index = next(n for n, value in enumerate(edge.numbers) if value != other.numbers[n])
    found = list(_NUMBER.finditer(text))[index]
    number, before, after = edge.numbers[index], text[: found.start()], text[found.end() :]
    if any(word.start() <= found.start() < word.end() for word in PAGE_WORD.finditer(text)):
        return True
    if margin_text.is_record_number(text, found.start()) or margin_text.is_date_or_unit(text):
        return False
    if found[0][0] == "0" and len(found[0]) > 2 and not pagination.runs_on:
        return False
    if number <= edge.page or pagination.runs_on or _alternates(edge, number, nearby):
        return True
    if number >= LONGEST_BOOK or pagination.is_correspondence(edge.page):
        return False
    if any(PAGE_WORD.search(each.block.text) for each in own):
        return False  # the page has its number already
    is_bare = not _letters(text) or (bool(PAGE_NUMBER.fullmatch(text)) and not edge.top)
    set_apart = _SEPARATED.search(before) if before else after.startswith(" ")
    return is_bare or bool(set_apart or IMPRINT.search(text))


def _alternates(edge: EdgeBlock, number: int, nearby: Sequence[EdgeBlock]) -> bool:
    """Whether the count goes on in another head, as on the left and right pages of a book."""
    facing = [other for other in nearby if abs(other.page - edge.page) == 1]
    return not any(map(edge.says_the_same, facing)) and any(
        number + other.page - edge.page in other.numbers for other in facing
    )


def _value_of(label: EdgeBlock, own: Sequence[EdgeBlock]) -> EdgeBlock | None:
    """The block after a label on its line, or else under it."""
    box = label.block.boxes[0].box
    for edge in sorted(own, key=lambda edge: edge.position):
        other = edge.block.boxes[0].box
        beside = abs(edge.depth - label.depth) < SAME_LINE and other.x0 > box.x1
        under = 0 <= other.y0 - box.y1 < box.height and other.x0 < box.x1 and box.x0 < other.x1
        if (beside or under) and edge.numbers and not PAGE_WORD.search(edge.block.text):
            return edge
    return None


def _ends_midway(blocks: Sequence[Block]) -> bool:
    """Whether the last paragraph breaks off, in a script where no capital would show it."""
    last = next((b for b in reversed(blocks) if b.cues and b.cues.lines > 2), None)
    if not (last and last.cues and last.kind is Kind.PARAGRAPH and is_caseless(last.text)):
        return False
    return last.cues.open_end and not ends_sentence(last.text) and ". " in last.text


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()
