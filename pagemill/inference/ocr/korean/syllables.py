"""Finds the ink of each Hangul syllable that was read. A recognizer gives only its rough place."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.scans.morphology import true_runs
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReading

# Lengths are in pitches: the step from one syllable to the next, which is about an em.
PITCH = 1.04  # heights of a syllable, in a line with too few to measure it on
PITCHES = (0.98, 1.2)  # the same, at least and at most: too small a pitch would cut syllables
ENOUGH_STEPS = 4
WIDTHS, USUAL_WIDTH = (0.55, 1.13), 0.88
LOWEST, TALL = 0.5, 0.74  # the least height of one as flat as 그 or 느, and of any other
MISPLACED = (-0.9, 1.8)  # how far to the right of its ink Tesseract may put a syllable
SPACE = 0.45  # a wider gap lies inside no word
OTHER = 0.4  # the ink of a letter that is no syllable
MISMATCH = 0.6  # the cost of ink without letters, or of letters without ink
REMEMBERED = 60  # chains; those of the last few syllables
INNER_GAP = 0.3  # between the parts of one syllable, at most
DOT = 0.3  # the height of a full stop, comma or quote, with which no syllable begins or ends
CUT = 0.2  # the cost of cutting through ink, where two glyphs touch


class Syllable(NamedTuple):
    start: int  # columns of the line's image
    end: int
    letter: Letter
    at: int  # the letter's index in its reading


def is_hangul(text: str) -> bool:
    return "가" <= text <= "힣"


def is_flat(syllable: str) -> bool:
    """Whether it has a horizontal vowel, and nothing below that."""
    return unicodedata.normalize("NFD", syllable)[-1] in "\u1169\u116d\u1173"


def pitch_of(reading: LineReading) -> float:
    """Returns the step between syllables, in pixels."""
    line, letters = reading.line, reading.letters
    steps = [b.x - a.x for a, b in pairwise(letters) if is_hangul(a.text) and is_hangul(b.text)]
    reach = len(line.image) // 3
    places = [round(x) for text, x, _ in letters if is_hangul(text)]
    heights = [ink_height(line, max(0, x - reach), x + reach) for x in places]
    tall = max(float(np.percentile(heights or [0], 75)), 0.66 * len(line.image))
    measured = float(np.median(steps)) if len(steps) >= ENOUGH_STEPS else PITCH * tall
    return float(np.clip(measured / tall, *PITCHES)) * tall


def ink_height(line: LineImage, start: int, end: int) -> int:
    rows = np.flatnonzero(line.ink[:, start:end].any(axis=1))
    return int(rows[-1] - rows[0] + 1) if len(rows) else 0


class _Chain(NamedTuple):
    worth: float
    syllables: tuple[Syllable, ...]


def find_syllables(reading: LineReading, pitch: float) -> list[Syllable]:
    """Gives ink to as many syllables as it can, in their order, at the least cost."""
    letters, columns = reading.letters, reading.line.columns
    cells = np.array([*_cells(reading.line, pitch)]).reshape(-1, 4)
    inked = [0, *(np.cumsum(columns) / pitch).tolist()]  # before each column
    written = [0, *accumulate(is_hangul(one.text) or OTHER * (one.text != " ") for one in letters)]

    def extended(chain: _Chain, start: int, at: int) -> float:
        """The chain's worth, less a cost if the ink and the letters that it skips disagree."""
        last = chain.syllables[-1]
        ink, expected = inked[start] - inked[last.end], written[at] - written[last.at + 1]
        if at == last.at + 1 and last.at >= 0 and at < len(letters) and not ink:
            return chain.worth - MISMATCH / 2 * (start - last.end > SPACE * pitch)
        if not ink or not expected:
            return float(chain.worth - min(MISMATCH, 2 * (ink + expected)))
        return float(chain.worth - min(MISMATCH, abs(ink - expected)) / 4)

    chains = [_Chain(0, (Syllable(0, 0, Letter("", 0, 0), -1),))]
    for at, letter in enumerate(letters):
        if not is_hangul(letter.text):
            continue
        earlier = chains[:1] + chains[-REMEMBERED:]
        away = (letter.x - cells[:, :2].mean(axis=1)) / pitch
        for index in np.flatnonzero((away > MISPLACED[0]) & (away < MISPLACED[1])).tolist():
            start, end = map(int, cells[index, :2])
            fitting = (chain for chain in earlier if chain.syllables[-1].end <= start)
            best = max(fitting, key=lambda chain: extended(chain, start, at))
            gain = 1 + letter.confidence / 2 - cells[index, 2] - abs(away[index]) / 5
            gain -= MISMATCH * (cells[index, 3] < TALL and not is_flat(letter.text))
            syllables = (*best.syllables, Syllable(start, end, letter, at))
            chains.append(_Chain(extended(best, start, at) + gain, syllables))
    return list(max(chains, key=lambda c: extended(c, len(columns), len(letters))).syllables[1:])


def _cells(line: LineImage, pitch: float) -> Iterator[tuple[int, int, float, float]]:
    """Yields each stretch of ink in a syllable's shape, how unusual that is, and its height."""
    pieces = [piece for run in true_runs(line.columns) for piece in _pieces(line, *run, pitch)]
    dots = [_is_dot(line, piece, pitch) for piece in pieces]
    for first, (start, _) in enumerate(pieces):
        for last in range(first, len(pieces)):
            end = pieces[last][1]
            gap = pieces[last][0] - pieces[last - 1][1] if last > first else 0
            if end - start > WIDTHS[1] * pitch or gap > INNER_GAP * pitch:
                break
            if end - start < WIDTHS[0] * pitch or dots[first] or dots[last]:
                continue
            if (height := ink_height(line, start, end) / pitch) >= LOWEST:
                cuts = line.columns[max(0, start - 1)], line.columns[end : end + 1].any()
                yield start, end, abs((end - start) / pitch - USUAL_WIDTH) + CUT * sum(cuts), height


def _is_dot(line: LineImage, piece: Sequence[int], pitch: float) -> bool:
    start, end = piece
    alone = not line.columns[max(0, start - 1)] and not line.columns[end : end + 1].any()
    return alone and max(end - start, ink_height(line, start, end)) < DOT * pitch


def _pieces(line: LineImage, start: int, end: int, pitch: float) -> list[tuple[int, int]]:
    """Cuts ink that may hold parts of two glyphs, wherever it is thinnest."""
    if end - start <= pitch:
        return [(start, end)]
    ink, reach = line.ink[:, start:end].sum(axis=0), max(2, round(pitch / 8))
    cuts = [0]
    for x in range(reach, len(ink) - reach):
        if x - cuts[-1] >= reach and ink[x] <= min(
            ink[x - reach : x + reach + 1].min(), DOT * pitch
        ):
            cuts.append(x)
    return [(start + left, start + right) for left, right in pairwise([*cuts, len(ink)])]
