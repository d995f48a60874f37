"""Reading order: cuts a page at the gutters between columns of running text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagemill.layout.page.elements import DraftBlock, Phrase, group_lines
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.text import ends_sentence, is_caseless, is_number

Item = Phrase | DraftBlock

MARGIN = 0.1  # of the page's height, at the top and the bottom
MARGIN_TEXT = 30.0  # points; a header or a footer of two lines is no taller
RULE_OVERLAP = 20.0  # points on each side of a gutter; a rule that reaches less is one column's
CLEARANCE = 0.35  # ems left of a column's edge, where nothing may cross
HEADING = 1.15  # times the size of the text under it
FULL = 0.75  # of a column's width; a line this long was wrapped
LEADING = 2.3  # ems from line to line, double spacing included
PROSE_SHARE = 0.3  # of a column's lines run on into the next; a table's labels seldom do
LABEL_LINES = 3  # beside numbers, text that wraps less often in a row is their labels
INDEPENDENT = 0.4  # of the lines beside prose ignore its paragraphs; a table's cells never do


class _Side(NamedTuple):
    lines: list[Phrase]  # the phrase of each line that is nearest to the gutter
    wraps: list[bool]  # whether each runs on into the next

    @property
    def is_prose(self) -> bool:
        return sum(self.wraps) >= max(2, PROSE_SHARE * len(self.lines)) or sum(self.wraps) > 7


def in_reading_order(items: Sequence[Item], rules: Rules, height: float) -> list[list[Item]]:
    """Splits a page into areas, in reading order, that are each read from top to bottom."""
    head, body, foot = _peel_margins(sorted(items, key=lambda item: item.y0), height)
    return [area for area in (head, *_cut(body, rules), foot) if area]


def _peel_margins(items: list[Item], height: float) -> tuple[list[Item], list[Item], list[Item]]:
    """Splits off the header and the footer, which belong to no column."""
    first, last, bottom = 0, len(items), 0.0
    for index, (above, item) in enumerate(pairwise(items), 1):
        bottom = max(bottom, above.y1)
        if item.y0 - bottom > (above.size or 10):
            if bottom < MARGIN * height and not first and bottom - items[0].y0 < MARGIN_TEXT:
                first = index
            elif item.y0 > (1 - MARGIN) * height and items[-1].y1 - item.y0 < MARGIN_TEXT:
                last = index
    return items[:first], items[first:last], items[last:]


def _cut(items: list[Item], rules: Rules) -> Iterator[list[Item]]:
    best, best_score = None, 0
    edges = _column_edges(items)
    headings = _lone_headings(items) if edges else []
    for x in edges:
        for band in _free_bands(items, x, rules, headings):
            if (score := _gutter_score(band, x)) > best_score:
                best, best_score = (band, x), score
    if best is None:
        yield items
        return
    band, x = best
    inside = set(band)
    top = min(item.y0 + item.y1 for item in band)
    outside = [item for item in items if item not in inside]
    yield from _cut([item for item in outside if item.y0 + item.y1 < top], rules)
    yield from _cut([item for item in band if item.x0 < x], rules)
    yield from _cut([item for item in band if item.x0 >= x], rules)
    yield from _cut([item for item in outside if item.y0 + item.y1 >= top], rules)


def _column_edges(items: list[Item]) -> list[float]:
    """Possible gutters: just left of where several items begin, with text before them."""
    wordy = [item for item in items if isinstance(item, Phrase) and item.is_wordy]
    if len(wordy) < 2:
        return []
    em = wordy[len(wordy) // 2].size
    first_end, last_start = min(p.x1 for p in wordy), max(p.x0 for p in wordy)
    leftmost = min(item.x1 for item in items)
    edges: list[float] = []
    starts = sorted(item.x0 for item in items if item.x0 > leftmost)
    for x, following in pairwise(starts):
        beside_prose = x > first_end or x <= last_start
        if beside_prose and following - x < em / 4 and (not edges or x - edges[-1] > em):
            edges.append(x - CLEARANCE * em)
    return edges


def _lone_headings(items: list[Item]) -> list[tuple[Phrase, float]]:
    """Headings with nothing beside them, each with the rightmost start in the line below."""
    found, bottom = [], 0.0
    for index, (item, below) in enumerate(pairwise(items), 1):
        if isinstance(item, Phrase) and isinstance(below, Phrase):
            clear = item.y0 - bottom > item.size / 2 and below.y0 > item.y1
            if clear and (item.bold or item.size > HEADING * below.size):
                aligned = [p.x0 for p in items[index : index + 6] if p.y0 < below.y1]
                found.append((item, max(aligned, default=0)))
        bottom = max(bottom, item.y1)
    return found


def _free_bands(
    items: list[Item], x: float, rules: Rules, headings: list[tuple[Phrase, float]]
) -> Iterator[list[Item]]:
    """Splits the items, which are sorted from the top, at those that cross `x`."""
    stops = [(item.y0, item.y1) for item in items if item.x0 < x < item.x1]
    stops += [
        (r.at, r.at) for r in rules.horizontal if r.start + RULE_OVERLAP < x < r.end - RULE_OVERLAP
    ]
    stops += [(heading.y0, heading.y1) for heading, reach in headings if heading.x1 < x < reach]
    stops.sort()
    band: list[Item] = []
    floor, position = 0.0, 0
    for item in items:
        middle = (item.y0 + item.y1) / 2
        while position < len(stops) and stops[position][0] <= middle:
            if len(band) > 3:
                yield _without_lead_in(_without_tail(band, floor), stops[position][0])
            band, floor = [], max(floor, stops[position][1])
            position += 1
        if middle > floor:
            band.append(item)
    if len(band) > 3:
        yield _without_tail(band, floor)


def _without_tail(band: list[Item], floor: float) -> list[Item]:
    """Drops the short last line of the wide text above the columns."""
    first = band[0]
    above, below = first.y0 - floor, band[1].y0 - first.y1
    is_tail = isinstance(first, Phrase) and above < first.size and below > above + first.size / 4
    return band[1:] if is_tail else band


def _without_lead_in(band: list[Item], stop: float) -> list[Item]:
    """Drops a short heading that belongs to the wide text under the columns."""
    last = band[-1]
    above = last.y0 - max(item.y1 for item in band[:-1])
    return (
        band[:-1]
        if isinstance(last, Phrase) and above > max(stop - last.y1, last.size / 2)
        else band
    )


def _gutter_score(band: list[Item], x: float) -> int:
    """Counts the lines of running text beside a gutter; 0 if it is none, or a table's."""
    phrases = [item for item in band if isinstance(item, Phrase)]
    before = [phrase for phrase in phrases if phrase.x0 < x]
    if not before or len(before) == len(phrases) or sum(p.is_wordy for p in phrases) < 2:
        return 0
    left = _side([line.phrases[-1] for line in group_lines(before)])
    right = _side([line.phrases[0] for line in group_lines(p for p in phrases if p.x0 >= x)])
    if min(left.lines[-1].y1, right.lines[-1].y1) < max(left.lines[0].y0, right.lines[0].y0):
        return 0  # one lies above the other
    score = sum(left.wraps) + sum(right.wraps)
    if (left.is_prose and right.is_prose) or _are_twins(left, right) or _flows(left, right):
        return score + 1
    prose, other = (left, right) if left.is_prose else (right, left)
    return score if prose.is_prose and _is_independent(other, prose) else 0


