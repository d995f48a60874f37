"""Drops what the recognizer made of specks and drawings, and names lone bullets and dashes."""

from dataclasses import replace

import numpy as np

from pagemill.inference.ocr.scans.morphology import Pixels
from pagemill.inference.ocr.scans.text_lines import (
    SURE,
    Letter,
    LineReading,
    confidence_of,
    is_wide,
)

KEPT = 0.6  # mean confidence below which a line is noise
KEPT_ALONE = 0.75  # the same for one or two letters, which any speck resembles
WORD = (0.98, 0.95, 0.9, 0.8, 0.8)  # the confidence of a word of 1, 2, 3... letters; CJK count two
BULLET = (0.25, 0.9)  # letters across
SOLID = 0.7  # of its box; a disc covers 0.79
STROKES = frozenset("1Il|")
TICK = 0.6  # letters; a lone stroke that is lower marks a chart's axis
HYPHEN = 0.55  # letters; a dash or a minus sign is longer
PLUS = (0.4, 1.05)  # letters across
BY_SHAPE = 0.97  # the confidence of a sign that is named by its shape
ZERO = 0.78  # width over height; a zero is narrower, the letter O wider

# What the recognizer takes a lone sign for. The Han characters are larger.
_SIGNS = {"十": "+", "一": "–", "土": "±", "士": "±", "二": "="}


def without_noise(readings: list[LineReading], letter: float) -> list[LineReading]:
    cjk_page = any(len(r.text) > 1 and r.confidence >= SURE and _has_cjk(r) for r in readings)
    named = [_by_shape(reading, letter) for reading in readings]
    if not cjk_page:
        named = [_without_strays(reading) for reading in named]
    kept = [reading for reading in named if _believable(reading, cjk_page)]
    kept = [reading for reading in kept if not _is_tick(reading, letter)]
    # Dashes, dots and stray letters, with no word anywhere, are a photograph's or a drawing's.
    alone = len(kept) == len(readings)
    return kept if any(_is_word(reading, alone) for reading in kept) else []


def _is_word(reading: LineReading, alone: bool) -> bool:
    """The fewer its letters, the surer it must be. One letter counts only with no noise around."""
    letters = [one for one in reading.letters if one.text.isalnum()]
    count = sum(1 + is_wide(one.text) for one in letters)
    if len(letters) < (1 if alone else 2):
        return False
    return count > len(WORD) or confidence_of(letters) >= WORD[count - 1]


def _has_cjk(reading: LineReading) -> bool:
    return any(map(is_wide, reading.text))


def _without_strays(reading: LineReading) -> LineReading:
    """Drops unsure CJK characters among other letters: they are signs such as asterisks."""
    kept = tuple(one for one in reading.letters if one.confidence >= SURE or not is_wide(one.text))
    return replace(reading, letters=kept) if len(kept) > len(reading.letters) / 2 else reading


def _is_tick(reading: LineReading, letter: float) -> bool:
    return reading.text in STROKES and reading.line.ink.any(axis=1).sum() < TICK * letter


def _believable(reading: LineReading, cjk_page: bool) -> bool:
    signs = set(reading.text) - {" "}
    if len(reading.text) > 2 and (len(signs) > 1 or not _has_cjk(reading)):
        return reading.confidence >= KEPT
    # Among 16,000 Chinese characters there is one for every icon, and for each of a row of stars.
    return reading.confidence >= KEPT_ALONE and (cjk_page or not _has_cjk(reading))


def _by_shape(reading: LineReading, letter: float) -> LineReading:
    """Names a lone glyph by its shape, since it gives the recognizer no context."""
    ink = reading.line.ink
    if len(reading.text) > 1 or not ink.any():
        return reading
    rows, columns = ink.nonzero()
    height, width = rows.max() - rows.min() + 1, columns.max() - columns.min() + 1
    solid = len(rows) > SOLID * width * height
    middle = float(columns.mean())
    if _is_plus(ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1], letter):
        return replace(reading, letters=(Letter("+", middle, BY_SHAPE),))
    if solid and BULLET[0] * letter < min(width, height) <= max(width, height) < BULLET[1] * letter:
        text = "•" if width < 1.5 * height and height < 1.5 * width else None
    elif solid and 2.5 * height < width < 2 * letter:
        text = "–"
    else:
        text = "0" if reading.text in ("O", "o", "0") and width < ZERO * height else None
    if width < PLUS[1] * letter or height < BULLET[0] * letter:
        text = text or _SIGNS.get(reading.text)
    if (
        (solid or text == "–")
        and 1.5 * height <= width < HYPHEN * letter
        and height < BULLET[0] * letter
    ):
        text = "-"
    return replace(reading, letters=(Letter(text, middle, BY_SHAPE),)) if text else reading


def _is_plus(glyph: Pixels, letter: float) -> bool:
    """Tells two thin strokes that cross in their middles. The Han 十 is larger than a capital."""
    short, long = sorted(glyph.shape)
    if not PLUS[0] * letter < short <= long < min(PLUS[1] * letter, 1.3 * short):
        return False
    across, down = (np.flatnonzero(glyph.mean(axis=axis) > 0.8) for axis in (1, 0))
    if not (0 < len(across) < short / 3 and 0 < len(down) < short / 3):
        return False
    off = abs(np.array([across.mean(), down.mean()]) + 0.5 - np.array(glyph.shape) / 2)
    rest = np.delete(np.delete(glyph, across, axis=0), down, axis=1)
    return bool(
        off.max() < short / 8
        and rest.mean() < 0.25
        and not glyph[:: len(glyph) - 1, :: glyph.shape[1] - 1].any()
    )
