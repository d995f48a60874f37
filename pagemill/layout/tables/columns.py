"""Finds a table's columns: between its vertical rules, and where its rows leave the same gaps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, islice, pairwise
from operator import attrgetter

from msgspec import Struct

from pagemill.layout.page.elements import Line, Phrase
from pagemill.layout.page.ruling_lines import SNAP, Rules
from pagemill.layout.tables.rows import is_record
from pagemill.layout.text import is_number

STRAY_WIDTH = 40.0  # points; a short word
WIDE_SPACE = 0.42  # ems; more than a space, so over a gutter it parts two headers


class Column(Struct, eq=False):
    x0: float  # the extent of its text
    x1: float
    divider: float | None = None  # the vertical rule on its left

    @property
    def centre(self) -> float:
        return (self.x0 + self.x1) / 2


class ColumnIndex:
    """Finds columns by position. They are in order, though one's text may overhang the next."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self._reach = list(accumulate((column.x1 for column in columns), max))
        self._start = list(accumulate((column.x0 for column in reversed(columns)), min))[::-1]

    def met(self, x0: float, x1: float) -> list[int]:
        near = range(bisect_right(self._reach, x0), bisect_left(self._start, x1))
        return [n for n in near if self.columns[n].x0 < x1 and x0 < self.columns[n].x1]

    def span_of(self, phrase: Phrase) -> tuple[int, int]:
        """The first and last column that a phrase reaches, or else the nearest."""
        x0, x1 = phrase.x0 + 0.5, phrase.x1 - 0.5
        if met := self.met(x0, x1):
            return met[0], met[-1]
        gaps = [max(column.x0 - x1, x0 - column.x1) for column in self.columns]
        nearest = gaps.index(min(gaps))
        return nearest, nearest


def cut_at_dividers(phrases: Sequence[Phrase], rules: Rules) -> Iterator[Phrase]:
    for phrase in phrases:
        crossing = rules.vertical_between(phrase.x0 + SNAP, phrase.x1 - SNAP)
        dividers = [divider.at for divider in crossing if divider.crosses(phrase.middle)]
        yield from _cut(phrase, dividers) if dividers else [phrase]


def _cut(phrase: Phrase, places: Sequence[float]) -> list[Phrase]:
    parts: dict[int, list[int]] = {}
    for index, word in enumerate(phrase.words):
        parts.setdefault(bisect_right(places, (word.x0 + word.x1) / 2), []).append(index)
    return [Phrase.of([phrase.words[index] for index in part]) for part in parts.values()]


def find_columns(lines: Sequence[Line], rules: Rules) -> list[Column]:
    left, right = min(line.x0 for line in lines), max(line.x1 for line in lines)
    dividers = sorted({divider.at for divider in rules.vertical_between(left, right)})
    strips: list[list[list[Phrase]]] = [[[] for _ in lines] for _ in range(len(dividers) + 1)]
    for number, line in enumerate(lines):
        for phrase in line.phrases:
            slack = min(phrase.size / 2, (phrase.x1 - phrase.x0) / 2)
            strip = bisect_right(dividers, phrase.x0 + slack)
            if strip == bisect_right(dividers, phrase.x1 - slack) or _overhangs(phrase, rules):
                strips[bisect_right(dividers, phrase.centre)][number].append(phrase)
    records = [is_record(line) for line in lines]
    columns: list[Column] = []
    for divider, rows in zip([None, *dividers], strips, strict=True):
        found = _by_gaps(rows, records)
        if dividers and len(found) > 1 and not _are_columns(rows, records, found):
            found = [Column(found[0].x0, found[-1].x1)]
        if found:
            found[0].divider = divider
        columns += found
    return columns


def _overhangs(phrase: Phrase, rules: Rules) -> bool:
    crossed = rules.vertical_between(phrase.x0, phrase.x1)
    return bool(crossed) and all(divider.crosses(phrase.middle) for divider in crossed)


