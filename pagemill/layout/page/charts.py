"""Finds charts and diagrams, so that their gridlines and labels make no table or paragraph."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice, pairwise
from operator import attrgetter

from pagemill.document import Box, Kind
from pagemill.document.layout_cues import Cues
from pagemill.layout.geometry import bounds, clusters, holds, touch
from pagemill.layout.page.chart_labels import chart_text, plot_labels
from pagemill.layout.page.chart_marks import find_plots
from pagemill.layout.page.elements import DraftBlock, PageContent, Phrase
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.text import is_caption_or_note, is_number

SMALLEST = 50.0  # points a side; less is an icon or a logo
CURVE = 24.0  # points a side; a smaller shape is a marker, a tick or a rounded corner
CURVES = 500  # that are looked at; a map has a hundred times as many
TICKS = 4  # labels on an axis
BARS = 3
INK = 0.16  # of its area; where text covers more, the drawing is only its decoration
LABEL_REACH = 2.0  # ems from the drawing
FRAME = 0.7  # of the page's area; a larger drawing is the page's border or background
BACKGROUND = 0.3  # of the page's area; a larger drawing with long lines in it is no chart
SENTENCES = 6  # such lines
MARKED = 3  # numbers for each one with a bar or a dot; more are a table with bars in its cells
TOUCHING = 3.0  # points between the strokes of one drawing

_BASE = attrgetter("y1")
_TICK = re.compile(r"[$€£]?([-−]?\d[\d,]*(?:\.\d+)?) ?[%kKM]?")


def find_charts(content: PageContent, phrases: Sequence[Phrase], rules: Rules) -> list[DraftBlock]:
    plots = find_plots(content, phrases)
    parts = list(_drawings(content, phrases, rules))
    for plot in plots:
        labels = plot_labels(plot, phrases, rules)
        numbers = sum(is_number(word.text) for phrase in labels for word in phrase.words)
        if numbers <= MARKED * (len(plot.marks) + TICKS):
            parts.append((plot.box, labels))
    charts: list[DraftBlock] = []
    taken: set[Phrase] = set()
    plotted = {plot.box for plot in plots}  # their labels may stand between two sets of bars
    outlines = [bounds([area, *labels]) if area in plotted else area for area, labels in parts]
    for cluster in clusters(outlines, 0):
        own = [part for part, outline in zip(parts, outlines, strict=True) if outline in cluster]
        labels = list(dict.fromkeys(p for _, found in own for p in found if p not in taken))
        taken.update(labels)
        box = bounds([*cluster, *labels])
        text = chart_text(labels, [plot for plot in plots if holds(box, plot.box)])
        cues = Cues(model_task="chart")
        charts.append(DraftBlock.at(Kind.FIGURE, box, labels, styled=text, cues=cues))
    return charts


def _drawings(
    content: PageContent, phrases: Sequence[Phrase], rules: Rules
) -> Iterator[tuple[Box, list[Phrase]]]:
    """The drawings with curves, bars or an axis and little text, each with its labels."""
    largest = nlargest(CURVES, content.shapes, key=attrgetter("area"))
    curves = [shape for shape in largest if _is_curve(shape, phrases)]
    seeds = [*curves, *_bars(content.fills), *_axes(phrases)]
    if not seeds:
        return
    drawn = [*rules.boxes(), *content.fills, *content.shapes, *seeds]
    drawn = [box for box in drawn if box.area < FRAME * content.width * content.height]
    areas = [bounds(cluster) for cluster in clusters(drawn, TOUCHING)]
    for area in areas:
        evidence = [seed for seed in seeds if holds(area, seed)]
        if not evidence or min(area.width, area.height) < SMALLEST:
            continue
        if _ink(area, phrases) < INK * area.area and bounds(evidence).height > area.height / 4:
            if _is_background(area, phrases, content):
                continue
            others = [other for other in areas if other != area and not holds(area, other)]
            yield area, _labels(area, [p for p in phrases if not any(holds(o, p) for o in others)])


def _is_background(area: Box, phrases: Sequence[Phrase], content: PageContent) -> bool:
    """Whether a large drawing lies behind running text, as a brochure's ornaments do."""
    inside = [phrase for phrase in phrases if holds(area, phrase)]
    wordy = sum(phrase.is_wordy for phrase in inside)
    large = area.area > BACKGROUND * content.width * content.height
    return large and wordy >= max(SENTENCES, len(inside) / 5)


def _is_curve(shape: Box, phrases: Sequence[Phrase]) -> bool:
    """Whether a shape may be a chart's curve, unlike a rounded box around text."""
    if shape.width < CURVE:
        return False
    if shape.height < CURVE:
        is_flat = shape.width > 2 * shape.height  # unlike an icon
        return is_flat and not any(touch(shape, phrase, 0) for phrase in phrases)
    return _ink(shape, phrases) < INK / 2 * shape.area


