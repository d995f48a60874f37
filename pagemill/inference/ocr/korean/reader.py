"""Reads lines of Korean with two recognizers, each of which garbles what the other reads well.

1. The Hangul recognizer reads the line, and its sure syllables are kept.
2. The default recognizer reads the ink between them: digits, Latin, signs and Han characters.
3. What that leaves unread, in the size of a syllable, goes back to the first.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.korean.signs import SPLINTER, capital_height, settled
from pagemill.inference.ocr.korean.spaced_labels import read_in_context
from pagemill.inference.ocr.korean.spacing import Piece, spaced
from pagemill.inference.ocr.korean.syllables import (
    WIDTHS,
    Syllable,
    find_syllables,
    ink_height,
    is_flat,
    is_hangul,
    pitch_of,
)
from pagemill.inference.ocr.scans.morphology import true_runs
from pagemill.inference.ocr.scans.text_lines import (
    SURE,
    Letter,
    LineImage,
    LineReader,
    LineReading,
)

SURE_SYLLABLE = 0.88  # confidence; Tesseract is now and then as sure of Hangul in a Latin word
SURE_HAN = 0.98  # confidence; the default recognizer has a Han character for many a syllable
GUESSED, WILD = 0.6, 0.2  # confidences
# Tesseract's confidence in a syllable, and the default recognizer's in a letter as often right.
CALIBRATION = (0, 0.8, 0.93, 1), (0, 0.8, 0.985, 1)
IN_HAN = 3  # sure Han characters; with more between two syllables, the line is not Korean there
TALL = 0.85  # pitches; few Latin letters reach so high and so low
AS_TALL = 1.1  # times the capitals beside it; a syllable is taller
MARGIN = 0.25  # line heights of white beside ink that is read alone
LETTER_REACH = 0.4  # pitches from a Latin letter's place to its edge, at most
UNPLACED = -2  # the index of a syllable that the first reading lacks

_HAN = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
# What the default recognizer makes of 이, 기, 가, 개, 애 and their kin.
_LOOKALIKE = re.compile(r"[oO0ō7][|\]}łHIl1]|.?[|ł].?")
_NARROW = str.maketrans("一，。：；（）％～！？", "—,.:;()%~!?")


class _Span(NamedTuple):
    start: int
    end: int


@dataclass
class _Line:
    """A line while it is being read."""

    first: LineReading  # by the Hangul recognizer
    pitch: float
    syllables: list[Syllable]  # that are kept
    doubtful: list[Syllable]

    def rest(self) -> list[_Span]:
        """Returns the stretches of ink between the syllables."""
        inked = self.first.line.columns
        edges = [0, *(edge for one in sorted(self.syllables) for edge in one[:2]), len(inked)]
        return [
            _Span(start + runs[0][0], start + runs[-1][1])
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            if (runs := true_runs(inked[start:end]))
        ]


_Read = dict[tuple[LineImage, _Span], tuple[Letter, ...]]


class KoreanReader:
    def __init__(self, hangul: LineReader, default: LineReader) -> None:
        self._hangul = hangul
        self._default = default

    def read(self, lines: Sequence[LineImage]) -> list[LineReading]:
        begun = [_begun(reading) for reading in read_in_context(lines, self._hangul)]
        read = self._read_rest(begun, {})
        for line in begun:
            letters = [one for span in line.rest() for one in read[line.first.line, span]]
            line.syllables += [one for one in line.doubtful if not _is_other(line, one, letters)]
        read = self._read_rest(begun, read)
        unread = [(line, span) for line in begun for span in _unread(line, read)]
        again = self._hangul.read([_alone(line.first.line, span) for line, span in unread])
        for (line, span), reading in zip(unread, again, strict=True):
            line.syllables += _recovered(line, span, reading, read)
        read = self._read_rest(begun, read)
        return [_merged(line, read) for line in begun]

    def _read_rest(self, lines: Sequence[_Line], read: _Read) -> _Read:
        """Reads the stretches between syllables that have not been read yet."""
        keys = [(line.first.line, span) for line in lines for span in line.rest()]
        new = [key for key in keys if key not in read]
        readings = self._default.read([_alone(*key) for key in new])
        return read | {key: _in_line(r, key[1]) for key, r in zip(new, readings, strict=True)}


def _begun(reading: LineReading) -> _Line:
    pitch = pitch_of(reading)
    line = _Line(reading, pitch, [], [])
    for one in find_syllables(reading, pitch):
        beside = reading.letters[max(0, one.at - 1) : one.at + 2]
        others = [c for c in beside if not is_hangul(c.text) and c.text != " "]
        garbled = any(c.confidence < SURE for c in others) or reading.confidence < GUESSED
        # Tesseract is sure of 바 for the B of a code. A flat syllable is too like a capital to try.
        in_code = any(c.text not in ".,()" for c in others) and not is_flat(one.letter.text)
        sure = one.letter.confidence >= SURE_SYLLABLE and not garbled and not in_code
        (line.syllables if sure else line.doubtful).append(one)
    return line


def _margin(line: LineImage) -> int:
    return round(MARGIN * len(line.image))


def _alone(line: LineImage, span: _Span) -> LineImage:
    margins = (0, 0), (_margin(line),) * 2
    return replace(line, image=np.pad(line.image[:, slice(*span)], margins, constant_values=255))


def _in_line(reading: LineReading, span: _Span) -> tuple[Letter, ...]:
    shift = span.start - _margin(reading.line)
    return tuple(
        Letter(text.translate(_NARROW), min(max(x + shift, span.start), span.end - 1), confidence)
        for text, x, confidence in reading.letters
    )


def is_han(text: str) -> bool:
    return _HAN.match(text) is not None


def _is_other(line: _Line, syllable: Syllable, letters: Sequence[Letter]) -> bool:
    """Tells whether the default recognizer made better sense of a syllable's ink."""
    image, (start, end, letter, _) = line.first.line, syllable
    own = [one for one in letters if start <= one.x < end and one.text != " "]
    beside = [c for c in letters if start - line.pitch < c.x < end + line.pitch and c not in own]
    beside = [one for one in beside if one.confidence >= SURE]
    text, least = "".join(c.text for c in own), min((c.confidence for c in own), default=0)
    if _HAN.search(text):
        if (
            least >= SURE_HAN
            and sum(is_han(c.text) and c.confidence >= SURE_HAN for c in letters) > IN_HAN
        ):
            return True
        in_han = any(one.text in "()" or is_han(one.text) for one in beside)
        return least >= SURE_HAN and letter.confidence < (SURE_SYLLABLE if in_han else WILD)
    if not any(map(str.isalnum, text)):
        return len(own) > 1 and least >= SURE and letter.confidence < GUESSED
    if any(one.text.isascii() and one.text.isalnum() for one in beside) and least >= GUESSED:
        taller = ink_height(image, start, end) / capital_height(
            image, letters, syllable[:2], line.pitch
        )
        if taller <= AS_TALL and least >= min(SURE, letter.confidence):
            return True
    is_tall = ink_height(image, start, end) > TALL * line.pitch
    is_tall &= least < SURE_HAN or not set(text) & set("gjpqyQ()[]/")
    if letter.confidence >= SURE_SYLLABLE or _LOOKALIKE.fullmatch(text) or is_tall:
        return False
    if len(own) < 2 and letter.confidence >= GUESSED:  # as `E` for 트: few letters are so wide
        return text in "MWm" and least >= SURE
    return least >= min(SURE, letter.confidence + 0.5)


