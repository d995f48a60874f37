"""Gives inferred headings their levels, by their numbers and the size of their type."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Block, Kind
from pagemill.formats.flow.heading_cues import Number
from pagemill.layout.text import DEEPEST_HEADING

TITLE_TYPE = 1.25  # times the body's size
SIZE_STEP = 0.9  # points; a smaller difference is a slip
NAMED = ("part", "chapter", "section", "subsection", "article")  # their words make them headings


class Line(NamedTuple):
    place: int  # among the items
    block: Block
    size: float
    bold: bool
    number: Number | None
    fits: bool  # its words may be a heading's

    @property
    def style(self) -> str:
        return self.number.style if self.number else ""

    @property
    def look(self) -> tuple[float, bool, str]:
        return self.size, self.bold, self.style


def levels(outline: Sequence[Line], title: Line | None) -> Iterator[int]:
    """A heading lies under the nearest one that is more prominent, and beside its own series."""
    path: list[tuple[Line, int]] = []
    awaited: dict[tuple[str, int], list[tuple[Line, int]]] = {}  # the path above a series
    for line in outline:
        level = line.block.level or 1
        if line.block.kind is Kind.HEADING:
            over = [n for n, (each, _) in enumerate(path) if _is_over_declared(each, line)]
            level += path[over[-1]][1] if over else 0
            path = [each for each in path if each[1] < level]
        elif line.number and (line.style, line.number.value) in awaited:
            path = awaited.pop((line.style, line.number.value))
        else:
            alike = (n for n, (above, _) in enumerate(path) if _is_sibling(above, line))
            path = path[: next(alike, len(path))]
            while path and path[-1][0] is not title and _outranks(line, path[-1][0]):
                path.pop()
        if line.block.kind is not Kind.HEADING:
            level = path[-1][1] + 1 if path else 1
        if line.number and line.number.value and line.style != "article":
            awaited[line.style, line.number.value + 1] = list(path)
        path = [*path[: DEEPEST_HEADING - 1], (line, level)]
        yield min(level, DEEPEST_HEADING)


def _is_over_declared(above: Line, declared: Line) -> bool:
    """Whether it is a chapter that was set in a box, over sections that have a style."""
    if above.block.kind is Kind.HEADING or not (above.number and declared.block.font_size):
        return False
    return above.size > declared.size + SIZE_STEP


def _is_sibling(one: Line, other: Line) -> bool:
    if one.block.kind is Kind.HEADING and not one.number:
        return False
    if one.style in (*NAMED, "appendix"):
        return one.style == other.style
    slack = 2 * SIZE_STEP if one.number else SIZE_STEP
    return one.style == other.style and abs(one.size - other.size) < slack


def _outranks(line: Line, above: Line) -> bool:
    if line.style == "appendix" and "참고" in line.block.text[:3] and above.style != "appendix":
        return line.size > above.size  # a box within a section, as often as an annex
    if line.number and above.number:
        is_close = abs(line.size - above.size) < 3 * SIZE_STEP
        is_named = line.style in (*NAMED, "appendix") and line.style != "article"
        return (
            line.number.rank < above.number.rank if is_close or is_named else line.size > above.size
        )
    if above.block.kind is Kind.HEADING or above.style == "appendix":
        return False
    if line.style == "appendix":
        return above.size < TITLE_TYPE * line.size
    return line.size > above.size + SIZE_STEP or (
        line.number is not None and line.size >= above.size
    )
