"""Finds the tick boxes of a form by their shape: a recognizer skips them, or takes them for O."""

from typing import NamedTuple

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask, window
from pagemill.inference.ocr.scans.table_rules import FAINT_INK
from pagemill.inference.ocr.scans.text_lines import (
    INK,
    SURE,
    Letter,
    LineImage,
    LineReader,
    LineReading,
)
from pagemill.layout.geometry import grown

EMPTY, TICKED, FILLED = "☐", "☒", "■"

SIDES = (0.55, 2.9)  # letters; anything longer is a table's rule
SMALLEST = 11  # pixels; with fewer, a circle has corners
SMALL = 0.85  # letters; the ㅁ of the common type is smaller
OBLONG = 1.22  # the longer side over the shorter, at most
STRAIGHT = 0.9  # of each side is inked
BULGE = 0.4  # of a side has ink just outside it, at most; a bowl has more, as in `d`
OVERSHOOT = 2.2  # sides that a box and its tick measure together
MARKED = 0.06  # of the inside is inked; less is a speck
# In sides of the box.
STROKE = 0.2  # its line is thinner
CLEAR, CLEAR_OF_SMALL = 0.28, 0.55  # above and below it; the ㅁ of a syllable has strokes nearer
TIGHT = 0.45  # to a glyph beside it, with which it may form a word
VOWEL, TO_VOWEL = 0.2, 0.8  # by which the stem of 마 or 민 goes on below its ㅁ, and lies from it
SAME_SIZE = (0.8, 1.45)  # in many faces, ■ is larger than □
IN_LIST = 8  # down to the next box of a list, at most
SOLID = 0.85  # of a filled box is dark; a disc covers 0.79 of its square


class TickBox(NamedTuple):
    box: Box
    ink: Box  # with a tick that overshoots it
    text: str

    def as_reading(self, letter: float) -> LineReading:
        """A line of its own, as tall as the common type."""
        middle = (self.box.y0 + self.box.y1) / 2
        place = Box(self.box.x0, middle - letter / 2, self.box.x1, middle + letter / 2)
        image = np.zeros((int(letter) - 1, round(place.width)), np.uint8)
        image[1:-1, 1:-1] = 255
        return LineReading(LineImage(place, image), (Letter(self.text, place.width / 2, 1),))


