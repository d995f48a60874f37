"""Opens an XLSX workbook, and reads what its sheets share."""

from functools import cached_property
from typing import BinaryIO

from pagemill.errors import Code, DocumentError
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import Element, attribute, child, children, flag, qualified
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import Sheet
from pagemill.formats.sheets.package import StreamingPackage, present, streamed
from pagemill.formats.sheets.reader import SheetEntry, WorkbookReader
from pagemill.formats.sheets.xlsx.comments import read_comments
from pagemill.formats.sheets.xlsx.drawings import DrawingReader, picture_count
from pagemill.formats.sheets.xlsx.strings import SharedStrings, unescaped
from pagemill.formats.sheets.xlsx.styles import Styles
from pagemill.formats.sheets.xlsx.worksheet import Worksheet


class XlsxReader(WorkbookReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._package = package = StreamingPackage(file, options.limits, "workbook", "Excel")
        self._options = options
        main = present(XmlPart(package, ""), "officeDocument")
        self._book = main[0] if main else XmlPart(package, "xl/workbook.xml")
        self._sheets: list[XmlPart | None] = []
        entries = []
        for element in children(child(self._book.root, "sheets"), "sheet"):
            if not (rel_id := qualified(element, "id")):  # a module of macros
                continue
            link = self._book.relationships.get(rel_id)
            part = XmlPart(package, link.target) if link and link.target in package else None
            self._sheets.append(part)
            name, state = unescaped(attribute(element, "name")), attribute(element, "state")
            size = package.size(part.name) if part else 0
            pictures = picture_count(part) if part and options.ocr != "off" else 0
            entries.append(SheetEntry(name, state in ("hidden", "veryHidden"), size, pictures))
        super().__init__(entries, options, package.unpacked_size)

    def open_sheet(self, index: int) -> Sheet:
        if not (part := self._sheets[index]):
            raise DocumentError(Code.DAMAGED, "the workbook lists the sheet, but does not hold it")
        sheet = Worksheet(self._package, part, self._styles, self._strings).sheet
        with sheet.isolating_damage():
            sheet.anchored += read_comments(part, self._book)
        DrawingReader(sheet, self._options).read(part)
        return sheet

    @cached_property
    def _styles(self) -> Styles:
        date1904 = flag(child(self._book.root, "workbookPr"), "date1904")
        return Styles(self._root_of("styles"), self._root_of("theme"), date1904)

    @cached_property
    def _strings(self) -> SharedStrings:
        name = self._name_of("sharedStrings")
        items = streamed(self._package.pieces(name), name, "{*}si") if name else ()
        return SharedStrings((item for item, _ in items), self._styles)

    def _root_of(self, kind: str) -> Element | None:
        return self._package.xml(name) if (name := self._name_of(kind)) else None

    def _name_of(self, kind: str) -> str:
        names = [*(part.name for part in self._book.related(kind)), f"xl/{kind}.xml"]
        return next((name for name in names if name in self._package), "")
