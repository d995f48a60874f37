"""The files that the parser process has open: one file, or a member and the archives around it."""

import gc
import hashlib
import os
import pkgutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast

from pagemill.errors import Code, DocumentError
from pagemill.formats.reader import MEMBER_MARK, Container, Member, Reader, ReadOptions
from pagemill.formats.registry import (
    detect_format,
    extension,
    has_document_name,
    is_sidecar,
    require_format,
)
from pagemill.formats.sandbox.messages import LocalFile
from pagemill.formats.text_budget import TextBudget

# A closed file's reader may be in a reference cycle, with a descriptor and a parser's memory.
# Python collects by the number of objects, which can take hundreds of files.
COLLECT_AFTER_FILES, COLLECT_AFTER_BYTES = 40, 8 << 20


class OpenFile:
    """A file with its format's reader."""

    def __init__(self, file: BinaryIO, name: str, options: ReadOptions) -> None:
        try:
            self.format = require_format(file, name)
            reader = pkgutil.resolve_name(f"pagemill.formats.{self.format.reader}")
            self.reader: Reader = reader(file, options)
        except BaseException:
            file.close()
            raise
        self.file, self.name = file, name
        self.size = os.fstat(file.fileno()).st_size
        self.budget = TextBudget(self.reader, options.limits)

    def sha256(self) -> str:
        digest, offset = hashlib.sha256(), 0
        while block := os.pread(self.file.fileno(), 1 << 20, offset):  # the reader's place stays
            digest.update(block)
            offset += len(block)
        return digest.hexdigest()

    def members(self) -> tuple[list[Member], Counter[str]]:
        """The members that are documents, and the number of the others by extension."""
        documents, others = [], Counter[str]()
        if isinstance(container := self.reader, Container):
            for member in container.members():
                if _is_document(container, member.name):
                    documents.append(member)
                else:
                    others[extension(member.name) or "(none)"] += 1
        return documents, others

    def open_member(self, name: str, options: ReadOptions) -> "OpenFile":
        """Unpacks it to a temporary file with no name, so that no member's name becomes a path."""
        if not isinstance(self.reader, Container):
            raise DocumentError(Code.SOURCE_CHANGED, "the file around it has no members any more")
        try:
            with ExitStack() as unless_unpacked:
                copy = unless_unpacked.enter_context(tempfile.TemporaryFile())
                self.reader.unpack(name, copy)
                copy.seek(0)
                unless_unpacked.pop_all()
        except OSError as error:
            if error.errno is None:  # bzip2's way to say that the data are bad
                raise
            message = f"cannot unpack it in {tempfile.gettempdir()}: {error.strerror}"
            raise DocumentError(Code.UNREACHABLE, message) from None
        return OpenFile(cast(BinaryIO, copy), name, options)


class OpenFiles:
    """What was last asked for stays open, as a file's ranges and members come one after another."""

    def __init__(self) -> None:
        self._identity: str | None = None
        self._chain: list[OpenFile] = []  # the listed file, its member, that one's member, ...
        self.current: OpenFile
        self._files = self._bytes = 0  # since the last collection

    def open(self, file: LocalFile, options: ReadOptions) -> OpenFile:
        if file.identity != self._identity or not self._chain or self._is_unlinked():
            self._close_from(0)
            self._identity = file.identity
            self._chain.append(OpenFile(_open_path(file.path), file.name, options))
        names = file.member.split(MEMBER_MARK) if file.member else []
        for depth, name in enumerate(names, 1):
            if [each.name for each in self._chain[depth : depth + 1]] != [name]:
                self._close_from(depth)
                self._chain.append(self._chain[-1].open_member(name, options))
        self.current = self._chain[len(names)]
        return self.current

    def close(self) -> None:
        self._close_from(0)
        gc.collect()

    def _close_from(self, depth: int) -> None:
        vars(self).pop("current", None)
        self._files += 1  # also counts one that did not open
        while len(self._chain) > depth:
            self._bytes += self._chain[-1].size
            self._chain.pop().file.close()
        if self._files >= COLLECT_AFTER_FILES or self._bytes >= COLLECT_AFTER_BYTES:
            self._files = self._bytes = 0
            gc.collect()

    def _is_unlinked(self) -> bool:
        """A web host that gives no version may have other bytes for the next download."""
        return not os.fstat(self._chain[0].file.fileno()).st_nlink


def _open_path(path: bytes) -> BinaryIO:
    try:
        return Path(os.fsdecode(path)).open("rb")
    except OSError as error:
        raise DocumentError(Code.UNREACHABLE, f"cannot open the file: {error.strerror}") from None


def _is_document(container: Container, name: str) -> bool:
    """Whether a member is a document by its name, or else by its first bytes."""
    if is_sidecar(name) or has_document_name(name):
        return not is_sidecar(name)
    try:
        with container.open_member(name) as stream:
            return detect_format(cast(BinaryIO, stream), name) is not None
    except Exception:
        return not extension(name)  # it may be one, and reading it will report the cause
