"""Writes a table as the lines that chunks hold, one for each row."""

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Cell, PageBox, Span, table_rows, with_struck_marks
from pagemill.layout.text import is_number, is_period

BAR = "|"  # spaces around it would cost tokens and say nothing
LONGEST_LABEL = 200  # characters; a longer cell is text


class TableLine(NamedTuple):
    line: str
    label: str  # its first cell, if that holds words
    boxes: tuple[PageBox, ...]


class TableLines(NamedTuple):
    rows: list[TableLine]
    header_rows: int
    located: bool  # whether each row's box is known


def table_lines(block: Block) -> TableLines:
    marked = marked_cells(block)
    cells = [row for row in table_rows(marked) if any(cell.text for cell in row)]
    # In a table's text, an empty line marks where it goes on in its next box.
    parts = [part.split("\n") for part in block.text.split("\n\n")]
    lines = [line for part in parts for line in part]
    boxes = [(box,) for box, part in zip(block.boxes, parts, strict=False) for _ in part]
    if cells:
        tall = [cell for cell in marked if cell.row_span > 1 and not cell.header]
        lines = [_line(row, tall) for row in cells]
    located = len(parts) == len(block.boxes) and len(boxes) == len(lines)
    rows = [
        TableLine(line, row_label(line), boxes[index] if located else block.boxes)
        for index, line in enumerate(lines)
    ]
    return TableLines(rows, min(_header_rows(cells), len(rows) - 1), located)


def marked_cells(table: Block) -> list[Cell]:
    struck: defaultdict[int, list[Span]] = defaultdict(list)
    for span in table.spans:
        if span.kind == "struck":
            struck[span.cell or 0].append(span)
    return [
        replace(cell, text=with_struck_marks(cell.text, struck[n])) if n in struck else cell
        for n, cell in enumerate(table.cells)
    ]


def _line(row: list[Cell], tall: list[Cell]) -> str:
    """In the body each value keeps its column, and a cell merged from above is said again."""
    texts = [cell.text for cell in row]
    if not row[0].header:
        above = [cell for cell in tall if cell.row < row[0].row < cell.row + cell.row_span]
        by_column = {cell.column: cell.text for cell in (*above, *row)}
        texts = [by_column.get(column, "") for column in range(max(by_column) + 1)]
    return BAR.join(text.replace("\n", " ") for text in texts).rstrip(BAR) or BAR


def row_label(line: str) -> str:
    first = line.partition(BAR)[0]
    return "" if len(first) > LONGEST_LABEL or is_number(first) else first


def _header_rows(rows: list[list[Cell]]) -> int:
    """Counts the header rows. With none marked, the first is one unless it holds a value."""
    marked = [any(cell.header for cell in row) for row in rows]
    if not rows or marked[0]:
        return [*marked, False].index(False)
    return int(not any(is_number(cell.text) and not is_period(cell.text) for cell in rows[0]))
