"""Describes each gap between two lines of a table in numbers, for the classifier of row breaks.

Lengths are ems. A change here needs new trees: see `tools/train_row_breaks.py`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pagemill.layout.tables.rows import RowEntry, RowLine
from pagemill.layout.text import BULLET, ends_sentence

MISSING = -1.0
FAR = 9.0  # ems; longer distances all say the same
INTERLEAVED = 0.8  # ems between baselines; less, and one line is centred beside two others
NEIGHBOURS = 1.9  # ems between baselines; more, and two texts are not one wrapped cell
SPARE = 1.0  # ems left at a line's end after the next word; it did not have to wrap
REACH = 4  # lines that are searched for a column's nearest text

UNFINISHED = re.compile(r"(?:[,&/(–-]|\b(?:and|or|of|for|to|in|on|from|the|by|with|at|per|a))$")


class _Pair(NamedTuple):
    """How the text above a gap and the text below it relate, in one column."""

    distance: float
    lower_case: float  # the text below starts so
    lower_case_after_capital: float
    capital: float
    unfinished: float  # the text above ends in a comma, a hyphen or a preposition
    finished: float
    colon: float
    room: float  # left at the end of the upper line, after the lower one's first word
    numbers: float
    bracket: float
    bullet: float
    other_face: float
    indent: float
    words_above: float
    words_below: float


_NO_PAIR = _Pair(*[MISSING] * len(_Pair._fields))._replace(distance=FAR)


class RowFeatures:
    def __init__(self, lines: Sequence[RowLine], *, divided: bool) -> None:
        self._lines = lines
        self._em = median(line.source.size for line in lines)
        self._entries = [{entry.first: entry for entry in line.entries} for line in lines]
        self._fullest = max(map(len, self._entries))
        self._steps = [(b.source.y1 - a.source.y1) / self._em for a, b in pairwise(lines)]
        steps = sorted(step for step in self._steps if step > INTERLEAVED) or [1.0]
        self._usual, self._widest = steps[len(steps) // 2], steps[len(steps) * 9 // 10]
        self._columns: defaultdict[int, list[RowEntry]] = defaultdict(list)
        self._bands: defaultdict[int, list[RowLine]] = defaultdict(list)
        for line in lines:
            self._bands[line.band].append(line)
            for entry in line.entries:
                self._columns[entry.first].append(entry)
        distances = [
            b.phrase.y1 - a.phrase.y1 for c in self._columns.values() for a, b in pairwise(c)
        ]
        self._leading = min((d / self._em for d in distances if d > self._em / 2), default=1.0)
        self._room = {
            column: max(e.phrase.x1 for e in own) - min(e.phrase.x0 for e in own)
            for column, entries in self._columns.items()
            if (own := [entry for entry in entries if entry.last == column] or entries)
        }
        self._band_features = {band: _describe_band(own) for band, own in self._bands.items()}
        full = [line for line in lines if line.stub and line.values]
        self._table = [
            divided,
            min(self._fullest, 6),
            self._leading,
            self._widest - self._leading,
            len(self._bands) / len(lines),
            len(self._bands) / (len(full) or 1),
            min(len(self._bands), 6),
            len(full) / len(lines),
            _share(line.is_record for line in lines),
            _share(_is_lower(line.entries[0]) for line in full),
            _share(_is_lower(line.entries[-1]) for line in full),
            _share(_is_lower(line.entries[0]) for line in lines if not line.values),
            _share(_is_lower(line.entries[-1]) for line in lines if not line.stub),
            len(lines[-1].entries) / self._fullest,
            _share(step < INTERLEAVED for step in self._steps),
        ]

    def above(self, index: int) -> list[float]:
        """The features of the gap above a line."""
        a, b = self._lines[index - 1], self._lines[index]
        step = self._steps[index - 1]
        before = self._steps[index - 2] if index > 1 else step
        after = self._steps[index] if index < len(self._steps) else step
        upper, lower = self._entries[index - 1].keys(), self._entries[index].keys()
        columns = sorted(set().union(*self._entries[max(0, index - 2) : index + 2]))
        pairs = {column: self._pair(index, column) for column in columns}
        near = [pair for pair in pairs.values() if pair.distance < NEIGHBOURS] or [_NO_PAIR]
        tightest = min(pair.distance for pair in pairs.values())
        return [
            *self._table,
            *(step, step - self._leading, step - self._usual, step - self._widest),
            *(step - before, step - after, tightest, tightest - self._leading),
            *(a.band != b.band, a.section != b.section, a.stripe != b.stripe),
            a.stripe is not None and a.stripe == b.stripe,
            *self._band_features[b.band],
            *(len(upper - lower), len(lower - upper), len(upper & lower) / self._fullest),
            *(min(index, 4), min(len(self._lines) - index, 3), b.source.size / a.source.size),
            *(x for n in range(index - 2, index + 2) for x in self._describe_line(n)),
            *pairs.get(0, _NO_PAIR),
            *self._pair(index + 1, 0)[:8],
            *(sum(values) / len(near) for values in zip(*near, strict=True)),
            max(pair.room for pair in near),
            max(pair.numbers for pair in near),
            len(near) / self._fullest,
        ]

    def label_ends_above(self, index: int) -> bool:
        """Whether the first column's text plainly stops above a line, and another begins."""
        pair = self._pair(index, 0)
        if pair.lower_case or pair.unfinished or pair.bracket:
            return False
        return bool(pair.colon > 0 or pair.other_face or pair.room > SPARE)

    def _describe_line(self, index: int) -> tuple[float, ...]:
        if not 0 <= index < len(self._lines):
            return (MISSING,) * 5
        line = self._lines[index]
        spans = any(entry.first != entry.last for entry in line.entries)
        return bool(line.stub), len(line.values) / self._fullest, line.is_record, line.bold, spans

    def _pair(self, index: int, column: int) -> _Pair:
        upper = reversed(self._entries[max(0, index - REACH) : index])
        above = next((entries[column] for entries in upper if column in entries), None)
        lower = self._entries[index : index + REACH]
        below = next((entries[column] for entries in lower if column in entries), None)
        if not above or not below:
            return _NO_PAIR
        a, b, em = above.phrase, below.phrase, self._em
        needed = a.x1 - a.x0 + em / 4 + b.words[0].x1 - b.words[0].x0
        unfinished = bool(UNFINISHED.search(a.text[-6:])) and len(a.text) > 2
        return _Pair(
            distance=min(FAR, (b.y1 - a.y1) / em),
            lower_case=_is_lower(below),
            lower_case_after_capital=_is_lower(below) and not _is_lower(above),
            capital=b.text[0].isupper(),
            unfinished=unfinished or a.text.count("(") > a.text.count(")"),
            finished=ends_sentence(a.text) or a.leader,
            colon=a.text.endswith(":") or -b.text.endswith(":"),
            room=max(-FAR, min(FAR, (self._room[column] - needed) / em)),
            numbers=above.is_number + below.is_number,
            bracket=b.text[0] in "([" and a.text[0] not in "([",
            bullet=bool(BULLET.match(b.text)),
            other_face=(a.bold, a.words[-1].italic) != (b.bold, b.words[0].italic),
            indent=max(-2.0, min(2.0, (b.x0 - a.x0) / em)) if not below.is_number else 0.0,
            words_above=min(len(a.words), 6),
            words_below=min(len(b.words), 6),
        )


def _describe_band(lines: Sequence[RowLine]) -> tuple[float, ...]:
    """Counts what shows that the lines between two rules are several rows."""
    full = [line for line in lines if line.stub and line.values]
    return (
        min(len(lines), 12),
        min(sum(line.is_record for line in lines), 4),
        min(sum(line.is_record for line in full), 4),
        min(sum(not _is_lower(line.entries[0]) for line in full), 4),
    )


def _is_lower(entry: RowEntry) -> bool:
    return entry.phrase.text[0].islower()


def _share(facts: Iterable[bool]) -> float:
    found = list(facts)
    return sum(found) / len(found) if found else MISSING
