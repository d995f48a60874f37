"""Reads Korean with Latin words in it, which Tesseract garbles even when given `kor+eng`.

The words that Tesseract is unsure of go to the default model's recognizer, one at a time, because
in a line of Hangul it skips the Latin too. What it cannot read of them goes back to Tesseract.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.scans import text_lines
from pagemill.inference.ocr.scans.morphology import glyphs_at, true_runs
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReader, LineReading
from pagemill.inference.ocr.scans.words import word_spans

SURE_HANGUL = 0.8  # the confidence of each letter of a word that needs no second reading
SYLLABLE = (0.55, 1.05)  # line heights across; a word that is wider has lost something
SPACE = 0.22  # line heights; a wider gap separates two words
MARGIN = 0.25  # line heights of white beside a word that is read alone
BLANK = 0.7  # line heights between the pieces: more than Tesseract misplaces a letter by
# Tesseract has no dash, dot or bar, and writes the lone vowels that look like them.
_SIGNS = str.maketrans("ㅡㆍㅣ", "—·|")
_HANGUL_WORD = re.compile(r"([가-힣]+)[.,]?")

SURE_LETTER = 0.8  # a run begins and ends with a letter at least this sure
SURE_ALONE = 0.97  # or it may be part of a syllable
STEP = 0.8  # line heights from one letter to the next; more, and something was passed over
HALF_LETTER = 0.4  # line heights from a letter's place to its edge, at most
LEAST_SYLLABLE = 0.6  # line heights; less ink beyond the last letter's place is no Hangul
LOW = 0.33  # line heights

_FLAT_SIGNS = str.maketrans("一二，。", "—=,.")
# What the Latin recognizer makes of 이, 기, 가, 개, 애 and their kin.
_HANGUL_LOOKALIKE = re.compile(r"[oO0ō7][|\]}ł]|(?<![A-Za-z])[o7][HIl](?![a-z])|[ł]")


class WordSegment(NamedTuple):
    start: int  # columns of the line's or the word's image
    end: int
    letters: tuple[Letter, ...] = ()  # none until it is read


class KoreanReader:
    def __init__(self, hangul: LineReader, latin: LineReader) -> None:
        self._hangul = hangul
        self._latin = latin

    def read(self, lines: Sequence[LineImage]) -> list[LineReading]:
        words = [(reading.line, _words(reading)) for reading in self._hangul.read(lines)]
        unsure = [_alone(line, word) for line, own in words for word in own if not word.letters]
        latin = iter(self._latin.read(unsure))
        cut = [
            (line, [[word] if word.letters else _segments(word, next(latin)) for word in own])
            for line, own in words
        ]
        rests = [_unread(line, own) for line, own in cut]
        hangul = iter(self._hangul.read([rest for rest in rests if rest]))
        return [
            _merged(line, own, next(hangul).letters if rest else ())
            for (line, own), rest in zip(cut, rests, strict=True)
        ]


def _share(line: LineImage, heights: float) -> int:
    return round(heights * len(line.image))


def _words(reading: LineReading) -> list[WordSegment]:
    """Returns Tesseract's sure words, and the rest of the ink as unread words."""
    height, inked = len(reading.line.image), reading.line.columns.copy()
    spaced = groupby(reading.letters, lambda letter: letter.text == " ")
    spelled = [list(letters) for space, letters in spaced if not space]
    spans = word_spans(spelled, true_runs(inked)) if spelled and inked.any() else []
    pairs = zip(spans, spelled, strict=False)
    read = [WordSegment(int(start), int(end), tuple(letters)) for (start, end), letters in pairs]
    sure = [word for word in read if _is_sure(word, height)]
    for word in sure:
        inked[word.start : word.end] = False
    rest: list[WordSegment] = []
    for start, end in true_runs(inked):
        joined = rest and start - rest[-1].end <= SPACE * height
        rest.append(WordSegment(rest.pop().start if joined else start, end))
    return sorted(sure + rest)


def _is_sure(word: WordSegment, height: int) -> bool:
    hangul = _HANGUL_WORD.fullmatch("".join(letter.text for letter in word.letters))
    return (
        hangul is not None
        and SYLLABLE[0] < (word.end - word.start) / len(hangul[1]) / height < SYLLABLE[1]
        and all(letter.confidence >= SURE_HANGUL for letter in word.letters)
    )


