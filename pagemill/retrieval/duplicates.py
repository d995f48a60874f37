"""Folds the hits that are copies, or other editions, of one passage.

A passage that merely resembles another stays apart: two customers' quotations differ in little more
than their amounts. So text that differs is folded only if the two paths name the same document,
both texts speak of the same period, and both hold the same words of the query.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import Any

from pagemill.retrieval.analyzer import passage_terms
from pagemill.retrieval.paths import searchable_name

EDITION_SIMILARITY = 0.8  # of the two passages' words

_OLDER = "old|archived?|backups?|bak|draft|previous|구버전|구판|이전|예전|백업|보관|초안|폐기|구"
_NEWER = "final|latest|current|new|revised|updated|최종|최신|진짜|현행|개정|수정|신"
_COPY = "copy of|copy|copies|사본|복사본"
_NUMBER = r"(?:v|ver|rev|version)[ .]?\d+(?:\.\d+)*|\(\d+\)|\d+차(?= ?(?:개정|수정))|\d+판"
_DATE = r"(?:19|20)\d\d(?:[-. ]?\d\d){0,2}(?:년도?)?|2\d[01]\d[0-3]\d|\d\d년도?"
_MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)


def _marks(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d])(?:{words})+[본판안]?(?![^\W\d])")


_IS_OLDER, _IS_NEWER, _IS_COPY = map(_marks, (_OLDER, _NEWER, _COPY))
_MONTHS = passage_terms(" ".join(_MONTH_NAMES))
# What tells the bills, minutes or reports of a series apart.
_PERIOD = re.compile(
    rf"\b(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTH_NAMES)}|Q[1-4])\b"
    r"|(?<![\d,.])(?:19|20)\d\d(?:[-./] ?\d\d?){0,2}(?![\d,]\d)|\d+ ?(?:월|분기|차|주차)"
)
_EDITION = re.compile(rf"(?<![a-z\d])(?:{_NUMBER})|(?<!\d)(?:{_DATE})(?!\d)")


@lru_cache(1 << 12)
def _normal(path: str) -> str:
    return unicodedata.normalize("NFKC", searchable_name(path)).casefold().replace("_", " ")


@lru_cache(1 << 12)
def _name(path: str) -> frozenset[str]:
    """The words of a path, without those that only tell editions and copies apart."""
    path = _EDITION.sub(" ", path)
    for marks in (_IS_OLDER, _IS_NEWER, _IS_COPY):
        path = marks.sub(" ", path)
    return frozenset(re.findall(r"\w+", path))


class Passage:
    """A chunk's row, as it is compared with others."""

    def __init__(self, row: dict[str, Any], terms: Sequence[str]) -> None:
        self.row, self.path, self._terms = row, _normal(row["relative_path"]), terms
        self.key = (*row["headings"][-1:], "".join(row["text"].split()))

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"\w+", self.row["text"])

    @cached_property
    def subject(self) -> tuple[set[str], set[str]]:
        """The periods that it names, and the query's terms that it holds."""
        text = " ".join([*self.row["headings"], self.row["text"]])
        return set(_PERIOD.findall(text)), set(self._terms).intersection(passage_terms(text))

    def is_edition_of(self, other: "Passage") -> bool:
        matcher = SequenceMatcher(None, self.words, other.words, autojunk=False)
        ratios = (ratio() for ratio in (matcher.quick_ratio, matcher.ratio))
        return all(own >= EDITION_SIMILARITY for own in ratios) and self.subject == other.subject

    def preference(self) -> tuple[Any, ...]:
        """Highest for the edition whose name or numbers the query gives, then the newest.

        A name with no date is the current one, and `final` with no number comes after all numbers.
        """
        dates, versions = list[int](), list[int]()
        for mark in _EDITION.findall(self.path):
            if re.fullmatch(_DATE, mark):
                dates += map(int, re.findall(r"^(?:19|20)\d\d|\d\d?", mark))
            elif "(" not in mark:
                versions += map(int, re.findall(r"\d+", mark))
        asked = {int(term) for term in self._terms if term.isdecimal()}
        asked |= {number for number, month in enumerate(_MONTHS, 1) if month in self._terms}
        newer = len(_IS_NEWER.findall(self.path))
        return (
            len(set(self._terms).intersection(passage_terms(self.path))),
            len(asked.intersection(dates)),
            sum(term.isdigit() and term in self._terms for term in passage_terms(self.row["text"])),
            not _IS_OLDER.search(self.path),
            not (_IS_COPY.search(self.path) or re.search(r"\(\d+\)$", self.path)),
            dates or [math.inf],
            versions or [math.inf] * bool(newer),
            newer,
        )


def fold(rows: Iterable[dict[str, Any]], terms: Sequence[str], count: int) -> list[list[Passage]]:
    """Makes at most `count` groups, in the order of each one's first. The row to show leads it."""
    groups: list[list[Passage]] = []
    by_key: dict[tuple[str, ...], list[Passage]] = {}
    by_name: dict[frozenset[str], list[list[Passage]]] = defaultdict(list)
    for passage in (Passage(row, terms) for row in rows):
        named = by_name[_name(passage.path)]
        group = by_key.get(passage.key) or next((g for g in named if _joins(passage, g)), [])
        if not group:
            if len(groups) == count:
                continue
            groups.append(group)
        if not any(group is own for own in named):
            named.append(group)
        group.append(passage)
        by_key[passage.key] = group
    for group in groups:
        if len(group) > 1:
            group.sort(key=Passage.preference, reverse=True)
    return groups


def _joins(passage: Passage, group: list[Passage]) -> bool:
    is_new = all(own.row["doc_id"] != passage.row["doc_id"] for own in group)
    return is_new and any(map(passage.is_edition_of, (group[0], *group[1:][-1:])))
