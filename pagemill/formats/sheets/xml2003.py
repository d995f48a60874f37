"""Reads Excel 2003's XML workbooks, which business systems export under the name `.xls`."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO

from pagemill.errors import Code, DocumentError
from pagemill.formats.ooxml.colours import WHITE
from pagemill.formats.ooxml.package import MB, XML_GROWTH
from pagemill.formats.ooxml.xml import Element, child, children, content
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import LAST_COLUMN, Area, Row, Sheet, cell_text, comment
from pagemill.formats.sheets.number_formats.codes import ISO_DATE
from pagemill.formats.sheets.number_formats.dates import serial_of
from pagemill.formats.sheets.number_formats.format import number_format
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.package import attributes, parsed
from pagemill.formats.sheets.reader import SheetEntry, WorkbookReader
from pagemill.formats.sheets.styles import CellStyle, Font, font_styles, hex_colour

_NAMED_FORMATS = {
    **{"General Number": "General", "Fixed": "0.00", "Standard": "#,##0.00", "Percent": "0.00%"},
    **{"Scientific": "0.00E+00", "Currency": "#,##0.00", "Euro Currency": "€#,##0.00"},
    **{"General Date": f"{ISO_DATE} h:mm", "Long Date": ISO_DATE, "Short Date": ISO_DATE},
    **{"Medium Date": "dd-mmm-yy", "Long Time": "h:mm:ss", "Medium Time": "h:mm AM/PM"},
    **{"Short Time": "h:mm", "Yes/No": '"Yes";"Yes";"No"', "On/Off": '"On";"On";"Off"'},
    **{"True/False": '"True";"True";"False"'},
}
_BEFORE_XML = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*")  # templates leave empty lines there


class Xml2003Reader(WorkbookReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        size = file.seek(0, os.SEEK_END)
        if size * XML_GROWTH > options.limits.reader_memory_mb * MB:
            message = f"its {size / MB:,.0f} MB of XML are too much (limits.reader_memory_mb)"
            raise DocumentError(Code.TOO_LARGE, f"{message}; save it as .xlsx")
        file.seek(0)
        self._root = parsed(_BEFORE_XML.sub(b"", file.read()), "the workbook")
        self._sheets = children(self._root, "Worksheet")
        self._date1904 = child(self._root, "ExcelWorkbook", "Date1904") is not None
        states = (content(child(each, "WorksheetOptions", "Visible")) for each in self._sheets)
        entries = [
            SheetEntry(attributes(each).get("Name", ""), state.endswith("Hidden"))
            for each, state in zip(self._sheets, states, strict=True)
        ]
        super().__init__(entries, options, size)

    def open_sheet(self, index: int) -> Sheet:
        element, hidden, column = self._sheets[index], set[int](), 0
        table, view = child(element, "Table"), child(element, "WorksheetOptions")
        column_styles: dict[int, str] = {}
        for own in map(attributes, children(table, "Column")):
            first = int(own.get("Index", column + 1))
            column = min(first + int(own.get("Span", 0)), LAST_COLUMN)
            hidden.update(range(first, column + 1) if own.get("Hidden") == "1" else ())
            column_styles |= dict.fromkeys(range(first, column + 1), own.get("StyleID", "Default"))
        sheet, overlays = Sheet(hidden_columns=hidden), Overlays()
        if child(view, "FreezePanes") is not None:
            sheet.frozen_rows = int(content(child(view, "SplitHorizontal")) or 0)
        if child(element, "ConditionalFormatting") is not None:
            overlays.painted.append(Area(1, 1, 1 << 30, LAST_COLUMN))
        sheet.rows = self._rows(table, sheet, overlays, column_styles)
        return sheet

    def _rows(
        self, table: Element, sheet: Sheet, overlays: Overlays, column_styles: dict[int, str]
    ) -> Iterator[Row]:
        number = 1
        for element in children(table, "Row"):
            of_row, column = attributes(element), 1
            number, count = int(of_row.get("Index", number)), 1 + int(of_row.get("Span", 0))
            row = Row(number, hidden=of_row.get("Hidden") == "1", count=count)
            for cell in element.iterchildren("{*}Cell"):
                own = attributes(cell)
                column = int(own.get("Index", column))
                down, across = int(own.get("MergeDown", 0)), int(own.get("MergeAcross", 0))
                name = own.get("StyleID") or of_row.get("StyleID") or column_styles.get(column)
                style = self._styles.get(name or "Default") or CellStyle()
                if (data := child(cell, "Data")) is not None:
                    style.put(row, column, self._value(data, style), overlays)
                elif formula := own.get("Formula"):
                    text = sheet.lacks_result(number, column, formula.removeprefix("="))
                    style.put(row, column, text, overlays)
                if column in row.texts and not own.get("HRef", "#").startswith("#"):
                    row.link(column, own["HRef"])
                if down or across:
                    row.merges[column] = Area(number, column, number + down, column + across)
                for note in cell.iterchildren("{*}Comment"):
                    said = attributes(note).get("Author", ""), "".join(note.itertext())
                    sheet.anchored.append(comment(number, column, *said))
                column += across + 1
            yield row
            number += count

    def _value(self, data: Element, style: CellStyle) -> float | str:
        kind, text = attributes(data).get("Type"), cell_text("".join(data.itertext()))
        try:
            if kind == "Number":
                return float(text)
            if kind == "DateTime" and style.format.is_date:
                return serial_of(text, date1904=self._date1904)
        except ValueError:  # its writer gave a text the wrong type
            return text
        if kind == "Boolean":
            return "TRUE" if text == "1" else "FALSE"
        return text.removesuffix(".000").removesuffix("T00:00:00") if kind == "DateTime" else text

    @cached_property
    def _styles(self) -> dict[str, CellStyle]:
        styles: dict[str, CellStyle] = {}
        inherited: dict[str, dict[str, dict[str, str]]] = {}
        for element in children(child(self._root, "Styles"), "Style"):
            name, parent = (attributes(element).get(key, "Default") for key in ("ID", "Parent"))
            own = inherited[name] = inherited.get(parent, {}) | {
                tag: attributes(each)
                for tag in ("Font", "Interior", "NumberFormat")
                for each in children(element, tag)
            }
            font, fill = own.get("Font", {}), own.get("Interior", {})
            code = own.get("NumberFormat", {}).get("Format", "")
            styles[name] = CellStyle(
                number_format(_NAMED_FORMATS.get(code, code), "", self._date1904),
                Font(
                    hex_colour(font.get("Color", "")),
                    float(font.get("Size") or 10),
                    font.get("Bold") == "1",
                    font_styles(font.get("StrikeThrough") == "1"),
                ),
                hex_colour(fill["Color"]) if "Color" in fill else WHITE,
            )
        return styles
