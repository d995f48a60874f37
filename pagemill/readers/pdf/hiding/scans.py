"""Whether words that are not drawn, or lie behind a picture, stand for print that the page shows.

They are not read again: it is enough that there is print where each of them is.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import pymupdf

from pagemill.document import Box
from pagemill.layout.lines import holds
from pagemill.readers.pdf.hiding.contrast import Pixels, View
from pagemill.readers.pdf.hiding.omitting import ALL_TEXT
from pagemill.readers.pdf.hiding.suspects import PaintIndex
from pagemill.readers.pdf.hiding.texts import Word

DETAIL = 1.7  # times the pixels that drawn text is compared at
SLACK = 0.15  # of a word's height, by which OCR may miss its print
CONTRAST = 28  # of 255 between ink and paper
STROKES = 0.5  # that a row of pixels crosses for each letter
BLACK = 80  # of 255
TWO_TONED = 0.68  # of the variance lies between ink and paper; noise has 0.64
MOST = 0.6
GAP = (0.1, 1.5)  # of a word's height, between words of one line
FEWEST_GAPS = 3
STRIP = 100.0  # points; a lower picture may be one of many that make a scan


class _Look(NamedTuple):
    word: Word
    box: Box
    printed: bool = False
    black: bool = False
    two_toned: float = 0.0


def without_print(
    page: pymupdf.Page, index: PaintIndex, over: Sequence[Word], behind: Sequence[Word]
) -> list[Word]:
    """Of the words that are not drawn, and of those that a picture hides."""
    words = [*over, *behind]
    size = median(_height(word, word.box) for word in words)
    view = View(page, [_with_slack(word, word.box) for word in words], size / DETAIL)
    if view.clip.is_empty:
        return words
    pixels = view.render(ALL_TEXT, pymupdf.csGRAY)[..., 0]
    layers: dict[tuple[bool, int | None], list[_Look]] = defaultdict(list)
    for number, word in enumerate(words):
        look = _look(word, view, pixels)
        layers[number >= len(over), _picture_at(look.box, index)].append(look)
    return [
        look.word
        for (is_behind, _), looks in layers.items()
        for look in _unprinted(looks, view, pixels, is_behind=is_behind)
    ]


def _unprinted(
    looks: list[_Look], view: View, pixels: Pixels, *, is_behind: bool
) -> Sequence[_Look]:
    """All of them, unless they fit their picture; it is then read like any other."""
    worded = [look for look in looks if _letters(look.word)] or looks
    printed = [look for look in worded if look.printed]
    if not printed or median(look.two_toned for look in printed) < TWO_TONED:
        return looks
    gaps = list(_blank_gaps(printed, view, pixels))
    exact = len(gaps) >= FEWEST_GAPS and fmean(gaps) >= MOST
    fits = len(printed) >= MOST * len(worded)
    if not (exact and fits if is_behind else exact or fits):
        return looks
    return [look for line in _lines(looks) for look in _missing(line, exact=exact)]


def _missing(line: list[_Look], *, exact: bool) -> Iterator[_Look]:
    worded = [look for look in line if _letters(look.word)]
    share = fmean([look.printed for look in worded]) if worded else 0.0
    for look in line:
        # Some OCR places only its lines, so a word may lie beside its print. A dash has little.
        excused = share >= 0.5 and not (exact and _letters(look.word) > 1)
        if not look.printed and (look.black or not excused):
            yield look


def _look(word: Word, view: View, pixels: Pixels) -> _Look:
    box = word.box
    area = pixels[view.window(_with_slack(word, box))]
    area = (area if word.level else area.T).astype(np.int16)
    if not area.size:
        return _Look(word, box)
    flat = area.ravel()
    ground = int(np.partition(flat, flat.size // 2)[flat.size // 2])
    away = abs(area - ground)
    ink = away > max(CONTRAST, int(away.max()) // 2)
    strokes = np.sort((ink[:, 1:] != ink[:, :-1]).sum(axis=1))[-2:][0] / 2
    if strokes < max(0.5, STROKES * _letters(word)):
        return _Look(word, box, black=ground < BLACK)
    upper = flat > flat.mean()
    share, apart = upper.mean(), flat[upper].mean() - flat[~upper].mean()
    return _Look(word, box, True, two_toned=share * (1 - share) * apart**2 / flat.var())


def _blank_gaps(looks: Sequence[_Look], view: View, pixels: Pixels) -> Iterator[bool]:
    """For each space between two words, whether the print has one there too."""
    for before, after in pairwise(looks):
        level = before.word.level
        a, b = (look.box if level else _swapped(look.box) for look in (before, after))
        start, end = min(a.x1, b.x1), max(a.x0, b.x0)
        if _share_line(before, after) and GAP[0] < (end - start) / a.height < GAP[1]:
            middle, reach = (start + end) / 2, (end - start) / 8
            gap = Box(middle - reach, a.y0, middle + reach, a.y1)
            area = pixels[view.window(gap if level else _swapped(gap))]
            around = pixels[view.window(before.box)]
            if area.size and around.size:
                yield bool(np.ptp(area) < np.ptp(around) / 2)


def _lines(looks: list[_Look]) -> Iterator[list[_Look]]:
    number, numbers = 0, [0]
    for before, after in pairwise(looks):
        number += not _share_line(before, after)
        numbers.append(number)
    for _, line in groupby(zip(numbers, looks, strict=True), lambda pair: pair[0]):
        yield [look for _, look in line]


def _share_line(before: _Look, after: _Look) -> bool:
    a, b = (look.box if before.word.level else _swapped(look.box) for look in (before, after))
    near = max(a.x0, b.x0) - min(a.x1, b.x1) < 2 * GAP[1] * a.height
    return near and a.y0 < (b.y0 + b.y1) / 2 < a.y1


def _picture_at(box: Box, index: PaintIndex) -> int | None:
    paints = ((order, index.paints[order]) for order in reversed(index.at(box)))
    pictures = (n for n, p in paints if p.is_picture and p.box.height > STRIP and holds(p.box, box))
    return next(pictures, None)


def _letters(word: Word) -> int:
    return sum(glyph.character.isalnum() for glyph in word.glyphs)


def _height(word: Word, box: Box) -> float:
    return box.height if word.level else box.width


def _with_slack(word: Word, box: Box) -> Box:
    slack = SLACK * _height(word, box)
    across, down = (0, slack) if word.level else (slack, 0)
    return Box(box.x0 - across, box.y0 - down, box.x1 + across, box.y1 + down)


def _swapped(box: Box) -> Box:
    return Box(box.y0, box.x0, box.y1, box.x1)
