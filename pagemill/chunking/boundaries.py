"""Finds where a chunk may end, between blocks and inside a text, and ranks those places."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from pagemill.document import Block, Kind

LEAD_IN_CHARACTERS = 200  # a paragraph this short, above a table, says what the table is
LEAD_INS = 3  # such as a title, a date and a unit

HeadingPath = tuple[str, ...]


class Boundary(IntEnum):
    """What lies between two fragments of a document. The higher, the better a place for a cut."""

    TIED = 0  # under a heading, or between a table and its caption
    CHARACTER = 1
    WORD = 2
    CLAUSE = 3
    SENTENCE = 4
    LINE = 5
    ITEM = 6
    PARAGRAPH = 7
    TABLE = 8
    SECTION = 9
    PAGE = 10  # a section that opens a page, as every slide does


_CLOSERS = r"""["'”’»)\]」』）】]*"""
# Each matches what ends a part, with the space after it.
_ENDS = {
    Boundary.LINE: re.compile(r"\n+"),
    Boundary.SENTENCE: re.compile(
        rf"[.!?…؟।]{_CLOSERS}\s+(?![a-z])"
        rf"|[。！？｡]+{_CLOSERS}\s*"
        r"|(?<=[다요까죠])[.!?](?=[가-힣])"  # Korean, with the space left out
    ),
    Boundary.CLAUSE: re.compile(r"[,;:|.!?]\s+|[，、；：]\s*"),
    Boundary.WORD: re.compile(r"\s+"),
}
# An initial, `U.S.`, a title, or the number of an item.
_NO_END = re.compile(
    r"(?:\b[A-Z]|\b(?:[A-Za-z]\.)+[A-Za-z]|\b(?:Mrs?|Ms|Dr|Prof|St|No|Fig|Eq|vs|cf)|^\d{1,2})\.\s"
)
_LONGEST_ABBREVIATION = 8
_MANY_WORDS = 1000  # with no stop among them; packing them one by one takes seconds
_ONE_IN = 16  # of the spaces among so many words is then a cut
_KEY_CHARACTERS = 12  # before a space, which decide whether it is


def split(text: str) -> tuple[Boundary, list[str]]:
    """Splits a text at the best kind of boundary that it has, and loses no character."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    for boundary, pattern in _ENDS.items():
        cuts = [
            match.end()
            for match in pattern.finditer(text, first, last)
            if boundary is not Boundary.SENTENCE or not _abbreviates(text, match.start())
        ]
        if boundary is Boundary.WORD and len(cuts) > _MANY_WORDS:
            cuts = _sample_cuts(cuts, text)
        if cuts := [cut for cut in cuts if cut < last]:
            return boundary, [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    middle = (first + last) // 2
    while middle > first + 1 and unicodedata.category(text[middle]).startswith("M"):
        middle -= 1  # an accent stays on its letter
    return Boundary.CHARACTER, [text[:middle], text[middle:]]


def sentence_ends(text: str) -> list[int]:
    """Returns where each sentence ends, after the space that follows it."""
    found = _ENDS[Boundary.SENTENCE].finditer(text)
    return [match.end() for match in found if not _abbreviates(text, match.start())]


def _sample_cuts(cuts: list[int], text: str) -> list[int]:
    """Returns some of the cuts, chosen by the text before each so that chunk ids stay stable."""
    # Not the first few: with less text before them, they could be chosen in each rest.
    some = [
        cut
        for cut in cuts[_KEY_CHARACTERS:]
        if crc32(text[cut - _KEY_CHARACTERS : cut].encode()) % _ONE_IN == 0
    ]
    return some if 1 < len(some) < len(cuts) / 2 else cuts[::_ONE_IN]


def _abbreviates(text: str, stop: int) -> bool:
    found = _NO_END.finditer(text, max(0, stop - _LONGEST_ABBREVIATION), stop + 2)
    return any(match.end() == stop + 2 for match in found)


class OutlineEntry(NamedTuple):
    position: int
    block: Block
    headings: HeadingPath
    boundary: Boundary  # before it
    captions: tuple[int, ...] = ()  # a table's, as positions


def outline(blocks: Sequence[Block]) -> list[OutlineEntry]:
    """Returns the blocks of the body, each with its headings and the boundary before it."""
    entries = [each for section in _sections(blocks) for each in section]
    for index, each in enumerate(entries):
        if each.block.kind is Kind.TABLE:
            _tie_table(entries, index)
    return entries


def _sections(blocks: Sequence[Block]) -> Iterator[list[OutlineEntry]]:
    path: list[Block] = []
    positions: list[int] = []
    boundary = Boundary.PAGE
    for position, block in enumerate(blocks):
        if block.is_break or (block.in_body and block.kind is Kind.HEADING):
            last = blocks[positions[-1]] if positions else None
            if last and _leads_into(last, block):
                # Headings that stand one above the other are one title, whatever their levels.
                path.append(block)
            else:
                yield _section(blocks, positions, path, boundary)
                same_page = last and block.text and last.last_page == block.page
                positions, boundary = [], Boundary.SECTION if same_page else Boundary.PAGE
                path = _ancestors(path, block) + [block] * bool(block.text)
        if block.in_body:
            positions.append(position)
    yield _section(blocks, positions, path, boundary)


def _ancestors(path: list[Block], heading: Block) -> list[Block]:
    """Returns the headings over `heading`. Of stacked headings only the last has subsections."""
    chain = [heading]
    for above in reversed(path):
        if (above.level or 1) < (chain[0].level or 1):
            chain.insert(0, above)
    return chain[:-1]


def _leads_into(last: Block, heading: Block) -> bool:
    """Whether two headings open one section. A slide with only a title is its own section."""
    deeper = (heading.level or 1) > (last.level or 1)
    same_page = bool(last.boxes) and last.page == heading.page  # without boxes, levels are exact
    return last.kind is Kind.HEADING and bool(heading.text) and (deeper or same_page)


def _section(
    blocks: Sequence[Block], positions: list[int], path: list[Block], boundary: Boundary
) -> list[OutlineEntry]:
    headings = tuple(heading.marked_text for heading in path)
    boundaries = [boundary, *(_boundary(blocks[a], blocks[b]) for a, b in pairwise(positions))]
    pairs = zip(positions, boundaries, strict=False)
    return [OutlineEntry(n, blocks[n], headings, before) for n, before in pairs]


def _boundary(above: Block, below: Block) -> Boundary:
    if above.kind is Kind.HEADING:
        return Boundary.TIED
    if {above.kind, below.kind} == {Kind.FIGURE, Kind.CAPTION}:
        return Boundary.ITEM
    if Kind.TABLE in (above.kind, below.kind):
        return Boundary.TABLE
    if below.kind in (Kind.LIST_ITEM, Kind.FORMULA) or above.text.endswith((":", "：")):
        return Boundary.ITEM
    return Boundary.PARAGRAPH


def _tie_table(entries: list[OutlineEntry], index: int) -> None:
    """Ties a table to the caption above it, else the one below, else the short lines above."""
    first = index
    while index - first < LEAD_INS and _leads_in(entries, first):
        first -= 1
        if entries[first].block.kind is Kind.CAPTION:
            break
    last = index
    titled = entries[first].block.kind is Kind.CAPTION
    if not titled and index + 1 < len(entries) and entries[index + 1].block.kind is Kind.CAPTION:
        first, last = index, index + 1
    if first < index and entries[first].boundary in (Boundary.ITEM, Boundary.PARAGRAPH):
        entries[first] = entries[first]._replace(boundary=Boundary.TABLE)
    for tied in range(first + 1, last + 1):
        entries[tied] = entries[tied]._replace(boundary=Boundary.TIED)
    captions = tuple(entries[n].position for n in range(first, last + 1) if n != index)
    entries[index] = entries[index]._replace(captions=captions)


def _leads_in(entries: list[OutlineEntry], index: int) -> bool:
    """Whether the block before `index` introduces the table that follows."""
    if not index or entries[index].boundary >= Boundary.SECTION:
        return False
    above = entries[index - 1]
    if above.block.kind is Kind.CAPTION:
        owned = index > 1 and above.position in entries[index - 2].captions
        return not owned
    same_page = above.block.last_page == entries[index].block.page
    short = len(above.block.text) <= LEAD_IN_CHARACTERS
    return above.block.kind is Kind.PARAGRAPH and short and same_page
