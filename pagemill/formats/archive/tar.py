"""Reads a TAR archive, plain or compressed. It has no text: each member is a child document."""

import bz2
import gzip
import lzma
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, BinaryIO, cast

from pagemill.config import Limits
from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.archive.names import decoded_names
from pagemill.formats.archive.zip import SMALL_BYTES
from pagemill.formats.reader import Member, PartContent, ReadOptions, member_names

BLOCK_BYTES = 1 << 20
_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_CUT_SHORT = "the archive is cut short"


class TarReader:
    part_count = 0

    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        plain = _decompressed(file, options.limits)
        try:
            self._archive = tarfile.TarFile(fileobj=plain, encoding="utf-8")
        except tarfile.TarError as error:
            raise DocumentError(Code.WRONG_FORMAT, f"not a TAR archive: {error}") from None
        files = list(_files(self._archive, plain, options.limits))
        raw = [entry.name.encode("utf-8", "surrogateescape") for entry in files]
        names = member_names(decoded_names(raw))
        self._entries = dict(zip(names, files, strict=True))

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        raise IndexError("an archive has no parts")

    def members(self) -> list[Member]:
        return [Member(name, entry.size) for name, entry in self._entries.items()]

    def open_member(self, name: str) -> IO[bytes]:
        return cast(IO[bytes], self._archive.extractfile(self._entries[name]))

    def unpack(self, name: str, target: IO[bytes]) -> None:
        with self.open_member(name) as stream:
            shutil.copyfileobj(stream, target)


def _files(archive: tarfile.TarFile, plain: IO[bytes], limits: Limits) -> Iterator[tarfile.TarInfo]:
    """A hard link is a second name for an earlier member. A symbolic link is never followed."""
    earlier: dict[str, tarfile.TarInfo] = {}
    try:
        for count, entry in enumerate(archive, 1):
            if count > limits.parts:
                message = f"the file holds more than {limits.parts:,} others (limits.parts)"
                raise DocumentError(Code.TOO_LARGE, message)
            if entry.isreg():
                earlier[entry.name] = entry
                yield entry
            elif entry.islnk() and entry.linkname in earlier:
                yield earlier[entry.linkname].replace(name=entry.name)
    except tarfile.TarError as error:
        raise DocumentError(Code.TRUNCATED, f"{_CUT_SHORT} or damaged: {error}") from None
    # tarfile takes a header that it cannot read for the end, and would lose the rest silently.
    plain.seek(archive.offset)
    if (end := plain.read(tarfile.BLOCKSIZE)) != bytes(tarfile.BLOCKSIZE):
        if len(end) < tarfile.BLOCKSIZE:
            raise DocumentError(Code.TRUNCATED, f"{_CUT_SHORT}: its end marker is missing")
        raise DocumentError(Code.DAMAGED, f"the archive is damaged at byte {archive.offset:,}")


def _decompressed(file: BinaryIO, limits: Limits) -> IO[bytes]:
    """Decompresses once, to a file with no name: each seek back in a stream would start over."""
    head, stored = file.read(tarfile.BLOCKSIZE), file.seek(0, os.SEEK_END)
    file.seek(0)
    opener = next((own for magic, own in _DECOMPRESSORS.items() if head.startswith(magic)), None)
    if not opener or head[257:262] == b"ustar":
        return file
    plain = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the reader)
    try:
        with opener(file) as stream:
            while block := stream.read(BLOCK_BYTES):
                plain.write(block)
                _require_within(limits, plain.tell(), stored)
    except EOFError:
        raise DocumentError(Code.TRUNCATED, _CUT_SHORT) from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno:
            message = f"cannot unpack it in {tempfile.gettempdir()}: {error.strerror}"
            raise DocumentError(Code.UNREACHABLE, message) from None
        raise DocumentError(Code.DAMAGED, f"the archive is damaged: {describe(error)}") from None
    plain.seek(0)
    return plain


def _require_within(limits: Limits, size: int, stored: int) -> None:
    if size > limits.unpacked_mb << 20:
        message = f"the archive unpacks to over {limits.unpacked_mb:,} MB (limits.unpacked_mb)"
        raise DocumentError(Code.TOO_LARGE, message)
    if size > max(SMALL_BYTES, limits.expansion * stored):
        message = f"it unpacks to over {limits.expansion:,} times its size (limits.expansion)"
        raise DocumentError(Code.TOO_LARGE, message)
