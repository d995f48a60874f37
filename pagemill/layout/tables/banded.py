"""Finds the tables that horizontal rules or shaded bands of one width enclose."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, pairwise
from math import inf
from operator import attrgetter
from typing import NamedTuple

from pagemill.document import Box
from pagemill.layout.geometry import bounds, chains
from pagemill.layout.page.elements import DraftBlock, Line, Phrase, group_lines
from pagemill.layout.page.ruling_lines import SNAP, Rule, Rules
from pagemill.layout.tables.cells import read_table
from pagemill.layout.tables.rows import is_record
from pagemill.layout.text import is_caption_or_note, is_number

NARROWEST = 90.0  # points; a shorter rule underlines a word or a sum
SAME_END = 3.0  # points by which the rules of one table may differ at each end
OUTSIDE = 70.0  # points above and below, in which more rows are looked for
RUNNING = 0.85  # of the table's width; no cell's text is wider

# In ems.
GUTTER = 0.7
PADDING = 1.3  # around a section's label; a heading between two tables has more
BLANK = 2.2  # of white space in a band; more holds a picture or another table
NEAR = 3.0  # from the table, where a line may still be one of its rows

CONTINUED = 0.6  # of the lines; another column of the page meets fewer by chance
HEADER_LINES = 6  # at most, above the first rule
PROSE_LINES = 6  # so many long lines side by side are columns of running text

_MIDDLE = attrgetter("middle")


class _Content(Enum):
    COLUMNS = auto()
    LABEL = auto()  # a line or two across the columns
    OTHER = auto()


class _Band(NamedTuple):
    box: Box
    lines: list[Line]
    content: _Content


def find_banded_tables(phrases: Sequence[Phrase], rules: Rules) -> list[DraftBlock]:
    stacks = list(_stacks(rules))
    free = sorted(phrases, key=_MIDDLE) if stacks else []
    tables = []
    for stack in stacks:
        if _lacks_header(stack, rules, free):
            continue
        for bands in _runs(list(_bands(stack, free))):
            box = bounds([band.box for band in bands])
            if not _is_tabular(bands) or _goes_on(box, free):
                continue
            lines = [line for band in bands for line in band.lines]
            if _has_columns_outside(box, lines, free, rules):
                continue
            inside = [phrase for line in lines for phrase in line.phrases]
            if table := read_table(inside, rules.within(box), box):
                tables.append(table)
                taken = set(inside)
                free = [phrase for phrase in free if phrase not in taken]
    return tables


def _stacks(rules: Rules) -> Iterator[list[Rule]]:
    """Sets of three or more rules and edges of fills with the same ends, the widest first."""
    edges = [Rule(y, fill.x0, fill.x1) for fill in rules.fills for y in (fill.y0, fill.y1)]
    edges = [edge for edge in (*rules.horizontal, *edges) if edge.end - edge.start > NARROWEST]
    edges.sort(key=attrgetter("start"))
    for flush in chains(edges, lambda a, b: b.start - a.start < SAME_END):
        flush.sort(key=attrgetter("end"), reverse=True)
        for stack in chains(flush, lambda a, b: a.end - b.end < SAME_END):
            if len(stack) > 2:
                yield sorted(stack)


def _lacks_header(stack: list[Rule], rules: Rules, phrases: Sequence[Phrase]) -> bool:
    """Whether the header lies over the first stripe. It spares the work on most statements."""
    ruled = set(rules.horizontal)
    stripes = [edge for edge in stack if edge not in ruled]
    if 2 * len(stripes) <= len(stack):
        return False
    top = stripes[0]
    above = Box(top.start, top.at - OUTSIDE, top.end, top.at)
    return _lead_to_a_row(group_lines(_within(above, phrases))[::-1], above._replace(y0=top.at))


def _within(box: Box, phrases: Sequence[Phrase]) -> list[Phrase]:
    start, end = (bisect_left(phrases, y, key=_MIDDLE) for y in (box.y0, box.y1))
    return [phrase for phrase in phrases[start:end] if phrase.x1 > box.x0 and phrase.x0 < box.x1]


def _bands(stack: list[Rule], phrases: Sequence[Phrase]) -> Iterator[_Band]:
    for above, below in pairwise(stack):
        box = Box(above.start, above.at, above.end, below.at)
        if box.height > 3 * SNAP:  # else it is a double rule
            lines = group_lines(_within(box, phrases))
            yield _Band(box, lines, _content(box, lines, few_rules=len(stack) < 5))


def _content(box: Box, lines: list[Line], *, few_rules: bool) -> _Content:
    if not lines or any(is_caption_or_note(line.phrases[0].text) for line in lines):
        return _Content.OTHER
    em, text = lines[0].size, bounds(lines)
    spaces = [text.y0 - box.y0, box.y1 - text.y1, *(b.y0 - a.y1 for a, b in pairwise(lines))]
    blank = BLANK if few_rules else 2 * BLANK  # a ruled row may be taller than its text
    if text.x0 < box.x0 - em or text.x1 > box.x1 + em or max(spaces) > blank * em:
        return _Content.OTHER
    if any(_is_running_text(line, box) for line in lines):
        return _Content.OTHER
    abreast = sum(sum(p.is_wordy for p in line.phrases) > 1 for line in lines)
    if abreast >= (PROSE_LINES if few_rules else 3 * PROSE_LINES):
        return _Content.OTHER
    alone = [line for line in lines if len(line.phrases) == 1]
    if _has_gutter(lines) or (
        2 * len(alone) <= len(lines) and all(t.x1 - t.x0 < box.width * 2 / 3 for t in alone)
    ):
        return _Content.COLUMNS
    is_label = len(lines) < 3 and spaces[0] + spaces[1] < PADDING * em
    return _Content.LABEL if is_label or text.x0 > box.x0 + box.width / 4 else _Content.OTHER


def _has_gutter(lines: list[Line]) -> bool:
    """Whether a white strip runs down between the texts of all the lines."""
    first, *others = sorted((p for line in lines for p in line.phrases), key=attrgetter("x0"))
    reach = first.x1
    for phrase in others:
        if phrase.x0 - reach > GUTTER * phrase.size:
            return True
        reach = max(reach, phrase.x1)
    return False


def _runs(bands: list[_Band]) -> Iterator[list[_Band]]:
    """The runs of bands that may each be a table, without a title above or a note below."""
    for is_other, group in groupby(bands, lambda band: band.content is _Content.OTHER):
        run = [] if is_other else list(group)
        starts = [n for n in range(2, len(run)) if _heads_a_table(run, n)]
        for start, end in pairwise([0, *starts, len(run)]):
            part = run[start:end]
            while part and _is_title(part[0]):
                del part[0]
            while part and part[-1].content is _Content.LABEL and _is_title(part[-1]):
                del part[-1]
            if len(part) > 1:
                yield part


def _heads_a_table(run: list[_Band], index: int) -> bool:
    """Whether a band under a label is a new header: bold, or without the values above it."""
    above, label, band = run[index - 2 : index + 1]
    if label.content is not _Content.LABEL or any(map(is_record, band.lines)):
        return False
    is_bold = all(phrase.bold for line in band.lines for phrase in line.phrases)
    return index > 2 and (is_bold or is_record(above.lines[-1]))


def _is_title(band: _Band) -> bool:
    """Whether a band's only text starts at its left, or is centred on all of it."""
    text, box, em = bounds(band.lines), band.box, band.lines[0].size
    centred = abs(text.x0 + text.x1 - box.x0 - box.x1) < 2 * em
    return band.content is _Content.LABEL and (centred or text.x0 < box.x0 + 2 * em)


