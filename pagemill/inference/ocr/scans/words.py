"""Turns a recognized line into words, whose boxes, size and weight are measured on the ink."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from pagemill.document import Box, Run, clean_text
from pagemill.inference.ocr.scans.morphology import Pixels, glyphs_at, true_runs
from pagemill.inference.ocr.scans.text_lines import (
    Letter,
    LineReading,
    confidence_of,
    is_wide,
)
from pagemill.layout.page.elements import Word, face_styles

TALL_LETTERS = frozenset("ABCDEFGHIKLMNOPRSTUVWXYZ0123456789bdhkl")
SHORT_LETTERS = frozenset("acemnorsuvwxz")
CAP_HEIGHT, X_HEIGHT = 0.7, 0.49  # sizes, between those of Times and Arial
CJK_HEIGHT, CJK_DESCENT = 0.93, 0.13  # sizes, of a line of Hangul or Chinese
OTHER_HEIGHT = 0.95  # sizes, of a line of any other script
SAME_SIZE = 0.08  # share by which two measurements of one type differ
SAME_SIZE_ROUGHLY = 0.2  # the same, if one had few tall letters to go by
ENOUGH_LETTERS = 3
BOLD = 1.3  # times the stroke of the page's common type, for its size

SURE_GAP = 0.5  # sizes; a gap this wide separates two words even if the reader saw no space
SURE_CJK_GAP = 0.8  # sizes, in Chinese and Japanese, whose narrow letters leave wider gaps
DESCENT = 0.2  # sizes below the baseline, as layout expects

_CAPITAL_I = re.compile(r"^l(?=[A-Z]{2})")  # in a sans face, `I` and `l` are one shape

_Columns = tuple[int, int]  # columns of a line's image


class TypeMetrics(NamedTuple):
    baseline: float  # in the line's image
    size: float  # pixels
    evidence: int = 0  # how many letters the size was measured on
    bold: bool = False


def measure_type(readings: Sequence[LineReading], letter: float) -> list[TypeMetrics]:
    types = _snap_sizes([_measured(reading, letter) for reading in readings])
    strokes = [_stroke(r.line.image) / t.size for r, t in zip(readings, types, strict=True)]
    lengths = [len(reading.letters) for reading in readings]
    # The lower quartile, because a form or a table may be half bold.
    common = np.percentile(strokes, 25, weights=lengths, method="inverted_cdf") if types else 0
    return [
        type._replace(bold=bool(stroke > BOLD * common) and length > 2)
        for type, stroke, length in zip(types, strokes, lengths, strict=True)
    ]


def _measured(reading: LineReading, letter: float) -> TypeMetrics:
    ink = reading.line.ink
    glyphs = np.array(true_runs(reading.line.columns))
    if not len(glyphs):
        return TypeMetrics(0.8 * len(ink), len(ink))
    rows = np.logical_or.reduceat(ink, glyphs[:, 0], axis=1)
    tops, bottoms = rows.argmax(axis=0), len(rows) - rows[::-1].argmax(axis=0)
    letters = reading.letters
    cjk = glyphs_at(glyphs, [x for text, x, _ in letters if text.isalpha() and is_wide(text)])
    tall = glyphs_at(glyphs, [x for text, x, _ in letters if text in TALL_LETTERS])
    short = glyphs_at(glyphs, [x for text, x, _ in letters if text in SHORT_LETTERS])
    if len(cjk) > len(tall) / 3:
        top, bottom = np.percentile(tops[cjk], 10), np.percentile(bottoms[cjk], 90)
        size = float(bottom - top) / CJK_HEIGHT
        return TypeMetrics(float(bottom) - CJK_DESCENT * size, size, len(cjk) // 2)
    if tall or short:
        baseline = _typical(bottoms[tall + short])
        top, share = (tops[tall], CAP_HEIGHT) if tall else (tops[short], X_HEIGHT)
        return TypeMetrics(baseline, max(1, baseline - _typical(top)) / share, len(tall))
    height = float(bottoms.max() - tops.min())
    if height < letter:  # a dash or a bullet, which stands at about half the capitals' height
        return TypeMetrics(float(tops.min()) + height / 2 + 0.4 * letter, letter / CAP_HEIGHT)
    return TypeMetrics(_typical(bottoms), height / OTHER_HEIGHT)


def _typical(rows: Pixels) -> float:
    """Returns the median row, to a fraction of a pixel."""
    middle = np.sort(rows)[len(rows) // 2]
    return float(rows[abs(rows - middle) <= 1].mean())


def _snap_sizes(types: list[TypeMetrics]) -> list[TypeMetrics]:
    """Gives all lines of about one size the same one, beginning with the best attested."""
    logs = np.log([type.size for type in types])
    evidence = np.array([type.evidence + 0.1 for type in types])
    slack = np.where(evidence < ENOUGH_LETTERS, SAME_SIZE_ROUGHLY, SAME_SIZE)
    free = np.ones(len(types), bool)
    while free.any():
        near = abs(logs[free, None] - logs) < SAME_SIZE / 2
        peak = near[(near @ (evidence * free)).argmax()] & free
        common = np.average(logs[peak], weights=evidence[peak])
        members = free & (abs(logs - common) <= slack)
        logs[members], free = common, free & ~members
    return [
        type._replace(size=size) for type, size in zip(types, np.exp(logs).tolist(), strict=True)
    ]


def _stroke(image: Pixels) -> float:
    """Returns the mean width of the strokes: twice their area over their outline."""
    ink = (200 - image.astype(np.float32)).clip(0)
    outline = np.hypot(np.diff(ink, axis=0)[:, 1:], np.diff(ink, axis=1)[1:]).sum()
    return float(2 * ink.sum() / max(1, outline))


def to_words(
    reading: LineReading, type: TypeMetrics, points: float, strikes: Sequence[Box]
) -> list[Word]:
    """Splits a line into words with boxes in points. `points` is the size of a pixel."""
    line = reading.line
    inked = true_runs(line.columns) or [(0, line.image.shape[1])]
    gaps = [(end, start) for (_, end), (start, _) in pairwise(inked)]
    wide_gaps = [(start, end) for start, end in gaps if end - start > SURE_GAP * type.size]
    spelled = _split_words(reading.letters, wide_gaps, type.size)
    if not spelled:
        return []
    if line.horizontal:
        bottom = line.box.y0 + type.baseline + DESCENT * type.size
        spans = word_spans(spelled, inked)
        left = line.box.x0
        boxes = [Box(left + x0, bottom - type.size, left + x1, bottom) for x0, x1 in spans]
    else:  # the whole line as one word
        spelled = [list(reading.letters)]
        boxes = [line.box]
    own = [bar for bar in strikes if line.horizontal and bar.overlap(line.box) > bar.area / 4]
    struck = [(bar.x0 - line.box.x0, bar.x1 - line.box.x0) for bar in own]
    return [
        Word(
            _CAPITAL_I.sub("I", text),
            box.x0 * points,
            box.y0 * points,
            box.x1 * points,
            box.y1 * points,
            type.size * points,
            bold=type.bold,
            confidence=round(confidence_of(letters), 3),
            runs=_struck_runs(letters, struck, type.bold),
        )
        for letters, box in zip(spelled, boxes, strict=True)
        if (text := clean_text("".join(letter.text for letter in letters)))
    ]


def _struck_runs(
    letters: Sequence[Letter], struck: Sequence[tuple[float, float]], bold: bool
) -> tuple[Run, ...]:
    def is_struck(letter: Letter) -> bool:
        return any(start <= letter.x <= end for start, end in struck)

    if not any(map(is_struck, letters)):
        return ()
    face = face_styles(bold, False, False)
    return tuple(
        Run("".join(letter.text for letter in own), face | {"struck"} if gone else face)
        for gone, own in groupby(letters, is_struck)
    )


def _split_words(
    letters: tuple[Letter, ...], wide_gaps: list[_Columns], size: float
) -> list[list[Letter]]:
    words: list[list[Letter]] = [[]]
    for letter in letters:
        if not letter.text.strip():
            words.append([])
        elif words[-1] and _is_word_break(words[-1][-1], letter, wide_gaps, size):
            words.append([letter])
        else:
            words[-1].append(letter)
    return [word for word in words if word]


def _is_word_break(last: Letter, letter: Letter, wide_gaps: list[_Columns], size: float) -> bool:
    # Punctuation has space around it in Chinese, Japanese and typewriter faces.
    if not (last.text + letter.text).isalnum():
        return False
    least = SURE_CJK_GAP * size if is_wide(last.text) or is_wide(letter.text) else 0
    return any(last.x < (x0 + x1) / 2 < letter.x for x0, x1 in wide_gaps if x1 - x0 > least)


def word_spans(words: list[list[Letter]], inked: list[_Columns]) -> list[tuple[float, float]]:
    """Returns the left and right edge of each word. The words may run from right to left."""
    gaps = [(end, start) for (_, end), (start, _) in pairwise(inked)]
    places = [[letter.x for letter in word] for word in words]
    order = sorted(range(len(words)), key=lambda index: fmean(places[index]))
    edges: list[float] = [inked[0][0]]
    for before, after in pairwise(order):
        low, high = max(places[before]), min(places[after])
        between = [(x0, x1) for x0, x1 in gaps if x0 > edges[-1] and x1 > low and x0 < high]
        middle = max(edges[-1], (low + high) / 2)
        edges += max(between, key=lambda gap: gap[1] - gap[0], default=(middle, middle))
    edges.append(max(inked[-1][1], edges[-1]))
    spans = dict(zip(order, zip(edges[::2], edges[1::2], strict=True), strict=True))
    return [spans[index] for index in range(len(words))]
