"""Notices letters that the reader lacks, in an alphabet that it knows in part.

It passes over such a letter or guesses at it, wherever it stands. A blot is another matter: it has
no twin on the page, and looks most like a letter that was read well.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from pagemill.inference.ocr.scans.records import (
    SURE,
    Letter,
    Line,
    Pixels,
    Reading,
    glyphs_at,
    stretches,
)
from pagemill.inference.ocr.scans.type import is_wide

# In line heights.
GLYPH = 0.3  # anything lower is a dot or a dash
WIDTHS = (0.2, 0.8)  # of one letter; less is a broken one's stem, more is several that touch
IN_WORD = 0.18  # between two letters
SHORTEST = 2.0  # of a line

GUESSED = 0.85  # confidence
AWAY = 0.7  # of the usual step between letters; a glyph so far from any was passed over
TWIN = 0.8  # correlation
AS_CLOSE = 0.02  # likewise; now and then it is sure of a wrong guess at a twin
MOST_COMPARED = 1000  # glyphs
FEWEST = 5  # unknown letters on a page
IN_LINE = 0.03  # of a line's characters


class _Glyph(NamedTuple):
    reading: Reading
    shape: Pixels  # a unit vector
    missed: bool


def glyphs_of(line: Line) -> list[tuple[int, int]]:
    inked = stretches(line.columns)
    if not inked:
        return []
    heights = np.logical_or.reduceat(line.ink, [start for start, _ in inked], axis=1).sum(axis=0)
    return list(compress(inked, heights > GLYPH * len(line.ink)))


def unknown_letters(readings: Sequence[Reading]) -> Counter[Reading]:
    """How many each line has."""
    lines = [r for r in readings if r.line.length > SHORTEST and not any(map(is_wide, r.text))]
    glyphs = [glyph for reading in lines for glyph in _glyphs(reading)]
    missed = np.flatnonzero([glyph.missed for glyph in glyphs])[:MOST_COMPARED]
    if len(missed) < FEWEST:
        return Counter()
    shapes = np.array([glyph.shape for glyph in glyphs])
    likeness = shapes[missed] @ shapes.T
    likeness[np.arange(len(missed)), missed] = -1
    unknown = Counter(
        glyphs[index].reading
        for index, row in zip(missed, likeness, strict=True)
        if row[missed].max() > max(TWIN, row.max() - AS_CLOSE)
    )
    dense = sum(n for reading, n in unknown.items() if n > max(1, IN_LINE * len(reading.text)))
    scattered = unknown.total() > IN_LINE / 2 * sum(len(reading.text) for reading in lines)
    return unknown if (unknown.total() if scattered else dense) >= FEWEST else Counter()


def passed_over(reading: Reading) -> float:
    """The share of its glyphs."""
    letters, places = _letters(reading), glyphs_of(reading.line)
    return float(_far_from(letters, places).mean()) if len(letters) > 1 and places else 0.0


def _letters(reading: Reading) -> list[Letter]:
    return [letter for letter in reading.letters if letter.text != " "]


def _far_from(letters: list[Letter], places: list[tuple[int, int]]) -> Pixels:
    xs = np.array([letter.x for letter in letters])[:, None]
    starts, ends = np.array(places).T
    step = np.median(np.diff(xs, axis=0))
    inside = ((starts <= xs) & (xs <= ends)).any(axis=0)
    return np.asarray(~inside & (abs(xs - (starts + ends) / 2).min(axis=0) > AWAY * step))


def _glyphs(reading: Reading) -> Iterator[_Glyph]:
    """Those that are one letter each. A missed one counts only in a word with a sure letter."""
    line, letters, places = reading.line, _letters(reading), glyphs_of(reading.line)
    if len(letters) < 2 or not places:
        return
    height, far = len(line.image), _far_from(letters, places)
    own: list[list[Letter]] = [[] for _ in places]
    for letter, at in zip(
        letters, glyphs_at(np.array(places), [x for _, x, _ in letters]), strict=True
    ):
        own[at].append(letter)
    spaces = (b[0] - a[1] >= IN_WORD * height for a, b in pairwise(places))
    word_of = list(accumulate(spaces, initial=0))
    words = {
        word_of[index]
        for index, each in enumerate(own)
        if any(text.isalpha() and chance > SURE for text, _, chance in each)
    }
    for index, (start, end) in enumerate(places):
        single = len(own[index]) == 1 or far[index]
        if not single or not WIDTHS[0] * height <= end - start <= WIDTHS[1] * height:
            continue
        missed = not own[index] or own[index][0].confidence < GUESSED
        if word_of[index] in words or not missed:
            yield _Glyph(reading, _shape(line, start, end), missed)


def _shape(line: Line, start: int, end: int) -> Pixels:
    rows = np.flatnonzero(line.ink[:, start:end].any(axis=1))
    glyph = line.image[rows[0] : rows[-1] + 1, start:end]
    small = cv2.resize(glyph, (10, 14), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    small -= small.mean()
    return np.asarray(small / max(1.0, float(np.linalg.norm(small))))