def _is_tabular(bands: list[_Band]) -> bool:
    """Whether the bands have a header and columns, and are no listing or table of contents."""
    columned = [band for band in bands if band.content is _Content.COLUMNS]
    lines = [line for band in bands for line in band.lines]
    if len(columned) < 2 or 2 * len(columned) < len(bands) or len(lines) < 3:
        return False
    if len(bands) == 2 and 2 * len(bands[0].lines) >= len(lines) > 3:
        return False  # two rows of cards, not a header and a body
    if len(bands[0].lines) > HEADER_LINES or all(w.mono for line in lines for w in line.words):
        return False
    return not any(len(line.phrases) == 2 and line.phrases[0].leader for line in lines)


def _goes_on(box: Box, phrases: Sequence[Phrase]) -> bool:
    """Whether a header or a row lies outside. Such a table is found by its alignment."""
    above = group_lines(_within(box._replace(y0=box.y0 - OUTSIDE, y1=box.y0), phrases))
    below = group_lines(_within(box._replace(y0=box.y1, y1=box.y1 + OUTSIDE), phrases))
    return _lead_to_a_row(above[::-1], box) or _lead_to_a_row(below, box)


def _has_columns_outside(
    box: Box, lines: list[Line], phrases: Sequence[Phrase], rules: Rules
) -> bool:
    """Whether short texts continue most rows on one side, and have no rules of their own."""
    for x0, x1 in ((-inf, box.x0 - SAME_END), (box.x1 + SAME_END, inf)):
        side = box._replace(x0=x0, x1=x1)
        near = rules.within(side)
        edges = [(r.start, r.end) for r in near.horizontal] + [(f.x0, f.x1) for f in near.fills]
        if edges and all(a > box.x1 + 3 * SNAP or b < box.x0 - 3 * SNAP for a, b in edges):
            continue
        labels = x0 == -inf and 2 * sum(is_number(t.phrases[0].text) for t in lines) > len(lines)
        beside = [p for p in _within(side, phrases) if labels or not p.is_wordy]
        bases = {round(phrase.y1) + slack for phrase in beside for slack in (-1, 0, 1)}
        if sum(round(line.y1) in bases for line in lines) > CONTINUED * len(lines):
            return True
    return False


def _lead_to_a_row(lines: list[Line], box: Box) -> bool:
    """Whether a row comes before any caption, note, running text or wide space."""
    reached = box
    for line in lines:
        first = line.phrases[0]
        if max(reached.y0 - line.y1, line.y0 - reached.y1) > NEAR * line.size:
            return False
        if is_caption_or_note(first.text) or _is_running_text(line, box):
            return False
        centred = abs(line.x0 + line.x1 - box.x0 - box.x1) < 4 * line.size
        if len(line.phrases) > 1 or (line.x0 > box.x0 + box.width / 4 and not centred):
            return True
        reached = bounds([reached, line])
    return False


def _is_running_text(line: Line, box: Box) -> bool:
    """Whether a line is one long text, perhaps after a note's mark, across most of the box."""
    *marks, text = line.phrases
    marked = len(marks) < 2 and all(len(mark.text) < 4 for mark in marks)
    if not (marked and text.is_wordy and text.x1 - text.x0 > RUNNING * box.width):
        return False
    return all(b.x0 - a.x1 < 1.2 * text.size for a, b in pairwise(text.words))
