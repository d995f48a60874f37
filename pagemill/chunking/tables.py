"""Writes a table as the lines that chunks hold: its columns' names, then a line for each row."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.chunking.places import Place, boxes_of
from pagemill.chunking.table_headers import header_rows
from pagemill.document import Block, Cell, PageBox, Span, table_rows, with_struck_marks
from pagemill.document.blocks import column_names
from pagemill.layout.text import is_number

BAR = "|"  # spaces around it would cost tokens and say nothing
LONGEST_LABEL = 200  # characters; a longer cell is text
LONGEST_NAME = 60  # characters; a longer cell that is alone over several columns is a title


class TableLine(NamedTuple):
    line: str
    label: str  # its first cell, if that holds words
    place: Place


class TableLines(NamedTuple):
    rows: list[TableLine]
    header_rows: int
    short_header: str  # only the lowest name of each column, for when the full names do not fit


def table_lines(block: Block, position: int = 0) -> TableLines:
    marked = _without_spacers(marked_cells(block))
    given = table_rows(marked)
    numbers = [n for n, row in enumerate(given) if any(cell.text for cell in row)]
    if not numbers:
        whole, lines = Place.of(position, block.boxes), filter(None, block.text.split("\n"))
        return TableLines([TableLine(line, row_label(line), whole) for line in lines], 0, "")
    boxes = _row_boxes(block, numbers)
    places = [Place.of(position, own, n) for n, own in zip(numbers, boxes, strict=True)]
    count = header_rows([given[n] for n in numbers])
    grid = filled_grid(marked)
    titles, names = _header([given[n] for n in numbers[:count]], [grid[n] for n in numbers[count:]])
    header = [(title, places[n]) for n, title in titles.items()]
    if any(names):
        named = [places[n] for n in range(count) if n not in titles]
        header.append((line_of(names), Place.of(position, boxes_of(named), named[0].row)))
    rows = [TableLine(line, "", replace(place, header=True)) for line, place in header]
    for number, place in zip(numbers[count:], places[count:], strict=True):
        line = line_of(grid[number])
        rows.append(TableLine(line, row_label(line), place))
    short = line_of(grid[numbers[count - 1]]) if count else ""
    return TableLines(rows, len(header), short)


def _row_boxes(table: Block, numbers: Sequence[int]) -> list[tuple[PageBox, ...]]:
    if table.row_boxes:
        return [(table.row_boxes[number],) for number in numbers]
    # Before format 4, only an empty line in a table's text told where it goes on in its next box.
    parts = [part.split("\n") for part in table.text.split("\n\n")]
    if len(parts) == len(table.boxes) and sum(map(len, parts)) == len(numbers):
        return [(box,) for box, part in zip(table.boxes, parts, strict=True) for _ in part]
    return [table.boxes] * len(numbers)


def marked_cells(table: Block) -> list[Cell]:
    struck: defaultdict[int, list[Span]] = defaultdict(list)
    for span in table.spans:
        if span.kind == "struck":
            struck[span.cell or 0].append(span)
    return [
        replace(cell, text=with_struck_marks(cell.text, struck[n])) if n in struck else cell
        for n, cell in enumerate(table.cells)
    ]


def _without_spacers(cells: list[Cell]) -> list[Cell]:
    """Leaves out the columns in which no text begins, of which a form has many."""
    columns = sorted({cell.column for cell in cells if cell.text})
    if all(cell.column + cell.column_span <= len(columns) for cell in cells):
        return cells
    kept = []
    for cell in cells:
        first, end = (bisect_left(columns, cell.column + n) for n in (0, cell.column_span))
        kept += [replace(cell, column=first, column_span=end - first)] * (first < end)
    return kept


def filled_grid(cells: Sequence[Cell]) -> list[list[str]]:
    """Each text keeps its first column, and a cell that is merged from above is said again."""
    width = max(cell.column + cell.column_span for cell in cells)
    grid = [[""] * width for _ in range(max(cell.row + cell.row_span for cell in cells))]
    for cell in cells:
        for row in grid[cell.row : cell.row + cell.row_span] if cell.text else ():
            row[cell.column] = cell.text.replace("\n", " ")
    return grid


def _header(rows: list[list[Cell]], body: list[list[str]]) -> tuple[dict[int, str], list[str]]:
    """Returns the rows that are about the whole table, and the full name of each column."""
    width = len(body[0])
    titles: dict[int, str] = {}
    named: list[Cell] = []
    for number, row in enumerate(rows):
        own = [cell for cell in row if cell.text]
        is_wide = len(own) == 1 and own[0].column_span > 1
        if is_wide and (not own[0].column or len(own[0].text) > LONGEST_NAME):
            titles[number] = own[0].text.replace("\n", " ")
        else:
            named += own
    names, starts = column_names(named, width), {cell.column for cell in named}
    # A name over several columns is said again only for those that most rows have a value in.
    return titles, [
        name if n in starts or 2 * sum(bool(row[n]) for row in body) > len(body) else ""
        for n, name in enumerate(names)
    ]


def line_of(texts: Sequence[str]) -> str:
    return BAR.join(texts).rstrip(BAR) or BAR


def row_label(line: str) -> str:
    first = line.partition(BAR)[0]
    return "" if len(first) > LONGEST_LABEL or is_number(first) else first
