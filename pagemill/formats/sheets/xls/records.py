"""Reads the records of an XLS workbook that xlrd skips: charts, drawings, filters and the like."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import BinaryIO, NamedTuple

import olefile
from xlrd.book import encoding_from_codepage

from pagemill.document import Block, Kind, clean_text
from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.furniture import page_furniture
from pagemill.formats.sheets.model import Anchored, Area, Sheet
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.xls.drawings import Shape, pictures_in

BOF, EOF, CONTINUE, NAME, UNKNOWN = 0x809, 0x0A, 0x3C, 0x18, 0x7FFF
FILE_PASS, CODE_PAGE, BOUND_SHEET, FORMAT, DRAWING_GROUP = 0x2F, 0x42, 0x85, 0x41E, 0xEB
HEADER, FOOTER, BACKGROUND, CONDITIONS, TABLE = 0x14, 0x15, 0xE9, 0x1B0, 0x872
DRAWING, OBJECT, TEXT_OBJECT, SERIES_TEXT = 0xEC, 0x5D, 0x1B6, 0x100D
BIFF_8 = 0x600
NOTE_OBJECT, MODULE_SHEET = 0x19, 6
_EXTRAS = {HEADER, FOOTER, BACKGROUND, CONDITIONS, TABLE, DRAWING, OBJECT, TEXT_OBJECT, SERIES_TEXT}
_HEAD = struct.Struct("<HH")


class ListedSheet(NamedTuple):
    name: str
    hidden: bool
    offset: int
    size: int


def workbook_stream(file: BinaryIO) -> bytes:
    try:
        ole = olefile.OleFileIO(file)
        return bytes(ole.openstream("Workbook" if ole.exists("Workbook") else "Book").read())
    except OSError as error:
        message = f"the workbook is cut short or damaged: {describe(error)}"
        raise DocumentError(Code.DAMAGED, message) from None


def records(stream: bytes, offset: int, kinds: set[int]) -> Iterator[tuple[int, list[bytes]]]:
    """Yields the records of these kinds in one substream, each with its continuations."""
    depth, last = 0, len(stream) - 4
    while offset <= last:
        kind, size = _HEAD.unpack_from(stream, offset)
        offset += 4 + size
        if kind in kinds:
            pieces = [stream[offset - size : offset]]
            while offset <= last and (head := _HEAD.unpack_from(stream, offset))[0] == CONTINUE:
                offset += 4 + head[1]
                pieces.append(stream[offset - head[1] : offset])
            yield kind, pieces
        elif kind == BOF:
            depth += 1
        elif kind == EOF and (depth := depth - 1) <= 0:
            return


class Globals:
    """The records at the start of a workbook. They are quick to read, unlike its strings."""

    def __init__(self, stream: bytes) -> None:
        self.stream, self.formats = stream, set[int]()
        self.is_biff_8 = int.from_bytes(stream[4:6], "little") == BIFF_8
        self._encoding, listed = "cp1252", []
        for kind, (data, *_) in records(stream, 0, {FILE_PASS, CODE_PAGE, BOUND_SHEET, FORMAT}):
            first = int.from_bytes(data[:2], "little")
            if kind == FILE_PASS:
                message = "the workbook is encrypted; open it and save it with no password"
                raise DocumentError(Code.ENCRYPTED, message)
            if kind == FORMAT:
                self.formats.add(first)
            elif kind == CODE_PAGE:
                self._encoding = encoding_from_codepage.get(first, f"cp{first}")
            elif len(data) > 6 and data[5] != MODULE_SHEET:
                listed.append((int.from_bytes(data[:4], "little"), data))
        starts = sorted(offset for offset, _ in listed)
        ends = dict(zip(starts, [*starts[1:], len(stream)], strict=False))
        self.sheets = [
            ListedSheet(self.text(data[7:]), bool(data[4] & 3), offset, ends[offset] - offset)
            for offset, data in listed
        ]

    def text(self, data: bytes) -> str:
        """Decodes a string that has had its length taken off."""
        if not self.is_biff_8:
            return data.decode(self._encoding, "replace")
        return data[1:].decode("utf-16-le" if data[:1] == b"\x01" else "latin-1", "replace")

    def without_names(self) -> bytes:
        """xlrd works out every defined name, which is slow, and fails on the junk among them."""
        stream, offset, kind = bytearray(self.stream), 0, BOF
        while kind != EOF and offset + 4 <= len(stream):
            kind, size = _HEAD.unpack_from(stream, offset)
            if kind == NAME:
                _HEAD.pack_into(stream, offset, UNKNOWN, size)
            offset += 4 + size
        return bytes(stream)

    @cached_property
    def pictures(self) -> list[memoryview]:
        groups = records(self.stream, 0, {DRAWING_GROUP})
        return pictures_in(b"".join(piece for _, pieces in groups for piece in pieces))


def read_extras(
    book: Globals, listed: ListedSheet, sheet: Sheet, overlays: Overlays, options: ReadOptions
) -> None:
    shape, is_note = Shape(), False
    for kind, (data, *more) in records(book.stream, listed.offset, _EXTRAS):
        with suppress(struct.error):  # a record that is too short holds no text
            if kind in (HEADER, FOOTER):
                own = Kind.PAGE_HEADER if kind == HEADER else Kind.PAGE_FOOTER
                sheet.furniture += page_furniture(own, book.text(data[1 + book.is_biff_8 :]))
            elif kind in (CONDITIONS, TABLE):
                overlays.painted.append(_area(data, 4))
            elif kind == BACKGROUND:
                overlays.painted.append(Area(1, 1, 1 << 16, 1 << 8))
            elif kind == SERIES_TEXT:
                sheet.anchored.append(_text(shape, book.text(data[3:])))
            elif kind == TEXT_OBJECT:
                text, more = _continued_text(book, data, more)
                sheet.anchored += [] if is_note else [_text(shape, text)]
            elif kind == OBJECT:
                is_note = struct.unpack_from("<H", data, 4)[0] == NOTE_OBJECT
            # In a long drawing, the next shape continues the record before it.
            drawn = (
                [data, *more] if kind == DRAWING else more if kind in (OBJECT, TEXT_OBJECT) else []
            )
            if own_shape := Shape.last_in(b"".join(drawn)):
                shape = own_shape
                if 0 < shape.picture <= len(book.pictures):
                    picture = shape.as_picture(book.pictures[shape.picture - 1], options)
                    sheet.anchored.append(Anchored(shape.row, shape.column, [picture]))


def _area(data: bytes, offset: int) -> Area:
    top, bottom, left, right = struct.unpack_from("<4H", data, offset)
    return Area(top + 1, left + 1, bottom + 1, right + 1)


def _continued_text(book: Globals, data: bytes, more: list[bytes]) -> tuple[str, list[bytes]]:
    """Returns a shape's text, and the continuations that are left after it and its fonts."""
    length, font_bytes = struct.unpack_from("<HH", data, 10)
    text, rest = "", more[::-1]
    while rest and len(text.encode("utf-16-le")) < 2 * length:
        text += book.text(rest.pop())
    while rest and length and font_bytes > 0:
        font_bytes -= len(rest.pop())
    return text, rest[::-1]


def _text(shape: Shape, text: str) -> Anchored:
    blocks = [Block(Kind.PARAGRAPH, clean_text(text), hidden=shape.hidden)]
    return Anchored(shape.row, shape.column, blocks if blocks[0].text else [])
