"""Finds the rows that name a table's columns: those that are marked, and those that are evident."""

import re
from collections.abc import Sequence

from pagemill.document import Cell
from pagemill.layout.text import is_date, is_number, is_period

DEEPEST_HEADER = 4  # rows that are not marked

_UNIT = re.compile(
    r"[(\[（].*[^\W\d_].*[)\]）]|[(\[]?(?:[%$€£¥₩]|[$€£]?['’]?000s?|[$€£](?:m|mm|bn|k)"
    r"|[천만억조]?원|백만 ?원|명|개|건|[kmc]?m[23²³]?|[km]?g|[kM]?Wh?|°C|USD|EUR|KRW)[)\]]?"
)
# An age group, a grade or a round, which is a value only in a column of its kind.
_CLASS = re.compile(
    r"제?\d{1,2}(?: ?[-~] ?\d{1,2})? ?(?:대|세|등?급|학년|단계|[위차회호종군])\D{0,3}"
)


def header_rows(rows: Sequence[Sequence[Cell]]) -> int:
    """Counts the header rows, and leaves at least one row for the body."""
    count = next((n for n, row in enumerate(rows) if not any(c.header for c in row)), len(rows))
    if not count and len(rows) > 1 and _names_columns(rows[0], rows[1]):
        count = 1
    while 0 < count < min(DEEPEST_HEADER, len(rows) - 1) and _continues_header(rows, count):
        count += 1
    return min(count, max(0, len(rows) - 1))


def _names_columns(row: Sequence[Cell], below: Sequence[Cell]) -> bool:
    """Dates and classes head columns only if the next row has none under them."""
    figures = [c for c in row if is_number(c.text) and not (is_period(c.text) or _is_unit(c))]
    listed = {cell.column for cell in below if _may_name(cell)}
    is_pair = sum(bool(cell.text) for cell in row) == 2 and len(figures) == 1 and bool(row[0].text)
    return not is_pair and all(_may_name(c) and c.column not in listed for c in figures)


def _may_name(cell: Cell) -> bool:
    return is_date(cell.text) or bool(_CLASS.fullmatch(cell.text))


def _continues_header(rows: Sequence[Sequence[Cell]], index: int) -> bool:
    """Whether a row divides the merged cells above it, or gives their periods or units."""
    above, own = rows[index - 1], [cell for cell in rows[index] if cell.text]
    if not own or not _names_columns(rows[index], rows[index + 1]):
        return False
    titles = [cell for cell in above if cell.text]
    if index == len(titles) == 1 and not titles[0].column:
        return titles[0].column_span > 1 and len(own) > 1 and _holds_figures(rows[index + 1])
    if not own[0].column and not _is_unit(own[0]):
        return False
    starts = {cell.column for cell in own}
    if any(sum(c.column <= n < c.column + c.column_span for n in starts) > 1 for c in titles):
        return True
    return all(is_period(cell.text) or _may_name(cell) or _is_unit(cell) for cell in own)


def _holds_figures(row: Sequence[Cell]) -> bool:
    return any(is_number(cell.text) for cell in row)


def _is_unit(cell: Cell) -> bool:
    return bool(_UNIT.fullmatch(cell.text))
