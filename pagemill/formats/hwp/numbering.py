"""Counts numbered paragraphs, and writes their numbers and those of notes and captions."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pagemill.formats.flow.numbering import numeral
from pagemill.formats.ooxml.xml import Element, attribute, child, content, number

DEEPEST = 10  # levels
LONGEST_PATTERN = 64  # characters; it is repeated for each paragraph
_FORMATS = {
    "CIRCLED_DIGIT": "decimalEnclosedCircle",
    "ROMAN_CAPITAL": "upperRoman",
    "ROMAN_SMALL": "lowerRoman",
    "LATIN_CAPITAL": "upperLetter",
    "LATIN_SMALL": "lowerLetter",
    "CIRCLED_LATIN_CAPITAL": "circledUpperLetter",
    "CIRCLED_LATIN_SMALL": "circledLowerLetter",
    "HANGUL_SYLLABLE": "ganada",
    "CIRCLED_HANGUL_SYLLABLE": "circledGanada",
    "HANGUL_JAMO": "chosung",
    "CIRCLED_HANGUL_JAMO": "circledChosung",
    "HANGUL_PHONETIC": "koreanCounting",
    "IDEOGRAPH": "chineseCounting",
    "CIRCLED_IDEOGRAPH": "chineseCounting",
    "DECAGON_CIRCLE_HANJA": "ideographTraditional",
    "SYMBOL": "chicago",
}
_PLACEHOLDER = re.compile(r"\^(10|[1-9nN])")


class _Level(NamedTuple):
    pattern: str = ""  # `^2` stands for the number of level 2, and `^n` for all of them, as `1.2`
    style: str = "decimal"
    start: int = 1


class Numbering:
    def __init__(self, definitions: Mapping[str, Element]) -> None:
        self._definitions = definitions
        self._levels: dict[str, list[_Level]] = {}
        self._counts: dict[str, list[int | None]] = {}
        self._outline = ""  # the numbering that the outline had last

    def next(self, key: str, level: int, *, is_outline: bool) -> str:
        """Counts a paragraph, and returns its number."""
        if (definition := self._definitions.get(key)) is None:
            return ""
        if key not in self._levels:
            self._levels[key], self._counts[key] = _levels(definition), [None] * DEEPEST
            if (
                self._outline and is_outline and not number(definition, "start", 1)
            ):  # 이전 구역에 이어
                self._counts[key] = list(self._counts[self._outline])
        self._outline = key if is_outline else self._outline
        levels, counts, level = self._levels[key], self._counts[key], min(level, DEEPEST)
        own = counts[level - 1]
        counts[level - 1] = levels[level - 1].start if own is None else own + 1
        counts[level:] = [None] * (DEEPEST - level)
        values = [each.start if n is None else n for each, n in zip(levels, counts, strict=True)]
        counts[:level] = values[:level]

        def written(found: re.Match[str]) -> str:
            if found[1].isdigit():
                return numeral(values[int(found[1]) - 1], levels[int(found[1]) - 1].style)
            return ".".join(map(str, values[:level])) + "." * (found[1] == "N")

        return _PLACEHOLDER.sub(written, levels[level - 1].pattern).strip()


def _levels(definition: Element) -> list[_Level]:
    levels = [_Level()] * DEEPEST
    for head in definition.iter("{*}paraHead"):
        if 1 <= (level := int(number(head, "level"))) <= DEEPEST:
            style = _FORMATS.get(attribute(head, "numFormat"), "decimal")
            levels[level - 1] = _Level(
                content(head)[:LONGEST_PATTERN], style, max(1, int(number(head, "start", 1)))
            )
    return levels


def auto_number(element: Element) -> str:
    """The number that 한글 stored for a note, a table, a picture or an equation, with no marks."""
    form = child(element, "autoNumFormat")
    if attribute(form, "type") == "USER_CHAR" and attribute(form, "userChar"):
        return attribute(form, "userChar")
    return numeral(int(number(element, "num", 1)), _FORMATS.get(attribute(form, "type"), "decimal"))
