"""Reads an XLS workbook through xlrd."""

import io
from collections.abc import Iterator
from functools import cached_property
from typing import Any, BinaryIO

import xlrd

from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.ooxml.colours import WHITE, Colour
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import Area, Row, Sheet, cell_text, comment
from pagemill.formats.sheets.number_formats.codes import Language, built_in_code
from pagemill.formats.sheets.number_formats.format import number_format
from pagemill.formats.sheets.overlays import Overlays
from pagemill.formats.sheets.reader import SheetEntry, WorkbookReader
from pagemill.formats.sheets.styles import CHARSETS, CellStyle, Font, RichText, font_styles
from pagemill.formats.sheets.xls.records import Globals, read_extras, workbook_stream

BOLD_WEIGHT = 600
TWIPS = 20  # in a point
_CODE_PAGES: dict[int, Language] = {932: "ja", 936: "zh", 949: "ko", 950: "zh-TW"}
_COUNTRIES: dict[int, Language] = {81: "ja", 82: "ko", 86: "zh", 886: "zh-TW"}


class XlsReader(WorkbookReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._stream, self._options = workbook_stream(file), options
        self._globals = Globals(self._stream)
        self._styles: dict[int, CellStyle] = {}
        sheets = self._globals.sheets
        entries = [SheetEntry(sheet.name, sheet.hidden, sheet.size) for sheet in sheets]
        super().__init__(entries, options, len(self._stream))

    def open_sheet(self, index: int) -> Sheet:
        sheet, overlays, listed = Sheet(), Overlays(), self._globals.sheets[index]
        read_extras(self._globals, listed, sheet, overlays, self._options)
        if listed.offset not in self._book._sh_abs_posn:  # a chart, or macros
            return sheet
        position = self._book._sh_abs_posn.index(listed.offset)
        own = self._book.sheet_by_index(position)
        self._book.unload_sheet(position)
        columns = own.colinfo_map.items()
        sheet.hidden_columns = {n + 1 for n, column in columns if column.hidden or not column.width}
        sheet.frozen_rows = own.horz_split_pos if own.panes_are_frozen else 0
        for note in own.cell_note_map.values():
            sheet.anchored.append(comment(note.rowx + 1, note.colx + 1, note.author, note.text))
        overlays.merges += (Area(a + 1, c + 1, b, d) for a, b, c, d in own.merged_cells)
        for link in own.hyperlink_list:
            if link.type == "url":
                area = Area(link.frowx + 1, link.fcolx + 1, link.lrowx + 1, link.lcolx + 1)
                fragment = f"#{link.textmark}" if link.textmark else ""
                overlays.links.append((area, link.url_or_path + fragment))
        sheet.rows = self._rows(own, sheet, overlays, listed.size)
        return sheet

    @cached_property
    def _book(self) -> Any:
        try:
            return xlrd.open_workbook(
                file_contents=self._globals.without_names(),
                # Excel 97 stores Unicode, whatever code page its writer names.
                encoding_override="latin-1" if self._globals.is_biff_8 else None,
                logfile=io.StringIO(),
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
            )
        except xlrd.XLRDError as error:
            message = f"cannot read the workbook: {describe(error)}; save it as .xlsx"
            raise DocumentError(Code.DAMAGED, message) from None

    def _rows(self, own: Any, sheet: Sheet, overlays: Overlays, size: int) -> Iterator[Row]:
        for y in range(own.nrows):
            info = own.rowinfo_map.get(y)
            row = Row(y + 1, hidden=bool(info and info.hidden))
            for x, (kind, value) in enumerate(
                zip(own.row_types(y), own.row_values(y), strict=True)
            ):
                if value == "":
                    continue
                if kind == xlrd.XL_CELL_TEXT:
                    runs = own.rich_text_runlist_map.get((y, x))
                    value = self._rich_text(value, runs) if runs else cell_text(value)
                elif kind == xlrd.XL_CELL_BOOLEAN:
                    value = "TRUE" if value else "FALSE"
                elif kind == xlrd.XL_CELL_ERROR:
                    value = xlrd.error_text_from_code.get(value, "#N/A")
                self._style(own.cell_xf_index(y, x)).put(row, x + 1, value, overlays)
            sheet.bytes_read = size * y // own.nrows
            yield overlays.applied(row)

    def _rich_text(self, text: str, runs: list[tuple[int, int]]) -> RichText:
        starts, fonts = [0, *(at for at, _ in runs)], [None, *(self._font(n) for _, n in runs)]
        pieces = zip(starts, [*starts[1:], len(text)], fonts, strict=True)
        return tuple((text[start:end], font) for start, end, font in pieces)

    def _style(self, index: int) -> CellStyle:
        if index in self._styles:
            return self._styles[index]
        if not 0 <= index < len(self._book.xf_list):
            return CellStyle()
        own, language = self._book.xf_list[index], self._language
        code = self._code(own.format_key) or built_in_code(own.format_key, language)
        pattern, colour = own.background.fill_pattern, own.background.pattern_colour_index
        fill = self._colour(colour) if pattern == 1 else None if pattern else WHITE
        written = number_format(code, language, bool(self._book.datemode))
        return self._styles.setdefault(index, CellStyle(written, self._font(own.font_index), fill))

    def _code(self, key: int) -> str | None:
        """xlrd adds American codes for the formats that the file only numbers."""
        is_stored = key in self._globals.formats and key not in (14, 22)
        return self._book.format_map[key].format_str if is_stored else None

    def _font(self, index: int) -> Font:
        if index >= len(self._book.font_list):
            return Font()
        own = self._book.font_list[index]
        styles = font_styles(bool(own.struck_out), own.escapement == 1, own.escapement == 2)
        colour = self._colour(own.colour_index)
        return Font(colour, own.height / TWIPS, own.weight >= BOLD_WEIGHT, styles)

    def _colour(self, index: int) -> Colour | None:
        rgb = self._book.colour_map.get(index)
        return (rgb[0] / 255, rgb[1] / 255, rgb[2] / 255) if rgb else None

    @cached_property
    def _language(self) -> Language:
        book = self._book
        named = (_COUNTRIES.get(book.countries[1]), _CODE_PAGES.get(book.codepage))
        by_fonts = (CHARSETS.get(font.character_set) for font in book.font_list)
        return next(filter(None, (*named, *by_fonts)), "")
