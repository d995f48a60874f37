"""Lists what a slide paints, from the background up, to tell what lies under or over a point."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box, Page
from pagemill.formats.ooxml import colours, xml
from pagemill.formats.ooxml.colours import CLEAR, SOLID, UNKNOWN, Colour, Fill, fill_in
from pagemill.formats.ooxml.geometry import TO_POINTS, Point, Transform, group_transform, placement
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.pictures import PictureLoader
from pagemill.formats.ooxml.xml import Element, attribute, child, flag, has_text, name_of, number
from pagemill.formats.pptx.hidden_text import outlines
from pagemill.formats.pptx.hidden_text.outlines import BOUNDS_ONLY, BOX, Outline
from pagemill.formats.pptx.hidden_text.table_layout import PlacedCell, TableStyles, cells_in
from pagemill.formats.pptx.templates import SHAPES, Inherited, Template
from pagemill.layout.geometry import BoxIndex

THICK_LINE = 76_200  # EMU, six points: text may stand on such a line, or lie under it
OPAQUE = Fill(None)

STEPS = 6  # along each side, between the points that are tried
SPECK = 1.5  # points; a picture that is shown smaller shows nothing
MOST_SLANT = 0.5  # points by which a side may slant
LEAST_OVERLAP = 20.0  # square points; a smaller overlap hides no word


class PaintedArea(NamedTuple):
    order: int
    where: Transform
    fill: Fill
    outline: Outline
    picture: tuple[Element, XmlPart] | None = None

    def contains(self, point: Point) -> bool:
        """Tells whether the point is certain to lie in this area."""
        return self.outline.contains(self.where.invert(point))


class Scene:
    def __init__(
        self,
        slide: XmlPart,
        template: Template,
        page: Page,
        pictures: PictureLoader,
        styles: TableStyles,
    ) -> None:
        self._styles = styles
        self._cells: dict[Element, list[PlacedCell]] = {}
        self.page, self._slide, self._template, self._pictures = page, slide, template, pictures
        parts = [part for part in (slide, template.layout, template.master) if part]
        maps = (child(part.root, "clrMapOvr", "overrideClrMapping") for part in parts)
        mapping = next((m for m in maps if m is not None), child(parts[-1].root, "clrMap"))
        self.palette = colours.Palette(template.theme, mapping)
        self._background = self._background_of(parts)
        # What comes or goes during the show hides nothing for good.
        timing = child(slide.root, "timing")
        moving = () if timing is None else timing.iter("{*}spTgt")
        self._moving = {attribute(target, "spid") for target in moving}
        self._orders: dict[Element, int] = {}
        self._areas: list[PaintedArea] = []
        for part in (*reversed(template.visible_parts(slide)), slide):
            tree = child(part.root, "cSld", "spTree")
            self._areas += self._walk(tree, part, TO_POINTS, CLEAR, False)
        self._painting_orders = {area.order for area in self._areas}
        boxes = (area.where.bounds for area in self._areas)
        self._index = BoxIndex(boxes, page.width, page.height)

    def order_of(self, shape: Element | None) -> int:
        """Returns a shape's place in the z-order, where None stands for the background."""
        return self._orders.get(shape, -1)

    def paints(self, shape: Element) -> bool:
        """Tells whether the shape paints anything but its text."""
        return self.order_of(shape) in self._painting_orders

    def cells(self, shape: Element, where: Transform) -> list[PlacedCell]:
        if shape not in self._cells:
            table = child(shape, "graphic", "graphicData", "tbl")
            self._cells[shape] = cells_in(table, where, self._styles, self.palette)
        return self._cells[shape]

    def around(
        self, shape: Element | None, box: Box
    ) -> tuple[list[PaintedArea], list[PaintedArea]]:
        """Returns the areas in `box` under the shape (its own last), and those over it."""
        order = self.order_of(shape)
        near = [self._areas[position] for position in self._index.at(box)]
        solid = [a for a in near if a.fill.opacity >= SOLID and a.outline is not BOUNDS_ONLY]
        over = [area for area in solid if area.order > order]
        return [area for area in near if area.order <= order], over

    def is_covered(self, point: Point, over: Sequence[PaintedArea]) -> bool:
        return any(area.contains(point) and self.is_opaque(area) for area in over)

    def is_opaque(self, area: PaintedArea) -> bool:
        return not area.picture or self._pictures.is_opaque(*area.picture)

    def is_off(self, point: Point, by: float = 0.0) -> bool:
        x, y = point
        return not (-by <= x <= self.page.width + by and -by <= y <= self.page.height + by)

    def backdrops(self, under: Sequence[PaintedArea]) -> set[Colour | None]:
        return {self._background, *map(self._colour, under)}

    def backdrop(self, point: Point, under: Sequence[PaintedArea]) -> Colour | None:
        """Returns the colour behind a point, or None if that is not known to be one colour."""
        for area in reversed(under):
            if area.outline.may_contain(own := area.where.invert(point)):
                known = area.fill.opacity >= SOLID and area.outline.contains(own)
                return self._colour(area) if known else None
        return self._background

    def _colour(self, area: PaintedArea) -> Colour | None:
        return self._pictures.plain_colour(*area.picture) if area.picture else area.fill.colour

    def _background_of(self, parts: Sequence[XmlPart]) -> Colour | None:
        for part in parts:
            if (background := child(part.root, "cSld", "bg")) is not None:
                own = fill_in([child(background, "bgPr")])
                if own is not None and name_of(own) == "blipFill":
                    return self._pictures.plain_colour(own, part)
                reference = child(background, "bgRef")
                fill = self.palette.styled(reference) if own is None else self.palette.fill(own)
                return fill.colour if fill.opacity >= SOLID or fill == CLEAR else None
        return colours.WHITE

    def _walk(
        self, group: Element | None, part: XmlPart, to: Transform, shared: Fill, moving: bool
    ) -> Iterator[PaintedArea]:
        own = part is self._slide
        for shape in () if group is None else group.iterchildren(*SHAPES):
            order = self._orders[shape] = len(self._orders)
            properties, inherited = xml.properties_of(shape), self._template.inherit(shape)
            if flag(properties, "hidden") or (inherited.role and not own):
                continue
            if inherited.role and _is_empty(shape):  # a show does not draw it
                continue
            moves = moving or (own and attribute(properties, "id") in self._moving)
            fill, picture = self._fill_of(shape, inherited, shared)
            if name_of(shape) == "grpSp":
                inner = to.after(group_transform(inherited.frame))
                yield from self._walk(shape, part, inner, fill, moves)
                continue
            where = to.after(placement(inherited.frame))
            if (line := number(child(shape, "spPr", "ln"), "w")) >= THICK_LINE:
                reach = _widened(where.bounds, line * TO_POINTS.a / 2)
                yield PaintedArea(order, reach, UNKNOWN, BOUNDS_ONLY)
                for stroke in () if moves else outlines.strokes(shape, where, self.palette):
                    yield PaintedArea(order, stroke, OPAQUE, BOX)
            if fill != CLEAR:
                outline = BOUNDS_ONLY if moves else outlines.outline_of(inherited, where)
                source = None if picture is None else (picture, part)
                yield PaintedArea(order, where, fill, outline, source)
            if not moves and child(shape, "graphic", "graphicData", "tbl") is not None:
                yield from self._cell_areas(shape, order, where)

    def _cell_areas(self, table: Element, order: int, where: Transform) -> Iterator[PaintedArea]:
        # Rows are placed too roughly for a cell's colour to be the backdrop of other shapes.
        for cell in self.cells(table, where):
            if cell.fill.opacity >= SOLID and (place := _within(cell.place, where)):
                yield PaintedArea(order, place, OPAQUE, BOX)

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
        holder = fill.getparent()
        if name_of(fill) == "blipFill" and shape in (holder, holder.getparent()):
            return (UNKNOWN, None) if name_of(shape) == "grpSp" else (Fill(None), fill)
        if name_of(fill) == "grpFill":
            return shared, None
        own = self.palette.fill(fill)
        return CLEAR if own.colour and not own.opacity else own, None


