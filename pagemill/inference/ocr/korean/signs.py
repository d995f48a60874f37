"""Settles what stands between two syllables, where a recognizer has little context to go by."""

from collections.abc import Iterator, Sequence

import numpy as np

from pagemill.inference.ocr.korean.syllables import DOT, ink_height, is_hangul
from pagemill.inference.ocr.scans.morphology import glyphs_at, true_runs
from pagemill.inference.ocr.scans.text_lines import SURE, Letter, LineImage

# In pitches.
SPLINTER = 0.35  # narrower ink that no recognizer saw a letter in is a syllable's
BRACKET = 0.45  # no wider
CAPITAL = 0.73  # the usual height of one
DOT_WIDTH, TAIL = 0.22, 0.19  # a comma is taller than a full stop can be
OFF_MIDDLE = 0.17  # from the middle of the line, beyond which a dot is low or high
SMALL = 0.86  # of the capitals' height; a lower letter is a small one

_CASELESS = frozenset("cosuvwxzCOSUVWXZ")  # of one shape in both cases
_CAPITALS = frozenset("ABDEFGHKLMNRTYbdhk0123456789")
_DOTS = frozenset(".,·-;:•、'")
# Tesseract has few signs, and writes the lone jamo that look like them.
_SIGNS = str.maketrans("ㅡㆍㅣㅁㅇ", "—·|□○")


def settled(
    line: LineImage,
    span: tuple[int, int],
    letters: Sequence[Letter],
    first: Sequence[Letter],
    pitch: float,
) -> Sequence[Letter]:
    """Chooses between the default recognizer's `letters` and the Hangul recognizer's `first`."""
    start, end = span
    glyphs = [(start + x0, start + x1) for x0, x1 in true_runs(line.columns[start:end])]
    others = [one for one in first if one.text != " " and not is_hangul(one.text)]
    sure = bool(letters) and min(one.confidence for one in letters) >= SURE
    lone = len(glyphs) == 1 or end - start < BRACKET * pitch
    if lone and len(letters) < 2 and not any(_dot(line, glyph, pitch) for glyph in glyphs):
        if len(others) == 1 and others[0].confidence >= SURE - 0.1:
            text, narrow = others[0].text.translate(_SIGNS), end - start < BRACKET * pitch
            if not sure or (narrow and text in "()\"'"):
                return [Letter(text, (start + end) / 2, others[0].confidence)]
        if not others and not sure and end - start < SPLINTER * pitch:
            return ()
    return _in_case(
        line, glyphs, sorted(_with_dots(line, glyphs, letters, pitch), key=lambda c: c.x)
    )


def capital_height(
    line: LineImage, letters: Sequence[Letter], besides: tuple[int, int], pitch: float
) -> float:
    """Measures the capitals and digits that lie outside a stretch of the line."""
    glyphs = true_runs(line.columns)
    xs = [c.x for c in letters if c.text in _CAPITALS and not besides[0] <= c.x < besides[1]]
    if not xs:
        return CAPITAL * pitch
    return float(np.median([ink_height(line, *glyphs[i]) for i in glyphs_at(np.array(glyphs), xs)]))


def _dot(line: LineImage, glyph: tuple[int, int], pitch: float) -> str | None:
    """Names a full stop, comma, colon or middle dot by its shape and height."""
    width, height = glyph[1] - glyph[0], ink_height(line, *glyph)
    parts = [y1 - y0 for y0, y1 in true_runs(line.ink[:, slice(*glyph)].max(axis=1))]
    if len(parts) == 2 and max(width, *parts) < TAIL * pitch and height > DOT * pitch:
        return ":"
    if width > DOT_WIDTH * pitch or not 1 < height < 1.2 * DOT * pitch or width > 1.5 * height:
        return None
    below = (line.ink[:, slice(*glyph)].nonzero()[0].mean() - len(line.ink) / 2) / pitch
    tailed = height > TAIL * pitch and height > 1.3 * width
    if below > OFF_MIDDLE:
        return "," if tailed else "."
    return "·" if below > -OFF_MIDDLE and not tailed else None


def _with_dots(
    line: LineImage, glyphs: list[tuple[int, int]], letters: Sequence[Letter], pitch: float
) -> Iterator[Letter]:
    """Mends the dots at either end, which a recognizer often skips, and the middle dots."""
    rest = list(letters)
    for glyph in glyphs:
        text, middle = _dot(line, glyph, pitch), sum(glyph) / 2
        if text and (text == "·" or glyph in (glyphs[0], glyphs[-1])):
            near = [one for one in rest if one.text in _DOTS and abs(one.x - middle) < pitch / 2]
            if len(glyphs) == 1:
                rest = []
            elif near:
                rest.remove(old := min(near, key=lambda one: abs(one.x - middle)))
                text = (
                    old.text if {old.text, text} == {".", ","} and old.confidence > SURE else text
                )
                middle = old.x
            yield Letter(text, middle, SURE)
    yield from rest


def _in_case(line: LineImage, glyphs: list[tuple[int, int]], letters: list[Letter]) -> list[Letter]:
    """Tells `v` from `V` by its height."""
    if not any(one.text in _CASELESS for one in letters):
        return letters
    nearest = glyphs_at(np.array(glyphs), [one.x for one in letters])
    heights = np.array([ink_height(line, *glyphs[at]) for at in nearest])
    tall = [height for one, height in zip(letters, heights, strict=True) if one.text in _CAPITALS]
    if not tall:
        return letters
    cased = []
    for one, height, at in zip(letters, heights / np.median(tall), nearest, strict=True):
        if one.text in _CASELESS and height > 0.6 and (height < SMALL or nearest.count(at) == 1):
            one = one._replace(text=one.text.lower() if height < SMALL else one.text.upper())
        cased.append(one)
    return cased