def _by_gaps(rows: Sequence[list[Phrase]], records: Sequence[bool]) -> list[Column]:
    """Finds columns from the fullest rows of values; other phrases widen them or span them."""
    columns: list[Column] = []  # from the left; they never overlap
    order = sorted(range(len(rows)), key=lambda n: (not records[n], -len(rows[n]), -n))
    for number in order:
        row = rows[number]
        for phrase in row:
            first = bisect_right(columns, phrase.x0, key=attrgetter("x1"))
            met = columns[first : bisect_left(columns, phrase.x1, key=attrgetter("x0"))]
            if not met and (len(row) > 1 or not columns or phrase.x1 < columns[0].x0):
                columns.insert(first, Column(phrase.x0, phrase.x1))
            elif len(met) == 1 and (records[number] or _sits_in(phrase, met[0])):
                met[0].x0, met[0].x1 = min(met[0].x0, phrase.x0), max(met[0].x1, phrase.x1)
    if len(columns) < 2:
        return columns
    indexes = [ColumnIndex([Column(p.x0, p.x1) for p in row]) for row in rows if row]
    merged = columns[:1]
    for column, following in zip(columns[1:], [*columns[2:], None], strict=True):
        # A header that its short values do not reach is theirs, and not the first column's.
        heads_next = len(merged) == 1 and following and _are_one_column(column, following, indexes)
        if _is_stray(column, rows) or (
            not heads_next and _are_one_column(merged[-1], column, indexes)
        ):
            merged[-1].x1 = column.x1
        else:
            merged.append(column)
    return merged


def _sits_in(phrase: Phrase, column: Column) -> bool:
    """Whether a phrase belongs to a column, unlike a header of two that reaches only one."""
    flush = min(abs(phrase.x0 - column.x0), abs(phrase.x1 - column.x1)) < phrase.size
    return flush or column.x0 <= phrase.centre <= column.x1


def _are_one_column(left: Column, right: Column, rows: Sequence[ColumnIndex]) -> bool:
    """Whether no row has text in both columns, or more rows cross the gap than stop at it."""
    both = across = 0
    for row in rows:
        in_left, in_right = row.met(left.x0, left.x1), row.met(right.x0, right.x1)
        if in_left and in_right:
            across += in_left[-1] == in_right[0]
            both += in_left[-1] != in_right[0]
            if both > 2 and 2 * both >= len(rows):
                return False
    return both == 0 or across > 2 * both + 1


def _is_stray(column: Column, rows: Sequence[list[Phrase]]) -> bool:
    """Whether a column is only a word or two that justification or a unit has set apart."""
    if column.x1 - column.x0 > STRAY_WIDTH or len(rows) < 6:
        return False
    start = attrgetter("x0")
    own = (
        phrase
        for row in rows
        for phrase in row[
            bisect_left(row, column.x0, key=start) : bisect_left(row, column.x1, key=start)
        ]
    )
    first = list(islice(own, 3))
    return len(first) < 3 and all(phrase.text[0].islower() for phrase in first)


def _are_columns(
    rows: Sequence[list[Phrase]], records: Sequence[bool], found: list[Column]
) -> bool:
    """Whether gaps between two rules make columns: most rows must have them, and values."""
    parted = [number for number, row in enumerate(rows) if len(row) > 1]
    valued = [number for number in parted if is_number(rows[number][-1].text)]
    if len(valued) < max(2, sum(map(bool, rows)) / 3):
        return False
    headed = any(not records[number] for number in parted)
    labelled = 2 * sum(not is_number(rows[number][0].text) for number in valued) > len(valued)
    return headed or labelled or len(found) > 2


def cut_at_gutters(line: Line, index: ColumnIndex, rules: Rules) -> Line:
    """Splits neighbouring cells that stand so close that they were taken for one phrase."""
    phrases: list[Phrase] = []
    columns, record = index.columns, cache(partial(is_record, line))
    for phrase in line.phrases:
        first, last = index.span_of(phrase) if len(phrase.words) > 1 else (0, 0)
        cuts = []
        for left, right in pairwise(columns[first : last + 1]):
            for before, after in pairwise(phrase.words):
                if before.x1 < right.x0 + 1 and after.x0 > left.x1 - 1:
                    wide = after.x0 - before.x1 > WIDE_SPACE * after.size and not after.mono
                    if (wide and not _is_ruled_as_one(phrase, columns, rules)) or (
                        is_number(after.text) and record()
                    ):
                        cuts.append((before.x1 + after.x0) / 2)
                        break
        phrases += _cut(phrase, cuts) if cuts else [phrase]
    return Line.of(phrases) if len(phrases) > len(line.phrases) else line


def _is_ruled_as_one(phrase: Phrase, columns: Sequence[Column], rules: Rules) -> bool:
    """Whether a short rule under the phrase shows it to be one spanning header."""
    return any(
        rule.covers(phrase.x0)
        and rule.covers(phrase.x1)
        and not rule.covers(columns[0].centre)
        and abs((rule.start + rule.end) / 2 - phrase.centre) < 2 * phrase.size
        for rule in rules.horizontal_between(phrase.middle, phrase.y1 + phrase.size / 2)
    )
