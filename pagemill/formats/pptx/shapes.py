"""Walks a slide's shapes and turns each into blocks and OCR regions, not yet in reading order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, Page, PageBox, Reason, Region, StyledText
from pagemill.errors import DocumentError, Failure
from pagemill.formats.ooxml import geometry, xml
from pagemill.formats.ooxml.charts import read_chart
from pagemill.formats.ooxml.geometry import TO_POINTS, Transform, frame_of, placement
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.pictures import PictureLoader, alt_text
from pagemill.formats.ooxml.smartart import read_diagram
from pagemill.formats.ooxml.text import (
    DrawingParagraph,
    link_target,
    linked,
    on_one_line,
    paragraphs,
    text_block,
    text_of,
    with_typed_lists,
)
from pagemill.formats.ooxml.xml import Element, attribute, child, descendant, flag, name_of
from pagemill.formats.pictures.content import PictureContent
from pagemill.formats.pptx.hidden_text.scene import Scene, covered_parts, is_hidden_picture
from pagemill.formats.pptx.hidden_text.table_layout import TableStyles
from pagemill.formats.pptx.hidden_text.words import split_by_visibility
from pagemill.formats.pptx.overlays import text_frame
from pagemill.formats.pptx.reading_order import SlideItem, leaves
from pagemill.formats.pptx.tables import cell_frames, cell_pictures, read_table
from pagemill.formats.pptx.templates import FURNITURE_ROLES, SHAPES, Inherited, Template, role_of
from pagemill.formats.reader import ImageFile, OcrRegion
from pagemill.layout.structure.slide_margins import margin_kind

FOOTER_WORDS = 7  # with more, it is a sentence that happens to hold a field

Item = Block | OcrRegion
Content = list[Item]


@dataclass
class ShapeReader:
    """Reads the shapes of one slide, and collects its titles, furniture and hidden content."""

    page: Page
    template: Template
    pictures: PictureLoader
    table_styles: TableStyles
    titles: list[Block] = field(default_factory=list)
    hidden_titles: list[Block] = field(default_factory=list)
    furniture: list[Block] = field(default_factory=list)
    hidden_items: list[SlideItem] = field(default_factory=list)
    files: dict[str, ImageFile] = field(default_factory=dict)
    failure: Failure | None = None
    _scene: Scene = field(init=False)

    @contextmanager
    def isolating_damage(self) -> Iterator[None]:
        """Records a damaged chart or comment as a failure, and lets the reading go on."""
        try:
            yield
        except DocumentError as error:
            self.failure = self.failure or error.failure

    def build_scene(self, slide: XmlPart) -> None:
        """Works out what covers what. Call it once the template is set, before reading."""
        self._scene = Scene(slide, self.template, self.page, self.pictures, self.table_styles)

    def of_slide(self, slide: XmlPart) -> list[SlideItem]:
        return self._group(child(slide.root, "cSld", "spTree"), slide, TO_POINTS, False)

    def background(self, slide: XmlPart) -> Content:
        """Reads the slide's own background picture: some programs export a slide as just that."""
        fill = child(slide.root, "cSld", "bg", "bgPr", "blipFill")
        if fill is None:
            return []
        whole = Transform(a=self.page.width, d=self.page.height)
        return self._fill(fill, slide, whole, covered_parts(None, whole, self._scene))

    def of_template(self, slide: XmlPart) -> Iterator[SlideItem]:
        """Yields a template's fixed text. A master's, and any in a margin, is furniture."""
        for part in self.template.visible_parts(slide):
            for fixed, where in _fixed_text(child(part.root, "cSld", "spTree"), TO_POINTS):
                if self._is_off_slide(where.bounds):
                    continue
                shape, place = fixed, self._place(where)
                kind = margin_kind(place.box) or (part is self.template.master and Kind.WATERMARK)
                if not kind:
                    shape, hidden, _ = split_by_visibility(
                        shape, self.template.inherit(shape), where, self._scene
                    )
                    self._hide(hidden, where)
                if not (text := text_of(child(shape, "txBody"), part)).text:
                    continue
                if kind:
                    self.furniture.append(text_block(kind, text, place))
                else:
                    yield SlideItem(where.bounds, [text_block(Kind.PARAGRAPH, text, place)])

    def _group(
        self, group: Element | None, part: XmlPart, to: Transform, hidden: bool
    ) -> list[SlideItem]:
        items = []
        for shape in () if group is None else group.iterchildren(*SHAPES):
            inherited = self.template.inherit(shape)
            where = to.after(placement(inherited.frame))
            is_hidden = hidden or flag(xml.properties_of(shape), "hidden")
            seen = None if is_hidden else self._visible_part(shape, inherited, to)
            content, size = self._content(seen, inherited, part, where)
            table = child(shape, "graphic", "graphicData", "tbl")
            cells = () if table is None else cell_frames(table, where.bounds)
            filled = text_frame(shape, where.bounds, content, size)
            own = [SlideItem(where.bounds, content, size, (), cells, filled)] if content else []
            if own and seen is None:
                self.hidden_items.append(own.pop())
            if name_of(shape) == "grpSp":
                inner = to.after(geometry.group_transform(inherited.frame))
                own += self._group(shape, part, inner, is_hidden)
            if len(own) > 1:
                size = max(item.size for item in leaves(own))
                own = [SlideItem(Box.around(item.frame for item in own), size=size, members=own)]
            items += own
        return items

    def _visible_part(self, shape: Element, inherited: Inherited, to: Transform) -> Element | None:
        """Returns the shape without its hidden words, or None if nothing of it is visible."""
        where = to.after(placement(inherited.frame))
        if self._is_off_slide(where.bounds):
            return None
        described = alt_text(xml.properties_of(shape))
        if name_of(shape) == "grpSp":
            shows = described or child(shape, "grpSpPr", "blipFill") is not None
            return None if shows and not self._shows_anything(shape, to) else shape
        has_picture = descendant(shape, "blip") is not None
        if not xml.has_text(shape):
            shows = described or has_picture or name_of(shape) == "graphicFrame"
            return None if shows and is_hidden_picture(shape, where, self._scene) else shape
        seen, hidden, wholly = split_by_visibility(shape, inherited, where, self._scene)
        if wholly and (not has_picture or is_hidden_picture(shape, where, self._scene)):
            return None
        self._hide(hidden, where)
        return seen

    def _shows_anything(self, shape: Element, to: Transform) -> bool:
        if flag(xml.properties_of(shape), "hidden"):
            return False
        inherited = self.template.inherit(shape)
        if members := list(shape.iterchildren(*SHAPES)):
            inner = to.after(geometry.group_transform(inherited.frame))
            return any(self._shows_anything(member, inner) for member in members)
        where = to.after(placement(inherited.frame))
        is_covered = is_hidden_picture(shape, where, self._scene)
        if not xml.has_text(shape) or (not is_covered and self._scene.paints(shape)):
            return not is_covered
        return not split_by_visibility(shape, inherited, where, self._scene).wholly

    def _hide(self, texts: list[str], where: Transform) -> None:
        blocks = [Block(Kind.PARAGRAPH, text, (self._place(where),)) for text in texts]
        self.hidden_items += [SlideItem(where.bounds, blocks)] if blocks else []

    def _content(
        self, seen: Element | None, inherited: Inherited, part: XmlPart, where: Transform
    ) -> tuple[Content, float]:
        """Reads what is `seen` of a shape, or else the whole, and its largest font size."""
        whole, properties = inherited.line[0], xml.properties_of(inherited.line[0])
        shape, hidden = (whole, True) if seen is None else (seen, False)
        alt = StyledText(alt_text(properties))
        link = link_target(properties, part)
        fills = (child(shape, *path, "blipFill") for path in ((), ("spPr",), ("grpSpPr",)))
        fill = next((each for each in fills if each is not None), None)
        graphic = child(shape, "graphic", "graphicData")
        found = paragraphs(child(shape, "txBody"), part, inherited.styles)
        if fill is None and graphic is None and not (found or alt.text):
            return [], 0.0
        place = self._place(where)
        content: Content = []
        if fill is not None:
            covered = [] if hidden else covered_parts(whole, where, self._scene)
            content += self._fill(fill, part, where, covered, linked(alt, link))
        elif alt.text and not found:
            content.append(text_block(Kind.FIGURE, linked(alt, link), place))
        if graphic is not None:
            with self.isolating_damage():
                content += self._graphic(graphic, part, where)
        kind = FURNITURE_ROLES.get(inherited.role or "") or _footer_kind(shape, found, place)
        if found and inherited.role == "title":
            title = on_one_line(linked(StyledText.join((each.text for each in found), " "), link))
            heading = replace(text_block(Kind.HEADING, title, place, 1), hidden=hidden)
            (self.hidden_titles if hidden else self.titles).append(heading)
        elif found and kind:
            block = text_block(kind, StyledText.join((each.text for each in found), "\n"), place)
            self.furniture.append(replace(block, hidden=hidden))
        elif found:
            for each in with_typed_lists(found):
                content.append(each._replace(text=linked(each.text, link)).block(place))
            return content, max(each.size for each in found)
        return content, 0.0

    def _graphic(self, graphic: Element, part: XmlPart, where: Transform) -> Iterator[Item]:
        place = self._place(where)
        if (table := child(graphic, "tbl")) is not None:
            if (block := read_table(table, part, place)).text:
                yield block
            for fill, cell in cell_pictures(table):
                yield from self._fill(fill, part, where.after(cell))
        elif (chart := child(graphic, "chart")) is not None:
            yield from read_chart(part.follow(xml.qualified(chart, "id")), place)
        elif (diagram := child(graphic, "relIds")) is not None:
            data = part.follow(xml.qualified(diagram, "dm"))
            yield from read_diagram(data, place)
            for fill in data.root.iter("{*}blipFill"):
                yield from self._fill(fill, data, where)
        elif (preview := descendant(graphic, "blipFill")) is not None:  # of an embedded object
            yield from self._fill(preview, part, where)
        elif name := attribute(child(graphic, "oleObj"), "spid"):
            for drawing, rel_id in _legacy_previews(part, name):
                yield from self._figure(self.pictures.of_link(rel_id, drawing, where), where)

    def _fill(
        self,
        fill: Element,
        part: XmlPart,
        where: Transform,
        covered: Sequence[Box] = (),
        alt: StyledText | None = None,
    ) -> Content:
        picture = self.pictures.without(self.pictures.of_fill(fill, part, where), covered)
        return self._figure(picture, where, alt)

    def _figure(
        self, picture: PictureContent, where: Transform, alt: StyledText | None = None
    ) -> Content:
        place, alt = self._place(where), alt or StyledText("")
        if picture == PictureContent() and not alt.text:
            return []
        figure = text_block(Kind.FIGURE, alt, place)
        if picture.file:
            self.files[picture.file.path] = picture.file
            figure = replace(figure, image=picture.file.path)
        content: Content = [figure]
        if picture.text:
            content.append(Block(Kind.PARAGRAPH, picture.text, (place,)))
        if picture.outcome:
            region = Region(place.page, place.box, Reason.PICTURE, picture.outcome)
            region = replace(region, error=picture.error)
            content.append(OcrRegion(region, 0, picture.image, inset=True))
        return content

    def _place(self, where: Transform) -> PageBox:
        page = self.page
        return PageBox(page.number, Box.on_page(where.bounds, page.width, page.height))

    def _is_off_slide(self, frame: Box) -> bool:
        x0, y0, x1, y1 = frame
        return min(x1, y1) < 0 or x0 > self.page.width or y0 > self.page.height


