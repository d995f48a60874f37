"""From a line's letters to words. A reader's positions are rough, so the ink gives the edges."""

import re
from itertools import pairwise
from statistics import fmean

from pagemill.document import Box, clean_text
from pagemill.inference.ocr.scans.records import Letter, Reading, confidence_of, stretches
from pagemill.inference.ocr.scans.type import Type, is_wide
from pagemill.layout.page.sheet import Word

SURE_GAP = 0.5  # sizes; a gap this wide parts two words even if the reader saw no space
SURE_SQUARE_GAP = 0.8  # likewise in Chinese and Japanese, whose narrow letters leave more room
DESCENT = 0.2  # sizes below the baseline, as layout expects

_CAPITAL_I = re.compile(r"^l(?=[A-Z]{2})")  # in a sans face, `I` and `l` are one shape

Gap = tuple[int, int]  # columns of a line's image


def to_words(reading: Reading, type: Type, points: float) -> list[Word]:
    """`points` is the size of a pixel."""
    line = reading.line
    inked = stretches(line.columns) or [(0, line.image.shape[1])]
    gaps = [(end, start) for (_, end), (start, _) in pairwise(inked)]
    wide_gaps = [(start, end) for start, end in gaps if end - start > SURE_GAP * type.size]
    spelled = _spelled(reading.letters, wide_gaps, type.size)
    if not spelled:
        return []
    if line.level:
        bottom = line.box.y0 + type.baseline + DESCENT * type.size
        spans = word_spans(spelled, inked)
        left = line.box.x0
        boxes = [Box(left + x0, bottom - type.size, left + x1, bottom) for x0, x1 in spans]
    else:  # the whole line as one word
        spelled = [list(reading.letters)]
        boxes = [line.box]
    return [
        Word(
            _CAPITAL_I.sub("I", text),
            box.x0 * points,
            box.y0 * points,
            box.x1 * points,
            box.y1 * points,
            type.size * points,
            bold=type.bold,
            confidence=round(confidence_of(letters), 3),
        )
        for letters, box in zip(spelled, boxes, strict=True)
        if (text := clean_text("".join(letter.text for letter in letters)))
    ]


def _spelled(letters: tuple[Letter, ...], wide_gaps: list[Gap], size: float) -> list[list[Letter]]:
    words: list[list[Letter]] = [[]]
    for letter in letters:
        if not letter.text.strip():
            words.append([])
        elif words[-1] and _parted(words[-1][-1], letter, wide_gaps, size):
            words.append([letter])
        else:
            words[-1].append(letter)
    return [word for word in words if word]


def _parted(last: Letter, letter: Letter, wide_gaps: list[Gap], size: float) -> bool:
    # Punctuation has room around it in Chinese, Japanese and typewriter faces.
    if not (last.text + letter.text).isalnum():
        return False
    least = SURE_SQUARE_GAP * size if is_wide(last.text) or is_wide(letter.text) else 0
    return any(last.x < (x0 + x1) / 2 < letter.x for x0, x1 in wide_gaps if x1 - x0 > least)


def word_spans(words: list[list[Letter]], inked: list[Gap]) -> list[tuple[float, float]]:
    """Each word's two edges. The words are in logical order, which may be right to left."""
    gaps = [(end, start) for (_, end), (start, _) in pairwise(inked)]
    places = [[letter.x for letter in word] for word in words]
    order = sorted(range(len(words)), key=lambda index: fmean(places[index]))
    edges: list[float] = [inked[0][0]]
    for before, after in pairwise(order):
        low, high = max(places[before]), min(places[after])
        between = [(x0, x1) for x0, x1 in gaps if x0 > edges[-1] and x1 > low and x0 < high]
        middle = max(edges[-1], (low + high) / 2)
        edges += max(between, key=lambda gap: gap[1] - gap[0], default=(middle, middle))
    edges.append(max(inked[-1][1], edges[-1]))
    spans = dict(zip(order, zip(edges[::2], edges[1::2], strict=True), strict=True))
    return [spans[index] for index in range(len(words))]
