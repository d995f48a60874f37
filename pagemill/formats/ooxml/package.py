"""Reads the ZIP package of an Office file: its parts, on demand, and their relationships."""

import posixpath
import zipfile
import zlib
from functools import cached_property
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from pagemill.config import Limits
from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.ooxml.xml import Element, attribute, choose_alternates, parse_xml

MB = 1 << 20
XML_GROWTH = 16  # parsed XML takes about this many times its size in memory
_ENCRYPTED = 0x1  # among a ZIP entry's flags


class Relationship(NamedTuple):
    kind: str  # the last word of the relationship's type
    target: str  # a part's name, or if external a URL, which is never opened
    external: bool


class Package:
    def __init__(self, file: BinaryIO, limits: Limits, noun: str, application: str) -> None:
        """Errors call the file a `noun` of the `application`, as a deck of PowerPoint."""
        self.noun, self.application = noun, application
        self._archive = zipfile.ZipFile(file)
        self._memory_mb = limits.reader_memory_mb
        entries = self._archive.infolist()
        if len(entries) > limits.parts:
            message = f"the {noun} has {len(entries):,} parts, over {limits.parts:,} (limits.parts)"
            raise DocumentError(Code.TOO_LARGE, message)
        if (size := sum(entry.file_size for entry in entries) / MB) > limits.unpacked_mb:
            message = f"the {noun} unpacks to {size:,.0f} MB, over {limits.unpacked_mb:,}"
            raise DocumentError(Code.TOO_LARGE, f"{message} (limits.unpacked_mb)")
        if any(entry.flag_bits & _ENCRYPTED for entry in entries):
            message = f"the {noun}'s ZIP archive is encrypted; save it with no password"
            raise DocumentError(Code.ENCRYPTED, message)
        self._entries = {_key(entry.filename): entry for entry in entries}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def size(self, name: str) -> int:
        return self._entries[_key(name)].file_size

    def compressed_size(self, name: str) -> int:
        return self._entries[_key(name)].compress_size

    def read(self, name: str, growth: int = 2) -> bytes:
        """Refuses a part that would not fit in memory at `growth` times its size."""
        entry = self._entry(name)
        if entry.file_size * growth > self._memory_mb * MB:
            message = f"{name} unpacks to {entry.file_size / MB:,.0f} MB, too much for the parser"
            raise DocumentError(Code.TOO_LARGE, f"{message} (limits.reader_memory_mb)")
        try:
            with self._archive.open(entry) as stream:
                return stream.read(entry.file_size)  # no more than was checked, whatever it holds
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise DocumentError(Code.DAMAGED, f"cannot unpack {name}: {describe(error)}") from None

    def _entry(self, name: str) -> zipfile.ZipInfo:
        if (entry := self._entries.get(_key(name))) is None:
            raise DocumentError(Code.DAMAGED, f"the {self.noun} lacks its part {name}")
        return entry

    def xml(self, name: str) -> Element:
        try:
            root = parse_xml(self.read(name, XML_GROWTH))
        except etree.XMLSyntaxError as error:
            raise DocumentError(Code.DAMAGED, f"{name} is not valid XML: {error.msg}") from None
        if root.getroottree().docinfo.doctype:  # lxml would expand entities in attributes
            message = f"{name} has a DTD, which no {self.noun} may; its entities are not expanded"
            raise DocumentError(Code.DAMAGED, message)
        choose_alternates(root)
        return root


class XmlPart:
    """An XML part. The one with no name is the package itself, which has only relationships."""

    def __init__(self, package: Package, name: str) -> None:
        self.package = package
        self.name = name

    @cached_property
    def root(self) -> Element:
        return self.package.xml(self.name)

    @cached_property
    def relationships(self) -> dict[str, Relationship]:
        folder, file = posixpath.split(self.name)
        name = posixpath.join(folder, "_rels", f"{file}.rels")
        rows = self.package.xml(name) if name in self.package else ()
        return {attribute(row, "Id"): _relationship(row, folder) for row in rows}

    def follow(self, rel_id: str) -> "XmlPart":
        link = self.relationships.get(rel_id)
        if link is None or link.external:
            message = f"{self.name} refers to `{rel_id}`, which is not in the {self.package.noun}"
            raise DocumentError(Code.DAMAGED, message)
        return XmlPart(self.package, link.target)

    def related(self, *kinds: str) -> list["XmlPart"]:
        inner = (link for link in self.relationships.values() if not link.external)
        return [XmlPart(self.package, link.target) for link in inner if link.kind in kinds]


def _relationship(row: Element, folder: str) -> Relationship:
    kind, target = attribute(row, "Type").rpartition("/")[2], attribute(row, "Target")
    if attribute(row, "TargetMode") == "External":
        return Relationship(kind, target, True)
    path = posixpath.join("/", folder, target.replace("\\", "/"))
    return Relationship(kind, posixpath.normpath(path).lstrip("/"), False)


def _key(name: str) -> str:
    """Part names ignore case, and writers differ on whether to escape them."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()