def find_tick_boxes(grey: Pixels, flat: Pixels, letter: float, reader: LineReader) -> list[TickBox]:
    ink = as_mask(flat < FAINT_INK)
    least = 0.8 * SIDES[0] * letter
    rows, columns = morphology.opened(ink, least, 1), morphology.opened(ink, 1, least)
    labels, stats = morphology.blobs(ink)
    crossings = cv2.findContours(
        cv2.min(rows, columns), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    xs, ys = np.array([outline[0, 0] for outline in crossings], int).reshape(-1, 2).T
    corners = np.bincount(labels[ys, xs], minlength=len(stats) + 1)[1:]
    short, long = stats[:, 2:4].min(axis=1), stats[:, 2:4].max(axis=1)
    likely = (corners >= 3) & (short >= SIDES[0] * letter) & (long < OVERSHOOT * short)
    found = []
    for index in np.flatnonzero(likely & (long < OVERSHOOT * SIDES[1] * letter)).tolist():
        x, y, width, height, _ = stats[index].tolist()
        whole = Box(x, y, x + width, y + height)
        square = _square(labels[window(whole)] == index + 1, flat[window(whole)] < INK, letter)
        if square is not None:
            box = Box(x + square.x0, y + square.y0, x + square.x1, y + square.y1)
            if text := _state(grey, flat, box, whole):
                found.append(TickBox(box, whole, text))
    if not found:
        return []
    others = flat < INK
    for one in found:
        others[window(one.ink)] = False
    found = _without_han(
        [one for one in found if not _in_letter(others, one, letter)], flat, reader
    )
    outlined = [one for one in found if one.text != FILLED]
    return outlined + _filled(grey, [one.box for one in found if one.text == EMPTY], outlined)


def _square(blob: Pixels, dark: Pixels, letter: float) -> Box | None:
    """Returns the square that four straight lines of a blob form, corners included."""
    least = max(0.9 * SIDES[0] * letter, 0.55 * min(blob.shape))
    ys = np.flatnonzero(morphology.opened(as_mask(blob), least, 1).any(axis=1))
    xs = np.flatnonzero(morphology.opened(as_mask(blob), 1, least).any(axis=0))
    if not len(xs) or not len(ys):
        return None
    inside = blob[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]
    short, long = sorted(inside.shape)
    if (
        not max(SMALLEST, SIDES[0] * letter)
        <= short
        <= long
        <= min(OBLONG * short, SIDES[1] * letter)
    ):
        return None
    top, left = ys[0] + 2, xs[0] + 2
    ring = np.pad(blob & dark, 2)[top - 1 : ys[-1] + 4, left - 1 : xs[-1] + 4]
    if max(np.rot90(ring, k)[0].mean() for k in range(4)) > BULGE:
        return None
    sides = [np.rot90(inside, k)[:2].max(axis=0) for k in range(4)]
    if all(side.mean() >= STRAIGHT and side[:2].any() and side[-2:].any() for side in sides):
        return Box(int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1)
    return None


def _state(grey: Pixels, flat: Pixels, box: Box, whole: Box) -> str | None:
    """Returns None for what has bars or a stem, as 田, 日 and the cells of a small grid do."""
    edge = max(3, STROKE * box.width)
    inside = flat[window(grown(box, -edge, -edge))] < INK
    if inside.size < 9:
        return None
    if (grey[window(box)] < _half_tone(grey, box)).mean() > SOLID:  # `flat` has only its outline
        return FILLED
    if inside.mean() < MARKED:  # the sides of 口 go on below it
        return EMPTY if whole.height <= box.height + 1 and whole.width <= box.width + 2 else None
    barred = inside.all(axis=0).any() or inside.all(axis=1).any()
    return None if barred and inside.mean() < 0.6 else TICKED


def _in_letter(others: Pixels, one: TickBox, letter: float) -> bool:
    """Tells a syllable's ㅁ or a word's `o` by the ink around it, which `others` holds."""
    box, side = one.ink, one.box.height
    is_small = side < SMALL * letter
    clear = (CLEAR_OF_SMALL if is_small else CLEAR) * side
    rows = window(grown(box, 0, clear))[0]
    ruled = others[rows, window(grown(box, 1.5 * side, 0))[1]].mean(axis=1) > STRAIGHT / 2
    ruled &= others[rows, window(grown(box, 4 * side, 0))[1]].mean(axis=1) > STRAIGHT / 2
    if others[rows, window(box)[1]][~ruled].sum() > side / 3:
        return True
    if is_small and others[window(grown(box, CLEAR * side, 0))].sum() > side / 3:
        return True
    beside = Box(box.x1, box.y0 - 1, box.x1 + TO_VOWEL * side, box.y1 + VOWEL * side)
    stems, rules = (others[window(grown(beside, 0, more))].all(axis=0) for more in (0, side))
    return bool((stems & ~rules).any())


def _without_han(found: list[TickBox], flat: Pixels, reader: LineReader) -> list[TickBox]:
    """Drops 口, 回, 因 and their kin, which the recognizer is sure of inside a Chinese word."""
    around = [grown(one.ink, TIGHT * one.box.width, 0) for one in found]
    tight = [
        one
        for one, near in zip(found, around, strict=True)
        if (flat[window(near)] < INK).sum() > (flat[window(one.ink)] < INK).sum() + one.box.width
    ]
    places = [grown(one.box, 2.6 * one.box.width, 0.25 * one.box.height) for one in tight]
    readings = reader.read([LineImage(place, flat[window(place)]) for place in places])
    letters = []
    for one, place, reading in zip(tight, places, readings, strict=True):
        han = [c for c in reading.letters if "\u3040" <= c.text < "\ud7a4" and c.confidence >= SURE]
        if len(han) > 1 and any(one.box.x0 < c.x + max(0, place.x0) < one.box.x1 for c in han):
            letters.append(one)
    return [one for one in found if one not in letters]


def _half_tone(grey: Pixels, box: Box) -> float:
    around = grey[window(grown(box, 3, 3))]
    return (int(around.min()) + int(around.max())) / 2


def _filled(grey: Pixels, empty: list[Box], known: list[TickBox]) -> list[TickBox]:
    """Finds the solid squares in a row or a list with an empty box. Any others are bullets."""
    if not empty:
        return []
    _, stats = morphology.blobs(as_mask(grey < _half_tone(grey, empty[0])))
    short, long = stats[:, 2:4].min(axis=1), stats[:, 2:4].max(axis=1)
    solid = stats[(long <= OBLONG * short) & (stats[:, 4] > SOLID * short * long) & (short > 8)]
    squares = [Box(x, y, x + width, y + height) for x, y, width, height, _ in solid.tolist()]
    return [
        TickBox(square, square, TICKED)
        for square in squares
        if any(_go_together(square, box) for box in empty)
        and not any(square.overlap(one.ink) for one in known)
    ]


def _go_together(square: Box, empty: Box) -> bool:
    across, down = (abs(square[i] - empty[i]) / empty.width for i in (0, 1))
    aligned = down < 0.5 or (across < 0.5 and down < IN_LIST)
    return aligned and SAME_SIZE[0] < square.width / empty.width < SAME_SIZE[1]
