"""Makes a sound grid of a table's cells: no spacers, no overlaps, and no span beyond the table."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec.structs import replace

from pagemill.document import Cell

# A grid may have so many places, or so many for each cell. Real ones have about one for each.
FREE_PLACES, PLACES_PER_CELL = 100_000, 64


def compact(cells: Sequence[Cell], stored: int) -> list[Cell] | None:
    """Keeps the rows and columns in which some text begins, and the cells with text, in order.

    Returns None if they are so scattered that the grid would be huge for the `stored` cells,
    which count the empty ones too.
    """
    filled = [cell for cell in cells if cell.text]
    rows = sorted({cell.row for cell in filled})
    columns = sorted({cell.column for cell in filled})
    if len(rows) * len(columns) > max(FREE_PLACES, PLACES_PER_CELL * max(stored, len(cells))):
        return None
    placed: list[Cell] = []
    for cell in sorted(filled, key=lambda cell: (cell.row, cell.column)):
        row, column = bisect_left(rows, cell.row), bisect_left(columns, cell.column)
        height = max(1, bisect_left(rows, cell.row + cell.row_span) - row)
        width = max(1, bisect_left(columns, cell.column + cell.column_span) - column)
        placed.append(Cell(row, column, cell.text, height, width, cell.header, cell.runs))
    return _without_overlaps(placed)


def _without_overlaps(cells: list[Cell]) -> list[Cell]:
    """A cell's address is trusted over another cell's span."""
    last_in_column: dict[int, int] = {}
    for index, cell in enumerate(cells):
        if cell.column_span > 1 and index + 1 < len(cells) and cells[index + 1].row == cell.row:
            room = cells[index + 1].column - cell.column
            cell = cells[index] = replace(cell, column_span=min(cell.column_span, room))
        for column in range(cell.column, cell.column + cell.column_span):
            earlier = last_in_column.get(column, index)
            above, last_in_column[column] = cells[earlier], index
            if above.row < cell.row < above.row + above.row_span:
                cells[earlier] = replace(above, row_span=cell.row - above.row)
    return cells


def completed(cells: Sequence[Cell], header_rows: int) -> list[Cell]:
    """Marks the header, and puts an empty cell in each place that no cell covers."""
    height = max(cell.row + cell.row_span for cell in cells)
    width = max(cell.column + cell.column_span for cell in cells)
    whole = [
        replace(cell.with_text(cell.styled.without("bold")), header=True)
        if cell.row < header_rows
        else replace(cell, header=False)
        for cell in cells
    ]
    if sum(cell.row_span * cell.column_span for cell in cells) == height * width:
        return whole
    covered = {
        (row, column)
        for cell in cells
        for row in range(cell.row, cell.row + cell.row_span)
        for column in range(cell.column, cell.column + cell.column_span)
    }
    whole += [
        Cell(row, column, "", header=row < header_rows)
        for row in range(height)
        for column in range(width)
        if (row, column) not in covered
    ]
    return sorted(whole, key=lambda cell: (cell.row, cell.column))
