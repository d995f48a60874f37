"""`Source`, a listed file, and `SourceList`, which holds millions of them."""

import os
import re
import zlib
from collections.abc import Iterator
from typing import Any, Self
from uuid import NAMESPACE_URL, UUID, uuid5

from fsspec import AbstractFileSystem
from msgspec import Struct, msgpack
from msgspec.structs import replace

from pagemill.formats.reader import MEMBER_MARK, Member
from pagemill.sources.storage import ctime_of, locate, version_of

PACKED = 1024  # sources that are compressed together


class Source(Struct, frozen=True, omit_defaults=True):
    """One file, at the version that was listed."""

    uri: str
    relative_path: str
    size: int
    version: str
    address: bytes  # `uri` as the filesystem spells it, which need not be UTF-8
    own_id: str | None = None  # in place of one made from `uri`
    metadata: str = "{}"  # JSON
    manifest: str | None = None  # the URL of the one that lists it
    ctime: str | None = None  # of a file on a disk: unlike `version`, no program can set it back
    out_of_date: str | None = None  # of a stored document, as in `documents`
    # Only a child document has these. Its root is the listed file that it is, at any depth, in.
    parent_id: str | None = None
    root_id: str | None = None
    root_sha256: str | None = None
    root: "Source | None" = None  # is not stored, and is needed only to read the child

    @classmethod
    def of(cls, fs: AbstractFileSystem, root: str, info: dict[str, Any]) -> Self:
        name, address = info["name"], fs.unstrip_protocol(info["name"])
        return cls(
            uri=printable(address),
            relative_path=printable(name.removeprefix(f"{root.rstrip('/')}/").lstrip("/")),
            size=info["size"] or 0,
            version=version_of(info),
            address=os.fsencode(address),
            ctime=ctime_of(fs, name),
        )

    def child(self, member: Member, sha256: str | None) -> "Source":
        """The source of one of this file's members. `sha256` is the hash of this file."""
        uri = f"{self.uri}{MEMBER_MARK}{member.name}"
        # An id that a manifest gives outlasts a move, and so must those of its children.
        is_given = self.doc_id != replace(self, own_id=None).doc_id
        return Source(
            uri,
            f"{self.relative_path}/{member.name}",
            member.size,
            version="",
            address=uri.encode(),
            own_id=str(uuid5(UUID(self.doc_id), member.name)) if is_given else None,
            metadata=self.metadata,
            manifest=self.manifest,
            parent_id=self.doc_id,
            root_id=self.root_id or self.doc_id,
            root_sha256=self.root_sha256 or sha256,
            root=self.root or self,
        )

    @property
    def doc_id(self) -> str:
        return self.own_id or str(uuid5(NAMESPACE_URL, self.uri))

    @property
    def member(self) -> str:
        """The part of a child's URI that names it within its root; empty for a listed file."""
        return self.uri.removeprefix(self.root.uri + MEMBER_MARK) if self.root else ""

    @property
    def identity(self) -> str:
        """A key that is equal for two sources if they mean the same bytes."""
        return f"{self.uri}\n{self.version}\n{self.size}\n{self.ctime}"

    def locate(self) -> tuple[AbstractFileSystem, str]:
        return locate(os.fsdecode(self.address))


class SourceList:
    """A compressed list of sources, which takes a tenth of the memory."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._loose: list[Source] = []

    def append(self, source: Source) -> None:
        self._loose.append(source)
        if len(self._loose) == PACKED:
            self._packed.append(zlib.compress(msgpack.encode(self._loose), 1))
            self._loose = []

    def some_from(self, index: int) -> list[Source]:
        """Returns the source at `index`, and those after it that are packed with it."""
        pack, start = divmod(index, PACKED)
        return (_unpacked(self._packed[pack]) if pack < len(self._packed) else self._loose)[start:]

    def __len__(self) -> int:
        return PACKED * len(self._packed) + len(self._loose)

    def __iter__(self) -> Iterator[Source]:
        for packed in self._packed:
            yield from _unpacked(packed)
        yield from self._loose


def _unpacked(packed: bytes) -> list[Source]:
    return msgpack.decode(zlib.decompress(packed), type=list[Source])


def printable(path: str) -> str:
    """Escapes the bytes of a path that are not UTF-8, as in archives from Korean Windows."""
    return os.fsencode(path).decode(errors="backslashreplace")


def address_of(uri: str) -> bytes:
    """Undoes `printable`."""
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda found: bytes([int(found[1], 16)]), uri.encode())
