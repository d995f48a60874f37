from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking
from pagemill.document import Cell, CellRange, PartKind, table_block
from tests.samples import document


def chunks_of(cells, place, max_tokens=400):
    table = table_block(cells, CellRange(1, "Costs", place))
    return chunk_document(document(table, part_kind=PartKind.SHEET), Chunking(max_tokens))


def test_a_header_of_merged_cells_names_each_column():
    head = [Cell(0, 0, "Ship", 2, 1, True), Cell(0, 1, "2026", 1, 2, True)]
    head += [Cell(1, 1, "Q1", header=True), Cell(1, 2, "Q2", header=True)]
    (chunk,) = chunks_of([*head, Cell(2, 0, "Tug"), Cell(2, 2, "5")], "A1:C2,A9:C9")
    assert (chunk.text, chunk.location) == ("Ship|2026 Q1|2026 Q2\nTug||5", "Costs!A1:C9")


def test_each_value_of_a_wide_table_keeps_its_column_name_and_its_row_label():
    cells = [Cell(0, column, f"Question {column}", header=True) for column in range(60)]
    cells += [Cell(row, column, f"r{row}c{column}") for row in (1, 2) for column in range(60)]
    chunks = chunks_of(cells, "A1:BH3", 100)
    assert max(chunk.token_count for chunk in chunks) <= 100
    for cell in cells[60:]:
        pair, label = f"Question {cell.column}: {cell.text}", f"Question 0: r{cell.row}c0"
        assert any(pair in chunk.text and label in chunk.text for chunk in chunks)
    assert chunks[-1].location == "Costs!A3:BH3"
