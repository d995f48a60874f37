from pagemill.chunking.tables import table_lines
from pagemill.document import WHOLE_PAGE, Cell, PageBox, table_block


def test_values_keep_their_columns_and_their_merged_labels():
    cells = [
        *(Cell(0, 0, "Busan", row_span=2), Cell(0, 1, "1"), Cell(0, 2, "2")),
        *(Cell(1, 1, "3"), Cell(1, 2, "4")),
        *(Cell(2, 0, "New", column_span=2), Cell(2, 2, "5")),
    ]
    rows = table_lines(table_block(cells, PageBox(1, WHOLE_PAGE))).rows
    assert [row[0] for row in rows] == ["Busan|1|2", "Busan|3|4", "New||5"]
