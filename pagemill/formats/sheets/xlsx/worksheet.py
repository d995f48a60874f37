"""Reads a worksheet: first what stands around its rows, and then the rows as they are asked for."""

from collections.abc import Iterator

from pagemill.document import Kind
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    children,
    content,
    flag,
    name_of,
    number,
    qualified,
)
from pagemill.formats.sheets.furniture import page_furniture
from pagemill.formats.sheets.model import (
    LAST_COLUMN,
    DefinedTable,
    Row,
    Sheet,
    areas_of,
)
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.package import StreamingPackage, parsed, present
from pagemill.formats.sheets.xlsx.cells import CellReader
from pagemill.formats.sheets.xlsx.sheet_data import row_batches, without_rows
from pagemill.formats.sheets.xlsx.strings import SharedStrings, unescaped
from pagemill.formats.sheets.xlsx.styles import Styles


class Worksheet:
    def __init__(
        self, package: StreamingPackage, part: XmlPart, styles: Styles, strings: SharedStrings
    ) -> None:
        self._package, self.sheet, self._overlays = package, Sheet(), Overlays()
        root = parsed(without_rows(package.pieces(part.name)), part.name)
        self._read_view(root)
        self._read_overlays(root, part)
        with self.sheet.isolating_damage():
            self._read_tables(part)
        cells = CellReader(root, self.sheet, self._overlays, styles, strings)
        self.sheet.rows = map(self._overlays.applied, self._rows(root, cells, part.name))

    def _read_view(self, root: Element) -> None:
        hidden = set[int]()
        for column in (c for group in children(root, "cols") for c in children(group, "col")):
            if flag(column, "hidden") or attribute(column, "width") == "0":
                first, last = (min(int(number(column, end)), LAST_COLUMN) for end in ("min", "max"))
                hidden.update(range(max(1, first), last + 1))
        self.sheet.hidden_columns = hidden
        pane = child(root, "sheetViews", "sheetView", "pane")
        if attribute(pane, "state").startswith("frozen"):
            self.sheet.frozen_rows = int(number(pane, "ySplit"))
        self.sheet.filters += areas_of(attribute(child(root, "autoFilter"), "ref"))
        for margins in children(root, "headerFooter"):
            for each in margins:
                kind = Kind.PAGE_HEADER if name_of(each).endswith("Header") else Kind.PAGE_FOOTER
                self.sheet.furniture += page_furniture(kind, unescaped(content(each)))

    def _read_overlays(self, root: Element, part: XmlPart) -> None:
        overlays = self._overlays
        for merge in children(child(root, "mergeCells"), "mergeCell"):
            overlays.merges += areas_of(attribute(merge, "ref"))
        for element in children(child(root, "hyperlinks"), "hyperlink"):
            if (link := part.relationships.get(qualified(element, "id"))) and link.external:
                fragment = attribute(element, "location")
                target = link.target.strip() + (f"#{fragment}" if fragment else "")
                overlays.links += ((area, target) for area in areas_of(attribute(element, "ref")))
        for rule in root.iter("{*}conditionalFormatting"):
            overlays.painted += areas_of(attribute(rule, "sqref") or content(child(rule, "sqref")))
        if child(root, "picture") is not None:  # a background
            overlays.painted += areas_of("A:XFD")

    def _read_tables(self, part: XmlPart) -> None:
        for table in present(part, "table"):
            for area in areas_of(attribute(table.root, "ref")):
                header_rows = int(number(table.root, "headerRowCount", 1))
                self.sheet.tables.append(DefinedTable(area, header_rows))
                self._overlays.painted.append(area)
        for pivot in present(part, "pivotTable"):
            self._overlays.painted += areas_of(attribute(child(pivot.root, "location"), "ref"))

    def _rows(self, root: Element, cells: CellReader, name: str) -> Iterator[Row]:
        # The root has rows only in UTF-16, where they cannot be found without parsing.
        for element in children(child(root, "sheetData"), "row"):
            yield cells.row_of(element)
        encoding = root.getroottree().docinfo.encoding
        for batch in row_batches(self._package.pieces(name), name):
            self.sheet.bytes_read += len(batch)
            yield from cells.rows_in(batch.decode(encoding, "replace"))