def _unread(line: _Line, read: _Read) -> Iterator[_Span]:
    """Yields the stretches in which ink as large as a syllable has no sure letter."""
    image, reach = line.first.line, round(LETTER_REACH * line.pitch)
    for span in line.rest():
        left = image.columns.copy()
        left[: span.start] = left[span.end :] = False
        letters = read[image, span]
        lookalike = _LOOKALIKE.fullmatch("".join(one.text for one in letters))
        for text, x, confidence in letters:
            if confidence >= SURE and text != " " and not _HAN.match(text) and not lookalike:
                left[max(0, round(x) - reach) : round(x) + reach] = False
        wide = span.end - span.start >= WIDTHS[0] * line.pitch
        if (
            wide
            and left.sum() > SPLINTER * line.pitch
            and ink_height(image, *span) > line.pitch / 2
        ):
            yield span


def _recovered(line: _Line, span: _Span, again: LineReading, read: _Read) -> list[Syllable]:
    shift = span.start - _margin(again.line)
    found = [
        Syllable(start + shift, end + shift, letter, UNPLACED)
        for start, end, letter, _ in find_syllables(again, line.pitch)
    ]
    return [one for one in found if not _is_other(line, one, read[line.first.line, span])]


def _calibrated(letter: Letter, x: float) -> Letter:
    return Letter(letter.text, x, float(np.interp(letter.confidence, *CALIBRATION)))


def _without_syllables(line: _Line, read: _Read) -> tuple[Letter, ...]:
    image = line.first.line
    pieces = [Piece(*span, read[image, span]) for span in line.rest() if read[image, span]]
    return spaced(image, pieces, len(image.image))


def _merged(line: _Line, read: _Read) -> LineReading:
    image, first = line.first.line, line.first.letters
    if not line.syllables:  # as it would be read on any other page
        return LineReading(image, _without_syllables(line, read))
    spaces = {at for at, letter in enumerate(first) if letter.text == " "}
    pieces = [
        Piece(
            start, end, (_calibrated(one, (start + end) / 2),), at - 1 in spaces, at + 1 in spaces
        )
        for start, end, one, at in line.syllables
    ]
    placed = [one for one in line.syllables if one.at != UNPLACED]
    for span in line.rest():
        before = max((one.at for one in placed if one.end <= span.start), default=-1)
        after = min((one.at for one in placed if one.start >= span.end), default=None)
        letters = [c for c in read[image, span] if c.confidence >= SURE_HAN or not is_han(c.text)]
        if chosen := settled(image, span, letters, first[before + 1 : after], line.pitch):
            pieces.append(Piece(*span, tuple(chosen)))
    return LineReading(image, spaced(image, sorted(pieces), line.pitch))