def _alone(line: LineImage, word: WordSegment) -> LineImage:
    margins = (0, 0), (_share(line, MARGIN),) * 2
    image = np.pad(line.image[:, word.start : word.end], margins, constant_values=255)
    return replace(line, image=image)


def _segments(word: WordSegment, reading: LineReading) -> list[WordSegment]:
    """Splits a word's ink, from left to right, into Latin segments and unread ones."""
    inked = reading.line.columns
    segments = _latin_segments(reading)
    edges = [0, *(edge for segment in segments for edge in segment[:2]), len(inked)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if glyphs := true_runs(inked[start:end]):
            segments.append(WordSegment(start + glyphs[0][0], start + glyphs[-1][1]))
    shift = word.start - _share(reading.line, MARGIN)
    return [
        WordSegment(start + shift, end + shift, tuple(c._replace(x=c.x + shift) for c in letters))
        for start, end, letters in sorted(segments)
    ]


def _unread(line: LineImage, words: list[list[WordSegment]]) -> LineImage | None:
    blank = np.full((len(line.image), _share(line, BLANK)), 255, np.uint8)
    kept = [line.image[:, p.start : p.end] for word in words for p in word if not p.letters]
    parts = [part for image in kept for part in (image, blank)]
    return replace(line, image=np.hstack(parts)) if parts else None


def _merged(
    line: LineImage, words: list[list[WordSegment]], hangul: Sequence[Letter]
) -> LineReading:
    letters: list[Letter] = []
    blank, shown_at = _share(line, BLANK), 0
    for word in words:
        letters += [Letter(" ", word[0].start, 1)] if letters else []
        for start, end, read in word:
            if read:
                letters += read
                continue
            letters += [
                Letter(text.translate(_SIGNS), min(end, start + max(0, x - shown_at)), confidence)
                for text, x, confidence in hangul
                if text != " " and -blank / 2 <= x - shown_at < end - start + blank / 2
            ]
            shown_at += end - start + blank
    return LineReading(line, tuple(letters))


def _latin_segments(reading: LineReading) -> list[WordSegment]:
    """Returns the Latin letters, digits and signs in a Korean word, from left to right."""
    height = len(reading.line.image)
    glyphs = np.array(true_runs(reading.line.columns))
    left, right = int(glyphs[0, 0]), int(glyphs[-1, 1])
    if np.ptp(reading.line.ink.nonzero()[0]) < LOW * height:  # no syllable is so flat
        sign = reading.text.translate(_FLAT_SIGNS) or ("—" if right - left > height / 2 else "-")
        return [WordSegment(left, right, (Letter(sign, (left + right) / 2, text_lines.SURE),))]
    latin = _latin_sequences(reading)
    whole = latin == [reading.letters] and reading.legibility >= SURE_LETTER
    if whole and max(latin[0][0].x - left, right - latin[0][-1].x) < LEAST_SYLLABLE * height:
        return [WordSegment(left, right, reading.letters)]
    segments: list[WordSegment] = []
    for letters in filter(None, map(_sure_part, latin)):
        first, last = letters[0].x, letters[-1].x
        (start, _), (_, end) = glyphs[glyphs_at(glyphs, [first, last])].tolist()
        start = max(start, round(first - HALF_LETTER * height), segments[-1].end if segments else 0)
        end = max(start, min(end, round(last + HALF_LETTER * height)))
        segments.append(WordSegment(start, end, letters))
    return segments


def _latin_sequences(reading: LineReading) -> list[tuple[Letter, ...]]:
    text = "".join(letter.text for letter in reading.letters)
    lookalikes = {at for found in _HANGUL_LOOKALIKE.finditer(text) for at in range(*found.span())}
    found: list[list[Letter]] = [[]]
    for at, letter in enumerate(reading.letters):
        foreign = text_lines.is_wide(letter.text) or at in lookalikes
        if foreign or (found[-1] and letter.x - found[-1][-1].x > STEP * len(reading.line.image)):
            found.append([])
        if not foreign:
            found[-1].append(letter)
    return [tuple(letters) for letters in found if letters]


def _sure_part(letters: tuple[Letter, ...]) -> tuple[Letter, ...]:
    sure = [at for at, c in enumerate(letters) if c.confidence >= SURE_LETTER and c.text != " "]
    part = letters[sure[0] : sure[-1] + 1] if sure else ()
    enough = text_lines.SURE if len(part) > 1 else SURE_ALONE
    return part if text_lines.confidence_of(part) >= enough else ()
