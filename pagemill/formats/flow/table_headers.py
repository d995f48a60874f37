"""Finds the header rows of a table: those that the file marks, or else those that are evident."""

import re
from collections.abc import Sequence

from pagemill.document import Cell, table_rows
from pagemill.layout.text import is_period

DEEPEST_HEADER = 4  # rows
LONGEST_NAME = 60  # characters; a column's name is no sentence

_VALUE = re.compile(r"[-+−△▲(]?[$€£¥₩]? ?\d[\d,.:/ -]*(?:%|\)|[A-Za-z]{1,2}|[천만억]*[원명개건])?")
_FIRST_NAME = re.compile(
    r"구 ?분|항 ?목|[연순] ?번|번 ?호|용 ?어|No\.?|#|현 ?행|Item|Term|Field", re.I
)


def header_rows(cells: Sequence[Cell]) -> int:
    """Takes the cells that have text, in a compact grid."""
    rows = table_rows(cells)
    width = max(cell.column + cell.column_span for cell in cells)
    marked = next((n for n, row in enumerate(rows) if not all(c.header for c in row)), 0)
    if marked:
        return next(n for n in range(marked, 0, -1) if n == 1 or _is_whole(rows[:n], width))
    if len(rows) == 1:  # or it would stand under an empty header
        return 1
    if rows[0][0].column_span == width > 1:  # the table's title
        below = _evident_rows(rows[1:], width)
        return below + 1 if below or _is_bold(rows[0][0]) else 0
    return _evident_rows(rows, width)


def _evident_rows(rows: list[list[Cell]], width: int) -> int:
    depth = _depth(rows)
    head = [cell for row in rows[:depth] for cell in row]
    if not depth < len(rows) or depth > DEEPEST_HEADER or not _is_whole(rows[:depth], width):
        return 0
    bold = [_is_bold(cell) for cell in head]
    if any(cell.text.endswith(".") and cell.text.count(" ") > 3 for cell in head):
        return 0
    if all(bold) and not all(_is_bold(cell) for row in rows[depth:] for cell in row):
        return depth
    labels_values = (bold[0] or head[0].header) and not (bold[-1] or head[-1].header)
    if labels_values or not all(map(_is_name, head)):
        return 0
    values = [is_value(cell.text) for row in rows[depth:] for cell in row if cell.column]
    is_evident = len(head) > 2 or 2 * sum(values) > len(values) or head[0].column == 1
    return depth if is_evident or _names_two_columns(head, rows[depth:]) else 0


def _names_two_columns(head: list[Cell], body: list[list[Cell]]) -> bool:
    """Most tables of two columns are labels and values, whose first row is like any other."""
    if _FIRST_NAME.fullmatch(head[0].text):
        return True
    first, last = head[0].text.split(), head[-1].text.split()
    are_parallel = len(head) == 2 and len(first) == len(last) > 1 and first[0] == last[0]
    return are_parallel or any(
        len(row[0].text) > LONGEST_NAME for row in body if row and not row[0].column
    )


def _is_whole(head: list[list[Cell]], width: int) -> bool:
    """Whether only the corner is empty. The rows of a blank form have gaps for their values."""
    cells = [cell for row in head for cell in row]
    corner = min(cell.column for cell in head[0]) if head[0] else width
    area = sum(cell.row_span * cell.column_span for cell in cells if cell.column >= corner)
    return 2 * corner <= width and area >= len(head) * (width - corner)


def _depth(rows: list[list[Cell]]) -> int:
    """The first row, those that its cells reach into, and one that divides its wide cells."""
    depth = 1
    for number, row in enumerate(rows):
        if number >= depth:
            break
        depth = max([depth, *(number + cell.row_span for cell in row)])
    if depth == 1 and len(rows) > 2 and all(_is_name(cell) for cell in rows[1]):
        starts = {cell.column for cell in rows[1]}
        divides = any(c.column_span > 1 and {c.column, c.column + 1} <= starts for c in rows[0])
        stands_out = all(map(_is_bold, rows[1])) or any(is_value(c.text) for c in rows[2])
        return 2 if divides and stands_out and all(c.row_span == 1 for c in rows[1]) else 1
    return depth


def _is_bold(cell: Cell) -> bool:
    return all("bold" in run.styles for run in cell.styled.all_runs if run.text.strip())


def is_value(text: str) -> bool:
    return _VALUE.fullmatch(text) is not None


def _is_name(cell: Cell) -> bool:
    text = cell.text
    if len(text) > LONGEST_NAME or text.endswith((":", "：")):
        return False
    return is_period(text) or not is_value(text)
