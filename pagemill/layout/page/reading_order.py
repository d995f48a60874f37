"""Reading order: cuts a page at the gutters between columns of running text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagemill.layout.page.elements import DraftBlock, Phrase
from pagemill.layout.page.gutters import gutter_score, is_column_text
from pagemill.layout.page.ruling_lines import Rules

Item = Phrase | DraftBlock

MARGIN = 0.1  # of the page's height, at the top and the bottom
MARGIN_TEXT = 30.0  # points; a header or a footer of two lines is no taller
RULE_OVERLAP = 20.0  # points on each side of a gutter; a rule that reaches less is one column's
CLEARANCE = 0.35  # ems left of a column's edge, where nothing may cross
HEADING = 1.15  # times the size of the text under it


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
            phrases = [item for item in band if isinstance(item, Phrase)]
            if (score := gutter_score(phrases, x)) > best_score:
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
    wordy = [item for item in items if isinstance(item, Phrase) and is_column_text(item)]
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
                # Another heading there is that of the next column, and not under this one.
                aligned = [
                    p.x0
                    for p in items[index : index + 6]
                    if p.y0 < below.y1 and (p.size or 0) <= HEADING * below.size
                ]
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
