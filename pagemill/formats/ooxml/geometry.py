"""Works out where a shape lies, through any nesting of scaled, rotated and flipped groups."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pagemill.document import Box
from pagemill.formats.ooxml.xml import Element, child, flag, number

EMU_PER_POINT = 12700
ANGLE_PER_DEGREE = 60000

Point = tuple[float, float]
Ring = Sequence[Point]  # the corners of a polygon


class Orientation(NamedTuple):
    """How a picture is shown, to the nearest quarter turn: first swapped, then flipped."""

    swap_axes: bool = False
    flip_across: bool = False
    flip_down: bool = False


class Transform(NamedTuple):
    """An affine map, which takes (x, y) to (a x + c y + e, b x + d y + f)."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 1.0
    e: float = 0.0
    f: float = 0.0

    def after(self, inner: "Transform") -> "Transform":
        a, b, c, d, e, f = self
        return Transform(
            a * inner.a + c * inner.b,
            b * inner.a + d * inner.b,
            a * inner.c + c * inner.d,
            b * inner.c + d * inner.d,
            a * inner.e + c * inner.f + e,
            b * inner.e + d * inner.f + f,
        )

    def apply(self, point: Point) -> Point:
        x, y = point
        return self.a * x + self.c * y + self.e, self.b * x + self.d * y + self.f

    def invert(self, point: Point) -> Point:
        """Returns the point that maps to this one; one outside the unit square if none does."""
        a, b, c, d, e, f = self
        x, y, area = point[0] - e, point[1] - f, a * d - b * c
        return ((d * x - c * y) / area, (a * y - b * x) / area) if area else (-1.0, -1.0)

    @property
    def bounds(self) -> Box:
        """The bounding box of the mapped unit square."""
        a, b, c, d, e, f = self
        xs, ys = (e, e + a, e + c, e + a + c), (f, f + b, f + d, f + b + d)
        return Box(min(xs), min(ys), max(xs), max(ys))

    @property
    def size(self) -> Point:
        """The lengths of the mapped unit square's sides."""
        return math.hypot(self.a, self.b), math.hypot(self.c, self.d)

    @property
    def turn(self) -> Orientation:
        if abs(self.b) > abs(self.a):
            return Orientation(True, self.c < 0, self.b < 0)
        return Orientation(False, self.a < 0, self.d < 0)


TO_POINTS = Transform(a=1 / EMU_PER_POINT, d=1 / EMU_PER_POINT)


def frame_of(shape: Element) -> Element | None:
    """Returns the shape's own `xfrm`. A placeholder leaves it out, or empty, to inherit one."""
    frames = (child(shape, "spPr", "xfrm"), child(shape, "grpSpPr", "xfrm"), child(shape, "xfrm"))
    return next((frame for frame in frames if child(frame, "off") is not None), None)


def placement(frame: Element | None) -> Transform:
    """Returns the map from the unit square to the shape, in its parent's coordinates."""
    offset, extent = child(frame, "off"), child(frame, "ext")
    width, height = number(extent, "cx"), number(extent, "cy")
    across = -width if flag(frame, "flipH") else width
    down = -height if flag(frame, "flipV") else height
    angle = math.radians(number(frame, "rot") / ANGLE_PER_DEGREE)
    cos, sin = math.cos(angle), math.sin(angle)
    a, b, c, d = across * cos, across * sin, -down * sin, down * cos
    centre_x, centre_y = number(offset, "x") + width / 2, number(offset, "y") + height / 2
    return Transform(a, b, c, d, centre_x - (a + c) / 2, centre_y - (b + d) / 2)


def group_transform(frame: Element | None) -> Transform:
    """Returns the map from the coordinates of a group's members to those of its parent."""
    offset, extent = child(frame, "chOff"), child(frame, "chExt")
    width, height = number(extent, "cx"), number(extent, "cy")
    if not (width and height):
        return Transform()
    x, y = number(offset, "x"), number(offset, "y")
    return placement(frame).after(Transform(1 / width, 0, 0, 1 / height, -x / width, -y / height))
