"""Puts the spaces into a line of Korean, by the gaps in its ink and the recognizers' own spaces."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.korean.syllables import is_hangul
from pagemill.inference.ocr.scans.morphology import glyphs_at, true_runs
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage

# Gaps, in pitches. One between the two of a pair is a space if the Hangul recognizer saw one.
BY_SYLLABLES = (0.22, 0.4)
BY_OTHERS = (0.2, 0.33)
IN_RUN = 0.31  # among digits, signs and Latin letters
IN_WORD = 0.1  # more than that, to part letters and digits that were read as one word
SPACED_OUT = 0.27  # a label has no narrower gap
DIGIT_STEP = 0.69  # from the middle of one digit to the next in a wide face, and a digit's width
SPACED_STEP = 1.19  # times the usual step; a `1` that is off its middle makes 1.12, a space 1.23
NUMBER_GAP = 0.22
# The white that a narrow glyph has of its own, beyond any letter's, on its left and on its right.
BEARINGS = {
    "1": (0.08, 0.12),
    "(": (0.07, 0.1),
    ")": (0.1, 0.03),
    "·": (0.2, 0.2),
    "-": (0.05, 0.05),
}
BEARINGS |= dict.fromkeys(".,:;", (0.3, 0.02)) | dict.fromkeys("ilI|'\"[]", (0.1, 0.1))

_SPACED_DATE = re.compile(r"\d{4}\. ?\d\d?\. ?\d\d?(?:\.|$)")
_IN_NUMBER = re.compile(r"(?<=\d),\d{3}(?!\d)|\d[-\d/]|(?<=\d)[-:/]\d")


class Piece(NamedTuple):
    """A syllable, or all that stands between two."""

    start: int  # columns of the line's image
    end: int
    letters: tuple[Letter, ...]
    space_before: bool = False  # in the Hangul recognizer's reading
    space_after: bool = False


def spaced(line: LineImage, pieces: Sequence[Piece], pitch: float) -> tuple[Letter, ...]:
    gaps = [_widest_gap(line, a.end, b.start) / pitch for a, b in pairwise(pieces)]
    label = all(is_hangul(one.letters[0].text) for one in pieces) and min(gaps or [0]) > SPACED_OUT
    label = label and max(gaps) > BY_SYLLABLES[1] - IN_WORD / 2
    letters: list[Letter] = []
    for at, piece in enumerate(pieces):
        if at and (label or _is_space(pieces[at - 1], piece, gaps[at - 1])):
            letters.append(Letter(" ", (pieces[at - 1].end + piece.start) / 2, 1))
        letters += _with_spaces(line, piece, pitch)
    return tuple(letters)


def _widest_gap(line: LineImage, start: int, end: int) -> int:
    return max((x1 - x0 for x0, x1 in true_runs(~line.columns[start:end])), default=0)


def _bearings(left: str, right: str) -> float:
    return BEARINGS.get(left, (0, 0))[1] + BEARINGS.get(right, (0, 0))[0]


def _is_space(left: Piece, right: Piece, gap: float) -> bool:
    pair = left.letters[-1].text, right.letters[0].text
    narrow, wide = BY_SYLLABLES if all(map(is_hangul, pair)) else BY_OTHERS
    if left.space_after or right.space_before:
        return gap > narrow + _bearings(*pair) / 3
    return gap > wide + _bearings(*pair)


def _with_spaces(line: LineImage, piece: Piece, pitch: float) -> Iterator[Letter]:
    """Adds the spaces that the default recognizer leaves out beside signs, as in `2026. 3. 1.`"""
    letters = piece.letters
    text = "".join(letter.text for letter in letters)
    dates = list(_SPACED_DATE.finditer(text))
    white = true_runs(~line.columns[piece.start : piece.end])
    gaps = [(piece.start + (x0 + x1) / 2, (x1 - x0) / pitch) for x0, x1 in white]
    between_numbers = _between_numbers(line, piece, pitch)
    for at, letter in enumerate(letters):
        pair = text[at - 1 : at + 1] if at else " "
        if at in between_numbers:
            yield Letter(" ", (letters[at - 1].x + letter.x) / 2, 1)
        elif " " not in pair and not _IN_NUMBER.match(text, at - 1):
            least = IN_RUN + _bearings(*pair) + IN_WORD * pair.isalnum()
            if pair[0] == "." and any(date.start() < at < date.end() for date in dates):
                least = IN_RUN
            own = [x for x, width in gaps if letters[at - 1].x < x < letter.x and width > least]
            yield from (Letter(" ", x, 1) for x in own[:1])
        if letter.text != " " or 0 < at < len(letters) - 1:
            yield letter


def _between_numbers(line: LineImage, piece: Piece, pitch: float) -> set[int]:
    """Finds the digits that begin another number, which the recognizer often joins to the last.

    A gap alone does not tell, since a `1` has as much white beside it as a space. Its step does.
    """
    letters, glyphs = piece.letters, true_runs(line.columns[piece.start : piece.end])
    if not glyphs:
        return set()
    own = glyphs_at(np.array(glyphs), [letter.x - piece.start for letter in letters])
    pairs = {
        at: (glyphs[own[at - 1]], glyphs[own[at]])
        for at in range(1, len(letters))
        if (letters[at - 1].text + letters[at].text).isdecimal() and own[at] == own[at - 1] + 1
    }
    steps = {at: (sum(right) - sum(left)) / 2 for at, (left, right) in pairs.items()}
    usual = median_low(steps.values()) if len(steps) > 2 else DIGIT_STEP * pitch
    return {
        at
        for at, (left, right) in pairs.items()
        if right[0] - left[1] > NUMBER_GAP * pitch
        and steps[at] > SPACED_STEP * usual
        and max(left[1] - left[0], right[1] - right[0]) < DIGIT_STEP * pitch  # no two that touch
    }
