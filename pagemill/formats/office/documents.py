"""The readers of DOC, RTF and ODT."""

import zipfile
from typing import BinaryIO

from pagemill.document import Kind
from pagemill.errors import Code, Failure
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.office.doc.drawings import Drawings
from pagemill.formats.office.doc.file import WordFile
from pagemill.formats.office.doc.marking import MarkedDoc
from pagemill.formats.office.doc.word95 import read_word95
from pagemill.formats.office.libraries import anydoc_document, damaged, encrypted, ole_streams
from pagemill.formats.office.marked_text import MarkedText
from pagemill.formats.office.marks import Marks
from pagemill.formats.office.odf.objects import open_package
from pagemill.formats.office.odf.styles import Styles, has_background
from pagemill.formats.office.odf.text import DRAWING, Setting, TextReader
from pagemill.formats.office.office_art import integer
from pagemill.formats.office.paragraphs import Body
from pagemill.formats.office.rtf.marking import MarkedRtf
from pagemill.formats.ooxml.xml import Element, child, name_of, qualified
from pagemill.formats.reader import ReadOptions

_ENCRYPTED, _SECOND_TABLE = 0x100, 0x200  # among the flags of a Word file's header
_LAST_WORD_95 = 105  # of the format's versions
_CUT_SHORT = Failure(Code.TRUNCATED, "the file is cut short: its last group is not closed")


class DocReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._file, self._options = file, options
        super().__init__(options, _count(file, options, b"\x89PNG", b"\xff\xd8\xff"))

    def parse(self) -> Flow:
        main, first, second, data = ole_streams(
            self._file, "WordDocument", "0Table", "1Table", "Data"
        )
        flags = integer(main, 0x0A, 2)
        if flags & _ENCRYPTED:
            raise encrypted()
        if integer(main, 2, 2) <= _LAST_WORD_95:
            return read_word95(main)
        file = WordFile(main, second if flags & _SECOND_TABLE else first, data)
        marks, body = Marks(), Body()
        marked = MarkedDoc(file, marks, Drawings(file, self._options))
        body.objects = marked.objects
        document = anydoc_document(bytes(marked), "doc")
        return body.flow(MarkedText(document, marks, body, self._options).items())


class RtfReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._file, self._options = file, options
        super().__init__(options, _count(file, options, b"\\pngblip", b"\\jpegblip"))

    def parse(self) -> Flow:
        self._file.seek(0)
        marks, body = Marks(), Body()
        marked = MarkedRtf(self._file.read(), marks)
        body.objects = marked.objects
        document = anydoc_document(bytes(marked), "rtf")
        items = MarkedText(document, marks, body, self._options).items()
        return body.flow(items, None if marked.is_complete else _CUT_SHORT)


class OdtReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._package, self._options = open_package(file, options, "document"), options
        names = zipfile.ZipFile(file).namelist()
        super().__init__(options, sum(name.startswith(("Pictures/", "media/")) for name in names))

    def parse(self) -> Flow:
        package, body = self._package, Body()
        root = package.xml("content.xml")
        common = package.xml("styles.xml") if "styles.xml" in package else root
        if (text := child(root, "body", "text")) is None:
            raise damaged("it has no body")

        def reader_of(part: Element) -> TextReader:
            styles = Styles([child(common, "styles"), child(part, "automatic-styles")])
            return TextReader(package, styles, body, self._options)

        is_bare = not (_has_drawings(root) or _has_drawings(common) or _has_page_colour(common))
        items = reader_of(root).read(text, Setting(is_bare=is_bare))
        margins, objects = reader_of(common), body.objects
        for page in common.iter("{*}master-page"):
            for margin in (each for each in page if qualified(each, "display") != "false"):
                if (name := name_of(margin)).startswith(("header", "footer")):
                    kind = Kind.PAGE_HEADER if name.startswith("header") else Kind.PAGE_FOOTER
                    body.add_margin(margins.read(margin, Setting()), kind)
        body.objects = objects
        return body.flow(items)


def _count(file: BinaryIO, options: ReadOptions, *signs: bytes) -> int:
    """Estimates the pictures, if they are to be loaded."""
    if options.ocr == "off" and not options.images:
        return 0
    file.seek(0)
    chunks = iter(lambda: file.read(1 << 20), b"")
    return sum(chunk.count(sign) for chunk in chunks for sign in signs)


def _has_drawings(root: Element) -> bool:
    """Whether anything floats, and so may lie behind white text."""
    shapes = root.iter(f"{DRAWING}*")
    return any(qualified(each, "anchor-type", "as-char") != "as-char" for each in shapes)


def _has_page_colour(styles: Element) -> bool:
    return any(
        map(has_background, styles.iter("{*}page-layout-properties", "{*}drawing-page-properties"))
    )
