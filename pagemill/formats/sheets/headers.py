"""Tells values from labels, and so finds the header rows of a table."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from pagemill.formats.sheets.model import Row, Sheet

MOST_HEADER_ROWS = 6
SAMPLE_ROWS = 30  # enough to tell what a column holds
REMEMBERED = 4096  # texts; the same rows are looked at for one cut after another

_VALUE = re.compile(
    r"[-+−(△▲▼<>~]? ?(?:[A-Z]{0,3}[$€£¥₩￦\\])? ?[-(]?\.?\d[\d,.:/ -]*(?:[eE][+-]?\d+)?"
    r"(?:[%€원円元명개건]|[AP]M)? ?\)?|TRUE|FALSE|#[A-Z/0]+[!?]?|=.+"
    r"|(?:\d\d?[- ])?[A-Z][a-z]{2}[- ]\d{2,4}|\d\d?-[A-Z][a-z]{2}|\d+[년年] ?\d+[월月].{0,12}"
)
# Years and dates head columns and rows as often as they are values.
_PERIOD = re.compile(
    r"(?:19|20)\d\d(?:[-/.] ?\d\d?){0,2}\.?|(?:19|20)\d\d[-/]\d{4}|\d\d?([-/.])\d\d?\1\d{2,4}"
    r"|.*[A-Z][a-z]{2}.*|.*[월月].*"
)
_NO_VALUE = re.compile(r"n[./]?a\.?|nan|null|none|tbd|x|unknown|없음|해당 ?없음|미정", re.I)


@lru_cache(REMEMBERED)
def is_value(text: str) -> bool:
    return _VALUE.fullmatch(text) is not None


@lru_cache(REMEMBERED)
def is_amount(text: str) -> bool:
    return is_value(text) and not _PERIOD.fullmatch(text)


def amounts(row: Row) -> set[int]:
    return {column for column, text in row.texts.items() if is_amount(text)}


def value_columns(rows: Sequence[Row]) -> set[int]:
    lead: dict[int, int] = {}  # of values over other texts
    for row in rows:
        for column, text in row.texts.items():
            lead[column] = lead.get(column, 0) + (1 if is_value(text) else -1)
    return {column for column, count in lead.items() if count >= 0}


def is_marked(row: Row) -> bool:
    return row.marked >= row.texts.keys()


def names_columns(row: Row, columns: set[int]) -> bool:
    """Whether a row has labels, and no amounts, in these columns of values."""
    if amounts(row):
        return False
    labels = [row.texts[column] for column in columns if column in row.texts]
    periods = sum(map(is_value, labels))
    # One date among words is a value, while a row of years is a header.
    words = sum(map(_is_name, labels))
    return bool(labels) and (periods > 1 or (words > 0 and not periods))


def _is_name(text: str) -> bool:
    is_word = any(map(str.isalpha, text)) and not _NO_VALUE.fullmatch(text)
    return is_word or text in "%$€£₩#"


def header_rows(rows: Sequence[Row], sheet: Sheet) -> int:
    for count, row in enumerate(rows[:MOST_HEADER_ROWS], 1):
        filters = [area for area in sheet.filters if area.top == row.number]
        if any(area.left <= column <= area.right for area in filters for column in row.texts):
            return _with_lower_rows(rows, count)
    frozen = sum(row.number <= sheet.frozen_rows for row in rows[: MOST_HEADER_ROWS + 1])
    if 0 < frozen < len(rows) and frozen <= MOST_HEADER_ROWS:
        return _with_lower_rows(rows, 1 + sum(not amounts(row) for row in rows[1:frozen]))
    return _with_lower_rows(rows, 1) if _has_header(rows) else 0


def _has_header(rows: Sequence[Row]) -> bool:
    first, body = rows[0], rows[1:SAMPLE_ROWS]
    if is_marked(first) and not all(map(is_marked, body)):
        return True
    left = min(first.texts)
    is_form = left in first.marked and all(left in row.marked for row in body if left in row.texts)
    if (is_form and not is_marked(first)) or first.texts[left].endswith((":", "：")):
        return False  # labels beside their values
    if found := amounts(first):
        above_values = (first.texts.get(column, "0") for column in value_columns(body))
        names = sum(_is_name(text) and not is_value(text) for text in above_values)
        return 3 * names >= len(found) or (
            _is_numbering(first) and len(first.texts) > len(found) > 3
        )
    dates = [column for column, text in first.texts.items() if is_value(text)]
    return not (len(dates) == 1 and len(first.texts[dates[0]]) > 7 and _are_dates(body, dates[0]))


def _is_numbering(row: Row) -> bool:
    """Whether its numbers count months, days or rounds."""
    numbers = [row.texts[column] for column in sorted(amounts(row))]
    if not all(number.isdecimal() and len(number) < 3 for number in numbers):
        return False
    return all(int(b) in (int(a) + 1, 1) for a, b in pairwise(numbers)) and len(set(numbers)) > 1


def _are_dates(rows: Sequence[Row], column: int) -> bool:
    return all(_PERIOD.fullmatch(row.texts[column]) for row in rows if column in row.texts)


def _with_lower_rows(rows: Sequence[Row], count: int) -> int:
    while count < min(MOST_HEADER_ROWS, len(rows) - 1):
        row, above = rows[count], rows[count - 1]
        merges = [area for each in rows[:count] for area in each.merges.values()]
        is_under = any(area.bottom >= row.number for area in merges)
        is_divided = any(
            sum(area.left <= column <= area.right for column in row.texts) > 1
            for area in above.merges.values()
        )
        values = value_columns(body := rows[count + 1 : count + SAMPLE_ROWS])
        named = values & row.texts.keys()
        is_unfinished = len(set(above.texts.values())) < len(row.texts)  # it has gaps or repeats
        is_names = names_columns(row, values) and (
            min(row.texts) > min(rows[count + 1].texts)
            or (is_marked(row) and 2 * sum(map(is_marked, body)) < len(body))
            or (is_unfinished and 2 * len(named) > len(values))
        )
        may_name = not amounts(row) or (is_under and is_divided and _is_numbering(row))
        if not (is_names or ((is_under or is_divided) and may_name)):
            break
        count += 1
    return count
