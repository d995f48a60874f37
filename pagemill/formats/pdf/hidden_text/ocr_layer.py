"""Checks that words which are not drawn, or lie behind a picture, stand for print on the page.

They are not read again: it is enough that they fit the print, and that there is some where each is.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.candidates import GraphicIndex
from pagemill.formats.pdf.hidden_text.content_filter import ContentFilter
from pagemill.formats.pdf.hidden_text.contrast import Pixels, Viewport
from pagemill.formats.pdf.hidden_text.scan_comparison import (
    PrintCoverage,
    Window,
    compare_letters,
    pasted_over,
)
from pagemill.formats.pdf.hidden_text.text_objects import GlyphWord
from pagemill.layout.geometry import BoxIndex, chains, grown, holds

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

_POWERS = np.arange(256) ** np.arange(3)[:, None]  # of each shade: 1, itself and its square
_OCR_PROGRAM = re.compile(r"abbyy|finereader|omnipage|readiris|paper capture|\bocr", re.IGNORECASE)


class OcrVerdict(NamedTuple):
    hidden: list[GlyphWord]
    replaced: list[GlyphWord]  # hidden too; a picture shows something else in their place
    unsure: list[Box]  # where a picture only seems to show the ordinary text behind it


class _WordInk(NamedTuple):
    word: GlyphWord
    box: Box
    printed: bool = False
    black: bool = False
    two_toned: float = 0.0


class OcrLayerCheck:
    """Compares a page's pictures with the undrawn words over them and the words behind them."""

    def __init__(
        self,
        page: pymupdf.Page,
        index: GraphicIndex,
        bare: ContentFilter,
        over: Sequence[GlyphWord],
        behind: Sequence[GlyphWord],
    ) -> None:
        self._page, self._index, self._bare = page, index, bare
        self._words = [*over, *behind]
        self._size = median(_height(word, word.box) for word in self._words) / DETAIL
        self._boxes = [_with_slack(word, word.box) for word in self._words]
        self._view = Viewport(page, self._boxes, self._size)

    def verdict(self) -> OcrVerdict:
        view, index = self._view, self._index
        if view.clip.is_empty:
            return OcrVerdict(self._words, [], [])
        pixels = view.render(self._bare, pymupdf.csGRAY)[..., 0]
        verdict = OcrVerdict([], pasted_over(self._words, index, view, pixels, self._bare), [])
        replaced = set(map(id, verdict.replaced))
        layers: dict[tuple[bool, int | None], list[_WordInk]] = defaultdict(list)
        for word in self._words:
            if id(word) not in replaced:
                sample = _sample(word, view, pixels)
                layers[word.source.invisible, _picture_at(sample.box, index)].append(sample)
        for (invisible, _), samples in layers.items():
            lost = {id(sample): sample.word for sample in self._unprinted(samples, pixels)}
            verdict.hidden.extend(lost.values())
            if not invisible and (rest := [sample for sample in samples if id(sample) not in lost]):
                self._compare(rest, pixels, verdict)
        return verdict

    def _unprinted(self, samples: list[_WordInk], pixels: Pixels) -> Sequence[_WordInk]:
        """The words with no print under them, or all if they do not fit their picture."""
        worded = [sample for sample in samples if _letters(sample.word)] or samples
        printed = [sample for sample in worded if sample.printed]
        if not printed or median(sample.two_toned for sample in printed) < TWO_TONED:
            return samples
        lines = chains(printed, _share_line)
        gaps = [list(_blank_gaps(line, self._view, pixels)) for line in lines]
        votes = [gap for own in gaps for gap in own]
        exact = len(votes) >= FEWEST_GAPS and fmean(votes) >= MOST
        fits = len(printed) >= MOST * len(worded)
        if not (exact or fits if samples[0].word.source.invisible else exact and fits):
            return samples
        is_sure = (exact and len(votes) >= MANY_GAPS) or len(printed) >= MANY_WORDS
        if not is_sure and self._is_stray(printed, votes):
            return samples
        every = chains(samples, _share_line)
        lost = [sample for line in every for sample in _missing(line, exact=exact)]
        return [*lost, *self._intruders(every, lines, gaps)] if exact else lost

    def _is_stray(self, samples: list[_WordInk], gaps: list[bool]) -> bool:
        """Whether the words lie on print only by chance, as any that are put on a scan would."""
        if not (found := self._print_around(samples)):
            return False
        view, pixels, whole = found
        lines = chains(samples, _share_line)
        votes = [*gaps, *(end for line in lines for end in _blank_ends(line, view, pixels))]
        if len(votes) >= FEWEST_GAPS and fmean(votes) >= NEARLY_ALL:
            return False
        windows = self._windows(view, samples[0], [Box.around(o.box for o in own) for own in lines])
        short = [whole.beyond(w) > RUNS_ON * (w[1].stop - w[1].start) for w in windows]
        return fmean(short) > MOST or self._share(view, whole, samples[0]) < FAIR_SHARE

    def _intruders(
        self, lines: list[list[_WordInk]], printed: list[list[_WordInk]], gaps: list[list[bool]]
    ) -> Iterator[_WordInk]:
        """The words of lines that do not fit the print, where the layer has others that do."""
        fitting: list[Box] = []
        odd: list[list[_WordInk]] = []
        for line, own in zip(printed, gaps, strict=True):
            if len(own) >= FEWEST_GAPS and fmean(own) < MOST:
                odd.append(line)
            else:
                fitting += (sample.box for sample in line)
        index = BoxIndex(fitting if odd else (), *self._page.rect[2:])
        doubled = {
            id(line[0])
            for line in odd
            if sum(o.box.overlap(fitting[n]) for o in line for n in index.at(o.box))
            > FAIR_SHARE * sum(sample.box.area for sample in line)
        }
        for line in lines if doubled else ():
            yield from line if any(id(sample) in doubled for sample in line) else ()

    def _compare(self, samples: list[_WordInk], pixels: Pixels, verdict: OcrVerdict) -> None:
        """Decides whether text behind a picture is its OCR, or a page that the picture replaces."""
        words = [sample.word for sample in samples]
        if self._is_ocr(words):
            return
        match = compare_letters(words, self._view, pixels)
        if match:
            verdict.replaced.extend(match.other)
            verdict.unsure.extend(word.line_box for word in match.uncertain)
        found = match and self._print_around(samples)
        if not found or self._share(found[0], found[2], samples[0]) < WHOLE_SHARE:
            verdict.unsure.extend(self._extent(samples))

    def _is_ocr(self, words: Sequence[GlyphWord]) -> bool:
        said = self._page.parent.metadata or {}
        if _OCR_PROGRAM.search(f"{said.get('producer')} {said.get('creator')}"):
            return True
        texts = {word.source for word in words}
        axes = (text.axes(span) for text in texts for span in text.spans())
        stretches = {round(math.hypot(a, b) / (math.hypot(c, d) or 1), 2) for a, b, c, d in axes}
        return len(stretches) > STRETCHES

    def _extent(self, samples: Sequence[_WordInk]) -> list[Box]:
        """The box around the pictures at these words, if there are any."""
        graphics = (self._index.graphics[n] for each in samples for n in self._index.at(each.box))
        boxes = {item.box for item in graphics if item.is_picture}
        return [Box.around(boxes)] if boxes else []

    def _print_around(
        self, samples: Sequence[_WordInk]
    ) -> tuple[Viewport, Pixels, PrintCoverage] | None:
        if not (extent := self._extent(samples)):
            return None
        view = Viewport(self._page, extent, self._size)
        pixels = view.render(self._bare, pymupdf.csGRAY)[..., 0]
        # A scan in layers has several pictures, and words on each.
        boxes = [word.box for word in self._words if holds(extent[0], word.box)]
        windows = self._windows(view, samples[0], boxes)
        coverage = PrintCoverage(pixels if samples[0].word.horizontal else pixels.T, windows)
        return view, pixels, coverage

    def _share(self, view: Viewport, whole: PrintCoverage, first: _WordInk) -> float:
        return whole.share(self._windows(view, first, self._boxes, 2))

    @staticmethod
    def _windows(
        view: Viewport, first: _WordInk, boxes: Sequence[Box], margin: int = 0
    ) -> list[Window]:
        """The boxes as slices of pixels that are turned so that `first` runs across."""
        windows = [view.window(box, margin) for box in boxes]
        return windows if first.word.horizontal else [(across, down) for down, across in windows]


