"""Builds a table's cells from its phrases and ruling lines."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from msgspec import UNSET

from pagemill.document import Box, Cell, Kind, StyledText
from pagemill.document.layout_cues import Cues
from pagemill.layout.page.elements import DraftBlock, Line, Phrase, group_lines, styled_text
from pagemill.layout.page.ruling_lines import SNAP, Rule, Rules, crossed
from pagemill.layout.tables.columns import (
    ColumnIndex,
    cut_at_dividers,
    cut_at_gutters,
    find_columns,
)
from pagemill.layout.tables.merged_cells import (
    DraftCell,
    join_group_labels,
    merge_down,
    widen_headers,
    widen_subheadings,
    widen_to_dividers,
)
from pagemill.layout.tables.row_breaks import row_breaks
from pagemill.layout.tables.rows import (
    RowEntry,
    RowLine,
    group_rows,
    header_length,
    snap_header_to_rows,
    snap_header_to_rule,
)
from pagemill.layout.text import BULLET, is_number, join_lines

WHOLE_WIDTH = 0.9  # of the table's text
BACKGROUND = 0.8  # of the table's height; a taller fill is behind all its rows
STRIPE_WIDTH = 0.3  # of the table's width; a narrower fill marks a cell
DIVIDED = 0.5  # of the columns have a rule on their left
AMBIGUOUS = 0.1  # of the body's phrases cross columns or share one, where no rule says how
UNSURE = 0.15  # a break between rows with this chance of being wrong is a guess


def read_table(phrases: Sequence[Phrase], rules: Rules, box: Box) -> DraftBlock | None:
    """The table that the phrases make, or None unless it has two rows and two columns."""
    lines = group_lines(cut_at_dividers(phrases, rules))
    middles = sorted(line.middle for line in lines)
    rules = rules._replace(
        vertical=[divider for divider in rules.vertical if crossed(divider, middles)]
    )
    columns = find_columns(lines, rules)
    if len(lines) < 2 or len(columns) < 2:
        return None
    index = ColumnIndex(columns)
    lines = [cut_at_gutters(line, index, rules) for line in lines]
    divided = sum(column.divider is not None for column in columns[1:]) > DIVIDED * (
        len(columns) - 1
    )
    rules = rules._replace(
        horizontal=[rule for rule in rules.horizontal if not _underlines(rule, lines)]
    )
    table_lines = _table_lines(lines, index, rules, divided=divided)
    breaks = row_breaks(table_lines, divided=divided)
    head = snap_header_to_rows(header_length(table_lines), table_lines, breaks)
    head = snap_header_to_rule(head, table_lines) if divided else head
    widen_to_dividers(table_lines, columns, rules)
    for line in table_lines:
        line.sort_entries()
    widen_headers(table_lines[:head], breaks, columns, rules)
    widen_subheadings(table_lines[head:], columns)
    rows = [[line] for line in table_lines[:head]] + group_rows(
        table_lines[head:], breaks[head:], divided=divided
    )
    drafted = [_drafts(row, number) for number, row in enumerate(rows)]
    join_group_labels(drafted[head:], rules)
    drafts = merge_down(drafted, head, columns, rules, divided=divided)
    cells = _cells(drafts, head, len(columns))
    if cells[-1].row == 0:
        return None
    hard = (not divided and _is_ambiguous(table_lines[head:])) or _is_doubtful(breaks[head:])
    cues = Cues(bold=table_lines[0].bold, lines=len(lines), model_task="table" if hard else None)
    row_boxes = _row_boxes(rows, sorted({draft.top for draft in drafts}), box)
    return DraftBlock.at(Kind.TABLE, box, phrases, cells=cells, cues=cues, row_boxes=row_boxes)


def _row_boxes(rows: Sequence[Sequence[RowLine]], starts: Sequence[int], box: Box) -> list[Box]:
    """Cuts the table's box midway between its rows. Those in which no cell begins are no rows."""
    edges = [box.y0]
    for start in starts[1:]:
        edge = (rows[start - 1][-1].source.y1 + rows[start][0].source.y0) / 2
        edges.append(min(max(edge, edges[-1]), box.y1))
    return [Box(box.x0, top, box.x1, bottom) for top, bottom in pairwise([*edges, box.y1])]


def _underlines(rule: Rule, lines: Sequence[Line]) -> bool:
    """Whether a rule underlines words of a longer phrase, as a link's does."""
    index = bisect_left(lines, rule.at - 1, key=lambda line: line.y1)
    phrases = lines[index].phrases if index < len(lines) else []
    end = bisect_left(phrases, rule.start + 1, key=lambda phrase: phrase.x0)
    # The one before the nearest may reach over it, as over a raised mark.
    return any(p.y0 < rule.at and rule.end < p.x1 + 1 for p in phrases[max(0, end - 2) : end])


