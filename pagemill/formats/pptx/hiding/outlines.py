"""What part of its frame a shape is sure to fill."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product

from pagemill.formats.pptx.geometry import Point, Transform
from pagemill.formats.pptx.hiding.paths import Ring, paths_of
from pagemill.formats.pptx.hiding.presets import BOXES, OVALS, inside_of, room_in
from pagemill.formats.pptx.markup import Element, attribute, child
from pagemill.formats.pptx.templates import Inherited

EDGE = 0.001  # of a shape's side, for rounding
INSETS = (EDGE, 0.02, 0.05, 0.1, 0.2)  # of each side, that are tried for a box inside a shape
MOSTLY = 0.55  # of its frame; a shape that holds no such box is not like one
FEW_CORNERS = 80

_GEOMETRIES = ("custGeom", "prstGeom")
_SLANTED = ("isometric", "perspective", "oblique")  # cameras

Area = Sequence[Ring]  # a ring inside another is a hole


class Outline:
    """In the unit square. Its areas are worked out only if something lies under or on it."""

    def __init__(self, areas: Callable[[], Sequence[Area]] = tuple) -> None:
        self._find_areas = areas

    @cached_property
    def _areas(self) -> Sequence[Area]:
        return self._find_areas()

    def may_hold(self, point: Point) -> bool:
        return -EDGE <= point[0] <= 1 + EDGE and -EDGE <= point[1] <= 1 + EDGE

    def holds(self, point: Point) -> bool:
        return self.may_hold(point) and any(_is_inside(point, area) for area in self._areas)

    @cached_property
    def inner_box(self) -> Transform | None:
        """The largest that it holds around its middle, if that is most of its frame."""
        corners = [corner for area in self._areas for ring in area for corner in ring]
        boxes = (Transform(1 - 2 * x, 0, 0, 1 - 2 * y, x, y) for x, y in product(INSETS, INSETS))
        for box in sorted(boxes, key=lambda box: -box.a * box.d):
            if box.a * box.d < MOSTLY or len(corners) > FEW_CORNERS:
                break
            pierced = any(0 < x < 1 and 0 < y < 1 for x, y in map(box.undone, corners))
            points = map(box.apply, product((0, 0.5, 1), (0, 0.5, 1)))
            if not pierced and all(map(self.holds, points)):
                return box
        return None


class _Box(Outline):
    inner_box = Transform()

    def holds(self, point: Point) -> bool:
        return self.may_hold(point)


class _Oval(Outline):
    inner_box = None

    def holds(self, point: Point) -> bool:
        return (point[0] - 0.5) ** 2 + (point[1] - 0.5) ** 2 <= 0.25

    may_hold = holds


BOX, OVAL = _Box(), _Oval()
VAGUE = Outline()  # only its bounds are known


def outline_of(inherited: Inherited, where: Transform) -> Outline:
    if attribute(child(inherited.line[0], "spPr", "scene3d", "camera"), "prst").startswith(
        _SLANTED
    ):
        return VAGUE
    own = _drawn(inherited)
    if child(own, "custGeom") is not None:
        return Outline(lambda: [path.rings for path in paths_of(own) if path.filled])
    name = attribute(preset := child(own, "prstGeom"), "prst", "rect")
    if name in BOXES or name in OVALS:
        return BOX if name in BOXES else OVAL
    ring = inside_of(preset, where.size)
    return Outline(lambda: [[ring]]) if ring else VAGUE


def text_frame(inherited: Inherited, where: Transform) -> Transform:
    """The part of a shape in which its text is set."""
    if (preset := child(_drawn(inherited), "prstGeom")) is None:
        return where
    x0, y0, x1, y1 = room_in(preset, where.size)
    return where.after(Transform(x1 - x0, 0, 0, y1 - y0, x0, y0)) if x0 < x1 and y0 < y1 else where


def _drawn(inherited: Inherited) -> Element | None:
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
