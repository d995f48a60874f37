"""Knows Vietnamese by the syllables that survive a reader which lacks most of its vowels."""

import re
import unicodedata
from collections.abc import Sequence

from pagemill.inference.ocr.scans.records import Reading

WINDOW = 10  # words
LONGEST = 7  # letters in a syllable; one word in a window may be longer, as a name
MARKED = 3  # different syllables with a mark, in a window
TYPICAL = 2  # of those, how many are spelled as in no neighbour: `thé`, `più` and `não` are not
REMNANTS = 2  # different syllables that have lost their vowel, in a window
SHAPED = 0.8  # of a window's words are syllables, whole or not; fewer are a name in other text

_ONSET = r"(?:ngh?|[cgknpt]h|tr|[bcdđghklmnqrstvx])"
_CODA = r"(?:n[gh]?|ch?|[mpt])"
_SYLLABLE = re.compile(rf"{_ONSET}?[aeiouy]{{1,3}}{_CODA}?")
_REMNANT = re.compile(rf"{_ONSET}{_CODA}?")
_TYPICAL = re.compile(r"^(?:đ|n[gh]|kh|ph)|(?:n[gh]|[àáâôíóêú][cp])$|[ươ]|^(?:và|có|này|ngày|năm)$")
_OWN_LETTER = re.compile("[đơư]")
_ABBREVIATION = re.compile("[cdkmnp]m|[cdmpqs]t|[kmp][cnp]|th|ng|bn")

Word = tuple[str, Reading]


def in_vietnamese(readings: Sequence[Reading]) -> list[Reading]:
    ordered = sorted(readings, key=lambda r: (r.line.box.y1 // r.line.box.height, r.line.box.x0))
    words = [(word, r) for r in ordered for word in re.findall(r"[^\W\d_]+", r.text)]
    marked = {word.lower() for word, _ in words if not word.isascii() and _is_shaped(word)}
    found: dict[Reading, None] = {}
    for start in range(max(1, len(words) - WINDOW + 1)) if marked else ():
        window = words[start : start + WINDOW]
        own = {word.lower() for word, _ in window} & marked
        signs = _by_marks(window, own) or _by_remnants(window, own)
        found |= {reading: None for word, reading in window if word.lower() in signs}
    return list(found)


def _by_marks(window: Sequence[Word], marked: set[str]) -> set[str]:
    whole = {word for word in marked if not _REMNANT.fullmatch(word)}
    short = sum(len(word) > LONGEST for word, _ in window) <= 1
    typical = sum(bool(_TYPICAL.search(word)) for word in whole)
    return whole if short and len(whole) >= MARKED and typical >= TYPICAL else set()


def _by_remnants(window: Sequence[Word], marked: set[str]) -> set[str]:
    """As in `Đc lp - T do - Hnh phúc`. They count only beside what no acronym has."""
    if not marked or sum(_is_shaped(word) for word, _ in window) < SHAPED * len(window):
        return set()
    remnants = {word.lower() for word, reading in window if _is_remnant(word, reading)}
    signs = remnants | marked
    if any(len(word) > 1 and _OWN_LETTER.search(word) for word in marked):
        return signs if len(remnants) >= REMNANTS and len(signs) >= MARKED else set()
    typical = sum(bool(_TYPICAL.search(word)) for word in signs)
    return (
        signs if len(marked) >= MARKED - 1 and len(signs) > MARKED and typical >= TYPICAL else set()
    )


def _is_remnant(word: str, reading: Reading) -> bool:
    small = word.lower()
    if small.startswith("ngh"):  # it may keep one of two vowels, and is no other language's
        return _is_shaped(word)
    if len(word) < 2 or not _REMNANT.fullmatch(small) or _ABBREVIATION.fullmatch(small):
        return False
    # Capitals are an acronym, unless the whole line is in capitals and has marks.
    return not word.isupper() or (reading.text.isupper() and not reading.text.isascii())


def _is_shaped(word: str) -> bool:
    return bool(_SYLLABLE.fullmatch(_bare(word.lower())) or _REMNANT.fullmatch(word.lower()))


def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
