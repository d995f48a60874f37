"""A number format: chooses the section of its code that applies to a value, and writes it."""

import math
import operator
from functools import lru_cache

from pagemill.formats.sheets.number_formats.codes import Language, Section, sections_of
from pagemill.formats.sheets.number_formats.dates import date_writer, is_date
from pagemill.formats.sheets.number_formats.numbers import Writer, general, in_words, number_writer

LONGEST_CODE = 255  # Excel's limit
_TESTS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}


class NumberFormat:
    def __init__(self, code: str, language: Language, date1904: bool) -> None:
        sections = sections_of(code if 0 < len(code) <= LONGEST_CODE else "General", language)[:4]
        self.has_colours = any(section.coloured for section in sections)
        self._text = sections.pop().tokens if len(sections) == 4 or sections[-1].has("@") else None
        if self._text and [token.code for token in self._text if token.text.strip()] == ["@"]:
            self._text = None
        self._sections = sections or sections_of("General", language)
        self._writers = [_writer(section, language, date1904) for section in self._sections]
        self._is_conditional = any(section.condition for section in self._sections)
        self.is_date = is_date(self._sections[0])
        self._has_no_negatives = self.is_date and not date1904
        is_general = self._writers == [general] and not self._is_conditional
        self.number: Writer = signed_general if is_general else self._number

    def _number(self, value: float) -> str:
        """Returns an empty text if the format hides the value."""
        if not math.isfinite(value) or (value < 0 and self._has_no_negatives):
            return signed_general(value)  # where Excel fills the cell with #
        count = len(self._writers)
        if self._is_conditional:
            index, is_signed = self._by_condition(value)
            if index == count:
                return signed_general(value)
        else:
            index = 1 if value < 0 and count > 1 else 2 if value == 0 and count > 2 else 0
            is_signed = not index
        try:
            text = self._writers[index](abs(value))
        except ArithmeticError:  # too large to scale
            return signed_general(value)
        text = " ".join(text.split()) if " " in text else text
        if value < 0 and is_signed and text and text != self._writers[index](0.0).strip():
            return f"-{text}"
        return text

    def text(self, value: str) -> str:
        if self._text is None:
            return value
        return "".join(value if token.code == "@" else token.text for token in self._text).strip()

    def _by_condition(self, value: float) -> tuple[int, bool]:
        """Returns the section, and whether it needs a minus: one for negatives only has its own."""
        for index, section in enumerate(self._sections):
            implied = (">", 0.0) if not index else ("<", 0.0)
            if not section.condition and index == len(self._sections) - 1:
                return index, index != 1 or self._sections[0].condition not in _NOT_NEGATIVE
            test, bound = section.condition or implied
            if _TESTS[test](value, bound):
                return index, not (test in ("<", "<=", "=") and bound <= 0)
        return len(self._sections), True


_NOT_NEGATIVE = ((">", 0.0), (">=", 0.0))


@lru_cache(1024)
def number_format(code: str, language: Language = "", date1904: bool = False) -> NumberFormat:
    return NumberFormat(code, language, date1904)


def signed_general(value: float) -> str:
    if not math.isfinite(value):
        return "#NUM!"
    return f"-{general(-value)}" if value < 0 else general(value)


def _writer(section: Section, language: Language, date1904: bool) -> Writer:
    if is_date(section):
        return date_writer(section, language, date1904=date1904)
    if not section.has("general", "@"):
        return number_writer(section.tokens)
    if len(section.tokens) == 1 and not section.numerals:
        return general

    def write(value: float) -> str:
        number = in_words(value, section.language or language, section.numerals)
        return "".join(number if t.code in ("general", "@") else t.text for t in section.tokens)

    return write
