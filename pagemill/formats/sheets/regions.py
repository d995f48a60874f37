"""Cuts rows into tables and lone text, at the empty rows and columns that lie between them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from statistics import median

from pagemill.formats.sheets.headers import (
    SAMPLE_ROWS,
    amounts,
    is_amount,
    is_marked,
    is_value,
    names_columns,
    value_columns,
)
from pagemill.formats.sheets.model import Area, Row
from pagemill.layout.text import TABLE_NOTE

SPACER_ROWS = 2  # more empty rows than these end a table
FAR_ROWS = 6  # or these, if amounts follow that would have no header
DEEPEST = 12  # cuts within cuts
NOTE_CHARACTERS = 40  # a lone cell under a table that is longer is a note, and not a last row
LIST_ROWS = 8  # so many short texts, one under another, are a table of one column
ASIDE = re.compile(r"[(\[（<].*[)\]）>]|[※*].*|(?:단위|(?i:units?)) ?[:：].*", re.S)
_NOTE_MARK = re.compile(r"[※*†⁽¹²³]|\(\w\) |\d\) |주\d?\)")

Rows = list[Row]


def regions(rows: Rows, filters: Sequence[Area], depth: int = 0) -> Iterator[Rows]:
    """Yields the rows of each table, and each line of lone text as one row."""
    if len(rows) == 1 or depth == DEEPEST:
        yield rows
        return
    if len(parts := stacked(rows, filters)) == 1 and len(parts := _beside(rows, filters)) == 1:
        parts = _without_lone_text(rows)
    if len(parts) == 1:
        yield rows
    else:
        for part in parts:
            yield from regions(part, filters, depth + 1)


def columns_of(rows: Sequence[Row]) -> set[int]:
    return set[int]().union(*[row.texts for row in rows])


def area_of(rows: Sequence[Row]) -> Area:
    columns = columns_of(rows)
    right = max([*columns, *(area.right for row in rows for area in row.merges.values())])
    return Area(rows[0].number, min(columns), rows[-1].number, right)


def stacked(rows: Rows, filters: Sequence[Area]) -> list[Rows]:
    """Cuts at empty rows, except where the table above them goes on below."""
    groups: list[Rows] = []
    labels: list[Rows] = []  # lone text, which names a section of a table if the table goes on
    for band in _bands(rows):
        is_lone = all(len(row.texts) == 1 for row in band)
        if groups and band[0].gap <= SPACER_ROWS and not labels and _is_filtered(band, filters):
            groups[-1] += band
        elif is_lone and not (groups and not labels and _adds_values(groups[-1], band)):
            labels.append(band)
        else:
            below = [row for each in (*labels[-3:], band) for row in each]
            if groups and len(labels) <= 2 and (is_lone or _goes_on(groups[-1], below)):
                groups[-1] += below
            else:
                groups += [*labels, band]
            labels = []
    return groups + labels


def _bands(rows: Rows) -> Iterator[Rows]:
    start = reach = 0
    for index, row in enumerate(rows):
        if index and row.gap and row.number > reach + 1:
            yield rows[start:index]
            start = index
        if row.merges:
            reach = max(reach, *(area.bottom for area in row.merges.values()))
    yield rows[start:]


def _is_filtered(band: Rows, filters: Sequence[Area]) -> bool:
    return any(area.top < band[0].number <= area.bottom for area in filters)


def _adds_values(above: Rows, band: Rows) -> bool:
    """Whether lone cells are a total, or more of a column."""
    is_near = band[0].gap <= FAR_ROWS and columns_of(band) <= columns_of(above[-SAMPLE_ROWS:])
    return is_near and all(map(amounts, band[:SAMPLE_ROWS]))


def _goes_on(above: Rows, below: Rows) -> bool:
    upper = [row for row in above[-SAMPLE_ROWS:] if len(row.texts) > 1]
    start = next(index for index, row in enumerate(below) if len(row.texts) > 1)
    first, lower = below[start], below[start : start + SAMPLE_ROWS]
    most = FAR_ROWS if amounts(first) and not start else SPACER_ROWS
    if not upper or any(row.gap > most for row in below[: start + 1]):
        return False
    columns, own = columns_of([*above[:3], *upper]), columns_of(lower)
    area = area_of([*above[:3], *upper])
    if len(above) <= SAMPLE_ROWS and len(upper) <= 4 and not any(map(amounts, upper)):
        # A header, unless what follows has its own. The labels of the rows may have no name.
        body = value_columns(lower[1:])
        has_own = names_columns(first, body) or (is_marked(first) and not amounts(first))
        inside = sum(area.left <= column <= area.right for column in own)
        if amounts(first) or has_own:
            is_wide = 2 * len(columns) >= len(own) or any(row.merges for row in upper)
            return not has_own and is_wide and 2 * inside >= len(own)
    if sum(area.left <= column <= area.right for column in own) < 0.75 * len(own):
        return False
    if found := amounts(first):
        is_header = is_marked(first) and len(lower) > 1 and first.texts == above[0].texts
        return not is_header and 2 * len(found & columns) >= len(found)
    if any(names_columns(first, value_columns(rows)) for rows in (upper[1:] or upper, lower[1:])):
        return False
    is_new = is_marked(first) and not is_marked(upper[-1])
    return not (start or is_new) and own <= columns and 2 * len(own) > len(columns)


def _beside(rows: Rows, filters: Sequence[Area]) -> list[Rows]:
    """Cuts at empty columns, except where one side needs the other's row labels."""
    reach = {column: column for column in columns_of(rows)}
    merges = (area for row in rows for area in row.merges.values())
    for area in (*merges, *(f for f in filters if rows[0].number <= f.top <= rows[-1].number)):
        reach[area.left] = max(reach.get(area.left, 0), area.right)
    starts, end = [], -1
    for column in sorted(reach):
        starts += [column] * (column > end + 1)
        end = max(end, reach[column])
    if len(starts) == 1:
        return [rows]
    sides, kept = split_at(rows[: 4 * SAMPLE_ROWS], starts), starts[:1]
    left, width = sides[0], len(columns_of(sides[0]))
    for start, right in zip(starts[1:], sides[1:], strict=True):
        if left and right and _needs_labels(left, right, width):
            left, width = max(left, right, key=len), width + len(columns_of(right))
        else:
            kept.append(start)
            left, width = right, len(columns_of(right))
    return [side for side in split_at(rows, kept) if side]


