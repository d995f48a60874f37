"""Counts numbered paragraphs as Word does, since the file stores only how to number them."""

import re
from typing import NamedTuple

from pagemill.formats.docx.markup import W, find, integer, is_on, value
from pagemill.formats.docx.styles import LEVELS, Format, ParagraphStyle, Styles, format_of
from pagemill.formats.flow.numbering import numeral
from pagemill.formats.ooxml.xml import Element

LONGEST_PATTERN = 255  # characters; Word's limit
NESTING_INDENT = 9.0  # points; a list that is indented this much more lies inside the one before
_PLACE = re.compile(r"%([1-9])")


class Level(NamedTuple):
    start: int = 0
    format: str = "decimal"
    pattern: str = ""  # as `%1.%2`
    restarts_after: int = LEVELS  # after any of the levels before this one, counted from 1
    is_legal: bool = False  # all its numbers are digits
    style: str | None = None
    indent: float = 0.0


class Definition(NamedTuple):
    """A list. Those with the same `sequence` count on from one another."""

    sequence: str
    levels: dict[int, Level]
    restarted: frozenset[int]  # the levels that begin again where this list first has them


class Marker(NamedTuple):
    label: str  # empty for a bullet
    sequence: str
    level: int  # from 0
    indent: float


def _level(element: Element) -> Level:
    restart = integer(value(element, "lvlRestart"))
    pattern = (value(element, "lvlText") or "")[:LONGEST_PATTERN]
    return Level(
        integer(value(element, "start")) or 0,
        value(element, "numFmt") or "decimal",
        "" if is_on(find(element, "rPr", "vanish")) else pattern,
        LEVELS if restart is None else restart,
        is_on(find(element, "isLgl")),
        value(element, "pStyle"),
        format_of(find(element, "pPr")).indent or 0.0,
    )


class Definitions:
    def __init__(self, root: Element | None, styles: Styles) -> None:
        def by(name: str, key: str) -> dict[str | None, Element]:
            found = () if root is None else root.iterchildren(W + name)
            return {each.get(W + key): each for each in found}

        self._lists, self._abstract = by("num", "numId"), by("abstractNum", "abstractNumId")
        self._of_styles = {value(each, "styleLink"): each for each in self._abstract.values()}
        self._styles = styles
        self._known: dict[str, Definition | None] = {}
        self._levels: dict[Element, dict[int, Level]] = {}

    def get(self, id: str) -> Definition | None:
        if id not in self._known:
            self._known[id] = self._definition(id)
        return self._known[id]

    def _abstract_of(self, id: str | None) -> Element | None:
        return self._abstract.get(value(self._lists.get(id), "abstractNumId") or "")

    def _definition(self, id: str) -> Definition | None:
        if (named := self._abstract_of(id)) is None:
            return None
        abstract: Element = named
        if style := value(abstract, "numStyleLink"):
            linked = self._abstract_of(self._styles.paragraph(style).format.list_id)
            abstract = self._of_styles.get(style, abstract if linked is None else linked)
        if abstract not in self._levels:
            own = abstract.iterchildren(f"{W}lvl")
            self._levels[abstract] = {_index(each): _level(each) for each in own}
        levels, restarted = dict(self._levels[abstract]), set()
        for override in self._lists[id].iterchildren(f"{W}lvlOverride"):
            index = _index(override)
            if (replaced := find(override, "lvl")) is not None:
                levels[index] = _level(replaced)
            if (start := integer(value(override, "startOverride"))) is not None:
                levels[index] = levels.get(index, Level())._replace(start=start)
                restarted.add(index)
        return Definition(abstract.get(f"{W}abstractNumId"), levels, frozenset(restarted))


def _index(level: Element) -> int:
    return min(max(0, integer(level.get(f"{W}ilvl")) or 0), LEVELS - 1)


class Counters:
    """The numbers reached so far in one story: the body, the text boxes, or the notes."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[int, int]] = {}  # by sequence and level
        self._begun: set[tuple[str | None, int]] = set()

    def next(self, found: Definition, own: Format, style: ParagraphStyle) -> Marker | None:
        """Counts a paragraph. Returns None if it shows neither a number nor a bullet."""
        index = _level_index(found, own, style)
        if (level := found.levels.get(index)) is None:
            return None
        counts = self._counts.setdefault(found.sequence, {})
        key = (own.list_id or style.format.list_id, index)
        if index in found.restarted and key not in self._begun:
            self._begun.add(key)
            counts.pop(index, None)
        counts[index] = counts.get(index, level.start - 1) + 1
        for other, each in found.levels.items():
            if other < index:  # a level that was skipped counts as begun
                counts.setdefault(other, each.start)
            elif other > index and index < each.restarts_after:
                counts.pop(other, None)

        def written(place: re.Match[str]) -> str:
            shown = found.levels.get(other := int(place[1]) - 1)
            if shown is None or other > index or shown.format in ("none", "bullet"):
                return ""
            is_digits = level.is_legal and shown.format != "decimalZero"
            return numeral(counts[other], "decimal" if is_digits else shown.format)

        label = _PLACE.sub(written, level.pattern).strip()
        indent = level.indent if own.indent is None else own.indent
        marker = Marker("" if level.format == "bullet" else label, found.sequence, index, indent)
        return marker if label else None


def _level_index(found: Definition, own: Format, style: ParagraphStyle) -> int:
    for given in (own.list_level, style.format.list_level):
        if given is not None:
            return given
    for id in style.ids:
        for index, level in found.levels.items():
            if level.style == id:
                return index
    return 0


class Nesting:
    """Gives the depth of successive items. Authors often nest one list in another by its indent."""

    def __init__(self) -> None:
        self._open: list[tuple[Marker, int]] = []

    def depth(self, marker: Marker) -> int:
        while self._open and not _lies_inside(marker, self._open[-1][0]):
            self._open.pop()
        depth = min(self._open[-1][1] + 1, LEVELS) if self._open else 1
        self._open.append((marker, max(depth, marker.level + 1)))
        return self._open[-1][1]

    def end(self) -> None:
        self._open.clear()


def _lies_inside(marker: Marker, outer: Marker) -> bool:
    if marker.sequence == outer.sequence:
        return marker.level > outer.level
    return marker.indent >= outer.indent + NESTING_INDENT
