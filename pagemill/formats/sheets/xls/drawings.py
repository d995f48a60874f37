"""Reads the shapes and pictures of an XLS workbook, which are stored as OfficeArt records."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pagemill.formats.flow.items import Picture
from pagemill.formats.office.office_art import METAFILES, Blip, Record
from pagemill.formats.pictures.content import read_picture
from pagemill.formats.reader import ReadOptions

STORED_PICTURE, PROPERTIES, ANCHOR = 0xF007, 0xF00B, 0xF010
PICTURE_PROPERTY, GROUP_FLAGS = 0x104, 0x3BF
HIDDEN_FLAGS = 0x20002  # `fHidden`, and the bit that says it is set
STORED_HEAD_BYTES = 36


class Shape(NamedTuple):
    row: int = 0
    column: int = 1
    picture: int = 0  # from 1, among the workbook's
    hidden: bool = False

    @staticmethod
    def last_in(drawing: bytes) -> "Shape | None":
        """A shape's own records come before the record that has its text."""
        shape = None
        for kind, count, data in _atoms(memoryview(drawing)):
            if kind == PROPERTIES:
                listed = struct.iter_unpack("<HI", data[: 6 * min(count, len(data) // 6)])
                values = {key & 0x3FFF: value for key, value in listed}
                hidden = values.get(GROUP_FLAGS, 0) & HIDDEN_FLAGS == HIDDEN_FLAGS
                shape = Shape(picture=values.get(PICTURE_PROPERTY, 0), hidden=hidden)
            elif kind == ANCHOR and len(data) >= 8:
                _, column, _, row = struct.unpack_from("<4H", data)
                shape = (shape or Shape())._replace(row=row + 1, column=column + 1)
        return shape

    def as_picture(self, stored: memoryview, options: ReadOptions) -> Picture:
        kind = int.from_bytes(stored[2:4], "little")
        name = f"{self.picture}.{METAFILES.get(kind, 'bitmap')}"
        load = partial(_picture_bytes, stored, options.limits.reader_memory_mb << 18)
        return Picture(partial(read_picture, name, load, options), hidden=self.hidden)


def pictures_in(group: bytes) -> list[memoryview]:
    entries = (data for kind, _, data in _atoms(memoryview(group)) if kind == STORED_PICTURE)
    return [data[STORED_HEAD_BYTES + sum(data[33:34]) :] for data in entries]  # after its name


def _atoms(data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """Yields each record that is no container, with its kind and its instance."""
    offset = 0
    while offset + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, offset)
        offset += 8
        if version & 15 != 15:
            yield kind, version >> 4, data[offset : offset + size]
            offset += size


def _picture_bytes(stored: memoryview, most: int) -> bytes:
    kind, instance, data = next(_atoms(stored))
    return Blip("", Record(kind, instance, False, data)).load(most)
