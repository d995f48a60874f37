"""Sends the lines of a picture to the Korean reader once Hangul is found in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pagemill.inference.ocr.korean.reader import SURE_HAN, SURE_SYLLABLE, KoreanReader, is_han
from pagemill.inference.ocr.korean.syllables import find_syllables, is_hangul, pitch_of
from pagemill.inference.ocr.scans.morphology import true_runs
from pagemill.inference.ocr.scans.text_lines import SURE, LineImage, LineReader, LineReading

SAMPLES = 6  # stretches of unread ink that are tried as Hangul, for each batch of lines
# In line heights.
STRETCH = (1.1, 8)  # from two syllables to a few words
LETTER_REACH, HAN_REACH = 0.3, 0.45  # from a letter's place to its edge
WORD_GAP = 0.6
AROUND = 2  # read to each side of a stretch, whose own ends may cut a syllable

FEWEST = 2  # sure syllables in a row, in one stretch
EXPLAINED = 0.6  # of a stretch's ink; some Chinese and some handwriting looks like a syllable

# A picture of a word or two has no other Hangul to give it away, and the default recognizer is
# sure that 안내 is OFLH, and that 출구 is 香子.
LABELS = 2  # lines
LABEL = 6  # line heights
SURE_LABEL = 0.95  # confidence; Tesseract reads 出口 as 버디 at 0.92
_LATIN_WORD = re.compile("[a-z]{3}")


class ScriptRouter:
    """Reads the lines of one picture. One with no unread ink never meets the second recognizer."""

    def __init__(self, default: LineReader, hangul: LineReader, *, korean: bool = False) -> None:
        self._default, self._hangul = default, hangul
        self.korean = korean
        self._has_read = False

    def read(self, lines: Sequence[LineImage]) -> list[LineReading]:
        korean = KoreanReader(self._hangul, self._default)
        if self.korean:
            return korean.read(lines)
        readings = self._default.read(lines)
        self.korean = self._has_hangul(readings)
        self._has_read |= bool(readings)
        return korean.read(lines) if self.korean else readings

    def _has_hangul(self, readings: Sequence[LineReading]) -> bool:
        unread = [(r.line, span) for r in readings for span in _unread(r)]
        unread = sorted(unread, key=lambda one: one[1][0] - one[1][1])[:SAMPLES]
        samples, spans = [], []
        for line, (start, end) in unread:
            left = max(0, start - AROUND * len(line.image))
            samples.append(
                replace(line, image=line.image[:, left : end + AROUND * len(line.image)])
            )
            spans.append((start - left, end - left))
        is_all = not self._has_read and len(readings) <= LABELS
        labels = [r.line for r in readings if is_all and _may_be_misread(r)]
        read = self._hangul.read(samples + labels)
        return any(map(_is_hangul, read, spans)) or any(map(_is_label, read[len(spans) :]))


def _may_be_misread(reading: LineReading) -> bool:
    short = STRETCH[0] < reading.line.length < LABEL
    return short and not _LATIN_WORD.search(reading.text)


def _is_label(reading: LineReading) -> bool:
    letters = [one for one in reading.letters if one.text != " "]
    sure = all(is_hangul(one.text) and one.confidence >= SURE_LABEL for one in letters)
    return sure and len(letters) >= FEWEST


def _unread(reading: LineReading) -> Iterator[tuple[int, int]]:
    """Yields the stretches of ink in which the default recognizer is sure of no letter."""
    height, left = len(reading.line.image), reading.line.columns.copy()
    for text, x, confidence in reading.letters:
        least, reach = (SURE_HAN, HAN_REACH) if is_han(text) else (SURE, LETTER_REACH)
        if confidence >= least and text != " ":
            left[max(0, round(x - reach * height)) : round(x + reach * height)] = False
    stretches: list[tuple[int, int]] = []
    for start, end in true_runs(left):
        joined = stretches and start - stretches[-1][1] < WORD_GAP * height
        stretches.append((stretches.pop()[0] if joined else start, end))
    for start, end in stretches:
        tall = reading.line.ink[:, start:end].any(axis=1).mean() > 0.5
        if end - start > STRETCH[0] * height and tall and left[start:end].mean() > 0.4:
            yield start, min(end, round(start + STRETCH[1] * height))


def _is_hangul(reading: LineReading, span: tuple[int, int]) -> bool:
    if not any(is_hangul(letter.text) for letter in reading.letters):
        return False
    found = find_syllables(reading, pitch_of(reading))
    sure = [one for one in found if one.letter.confidence >= SURE_SYLLABLE]
    explained = np.zeros_like(reading.line.columns)
    for one in sure:
        explained[one.start : one.end] = True
    inside = sum(span[0] < one.end and one.start < span[1] for one in sure)
    inked = reading.line.columns[slice(*span)]
    return inside >= FEWEST and bool(explained[slice(*span)][inked].mean() >= EXPLAINED)