def _missing(line: list[_WordInk], *, exact: bool) -> Iterator[_WordInk]:
    worded = [sample for sample in line if _letters(sample.word)]
    share = fmean([sample.printed for sample in worded]) if worded else 0.0
    for sample in line:
        # Some OCR places only its lines, so a word may lie beside its print. A dash has little.
        excused = share >= 0.5 and not (exact and _letters(sample.word) > 1)
        if not sample.printed and (sample.black or not excused):
            yield sample


def _sample(word: GlyphWord, view: Viewport, pixels: Pixels) -> _WordInk:
    box = word.box
    area = pixels[view.window(_with_slack(word, box))]
    if not area.size:
        return _WordInk(word, box)
    # All but the strokes comes from the histogram: each call to NumPy costs more than its work.
    counts = np.bincount(area.ravel(), minlength=256)
    below, sums, squares = (counts * _POWERS).cumsum(axis=1)
    size = area.size
    darkest, background, lightest = below.searchsorted((0, size // 2, size - 1), "right").tolist()
    reach = max(CONTRAST, max(background - darkest, lightest - background) // 2)
    ink = (abs(_POWERS[1] - background) > reach).take(area if word.horizontal else area.T)
    strokes = sorted((ink[:, 1:] != ink[:, :-1]).sum(axis=1).tolist())[-2:][0] / 2
    if strokes < max(0.5, STROKES * _letters(word)):
        return _WordInk(word, box, black=background < BLACK)
    total = int(sums[-1])
    mean = total / size
    dark, dark_total = int(below[int(mean)]), int(sums[int(mean)])
    share, apart = dark / size, (total - dark_total) / (size - dark) - dark_total / dark
    variance = int(squares[-1]) / size - mean**2
    return _WordInk(word, box, True, two_toned=share * (1 - share) * apart**2 / variance)


def _blank_gaps(samples: Sequence[_WordInk], view: Viewport, pixels: Pixels) -> Iterator[bool]:
    """For each space between two words, whether the print has one there too."""
    for before, after in pairwise(samples):
        horizontal = before.word.horizontal
        a, b = (_along(sample.box, horizontal) for sample in (before, after))
        start, end = min(a.x1, b.x1), max(a.x0, b.x0)
        if _share_line(before, after) and GAP[0] < (end - start) / a.height < GAP[1]:
            middle, reach = (start + end) / 2, (end - start) / 8
            gap = Box(middle - reach, a.y0, middle + reach, a.y1)
            area = pixels[view.window(_along(gap, horizontal))]
            around = pixels[view.window(before.box)]
            if area.size and around.size:
                yield bool(np.ptp(area) < np.ptp(around) / 2)


def _blank_ends(line: Sequence[_WordInk], view: Viewport, pixels: Pixels) -> Iterator[bool]:
    """For each end of a line, whether the print ends there too."""
    horizontal, whole = line[0].word.horizontal, Box.around(sample.box for sample in line)
    box = _along(whole, horizontal)
    near, far = (share * box.height for share in END)
    for edge, way in ((box.x0, -1), (box.x1, 1)):
        strips = (sorted((edge + way * a, edge + way * b)) for a, b in ((near, far), (-2 * far, 0)))
        boxes = (Box(x0, box.y0, x1, box.y1) for x0, x1 in strips)
        outer, inner = (pixels[view.window(_along(b, horizontal))] for b in boxes)
        if outer.size and inner.size:
            yield bool(np.ptp(outer) < np.ptp(inner) / 2)


def _share_line(before: _WordInk, after: _WordInk) -> bool:
    a, b = (_along(sample.box, before.word.horizontal) for sample in (before, after))
    near = max(a.x0, b.x0) - min(a.x1, b.x1) < 2 * GAP[1] * a.height
    return near and a.y0 < (b.y0 + b.y1) / 2 < a.y1


def _picture_at(box: Box, index: GraphicIndex) -> int | None:
    pictures = ((n, index.graphics[n].box) for n in index.at(box) if index.graphics[n].is_picture)
    return max((n for n, own in pictures if own.height > STRIP and holds(own, box)), default=None)


def _letters(word: GlyphWord) -> int:
    return sum([glyph.character.isalnum() for glyph in word.glyphs])


def _height(word: GlyphWord, box: Box) -> float:
    return box.height if word.horizontal else box.width


def _with_slack(word: GlyphWord, box: Box) -> Box:
    slack = SLACK * _height(word, box)
    return grown(box, 0, slack) if word.horizontal else grown(box, slack, 0)


def _along(box: Box, horizontal: bool) -> Box:
    """Swaps a box's axes if its line runs up or down, so that x runs along the line; or back."""
    return box if horizontal else Box(box.y0, box.x0, box.y1, box.x1)
