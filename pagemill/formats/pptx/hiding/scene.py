"""What a slide paints, from its background up, and so what lies under or over a point."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box, Page
from pagemill.formats.pptx.geometry import TO_POINTS, Point, Transform, group_transform, placement
from pagemill.formats.pptx.hiding.cells import TableCell, cells_in
from pagemill.formats.pptx.hiding.colours import (
    CLEAR,
    SOLID,
    UNKNOWN,
    WHITE,
    Colour,
    Fill,
    Palette,
    fill_in,
)
from pagemill.formats.pptx.hiding.outlines import BOX, VAGUE, Outline, outline_of
from pagemill.formats.pptx.hiding.strokes import strokes
from pagemill.formats.pptx.hiding.table_styles import TableStyles
from pagemill.formats.pptx.markup import (
    SHAPES,
    Element,
    attribute,
    child,
    flag,
    has_text,
    name_of,
    number,
)
from pagemill.formats.pptx.package import Part
from pagemill.formats.pptx.pictures import Pictures
from pagemill.formats.pptx.templates import Inherited, Template
from pagemill.layout.page.finding import BoxIndex

THICK_LINE = 76_200  # EMU, six points: text may stand on such a line, or lie under it
OPAQUE = Fill(None)


class Paint(NamedTuple):
    order: int
    where: Transform
    fill: Fill
    outline: Outline
    picture: tuple[Element, Part] | None = None

    def holds(self, point: Point) -> bool:
        """For certain."""
        return self.outline.holds(self.where.undone(point))


class Scene:
    def __init__(
        self, slide: Part, template: Template, page: Page, pictures: Pictures, styles: TableStyles
    ) -> None:
        self._styles = styles
        self._cells: dict[Element, list[TableCell]] = {}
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
        self._painting = {paint.order for paint in self._paints}
        boxes = (paint.where.bounds for paint in self._paints)
        self._index = BoxIndex(boxes, page.width, page.height)

    def order_of(self, shape: Element | None) -> int:
        """None stands for the background."""
        return self._orders.get(shape, -1)

    def paints(self, shape: Element) -> bool:
        """Anything but its text."""
        return self.order_of(shape) in self._painting

    def cells(self, shape: Element, where: Transform) -> list[TableCell]:
        if shape not in self._cells:
            table = child(shape, "graphic", "graphicData", "tbl")
            self._cells[shape] = cells_in(table, where, self._styles, self.palette)
        return self._cells[shape]

    def around(self, shape: Element | None, box: Box) -> tuple[list[Paint], list[Paint]]:
        """The paints in `box` under the shape, its own last, and those that may cover it."""
        order = self.order_of(shape)
        near = [self._paints[position] for position in self._index.at(box)]
        over = [
            p
            for p in near
            if p.order > order and p.fill.opacity >= SOLID and p.outline is not VAGUE
        ]
        return [paint for paint in near if paint.order <= order], over

    def is_covered(self, point: Point, over: Sequence[Paint]) -> bool:
        return any(paint.holds(point) and self.is_opaque(paint) for paint in over)

    def is_opaque(self, paint: Paint) -> bool:
        return not paint.picture or self._pictures.is_opaque(*paint.picture)

    def is_off(self, point: Point, by: float = 0.0) -> bool:
        x, y = point
        return not (-by <= x <= self.page.width + by and -by <= y <= self.page.height + by)

    def grounds(self, under: Sequence[Paint]) -> set[Colour | None]:
        return {self._background, *map(self._colour, under)}

    def ground(self, point: Point, under: Sequence[Paint]) -> Colour | None:
        """None if it is not known to be of one colour."""
        for paint in reversed(under):
            if paint.outline.may_hold(own := paint.where.undone(point)):
                known = paint.fill.opacity >= SOLID and paint.outline.holds(own)
                return self._colour(paint) if known else None
        return self._background

    def _colour(self, paint: Paint) -> Colour | None:
        return self._pictures.plain_colour(*paint.picture) if paint.picture else paint.fill.colour

    def _background_of(self, parts: Sequence[Part]) -> Colour | None:
        for part in parts:
            if (background := child(part.root, "cSld", "bg")) is not None:
                own = fill_in([child(background, "bgPr")])
                if own is not None and name_of(own) == "blipFill":
                    return self._pictures.plain_colour(own, part)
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
            if inherited.role and _is_empty(shape):  # a show does not draw it
                continue
            moves = moving or (own and attribute(properties, "id") in self._moving)
            fill, picture = self._fill_of(shape, inherited, shared)
            if name_of(shape) == "grpSp":
                inner = to.after(group_transform(inherited.frame))
                yield from self._walk(shape, part, inner, fill, own=own, moving=moves)
                continue
            where = to.after(placement(inherited.frame))
            source = None if picture is None else (picture, part)
            yield from self._painted(shape, inherited, order, where, fill, source, moves=moves)

    def _painted(
        self,
        shape: Element,
        inherited: Inherited,
        order: int,
        where: Transform,
        fill: Fill,
        picture: tuple[Element, Part] | None,
        *,
        moves: bool,
    ) -> Iterator[Paint]:
        if (line := number(child(shape, "spPr", "ln"), "w")) >= THICK_LINE:
            yield Paint(order, _widened(where.bounds, line * TO_POINTS.a / 2), UNKNOWN, VAGUE)
            for stroke in () if moves else strokes(shape, where, self.palette):
                yield Paint(order, stroke, OPAQUE, BOX)
        if fill != CLEAR:
            yield Paint(
                order, where, fill, VAGUE if moves else outline_of(inherited, where), picture
            )
        if not moves and child(shape, "graphic", "graphicData", "tbl") is not None:
            # Rows are placed too roughly for a cell's colour to be the ground of other shapes.
            for cell in self.cells(shape, where):
                if cell.fill.opacity >= SOLID and (place := _within(cell.place, where)):
                    yield Paint(order, place, OPAQUE, BOX)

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


def _is_empty(shape: Element) -> bool:
    return (
        name_of(shape) == "sp" and not has_text(shape) and child(shape, "spPr", "blipFill") is None
    )


def _within(cell: Transform, table: Transform) -> Transform | None:
    """Whether rows have grown out of the table's frame is only a guess."""
    top, bottom = (table.undone(cell.apply((0, y)))[1] for y in (0, 1))
    if top >= min(bottom, 1):
        return None
    return cell.after(Transform(d=min(1, (1 - top) / (bottom - top))))


def _widened(box: Box, by: float) -> Transform:
    return Transform(box.width + 2 * by, 0, 0, box.height + 2 * by, box.x0 - by, box.y0 - by)
