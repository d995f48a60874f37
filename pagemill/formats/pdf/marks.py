"""Tells the shape of a small path, which may be a tick box or what ticks one."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import Json
from pagemill.layout.geometry import chains

BOX_SIDE = (5.0, 24.0)  # points, of a tick box
OBLONG = 0.2  # of its width, by which a tick box's height may differ
BORDER = 0.15  # of its width; the points of an outline are this near to its edge
STRAIGHT = 0.5  # points by which the ends of a horizontal line may differ
MOST_STEPS = 72  # lines and curves, as in a browser's ring; a path with more is an icon
TICK_STEPS = 24
PALE = 215  # of 255 in every colour; a paler line is not seen

Colour = tuple[int, ...]  # red, green and blue, of 255
Shape = Literal["square", "circle", "tick", "icon"]


class Mark(NamedTuple):
    box: Box
    shape: Shape
    fill: Colour | None
    has_border: bool = False


def is_box_sized(box: Box) -> bool:
    width = box.width
    return BOX_SIDE[0] < width < BOX_SIDE[1] and abs(width - box.height) < OBLONG * width


def colour_of(parts: Sequence[float] | None) -> Colour | None:
    return tuple(round(255 * min(1, max(0, part))) for part in parts) if parts else None


def adjoin(before: Sequence[object], step: Sequence[object]) -> bool:
    return before[-1] == step[1]


def mark_of(path: Json, box: Box) -> Mark:
    if len(path["items"]) > MOST_STEPS:
        return Mark(box, "icon", None)
    steps = [item for item in path["items"] if item[0] in "lc"]
    contours = len(chains(steps, adjoin)) + len(path["items"]) - len(steps)
    shape = _shape(steps, Box(*path["rect"]), contours)
    fill = colour_of(path["fill"]) if "f" in path["type"] and path["fill_opacity"] else None
    line = colour_of(path["color"]) if "s" in path["type"] and path["stroke_opacity"] else None
    if shape != "tick" and contours == 2:  # a border may be filled between two outlines
        fill, line = None, line or fill
    return Mark(box, shape, fill, line is not None and min(line) < PALE)


def _shape(steps: Sequence[Any], box: Box, contours: int) -> Shape:
    if not steps:
        return "square" if contours <= 2 else "icon"
    slanted = any(s[0] == "l" and min(map(abs, _way(s[1], s[2]))) > STRAIGHT for s in steps)
    points = [point for step in steps for point in (step[1], step[-1])]
    radius, centre = box.width / 2, ((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2)
    reach = BORDER * box.width
    other: Shape = "tick" if len(steps) <= TICK_STEPS and contours <= 2 else "icon"
    if slanted or len(steps) < 3:
        return other
    sides = [step for step in steps if step[0] == "l" and math.dist(*step[1:]) > radius / 2]
    if len(sides) >= 3:
        on_edge = all(max(map(abs, _way(centre, point))) > radius - reach for point in points)
        return "square" if on_edge and contours <= 2 else "icon"
    if len(steps) >= 4 and all(abs(math.dist(centre, point) - radius) < reach for point in points):
        return "circle" if contours <= 2 else "icon"
    return other


def _way(start: Sequence[float], end: Sequence[float]) -> tuple[float, float]:
    return end[0] - start[0], end[1] - start[1]
