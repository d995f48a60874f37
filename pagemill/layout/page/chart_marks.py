"""Finds the bars and dots that stand for the numbers printed at them.

A bar's length is proportional to its number, and a shaded cell's is not. Dots and their numbers
are scattered, where a table's would keep to rows and columns.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagemill.document import Box
from pagemill.layout.geometry import bounds, chains, clusters, grown, holds, touch
from pagemill.layout.page.elements import PageContent, Phrase, Word

BARS = 3  # different lengths that agree with their numbers
SAME_SCALE = 1.05  # the ratio by which rounded numbers may miss a bar's scale
SPREAD = 1.2  # the least ratio of the largest number to the smallest; closer ones prove nothing
THICKNESS = (4.0, 80.0)  # points
MARKER = (2.5, 16.0)  # points a side
MOST_MARKS = 400  # a map or a large shaded table has more
DOTS = 4
SCATTERED = 2.5  # places for each dot in the rows and columns that they take; a table has one
FLAT_CURVE = (80.0, 30.0)  # points: the least width and the greatest height
VALUE_REACH = 1.6  # ems from a mark to its number
APART = 45.0  # points of white space between two charts

_VALUE = re.compile(r"[-−+(]?[$€£¥₩]?(\d[\d,]*(?:\.\d+)?)\)?[%kKMB]?")


class Mark(NamedTuple):
    box: Box
    value: Word


class Plot(NamedTuple):
    box: Box
    marks: list[Mark]
    lying: bool | None  # whether values run across, in a row for each label; None for a curve


class _Numbers:
    """A page's numbers outside running text, from the top."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        words = (word for phrase in phrases if not phrase.is_wordy for word in phrase.words)
        self._words = sorted((w for w in words if _VALUE.fullmatch(w.text)), key=_middle)
        self._middles = [_middle(word) for word in self._words]

    def near(self, box: Box) -> list[Word]:
        start = bisect_left(self._middles, box.y0 - APART / 2)
        words = self._words[start : bisect_right(self._middles, box.y1 + APART / 2)]
        return [word for word in words if touch(box, word, VALUE_REACH * word.size)]


def find_plots(content: PageContent, phrases: Sequence[Phrase]) -> list[Plot]:
    series = [(bars, lying) for lying in (True, False) for bars in _series(content.fills, lying)]
    shapes = content.shapes if len(content.shapes) < MOST_MARKS else ()
    if not series and not shapes:
        return []
    numbers = _Numbers(phrases)
    plots = [plot for bars, lying in series for plot in _bar_plots(bars, numbers, lying)]
    return plots + list(_dot_plots(shapes, numbers)) + list(_flat_curves(shapes, numbers))


def _middle(box: Box | Word) -> float:
    return (box.y0 + box.y1) / 2


def _centre(box: Box | Word) -> float:
    return (box.x0 + box.x1) / 2


def _value(word: Word) -> float:
    match = _VALUE.fullmatch(word.text)
    return float(match[1].replace(",", "")) if match else 0.0


def _length(bar: Box, lying: bool) -> float:
    return bar.width if lying else bar.height


def _series(fills: Sequence[Box], lying: bool) -> Iterator[list[Box]]:
    """Sets of fills with one thickness and several lengths."""
    thick = [(_length(fill, not lying), fill) for fill in fills]
    thick = sorted(pair for pair in thick if THICKNESS[0] < pair[0] < THICKNESS[1])
    for chain in chains(thick, lambda a, b: b[0] - a[0] < 0.6):
        bars = [bar for _, bar in chain]
        lengths = len({round(_length(bar, lying) / 2) for bar in bars})
        if lengths >= BARS and len(bars) < min(MOST_MARKS, 5 * lengths):
            yield bars


def _bar_plots(series: list[Box], numbers: _Numbers, lying: bool) -> Iterator[Plot]:
    for bars in clusters(series, APART):
        marks = [
            Mark(bar, word)
            for bar in bars
            for word in numbers.near(bar)
            if _value(word)
            and (bar.y0 < _middle(word) < bar.y1 if lying else bar.x0 < _centre(word) < bar.x1)
        ]
        marks = _on_one_scale(marks, lying)
        values = {_value(mark.value) for mark in marks}
        if len(values) < BARS or max(values) < SPREAD * min(values):
            continue
        lengths = {round(_length(mark.box, lying) / 2) for mark in marks}
        labelled = sum(bool(numbers.near(bar)) for bar in bars)
        if len(lengths) >= BARS and 5 * len({mark.box for mark in marks}) > 2 * labelled:
            yield Plot(bounds([*bars, *(mark.value for mark in marks)]), marks, lying)


def _on_one_scale(marks: list[Mark], lying: bool) -> list[Mark]:
    """The most marks that have the same length for each unit of their value."""
    scaled = sorted(((_length(m.box, lying) / _value(m.value), n) for n, m in enumerate(marks)))
    scales = [scale for scale, _ in scaled]
    runs = (scaled[n : bisect_right(scales, SAME_SCALE * scale)] for n, scale in enumerate(scales))
    return [marks[index] for _, index in max(runs, key=len, default=[])]


def _dot_plots(shapes: Sequence[Box], numbers: _Numbers) -> Iterator[Plot]:
    dots = [s for s in shapes if MARKER[0] < s.width < MARKER[1] and abs(s.width - s.height) < 1]
    claims: defaultdict[int, list[Mark]] = defaultdict(list)
    for dot in dots if len(dots) >= DOTS else ():
        for word in numbers.near(dot):
            claims[id(word)].append(Mark(dot, word))
    marks = sorted((min(own, key=_distance) for own in claims.values()), key=lambda m: m.box.y0)
    for own in chains(marks, lambda a, b: b.box.y0 - a.box.y1 < APART):
        if _are_scattered([mark.box for mark in own]):
            box = bounds([thing for mark in own for thing in mark])
            rows = chains(own, lambda a, b: b.box.y0 - a.box.y0 < 1)
            lying = all(b[0].box.y0 - a[0].box.y0 > a[0].value.size for a, b in pairwise(rows))
            yield Plot(box, own, lying or None)


def _distance(mark: Mark) -> float:
    dot, word = mark
    return abs(_centre(dot) - _centre(word)) + abs(_middle(dot) - _middle(word))


def _flat_curves(shapes: Sequence[Box], numbers: _Numbers) -> Iterator[Plot]:
    for shape in shapes:
        if shape.width > FLAT_CURVE[0] and shape.height < FLAT_CURVE[1]:
            words = [w for w in numbers.near(shape) if holds(grown(shape, w.size, 2 * w.size), w)]
            if _are_scattered(words):
                yield Plot(bounds([shape, *words]), [Mark(shape, word) for word in words], None)


def _are_scattered(things: Sequence[Box | Word]) -> bool:
    columns = len(chains(sorted(map(_centre, things)), lambda a, b: b - a < 2))
    rows = len(chains(sorted(map(_middle, things)), lambda a, b: b - a < 1))
    return (
        len(things) >= DOTS and min(rows, columns) > 2 and rows * columns >= SCATTERED * len(things)
    )
