"""Reads an EPUB book: its chapters, in the order of its spine."""

import posixpath
import zipfile
from functools import partial
from typing import BinaryIO
from urllib.parse import unquote

from lxml import etree

from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.flow.headings import infer_headings
from pagemill.formats.flow.items import Item, Picture
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.html.content import PageReader, authored_title
from pagemill.formats.html.dom import parse_html
from pagemill.formats.html.reader import undecoded_bytes
from pagemill.formats.ooxml.package import XML_GROWTH, Package
from pagemill.formats.ooxml.xml import Element, attribute, parse_xml
from pagemill.formats.pictures.content import read_picture
from pagemill.formats.reader import ReadOptions

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# These only keep a font from being copied out of the book.
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
_FONTS = (".otf", ".ttf", ".woff", ".woff2")


class EpubReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._package, self._options = Package(file, options.limits, "book", "EPUB"), options
        self._refuse_drm()
        names = zipfile.ZipFile(file).namelist()
        super().__init__(options, sum(name.lower().endswith(_PICTURES) for name in names))

    def parse(self) -> Flow:
        rootfile = self._xml(_CONTAINER).find(".//{*}rootfile")
        name = attribute(rootfile, "full-path")
        book = self._xml(name)
        files = {attribute(item, "id"): item for item in book.iterfind(".//{*}manifest/{*}item")}
        spine = [attribute(each, "idref") for each in book.iterfind(".//{*}spine/{*}itemref")]
        paths = [_path(name, attribute(files[id], "href")) if id in files else id for id in spine]
        if not paths:
            raise DocumentError(Code.DAMAGED, f"{name} lists no chapters")
        items: list[Item] = []
        failures: list[Failure] = []
        for path in dict.fromkeys(paths):
            try:
                items += self._chapter(path, failures)
            except DocumentError as error:
                failures.append(error.failure)
        if failures and not items:
            raise DocumentError(failures[0].code, failures[0].message)
        title = authored_title(book.findtext(".//{*}metadata//{*}title") or "")
        return Flow(infer_headings(items), title or None, failures[0] if failures else None)

    def _chapter(self, path: str, failures: list[Failure]) -> list[Item]:
        if path.lower().endswith(_PICTURES):
            load = partial(self._package.read, path)
            return [Picture(partial(read_picture, path, load, self._options))]
        data = self._package.read(path, XML_GROWTH)
        document = parse_html(data, xhtml=True)
        failures += filter(None, [undecoded_bytes(document, data)])
        # The numbers of a printed edition's pages stand in the middle of sentences.
        for mark in document.select(r"[epub\:type~=pagebreak], [role=doc-pagebreak]"):
            if len(mark.text.strip()) < 10:
                mark.extract()
        reader = PageReader(self._options, partial(self._resource, path))
        return reader.items(document, main_only=False)

    def _resource(self, chapter: str, url: str) -> bytes | None:
        path = _path(chapter, url)
        try:
            return self._package.read(path) if path in self._package else None
        except DocumentError:  # a damaged picture or style sheet does not cost the chapter
            return None

    def _xml(self, name: str) -> Element:
        """Old books have a DTD, which is not loaded."""
        try:
            return parse_xml(self._package.read(name, XML_GROWTH).lstrip())
        except etree.XMLSyntaxError as error:
            raise DocumentError(Code.DAMAGED, f"{name} is not valid XML: {error.msg}") from None

    def _refuse_drm(self) -> None:
        if _ENCRYPTION not in self._package:
            return
        for entry in self._xml(_ENCRYPTION).iterfind(".//{*}EncryptedData"):
            method = attribute(entry.find("{*}EncryptionMethod"), "Algorithm")
            path = attribute(entry.find(".//{*}CipherReference"), "URI")
            if method not in _FONT_OBFUSCATION and not path.lower().endswith(_FONTS):
                message = "the book is protected by DRM; get a copy with no protection"
                raise DocumentError(Code.ENCRYPTED, message)


def _path(referrer: str, url: str) -> str:
    path = posixpath.join("/", posixpath.dirname(referrer), unquote(url.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")
