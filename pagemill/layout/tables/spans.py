"""Merged cells: where a rule is left out, and headers that stand over several columns."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from pagemill.layout.page.lines import Phrase
from pagemill.layout.page.rules import SNAP, Rules, crossed
from pagemill.layout.tables.columns import Column
from pagemill.layout.tables.rows import Entry, Tier
from pagemill.layout.text import is_number, is_period

CENTRED = 1.5  # ems by which a spanning header may miss the middle of its columns
EACH_ROW = 0.85  # of the rows; in the others a label may go on from above


class Slot(Struct, eq=False):
    """A cell in the making."""

    top: int
    bottom: int
    first: int
    last: int
    phrases: list[Phrase]

    @property
    def middle(self) -> float:
        return (min(p.y0 for p in self.phrases) + max(p.y1 for p in self.phrases)) / 2


def widen_to_walls(tiers: Sequence[Tier], columns: Sequence[Column], rules: Rules) -> None:
    """Text that is alone between two upright rules spans the columns between them."""
    if not any(column.wall for column in columns):
        return
    middles = sorted({tier.line.middle for tier in tiers})
    walls_at: defaultdict[float, list[float]] = defaultdict(list)
    for rule in rules.upright:
        for index in crossed(rule, middles):
            walls_at[middles[index]].append(rule.at)
    bands: defaultdict[int, list[Tier]] = defaultdict(list)
    for tier in tiers:
        bands[tier.band].append(tier)
    for tier in tiers:
        present = walls_at[tier.line.middle]
        if not present and tier.is_record:
            continue
        stops = [
            index
            for index, (left, right) in enumerate(pairwise(columns), 1)
            if bisect_right(present, left.centre) < bisect_left(present, right.centre)
        ]
        edges = [0, *stops, len(columns)]
        between: defaultdict[int, list[Entry]] = defaultdict(list)
        for entry in tier.entries:
            between[bisect_right(edges, entry.first)].append(entry)
        for index, (start, end) in enumerate(pairwise(edges), 1):
            own = between[index]
            ruled = all(column.wall is not None for column in columns[start + 1 : end])
            if len(own) == 1 and ruled and end - start > 1:
                band = bands[tier.band]
                crowded = any(sum(start <= e.first < end for e in t.entries) > 1 for t in band)
                if not crowded:
                    own[0].first, own[0].last = start, max(end - 1, own[0].last)


def widen_headers(header: Sequence[Tier], columns: Sequence[Column], rules: Rules) -> None:
    for index, tier in reversed(list(enumerate(header[:-1]))):
        below = header[index + 1 :]
        if len(tier.values) >= max(len(other.values) for other in below) > 1:
            continue
        for position, entry in enumerate(tier.entries):
            if entry.first == 0:
                continue
            low = tier.entries[position - 1].last + 1 if position else 1
            after = tier.entries[position + 1 :]
            free = range(low, after[0].first if after else len(columns))
            span = _by_rule(entry, below[0], free, columns, rules) or _by_centre(
                entry, tier, below, free, columns
            )
            if span and not _crosses_wall(span, entry.phrase, columns, rules):
                entry.first, entry.last = span


def widen_subheadings(body: Sequence[Tier], columns: Sequence[Column]) -> None:
    """A line by itself across the values names the rows below it."""
    for tier in body:
        entry = tier.entries[0]
        alone = len(tier.entries) == 1 and not any(column.wall for column in columns)
        if alone and 0 < entry.first < entry.last:
            entry.first, entry.last = 1, len(columns) - 1


def _crosses_wall(
    span: tuple[int, int], phrase: Phrase, columns: Sequence[Column], rules: Rules
) -> bool:
    walls = rules.upright_between(columns[span[0]].centre, columns[span[1]].centre)
    return any(wall.crosses(phrase.middle) for wall in walls)


def _by_rule(
    entry: Entry, below: Tier, free: range, columns: Sequence[Column], rules: Rules
) -> tuple[int, int] | None:
    """The columns of the short rule under it."""
    for rule in rules.level_between(entry.phrase.middle, below.line.middle):
        under = [index for index, column in enumerate(columns) if rule.covers(column.centre)]
        if rule.covers(entry.phrase.centre) and under and under[0] in free and under[-1] in free:
            return min(under[0], entry.first), max(under[-1], entry.last)
    return None


def _by_centre(
    entry: Entry, tier: Tier, below: Sequence[Tier], free: range, columns: Sequence[Column]
) -> tuple[int, int] | None:
    """The widest run of columns that it is centred on and that are nearest to it."""
    phrase = entry.phrase
    count, width = len(tier.values), len(columns) - 1
    labels = [other.phrase.text for other in below[-1].values]
    if count > 1 and len(labels) == width and labels == labels[: width // count] * count:
        step = width // count  # the headers below repeat, once for each of this line's
        first = 1 + tier.values.index(entry) * step
        if first <= entry.first < first + step - 1 and entry.last < first + step:
            return first, first + step - 1
    own = columns[entry.first]
    offset = min(abs(phrase.centre - own.centre), abs(phrase.x1 - own.x1), abs(phrase.x0 - own.x0))
    juts = count == 1 and phrase.x0 < own.x0 - phrase.size and phrase.x1 > own.x1 + phrase.size / 2
    if entry.first == entry.last and offset < phrase.size and not juts:
        return None  # the first line of one column's header
    rivals = [other.phrase for other in tier.values if other is not entry]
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
    rows: list[list[Slot]], head: int, columns: Sequence[Column], rules: Rules, *, walled: bool
) -> list[Slot]:
    """Joins the lines of each header, and lets a cell reach over the rows that no rule parts."""
    middles = [sum(slot.middle for slot in row) / len(row) for row in rows]
    grid = {
        (slot.top, c): slot
        for row in rows
        for slot in row
        for c in range(slot.first, slot.last + 1)
    }
    between = [rules.level_between(above, below) for above, below in pairwise(middles)]
    merged: list[Slot] = []

    def is_open(row: int, slot: Slot) -> bool:
        """Between this row and the next."""
        if not 0 <= row < len(between) or row == head - 1:
            return False
        x = (columns[slot.first].centre + columns[slot.last].centre) / 2
        ruled = any(rule.start + SNAP < x < rule.end - SNAP for rule in between[row])
        return not ruled and (row < head or (walled and bool(between[row])))

    def reach(slot: Slot, row: int) -> set[Slot | None]:
        return {grid.get((row, column)) for column in range(slot.first, slot.last + 1)}

    def take(slot: Slot, row: int) -> None:
        slot.top, slot.bottom = min(slot.top, row), max(slot.bottom, row)
        grid.update({(row, column): slot for column in range(slot.first, slot.last + 1)})

    labelled = _labelling_each_row(rows[head:])
    for slot in [slot for row in rows for slot in row]:
        if grid[slot.top, slot.first] is not slot:  # one above has taken it in
            continue
        merged.append(slot)
        if slot.top >= head and slot.first in labelled:
            continue
        while is_open(slot.bottom, slot):
            other, *more = reach(slot, slot.bottom + 1)
            if more or (other and not _one_cell(slot, other, in_header=slot.top < head)):
                break
            slot.phrases += other.phrases if other else []
            take(slot, slot.bottom + 1)
        while is_open(slot.top - 1, slot) and reach(slot, slot.top - 1) == {None}:
            take(slot, slot.top - 1)
    return merged


def _one_cell(slot: Slot, below: Slot, *, in_header: bool) -> bool:
    if (slot.first, slot.last) != (below.first, below.last):
        return False
    texts = slot.phrases[-1].text, below.phrases[0].text
    if in_header:
        return slot.first == slot.last or not all(map(is_period, texts))
    gap = below.phrases[0].y0 - slot.phrases[-1].y1
    return not all(map(is_number, texts)) and gap < below.phrases[0].size


def _labelling_each_row(body: Sequence[Sequence[Slot]]) -> set[int]:
    """A column with its own text in every row merges nothing, though it has no rules."""
    own = Counter(s.first for row in body for s in row if not s.phrases[0].text[0].islower())
    return {column for column, count in own.items() if count > EACH_ROW * len(body)}
