"""Splits text into the terms of keyword search, the same for every database."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer  # type: ignore[import-not-found]

LONGEST_TERM = 40  # characters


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
_STOP_WORDS = re.compile(
    "an?|and|any|are|as|at|be|been|by|did|do|does|for|from|had|has|have|how|i|if|in|is|it|its|of|on"
    "|or|s|that|the|their|there|this|to|was|we|were|what|when|where|which|who|why|with|you|your"
    "|about|could|here|into|many|much|my|our|should|such|than|them|then|these|they|those|would"
    r"|어떻게|어떤|무엇\w*|얼마\w*|어디\w*|누가|누구\w*|왜|몇|하나요|있나요|되나요|인가요"
)
# How a question is put to a chatbot. In a short query they may be its subject: `write speed`.
_REQUEST_WORDS = re.compile(
    "according|all|answer|based|can|document|e|explain|g|give|me|mentioned|please|provide|question"
    "|shown?|so|tell|write|알려줘|알려주세요"
)
LONG_QUERY = 4  # words besides those


def passage_terms(text: str) -> list[str]:
    return [term for word in _words(text) for term in _index_terms(word)]


def query_terms(text: str) -> list[str]:
    words = _words(text)
    content_words = [word for word in words if not _STOP_WORDS.fullmatch(word)] or words
    subject = [word for word in content_words if not _REQUEST_WORDS.fullmatch(word)]
    content_words = subject if len(subject) >= LONG_QUERY else content_words
    return list(dict.fromkeys(term for word in content_words for term in _query_terms(word)))


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())


@lru_cache(1 << 16)
def _index_terms(word: str) -> tuple[str, ...]:
    """Returns a word's terms. Bigrams find a Korean word before any particle, and in a compound."""
    if word.isascii() and word.isdigit():  # most new words are numbers
        return (word[:LONGEST_TERM],)
    if _IS_HANGUL(word):
        return word[0], *_bigrams(word)
    if _IS_UNSPACED(word):
        return *filter(_IS_HAN, word), *_bigrams(word)
    parts = re.findall(r"\d+|\D+", word)  # `ISO9001` is also written `ISO 9001`
    terms = [word, *parts] if len(parts) > 1 else [word]
    return tuple(term[:LONGEST_TERM] for term in Stemmer("english", 0).stemWords(terms))


def _query_terms(word: str) -> tuple[str, ...]:
    if _IS_HANGUL(word):
        stem = word[0] + _PARTICLES.sub("", word[1:], count=1)
        # What looks like a particle may be the word's own last syllable, so its pair stays.
        return *(stem,) * (len(stem) == 1), *_bigrams(word[: len(stem) + 1])
    if _IS_UNSPACED(word):
        return _bigrams(word) or (word,)
    return _index_terms(word)


def _bigrams(word: str) -> tuple[str, ...]:
    return tuple(word[start : start + 2] for start in range(len(word) - 1))
