"""Text as the terms of keyword search: the same for every database, with no dictionary."""

import math
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer  # type: ignore[import-not-found]

SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b
USUAL_TERMS = 200  # of a chunk; a true average would change every stored weight with each run
LONGEST_TERM = 40  # characters

N = TypeVar("N", float, NDArray[np.float64])

_HANGUL = "가-힣"
_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_UNSPACED = f"{_HAN}\u3005\u3041-\u30fa\u30fc\u0e01-\u0e4e"  # with kana and Thai
_MARKS = "\u0900-\u0963\u0966-\u0dff"  # Indic vowel signs, which \w leaves out
_WORD = re.compile(f"[{_HANGUL}]+|[{_UNSPACED}]+|(?:[^\\W_{_HANGUL}{_UNSPACED}]|[{_MARKS}])+")
_IS_HANGUL, _IS_HAN, _IS_UNSPACED = (re.compile(f"[{s}]").match for s in (_HANGUL, _HAN, _UNSPACED))
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_PARTICLES = re.compile(
    "(?:에서|에게|으로|부터|까지|보다|처럼|이란|[이가을를의에와과로])?[은는도만의]?$"
)
_FUNCTION_WORDS = re.compile(
    "an?|and|any|are|as|at|be|been|by|did|do|does|for|from|had|has|have|how|i|if|in|is|it|its|of|on"
    "|or|s|that|the|their|there|this|to|was|we|were|what|when|where|which|who|why|with|you|your"
)


def passage_terms(text: str) -> list[str]:
    return [term for word in _words(text) for term in _held(word)]


def query_terms(text: str) -> list[str]:
    words = _words(text)
    telling = [word for word in words if not _FUNCTION_WORDS.fullmatch(word)] or words
    return list(dict.fromkeys(term for word in telling for term in _sought(word)))


def weights(terms: list[str]) -> dict[str, float]:
    """A passage's side of BM25: its score is the sum of these, each times the term's `rarity`."""
    return {term: round(weight(n, len(terms)), 4) for term, n in Counter(terms).items()}


def weight(count: N, length: N) -> N:
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / USUAL_TERMS)
    return count / (count + damping)


def idf(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())


@lru_cache(1 << 16)
def _held(word: str) -> tuple[str, ...]:
    """Pairs of syllables find a Korean word under any particle, and inside a compound."""
    if word.isascii() and word.isdigit():  # most new words are numbers
        return (word[:LONGEST_TERM],)
    if _IS_HANGUL(word):
        return word[0], *_pairs(word)
    if _IS_UNSPACED(word):
        return *filter(_IS_HAN, word), *_pairs(word)
    parts = re.findall(r"\d+|\D+", word)  # `ISO9001` is also written `ISO 9001`
    terms = [word, *parts] if len(parts) > 1 else [word]
    return tuple(term[:LONGEST_TERM] for term in Stemmer("english", 0).stemWords(terms))


def _sought(word: str) -> tuple[str, ...]:
    if _IS_HANGUL(word):
        stem = word[0] + _PARTICLES.sub("", word[1:], count=1)
        # What looks like a particle may be the word's own last syllable, so its pair stays.
        return *(stem,) * (len(stem) == 1), *_pairs(word[: len(stem) + 1])
    if _IS_UNSPACED(word):
        return _pairs(word) or (word,)
    return _held(word)


def _pairs(word: str) -> tuple[str, ...]:
    return tuple(word[start : start + 2] for start in range(len(word) - 1))
