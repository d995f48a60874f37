"""Korean prose is full of Latin words, which Tesseract garbles even when it is given `kor+eng`.

So the words that Tesseract doubts go to the default model's recognizer, one at a time, because in
a line of Hangul it passes over the Latin too. What is left of them goes back to Tesseract.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.scans.records import Letter, Line, LineReader, Reading, stretches
from pagemill.inference.ocr.scans.words import word_spans
from pagemill.inference.ocr.tesseract.latin import latin_runs

SURE_HANGUL = 0.8  # the confidence of each letter of a word that needs no second reading
SYLLABLE = (0.55, 1.05)  # line heights across; a word that is wider has lost something
SPACE = 0.22  # line heights; a wider gap parts two words
MARGIN = 0.25  # line heights of white beside a word that is read alone
BLANK = 0.7  # line heights between the pieces: more than Tesseract misplaces a letter by
# It has no dash, dot or bar, and writes the lone vowels that look like them.
_SIGNS = str.maketrans("ㅡㆍㅣ", "—·|")
_HANGUL_WORD = re.compile(r"([가-힣]+)[.,]?")


class Piece(NamedTuple):
    start: int  # columns of the line's image
    end: int
    letters: tuple[Letter, ...] = ()  # none until it is read


class KoreanReader:
    def __init__(self, hangul: LineReader, latin: LineReader) -> None:
        self._hangul = hangul
        self._latin = latin

    def read(self, lines: Sequence[Line]) -> list[Reading]:
        words = [(reading.line, _words(reading)) for reading in self._hangul.read(lines)]
        doubted = [_alone(line, word) for line, own in words for word in own if not word.letters]
        latin = iter(self._latin.read(doubted))
        cut = [
            (line, [[word] if word.letters else _pieces(word, next(latin)) for word in own])
            for line, own in words
        ]
        rests = [_unread(line, own) for line, own in cut]
        hangul = iter(self._hangul.read([rest for rest in rests if rest]))
        return [
            _merged(line, own, next(hangul).letters if rest else ())
            for (line, own), rest in zip(cut, rests, strict=True)
        ]


def _share(line: Line, heights: float) -> int:
    return round(heights * len(line.image))


def _words(reading: Reading) -> list[Piece]:
    """Tesseract's sure words, and the rest of the ink, parted at its gaps and still unread."""
    height, inked = len(reading.line.image), reading.line.columns.copy()
    spaced = groupby(reading.letters, lambda letter: letter.text == " ")
    spelled = [list(letters) for space, letters in spaced if not space]
    spans = word_spans(spelled, stretches(inked)) if spelled and inked.any() else []
    read = [Piece(int(a), int(b), tuple(w)) for (a, b), w in zip(spans, spelled, strict=False)]
    sure = [word for word in read if _is_sure(word, height)]
    for word in sure:
        inked[word.start : word.end] = False
    rest: list[Piece] = []
    for start, end in stretches(inked):
        joined = rest and start - rest[-1].end <= SPACE * height
        rest.append(Piece(rest.pop().start if joined else start, end))
    return sorted(sure + rest)


def _is_sure(word: Piece, height: int) -> bool:
    hangul = _HANGUL_WORD.fullmatch("".join(letter.text for letter in word.letters))
    return (
        hangul is not None
        and SYLLABLE[0] < (word.end - word.start) / len(hangul[1]) / height < SYLLABLE[1]
        and all(letter.confidence >= SURE_HANGUL for letter in word.letters)
    )


def _alone(line: Line, word: Piece) -> Line:
    margins = (0, 0), (_share(line, MARGIN),) * 2
    image = np.pad(line.image[:, word.start : word.end], margins, constant_values=255)
    return replace(line, image=image)


def _pieces(word: Piece, reading: Reading) -> list[Piece]:
    """All of the word's ink, from left to right."""
    inked = reading.line.columns
    pieces = [Piece(*run) for run in latin_runs(reading)]
    edges = [0, *(edge for piece in pieces for edge in piece[:2]), len(inked)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if glyphs := stretches(inked[start:end]):
            pieces.append(Piece(start + glyphs[0][0], start + glyphs[-1][1]))
    shift = word.start - _share(reading.line, MARGIN)
    return [
        Piece(start + shift, end + shift, tuple(one._replace(x=one.x + shift) for one in letters))
        for start, end, letters in sorted(pieces)
    ]


def _unread(line: Line, words: list[list[Piece]]) -> Line | None:
    blank = np.full((len(line.image), _share(line, BLANK)), 255, np.uint8)
    kept = [line.image[:, p.start : p.end] for word in words for p in word if not p.letters]
    parts = [part for image in kept for part in (image, blank)]
    return replace(line, image=np.hstack(parts)) if parts else None


def _merged(line: Line, words: list[list[Piece]], hangul: Sequence[Letter]) -> Reading:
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
    return Reading(line, tuple(letters))
