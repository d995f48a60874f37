"""The readers of PPT and ODP."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import BinaryIO

from msgspec.structs import replace

from pagemill.document import WHOLE_PAGE, Block, Kind, Page, PageBox, StyledText
from pagemill.errors import Code, Failure
from pagemill.formats.flow.items import (
    Item,
    Picture,
    as_hidden,
    loaded,
    paragraph,
    with_code_joined,
)
from pagemill.formats.flow.notes import folded
from pagemill.formats.office.compound import compound_file
from pagemill.formats.office.libraries import (
    Node,
    anydoc_document,
    damaged,
    ole_streams,
    oxide_model,
)
from pagemill.formats.office.odf.objects import open_package
from pagemill.formats.office.odf.styles import Styles, points
from pagemill.formats.office.odf.text import DRAWING, Setting, TextReader
from pagemill.formats.office.oxide_items import text_items
from pagemill.formats.office.paragraphs import Body, unread_objects
from pagemill.formats.office.ppt import deck as ppt_deck
from pagemill.formats.office.ppt import text as ppt_text
from pagemill.formats.ooxml.xml import Element, child, children, qualified
from pagemill.formats.pictures.content import read_picture
from pagemill.formats.reader import (
    ImageFile,
    OcrRegion,
    PartContent,
    ReadOptions,
    blocks_and_ocr_regions,
)

DEFAULT_SIZE = (720.0, 540.0)  # points
_DUAL = "PP97_DUALSTORAGE/"  # holds the PowerPoint 97 copy in a file that PowerPoint 95 can open
_PPT_STREAMS = ("PowerPoint Document", "Current User")
_CUT_SHORT = Failure(Code.TRUNCATED, "the file is cut short, and some of its text is lost")
_MEDIA = ("Embedded video", "Embedded sound")  # what office-oxide calls them
_FURNITURE = {
    "header": Kind.PAGE_HEADER,
    "footer": Kind.PAGE_FOOTER,
    "date-time": Kind.PAGE_FOOTER,
    "page-number": Kind.PAGE_NUMBER,
}


class PptReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._model = oxide_model(file.read(), "ppt")
        streams = ole_streams(file, *(_DUAL + name for name in _PPT_STREAMS), *_PPT_STREAMS)
        self._streams = streams[:2] if streams[0] else streams[2:]
        self._deck = ppt_deck.read_deck(*self._streams)
        self.part_count = len(self._deck.slides)
        # office-oxide adds a section for the masters' text. In a deck with no text it may guess.
        found = self._model.sections
        slides = found[:-1] if found and found[-1].title == "Slide Master" else found
        if self.part_count and self.part_count not in (len(found), len(slides)):
            raise damaged(f"it lists {self.part_count} slides, but holds {len(slides)}")

    def part_weights(self, options: ReadOptions) -> list[int]:
        counts = map(ppt_deck.picture_count, self._deck.slides)
        return [1 if options.ocr == "off" else count or 1 for count in counts]

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        slide, record = self._model.sections[number - 1], self._deck.slides[number - 1]
        texts = list(text_items(slide.elements))
        titles = [item for item in texts if isinstance(item, Block) and item.kind is Kind.HEADING]
        images = [node for node in slide.elements if node.type == "image"]
        # The last slide is also given the pictures that no slide shows, such as the masters'.
        shown = [node for node in images if node.data][: ppt_deck.picture_count(record)]
        body = ppt_text.with_tables([item for item in texts if item not in titles], record)
        items = [ppt_text.as_listed(item, self._list_depths) for item in body]
        items += ppt_text.word_art(record)
        items += [_picture(node, options) for node in shown]
        items += folded(text_items(slide.speaker_notes or ()), Kind.NOTE)
        items += ppt_deck.comments(record)
        objects = sum(not node.data and node.alt_text not in _MEDIA for node in images)
        omitted = _CUT_SHORT if self._model.metadata.text_truncated else unread_objects(objects)
        page = Page(
            number, self._deck.width or DEFAULT_SIZE[0], self._deck.height or DEFAULT_SIZE[1]
        )
        return _slide(page, titles, items, slide.hidden, omitted)

    @cached_property
    def _list_depths(self) -> dict[str, int]:
        data = compound_file(dict(zip(_PPT_STREAMS, self._streams, strict=True)))
        return dict(ppt_text.list_depths(anydoc_document(data, "ppt").blocks))


class OdpReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._package = package = open_package(file, options, "deck")
        root = package.xml("content.xml")
        common = package.xml("styles.xml") if "styles.xml" in package else root
        self._styles = Styles([child(common, "styles"), child(root, "automatic-styles")])
        self._slides = children(child(root, "body", "presentation"), "page")
        self._size = _slide_size(common)
        self.part_count = len(self._slides)

    def part_weights(self, options: ReadOptions) -> list[int]:
        counts = (len(slide.findall(".//{*}image")) for slide in self._slides)
        return [1 if options.ocr == "off" else count or 1 for count in counts]

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        slide, body, page = self._slides[number - 1], Body(), Page(number, *self._size)
        reader = TextReader(self._package, self._styles, body, options)
        titles: list[Item] = []
        items: list[Item] = []
        for shape in slide.iterchildren(f"{DRAWING}*"):
            own, role = reader.read([shape], Setting()), qualified(shape, "class")
            if qualified(shape, "placeholder") == "true":  # its prompt shows only in the editor
                continue
            if _is_off(shape, page):
                items += as_hidden(own)
            elif role == "title":
                titles += own
            else:
                items += folded(own, _FURNITURE[role]) if role in _FURNITURE else own
        notes = slide.iterfind(f"{{*}}notes/{DRAWING}*")
        said = (shape for shape in notes if qualified(shape, "class") not in _FURNITURE)
        items += folded(reader.read(said, Setting()), Kind.NOTE)
        for comment in children(slide, "annotation"):
            items += reader.comment(comment)
        style = qualified(slide, "style-name")
        is_hidden = self._styles.value("drawing-page", style, "visibility") == "hidden"
        return _slide(
            page, titles, [*with_code_joined(items)], is_hidden, unread_objects(body.objects)
        )


def _slide(
    page: Page, titles: Sequence[Item], body: Iterable[Item], hidden: bool, omitted: Failure | None
) -> PartContent:
    lines = [item for item in titles if isinstance(item, Block) and not item.hidden]
    title = StyledText.join((line.styled for line in lines), " ")
    items: list[Item] = list(paragraph(title.all_runs, Kind.HEADING, 1))
    if not items and page.number > 1:
        items = [Block(Kind.HEADING, "", level=1)]  # see `Block.is_break`
    items += [*(item for item in titles if item not in lines), *body]
    files: dict[str, ImageFile] = {}
    content: list[Block | OcrRegion] = []
    for item in as_hidden(items) if hidden else items:
        content += loaded(item, page.number, files) if isinstance(item, Picture) else [item]
    boxes = (PageBox(page.number, WHOLE_PAGE),)
    placed = (
        replace(each, boxes=boxes, font_size=None) if isinstance(each, Block) else each
        for each in content
    )
    return PartContent(
        page, *blocks_and_ocr_regions(placed), files=tuple(files.values()), omitted=omitted
    )


def _picture(image: Node, options: ReadOptions) -> Picture:
    name = f"picture.{image.format}"
    return Picture(partial(read_picture, name, lambda: image.data or b"", options))


def _slide_size(styles: Element) -> tuple[float, float]:
    name = qualified(child(styles, "master-styles", "master-page"), "page-layout-name")
    for layout in styles.iter("{*}page-layout"):
        if qualified(layout, "name") == name:
            own = child(layout, "page-layout-properties")
            width, height = (points(qualified(own, f"page-{side}")) for side in ("width", "height"))
            if width and height and min(width, height) > 0:
                return round(width, 2), round(height, 2)
    return DEFAULT_SIZE


def _is_off(shape: Element, page: Page) -> bool:
    x, y, width, height = (points(qualified(shape, name)) for name in ("x", "y", "width", "height"))
    if x is None or y is None or not width or not height or qualified(shape, "transform"):
        return False
    return x > page.width or y > page.height or x + width < 0 or y + height < 0
