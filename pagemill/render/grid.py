"""A table's cells as full rows, and which of the rows are its head."""

from collections import defaultdict
from typing import NamedTuple

from pagemill.document import Block, Cell, Span, table_rows


class Grid(NamedTuple):
    rows: list[list[Cell]]  # with an empty cell wherever the table has none
    head: int  # rows
    spans: dict[Cell, list[Span]]


def grid_of(table: Block) -> Grid:
    spans = defaultdict(list)
    for span in table.spans:
        spans[table.cells[span.cell or 0]].append(span)
    given = table_rows(table.cells)
    head = _head_rows(given)
    covered = {
        (cell.row + down, cell.column + across)
        for cell in table.cells
        for down in range(cell.row_span)
        for across in range(cell.column_span)
    }
    columns = range(max((column + 1 for _, column in covered), default=0))
    gaps = [
        Cell(row, column, "", header=row < head)
        for row in range(len(given))
        for column in columns
        if (row, column) not in covered
    ]
    return Grid(table_rows([*table.cells, *gaps]), head, spans)


def _head_rows(rows: list[list[Cell]]) -> int:
    """The leading rows of header cells, so far as no cell reaches down out of them."""
    head = reach = 0
    for count, row in enumerate(rows, 1):
        if any(cell.text and not cell.header for cell in row):
            break
        if count > reach and not any(cell.header for cell in row):
            break
        reach = max([reach, *(cell.row + cell.row_span for cell in row)])
        if reach <= count:
            head = count
    return head
