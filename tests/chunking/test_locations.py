import pytest

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking
from pagemill.document import Block, Cell, CellRange, Kind, PartKind, table_block
from tests.samples import block, document
from tests.typesetting import PROSE

LONG = " ".join(PROSE)


def located(kind, *blocks, max_tokens=400):
    chunks = chunk_document(document(*blocks, part_kind=kind), Chunking(max_tokens))
    return [(chunk.location, chunk.page_start, chunk.page_end) for chunk in chunks]


def costs():
    """A sheet's title, and a table in rows 2 to 41 with nothing in row 4."""
    cells = [Cell(0, 0, "Part", header=True), Cell(0, 1, "Cost", header=True)]
    for row in (1, *range(3, 40)):
        cells += Cell(row, 0, f"Part in row {row + 2}"), Cell(row, 1, "100")
    title = Block(Kind.HEADING, "Costs", level=1, cell_range=CellRange(2, "Costs"))
    return title, table_block(cells, CellRange(2, "Costs", "Z2:AA41"))


def test_pages_and_slides():
    blocks = block(Kind.PARAGRAPH, "one", 3), block(Kind.PARAGRAPH, "two", 4)
    assert located(PartKind.PAGE, *blocks) == [("p. 3–4", 3, 4)]
    assert located(PartKind.PAGE, blocks[0]) == [("p. 3", 3, 3)]
    assert located(PartKind.SLIDE, blocks[1]) == [("slide 4", 4, 4)]


def test_a_flowing_text_is_cited_by_its_nearest_heading():
    text = Block(Kind.PARAGRAPH, LONG)
    levels = {"Boats": 1, "Empty": 2, "Tugs": 2, "Ferries": 2}
    boats, empty, tugs, ferries = (Block(Kind.HEADING, h, level=n) for h, n in levels.items())
    found = located(PartKind.FLOW, text, boats, text, empty, tugs, text, ferries, text)
    opening = "“The pilots' association counted more…”"
    assert found == [(place, 1, 1) for place in (opening, "Boats", "Tugs", "Ferries")]


def test_each_chunk_of_a_sheet_cites_its_own_rows():
    assert located(PartKind.SHEET, *costs()) == [("Costs!Z2:AA41", 2, 2)]
    first, *rest = chunk_document(document(*costs(), part_kind=PartKind.SHEET), Chunking(60))
    assert first.location.startswith("Costs!Z2:AA")
    assert len(rest) > 2
    for chunk in rest:
        rows = [line.split()[-1].partition("|")[0] for line in chunk.text.split("\n")[1:]]
        assert chunk.location == f"Costs!Z{rows[0]}:AA{rows[-1]}"
        assert (chunk.page_start, chunk.page_end, chunk.boxes) == (2, 2, ())


@pytest.mark.parametrize(
    ("name", "cells", "location"),
    [
        ("비용", "B3", "비용!B3"),
        ("Q1", "B3", "'Q1'!B3"),
        ("Al's costs", "A1:B2", "'Al''s costs'!A1:B2"),
        ("Read me", "", "Read me"),
    ],
)
def test_a_range_is_cited_as_a_formula_names_it(name, cells, location):
    note = Block(Kind.PARAGRAPH, "note", cell_range=CellRange(3, name, cells))
    assert located(PartKind.SHEET, note) == [(location, 3, 3)]


def test_a_comment_far_above_does_not_widen_the_range_of_the_rows():
    rows = Block(Kind.PARAGRAPH, "Total 40", cell_range=CellRange(1, "Costs", "A60:D63"))
    comment = Block(Kind.COMMENT, "Check this", cell_range=CellRange(1, "Costs", "G3"))
    assert located(PartKind.SHEET, rows, comment) == [("Costs!A60:D63, Costs!G3", 1, 1)]