def _stripes(fills: Sequence[Box], lines: Sequence[Line], width: float) -> list[Box]:
    """The fills behind whole rows, not those behind one cell, a line of it, or the whole table."""
    height = lines[-1].y1 - lines[0].y0
    stripes: list[Box] = []
    for fill in sorted(fills, key=lambda fill: (round(fill.y0), -fill.height)):
        is_new = not stripes or fill.y1 > stripes[-1].y1 + SNAP
        if is_new and fill.width > STRIPE_WIDTH * width and fill.height < BACKGROUND * height:
            stripes.append(fill)
    return stripes


def _table_lines(
    lines: list[Line], index: ColumnIndex, rules: Rules, *, divided: bool
) -> list[RowLine]:
    columns = index.columns
    width = columns[-1].x1 - columns[0].x0
    stripes = _stripes(rules.fills, lines, width)
    covered: dict[float, float] = {}
    for rule in rules.horizontal:
        length = min(rule.end, columns[-1].x1) - max(rule.start, columns[0].x0)
        covered[rule.at] = covered.get(rule.at, 0) + max(0, length)
    under_stub = {rule.at for rule in rules.horizontal if rule.covers(columns[0].centre)}
    whole = [y for y in sorted(under_stub) if covered[y] > WHOLE_WIDTH * width]
    edges = [] if divided and len(covered) > 3 else [y for f in stripes for y in (f.y0, f.y1)]
    breaks = sorted([*covered, *edges])
    middles = sorted(line.middle for line in lines)
    stripe_at = {  # the first that lies behind each line
        y: number
        for number, fill in reversed(list(enumerate(stripes)))
        for y in middles[bisect_right(middles, fill.y0) : bisect_left(middles, fill.y1)]
    }
    table_lines = []
    for line in lines:
        entries = []
        for phrase in line.phrases:
            first, last = index.span_of(phrase)
            entries.append(RowEntry(phrase, first, last, is_number(phrase.text)))
        y = line.middle
        stripe = stripe_at.get(y)
        table_lines.append(
            RowLine(line, entries, bisect_left(breaks, y), bisect_left(whole, y), stripe)
        )
    return table_lines


def _drafts(row: list[RowLine], number: int) -> list[DraftCell]:
    """A row's cells. Entries whose columns overlap are one cell."""
    drafts: list[DraftCell] = []
    for entry in sorted((e for line in row for e in line.entries), key=lambda entry: entry.first):
        if drafts and entry.first <= drafts[-1].last:
            drafts[-1].last = max(drafts[-1].last, entry.last)
            drafts[-1].phrases.append(entry.phrase)
        else:
            drafts.append(DraftCell(number, number, entry.first, entry.last, [entry.phrase]))
    return drafts


def _cells(drafts: list[DraftCell], head: int, width: int) -> list[Cell]:
    """A cell for every place of the grid, without the rows in which no cell begins."""
    starts = sorted({draft.top for draft in drafts})
    header_rows = bisect_left(starts, head)
    cells, taken = [], set()
    for draft in drafts:
        rows = range(bisect_left(starts, draft.top), bisect_left(starts, draft.bottom + 1))
        columns = range(draft.first, draft.last + 1)
        taken.update([(row, column) for row in rows for column in columns])
        styled, shape = _text(draft.phrases), (len(rows), len(columns), draft.top < head)
        cells.append(Cell(rows.start, draft.first, styled.text, *shape, styled.runs or UNSET))
    cells += [
        Cell(row, column, "", header=row < header_rows)
        for row in range(len(starts))
        for column in range(width)
        if (row, column) not in taken
    ]
    return sorted(cells, key=lambda cell: (cell.row, cell.column))


def _text(phrases: list[Phrase]) -> StyledText:
    if len(phrases) == 1:
        return styled_text(phrases[0].words)
    items: list[list[StyledText]] = []
    for line in group_lines(phrases):
        if not items or BULLET.match(line.text):
            items.append([])
        items[-1].append(styled_text(line.words))
    return StyledText.join(map(join_lines, items), "\n")


def _is_doubtful(breaks: Sequence[float]) -> bool:
    doubts = sum(UNSURE < chance < 1 - UNSURE for chance in breaks)
    return doubts > max(1, AMBIGUOUS * len(breaks))


def _is_ambiguous(body: Sequence[RowLine]) -> bool:
    rows = [line.entries for line in body if len(line.entries) > 1]
    crossing = sum(entry.first != entry.last for row in rows for entry in row)
    sharing = sum(a.last >= b.first for row in rows for a, b in pairwise(row))
    return crossing + sharing > AMBIGUOUS * sum(map(len, rows))
