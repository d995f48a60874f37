"""Finds a Word file's tables, and where each character and its properties are stored."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from pagemill.formats.office.libraries import damaged
from pagemill.formats.office.office_art import integer

PAGE = 512  # bytes of a page of properties
LENGTHS = 0x4C  # where the header gives the lengths of the eight stories
NARROW = 1 << 30  # in a piece's address: it has one byte for each character
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Table(IntEnum):
    """Where the header gives the place and the size of each."""

    STYLES = 0xA2
    FOOTNOTE_ANCHORS = 0xAA
    FOOTNOTES = 0xB2
    COMMENT_ANCHORS = 0xBA
    COMMENTS = 0xC2
    SECTIONS = 0xCA
    HEADERS = 0xF2
    CHARACTER_PAGES = 0xFA
    PARAGRAPH_PAGES = 0x102
    FONTS = 0x112
    PIECES = 0x1A2
    AUTHORS = 0x1BA
    SHAPE_ANCHORS = 0x1DA
    HEADER_SHAPE_ANCHORS = 0x1E2
    ENDNOTE_ANCHORS = 0x20A
    ENDNOTES = 0x212
    DRAWINGS = 0x22A
    BOXES = 0x25A
    HEADER_BOXES = 0x26A
    LISTS = 0x2E2
    LIST_USES = 0x2EA


class Starts(NamedTuple):
    """The position of the first character of each kind of story."""

    footnotes: int
    headers: int
    macros: int
    comments: int
    endnotes: int
    boxes: int
    header_boxes: int


class Piece(NamedTuple):
    start: int  # positions, which count UTF-16 units through all stories
    end: int
    address: int  # in the main stream
    width: int  # bytes of a character
    modifier: int  # a fast save's change to the properties of the whole piece

    def part(self, start: int, end: int) -> "Piece":
        address = self.address + (start - self.start) * self.width
        return Piece(start, end, address, self.width, self.modifier)


class WordFile:
    def __init__(self, main: bytes, tables: bytes, data: bytes) -> None:
        self.main, self.tables, self.data = main, tables, data
        self.starts = Starts(*accumulate(integer(main, LENGTHS + 4 * n) for n in range(7)))
        listed, place = self.table(Table.PIECES), 0
        self.modifiers: list[bytes] = []
        while listed[place : place + 1] == b"\x01":
            self.modifiers.append(listed[place + 3 : place + 3 + integer(listed, place + 1, 2)])
            place += 3 + len(self.modifiers[-1])
        self.listed_modifiers = listed[:place]
        self._pieces = [_piece(*entry) for entry in _entries(listed[place + 5 :], 8)]
        if not self._pieces or any(
            p.end < p.start or p.address + (p.end - p.start) * p.width > len(main)
            for p in self._pieces
        ):
            raise damaged("its text is not where it is said to be")
        if self._pieces[0].start or self._pieces[-1].end > len(main):  # one text used many times
            raise damaged("its pieces of text overlap")
        self._piece_starts = [piece.start for piece in self._pieces]
        self.text = "".join(map(self._text, self._pieces))  # a character for each position
        self._characters = _Properties(self, Table.CHARACTER_PAGES)
        self._paragraphs = _Properties(self, Table.PARAGRAPH_PAGES)

    def table(self, table: Table) -> bytes:
        place = integer(self.main, table)
        return self.tables[place : place + integer(self.main, table + 4)]

    def entries(self, table: Table, size: int = 0) -> list[tuple[int, int, bytes]]:
        """Reads a table of ranges, each with a record of `size` bytes."""
        return _entries(self.table(table), size)

    def runs(self, start: int, end: int) -> Iterator[tuple[Piece, bytes]]:
        """Divides a range where the characters' own properties change."""
        while start < end:
            rest = self._piece_at(start)
            properties, last = self._characters.at(rest.address)
            stop = min(end, rest.end, start + max(1, (last - rest.address) // rest.width))
            yield rest.part(start, stop), properties
            start = stop

    def paragraph(self, mark: int) -> tuple[bytes, int]:
        """Returns the style's number with the paragraph's own properties, and the modifier."""
        piece = self._piece_at(mark)
        return self._paragraphs.at(piece.address)[0], piece.modifier

    def _piece_at(self, position: int) -> Piece:
        piece = self._pieces[bisect_right(self._piece_starts, position) - 1]
        return piece.part(position, piece.end)

    def _text(self, piece: Piece) -> str:
        stored = self.main[piece.address : piece.address + (piece.end - piece.start) * piece.width]
        if piece.width == 1:
            return stored.decode("latin-1")
        return _ASTRAL.sub("??", stored.decode("utf-16-le", "surrogatepass"))


class _Properties:
    """Those of characters or of paragraphs, by address."""

    def __init__(self, file: WordFile, table: Table) -> None:
        found: list[tuple[int, int, bytes]] = []
        is_paragraphs = table is Table.PARAGRAPH_PAGES
        for number in {integer(record) & 0x3FFFFF for _, _, record in file.entries(table, 4)}:
            page, size = file.main[number * PAGE : (number + 1) * PAGE], 13 if is_paragraphs else 1
            for start, end, record in page_entries(page, size):
                place = 2 * record[0]
                length = integer(page, place, 1) if place else 0
                if is_paragraphs and place and not length:
                    place, length = place + 1, 2 * integer(page, place + 1, 1)
                elif is_paragraphs and place:
                    length = 2 * length - 1
                found.append((start, end, page[place + 1 : place + 1 + length]))
        self._found = sorted(found)
        self._starts = [start for start, _, _ in self._found] + [1 << 32]

    def at(self, address: int) -> tuple[bytes, int]:
        """Returns them, and the address at which they end."""
        index = bisect_right(self._starts, address)
        if index and address < self._found[index - 1][1]:
            return self._found[index - 1][2], self._found[index - 1][1]
        return b"", self._starts[index]


def page_entries(page: bytes, size: int) -> list[tuple[int, int, bytes]]:
    return _entries(page[: 4 + integer(page, PAGE - 1, 1) * (4 + size)], size)


def _entries(data: bytes, size: int) -> list[tuple[int, int, bytes]]:
    if (count := (len(data) - 4) // (4 + size)) <= 0:
        return []
    ranges, first = pairwise(struct.unpack_from(f"<{count + 1}I", data)), 4 * (count + 1)
    return [
        (start, end, data[first + index * size : first + (index + 1) * size])
        for index, (start, end) in enumerate(ranges)
    ]


def _piece(start: int, end: int, record: bytes) -> Piece:
    address, modifier = integer(record, 2), integer(record, 6, 2)
    if address & NARROW:
        return Piece(start, end, address % NARROW // 2, 1, modifier)
    return Piece(start, end, address % NARROW, 2, modifier)
