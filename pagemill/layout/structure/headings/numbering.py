"""Reads the number in front of a heading: `2.1`, `IV.`, `Chapter 3`, `제1장`, `가.`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

_SYLLABLES = "가나다라마바사아자차카타파하"
_HAN_DIGITS = "一二三四五六七八九十"
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10}
_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


class Scheme(IntEnum):
    """A way of numbering. By custom, each lies inside those before it."""

    PART = 1
    CHAPTER = 2
    SECTION = 3
    SUBSECTION = 4
    ARTICLE = 5
    ROMAN = 6
    LETTER = 7
    DECIMAL = 8
    SYLLABLE = 9
    CLOSED = 10  # 1)
    CLOSED_LETTER = 11
    BRACKETED = 12  # (1)
    BRACKETED_LETTER = 13
    CIRCLED = 14

    @property
    def is_named(self) -> bool:
        return self <= Scheme.ARTICLE


class Number(NamedTuple):
    scheme: Scheme
    value: int  # of its last counter
    depth: int  # 1 for `2.1`
    end: int  # where the heading's words begin


_COUNT = rf"(\d{{1,3}}|[IVX]{{1,5}}|[A-Z]|(?i:{'|'.join(_WORDS)}))[A-C]?(?:[.:]?\s|[.:]?$|\.(?!\d))"
_HAN = rf"[제第] ?(\d{{1,3}}|[{_HAN_DIGITS}]{{1,3}}) ?"
_THEN_WORDS = r"(?:\s+|(?=[^\x00-\x7f]|[A-Z][a-z]))"
_PATTERNS = {
    Scheme.PART: rf"(?i:part|teil|partie|parte) {_COUNT}|{_HAN}[편부編编部](?![가-힣])",
    Scheme.CHAPTER: rf"(?i:chapter|appendix|annex|kapitel|chapitre|cap[ií]tulo) {_COUNT}"
    rf"|{_HAN}(?:장(?![가-힣])|章)",
    Scheme.SECTION: rf"(?i:section|item) {_COUNT}|{_HAN}(?:절(?![가-힣])|[节節])",
    Scheme.SUBSECTION: rf"{_HAN}관(?![가-힣])",
    Scheme.ARTICLE: rf"(?:Note|NOTE) {_COUNT}|{_HAN}(?:조(?:의 ?\d+)?(?![가-힣])|[条條])",
    Scheme.ROMAN: rf"([IVX]{{1,5}})\.{_THEN_WORDS}|([Ⅰ-Ⅻ])\.?",
    Scheme.DECIMAL: rf"((?:\d{{1,2}}|[A-Z])(?:\.\d{{1,2}})+|\d{{1,2}})\.?(?:{_THEN_WORDS}|$)",
    Scheme.LETTER: r"([A-Z])(?:\.\s+|\s(?=[A-Z]))",
    Scheme.SYLLABLE: rf"([{_SYLLABLES}])\.",
    Scheme.CLOSED: r"(\d{1,2})\)",
    Scheme.CLOSED_LETTER: rf"([a-zA-Z{_SYLLABLES}])\)|([a-z])\.\s",
    Scheme.BRACKETED: r"\((\d{1,2})\)",
    Scheme.BRACKETED_LETTER: rf"\(([a-zA-Z{_SYLLABLES}])\)",
    Scheme.CIRCLED: "([①-⑳])",
}
_NUMBER = re.compile("|".join(f"(?P<{s.name}>{pattern})" for s, pattern in _PATTERNS.items()))
_UNIT = re.compile(r"[가-힣]")  # straight after a digit, as in `3개`, it is no section's number


def number_of(text: str) -> Number | None:
    match = _NUMBER.match(text)
    if not match or (match[0].isdigit() and _UNIT.match(text, match.end())):
        return None
    scheme = Scheme[match.lastgroup or ""]
    _, counter = filter(None, match.groups())
    last = counter.rpartition(".")[2]
    roman = scheme is Scheme.ROMAN or (scheme.is_named and not last.strip("IVX"))
    return Number(scheme, _value(last, roman=roman), counter.count("."), match.end())


def numbers_of(texts: Iterable[str]) -> Iterator[Number | None]:
    """Reads numbers in order, which shows that `I.` after `H.` is a letter."""
    letter = 0
    for text in texts:
        number = number_of(text)
        if number and number.scheme is Scheme.ROMAN and text[:2] == f"{chr(65 + letter)}.":
            number = number._replace(scheme=Scheme.LETTER, value=letter + 1)
        if number and number.scheme is Scheme.LETTER:
            letter = number.value
        yield number


def _value(counter: str, *, roman: bool) -> int:
    if counter.isdecimal():
        return int(counter)
    if roman and counter.isascii():
        digits = [_ROMAN_DIGITS[letter] for letter in counter]
        return sum(-a if a < b else a for a, b in zip(digits, [*digits[1:], 0], strict=True))
    if counter.lower() in _WORDS:
        return _WORDS.index(counter.lower()) + 1
    if counter in _SYLLABLES:
        return _SYLLABLES.index(counter) + 1
    if counter.isascii():
        return ord(counter[0].upper()) - ord("A") + 1
    return int(sum(unicodedata.numeric(digit, 0) for digit in counter))
