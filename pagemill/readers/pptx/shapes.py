"""Where a slide's shapes are, and the order in which a person reads them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pptx.shapes.group import GroupShape

from pagemill.document import Box
from pagemill.readers.pptx.text import is_title

ROW_HEIGHT = 0.03  # of the slide; shapes whose tops are this close are read left to right
_FRACTION = re.compile(r"-?\d+\.\d*")
_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"


class _Axis(NamedTuple):
    """Maps a group's own coordinates to the slide's."""

    shift: float = 0.0
    scale: float = 1.0

    def span(self, start: int | None, length: int | None) -> tuple[float, float]:
        low = self.shift + (start or 0) * self.scale
        return low, low + (length or 0) * self.scale

    def within(self, start: int, length: int, child_start: int, child_length: int) -> "_Axis":
        scale = self.scale * length / child_length if child_length else self.scale
        return _Axis(self.span(start, length)[0] - child_start * scale, scale)


def shapes_in_reading_order(slide: Any, width: int, height: int) -> list[tuple[Any, Box]]:
    """The title, then from top to bottom, with groups opened where they stand."""
    _choose_alternate_content(slide.element)
    _round_coordinates(slide.element)
    for ink in list(slide.element.iter("{*}contentPart")):  # python-pptx trips on pen strokes
        ink.getparent().remove(ink)

    def walk(shapes: Any, across: _Axis, down: _Axis) -> Iterator[tuple[Any, Box]]:
        placed = []
        for shape in shapes:
            x0, x1 = across.span(shape.left, shape.width)
            y0, y1 = down.span(shape.top, shape.height)
            placed.append((shape, Box.on_page((x0, y0, x1, y1), width, height)))
        for shape, box in _by_rows(placed):
            if isinstance(shape, GroupShape):
                yield from walk(shape.shapes, *_child_axes(shape, across, down))
            else:
                yield shape, box

    return sorted(walk(slide.shapes, _Axis(), _Axis()), key=lambda pair: not is_title(pair[0]))


def _by_rows(placed: list[tuple[Any, Box]]) -> Iterator[tuple[Any, Box]]:
    rows: list[list[tuple[Any, Box]]] = []
    for shape, box in sorted(placed, key=lambda pair: pair[1].y0):
        if not rows or box.y0 - rows[-1][0][1].y0 > ROW_HEIGHT:
            rows.append([])
        rows[-1].append((shape, box))
    for row in rows:
        yield from sorted(row, key=lambda pair: pair[1].x0)


def _child_axes(group: Any, across: _Axis, down: _Axis) -> tuple[_Axis, _Axis]:
    frame = group.element.grpSpPr.xfrm
    if frame is None or None in (frame.off, frame.ext, frame.chOff, frame.chExt):
        return across, down
    return (
        across.within(frame.off.x, frame.ext.cx, frame.chOff.x, frame.chExt.cx),
        down.within(frame.off.y, frame.ext.cy, frame.chOff.y, frame.chExt.cy),
    )


def _round_coordinates(slide: Any) -> None:
    """Some exporters write fractions, which PowerPoint takes and python-pptx does not."""
    for element in slide.iter("{*}off", "{*}ext", "{*}chOff", "{*}chExt"):
        for name, value in element.items():
            if _FRACTION.fullmatch(value):
                element.set(name, str(round(float(value))))


def _choose_alternate_content(slide: Any) -> None:
    """python-pptx does not see into these; put one branch of each in its place."""
    for alternate in list(slide.iter(f"{_COMPATIBILITY}AlternateContent")):
        branches = list(alternate)
        # The first branch is the real thing. The last, if it has no text, is a picture of it.
        with_text = [branch for branch in branches if branch.find(".//{*}t") is not None]
        for child in list((with_text or branches[::-1] or [()])[0]):
            alternate.addprevious(child)
        alternate.getparent().remove(alternate)
