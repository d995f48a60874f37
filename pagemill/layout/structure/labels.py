"""The label that a caption or a heading begins with: `Table 3`, `표 3`, `Note 5`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

NUMBER = r"(?:[A-Z]{0,3}[-.–]?\d+(?:[-.–]\d+)*[a-z]?|[IVX]+\b|[A-Z]\b|[一二三四五六七八九十]+)"
TABLE = r"(?:(?:table|tab\.|exhibit|schedule|figure|fig\.|appendix|annex|note)|[별부]?표|[附別]?表)"

# `Notes` is not note S.
_LABEL = re.compile(rf"[<\[(〈【（]?({TABLE})(?!(?<=[a-z])[a-z])\s*({NUMBER})", re.I)
_SENTENCE = re.compile(r"\s+(?!cont)[a-z]")  # as in `Table 2 shows`
_KINDS = {"tab.": "table", "표": "table", "表": "table", "fig.": "figure"}
_DIGITS = {"i": 1, "v": 5, "x": 10} | {sign: n for n, sign in enumerate("一二三四五六七八九十", 1)}


class Label(NamedTuple):
    kind: str
    number: tuple[str, ...]

    @property
    def is_table(self) -> bool:
        """The others may name a section, which holds many tables."""
        return self.kind == "table"


def label_of(text: str) -> Label | None:
    found = _LABEL.match(text)
    return _label(found) if found and not _SENTENCE.match(text, found.end()) else None


def without_label(text: str) -> str:
    return text[found.end() :] if (found := _LABEL.match(text)) else text


def names(label: Label, earlier: Iterable[str]) -> bool | None:
    """Whether it is that of the last table, or of a section above it. None if nothing tells."""
    rival = False
    for text in earlier:
        other = label_of(text)
        if other and other.kind == label.kind and other != label:
            if label.is_table:
                return False
            rival = True  # a section's may only be a note under a table
        elif label in map(_label, _LABEL.finditer(text)):
            return True
    return False if rival else None


def _label(found: re.Match[str]) -> Label:
    kind, parts = found[1].lower(), re.findall(r"\d+|[^\W\d_]+", found[2].lower())
    return Label(_KINDS.get(kind, kind), tuple(map(_in_figures, parts)))


def _in_figures(part: str) -> str:
    if not set(part) <= _DIGITS.keys():
        return part
    total = 0
    for sign in part:
        value, units = _DIGITS[sign], total % 10
        if sign == "十":
            total = 10 * (total or 1)
        else:
            total += value - 2 * (sign in "vx" and units == 1)
    return str(total)
