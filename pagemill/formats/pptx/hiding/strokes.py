"""What a thick, solid line paints: a straight one, or one drawn by hand."""

import math
from collections.abc import Iterator
from itertools import pairwise

from pagemill.formats.pptx.geometry import EMU_PER_POINT, Point, Transform
from pagemill.formats.pptx.hiding.colours import SOLID, Palette, fill_in
from pagemill.formats.pptx.hiding.paths import Ring, paths_of
from pagemill.formats.pptx.markup import Element, attribute, child, number

ARROWHEAD = 2.0  # widths of the line; near its tip, an arrow is thinner than its line
_STRAIGHT = ("line", "straightConnector1")


def strokes(shape: Element, where: Transform, palette: Palette) -> Iterator[Transform]:
    """A box for each of its straight pieces."""
    own = child(shape, "spPr")
    line, style = child(own, "ln"), child(shape, "style", "lnRef")
    fill = fill_in([line])
    if fill is None and not number(style, "idx"):
        return
    ink = palette.colour_in(style) if fill is None else palette.fill(fill)
    dashed = attribute(child(line, "prstDash"), "val", "solid") != "solid"
    broken = (
        dashed or child(line, "custDash") is not None or attribute(line, "cmpd", "sng") != "sng"
    )
    if broken or ink.opacity < SOLID:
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
