"""The records of Office's binary drawings and decks, and the pictures in them."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

GROUP, SHAPE, SHAPE_ID, PICTURE_ENTRY = 0xF003, 0xF004, 0xF00A, 0xF007
WORD_ART, PICTURE, ALT_TEXT = 0xC0, 0x104, 0x381  # a shape's properties; pictures count from 1
_PROPERTIES = (0xF00B, 0xF122)
METAFILES = {0xF01A: "emf", 0xF01B: "wmf", 0xF01C: "pict"}
_BITMAPS = {0xF01D: "jpg", 0xF02A: "jpg", 0xF01E: "png", 0xF01F: "dib", 0xF029: "tif"}
_DEEPEST = 64  # containers


class Record(NamedTuple):
    type: int
    instance: int
    is_container: bool
    body: memoryview

    def descendants(self, type: int, depth: int = 0) -> Iterator["Record"]:
        """Yields those of a type, or itself."""
        if self.type == type:
            yield self
        elif self.is_container and depth < _DEEPEST:
            for each in records(self.body):
                yield from each.descendants(type, depth + 1)


class Blip(NamedTuple):
    """A stored picture."""

    extension: str
    record: Record

    def load(self, most_bytes: int) -> bytes:
        body = self.record.body[32 if self.record.instance & 1 else 16 :]  # after its hashes
        if self.record.type not in METAFILES:
            return bytes(body[1:])
        if body[32]:  # not compressed
            return bytes(body[34:])
        return zlib.decompressobj().decompress(body[34:], most_bytes)


def records(data: bytes | memoryview, place: int = 0) -> Iterator[Record]:
    view = memoryview(data)
    while place + 8 <= len(view):
        head, type, size = struct.unpack_from("<HHI", view, place)
        yield Record(type, head >> 4, head & 15 == 15, view[place + 8 : place + 8 + size])
        place += 8 + size


def integer(data: bytes | memoryview, place: int = 0, size: int = 4) -> int:
    """Is 0 beyond the end."""
    return int.from_bytes(data[place : place + size], "little")


def shape_properties(shape: Record) -> tuple[dict[int, int], dict[int, memoryview]]:
    """Returns the numbers, and the longer values."""
    numbers, values = dict[int, int](), dict[int, memoryview]()
    for table in (each for each in records(shape.body) if each.type in _PROPERTIES):
        place = 6 * table.instance
        for start in range(0, min(place, len(table.body)), 6):
            key, value = integer(table.body, start, 2), integer(table.body, start + 2)
            if key & 0x8000:
                values[key & 0x3FFF], place = table.body[place : place + value], place + value
            else:
                numbers.setdefault(key & 0x3FFF, value)
    return numbers, values


def string(shape: Record, key: int) -> str:
    value = bytes(shape_properties(shape)[1].get(key, b""))
    return value.decode("utf-16-le", "replace").partition("\0")[0]


def blip_of(entry: Record, delayed: bytes) -> Blip | None:
    """An entry holds its picture, or says where it is in the `delayed` stream."""
    inside = records(entry.body, 36 + integer(entry.body, 33, 1))
    record = next(inside, None) or next(records(delayed, integer(entry.body, 28)), None)
    extension = record and (METAFILES | _BITMAPS).get(record.type)
    return Blip(extension, record) if record and extension else None
