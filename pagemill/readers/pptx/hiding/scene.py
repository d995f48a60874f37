"""What a slide paints, from its background up, and so what lies under or over a point."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box, Page
from pagemill.layout.finding import BoxIndex
from pagemill.readers.pptx.geometry import TO_POINTS, Transform, group_transform, placement
from pagemill.readers.pptx.hiding.colours import (
    CLEAR,
    SOLID,
    UNKNOWN,
    WHITE,
    Colour,
    Fill,
    Palette,
    fill_in,
)
from pagemill.readers.pptx.markup import (
    SHAPES,
    Element,
    attribute,
    child,
    flag,
    name_of,
    number,
)
from pagemill.readers.pptx.package import Part
from pagemill.readers.pptx.pictures import Pictures
from pagemill.readers.pptx.templates import Inherited, Template

Point = tuple[float, float]

THICK_LINE = 76_200  # EMU, six points: text may stand on such a line
EDGE = 0.001  # of a shape's side, for rounding
_BOXES = ("rect", "roundRect", "flowChartProcess", "flowChartAlternateProcess", "round1Rect")
_OVALS = ("ellipse", "flowChartConnector")


class Paint(NamedTuple):
    order: int
    where: Transform
    fill: Fill
    outline: str  # `box` or `oval`; empty if only its bounds are known
    picture: tuple[Element, Part] | None = None

    def holds(self, point: Point) -> bool:
        x, y = self.where.undone(point)
        if self.outline == "oval":
            return (x - 0.5) ** 2 + (y - 0.5) ** 2 <= 0.25
        return -EDGE <= x <= 1 + EDGE and -EDGE <= y <= 1 + EDGE


class Scene:
    def __init__(self, slide: Part, template: Template, page: Page, pictures: Pictures) -> None:
        self.page, self._template, self._pictures = page, template, pictures
        parts = [part for part in (slide, template.layout, template.master) if part]
        maps = (child(part.root, "clrMapOvr", "overrideClrMapping") for part in parts)
        usual = child(parts[-1].root, "clrMap")
        self.palette = Palette(template.theme, next((m for m in maps if m is not None), usual))
        self._background = self._background_of(parts)
        # What comes or goes during the show hides nothing for good.
        timing = child(slide.root, "timing")
        moving = () if timing is None else timing.iter("{*}spTgt")
        self._moving = {attribute(target, "spid") for target in moving}
        self._orders: dict[Element, int] = {}
        self._paints: list[Paint] = []
        for part in (*reversed(template.shown_under(slide)), slide):
            tree = child(part.root, "cSld", "spTree")
            self._paints += self._walk(tree, part, TO_POINTS, CLEAR, own=part is slide)
        boxes = (paint.where.bounds for paint in self._paints)
        self._index = BoxIndex(boxes, page.width, page.height)

    def order_of(self, shape: Element | None) -> int:
        """None stands for the background."""
        return self._orders.get(shape, -1)

    def around(self, shape: Element | None, box: Box) -> tuple[list[Paint], list[Paint]]:
        """The paints in `box` under the shape, its own last, and those that may cover it."""
        order = self.order_of(shape)
        near = [self._paints[position] for position in self._index.at(box)]
        over = [p for p in near if p.order > order and p.outline and p.fill.opacity >= SOLID]
        return [paint for paint in near if paint.order <= order], over

    def is_covered(self, point: Point, over: Sequence[Paint]) -> bool:
        return any(paint.holds(point) and self.is_opaque(paint) for paint in over)

    def is_opaque(self, paint: Paint) -> bool:
        return not paint.picture or self._pictures.is_opaque(*paint.picture)

    def is_off(self, point: Point, by: float = 0.0) -> bool:
        x, y = point
        return not (-by <= x <= self.page.width + by and -by <= y <= self.page.height + by)

    def grounds(self, under: Sequence[Paint]) -> set[Colour | None]:
        return {self._background, *(paint.fill.colour for paint in under)}

    def ground(self, point: Point, under: Sequence[Paint]) -> Colour | None:
        """None if it is not known to be of one colour."""
        for paint in reversed(under):
            if paint.holds(point):
                return paint.fill.colour if paint.outline and paint.fill.opacity >= SOLID else None
        return self._background

    def _background_of(self, parts: Sequence[Part]) -> Colour | None:
        for part in parts:
            if (background := child(part.root, "cSld", "bg")) is not None:
                own = fill_in([child(background, "bgPr")])
                reference = child(background, "bgRef")
                fill = self.palette.styled(reference) if own is None else self.palette.fill(own)
                return fill.colour if fill.opacity >= SOLID or fill == CLEAR else None
        return WHITE

    def _walk(
        self,
        group: Element | None,
        part: Part,
        to: Transform,
        shared: Fill,
        *,
        own: bool,
        moving: bool = False,
    ) -> Iterator[Paint]:
        for shape in () if group is None else group.iterchildren(*SHAPES):
            order = self._orders[shape] = len(self._orders)
            properties = child(shape[0], "cNvPr") if len(shape) else None
            inherited = self._template.inherit(shape)
            if flag(properties, "hidden") or (inherited.role and not own):
                continue
            moves = moving or (own and attribute(properties, "id") in self._moving)
            fill, picture = self._fill_of(shape, inherited, shared)
            if name_of(shape) == "grpSp":
                inner = to.after(group_transform(inherited.frame))
                yield from self._walk(shape, part, inner, fill, own=own, moving=moves)
                continue
            where = to.after(placement(inherited.frame))
            if (line := number(child(shape, "spPr", "ln"), "w")) >= THICK_LINE:
                yield Paint(order, _widened(where.bounds, line * TO_POINTS.a / 2), UNKNOWN, "")
            if fill != CLEAR:
                outline = "" if moves else _outline(inherited)
                yield Paint(
                    order, where, fill, outline, None if picture is None else (picture, part)
                )

    def _fill_of(
        self, shape: Element, inherited: Inherited, shared: Fill
    ) -> tuple[Fill, Element | None]:
        if name_of(shape) == "graphicFrame":
            return UNKNOWN, None
        if flag(shape, "useBgFill"):
            return Fill(self._background), None
        owners = (child(each, name) for each in inherited.line for name in ("spPr", "grpSpPr"))
        fill = fill_in([shape, *owners])
        if fill is None:
            styles = (child(each, "style", "fillRef") for each in inherited.line)
            return self.palette.styled(next((s for s in styles if s is not None), None)), None
        if name_of(fill) == "blipFill" and shape in (
            fill.getparent(),
            fill.getparent().getparent(),
        ):
            return (UNKNOWN, None) if name_of(shape) == "grpSp" else (Fill(None), fill)
        if name_of(fill) == "grpFill":
            return shared, None
        own = self.palette.fill(fill)
        return CLEAR if own.colour and not own.opacity else own, None


def _outline(inherited: Inherited) -> str:
    for shape in inherited.line:
        if child(shape, "spPr", "custGeom") is not None:
            return ""
        if name := attribute(child(shape, "spPr", "prstGeom"), "prst"):
            return "box" if name in _BOXES else "oval" if name in _OVALS else ""
    return "box"


def _widened(box: Box, by: float) -> Transform:
    return Transform(box.width + 2 * by, 0, 0, box.height + 2 * by, box.x0 - by, box.y0 - by)
