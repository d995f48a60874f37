"""Detects writing that the recognizer has no letters for, and drops what it made of it.

The network gives no sign of this: it skips an unknown letter, or writes one that looks alike.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans.morphology import Pixels, glyphs_at, true_runs
from pagemill.inference.ocr.scans.text_lines import (
    SURE,
    Letter,
    LineImage,
    LineReading,
    is_wide,
)

ENOUGH = 8.0  # line heights of unread writing; less is a logo, unless there is little else
ALIKE = 0.75  # correlation of two glyphs that are the same sign
SKIPPED_SHARE = 0.05  # of a line's glyphs; Greek and Vietnamese lose more, in most long lines
LONG = 10  # line heights
GARBLED = 0.06  # unknown letters among the characters of their lines; fewer stand in names

# Unknown letters. The first four are in line heights.
GLYPH = 0.3  # anything lower is a dot or a dash
WIDTHS = (0.2, 0.8)  # of one letter; less is a broken one's stem, more is several that touch
IN_WORD = 0.18  # between two letters
SHORTEST = 2.0  # of a line; a shorter one may be an icon

GUESSED = 0.85  # confidence
AWAY = 0.7  # of the usual step between letters; a glyph so far from any was passed over
TWIN = 0.8  # correlation
AS_CLOSE = 0.02  # correlation; now and then it is sure of a wrong guess at a twin
MOST_COMPARED = 1000  # glyphs
FEWEST = 5  # unknown letters on a page
IN_LINE = 0.03  # of a line's characters

# Vietnamese.
WINDOW_WORDS = 10
LONGEST_SYLLABLE = 7  # letters in a syllable; one word in a window may be longer, as a name
MARKED = 3  # different syllables with a mark, in a window
TYPICAL = 2  # of those, how many are spelled as in no neighbour: `thé`, `più` and `não` are not
REMNANTS = 2  # different syllables that have lost their vowel, in a window
SYLLABLE_SHARE = 0.8  # of a window's words, whole or not; fewer are a name in other text

_ONSET = r"(?:ngh?|[cgknpt]h|tr|[bcdđghklmnqrstvx])"
_CODA = r"(?:n[gh]?|ch?|[mpt])"
_SYLLABLE = re.compile(rf"{_ONSET}?[aeiouy]{{1,3}}{_CODA}?")
_REMNANT = re.compile(rf"{_ONSET}{_CODA}?")
_TYPICAL = re.compile(r"^(?:đ|n[gh]|kh|ph)|(?:n[gh]|[àáâôíóêú][cp])$|[ươ]|^(?:và|có|này|ngày|năm)$")
_OWN_LETTER = re.compile("[đơư]")
_ABBREVIATION = re.compile("[cdkmnp]m|[cdmpqs]t|[kmp][cnp]|th|ng|bn")

_LineWord = tuple[str, LineReading]


def without_other_scripts(
    readings: list[LineReading], illegible: list[LineReading]
) -> tuple[list[LineReading], bool]:
    """Returns the readings that can be believed, and whether any writing was left unread."""
    foreign = [reading.line for reading in illegible if _is_writing(reading.line)]
    garbled = [*(r.line for r in in_vietnamese(readings)), *_with_letters_missing(readings)]
    unknown = unknown_letters(readings)
    flawed = [reading.line for reading in unknown]
    if garbled or unknown.total() > GARBLED * sum(len(reading.text) for reading in unknown):
        garbled += flawed
    foreign += dict.fromkeys(garbled)
    read = sum(reading.line.length for reading in readings if reading.legibility >= SURE)
    unread = sum(line.length for line in dict.fromkeys(foreign + flawed))
    if unread <= min(ENOUGH, read):
        return readings, False
    if not foreign:
        return readings, True
    if unread > read:  # then a scrap that reads as Latin only looks so
        readings = [reading for reading in readings if reading.line.length > 2 * SHORTEST]
    boxes = [line.box for line in foreign]
    return [r for r in readings if r.legibility >= SURE and not _among(r.line.box, boxes)], True


def _among(box: Box, others: list[Box]) -> bool:
    return any(box.overlap(other) > box.area / 2 for other in others)


def _is_writing(line: LineImage) -> bool:
    """Tells writing from a row of boxes or stars, whose glyphs are all alike, and from a ladder."""
    glyphs = glyphs_of(line)
    if not line.horizontal or line.length < SHORTEST or len(glyphs) < 2:
        return False
    small = [
        cv2.resize(line.image[:, start:end], (8, 12), interpolation=cv2.INTER_AREA)
        for start, end in glyphs
    ]
    likeness = [cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED).item() for a, b in pairwise(small)]
    return bool(np.median(likeness) < ALIKE)


def _with_letters_missing(readings: list[LineReading]) -> list[LineImage]:
    """Finds lines in a partly known alphabet: they read surely, but with letters skipped."""
    long = [r for r in readings if r.line.length >= LONG and not any(map(is_wide, r.text))]
    shares = [(reading.line, skipped_share(reading)) for reading in long]
    gapped = sum(share > SKIPPED_SHARE and _is_writing(line) for line, share in shares)
    return [line for line, share in shares if share] if gapped > max(1, len(long) / 2) else []


class _Glyph(NamedTuple):
    reading: LineReading
    shape: Pixels  # a unit vector
    missed: bool


def glyphs_of(line: LineImage) -> list[tuple[int, int]]:
    if not (inked := true_runs(line.columns)):
        return []
    heights = np.logical_or.reduceat(line.ink, [start for start, _ in inked], axis=1).sum(axis=0)
    return list(compress(inked, heights > GLYPH * len(line.ink)))


def unknown_letters(readings: Sequence[LineReading]) -> Counter[LineReading]:
    """Counts each line's unknown letters: missed glyphs that, unlike blots, have a twin."""
    lines = [r for r in readings if r.line.length > SHORTEST and not any(map(is_wide, r.text))]
    glyphs = [glyph for reading in lines for glyph in _glyphs(reading)]
    missed = np.flatnonzero([glyph.missed for glyph in glyphs])[:MOST_COMPARED]
    if len(missed) < FEWEST:
        return Counter()
    shapes = np.array([glyph.shape for glyph in glyphs])
    likeness = shapes[missed] @ shapes.T
    likeness[np.arange(len(missed)), missed] = -1
    unknown = Counter(
        glyphs[index].reading
        for index, row in zip(missed, likeness, strict=True)
        if row[missed].max() > max(TWIN, row.max() - AS_CLOSE)
    )
    dense = sum(n for reading, n in unknown.items() if n > max(1, IN_LINE * len(reading.text)))
    scattered = unknown.total() > IN_LINE / 2 * sum(len(reading.text) for reading in lines)
    return unknown if (unknown.total() if scattered else dense) >= FEWEST else Counter()


