"""From a table's phrases and rules to its cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from pagemill.document import Box, Cell, Kind
from pagemill.document.cues import Cues
from pagemill.layout.page.lines import Line, Phrase, group_lines
from pagemill.layout.page.pieces import Piece
from pagemill.layout.page.rules import Rule, Rules, crossed
from pagemill.layout.tables.columns import (
    ColumnIndex,
    cut_at_gutters,
    cut_at_walls,
    find_columns,
)
from pagemill.layout.tables.headers import at_a_rule, header_length
from pagemill.layout.tables.rows import Entry, Tier, group_rows
from pagemill.layout.tables.spans import (
    Slot,
    merge_down,
    widen_headers,
    widen_subheadings,
    widen_to_walls,
)
from pagemill.layout.text import BULLET, join_lines

WHOLE_WIDTH = 0.9  # of the table's text
STRIPE_LINES = 4.5  # ems; a taller fill is behind several rows
WALLED = 0.5  # of the columns have a rule on their left
DOUBT = 0.1  # of the body's phrases cross columns or share one, where no rule says how


def read_table(phrases: Sequence[Phrase], rules: Rules, box: Box) -> Piece | None:
    """None unless they make two rows and two columns."""
    lines = group_lines(cut_at_walls(phrases, rules))
    middles = sorted(line.middle for line in lines)
    rules = rules._replace(upright=[wall for wall in rules.upright if crossed(wall, middles)])
    columns = find_columns(lines, rules)
    if len(lines) < 2 or len(columns) < 2:
        return None
    index = ColumnIndex(columns)
    lines = [cut_at_gutters(line, index, rules) for line in lines]
    walled = sum(column.wall is not None for column in columns[1:]) > WALLED * (len(columns) - 1)
    rules = rules._replace(level=[rule for rule in rules.level if not _underlines(rule, lines)])
    tiers = _tiers(lines, index, rules, walled=walled)
    head = header_length(tiers)
    head = at_a_rule(head, tiers) if walled else head
    widen_to_walls(tiers, columns, rules)
    widen_headers(tiers[:head], columns, rules)
    widen_subheadings(tiers[head:], columns)
    rows = [[tier] for tier in tiers[:head]] + group_rows(tiers[head:], walled=walled)
    slots = merge_down(
        [_slots(row, number) for number, row in enumerate(rows)],
        head,
        columns,
        rules,
        walled=walled,
    )
    cells = _cells(slots, head, len(columns))
    if cells[-1].row == 0:
        return None
    doubt = not walled and _is_doubtful(tiers[head:])
    cues = Cues(bold=tiers[0].bold, lines=len(lines), doubt="table" if doubt else None)
    return Piece.at(Kind.TABLE, box, phrases, cells=cells, cues=cues)


def _underlines(rule: Rule, lines: Sequence[Line]) -> bool:
    """It lies under words of a longer phrase, as a link's does."""
    index = bisect_left(lines, rule.at - 1, key=lambda line: line.y1)
    phrases = lines[index].phrases if index < len(lines) else []
    end = bisect_left(phrases, rule.start + 1, key=lambda phrase: phrase.x0)
    # The one before the nearest may reach over it, as over a raised mark.
    return any(p.y0 < rule.at and rule.end < p.x1 + 1 for p in phrases[max(0, end - 2) : end])


def _tiers(lines: list[Line], index: ColumnIndex, rules: Rules, *, walled: bool) -> list[Tier]:
    columns = index.columns
    width = columns[-1].x1 - columns[0].x0
    stripes = [fill for fill in rules.fills if fill.height < STRIPE_LINES * lines[0].size]
    covered: dict[float, float] = {}
    for rule in rules.level:
        length = min(rule.end, columns[-1].x1) - max(rule.start, columns[0].x0)
        covered[rule.at] = covered.get(rule.at, 0) + max(0, length)
    under_stub = {rule.at for rule in rules.level if rule.covers(columns[0].centre)}
    whole = [y for y in sorted(under_stub) if covered[y] > WHOLE_WIDTH * width]
    edges = [] if walled and len(covered) > 3 else [y for f in stripes for y in (f.y0, f.y1)]
    breaks = sorted([*covered, *edges])
    rooms = [left.x1 if right.wall is None else right.wall for left, right in pairwise(columns)]
    rooms.append(columns[-1].x1)
    middles = sorted(line.middle for line in lines)
    stripe_at = {  # the first that lies behind each line
        y: number
        for number, fill in reversed(list(enumerate(stripes)))
        for y in middles[bisect_right(middles, fill.y0) : bisect_left(middles, fill.y1)]
    }
    tiers = []
    for line in lines:
        entries = []
        for phrase in line.phrases:
            first, last = index.span_of(phrase)
            entries.append(Entry(phrase, first, last, rooms[last]))
        y = line.middle
        stripe = stripe_at.get(y)
        tiers.append(Tier(line, entries, bisect_left(breaks, y), bisect_left(whole, y), stripe))
    return tiers


def _slots(row: list[Tier], number: int) -> list[Slot]:
    """Entries whose columns overlap are one cell."""
    slots: list[Slot] = []
    for entry in sorted((e for tier in row for e in tier.entries), key=lambda entry: entry.first):
        if slots and entry.first <= slots[-1].last:
            slots[-1].last = max(slots[-1].last, entry.last)
            slots[-1].phrases.append(entry.phrase)
        else:
            slots.append(Slot(number, number, entry.first, entry.last, [entry.phrase]))
    return slots


def _cells(slots: list[Slot], head: int, width: int) -> list[Cell]:
    """Every place of the grid, without the rows in which no cell begins."""
    starts = sorted({slot.top for slot in slots})
    header_rows = bisect_left(starts, head)
    cells, taken = [], set()
    for slot in slots:
        rows = range(bisect_left(starts, slot.top), bisect_left(starts, slot.bottom + 1))
        columns = range(slot.first, slot.last + 1)
        taken.update([(row, column) for row in rows for column in columns])
        text = _text(slot.phrases)
        cells.append(Cell(rows.start, slot.first, text, len(rows), len(columns), slot.top < head))
    cells += [
        Cell(row, column, "", header=row < header_rows)
        for row in range(len(starts))
        for column in range(width)
        if (row, column) not in taken
    ]
    return sorted(cells, key=lambda cell: (cell.row, cell.column))


def _text(phrases: list[Phrase]) -> str:
    if len(phrases) == 1:
        return phrases[0].text
    items: list[list[str]] = []
    for line in group_lines(phrases):
        if not items or BULLET.match(line.text):
            items.append([])
        items[-1].append(line.text)
    return "\n".join(map(join_lines, items))


def _is_doubtful(body: Sequence[Tier]) -> bool:
    rows = [tier.entries for tier in body if len(tier.entries) > 1]
    crossing = sum(entry.first != entry.last for row in rows for entry in row)
    sharing = sum(a.last >= b.first for row in rows for a, b in pairwise(row))
    return crossing + sharing > DOUBT * sum(map(len, rows))
