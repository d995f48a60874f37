"""A table's columns: between its upright rules, and where its rows leave the same gaps."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from pagemill.layout.lines import Line, Phrase
from pagemill.layout.rules import SNAP, Rules
from pagemill.layout.tables.rows import is_record
from pagemill.layout.text import is_number

WIDE_SPACE = 0.42  # ems; more than a space, so over a gutter it parts two headers


class Column(Struct, eq=False):
    x0: float  # the extent of its text
    x1: float
    wall: float | None = None  # the upright rule on its left

    @property
    def centre(self) -> float:
        return (self.x0 + self.x1) / 2


def cut_at_walls(phrases: Sequence[Phrase], rules: Rules) -> Iterator[Phrase]:
    for phrase in phrases:
        crossing = rules.upright_between(phrase.x0 + SNAP, phrase.x1 - SNAP)
        walls = [wall.at for wall in crossing if wall.crosses(phrase.middle)]
        yield from _cut(phrase, walls) if walls else [phrase]


def _cut(phrase: Phrase, places: Sequence[float]) -> list[Phrase]:
    parts: dict[int, list[int]] = {}
    for index, word in enumerate(phrase.words):
        parts.setdefault(bisect_right(places, (word.x0 + word.x1) / 2), []).append(index)
    return [Phrase.of([phrase.words[index] for index in part]) for part in parts.values()]


def find_columns(lines: Sequence[Line], rules: Rules) -> list[Column]:
    left, right = min(line.x0 for line in lines), max(line.x1 for line in lines)
    walls = sorted({wall.at for wall in rules.upright_between(left, right)})
    strips: list[list[list[Phrase]]] = [[[] for _ in lines] for _ in range(len(walls) + 1)]
    for number, line in enumerate(lines):
        for phrase in line.phrases:
            slack = min(phrase.size / 2, (phrase.x1 - phrase.x0) / 2)
            strip = bisect_right(walls, phrase.x0 + slack)
            if strip == bisect_right(walls, phrase.x1 - slack) or _overhangs(phrase, rules):
                strips[bisect_right(walls, phrase.centre)][number].append(phrase)
    records = [is_record(line) for line in lines]
    columns: list[Column] = []
    for wall, rows in zip([None, *walls], strips, strict=True):
        found = _by_gaps(rows, records)
        if walls and len(found) > 1 and not _are_columns(rows, records, found):
            found = [Column(found[0].x0, found[-1].x1)]
        if found:
            found[0].wall = wall
        columns += found
    return columns


def _overhangs(phrase: Phrase, rules: Rules) -> bool:
    crossed = rules.upright_between(phrase.x0, phrase.x1)
    return bool(crossed) and all(wall.crosses(phrase.middle) for wall in crossed)


def _by_gaps(rows: Sequence[list[Phrase]], records: Sequence[bool]) -> list[Column]:
    """The fullest rows of values lay the columns out; other phrases widen them or span them."""
    columns: list[Column] = []
    order = sorted(range(len(rows)), key=lambda n: (not records[n], -len(rows[n]), -n))
    for number in order:
        row = rows[number]
        for phrase in row:
            met = [c for c in columns if c.x0 < phrase.x1 and phrase.x0 < c.x1]
            if not met and (len(row) > 1 or not columns or phrase.x1 < min(c.x0 for c in columns)):
                columns.append(Column(phrase.x0, phrase.x1))
            elif len(met) == 1 and (records[number] or _sits_in(phrase, met[0])):
                met[0].x0, met[0].x1 = min(met[0].x0, phrase.x0), max(met[0].x1, phrase.x1)
    columns.sort(key=lambda column: column.x0)
    merged = columns[:1]
    for column in columns[1:]:
        if _are_one(merged[-1], column, rows):
            merged[-1].x1 = column.x1
        else:
            merged.append(column)
    return merged


def _sits_in(phrase: Phrase, column: Column) -> bool:
    """Not so a header that spans two columns and happens to reach only one."""
    flush = min(abs(phrase.x0 - column.x0), abs(phrase.x1 - column.x1)) < phrase.size
    return flush or column.x0 <= phrase.centre <= column.x1


def _are_one(left: Column, right: Column, rows: Sequence[list[Phrase]]) -> bool:
    """No row has text in both, or more rows run across the gap than stop at it."""
    both = across = 0
    for row in rows:
        in_left = [p for p in row if p.x0 < left.x1 and left.x0 < p.x1]
        in_right = [p for p in row if p.x0 < right.x1 and right.x0 < p.x1]
        if in_left and in_right:
            across += in_left[-1] is in_right[0]
            both += in_left[-1] is not in_right[0]
    return both == 0 or across > 2 * both + 1


def _are_columns(
    rows: Sequence[list[Phrase]], records: Sequence[bool], found: list[Column]
) -> bool:
    """Between two rules, a gap parts columns only if most rows have it, and have values."""
    parted = [number for number, row in enumerate(rows) if len(row) > 1]
    valued = [number for number in parted if is_number(rows[number][-1].text)]
    if len(valued) < max(2, sum(map(bool, rows)) / 3):
        return False
    headed = any(not records[number] for number in parted)
    labelled = 2 * sum(not is_number(rows[number][0].text) for number in valued) > len(valued)
    return headed or labelled or len(found) > 2


def cut_at_gutters(line: Line, columns: Sequence[Column], rules: Rules) -> Line:
    """Parts neighbours that stand so close that they were taken for one phrase."""
    phrases: list[Phrase] = []
    for phrase in line.phrases:
        first, last = span_of(phrase, columns)
        cuts = []
        for left, right in pairwise(columns[first : last + 1]):
            for before, after in pairwise(phrase.words):
                if before.x1 < right.x0 + 1 and after.x0 > left.x1 - 1:
                    wide = after.x0 - before.x1 > WIDE_SPACE * after.size and not after.mono
                    if (wide and not _is_ruled_as_one(phrase, columns, rules)) or (
                        is_number(after.text) and is_record(line)
                    ):
                        cuts.append((before.x1 + after.x0) / 2)
                        break
        phrases += _cut(phrase, cuts) if cuts else [phrase]
    return Line.of(phrases) if len(phrases) > len(line.phrases) else line


def _is_ruled_as_one(phrase: Phrase, columns: Sequence[Column], rules: Rules) -> bool:
    """A short rule under all of it, and little more, makes it one spanning header."""
    return any(
        rule.covers(phrase.x0)
        and rule.covers(phrase.x1)
        and not rule.covers(columns[0].centre)
        and abs((rule.start + rule.end) / 2 - phrase.centre) < 2 * phrase.size
        for rule in rules.level_between(phrase.middle, phrase.y1 + phrase.size / 2)
    )


def span_of(phrase: Phrase, columns: Sequence[Column]) -> tuple[int, int]:
    """The first and last column that it reaches, or else the nearest."""
    x0, x1 = phrase.x0 + 0.5, phrase.x1 - 0.5
    met = [index for index, column in enumerate(columns) if column.x0 < x1 and x0 < column.x1]
    if met:
        return met[0], met[-1]
    nearest = min(range(len(columns)), key=lambda n: max(columns[n].x0 - x1, x0 - columns[n].x1))
    return nearest, nearest
