"""Tells which letters an unmapped glyph joins, from its shape and from the words that it is in."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from pagemill.formats.pdf.characters.font_programs import Glyph

# Each with the letters around it, which is written `_`, that no language has.
_LIGATURES = {
    letters: re.compile(never)
    for letters, never in {
        "fi": "_i|f_",
        "fl": "_[^aeiouyà-ÿ ]|f_",
        "ff": " _",
        "ffi": " _|_i",
        "ffl": " _|_[^aeiouyà-ÿ ]",
        "ft": " _",
        "ti": "_i",
        "tt": " _",
        "tti": " _|_i",
        "tf": " _|_[^aeioulr]",
        "Th": "[^ -]_",
    }.items()
}
# These differ in few pixels, and a subset may lack the i or the l to compare with.
_TWINS = {"fi": "fl", "fl": "fi", "ffi": "ffl", "ffl": "ffi"}
_LOOKALIKES = "abdehkmnuñüßAHMRU"  # a font may lose any letter, and these are like ligatures

EM = 40  # pixels
WIDTHS = (0.85, 1.2)  # of its letters' widths, between which a ligature's lies
REACH = 2  # pixels by which a stroke moves when its letter is joined
STRAY = 0.09  # of the ink of two pictures of the same letters, that is out of reach of the other
STAND_IN = 0.35  # the weight of the differences in an f that comes from another font
AHEAD = 0.01  # by which the best spelling must differ less than the next
COMMON = 0.02  # in favour of fi, fl, ff, ffi and ffl, which nearly every font has
STEM = (0.25, 0.64)  # ems above the baseline; the gap under an i's dot lies between them
BREAK = 0.1  # ems by which the right edge falls back at that gap
_CANVAS = (3 * EM // 2, 2 * EM)
_BASELINE, _LEFT = 9 * EM // 8, EM // 3

Picture = NDArray[np.float32]
Letters = Callable[[str], Glyph | None]


def ligature_letters(glyph: Glyph, own_letter: Letters, neighbours: Sequence[str]) -> str | None:
    """The letters, or None unless it is plainly one ligature.

    `own_letter` finds a letter in the glyph's font. `neighbours` has the letter before and after
    each use of it, such as `i_c`, with a space for the edge of a word.
    """
    width, picture = glyph.advance, _picture([glyph], glyph.advance)
    if not picture.any():
        return None
    stand_in = _likest_font(own_letter)
    possible = [own for own, never in _LIGATURES.items() if not any(map(never.search, neighbours))]
    found = []
    for text in (*possible, *_LOOKALIKES):
        letters = [own_letter(letter) or _letter_of(stand_in, letter) for letter in text]
        if WIDTHS[0] < width / (sum(letter.advance for letter in letters) or 1) < WIDTHS[1]:
            weights = np.ones(_CANVAS[1], np.float32)
            if text[0] == "f" and not own_letter("f"):
                end = width if text[-1] == "f" else width - letters[-1].advance
                weights[: _LEFT + int(end * EM) + REACH] = STAND_IN
            stray, unlike = _difference(picture, _picture(letters, width), weights)
            is_common = text in ("fi", "fl", "ff", "ffi", "ffl")
            found.append((stray + unlike - COMMON * is_common, stray, text))
    found.sort()
    if not found:
        return None
    score, stray, text = found[0]
    twin = _TWINS.get(text)
    if any(other - score < AHEAD and own != twin for other, _, own in found[1:]):
        return None
    if twin in possible and _ends_in_ascender(picture) != text.endswith("l"):
        text = twin or text
    return text if len(text) > 1 and stray < STRAY else None


def _ends_in_ascender(picture: Picture) -> bool:
    """Whether the last stem is unbroken. An i's dot may join the f, but not its own stem."""
    low, high = (_BASELINE - round(height * EM) for height in STEM)
    ends = [np.flatnonzero(row > 0.6).max(initial=0) for row in picture[high:low]]
    return bool(min(ends) > ends[-1] - BREAK * EM)


def _letter_of(font: pymupdf.Font, letter: str) -> Glyph:
    return Glyph(font.this, font.has_glyph(ord(letter)))


@cache
def _standard_fonts() -> list[pymupdf.Font]:
    names = ("tiro", "helv", "tibo", "hebo", "tiit", "heit", "tibi", "hebi")
    return [pymupdf.Font(name) for name in names]


def _likest_font(own_letter: Letters) -> pymupdf.Font:
    """A font to stand in for letters that a subset lacks, as it often lacks a lone f."""
    known = [(letter, glyph) for letter in "lirtn" if (glyph := own_letter(letter))][:3]
    pictures = [_picture([glyph], glyph.advance) for _, glyph in known]

    def unlikeness(font: pymupdf.Font) -> float:
        return sum(
            sum(_difference(picture, _picture([_letter_of(font, letter)], glyph.advance)))
            for (letter, glyph), picture in zip(known, pictures, strict=True)
        )

    return min(_standard_fonts(), key=unlikeness)


def _difference(one: Picture, other: Picture, weights: Picture | int = 1) -> tuple[float, float]:
    """The share of the ink that is far from the other's, and the share that differs at all."""
    stray = ((one * (1 - _spread(other)) + other * (1 - _spread(one))) * weights).sum()
    unlike = (np.square(one - other) * weights).sum() / 2
    ink = min(one.sum(), other.sum()) or 1
    return float(stray / ink), float(unlike / ink)


def _spread(picture: Picture) -> Picture:
    spread = np.minimum(1, 2 * picture)
    for _ in range(REACH):
        spread[:, 1:] = np.maximum(spread[:, 1:], spread[:, :-1])
        spread[:, :-1] = np.maximum(spread[:, :-1], spread[:, 1:])
    spread[1:] = np.maximum(spread[1:], spread[:-1])
    spread[:-1] = np.maximum(spread[:-1], spread[1:])
    return spread


def _picture(glyphs: Sequence[Glyph], width: float) -> Picture:
    """The glyphs side by side in so many ems."""
    canvas = np.zeros(_CANVAS, np.float32)
    excess = (sum(glyph.advance for glyph in glyphs) - width) / max(1, len(glyphs) - 1)
    x = 0.0
    for glyph in glyphs:
        _draw(canvas, glyph, _LEFT + x * EM)
        x += glyph.advance - excess
    return canvas / np.float32(255)


def _draw(canvas: Picture, glyph: Glyph, x: float) -> None:
    height, width = _CANVAS
    place = mupdf.FzMatrix(EM, 0, 0, -EM, x % 1, 0)
    bounds = mupdf.fz_bound_glyph(glyph.font, glyph.number, place)
    if max(bounds.x1 - bounds.x0, bounds.y1 - bounds.y0) > 10 * EM:
        return
    whole = mupdf.FzIrect(-width, -height, width, height)
    ink = mupdf.fz_render_glyph_pixmap(glyph.font, glyph.number, place, whole, 8)
    if not ink.m_internal or ink.n() != 1:
        return
    left, top, across, down = ink.x() + int(x), ink.y() + _BASELINE, ink.w(), ink.h()
    if across and down and 0 <= left <= width - across and 0 <= top <= height - down:
        pixels = np.frombuffer(ink.fz_pixmap_samples_memoryview(), np.uint8).reshape(down, -1)
        area = canvas[top : top + down, left : left + across]
        np.maximum(area, pixels[:, :across], out=area)
