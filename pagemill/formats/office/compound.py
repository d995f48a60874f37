"""Writes an OLE compound file for the libraries to read, since olefile cannot lengthen a stream."""

import struct
from collections.abc import Mapping

from pagemill.errors import Code, DocumentError
from pagemill.formats.signatures import OLE_MAGIC

SECTOR = 4096  # bytes; a stream of this size or more needs no mini stream
_LISTED_SECTORS = 109  # of the allocation table, in the header
_NONE, _LAST, _TABLE = -1, -2, -3


def compound_file(streams: Mapping[str, bytes]) -> bytes:
    """Streams are padded with zeros."""
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    directory, table, sectors = [_entry("Root Entry", 5, _NONE, 1, _LAST, 0)], [_LAST], []
    for index, name in enumerate(names, 1):
        count, first = len(streams[name]) // SECTOR + 1, len(table)
        following = index + 1 if index < len(names) else _NONE
        directory.append(_entry(name, 2, following, _NONE, first, count * SECTOR))
        table += [*range(first + 1, first + count), _LAST]
        sectors.append(streams[name].ljust(count * SECTOR, b"\0"))
    first, count = len(table), len(table) // (SECTOR // 4 - 1) + 1
    if count > _LISTED_SECTORS:
        raise DocumentError(Code.TOO_LARGE, "the file is over 430 MB; save it as .docx")
    table += [_TABLE] * count
    directory += [_entry("", 0, _NONE, _NONE, 0, 0)] * (SECTOR // 128 - len(directory))
    header = OLE_MAGIC + struct.pack(
        "<16x5H6x9i", 0x3E, 4, 0xFFFE, 12, 6, 1, count, 0, 0, SECTOR, _LAST, 0, _LAST, 0
    )
    header += struct.pack(f"<{count}i", *range(first, first + count)).ljust(436, b"\xff")
    allocation = struct.pack(f"<{len(table)}i", *table).ljust(count * SECTOR, b"\xff")
    return b"".join([header.ljust(SECTOR, b"\0"), *directory, *sectors, allocation])


def _entry(name: str, type: int, following: int, child: int, first: int, size: int) -> bytes:
    title = f"{name}\0".encode("utf-16-le") if name else b""
    return struct.pack(
        "<64sHBB3i36xiQ", title, len(title), type, 1, _NONE, following, child, first, size
    )
