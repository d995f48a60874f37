"""Knows Vietnamese by the syllables that survive a reader which lacks most of its vowels."""

import re
import unicodedata
from collections.abc import Sequence

from pagemill.models.scans.records import Reading

WINDOW = 10  # words
LONGEST = 7  # letters in a syllable; one word in a window may be longer, as a name
MARKED = 3  # different syllables with a mark, in a window
TYPICAL = 2  # of those, how many are spelled as in no neighbour: `thé`, `più` and `não` are not

_SYLLABLE = re.compile(
    r"(?:ngh?|[cgknpt]h|tr|[bcdđghklmnqrstvx])?[aeiouy]{1,3}(?:n[gh]?|ch?|[mpt])?"
)
_TYPICAL = re.compile(r"^(?:đ|n[gh]|kh|ph)|(?:n[gh]|[àáâôíóêú][cp])$|[ươ]|^(?:và|có|này|ngày|năm)$")


def in_vietnamese(readings: Sequence[Reading]) -> list[Reading]:
    ordered = sorted(readings, key=lambda r: (r.line.box.y1 // r.line.box.height, r.line.box.x0))
    words = [(word, r) for r in ordered for word in re.findall(r"[^\W\d_]+", r.text.lower())]
    marked = {word for word, _ in words if not word.isascii() and _SYLLABLE.fullmatch(_bare(word))}
    found: dict[Reading, None] = {}
    for start in range(max(1, len(words) - WINDOW + 1)) if len(marked) >= MARKED else ():
        window = words[start : start + WINDOW]
        own = {word for word, _ in window if word in marked}
        short = sum(len(word) > LONGEST for word, _ in window) <= 1
        if short and len(own) >= MARKED and sum(bool(_TYPICAL.search(w)) for w in own) >= TYPICAL:
            found |= {reading: None for word, reading in window if word in own}
    return list(found)


def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
