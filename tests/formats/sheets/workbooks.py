"""Builds small workbooks, and reads them in this process."""

import io
import zipfile

import xlsxwriter

from pagemill.config import Limits
from pagemill.document import Kind, PartKind
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.xlsx import XlsxReader
from pagemill.sources.source import Source
from pagemill.stages.assemble import to_document
from pagemill.stages.records import ParsedRange, PartRange


def workbook(fill, **options):
    """`fill` is given the first sheet, `Costs`, and the workbook."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True} | options) as book:
        fill(book.add_worksheet("Costs"), book)
    return saved.getvalue()


def write(sheet, text, top=0, left=0):
    """Writes a line for each row, with commas between cells."""
    for row, line in enumerate(text.split("\n"), top):
        for column, value in enumerate(line.split(","), left):
            if value:
                sheet.write(row, column, int(value) if value.isdecimal() else value)


def edited(data, changes):
    """Passes each named part of a package through a function. A new part begins empty."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w") as new:
        for name in {*old.namelist(), *changes}:
            text = old.read(name).decode() if name in old.namelist() else ""
            new.writestr(name, changes.get(name, str)(text))
    return saved.getvalue()


def opened(data, reader=XlsxReader, **limits):
    options = ReadOptions("off", 200, 3600, limits=Limits(**limits))
    return reader(io.BytesIO(data), options), options


def parts_of(data, reader=XlsxReader, **limits):
    own, options = opened(data, reader, **limits)
    return [own.read_part(number + 1, options) for number in range(own.part_count)]


def assembled(parts):
    source = Source("file:///book.xlsx", "book.xlsx", 1, "1", "/book.xlsx")
    whole = PartRange(source, 1, len(parts), part_kind=PartKind.SHEET)
    return to_document([ParsedRange(whole, "test", tuple(parts))])


def document_of(data, reader=XlsxReader):
    return assembled(parts_of(data, reader))


def body(data, reader=XlsxReader, hidden=False):
    """The kind, cells and text of each block under the sheets' names."""
    return [
        (block.kind.value, block.cell_range.cells, block.text)
        for block in document_of(data, reader).blocks
        if block.hidden == hidden and block.kind is not Kind.HEADING and block.in_body
    ]
