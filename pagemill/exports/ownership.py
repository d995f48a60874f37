"""How `parse` and `export` know their own files again.

A mark is an extended attribute of its file, so the folder holds nothing but results. Where there
are none, as for Python on macOS and Windows, the marks are lines of one hidden file.
"""

import hashlib
import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from fsspec.implementations.local import LocalFileSystem
from msgspec import Struct

from pagemill.sources.storage import write_atomically

ATTRIBUTE = "user.pagemill"
JOURNAL = ".pagemill-files"


class OwnerMark(Struct, frozen=True):
    name: str  # in the folder, so that a copy of the file is the user's
    sha256: str = ""  # and so is the file, once it is edited
    origin: str = ""  # hashes, with spaces between, of the OUT or of the PATH that was parsed
    doc_id: str = ""
    stem: str = ""  # the document's relative path, made safe
    version: str = ""  # of what OUT held

    def is_from(self, origin: str) -> bool:
        return not set(self.origin.split()).isdisjoint(origin.split())


def folded(name: str) -> str:
    """Normalizes a name, so that two are equal if some filesystem takes them for one."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OwnerMarks:
    def __init__(self, folder: Path) -> None:
        self._folder, self._journal = folder, folder / JOURNAL
        self._listed: dict[str, OwnerMark] = {}
        with suppress(FileNotFoundError):
            for line in self._journal.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):  # a killed run's last
                    mark = msgspec.json.decode(line, type=OwnerMark)
                    self._listed[folded(mark.name)] = mark

    def get(self, name: str) -> OwnerMark | None:
        mark = self._listed.get(folded(name))
        if not mark and hasattr(os, "getxattr"):
            with suppress(OSError, msgspec.DecodeError):
                found = os.getxattr(self._folder / name, ATTRIBUTE, follow_symlinks=False)
                mark = msgspec.json.decode(found, type=OwnerMark)
        return mark if mark and folded(mark.name) == folded(name) else None

    def put(self, mark: OwnerMark, file: Path) -> None:
        """Marks `file`, which may be the temporary file that is about to get the mark's name."""
        encoded = msgspec.json.encode(mark)
        if not self._listed and hasattr(os, "setxattr"):
            with suppress(OSError):
                return os.setxattr(file, ATTRIBUTE, encoded)
        with self._journal.open("ab") as journal:
            journal.write(b"\n" + encoded)
        self._listed[folded(mark.name)] = mark
        return None

    def keep_only(self, marks: Iterable[OwnerMark]) -> None:
        """Rewrites the journal, which would otherwise grow and go on naming pruned files."""
        if self._listed:
            lines = b"\n".join(map(msgspec.json.encode, marks))
            write_atomically(LocalFileSystem(), str(self._journal), lines)
