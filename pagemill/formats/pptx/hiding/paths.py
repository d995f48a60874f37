"""A freeform's paths, as straight pieces in the unit square."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pagemill.formats.pptx.geometry import ANGLE_PER_DEGREE, Point
from pagemill.formats.pptx.markup import Element, attribute, child, children, flag, name_of, number

PIECES = 6  # for each curve
MOST_STEPS = 200  # a freeform with more is artwork, and too slow to test words against

Ring = Sequence[Point]


class Path(NamedTuple):
    rings: list[Ring]  # one that is closed ends with its first point
    filled: bool
    stroked: bool


def paths_of(properties: Element | None) -> list[Path]:
    """None at all if a formula gives any of their points."""
    paths = children(child(properties, "custGeom", "pathLst"), "path")
    extent = child(properties, "xfrm", "ext")
    if sum(map(len, paths)) > MOST_STEPS:
        return []
    found = []
    for path in paths:
        width = number(path, "w") or number(extent, "cx") or 1.0
        height = number(path, "h") or number(extent, "cy") or 1.0
        rings: list[Ring] = [[(x / width, y / height) for x, y in ring] for ring in _rings(path)]
        if not all(math.isfinite(x + y) for ring in rings for x, y in ring):
            return []
        found.append(Path(rings, attribute(path, "fill") != "none", flag(path, "stroke", True)))
    return found


def _rings(path: Element) -> list[list[Point]]:
    rings: list[list[Point]] = [[(0.0, 0.0)]]
    for step in path:
        kind, ring = name_of(step), rings[-1]
        points = [(number(pt, "x", math.nan), number(pt, "y", math.nan)) for pt in step][:3]
        if kind == "moveTo" and points:
            rings.append(points[:1])
        elif kind == "close":
            ring.append(ring[0])
            rings.append(ring[:1])
        elif kind == "arcTo":
            ring += _arc(ring[-1], step)
        elif len(points) > 1:
            ring += [_on_curve([ring[-1], *points], n / PIECES) for n in range(1, PIECES + 1)]
        else:
            ring += points
    return [ring for ring in rings if len(ring) > 1]


def _on_curve(points: Sequence[Point], share: float) -> Point:
    while len(points) > 1:
        points = [(a + share * (c - a), b + share * (d - b)) for (a, b), (c, d) in pairwise(points)]
    return points[0]


def _arc(start: Point, step: Element) -> list[Point]:
    across, down, first, sweep = (number(step, n, math.nan) for n in ("wR", "hR", "stAng", "swAng"))

    def from_centre(share: float) -> Point:
        angle = math.radians((first + share * sweep) / ANGLE_PER_DEGREE)
        angle = math.atan2(across * math.sin(angle), down * math.cos(angle))
        return across * math.cos(angle), down * math.sin(angle)

    (x0, y0), *rest = (from_centre(n / (2 * PIECES)) for n in range(2 * PIECES + 1))
    return [(start[0] + x - x0, start[1] + y - y0) for x, y in rest]
