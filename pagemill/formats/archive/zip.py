"""Reads a ZIP archive. It has no text of its own: each member is a child document."""

import os
import re
import shutil
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, BinaryIO

from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.archive.names import decoded_names
from pagemill.formats.reader import Member, PartContent, ReadOptions, member_names

SMALL_BYTES = 256 << 20  # a member up to this size may be compressed by any factor
_LAST_OF_SEVERAL = re.compile(rb"PK\x05\x06(?!\0\0|\xff\xff)")  # the end record, with its disk
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # among an entry's flags
_DEFLATE64, _AES = 9, 99  # compression methods
_UNICODE_PATH = 0x7075  # an extra field, in which many programs repeat the name in UTF-8


class ZipReader:
    part_count = 0

    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        try:
            self._archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError) as error:
            if not zipfile.is_zipfile(file):
                message = "the archive is cut short: its ZIP directory is missing"
                raise DocumentError(Code.TRUNCATED, message) from None
            raise DocumentError(Code.DAMAGED, f"the archive is damaged: {error}") from None
        self._options, entries = options, self._archive.infolist()
        file.seek(-min(file.seek(0, os.SEEK_END), 22 + len(self._archive.comment)), os.SEEK_END)
        if _LAST_OF_SEVERAL.match(file.read(6)):
            advice = "join them first, as `zip -s 0 FILE --out JOINED` does"
            raise DocumentError(Code.UNSUPPORTED, f"the archive is split into .z01 files; {advice}")
        named = zip(_decoded_names(entries), entries, strict=True)
        files = [(name, entry) for name, entry in named if _is_file(name, entry)]
        names = member_names(name for name, _ in files)
        self._entries = dict(zip(names, (entry for _, entry in files), strict=True))

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        raise IndexError("an archive has no parts")

    def members(self) -> list[Member]:
        return [Member(name, entry.file_size) for name, entry in self._entries.items()]

    def open_member(self, name: str) -> IO[bytes]:
        entry, password = self._entries[name], self._options.password
        times = self._options.limits.expansion
        if entry.file_size > max(SMALL_BYTES, times * entry.compress_size):
            message = f"it unpacks to over {times:,} times its size (limits.expansion)"
            raise DocumentError(Code.TOO_LARGE, message)
        if entry.compress_type == _AES:
            advice = "unpack the archive, or make it again with no password"
            raise DocumentError(Code.ENCRYPTED, f"it is encrypted with AES; {advice}")
        try:
            return self._archive.open(entry, pwd=password.encode() if password else None)
        except NotImplementedError:
            method = "Deflate64" if entry.compress_type == _DEFLATE64 else "an unknown method"
            message = f"it is packed with {method}; unpack the archive, or make it with Deflate"
            raise DocumentError(Code.UNSUPPORTED, message) from None
        except RuntimeError:
            why = "the password given does not open it" if password else "no `password` is set"
            raise DocumentError(Code.ENCRYPTED, f"it is encrypted, and {why}") from None
        except zipfile.BadZipFile as error:
            raise _damaged(entry, error) from None

    def unpack(self, name: str, target: IO[bytes]) -> None:
        with self.open_member(name) as stream:
            try:
                shutil.copyfileobj(stream, target)
            except (zipfile.BadZipFile, zlib.error, EOFError) as error:
                raise _damaged(self._entries[name], error) from None


def _damaged(entry: zipfile.ZipInfo, error: Exception) -> DocumentError:
    if entry.flag_bits & _ENCRYPTED:  # one wrong password in 256 passes ZIP's own check
        return DocumentError(Code.ENCRYPTED, "it is encrypted, and the password does not open it")
    return DocumentError(Code.DAMAGED, f"it cannot be unpacked: {describe(error)}")


def _is_file(name: str, entry: zipfile.ZipInfo) -> bool:
    """A symbolic link's bytes are only a path, which is never followed."""
    mode = entry.external_attr >> 16
    return not (name.endswith(("/", "\\")) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode))


def _decoded_names(entries: Sequence[zipfile.ZipInfo]) -> Iterator[str]:
    # zipfile has taken the unflagged names for CP437, which maps every byte.
    raw = {e: e.orig_filename.encode("cp437") for e in entries if not e.flag_bits & _UTF8_NAME}
    guessed = dict(zip(raw, decoded_names(list(raw.values())), strict=True))
    for entry in entries:
        if entry not in raw:
            yield entry.orig_filename
        else:
            yield _unicode_path(entry, raw[entry]) or guessed[entry]


def _unicode_path(entry: zipfile.ZipInfo, raw_name: bytes) -> str | None:
    """The name in the entry's extra field, unless the entry was renamed since."""
    extra = entry.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BL", 1, zlib.crc32(raw_name)):
            return field[5:].decode(errors="replace")
    return None
