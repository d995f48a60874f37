"""Measures the type of each line: baseline, size and weight."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.scans.records import Pixels, Reading, glyphs_at, stretches

TALL_LETTERS = frozenset("ABCDEFGHIKLMNOPRSTUVWXYZ0123456789bdhkl")
SHORT_LETTERS = frozenset("acemnorsuvwxz")
CAP_HEIGHT, X_HEIGHT = 0.7, 0.49  # sizes, between those of Times and Arial
SQUARE_HEIGHT, SQUARE_DESCENT = 0.93, 0.13  # sizes, of a line of Hangul or Chinese
OTHER_HEIGHT = 0.95  # sizes, of a line of any other script
SAME_SIZE = 0.08  # share by which two measurements of one type differ
SAME_SIZE_ROUGHLY = 0.2  # likewise, if one had few tall letters to go by
ENOUGH_LETTERS = 3
BOLD = 1.3  # times the stroke of the page's common type, for its size


class Type(NamedTuple):
    baseline: float  # in the line's image
    size: float  # pixels
    evidence: int = 0  # how many letters the size was measured on
    bold: bool = False


def is_wide(text: str) -> bool:
    return unicodedata.east_asian_width(text[0]) in "WF"


def measure_type(readings: Sequence[Reading], letter: float) -> list[Type]:
    types = _steadied([_measured(reading, letter) for reading in readings])
    strokes = [_stroke(r.line.image) / t.size for r, t in zip(readings, types, strict=True)]
    lengths = [len(reading.letters) for reading in readings]
    # The lower quartile, because a form or a table may be half bold.
    common = np.percentile(strokes, 25, weights=lengths, method="inverted_cdf") if types else 0
    return [
        type._replace(bold=bool(stroke > BOLD * common) and length > 2)
        for type, stroke, length in zip(types, strokes, lengths, strict=True)
    ]


def _measured(reading: Reading, letter: float) -> Type:
    ink = reading.line.ink
    glyphs = np.array(stretches(reading.line.columns))
    if not len(glyphs):
        return Type(0.8 * len(ink), len(ink))
    rows = np.logical_or.reduceat(ink, glyphs[:, 0], axis=1)
    tops, bottoms = rows.argmax(axis=0), len(rows) - rows[::-1].argmax(axis=0)
    letters = reading.letters
    square = glyphs_at(glyphs, [x for text, x, _ in letters if text.isalpha() and is_wide(text)])
    tall = glyphs_at(glyphs, [x for text, x, _ in letters if text in TALL_LETTERS])
    short = glyphs_at(glyphs, [x for text, x, _ in letters if text in SHORT_LETTERS])
    if len(square) > len(tall) / 3:
        top, bottom = np.percentile(tops[square], 10), np.percentile(bottoms[square], 90)
        size = float(bottom - top) / SQUARE_HEIGHT
        return Type(float(bottom) - SQUARE_DESCENT * size, size, len(square) // 2)
    if tall or short:
        baseline = _typical(bottoms[tall + short])
        top, share = (tops[tall], CAP_HEIGHT) if tall else (tops[short], X_HEIGHT)
        return Type(baseline, max(1, baseline - _typical(top)) / share, len(tall))
    height = float(bottoms.max() - tops.min())
    if height < letter:  # a dash or a bullet, which stands at about half the capitals' height
        return Type(float(tops.min()) + height / 2 + 0.4 * letter, letter / CAP_HEIGHT)
    return Type(_typical(bottoms), height / OTHER_HEIGHT)


def _typical(rows: Pixels) -> float:
    """The median, to a fraction of a pixel."""
    middle = np.sort(rows)[len(rows) // 2]
    return float(rows[abs(rows - middle) <= 1].mean())


def _steadied(types: list[Type]) -> list[Type]:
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
    """The mean width of the strokes: twice their area over their outline."""
    ink = (200 - image.astype(np.float32)).clip(0)
    outline = np.hypot(np.diff(ink, axis=0)[:, 1:], np.diff(ink, axis=1)[1:]).sum()
    return float(2 * ink.sum() / max(1, outline))
