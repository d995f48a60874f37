"""Reads what floats over a sheet's cells: text boxes, charts, diagrams, pictures and controls."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from lxml import etree

from pagemill.document import WHOLE_PAGE, Block, Kind, clean_text
from pagemill.errors import DocumentError
from pagemill.formats.flow.items import Item, Picture, as_hidden
from pagemill.formats.ooxml.charts import read_chart
from pagemill.formats.ooxml.geometry import EMU_PER_POINT
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.pictures import alt_text, crop_of
from pagemill.formats.ooxml.smartart import read_diagram
from pagemill.formats.ooxml.text import (
    link_target,
    linked,
    paragraphs,
    text_block,
    text_of,
    with_typed_lists,
)
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    content,
    descendant,
    flag,
    name_of,
    number,
    properties_of,
    qualified,
)
from pagemill.formats.pictures.content import ICON_POINTS, ONLY_A_LINK, read_picture
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import Anchored, Sheet
from pagemill.formats.sheets.package import present

# Excel leaves `<br>` unclosed in the drawings that hold its form controls.
_VML = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)


def picture_count(sheet: XmlPart) -> int:
    with suppress(DocumentError):  # reading the sheet will say what is wrong
        return sum(len(drawing.related("image")) for drawing in present(sheet, "drawing"))
    return 0


class DrawingReader:
    def __init__(self, sheet: Sheet, options: ReadOptions) -> None:
        self._sheet, self._options = sheet, options

    def read(self, part: XmlPart) -> None:
        for drawing in present(part, "drawing"):
            with self._sheet.isolating_damage():
                for anchor in drawing.root:
                    corner = (content(child(anchor, "from", name)) for name in ("row", "col"))
                    row, column = (int(at) + 1 if at.isdecimal() else 0 for at in corner)
                    if items := list(self._shapes(anchor, drawing)):
                        self._sheet.anchored.append(Anchored(row, column or 1, items))
        for drawing in present(part, "vmlDrawing"):
            with self._sheet.isolating_damage():
                self._sheet.anchored += _controls(part.package.read(drawing.name))

    def _shapes(self, group: Element, part: XmlPart) -> Iterator[Item]:
        for shape in group.iterchildren("{*}sp", "{*}pic", "{*}graphicFrame", "{*}grpSp"):
            items: list[Item] = []
            with self._sheet.isolating_damage():
                items += self._shape(shape, part)
            if not flag(properties_of(shape), "hidden"):
                yield from items
            elif descendant(shape, "compatExt") is None:  # or it stands in for a control
                yield from as_hidden(items)

    def _shape(self, shape: Element, part: XmlPart) -> Iterator[Item]:
        kind = name_of(shape)
        if kind == "grpSp":
            yield from self._shapes(shape, part)
        elif kind == "pic":
            yield from self._picture(shape, part)
        elif kind == "sp" and not _is_placeholder(shape):
            target = link_target(properties_of(shape), part)
            for text, level, _ in with_typed_lists(paragraphs(child(shape, "txBody"), part)):
                own = Kind.LIST_ITEM if level else Kind.PARAGRAPH
                yield text_block(own, linked(text, target), None, level)
        elif (chart := descendant(shape, "chart")) is not None:
            yield from _chart(part.follow(qualified(chart, "id")))
        elif (diagram := descendant(shape, "relIds")) is not None:
            yield from read_diagram(part.follow(qualified(diagram, "dm")))

    def _picture(self, shape: Element, part: XmlPart) -> Iterator[Picture]:
        fill, size = child(shape, "blipFill"), child(shape, "spPr", "xfrm", "ext")
        blip, alt = child(fill, "blip"), alt_text(properties_of(shape))
        link = part.relationships.get(qualified(blip, "embed") or qualified(blip, "link"))
        points = max(number(size, "cx"), number(size, "cy")) / EMU_PER_POINT
        is_grouped = name_of(shape.getparent()) == "grpSp"  # its size is in the group's units
        if link and link.external:
            yield Picture(lambda: ONLY_A_LINK, alt)
        elif link and (alt or is_grouped or not 0 < points <= ICON_POINTS):
            load = partial(part.package.read, link.target)
            crop = WHOLE_PAGE if fill is None else crop_of(fill)
            yield Picture(partial(read_picture, link.target, load, self._options, crop), alt)


def _is_placeholder(shape: Element) -> bool:
    """Whether it only tells older programs that they cannot show a slicer or a timeline."""
    is_locked = flag(child(shape, "nvSpPr", "cNvSpPr", "spLocks"), "noTextEdit")
    return is_locked and attribute(properties_of(shape), "id") == "0"


def _chart(part: XmlPart) -> list[Block]:
    root = part.root
    try:
        return read_chart(part)
    except DocumentError:  # it keeps no values, but they are in the workbook's cells
        titles = (text_of(child(title, "tx", "rich"), part, " ") for title in root.iter("{*}title"))
        return [text_block(Kind.PARAGRAPH, title) for title in titles if title.text]


def _controls(data: bytes) -> Iterator[Anchored]:
    """Yields the labels of check boxes, option buttons and buttons, with their state."""
    root = etree.fromstring(data, _VML) if b"textbox" in data else None
    if root is None or root.getroottree().docinfo.doctype:
        return
    for shape in root.iter("{*}shape"):
        client, box = child(shape, "ClientData"), child(shape, "textbox")
        if client is None or box is None or client.get("ObjectType") == "Note":
            continue
        corner = [at.strip() for at in content(child(client, "Anchor")).split(",")]
        if (text := clean_text(" ".join("".join(box.itertext()).split()))) and len(corner) == 8:
            if client.get("ObjectType") in ("Checkbox", "Radio"):
                text = f"{'☑' if content(child(client, 'Checked')).strip() == '1' else '☐'} {text}"
            hidden = "visibility:hidden" in shape.get("style", "").replace(" ", "")
            row, column = (int(at) + 1 if at.isdecimal() else 1 for at in (corner[2], corner[0]))
            yield Anchored(row, column, [Block(Kind.PARAGRAPH, text, hidden=hidden)])