def skipped_share(reading: LineReading) -> float:
    """Returns the share of a line's glyphs for which the recognizer wrote nothing."""
    letters, places = _letters(reading), glyphs_of(reading.line)
    return float(_far_from(letters, places).mean()) if len(letters) > 1 and places else 0.0


def _letters(reading: LineReading) -> list[Letter]:
    return [letter for letter in reading.letters if letter.text != " "]


def _far_from(letters: list[Letter], places: list[tuple[int, int]]) -> Pixels:
    xs = np.array([letter.x for letter in letters])[:, None]
    starts, ends = np.array(places).T
    step = np.median(np.diff(xs, axis=0))
    inside = ((starts <= xs) & (xs <= ends)).any(axis=0)
    return np.asarray(~inside & (abs(xs - (starts + ends) / 2).min(axis=0) > AWAY * step))


def _glyphs(reading: LineReading) -> Iterator[_Glyph]:
    """Yields the glyphs of single letters. A missed one counts only beside a sure letter."""
    line, letters, places = reading.line, _letters(reading), glyphs_of(reading.line)
    if len(letters) < 2 or not places:
        return
    height, far = len(line.image), _far_from(letters, places)
    own: list[list[Letter]] = [[] for _ in places]
    nearest = glyphs_at(np.array(places), [letter.x for letter in letters])
    for letter, at in zip(letters, nearest, strict=True):
        own[at].append(letter)
    spaces = (b[0] - a[1] >= IN_WORD * height for a, b in pairwise(places))
    word_of = list(accumulate(spaces, initial=0))
    words = {
        word_of[index]
        for index, each in enumerate(own)
        if any(text.isalpha() and chance > SURE for text, _, chance in each)
    }
    for index, (start, end) in enumerate(places):
        single = len(own[index]) == 1 or far[index]
        if not single or not WIDTHS[0] * height <= end - start <= WIDTHS[1] * height:
            continue
        missed = not own[index] or own[index][0].confidence < GUESSED
        if word_of[index] in words or not missed:
            yield _Glyph(reading, _shape(line, start, end), missed)


