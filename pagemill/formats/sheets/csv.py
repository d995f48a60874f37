"""Reads CSV and TSV as one sheet with no name. Values stay as they were typed."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import Row, Sheet, cell_text
from pagemill.formats.sheets.reader import SheetEntry, WorkbookReader
from pagemill.formats.text.encoding import read_text

DELIMITERS = "\t;,|"  # of two that fit as well, the first: a comma is often inside a value
SAMPLE_RECORDS = 200
SAMPLE_CHARACTERS = 200_000
DENSITY = 4  # CSV holds about so many times the cells that XML does in the same bytes

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros


class CsvReader(WorkbookReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._file, self._size = file, file.seek(0, os.SEEK_END)
        super().__init__([SheetEntry("", size=self._size * DENSITY)], options, self._size)

    def open_sheet(self, index: int) -> Sheet:
        self._file.seek(0)
        text, failure = read_text(self._file)
        sheet = Sheet(omitted=failure)
        sheet.rows = self._rows(text, sheet)
        return sheet

    def _rows(self, text: str, sheet: Sheet) -> Iterator[Row]:
        csv.field_size_limit(2**31 - 1)
        declared = _DECLARED.match(text)
        delimiter = declared[1] if declared else _delimiter(text[:SAMPLE_CHARACTERS])
        lines = _Lines(text, declared.end() if declared else 0)
        scale, has_wrapped = self._size * DENSITY / len(text), '="' in text
        for number, fields in enumerate(_records(lines, delimiter), 1):
            if has_wrapped:
                fields = [found[1] if (found := _AS_TEXT.fullmatch(f)) else f for f in fields]
            sheet.bytes_read = int(lines.offset * scale)
            yield Row(number, {n: own for n, own in enumerate(map(cell_text, fields), 1) if own})


class _Lines:
    """The lines of a text, from an offset that can be set back. StringIO would copy the text."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self._text, self.offset = text, offset

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        start = self.offset
        if start >= len(self._text):
            raise StopIteration
        self.offset = self._text.find("\n", start) + 1 or len(self._text)
        return self._text[start : self.offset]


def _records(lines: _Lines, delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    while True:
        start = lines.offset
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:  # a stray quote, which must not take the lines below for its field
            lines.offset = start
            yield _fields(next(lines).rstrip("\n"), delimiter)


def _fields(line: str, delimiter: str) -> list[str]:
    """Splits a line in which a quote is a character, unless it encloses a whole field."""
    end = re.escape(delimiter)
    found = re.findall(rf'(?: *"((?:[^"]|"")*+)" *|([^{end}]*)){end}', line + delimiter)
    return [quoted.replace('""', '"') or bare for quoted, bare in found]


def _delimiter(sample: str) -> str:
    """Returns the one that gives most records the same number of fields."""

    def fit(delimiter: str) -> tuple[float, bool]:
        records = [r for r in islice(_records(_Lines(sample), delimiter), SAMPLE_RECORDS) if r]
        widths = Counter(len(record) for record in records if len(record) > 1)
        if not widths:
            return 0.0, False
        width, count = widths.most_common(1)[0]
        # Ragged rows count for half, and quotes that are left over speak against it.
        quoted = sum(any(f.startswith('"') or f.endswith('"') for f in r) for r in records)
        return (count + widths.total() - quoted / 2) / 2 / len(records), width > 2

    scores = {delimiter: fit(delimiter) for delimiter in DELIMITERS}
    best = max(scores, key=lambda delimiter: scores[delimiter])
    return best if scores[best][0] > 0.25 else ","
