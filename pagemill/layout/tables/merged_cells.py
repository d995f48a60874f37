"""Finds merged cells: where a rule is left out, and headers that stand over several columns."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from pagemill.layout.page.elements import Phrase
from pagemill.layout.page.ruling_lines import SNAP, Rules, crossed
from pagemill.layout.tables.columns import Column
from pagemill.layout.tables.rows import RowEntry, RowLine
from pagemill.layout.text import is_number, is_period

CENTRED = 1.5  # ems by which a spanning header may miss the middle of its columns
EACH_ROW = 0.85  # of the rows; in the others a label may go on from above


class DraftCell(Struct, eq=False):
    """A cell whose rows and columns may still grow."""

    top: int
    bottom: int
    first: int
    last: int
    phrases: list[Phrase]

    @property
    def middle(self) -> float:
        return (min(p.y0 for p in self.phrases) + max(p.y1 for p in self.phrases)) / 2


def widen_to_dividers(lines: Sequence[RowLine], columns: Sequence[Column], rules: Rules) -> None:
    """Makes text that is alone between two vertical rules span the columns between them."""
    if not any(column.divider for column in columns):
        return
    middles = sorted({line.source.middle for line in lines})
    dividers_at: defaultdict[float, list[float]] = defaultdict(list)
    for rule in rules.vertical:
        for index in crossed(rule, middles):
            dividers_at[middles[index]].append(rule.at)
    bands: defaultdict[int, list[RowLine]] = defaultdict(list)
    for line in lines:
        bands[line.band].append(line)
    for line in lines:
        present = dividers_at[line.source.middle]
        if not present and line.is_record:
            continue
        stops = [
            index
            for index, (left, right) in enumerate(pairwise(columns), 1)
            if bisect_right(present, left.centre) < bisect_left(present, right.centre)
        ]
        edges = [0, *stops, len(columns)]
        between: defaultdict[int, list[RowEntry]] = defaultdict(list)
        for entry in line.entries:
            between[bisect_right(edges, entry.first)].append(entry)
        for index, (start, end) in enumerate(pairwise(edges), 1):
            own = between[index]
            ruled = all(column.divider is not None for column in columns[start + 1 : end])
            if len(own) == 1 and ruled and end - start > 1:
                band = bands[line.band]
                crowded = any(sum(start <= e.first < end for e in t.entries) > 1 for t in band)
                if not crowded:
                    own[0].first, own[0].last = start, max(end - 1, own[0].last)


def widen_headers(
    header: Sequence[RowLine], breaks: Sequence[float], columns: Sequence[Column], rules: Rules
) -> None:
    for index, line in reversed(list(enumerate(header[:-1]))):
        below = header[index + 1 :]
        if len(line.values) >= max(len(other.values) for other in below) > 1:
            continue
        own_row = len(line.values) == 1 and breaks[index + 1] > 0.5
        for position, entry in enumerate(line.entries):
            if entry.first == 0:
                continue
            low = line.entries[position - 1].last + 1 if position else 1
            after = line.entries[position + 1 :]
            free = range(low, after[0].first if after else len(columns))
            span = _by_rule(entry, below[0], free, columns, rules) or _by_centre(
                entry, line, below, free, columns, own_row=own_row
            )
            if span and not _crosses_divider(span, entry.phrase, columns, rules):
                entry.first, entry.last = span


def widen_subheadings(body: Sequence[RowLine], columns: Sequence[Column]) -> None:
    """Makes a lone line across the values, which names the rows below it, span them all."""
    for line in body:
        entry = line.entries[0]
        alone = len(line.entries) == 1 and not any(column.divider for column in columns)
        if alone and 0 < entry.first < entry.last:
            entry.first, entry.last = 1, len(columns) - 1


def _crosses_divider(
    span: tuple[int, int], phrase: Phrase, columns: Sequence[Column], rules: Rules
) -> bool:
    dividers = rules.vertical_between(columns[span[0]].centre, columns[span[1]].centre)
    return any(divider.crosses(phrase.middle) for divider in dividers)


def _by_rule(
    entry: RowEntry, below: RowLine, free: range, columns: Sequence[Column], rules: Rules
) -> tuple[int, int] | None:
    """The columns that the short rule under a header covers."""
    for rule in rules.horizontal_between(entry.phrase.middle, below.source.middle):
        under = [index for index, column in enumerate(columns) if rule.covers(column.centre)]
        if rule.covers(entry.phrase.centre) and under and under[0] in free and under[-1] in free:
            return min(under[0], entry.first), max(under[-1], entry.last)
    return None


def _by_centre(
    entry: RowEntry,
    line: RowLine,
    below: Sequence[RowLine],
    free: range,
    columns: Sequence[Column],
    *,
    own_row: bool,
) -> tuple[int, int] | None:
    """The widest range of columns that a header is centred on and that are nearest to it."""
    phrase = entry.phrase
    count, width = len(line.values), len(columns) - 1
    labels = [other.phrase.text for other in below[-1].values]
    if count > 1 and len(labels) == width and labels == labels[: width // count] * count:
        step = width // count  # the headers below repeat, once for each of this line's
        first = 1 + line.values.index(entry) * step
        if first <= entry.first < first + step - 1 and entry.last < first + step:
            return first, first + step - 1
    own = columns[entry.first]
    offset = min(abs(phrase.centre - own.centre), abs(phrase.x1 - own.x1), abs(phrase.x0 - own.x0))
    juts = count == 1 and phrase.x0 < own.x0 - phrase.size and phrase.x1 > own.x1 + phrase.size / 2
    if entry.first == entry.last and offset < phrase.size and not (juts or own_row):
        return None  # the first line of one column's header
    rivals = [other.phrase for other in line.values if other is not entry]
    near = [
        index
        for index in free
        if entry.first <= index <= entry.last
        or all(
            abs(columns[index].centre - phrase.centre) < abs(columns[index].centre - rival.centre)
            for rival in rivals
        )
    ]
    spans = [
        (first, last)
        for first in near
        for last in near
        if first <= entry.first
        and entry.last <= last
        and abs((columns[first].x0 + columns[last].x1) / 2 - phrase.centre) < CENTRED * phrase.size
    ]
    return max(spans, key=lambda span: span[1] - span[0], default=None)


def merge_down(
    rows: list[list[DraftCell]],
    head: int,
    columns: Sequence[Column],
    rules: Rules,
    *,
    divided: bool,
) -> list[DraftCell]:
    """Joins the lines of each header, and lets a cell reach over the rows that no rule parts."""
    middles = [sum(draft.middle for draft in row) / len(row) for row in rows]
    grid = {
        (r, c): draft
        for row in rows
        for draft in row
        for r in range(draft.top, draft.bottom + 1)
        for c in range(draft.first, draft.last + 1)
    }
    between = [rules.horizontal_between(above, below) for above, below in pairwise(middles)]
    merged: list[DraftCell] = []

    def is_open(row: int, draft: DraftCell) -> bool:
        """Whether no rule separates this row from the next at the cell."""
        if not 0 <= row < len(between) or row == head - 1:
            return False
        x = (columns[draft.first].centre + columns[draft.last].centre) / 2
        ruled = any(rule.start + SNAP < x < rule.end - SNAP for rule in between[row])
        return not ruled and (row < head or (divided and bool(between[row])))

    def reach(draft: DraftCell, row: int) -> set[DraftCell | None]:
        return {grid.get((row, column)) for column in range(draft.first, draft.last + 1)}

    def take(draft: DraftCell, row: int) -> None:
        draft.top, draft.bottom = min(draft.top, row), max(draft.bottom, row)
        grid.update({(row, column): draft for column in range(draft.first, draft.last + 1)})

    labelled = _label_columns(rows[head:])
    for draft in [draft for row in rows for draft in row]:
        if grid[draft.top, draft.first] is not draft:  # one above has taken it in
            continue
        merged.append(draft)
        if draft.top >= head and draft.first in labelled:
            continue
        while is_open(draft.bottom, draft):
            other, *more = reach(draft, draft.bottom + 1)
            if more or (other and not _are_one_cell(draft, other, in_header=draft.top < head)):
                break
            draft.phrases += other.phrases if other else []
            for row in range(draft.bottom + 1, (other.bottom if other else draft.bottom + 1) + 1):
                take(draft, row)
        while is_open(draft.top - 1, draft) and reach(draft, draft.top - 1) == {None}:
            take(draft, draft.top - 1)
    return merged


def join_group_labels(rows: list[list[DraftCell]], rules: Rules) -> None:
    """Makes one cell of a group's label that wraps beside the labels of the group's rows."""
    stubs = [row[0].phrases[0].text for row in rows if row[0].first == 0]
    if 2 * sum(stub[0].islower() for stub in stubs) > len(stubs):
        return
    for upper, lower in reversed(list(pairwise(rows))):
        if min(len(upper), len(lower)) < 3 or upper[0].last or lower[0].last:
            continue
        a, b = upper[0].phrases[-1], lower[0].phrases[0]
        if not b.text[0].islower() or not lower[1].phrases[0].text[0].isupper():
            continue
        ruled = rules.horizontal_between(upper[1].middle, lower[1].middle)
        if not ruled and b.y0 - a.y1 < b.size / 2:
            label = lower.pop(0)
            upper[0].phrases += label.phrases
            upper[0].bottom = label.bottom


def _are_one_cell(draft: DraftCell, below: DraftCell, *, in_header: bool) -> bool:
    if (draft.first, draft.last) != (below.first, below.last):
        return False
    texts = draft.phrases[-1].text, below.phrases[0].text
    if in_header:
        return draft.first == draft.last or not all(map(is_period, texts))
    gap = below.phrases[0].y0 - draft.phrases[-1].y1
    return not all(map(is_number, texts)) and gap < below.phrases[0].size


def _label_columns(body: Sequence[Sequence[DraftCell]]) -> set[int]:
    """The columns with their own text in every row, which merge nothing though unruled."""
    own = Counter(s.first for row in body for s in row if not s.phrases[0].text[0].islower())
    return {column for column, count in own.items() if count > EACH_ROW * len(body)}
