"""Long sheets, made short by lowering the sizes at which they are divided."""

from pathlib import Path

import pytest

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking
from pagemill.document import Kind, Page
from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.reader import PartContent
from pagemill.formats.sheets import layout, package, reader, stream
from pagemill.formats.sheets.xlsx import strings
from tests.formats.sheets.workbooks import assembled, opened, parts_of, workbook, write

ROWS = range(3, 603)
HIDDEN_ROW = 400


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    monkeypatch.setattr(package, "PIECE_BYTES", 1000)
    monkeypatch.setattr(reader, "PART_BYTES", 20_000)
    monkeypatch.setattr(stream, "WINDOW_CELLS", 500)
    monkeypatch.setattr(layout, "MODELLED_CELLS", 100)
    monkeypatch.setattr(strings, "IN_MEMORY", 50)


@pytest.fixture(scope="module")
def data():
    def fill(sheet, book):
        write(sheet, "\n".join(["Fleet", "Ship,Row", *(f"배 {row},{row}" for row in ROWS)]))
        sheet.set_row(HIDDEN_ROW - 1, options={"hidden": True})
        book.add_worksheet("Empty")

    return workbook(fill)


def test_a_long_table_is_blocks_that_repeat_its_header(data):
    parts = parts_of(data)
    document = assembled(parts)
    first, *later = (b for b in document.blocks if b.kind is Kind.TABLE and not b.hidden)
    assert len(parts) > 3
    assert [page.number for page in document.pages] == [1, 2]
    assert first.cells
    assert {tuple(block.text_rows[0]) for block in later} == {("Ship", "Row")}
    rows = [line for block in (first, *later) for line in block.text.split("\n")[1:]]
    assert rows == [f"배 {row} | {row}" for row in ROWS if row != HIDDEN_ROW]


def test_every_chunk_has_the_title_and_the_header_and_cites_its_rows(data):
    chunks = chunk_document(assembled(parts_of(data)), Chunking(100))
    cited = []
    for chunk in chunks:
        rows = [
            line.rpartition("|")[2]
            for line in chunk.text.split("Fleet\n\nShip|Row\n")[1].split("\n")
        ]
        corners = dict.fromkeys([f"A{rows[0] if chunk.position else 1}", f"B{rows[-1]}"])
        assert (chunk.location, chunk.page_end) == (f"Costs!{':'.join(corners)}", 1)
        cited += map(int, rows)
    assert cited == [row for row in ROWS if row != HIDDEN_ROW]


def test_a_sheet_stays_in_one_range_but_any_part_can_be_read_alone(data):
    own, options = opened(data)
    assert own.part_weights(options) == [1, *[0] * (own.part_count - 2), 1]
    assert [own.read_part(n, options) for n in (3, 2)] == parts_of(data)[2:0:-1]


def test_a_part_whose_parser_died_is_named_by_its_sheet(data):
    parts = parts_of(data)
    parts[2] = PartContent(Page(3, 0.0, 0.0), failure=Failure(Code.CRASHED, "it crashed"))
    document = assembled(parts)
    assert (document.failure.message, len(document.pages)) == ("sheet 1: it crashed", 2)


def test_too_many_cells_refuse_the_workbook(data, read):
    with pytest.raises(DocumentError, match=r"more than 99 cells \(limits.cells\)"):
        read(data, "book.xlsx", limits={"cells": 99})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_not_taken_for_a_damaged_workbook(data, monkeypatch):
    with Path("/dev/full").open("wb", buffering=0) as full:
        monkeypatch.setattr(strings.SharedStrings, "_file", full)
        failure = assembled(parts_of(data)).failure
    assert (failure.code, "No space left" in failure.message) == (Code.UNREACHABLE, True)
