"""Works out which part of its frame a shape is sure to paint, with its fill or a thick line."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from pagemill.formats.ooxml.colours import SOLID, Palette, fill_in
from pagemill.formats.ooxml.geometry import ANGLE_PER_DEGREE, EMU_PER_POINT, Point, Ring, Transform
from pagemill.formats.ooxml.xml import Element, attribute, child, children, flag, name_of, number
from pagemill.formats.pptx.hidden_text import preset_shapes
from pagemill.formats.pptx.hidden_text.preset_shapes import BOXES, OVALS
from pagemill.formats.pptx.templates import Inherited

EDGE = 0.001  # of a shape's side, for rounding
INSETS = (EDGE, 0.02, 0.05, 0.1, 0.2)  # of each side, that are tried for a box inside a shape
MOSTLY = 0.55  # of its frame; a shape that holds no such box is not like one
FEW_CORNERS = 80

_GEOMETRIES = ("custGeom", "prstGeom")
_SLANTED = ("isometric", "perspective", "oblique")  # cameras

Area = Sequence[Ring]  # a ring inside another is a hole

SEGMENTS = 6  # for each curve
MOST_STEPS = 200  # a freeform with more is artwork, and too slow to test words against

ARROWHEAD = 2.0  # widths of the line; near its tip, an arrow is thinner than its line
_STRAIGHT = ("line", "straightConnector1")


class Outline:
    """The filled part of a shape, in the unit square. It is worked out only when it is needed."""

    def __init__(self, areas: Callable[[], Sequence[Area]] = tuple) -> None:
        self._find_areas = areas

    @cached_property
    def _areas(self) -> Sequence[Area]:
        return self._find_areas()

    def may_contain(self, point: Point) -> bool:
        return -EDGE <= point[0] <= 1 + EDGE and -EDGE <= point[1] <= 1 + EDGE

    def contains(self, point: Point) -> bool:
        return self.may_contain(point) and any(_is_inside(point, area) for area in self._areas)

    @cached_property
    def inner_box(self) -> Transform | None:
        """The largest centred box inside the outline, or None unless that is most of its frame."""
        corners = [corner for area in self._areas for ring in area for corner in ring]
        boxes = (Transform(1 - 2 * x, 0, 0, 1 - 2 * y, x, y) for x, y in product(INSETS, INSETS))
        for box in sorted(boxes, key=lambda box: -box.a * box.d):
            if box.a * box.d < MOSTLY or len(corners) > FEW_CORNERS:
                break
            pierced = any(0 < x < 1 and 0 < y < 1 for x, y in map(box.invert, corners))
            points = map(box.apply, product((0, 0.5, 1), (0, 0.5, 1)))
            if not pierced and all(map(self.contains, points)):
                return box
        return None


class _Box(Outline):
    inner_box = Transform()

    def contains(self, point: Point) -> bool:
        return self.may_contain(point)


class _Oval(Outline):
    inner_box = None

    def contains(self, point: Point) -> bool:
        return (point[0] - 0.5) ** 2 + (point[1] - 0.5) ** 2 <= 0.25

    may_contain = contains


BOX, OVAL = _Box(), _Oval()
BOUNDS_ONLY = Outline()  # only its bounds are known


def outline_of(inherited: Inherited, where: Transform) -> Outline:
    camera = child(inherited.line[0], "spPr", "scene3d", "camera")
    if attribute(camera, "prst").startswith(_SLANTED):
        return BOUNDS_ONLY
    own = _geometry_owner(inherited)
    if child(own, "custGeom") is not None:
        return Outline(lambda: [path.rings for path in paths_of(own) if path.filled])
    name = attribute(preset := child(own, "prstGeom"), "prst", "rect")
    if name in BOXES or name in OVALS:
        return BOX if name in BOXES else OVAL
    ring = preset_shapes.inner_polygon(preset, where.size)
    return Outline(lambda: [[ring]]) if ring else BOUNDS_ONLY


def text_frame(inherited: Inherited, where: Transform) -> Transform:
    """Returns the part of a shape in which its text is set."""
    if (preset := child(_geometry_owner(inherited), "prstGeom")) is None:
        return where
    x0, y0, x1, y1 = preset_shapes.text_rectangle(preset, where.size)
    return where.after(Transform(x1 - x0, 0, 0, y1 - y0, x0, y0)) if x0 < x1 and y0 < y1 else where


def _geometry_owner(inherited: Inherited) -> Element | None:
    owners = (child(shape, "spPr") for shape in inherited.line)
    return next((e for e in owners if any(child(e, n) is not None for n in _GEOMETRIES)), None)


def _is_inside(point: Point, area: Area) -> bool:
    x, y = point
    crossings = sum(
        (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        for ring in area
        for (x0, y0), (x1, y1) in zip(ring, (*ring[1:], *ring[:1]), strict=True)
    )
    return crossings % 2 == 1


class FreeformPath(NamedTuple):
    rings: list[Ring]  # one that is closed ends with its first point
    filled: bool
    stroked: bool


def paths_of(properties: Element | None) -> list[FreeformPath]:
    """Returns a freeform's paths as polylines in the unit square; none if a formula gives one."""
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
        filled, stroked = attribute(path, "fill") != "none", flag(path, "stroke", True)
        found.append(FreeformPath(rings, filled, stroked))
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
            ring += [_on_curve([ring[-1], *points], n / SEGMENTS) for n in range(1, SEGMENTS + 1)]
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

    (x0, y0), *rest = (from_centre(n / (2 * SEGMENTS)) for n in range(2 * SEGMENTS + 1))
    return [(start[0] + x - x0, start[1] + y - y0) for x, y in rest]


def strokes(shape: Element, where: Transform, palette: Palette) -> Iterator[Transform]:
    """Yields a box for each straight segment of a shape's line, if that is solid and opaque."""
    own = child(shape, "spPr")
    line, style = child(own, "ln"), child(shape, "style", "lnRef")
    fill = fill_in([line])
    if fill is None and not number(style, "idx"):
        return
    line_fill = palette.colour_in(style) if fill is None else palette.fill(fill)
    dashed = attribute(child(line, "prstDash"), "val", "solid") != "solid"
    compound = attribute(line, "cmpd", "sng") != "sng"
    if dashed or compound or child(line, "custDash") is not None or line_fill.opacity < SOLID:
        return
    width = number(line, "w") / EMU_PER_POINT
    rings: list[Ring] = [ring for path in paths_of(own) if path.stroked for ring in path.rings]
    if attribute(child(own, "prstGeom"), "prst") in _STRAIGHT:
        rings = [[(0.0, 0.0), (1.0, 1.0)]]
    ends = (attribute(child(line, end), "type", "none") for end in ("headEnd", "tailEnd"))
    short = ARROWHEAD * width * any(end != "none" for end in ends)
    for ring in rings:
        for start, end in pairwise(map(where.apply, ring)):
            if math.dist(start, end) > 2 * short:
                yield _box(start, end, width, short)


def _box(start: Point, end: Point, width: float, short: float) -> Transform:
    length = math.dist(start, end)
    x, y = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    along = Transform(x, y, -y, x, *start)
    return along.after(Transform(length - 2 * short, 0, 0, width, short, -width / 2))
