"""The Latin letters, digits and signs that the default recognizer found in a Korean word."""

import re
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.scans.records import (
    SURE,
    Letter,
    Reading,
    confidence_of,
    glyphs_at,
    stretches,
)
from pagemill.inference.ocr.scans.type import is_wide

SURE_LETTER = 0.8  # a run begins and ends with a letter at least this sure
SURE_ALONE = 0.97  # or it may be part of a syllable
STEP = 0.8  # line heights from one letter to the next; more, and something was passed over
HALF_LETTER = 0.4  # line heights from a letter's place to its edge, at most
SYLLABLE = 0.6  # line heights; less ink beyond the last letter's place is no Hangul
LOW = 0.33  # line heights

_FLAT_SIGNS = str.maketrans("一二，。", "—=,.")
# What it makes of 이, 기, 가, 개, 애 and their kin.
_HANGUL_LOOKALIKE = re.compile(r"[oO0ō7][|\]}ł]|(?<![A-Za-z])[o7][HIl](?![a-z])|[ł]")


class Run(NamedTuple):
    start: int  # columns of the word's image
    end: int
    letters: tuple[Letter, ...]


def latin_runs(reading: Reading) -> list[Run]:
    """From left to right."""
    height = len(reading.line.image)
    glyphs = np.array(stretches(reading.line.columns))
    left, right = int(glyphs[0, 0]), int(glyphs[-1, 1])
    if np.ptp(reading.line.ink.nonzero()[0]) < LOW * height:  # no syllable is so flat
        sign = reading.text.translate(_FLAT_SIGNS) or ("—" if right - left > height / 2 else "-")
        return [Run(left, right, (Letter(sign, (left + right) / 2, SURE),))]
    stretch = _stretches_of_latin(reading)
    whole = stretch == [reading.letters] and reading.legibility >= SURE_LETTER
    if whole and max(stretch[0][0].x - left, right - stretch[0][-1].x) < SYLLABLE * height:
        return [Run(left, right, reading.letters)]
    runs: list[Run] = []
    for letters in filter(None, map(_sure_part, stretch)):
        first, last = letters[0].x, letters[-1].x
        (start, _), (_, end) = glyphs[glyphs_at(glyphs, [first, last])].tolist()
        start = max(start, round(first - HALF_LETTER * height), runs[-1].end if runs else 0)
        end = max(start, min(end, round(last + HALF_LETTER * height)))
        runs.append(Run(start, end, letters))
    return runs


def _stretches_of_latin(reading: Reading) -> list[tuple[Letter, ...]]:
    text = "".join(letter.text for letter in reading.letters)
    lookalikes = {at for found in _HANGUL_LOOKALIKE.finditer(text) for at in range(*found.span())}
    found: list[list[Letter]] = [[]]
    for at, letter in enumerate(reading.letters):
        foreign = is_wide(letter.text) or at in lookalikes
        if foreign or (found[-1] and letter.x - found[-1][-1].x > STEP * len(reading.line.image)):
            found.append([])
        if not foreign:
            found[-1].append(letter)
    return [tuple(letters) for letters in found if letters]


def _sure_part(letters: tuple[Letter, ...]) -> tuple[Letter, ...]:
    sure = [
        at for at, (text, _, chance) in enumerate(letters) if chance >= SURE_LETTER and text != " "
    ]
    part = letters[sure[0] : sure[-1] + 1] if sure else ()
    return part if confidence_of(part) >= (SURE if len(part) > 1 else SURE_ALONE) else ()
