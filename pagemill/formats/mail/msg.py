"""Reads an Outlook `.msg` file: an OLE compound file with a stream for each long property."""

import re
import struct
from functools import partial
from typing import Any, BinaryIO

import olefile

from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.mail.mapi import Key, MapiObject, Property, read_mapi
from pagemill.formats.mail.reader import MessageReader
from pagemill.formats.reader import ReadOptions

_SHORT_PROPERTIES, _NAMES = "__properties_version1.0", "__nameid_version1.0"
_EMBEDDED = "__substg1.0_3701000d"
_LONG_PROPERTY = re.compile(r"__substg1\.0_([0-9a-f]{4})([0-9a-f]{4})")
_TOP_HEADER, _EMBEDDED_HEADER, _OTHER_HEADER = 32, 24, 8  # bytes before the short properties
_SHORT_TYPES = (0x02, 0x03, 0x0B, 0x40)  # integers, a flag and a time
_FIRST_NAMED, _FIRST_LISTED_SET = 0x8000, 3


class MsgReader(MessageReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        try:
            storage = _Storage(olefile.OleFileIO(file))
            message = read_mapi(storage.top())
        except (OSError, struct.error) as error:
            cause = f"the Outlook item is cut short or damaged: {describe(error)}"
            raise DocumentError(Code.DAMAGED, cause) from None
        super().__init__(message, options)


class _Storage:
    def __init__(self, file: olefile.OleFileIO) -> None:
        self._file = file
        self._keys = self._named_keys() if _NAMES in file.root.kids_dict else {}

    def top(self) -> MapiObject:
        return self._object(self._file.root, [], _TOP_HEADER)

    def _object(self, entry: Any, path: list[str], header: int) -> MapiObject:
        properties: dict[Key, Property] = {}
        recipients, attachments, embedded = [], [], None
        for name, kid in sorted(entry.kids_dict.items()):
            own = [*path, name]
            if name == _SHORT_PROPERTIES:
                table = self._read(own)[header:]
                for type, number, value in struct.iter_unpack("<HH4x8s", table[: len(table) & ~15]):
                    if type in _SHORT_TYPES:
                        key = self._keys.get(number, number)
                        properties[key] = Property(type, partial(bytes, value))
            elif name.startswith("__recip_"):
                recipients.append(self._object(kid, own, _OTHER_HEADER))
            elif name.startswith("__attach_"):
                attachments.append(self._object(kid, own, _OTHER_HEADER))
            elif name == _EMBEDDED and _SHORT_PROPERTIES in kid.kids_dict:
                embedded = self._object(kid, own, _EMBEDDED_HEADER)
            elif kid.entry_type == olefile.STGTY_STREAM and (tag := _LONG_PROPERTY.fullmatch(name)):
                key = self._keys.get(int(tag[1], 16), int(tag[1], 16))
                properties[key] = Property(int(tag[2], 16), partial(self._read, own))
        return MapiObject(properties, recipients, attachments, embedded)

    def _named_keys(self) -> dict[int, Key]:
        """Each file numbers the properties of contacts and appointments in its own way."""
        paths = [[_NAMES, f"__substg1.0_000{each}0102"] for each in (2, 3)]
        sets, entries = (self._read(path) if self._file.exists(path) else b"" for path in paths)
        keys: dict[int, Key] = {}
        for number, kind, index in struct.iter_unpack("<LHH", entries[: len(entries) & ~7]):
            start = 16 * ((kind >> 1) - _FIRST_LISTED_SET)
            if start >= 0 and not kind & 1:  # which is set if it has a string for a name
                own_set = int.from_bytes(sets[start : start + 4], "little")
                keys[_FIRST_NAMED + index] = own_set, number
        return keys

    def _read(self, path: list[str]) -> bytes:
        data: bytes = self._file.openstream(path).read()
        if len(data) < self._file.get_size(path):
            raise DocumentError(Code.TRUNCATED, "the Outlook item is cut short")
        return data
