"""Reads a worksheet: first what stands around its rows, and then the rows as they are asked for."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from pagemill.document import Kind
from pagemill.errors import Code, Failure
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
    cell_text,
    column_letters,
    column_number,
)
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.package import StreamingPackage, parsed, streamed
from pagemill.formats.sheets.styles import CellStyle, RichText
from pagemill.formats.sheets.xlsx.strings import SharedStrings, text_of, unescaped
from pagemill.formats.sheets.xlsx.styles import Styles

WHOLE_BYTES = 1 << 20  # a smaller sheet is parsed at once
_ROWS_START = re.compile(rb"<((?:\w+:)?sheetData)\s*>")
_DIGITS = "0123456789"
_TRUE = ("1", "true")


class Worksheet:
    def __init__(
        self, package: StreamingPackage, part: XmlPart, styles: Styles, strings: SharedStrings
    ) -> None:
        self._styles, self._strings = styles, strings
        self.sheet, self._overlays = Sheet(), Overlays()
        rows: Iterable[tuple[Element, int]]
        if package.size(part.name) <= WHOLE_BYTES:
            root = parsed(package.read(part.name), part.name)
            rows = ((row, 0) for row in children(child(root, "sheetData"), "row"))
        else:
            root = parsed(_without_rows(package.pieces(part.name)), part.name)
            rows = streamed(package.pieces(part.name), part.name, "{*}row")
        self._namespace = str(root.tag).removesuffix(name_of(root))
        self._read_view(root)
        self._read_overlays(root, part)
        with self.sheet.isolating_damage():
            self._read_tables(part)
        self.sheet.rows = self._rows(rows)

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
        for holder in (root, child(root, "extLst")):
            if holder is not None:
                find = holder.iterchildren if holder is root else holder.iter
                for rule in find("{*}conditionalFormatting"):
                    cells = attribute(rule, "sqref") or content(child(rule, "sqref"))
                    overlays.painted += areas_of(cells)
        if child(root, "picture") is not None:  # a background
            overlays.painted += areas_of("A:XFD")

    def _read_tables(self, part: XmlPart) -> None:
        for table in part.related("table"):
            for area in areas_of(attribute(table.root, "ref")):
                header_rows = int(number(table.root, "headerRowCount", 1))
                self.sheet.tables.append(DefinedTable(area, header_rows))
                self._overlays.painted.append(area)
        for pivot in part.related("pivotTable"):
            self._overlays.painted += areas_of(attribute(child(pivot.root, "location"), "ref"))

    def _rows(self, elements: Iterable[tuple[Element, int]]) -> Iterator[Row]:
        sheet, styles, overlays = self.sheet, self._styles, self._overlays
        value_tag, position = f"{self._namespace}v", 0
        for element, sheet.bytes_read in elements:
            if element.tag != f"{self._namespace}row" and element.text:  # in a control's anchor
                continue
            position = int(element.get("r") or position + 1)
            row = Row(position, hidden=element.get("hidden") in _TRUE or element.get("ht") == "0")
            for cell in element:
                if not len(cell):
                    continue
                address = cell.get("r")
                column = column_number(address.rstrip(_DIGITS)) if address else _column_of(cell)
                style, kind, last = styles[cell.get("s")], cell.get("t"), cell[-1]
                stored = last.text if last.tag == value_tag else None
                try:
                    if stored and kind == "s":
                        value: float | str | RichText = self._strings[int(stored)]
                    elif stored and kind in (None, "n"):
                        value = float(stored)
                    else:
                        value = self._rare_value(cell, row, column, style)
                except (ValueError, IndexError):
                    value = "" if kind == "s" else cell_text(stored or "")
                    if kind == "s":
                        message = f"a cell in row {position} refers to a text that is missing"
                        sheet.omitted = Failure(Code.DAMAGED, message)
                style.put(row, column, value, overlays)
            yield overlays.applied(row)

    def _rare_value(
        self, cell: Element, row: Row, column: int, style: CellStyle
    ) -> float | str | RichText:
        kind, inline, stored = cell.get("t", "n"), child(cell, "is"), child(cell, "v")
        if inline is not None:
            return text_of(inline, self._styles)
        if not (text := content(stored)):
            formula = child(cell, "f")
            is_empty = formula is None or (kind == "str" and stored is not None)
            return "" if is_empty else self.sheet.lacks_result(row.number, column, content(formula))
        if kind == "b":
            return "TRUE" if text.strip().lower() in _TRUE else "FALSE"
        if kind == "d":
            return _serial(text, self._styles.date1904) if style.format.is_date else text
        if kind in ("n", "s"):
            return float(text) if kind == "n" else self._strings[int(text)]
        return cell_text(unescaped(text))


def _column_of(cell: Element) -> int:
    """Counts back to a cell that has an address, and gives this one its own."""
    column = 1
    for before in cell.itersiblings(preceding=True):
        if address := before.get("r"):
            column += column_number(address.rstrip(_DIGITS))
            break
        column += 1
    cell.set("r", column_letters(column))
    return column


def _serial(text: str, date1904: bool) -> float:
    """Strict workbooks store a date as ISO 8601."""
    zero = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    whole = text if "-" in text else f"{zero:%Y-%m-%d}T{text.lstrip('T')}"
    return (datetime.fromisoformat(whole).replace(tzinfo=None) - zero) / timedelta(days=1)


def _without_rows(pieces: Iterator[bytes]) -> bytes:
    """Returns the sheet's XML with no rows, since merges and links are stored after them."""
    head = bytearray()
    for piece in pieces:
        head += piece
        if start := _ROWS_START.search(head, max(0, len(head) - len(piece) - 64)):
            break
    else:
        return bytes(head)
    end, rest = b"</" + start[1], bytes(head[start.end() :])
    while (found := rest.find(end)) < 0:
        if not (piece := next(pieces, b"")):  # cut short, which reading the rows will report
            return b"<worksheet/>"
        rest = rest[-len(end) :] + piece
    return b"".join([head[: start.end()], rest[found:], *pieces])
