"""What a path says of its document's edition: a date, a version, or a word such as `old`."""

import math
import re
import unicodedata
from functools import cached_property, lru_cache
from typing import Any

from pagemill.retrieval.paths import searchable_name

_OLDER = "old|archived?|backups?|bak|draft|previous|구버전|구판|이전|예전|백업|보관|초안|폐기|구"
_NEWER = "final|latest|current|new|revised|updated|최종|최신|진짜|현행|개정|수정|신"
_COPY = "copy of|copy|copies|사본|복사본"
_NUMBER = r"(?:v|ver|rev|version)[ .]?\d+(?:\.\d+)*|\(\d+\)|\d+차(?= ?(?:개정|수정))|\d+판"
_DATE = r"(?:19|20)\d\d(?:[-. ]?\d\d){0,2}(?:년도?)?|2\d[01]\d[0-3]\d|\d\d년도?"
_SHORT_DATE = re.compile(r"(?!20)\d\d[01]\d[0-3]\d")  # 190102; but 201203 is a year and a month


def _marks(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d])(?:{words})+[본판안]?(?![^\W\d])")


_IS_OLDER, _IS_NEWER, _IS_COPY = map(_marks, (_OLDER, _NEWER, _COPY))
_EDITION = re.compile(rf"(?<![a-z\d])({_NUMBER})|(?<!\d)({_DATE})(?!\d)")


class Edition:
    def __init__(self, path: str) -> None:
        name = unicodedata.normalize("NFKC", searchable_name(path))
        self.path = name.casefold().replace("_", " ")

    @cached_property
    def name(self) -> frozenset[str]:
        """The words of the path, without those that only tell editions and copies apart."""
        path = self.path
        for marks in (_EDITION, _IS_OLDER, _IS_NEWER, _IS_COPY):
            path = marks.sub(" ", path)
        return frozenset(re.findall(r"\w+", path))

    @cached_property
    def date(self) -> list[int]:
        """The year, and as much of the rest as is given. Of several dates, it is the latest."""
        return max((_date(own) for _, own in _EDITION.findall(self.path) if own), default=[])

    @cached_property
    def version(self) -> list[int]:
        marks = (own for own, _ in _EDITION.findall(self.path) if "(" not in own)
        return [int(number) for mark in marks for number in re.findall(r"\d+", mark)]

    @property
    def is_older(self) -> bool:
        return bool(_IS_OLDER.search(self.path))

    @property
    def is_revision(self) -> bool:
        return bool(self.version or _IS_NEWER.search(self.path))

    def newness(self, *, has_dates: bool, is_revised: bool) -> tuple[Any, ...]:
        """The flags say what any of the editions has. A name with no date is the current one,
        unless another is a revision."""
        newer = len(_IS_NEWER.findall(self.path))
        is_current = not self.version and (newer or not is_revised)
        return (
            not self.is_older,
            not (_IS_COPY.search(self.path) or re.search(r"\(\d+\)$", self.path)),
            self.date or [math.inf] * bool(is_current and has_dates),
            self.version or [math.inf] * bool(newer),
            newer,
        )


edition_of = lru_cache(1 << 12)(Edition)


def _date(mark: str) -> list[int]:
    digits = re.sub(r"\D", "", mark)
    if len(digits) == 2 or _SHORT_DATE.fullmatch(mark):
        digits = f"20{digits}"
    return [int(part) for part in (digits[:4], digits[4:6], digits[6:]) if part]