def _side(lines: list[Phrase]) -> _Side:
    widths = sorted(line.x1 - line.x0 for line in lines if line.is_wordy)
    full = FULL * widths[len(widths) * 3 // 4] if widths else 0
    wraps = [
        line.is_wordy
        and line.x1 - line.x0 >= full
        and below.y1 - line.y1 < LEADING * line.size
        and abs(below.x0 - line.x0) < 4 * line.size
        and _goes_on(line, below)
        for line, below in pairwise(lines)
    ]
    return _Side(lines, [*wraps, False])


def _goes_on(line: Phrase, below: Phrase) -> bool:
    if is_caseless(below.text):
        return abs(line.x1 - below.x1) < 3 * line.size or ends_sentence(below.text)
    return below.text[0].islower()


def _are_twins(left: _Side, right: _Side) -> bool:
    """Whether both sides are equally wide stacks of long lines."""
    widths = []
    for side in (left, right):
        long = [line for line in side.lines if line.is_wordy]
        if len(long) < max(2, 0.6 * len(side.lines)):
            return False
        widths.append(max(line.x1 for line in long) - min(line.x0 for line in long))
    sentences = sum(ends_sentence(line.text) for line in left.lines) + sum(left.wraps)
    return min(widths) > FULL * max(widths) and sentences >= PROSE_SHARE * len(left.lines)


def _flows(left: _Side, right: _Side) -> bool:
    """Whether one sentence runs from the foot of a short column to the head of the next."""
    foot, head = left.lines[-1], right.lines[0]
    unbroken = left.is_prose and all(left.wraps[-3:-1]) and not ends_sentence(foot.text)
    return unbroken and foot.is_wordy and head.text[0].islower() and right.wraps[0]


def _is_independent(other: _Side, prose: _Side) -> bool:
    """Whether a side ignores the prose beside it. A table's cells line up with its ends."""
    values = 2 * sum(is_number(line.text) for line in other.lines) > len(other.lines)
    if values and not any(all(prose.wraps[n : n + LABEL_LINES]) for n in range(len(prose.wraps))):
        return False
    ends = [
        line.y1
        for line, wrapped, wraps in zip(
            prose.lines, [False, *prose.wraps], prose.wraps, strict=False
        )
        if not (wrapped and wraps)
    ]
    starts = [other.lines[0], *(line for line in other.lines[1:] if not line.text[0].islower())]
    loose = sum(not any(abs(line.y1 - y) < line.size / 4 for y in ends) for line in starts)
    return loose >= max(2, INDEPENDENT * len(starts))
