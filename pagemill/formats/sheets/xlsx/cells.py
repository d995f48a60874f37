"""Reads the cells of a worksheet's rows.

A pattern reads the rows that are written as nearly all are, in a third of an XML parser's time.
Any other row goes to the parser.
"""

import re
from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from pagemill.errors import Code, Failure
from pagemill.formats.ooxml.xml import Element, child, children, content
from pagemill.formats.sheets.model import Row, Sheet, cell_text, column_number
from pagemill.formats.sheets.number_formats.dates import serial_of
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.package import parsed
from pagemill.formats.sheets.styles import CellStyle, RichText
from pagemill.formats.sheets.xlsx.strings import SharedStrings, text_of, unescaped
from pagemill.formats.sheets.xlsx.styles import Styles

REMEMBERED = 20_000  # displayed values; most columns repeat a few
_TRUE = ("1", "true")
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*["']([^"']*)""")
_USUAL_ROW = re.compile(r' r="(\d+)"(?!.* (?:hidden=|ht="0"))')
_ROW = r"<{0}row\b([^>]*+)>"
_USUAL_CELL = (
    r'<{0}c r="([A-Z]++)\d++"([^>/]*+)>(?:<{0}f\b[^>]*?(?:/>|>[^<]*+</{0}f>))?+'
    r"<{0}(?:v|is><{0}t[^>]*+)>([^<&]++)</{0}(?:v|t></{0}is)></{0}c>"
)

Value = float | str | RichText


class CellReader:
    def __init__(
        self,
        root: Element,
        sheet: Sheet,
        overlays: Overlays,
        styles: Styles,
        strings: SharedStrings,
    ) -> None:
        self._sheet, self._overlays, self._styles, self._strings = sheet, overlays, styles, strings
        prefix = f"{root.prefix}:" if root.prefix else ""
        self._row, self._cell = (re.compile(each.format(prefix)) for each in (_ROW, _USUAL_CELL))
        self._row_start, self._cell_end = f"<{prefix}row", f"</{prefix}c>"
        spaces = (f"xmlns{f':{n}' if n else ''}={quoteattr(uri)}" for n, uri in root.nsmap.items())
        self._start = f"<rows {' '.join(spaces)}>"
        # By a cell's attributes: its style, its type, and how stored values were displayed.
        self._kinds: dict[str, tuple[CellStyle, str, dict[str, str]]] = {}
        self._remembered = self._number = 0

    def rows_in(self, xml: str) -> Iterator[Row]:
        before, *rest = self._row.split(xml)
        if "<!" in xml or before.strip():
            yield from map(self.row_of, self._parsed(xml))
            return
        for attributes, body in zip(rest[::2], rest[1::2], strict=True):
            cells = self._cell.findall(body)
            if len(cells) == body.count(self._cell_end):
                yield self._usual_row(attributes, cells)
            else:
                yield from map(self.row_of, self._parsed(f"{self._row_start}{attributes}>{body}"))

    def row_of(self, element: Element) -> Row:
        row, column = self._empty_row(element.attrib), 0
        for cell in element:
            column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            if len(cell):
                style = self._styles[cell.get("s")]
                style.put(row, column, self._value_of(cell, row, column, style), self._overlays)
        return row

    def _parsed(self, xml: str) -> list[Element]:
        name = f"the row after row {self._number}"
        return children(parsed(f"{self._start}{xml}</rows>".encode(), name), "row")

    def _empty_row(self, attributes: dict[str, str]) -> Row:
        self._number = int(attributes.get("r") or self._number + 1)
        hidden = attributes.get("hidden") in _TRUE or attributes.get("ht") == "0"
        return Row(self._number, hidden=hidden)

    def _usual_row(self, attributes: str, cells: list[tuple[str, str, str]]) -> Row:
        if usual := _USUAL_ROW.match(attributes):
            row = Row(number := int(usual[1]))
            self._number = number
        else:
            row = self._empty_row(dict(_ATTRIBUTE.findall(attributes)))
        if self._remembered > REMEMBERED:
            self._kinds, self._remembered = {}, 0
        texts, kinds = row.texts, self._kinds
        for letters, own, stored in cells:
            column = column_number(letters)
            style, kind, displayed = kinds.get(own) or self._kind(own)
            if stored in displayed:
                texts[column] = displayed[stored]
                if style.is_marked:
                    row.marked.add(column)
                continue
            value = self._value(stored, kind, style)
            style.put(row, column, value, self._overlays)
            if style.is_plain and column in texts and not isinstance(value, tuple):
                displayed[stored] = texts[column]
                self._remembered += 1
        return row

    def _kind(self, attributes: str) -> tuple[CellStyle, str, dict[str, str]]:
        own = dict(_ATTRIBUTE.findall(attributes))
        self._kinds[attributes] = self._styles[own.get("s")], own.get("t", "n"), {}
        return self._kinds[attributes]

    def _value_of(self, cell: Element, row: Row, column: int, style: CellStyle) -> Value:
        kind, inline, stored = cell.get("t", "n"), child(cell, "is"), child(cell, "v")
        if inline is not None:
            return text_of(inline, self._styles)
        if text := content(stored):
            return self._value(text, kind, style)
        formula = child(cell, "f")
        is_empty = formula is None or (kind == "str" and stored is not None)
        return "" if is_empty else self._sheet.lacks_result(row.number, column, content(formula))

    def _value(self, stored: str, kind: str, style: CellStyle) -> Value:
        try:
            if kind == "n":
                return float(stored)
            if kind == "s":
                return self._strings[int(stored)]
            if kind == "d" and style.format.is_date:
                return serial_of(stored, date1904=self._styles.date1904)
        except IndexError:
            message = f"a cell in row {self._number} refers to a text that is missing"
            self._sheet.omitted = Failure(Code.DAMAGED, message)
            return ""
        except ValueError:  # its writer gave a text the wrong type
            pass
        if kind == "b":
            return "TRUE" if stored.strip().lower() in _TRUE else "FALSE"
        return cell_text(unescaped(stored))
