"""Compares ordinary text with a picture of it that is drawn over it, letter by letter."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pagemill.formats.pdf.hiding.contrast import Pixels, View
from pagemill.formats.pdf.hiding.texts import Text, Word

SHIFT = 2  # pixels; type is set on whole ones, in the picture and here
# Correlations of a word's worst letter with the picture.
ALIKE = 0.87  # four words in five reach it if the picture was made of this text
DOUBTFUL = 0.82  # an 8 reaches nearly as much with a 3
OTHER = 0.6


class Likeness(NamedTuple):
    other: list[Word]  # the picture shows something else in their place
    doubtful: list[Word]


def compare_letters(words: Sequence[Word], view: View, pixels: Pixels) -> Likeness | None:
    """None if the picture has other type, or is a scan, so that only reading it can tell."""
    glyphs: dict[Text, set[int]] = defaultdict(set)
    for word in words:
        glyphs[word.source].update(glyph.number for glyph in word.glyphs)
    ink, shown = _blurred(view.ink(glyphs)), np.pad(_blurred(pixels), SHIFT, mode="edge")
    scores = [_worst(word, view, ink, shown) for word in words]
    if sorted(scores)[len(scores) // 5] < ALIKE:
        return None
    scored = list(zip(words, scores, strict=True))
    return Likeness(
        [word for word, score in scored if score < OTHER],
        [word for word, score in scored if OTHER <= score < DOUBTFUL],
    )


def _worst(word: Word, view: View, ink: Pixels, shown: Pixels) -> float:
    windows = (view.window(g.box, 1) for g in word.glyphs if g.character.isalnum() and g.box.area)
    return min((_correlation(ink, shown, *window) for window in windows), default=1.0)


def _correlation(ink: Pixels, shown: Pixels, rows: slice, columns: slice) -> float:
    """The best one nearby. `shown` has a margin of `SHIFT`."""
    glyph = ink[rows, columns].astype(np.float32)
    if not glyph.size:
        return 1.0
    area = shown[rows.start : rows.stop + 2 * SHIFT, columns.start : columns.stop + 2 * SHIFT]
    places = sliding_window_view(area, glyph.shape).reshape(-1, glyph.size).astype(np.float32)
    places -= places.mean(axis=1, keepdims=True)
    own = glyph.ravel() - glyph.mean()
    spread = np.sqrt((places * places).sum(axis=1) * (own @ own))
    return float((abs(places @ own) / (spread + 1e-9)).max())


def _blurred(pixels: Pixels) -> Pixels:
    """A picture has its own grid of pixels, which moves every edge a little."""
    wide = np.pad(pixels, 1, mode="edge").astype(np.uint16)
    rows = wide[:-2] + wide[1:-1] + wide[2:]
    return np.asarray(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:])
