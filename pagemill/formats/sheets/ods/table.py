"""Reads the rows of one sheet. OpenDocument stores each value as it was displayed, too."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from pagemill.formats.ooxml.xml import Element, child, content, name_of
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import LAST_COLUMN, Area, Row, Sheet, cell_text, comment
from pagemill.formats.sheets.number_formats.format import signed_general
from pagemill.formats.sheets.ods.drawings import read_shapes
from pagemill.formats.sheets.ods.styles import Styles
from pagemill.formats.sheets.ods.text import PARAGRAPH, plain_text, runs_of
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.package import StreamingPackage
from pagemill.formats.sheets.stream import require_within
from pagemill.formats.sheets.styles import CellStyle, RichText

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE, _DEFAULT_STYLE = f"{_TABLE}style-name", f"{_TABLE}default-cell-style-name"
_COLUMNS, _ROWS = f"{_TABLE}number-columns-repeated", f"{_TABLE}number-rows-repeated"
_SPANS = f"{_TABLE}number-rows-spanned", f"{_TABLE}number-columns-spanned"
_VISIBILITY, _FORMULA, _TYPE = f"{_TABLE}visibility", f"{_TABLE}formula", f"{_OFFICE}value-type"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-")]
_LINK = "{http://www.w3.org/1999/xlink}href"
_DIGITS_OF_DATE = re.compile(r"\d+[./-] ?\d+[./-] ?\d+\.?")


class Table:
    def __init__(self, package: StreamingPackage, styles: Styles, options: ReadOptions) -> None:
        self._package, self._styles, self._options = package, styles, options
        self._hidden_columns = set[int]()
        self.sheet, self.overlays = Sheet(hidden_columns=self._hidden_columns), Overlays()
        self._column_starts, self._column_styles = [1], list[str]()
        self._stored = package.unpacked_size

    def rows(self, elements: Iterable[tuple[Element, int]]) -> Iterator[Row]:
        number = 1
        for element, self.sheet.bytes_read in elements:
            kind = name_of(element)
            if next(element.iterancestors("{*}table-cell", "{*}shapes"), None) is not None:
                continue  # of a table in a drawing
            if kind == "table-column":
                self._add_column(element)
            elif kind == "shapes":
                read_shapes(element, self.sheet, (0, 1), self._package, self._options)
            else:
                count = max(1, int(element.get(_ROWS, 1)))
                yield from self._repeated(self._row(element, number), count)
                number += count

    def _add_column(self, element: Element) -> None:
        start = self._column_starts[-1]
        end = min(start + int(element.get(_COLUMNS, 1)), LAST_COLUMN + 1)
        if element.get(_VISIBILITY, "visible") != "visible":
            self._hidden_columns.update(range(start, end))
        self._column_starts.append(end)
        self._column_styles.append(element.get(_DEFAULT_STYLE, "Default"))

    def _repeated(self, row: Row, count: int) -> Iterator[Row]:
        texts = [*row.texts.values(), *row.concealed.values()]
        if count == 1 or not texts:
            row.count = count
            yield row
            return
        size = sum(len(text) + 1 for text in texts)
        require_within(self._options.limits, count * len(texts), count * size, self._stored)
        for number in range(row.number, row.number + count):
            copies = dict(row.texts), row.marked, dict(row.styled), dict(row.concealed)
            yield Row(number, *copies, hidden=row.hidden)

    def _row(self, element: Element, number: int) -> Row:
        row = Row(number, hidden=element.get(_VISIBILITY, "visible") != "visible")
        column, row_style = 1, element.get(_DEFAULT_STYLE)
        for cell in element:
            count = max(1, int(cell.get(_COLUMNS, 1)))
            if len(cell) or cell.get(_TYPE) or cell.get(_FORMULA):
                name = cell.get(_STYLE) or row_style or self._column_style(column)
                for at in range(column, min(column + count, LAST_COLUMN + 1)):
                    self._add_cell(cell, row, at, name)
            column += count
        return row

    def _column_style(self, column: int) -> str:
        index = bisect_right(self._column_starts, column) - 1
        return self._column_styles[index] if index < len(self._column_styles) else "Default"

    def _add_cell(self, cell: Element, row: Row, column: int, style_name: str) -> None:
        style = self._styles.cell(style_name)
        value: str | RichText
        if len(cell) == 1 and (only := cell[0]).tag == PARAGRAPH and not len(only):
            value = cell_text(only.text or "")
        else:
            value = self._with_markup(cell, row, column, style)
        if not value:
            value = self._undisplayed(cell, row, column)
        elif self._styles.has_local_date(style_name) and isinstance(value, str):
            stored = cell.get(f"{_OFFICE}date-value", "")[:10]
            value = _DIGITS_OF_DATE.sub(stored, value, 1) if stored else value
        style.put(row, column, value, self.overlays)
        if isinstance(value, tuple) and column in row.texts:
            links = (link.get(_LINK, "") for link in cell.iterfind(f"{PARAGRAPH}//{{*}}a"))
            if target := next((link for link in links if not link.startswith("#")), ""):
                row.link(column, target)
        if cell.get(_SPANS[0]) or cell.get(_SPANS[1]):
            down, across = (max(1, int(cell.get(name, 1))) - 1 for name in _SPANS)
            if down or across:
                row.merges[column] = Area(row.number, column, row.number + down, column + across)

    def _with_markup(
        self, cell: Element, row: Row, column: int, style: CellStyle
    ) -> str | RichText:
        if (note := child(cell, "annotation")) is not None:
            author = content(child(note, "creator"))
            self.sheet.anchored.append(comment(row.number, column, author, plain_text(note)))
        read_shapes(cell, self.sheet, (row.number, column), self._package, self._options)
        runs = tuple(runs_of(cell, style.font, self._styles))
        return runs if any(text.strip() for text, _ in runs) else ""

    def _undisplayed(self, cell: Element, row: Row, column: int) -> str:
        """A cell with an empty text is hidden by its format. With none, its writer gave none."""
        stored = next(filter(None, map(cell.get, _VALUES)), "")
        is_blank = child(cell, "p") is not None
        if not stored:
            formula = cell.get(_FORMULA, "").partition("=")[2]
            lacks = formula and not (is_blank or cell.get(_TYPE))
            return self.sheet.lacks_result(row.number, column, formula) if lacks else ""
        text = signed_general(float(stored)) if cell.get(_VALUES[0]) else cell_text(stored)
        if is_blank and text != "0":
            row.concealed[column] = text
        return "" if is_blank else text.upper() if cell.get(_TYPE) == "boolean" else text