def _footer_kind(shape: Element, found: list[DrawingParagraph], place: PageBox) -> Kind | None:
    """A plain text box in a margin that shows the slide's number or the date is a footer too."""
    if len(found) != 1 or not (kind := margin_kind(place.box)):
        return None
    if found[0].text.text.count(" ") >= FOOTER_WORDS:
        return None
    type = attribute(descendant(shape, "fld"), "type")
    if type == "slidenum" or (kind is Kind.PAGE_FOOTER and found[0].text.text == str(place.page)):
        return Kind.PAGE_NUMBER
    return kind if type.startswith("datetime") else None


def _fixed_text(group: Element | None, to: Transform) -> Iterator[tuple[Element, Transform]]:
    for shape in () if group is None else group.iterchildren("{*}sp", "{*}grpSp"):
        if descendant(shape, "r") is None or flag(descendant(shape, "cNvPr"), "hidden"):
            continue
        if name_of(shape) == "grpSp":
            yield from _fixed_text(shape, to.after(geometry.group_transform(frame_of(shape))))
        elif role_of(shape) is None:
            yield shape, to.after(placement(frame_of(shape)))


def _legacy_previews(slide: XmlPart, name: str) -> Iterator[tuple[XmlPart, str]]:
    """PowerPoint 2007 kept the picture of an embedded object in a VML drawing."""
    for drawing in slide.related("vmlDrawing"):
        for shape in drawing.root.iter("{*}shape"):
            if name in (attribute(shape, "id"), xml.qualified(shape, "spid")):
                image = child(shape, "imagedata")
                if rel_id := xml.qualified(image, "relid") or xml.qualified(image, "id"):
                    yield drawing, rel_id
