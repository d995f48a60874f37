"""Folds the hits that are copies, or other editions, of one passage.

A passage that merely resembles another stays apart: two customers' quotations differ in little more
than their amounts. So text that differs is folded only if the two paths name the same document,
both texts hold the same words of the query, and they are not two of a dated series.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from pagemill.retrieval.analyzer import passage_terms
from pagemill.retrieval.editions import edition_of

EDITION_SIMILARITY = 0.8  # of the two passages' words

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
# What tells the bills, minutes or reports of a series apart.
_PERIOD = re.compile(
    rf"\b(?:{_MONTH}|Q[1-4])\b|\d+ ?(?:월|분기|차|주차)"
    r"|(?<![\d,.])(?:19|20)\d\d(?:[-./] ?\d\d?){0,2}(?![\d,]\d)"
)


class Passage:
    """A chunk's row, as it is compared with others."""

    def __init__(self, row: dict[str, Any], terms: Sequence[str]) -> None:
        self.row, self.edition, self._terms = row, edition_of(row["relative_path"]), terms
        self.key = (*row["headings"][-1:], "".join(row["text"].split()))

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"\w+", self.row["text"])

    @cached_property
    def held_terms(self) -> list[str]:
        return [term for term in passage_terms(self._whole_text) if term in self._terms]

    def is_edition_of(self, other: "Passage") -> bool:
        matcher = SequenceMatcher(None, self.words, other.words, autojunk=False)
        return (
            all(ratio() >= EDITION_SIMILARITY for ratio in (matcher.quick_ratio, matcher.ratio))
            and set(self.held_terms) == set(other.held_terms)
            and not self._is_in_series_with(other)
        )

    def _is_in_series_with(self, other: "Passage") -> bool:
        is_dated = all(own.edition.date and not own.edition.is_older for own in (self, other))
        first, second = (set(_PERIOD.findall(own._whole_text)) for own in (self, other))
        return is_dated and first != second

    @property
    def _whole_text(self) -> str:
        return " ".join([*self.row["headings"], self.row["text"]])


def fold(
    rows: Iterable[dict[str, Any]], query: str, terms: Sequence[str], count: int
) -> list[list[Passage]]:
    """Makes at most `count` groups, in the order of each one's first. The row to show leads it."""
    groups: list[list[Passage]] = []
    by_key: dict[tuple[str, ...], list[Passage]] = {}
    by_name: dict[frozenset[str], list[list[Passage]]] = defaultdict(list)
    for passage in (Passage(row, terms) for row in rows):
        named = by_name[passage.edition.name]
        group = by_key.get(passage.key) or next((g for g in named if _joins(passage, g)), [])
        if not group:
            if len(groups) == count:
                continue
            groups.append(group)
        if not any(group is own for own in named):
            named.append(group)
        group.append(passage)
        by_key[passage.key] = group
    return [_by_preference(group, query, terms) if group[1:] else group for group in groups]


def _by_preference(group: list[Passage], query: str, terms: Sequence[str]) -> list[Passage]:
    """First the edition whose name, month or numbers the query gives, and then the newest."""
    months, editions = _months_in(query), [own.edition for own in group]
    has_dates = any(own.date for own in editions)
    is_revised = any(own.is_revision for own in editions)
    # A month's or a day's digits in a path are not the `3` of `article 3`.
    names = {term for term in terms if not (term.isdecimal() and len(term) < 4)}

    def preference(own: Passage) -> tuple[Any, ...]:
        return (
            len(names.intersection(passage_terms(own.edition.path))),
            len(months.intersection(own.edition.date[1:2])),
            sum(map(str.isdigit, own.held_terms)),
            *own.edition.newness(has_dates=has_dates, is_revised=is_revised),
        )

    return sorted(group, key=preference, reverse=True)


def _months_in(query: str) -> set[int]:
    words = set(re.findall(r"\w+", query.casefold())) - {"may"}  # which is more often a verb
    words |= {"may"} if re.search(r"(?i)\b(in|for|of) may\b|\bmay \d{4}", query) else set()
    named = {number for number, name in enumerate(_MONTHS, 1) if name.casefold() in words}
    return named | set(map(int, re.findall(r"(?<!\d)(\d\d?) ?월", query)))


def _joins(passage: Passage, group: list[Passage]) -> bool:
    is_new = all(own.row["doc_id"] != passage.row["doc_id"] for own in group)
    return is_new and any(map(passage.is_edition_of, (group[0], *group[1:][-1:])))