def _ink(box: Box, phrases: Sequence[Phrase]) -> float:
    """The area that text covers in the box."""
    return sum((phrase.x1 - phrase.x0) * phrase.size for phrase in phrases if holds(box, phrase))


def _bars(fills: Sequence[Box]) -> Iterator[Box]:
    """Finds bar charts: fills of one thickness and different lengths on one base."""
    standing, lying = defaultdict(list), defaultdict(list)
    for fill in fills:
        standing[round(fill.y1), round(fill.width / 2)].append(fill)
        lying[round(fill.x0), round(fill.height / 2)].append(fill)
    for bars in standing.values():
        if len({round(bar.height / 2) for bar in bars}) >= BARS:
            yield bounds(bars)
    for bars in lying.values():
        lengths = len({round(bar.width / 2) for bar in bars})
        if lengths > BARS and lengths > 0.7 * len(bars):
            yield bounds(bars)


def _axes(phrases: Sequence[Phrase]) -> Iterator[Box]:
    """Finds axes: numbers that fall by equal steps at equal distances, and are in no table row."""
    ticks = [
        (phrase, float(match[1].replace(",", "").replace("−", "-")))
        for phrase in phrases
        if len(phrase.text) < 12 and (match := _TICK.fullmatch(phrase.text))
    ]
    stacks: list[list[tuple[Phrase, float]]] = []
    for tick in sorted(ticks, key=lambda tick: tick[0].x1):
        if stacks and tick[0].x1 - stacks[-1][-1][0].x1 < tick[0].size / 2:
            stacks[-1].append(tick)
        else:
            stacks.append([tick])
    by_base = sorted(phrases, key=_BASE)
    for stack in stacks:
        for labels in _even_runs(sorted(stack, key=lambda tick: tick[0].y0)):
            with_row = sum(_has_row(label, by_base) for label in labels)
            if 2 * with_row <= len(labels):
                box = bounds(labels)
                yield box._replace(x1=box.x1 + LABEL_REACH * labels[0].size)


def _even_runs(stack: list[tuple[Phrase, float]]) -> Iterator[list[Phrase]]:
    steps = [(b.y0 - a.y0, high - low) for (a, high), (b, low) in pairwise(stack)]
    start = 0
    for end in range(1, len(steps) + 1):
        distance, fall = steps[start]
        if (
            end < len(steps)
            and abs(steps[end][0] - distance) < 2
            and abs(steps[end][1] - fall) < 1e-6
        ):
            continue
        # A few figures of a table's column may fall evenly by chance.
        around = [*steps[max(0, start - 1) : start], *steps[end : end + 1]]
        in_a_column = any(abs(other - distance) < 2 for other, _ in around)
        near_zero = abs(stack[end][1]) <= TICKS * fall
        if fall > 0 and end - start + 1 >= TICKS and (near_zero or not in_a_column):
            yield [phrase for phrase, _ in stack[start : end + 1]]
        start = end


def _has_row(label: Phrase, by_base: Sequence[Phrase]) -> bool:
    """Whether a number is in a table's row. One other number beside it may be a second axis."""
    start = bisect_right(by_base, label.y1 - label.size / 5, key=_BASE)
    end = bisect_left(by_base, label.y1 + label.size / 5, key=_BASE)
    others = (by_base[index] for index in range(start, end))
    aligned = list(islice((p for p in others if p is not label and not p.is_wordy), 2))
    return len(aligned) > 1 or any(abs(p.centre - label.centre) < 15 * label.size for p in aligned)


def _labels(area: Box, phrases: Sequence[Phrase]) -> list[Phrase]:
    """A chart's text: all that is inside it, the ticks around it, and the axes' titles."""
    phrases = [p for p in phrases if not is_caption_or_note(p.text)]
    labels = [p for p in phrases if holds(area, p) or _is_label(p, area)]
    wider = bounds([area, *labels])
    return labels + [
        p for p in phrases if p not in labels and _is_turned(p) and _is_label(p, wider)
    ]


def _is_label(phrase: Phrase, area: Box) -> bool:
    """Whether a phrase labels a chart. Text above it is a title, or the end of a paragraph."""
    if not touch(area, phrase, LABEL_REACH * phrase.size):
        return False
    beside = phrase.y1 > area.y0 - phrase.size / 2
    return _is_turned(phrase) or (beside and not phrase.is_wordy and not phrase.bold)


def _is_turned(phrase: Phrase) -> bool:
    return phrase.y1 - phrase.y0 > 2 * phrase.size
