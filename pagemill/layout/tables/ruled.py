"""Finds the tables that are drawn as grids, and then those between horizontal rules."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pagemill.document import Box
from pagemill.layout.geometry import bounds, holds
from pagemill.layout.page.elements import DraftBlock, Phrase, group_lines
from pagemill.layout.page.ruling_lines import SNAP, Rule, Rules
from pagemill.layout.tables.banded import find_banded_tables
from pagemill.layout.tables.cells import read_table
from pagemill.layout.tables.columns import cut_at_dividers
from pagemill.layout.text import is_caption_or_note, is_number

MEET = 3.0  # points by which two rules may fall short of each other
FILLED = 0.15  # of a grid's rows and columns, crossed; a chart's or a blank form's holds less
STUB_REACH = 20.0  # ems; how far left of a grid its unruled row labels may end
HEADER_HEIGHT = 90.0  # points; a taller grid holds more than a header
FIRST_ROWS = 45.0  # points under a grid, in which three rows of ordinary type fit
NOTE_WORDS = 12  # a line across a frame with no more may be a row that spans it


def find_ruled_tables(
    phrases: Sequence[Phrase], turned: Sequence[Phrase], rules: Rules
) -> list[DraftBlock]:
    tables = []
    free = [*phrases, *turned]
    # Small ones first: a frame around a table must not take its text.
    for grid in sorted(_find_grids(rules), key=lambda grid: bounds(grid.boxes()).area):
        box = bounds(grid.boxes())
        if not grid.vertical_between(box.x0 + SNAP, box.x1 - SNAP):
            continue  # a plain frame; cells that are drawn apart make thousands
        box = _without_caption_and_notes(box, grid, free)
        inside = [phrase for phrase in free if holds(box, phrase)]
        texts = len(list(cut_at_dividers(inside, grid)))
        if texts < 3 or not _has_dividers(box, grid, inside) or _goes_on_below(box, free):
            continue
        inside += _row_labels(box, inside, free)
        grid = grid.within(box)._replace(fills=rules.within(box).fills)
        table = read_table(inside, grid, bounds([box, *inside]))
        if table and sum(bool(cell.text) for cell in table.cells) >= FILLED * len(table.cells):
            tables.append(table)
            taken = set(inside)
            free = [phrase for phrase in free if phrase not in taken]
    upright = set(phrases)
    return tables + find_banded_tables([phrase for phrase in free if phrase in upright], rules)


def _find_grids(rules: Rules) -> Iterator[Rules]:
    """The sets of rules that cross or meet."""
    leaders = list(range(len(rules.vertical)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    crossed: dict[Rule, list[int]] = defaultdict(list)
    for index, vertical in enumerate(rules.vertical):
        for horizontal in rules.horizontal_between(vertical.start - MEET, vertical.end + MEET):
            if horizontal.start - MEET <= vertical.at <= horizontal.end + MEET:
                crossed[horizontal].append(index)
                leaders[leader(index)] = leader(crossed[horizontal][0])
    grids: dict[int, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for horizontal, indexes in crossed.items():
        grids[leader(indexes[0])][0].append(horizontal)
    for index, vertical in enumerate(rules.vertical):
        grids[leader(index)][1].append(vertical)
    return (
        Rules(sorted(horizontal), vertical)
        for horizontal, vertical in grids.values()
        if len(horizontal) > 1
    )


def _has_dividers(box: Box, grid: Rules, inside: Sequence[Phrase]) -> bool:
    """Whether vertical rules divide the grid's text, and do not only frame it."""
    text = bounds(inside)
    dividers = grid.vertical_between(text.x0 + SNAP, text.x1 - SNAP)
    heights: dict[float, float] = defaultdict(float)
    for divider in dividers:
        heights[divider.at] += min(divider.end, box.y1) - max(divider.start, box.y0)
    if max(heights.values(), default=0) < text.height / 3:
        return False
    # A rule between two columns of prose meets those of the page's header and footer.
    parted = grid.horizontal_between(text.y0, text.y1)
    return bool(parted) or 2 * sum(phrase.is_wordy for phrase in inside) < len(inside)


def _without_caption_and_notes(box: Box, grid: Rules, phrases: Sequence[Phrase]) -> Box:
    """Trims a frame's caption and notes, which lie above and below the ruled columns."""
    dividers = grid.vertical_between(box.x0 + 4 * SNAP, box.x1 - 4 * SNAP)
    if not dividers:
        return box
    top, bottom = (
        min(divider.start for divider in dividers),
        max(divider.end for divider in dividers),
    )
    if _is_not_a_row([p for p in phrases if holds(box._replace(y1=top), p)]):
        box = box._replace(y0=top)
    if _is_not_a_row([p for p in phrases if holds(box._replace(y0=bottom), p)]):
        box = box._replace(y1=bottom)
    return box


def _is_not_a_row(phrases: list[Phrase]) -> bool:
    lines = group_lines(phrases)
    if not lines:
        return False
    if is_caption_or_note(lines[0].text):
        return True
    alone = all(len(line.phrases) <= 2 and not is_number(line.phrases[-1].text) for line in lines)
    return alone and sum(len(line.words) for line in lines) > NOTE_WORDS


def _goes_on_below(box: Box, phrases: Sequence[Phrase]) -> bool:
    """Whether only the header is ruled. Such a table is found by the alignment of its rows."""
    if box.height > HEADER_HEIGHT:
        return False
    under = box._replace(y0=box.y1, y1=box.y1 + FIRST_ROWS)
    below = group_lines(phrase for phrase in phrases if holds(under, phrase))
    rows = [line for line in below if sum(is_number(p.text) for p in line.phrases[1:]) > 1]
    return len(rows) > 1 and below[0].y0 - box.y1 < below[0].size


def _row_labels(box: Box, inside: Sequence[Phrase], phrases: Sequence[Phrase]) -> list[Phrase]:
    """The text left of the grid, if each line of it lines up with a row of numbers."""
    lines = group_lines(inside)
    if 2 * sum(is_number(line.phrases[0].text) for line in lines) < len(lines):
        return []
    reach = box.x0 - STUB_REACH * inside[0].size
    left = [p for p in phrases if box.y0 < p.middle < box.y1 and reach < p.x1 <= box.x0 + SNAP]
    bases = sorted(line.y1 for line in lines)
    aligned = [
        p
        for p in left
        if bisect_right(bases, p.y1 - p.size / 4) < bisect_left(bases, p.y1 + p.size / 4)
    ]
    labels = [phrase for phrase in aligned if not phrase.text[0].islower()]
    fitting = 0.7 * len(lines) <= len(labels) and 0.8 * len(left) <= len(labels) <= len(lines)
    return left if fitting else []