def _is_empty(shape: Element) -> bool:
    has_picture = child(shape, "spPr", "blipFill") is not None
    return name_of(shape) == "sp" and not (has_picture or has_text(shape))


def _within(cell: Transform, table: Transform) -> Transform | None:
    """Clips a cell to its table's frame, since how far rows have grown is only a guess."""
    top, bottom = (table.invert(cell.apply((0, y)))[1] for y in (0, 1))
    if top >= min(bottom, 1):
        return None
    return cell.after(Transform(d=min(1, (1 - top) / (bottom - top))))


def _widened(box: Box, by: float) -> Transform:
    return Transform(box.width + 2 * by, 0, 0, box.height + 2 * by, box.x0 - by, box.y0 - by)


def is_hidden_picture(shape: Element, where: Transform, scene: Scene) -> bool:
    """Tells whether a shape with no text is faded out, tiny, covered or off the slide."""
    fading = child(shape, "blipFill", "blip", "alphaModFix")
    if number(fading, "amt", 100_000) < colours.CONTRAST * 100_000:
        return True
    if not any(where.size):
        return False
    over = scene.around(shape, where.bounds)[1]
    shares = [(step + 0.1) / (STEPS + 0.2) for step in range(STEPS + 1)]
    points = (where.apply((x, y)) for x in shares for y in shares)
    tiny = max(where.bounds.width, where.bounds.height) < SPECK
    return tiny or all(scene.is_off(point) or scene.is_covered(point, over) for point in points)


def covered_parts(shape: Element | None, where: Transform, scene: Scene) -> list[Box]:
    """Returns the parts of a picture, as fractions, under opaque boxes or off the slide."""
    own, page = where.bounds, scene.page
    if not _is_upright(where):
        return []
    boxes = [
        area.where.after(inner).bounds
        for area in scene.around(shape, own)[1]
        if _is_upright(area.where) and (inner := area.outline.inner_box) and scene.is_opaque(area)
    ]
    boxes += [own._replace(x1=0), own._replace(y1=0)]
    boxes += [own._replace(x0=page.width), own._replace(y0=page.height)]
    return [
        Box.on_page((x0 - own.x0, y0 - own.y0, x1 - own.x0, y1 - own.y0), own.width, own.height)
        for x0, y0, x1, y1 in boxes
        if own.overlap(Box(x0, y0, x1, y1)) > LEAST_OVERLAP
    ]


def _is_upright(where: Transform) -> bool:
    return min(abs(where.a), abs(where.b)) < MOST_SLANT