def _shape(line: LineImage, start: int, end: int) -> Pixels:
    rows = np.flatnonzero(line.ink[:, start:end].any(axis=1))
    glyph = line.image[rows[0] : rows[-1] + 1, start:end]
    small = cv2.resize(glyph, (10, 14), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    small -= small.mean()
    return np.asarray(small / max(1.0, float(np.linalg.norm(small))))


def in_vietnamese(readings: Sequence[LineReading]) -> list[LineReading]:
    """Finds Vietnamese lines, by the syllables that survive the loss of most of its vowels."""
    ordered = sorted(readings, key=lambda r: (r.line.box.y1 // r.line.box.height, r.line.box.x0))
    words = [(word, r) for r in ordered for word in re.findall(r"[^\W\d_]+", r.text)]
    marked = {word.lower() for word, _ in words if not word.isascii() and _is_syllable(word)}
    found: dict[LineReading, None] = {}
    for start in range(max(1, len(words) - WINDOW_WORDS + 1)) if marked else ():
        window = words[start : start + WINDOW_WORDS]
        own = {word.lower() for word, _ in window} & marked
        signs = _by_marks(window, own) or _by_remnants(window, own)
        found |= {reading: None for word, reading in window if word.lower() in signs}
    return list(found)


def _by_marks(window: Sequence[_LineWord], marked: set[str]) -> set[str]:
    whole = {word for word in marked if not _REMNANT.fullmatch(word)}
    short = sum(len(word) > LONGEST_SYLLABLE for word, _ in window) <= 1
    typical = sum(bool(_TYPICAL.search(word)) for word in whole)
    return whole if short and len(whole) >= MARKED and typical >= TYPICAL else set()


def _by_remnants(window: Sequence[_LineWord], marked: set[str]) -> set[str]:
    """Finds syllables that lost their vowel (`Hnh phúc`), beside marks that no acronym has."""
    if not marked or sum(_is_syllable(word) for word, _ in window) < SYLLABLE_SHARE * len(window):
        return set()
    remnants = {word.lower() for word, reading in window if _is_remnant(word, reading)}
    signs = remnants | marked
    if any(len(word) > 1 and _OWN_LETTER.search(word) for word in marked):
        return signs if len(remnants) >= REMNANTS and len(signs) >= MARKED else set()
    typical = sum(bool(_TYPICAL.search(word)) for word in signs)
    enough = len(marked) >= MARKED - 1 and len(signs) > MARKED and typical >= TYPICAL
    return signs if enough else set()


def _is_remnant(word: str, reading: LineReading) -> bool:
    small = word.lower()
    if small.startswith("ngh"):  # it may keep one of two vowels, and is no other language's
        return _is_syllable(word)
    if len(word) < 2 or not _REMNANT.fullmatch(small) or _ABBREVIATION.fullmatch(small):
        return False
    # Capitals are an acronym, unless the whole line is in capitals and has marks.
    return not word.isupper() or (reading.text.isupper() and not reading.text.isascii())


def _is_syllable(word: str) -> bool:
    word = word.lower()
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return bool(_SYLLABLE.fullmatch(bare) or _REMNANT.fullmatch(word))
