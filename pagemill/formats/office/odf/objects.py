"""Opens an OpenDocument package, and reads the pictures, equations and charts in it."""

import base64
import io
import posixpath
import re
import zipfile
from functools import partial
from typing import BinaryIO

from lxml import etree

from pagemill.document import Block, Cell, Kind, clean_text, table_block
from pagemill.errors import DocumentError
from pagemill.formats.flow.items import Picture
from pagemill.formats.office.libraries import anydoc_document, encrypted
from pagemill.formats.ooxml.package import XML_GROWTH, Package
from pagemill.formats.ooxml.xml import Element, child, content, descendant, parse_xml, qualified
from pagemill.formats.pictures.content import ONLY_A_LINK, authored_alt_text, read_picture
from pagemill.formats.reader import ReadOptions

_MANIFEST = "META-INF/manifest.xml"
_ONE_EQUATION = (
    '<o:document-content xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0" '
    'xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><o:body><o:text><t:p>'
    "<d:frame><d:object>{}</d:object></d:frame></t:p></o:text></o:body></o:document-content>"
)
# What OpenOffice wrote before every equation. It declares nothing, and is not fetched.
_MATH_DOCTYPE = re.compile(rb'<!DOCTYPE math:math PUBLIC "[^"]*" "math.dtd">')


def open_package(file: BinaryIO, options: ReadOptions, noun: str) -> Package:
    package = Package(file, options.limits, noun, "LibreOffice")
    if _MANIFEST in package and b"encryption-data " in package.read(_MANIFEST):
        raise encrypted()
    return package


def picture(image: Element, frame: Element, package: Package, options: ReadOptions) -> Picture:
    alt = authored_alt_text(content(child(frame, "desc")) or content(child(frame, "title")))
    name = _part_name(image)
    if (inline := child(image, "binary-data")) is not None:
        load = partial(base64.b64decode, content(inline))
        return Picture(partial(read_picture, "picture", load, options), alt)
    if name not in package:
        return Picture(lambda: ONLY_A_LINK, alt)
    return Picture(partial(read_picture, name, partial(package.read, name), options), alt)


def embedded(element: Element, package: Package) -> Element | None:
    """Returns the XML of a `draw:object`, unless it is missing or damaged."""
    name = f"{_part_name(element)}/content.xml"
    try:
        if len(element) and name not in package:
            return element
        root = parse_xml(_MATH_DOCTYPE.sub(b"", package.read(name, XML_GROWTH)))
        return None if root.getroottree().docinfo.doctype else root
    except (DocumentError, etree.XMLSyntaxError):
        return None


def latex(math: Element) -> str:
    """anydoc converts MathML only inside a document."""
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        xml = etree.tostring(math, encoding="unicode", with_tail=False)
        archive.writestr("content.xml", _ONE_EQUATION.format(xml))
    blocks = anydoc_document(package.getvalue(), "odt").blocks
    return "".join(each.text or "" for block in blocks for each in block.content or (block,))


def chart(root: Element) -> list[Block]:
    """The values are those that the chart keeps in a table of its own."""
    titles = [_text(title) for title in root.iter("{*}title", "{*}subtitle")]
    own = _text(child(root, "title"))
    rows = descendant(root, "table")
    cells = [
        Cell(row, column, "" if (text := _text(cell)) == "NaN" else text, header=not row)
        for row, cells in enumerate(() if rows is None else rows.iter("{*}table-row"))
        for column, cell in enumerate(cells)
    ]
    others = [Block(Kind.PARAGRAPH, title) for title in titles if title != own]
    return [each for each in (Block(Kind.CAPTION, own), table_block(cells), *others) if each.text]


def _text(element: Element | None) -> str:
    paragraphs = () if element is None else element.iter("{*}p")
    return clean_text(" ".join(" ".join(each.itertext()) for each in paragraphs))


def _part_name(element: Element) -> str:
    return posixpath.normpath(qualified(element, "href"))
