"""Whether words that are not drawn, or lie behind a picture, stand for print that the page shows.

They are not read again: it is enough that they fit the print, and that there is some where each is.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.hiding.contrast import Pixels, View
from pagemill.formats.pdf.hiding.coverage import Print, Window
from pagemill.formats.pdf.hiding.likeness import compare_letters
from pagemill.formats.pdf.hiding.omitting import Omission
from pagemill.formats.pdf.hiding.pasting import pasted_over
from pagemill.formats.pdf.hiding.suspects import PaintIndex
from pagemill.formats.pdf.hiding.texts import Word
from pagemill.layout.page.finding import BoxIndex
from pagemill.layout.page.lines import holds

DETAIL = 1.7  # times the pixels that drawn text is compared at
SLACK = 0.15  # of a word's height, by which OCR may miss its print
CONTRAST = 28  # of 255 between ink and paper
STROKES = 0.5  # that a row of pixels crosses for each letter
BLACK = 80  # of 255
TWO_TONED = 0.68  # of the variance lies between ink and paper; noise has 0.64
MOST = 0.6
GAP = (0.1, 1.5)  # of a word's height, between words of one line
FEWEST_GAPS = 3
MANY_GAPS = 12  # so many do not meet the print's by chance
MANY_WORDS = 100  # are a page's layer, however loosely they are placed
NEARLY_ALL = 0.8  # of fewer, and of the ends of their lines
END = (0.1, 0.3)  # of a word's height, beyond it
FAIR_SHARE = 0.3  # of a picture's print
WHOLE_SHARE = 0.99
RUNS_ON = 0.35  # of a line's length; OCR that guesses at the type misses the end by less
STRETCHES = 3  # of its type, at most, in text that was typeset and not fitted to a scan
STRIP = 100.0  # points; a lower picture may be one of many that make a scan

_OCR_PROGRAM = re.compile(r"abbyy|finereader|omnipage|readiris|paper capture|\bocr", re.IGNORECASE)


class Verdict(NamedTuple):
    hidden: list[Word]
    replaced: list[Word]  # hidden too; a picture shows something else in their place
    unsure: list[Box]  # where a picture only seems to show the ordinary text behind it


class _Look(NamedTuple):
    word: Word
    box: Box
    printed: bool = False
    black: bool = False
    two_toned: float = 0.0


class Scans:
    """The pictures of a page, beside the words that are not drawn and those that they hide."""

    def __init__(
        self,
        page: pymupdf.Page,
        index: PaintIndex,
        bare: Omission,
        over: Sequence[Word],
        behind: Sequence[Word],
    ) -> None:
        self._page, self._index, self._bare = page, index, bare
        self._words = [*over, *behind]
        self._size = median(_height(word, word.box) for word in self._words) / DETAIL
        self._view = View(page, [_with_slack(word, word.box) for word in self._words], self._size)

    def verdict(self) -> Verdict:
        view, index = self._view, self._index
        if view.clip.is_empty:
            return Verdict(self._words, [], [])
        pixels = view.render(self._bare, pymupdf.csGRAY)[..., 0]
        verdict = Verdict([], pasted_over(self._words, index, view, pixels, self._bare), [])
        replaced = set(map(id, verdict.replaced))
        layers: dict[tuple[bool, int | None], list[_Look]] = defaultdict(list)
        for word in self._words:
            if id(word) not in replaced:
                look = _look(word, view, pixels)
                layers[word.source.invisible, _picture_at(look.box, index)].append(look)
        for (invisible, _), looks in layers.items():
            lost = {id(look): look.word for look in self._unprinted(looks, pixels)}
            verdict.hidden.extend(lost.values())
            if not invisible and (rest := [look for look in looks if id(look) not in lost]):
                self._compare(rest, pixels, verdict)
        return verdict

    def _unprinted(self, looks: list[_Look], pixels: Pixels) -> Sequence[_Look]:
        """All of them, unless they fit their picture; it is then read like any other."""
        worded = [look for look in looks if _letters(look.word)] or looks
        printed = [look for look in worded if look.printed]
        if not printed or median(look.two_toned for look in printed) < TWO_TONED:
            return looks
        gaps = [list(_blank_gaps(line, self._view, pixels)) for line in _lines(printed)]
        votes = [gap for own in gaps for gap in own]
        exact = len(votes) >= FEWEST_GAPS and fmean(votes) >= MOST
        fits = len(printed) >= MOST * len(worded)
        if not (exact or fits if looks[0].word.source.invisible else exact and fits):
            return looks
        is_sure = (exact and len(votes) >= MANY_GAPS) or len(printed) >= MANY_WORDS
        if not is_sure and self._is_stray(printed, votes):
            return looks
        lost = [look for line in _lines(looks) for look in _missing(line, exact=exact)]
        return [*lost, *self._intruders(looks, printed, gaps)] if exact else lost

    def _is_stray(self, looks: list[_Look], gaps: list[bool]) -> bool:
        """Any words that are put on a picture of print have print under them."""
        if not (found := self._print_around(looks)):
            return False
        view, pixels, whole = found
        lines = list(_lines(looks))
        votes = [*gaps, *(end for line in lines for end in _blank_ends(line, view, pixels))]
        if len(votes) >= FEWEST_GAPS and fmean(votes) >= NEARLY_ALL:
            return False
        windows = self._windows(view, looks[0], [Box.around(o.box for o in own) for own in lines])
        short = [whole.beyond(w) > RUNS_ON * (w[1].stop - w[1].start) for w in windows]
        return fmean(short) > MOST or self._share(view, whole, looks[0]) < FAIR_SHARE

    def _intruders(
        self, looks: list[_Look], printed: list[_Look], gaps: list[list[bool]]
    ) -> Iterator[_Look]:
        """A line that does not fit the print, where the layer has other words that do."""
        fitting: list[Box] = []
        odd: list[list[_Look]] = []
        for line, own in zip(_lines(printed), gaps, strict=True):
            if len(own) >= FEWEST_GAPS and fmean(own) < MOST:
                odd.append(line)
            else:
                fitting += (look.box for look in line)
        index = BoxIndex(fitting if odd else (), *self._page.rect[2:])
        doubled = {
            id(line[0])
            for line in odd
            if sum(o.box.overlap(fitting[n]) for o in line for n in index.at(o.box))
            > FAIR_SHARE * sum(look.box.area for look in line)
        }
        for line in _lines(looks) if doubled else ():
            yield from line if any(id(look) in doubled for look in line) else ()

    def _compare(self, looks: list[_Look], pixels: Pixels, verdict: Verdict) -> None:
        """Text behind a picture is its OCR, or a page that the picture was meant to replace."""
        words = [look.word for look in looks]
        if self._is_ocr(words):
            return
        likeness = compare_letters(words, self._view, pixels)
        if likeness:
            verdict.replaced.extend(likeness.other)
            verdict.unsure.extend(word.line_box for word in likeness.doubtful)
        found = likeness and self._print_around(looks)
        if not found or self._share(found[0], found[2], looks[0]) < WHOLE_SHARE:
            verdict.unsure.extend(self._extent(looks))

    def _is_ocr(self, words: Sequence[Word]) -> bool:
        said = self._page.parent.metadata or {}
        if _OCR_PROGRAM.search(f"{said.get('producer')} {said.get('creator')}"):
            return True
        axes = (
            text.axes(span) for text in {word.source for word in words} for span in text.spans()
        )
        stretches = {round(math.hypot(a, b) / (math.hypot(c, d) or 1), 2) for a, b, c, d in axes}
        return len(stretches) > STRETCHES

    def _extent(self, looks: Sequence[_Look]) -> list[Box]:
        """Of the pictures at these words, if there are any."""
        paints = (self._index.paints[n] for look in looks for n in self._index.at(look.box))
        boxes = {paint.box for paint in paints if paint.is_picture}
        return [Box.around(boxes)] if boxes else []

    def _print_around(self, looks: Sequence[_Look]) -> tuple[View, Pixels, Print] | None:
        if not (extent := self._extent(looks)):
            return None
        view = View(self._page, extent, self._size)
        pixels = view.render(self._bare, pymupdf.csGRAY)[..., 0]
        # A scan in layers has several pictures, and words on each.
        boxes = [word.box for word in self._words if holds(extent[0], word.box)]
        windows = self._windows(view, looks[0], boxes)
        return view, pixels, Print(pixels if looks[0].word.level else pixels.T, windows)

    def _share(self, view: View, whole: Print, first: _Look) -> float:
        boxes = [_with_slack(word, word.box) for word in self._words]
        return whole.share(self._windows(view, first, boxes, 2))

    @staticmethod
    def _windows(view: View, first: _Look, boxes: Sequence[Box], margin: int = 0) -> list[Window]:
        """In pixels that are turned so that `first` runs across."""
        windows = [view.window(box, margin) for box in boxes]
        return windows if first.word.level else [(across, down) for down, across in windows]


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


def _blank_ends(line: Sequence[_Look], view: View, pixels: Pixels) -> Iterator[bool]:
    """For each end of a line, whether the print ends there too."""
    level, whole = line[0].word.level, Box.around(look.box for look in line)
    box = whole if level else _swapped(whole)
    near, far = (share * box.height for share in END)
    for edge, way in ((box.x0, -1), (box.x1, 1)):
        strips = (sorted((edge + way * a, edge + way * b)) for a, b in ((near, far), (-2 * far, 0)))
        boxes = (Box(x0, box.y0, x1, box.y1) for x0, x1 in strips)
        outer, inner = (pixels[view.window(b if level else _swapped(b))] for b in boxes)
        if outer.size and inner.size:
            yield bool(np.ptp(outer) < np.ptp(inner) / 2)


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
