"""Streams the large parts of a ZIP package, which do not fit in memory as XML trees."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from lxml import etree

from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.ooxml.package import Package, XmlPart
from pagemill.formats.ooxml.xml import Element, parse_xml

PIECE_BYTES = 1 << 16


class StreamingPackage(Package):
    @property
    def unpacked_size(self) -> int:
        return sum(entry.file_size for entry in self._entries.values())

    def open(self, name: str) -> IO[bytes]:
        return self._archive.open(self._entry(name))

    def pieces(self, name: str) -> Iterator[bytes]:
        with self.open(name) as stream:
            yield from pieces_of(stream, name)


def present(part: XmlPart, kind: str) -> list[XmlPart]:
    """Some writers list a drawing for every sheet, and store only those that have something."""
    return [each for each in part.related(kind) if each.name in part.package]


def pieces_of(stream: IO[bytes], name: str, size: int = 1 << 62) -> Iterator[bytes]:
    try:
        while piece := stream.read(min(size, PIECE_BYTES)):
            size -= len(piece)
            yield piece
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise DocumentError(Code.DAMAGED, f"cannot unpack {name}: {describe(error)}") from None


def streamed(pieces: Iterable[bytes], name: str, *tags: str) -> Iterator[tuple[Element, int]]:
    """Yields each element with one of these tags, and the bytes read so far. Then it is dropped."""
    parser = etree.XMLPullParser(
        tag=tags, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    done, is_checked = 0, False
    try:
        for piece in pieces:
            done += len(piece)
            parser.feed(piece)
            for _, element in parser.read_events():
                is_checked = is_checked or _require_no_dtd(element, name)
                yield element, done
                element.clear()
                before = element.getprevious()
                if before is not None and before.tag == element.tag:
                    element.getparent().remove(before)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _invalid(name, error) from None


def parsed(data: bytes, name: str) -> Element:
    try:
        root = parse_xml(data)
    except etree.XMLSyntaxError as error:
        raise _invalid(name, error) from None
    _require_no_dtd(root, name)
    return root


def attributes(element: Element) -> dict[str, str]:
    """Returns them by their names without a namespace."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _invalid(name: str, error: etree.XMLSyntaxError) -> DocumentError:
    return DocumentError(Code.DAMAGED, f"{name} is not valid XML: {error.msg}")


def _require_no_dtd(element: Element, name: str) -> bool:
    if element.getroottree().docinfo.doctype:
        message = f"{name} has a DTD, which no workbook may; its entities are not expanded"
        raise DocumentError(Code.DAMAGED, message)
    return True