def split_at(rows: Rows, starts: Sequence[int]) -> list[Rows]:
    """Returns the rows of each stretch of columns. The first has no left end."""
    if len(starts) == 1:
        return [rows]
    sides: list[Rows] = [[] for _ in starts]
    seen, last = 0, [0] * len(starts)  # rows count as they are seen, without the hidden ones
    for row in rows:
        seen += row.gap + 1
        shares: dict[int, list[int]] = {}
        for column in row.texts:
            shares.setdefault(bisect_right(starts, column, 1) - 1, []).append(column)
        for side, columns in shares.items():
            sides[side].append(own := row.only(columns))
            own.gap, last[side] = seen - last[side] - 1, seen
    return sides


def _needs_labels(left: Rows, right: Rows, left_width: int) -> bool:
    ours, theirs = ({row.number for row in side} for side in (left, right))
    shared, columns = len(ours & theirs), columns_of(right)
    if 2 * shared < min(len(ours), len(theirs)) or not shared:
        return False
    if len(columns) == 1:
        return 2 * shared >= len(theirs) or left_width == 1
    if left_width == 1:
        return 2 * shared >= len(ours)
    first = [row.texts[column] for column in [min(columns)] for row in right if column in row.texts]
    found = [text for text in first if is_amount(text)]
    is_numbering = len(found) > 2 and found == [str(n + 1) for n in range(len(found))]
    repeats = first[0] == left[0].texts[min(left[0].texts)] and not is_value(first[0])
    is_unlabelled = 2 * len(found) >= len(first) - 1 and bool(found)
    return is_unlabelled and not (is_numbering or repeats) and 4 * shared >= 3 * len(found)


def _without_lone_text(rows: Rows) -> list[Rows]:
    """Takes the titles off the top of a table, and the notes off its end."""
    if all(len(row.texts) == 1 for row in rows):
        return [rows] if _is_list(rows) else [[row] for row in rows]
    left, width = min(columns_of(rows)), max(len(row.texts) for row in rows)
    start, end = 0, len(rows)
    while start < end - 1 and _is_title(rows[start], rows[start + 1], left, width):
        start += 1
    for index in range(len(rows) - 1, start, -1):  # a note may run over several rows
        if len(rows[index].texts) > 1:
            break
        end = index if _is_note(rows[index], left) else end
    return [*([row] for row in rows[:start]), rows[start:end], *([row] for row in rows[end:])]


def _is_list(rows: Rows) -> bool:
    texts = [text for row in rows[:SAMPLE_ROWS] for text in row.texts.values()]
    if len(rows) > SAMPLE_ROWS * SAMPLE_ROWS:  # too many for a block each
        return True
    is_short = len(rows) >= LIST_ROWS and median(map(len, texts)) <= NOTE_CHARACTERS / 2
    return len(columns_of(rows)) == 1 and (is_short or 2 * sum(map(is_value, texts)) > len(texts))


def _is_title(row: Row, below: Row, left: int, width: int) -> bool:
    if any(area.bottom >= below.number for area in row.merges.values()):
        return False
    has_aside = any(map(ASIDE.fullmatch, row.texts.values()))
    if len(row.texts) == 1:  # one that is merged over the values only is their header
        return has_aside or left in row.texts or not row.merges or len(below.texts) == 1
    is_sparse = len(row.texts) == 2 and width > 2 and not amounts(row)
    if is_sparse and has_aside and len(below.texts) != 2:
        return True
    is_labelled = any(":" in text for text in row.texts.values())
    return is_sparse and is_labelled and width > 3 and not amounts(below)


def _is_note(row: Row, left: int) -> bool:
    ((column, text),) = row.texts.items()
    is_long = len(text) > NOTE_CHARACTERS or any(a.left < a.right for a in row.merges.values())
    is_note = _NOTE_MARK.match(text) or TABLE_NOTE.match(text) or (is_long and column == left)
    return bool(is_note) and not is_value(text)
