"""Reads what is drawn in a run: pictures, text boxes, WordArt, charts and SmartArt."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from pagemill.document import Block, Box, Kind, Run
from pagemill.formats.docx.backdrops import Backdrop
from pagemill.formats.docx.markup import W, points
from pagemill.formats.docx.source import Source
from pagemill.formats.flow.colours import colour_of
from pagemill.formats.flow.items import Item, Picture, as_hidden, paragraph
from pagemill.formats.ooxml.charts import read_chart
from pagemill.formats.ooxml.colours import fill_in
from pagemill.formats.ooxml.geometry import (
    TO_POINTS,
    Transform,
    frame_of,
    group_transform,
    placement,
)
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.pictures import alt_text
from pagemill.formats.ooxml.smartart import read_diagram
from pagemill.formats.ooxml.text import paragraphs, text_block
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    descendant,
    flag,
    name_of,
    number,
    qualified,
)
from pagemill.formats.pictures.content import authored_alt_text

PIXEL = 0.75  # points; VML's unit if it names none
_GROUPS = ("wgp", "grpSp", "wpc", "lockedCanvas", "graphicFrame", "graphic", "graphicData")
_SHAPES = ("pic", "wsp", "sp")
_VML_FRACTION = re.compile(r"(-?\d*\.?\d+)(f|%|)")
_VML_UNITS = {"f": 65536, "%": 100, "": 1}
_UNKNOWN_SIZE = Transform(a=0.0, d=0.0)


class Drawings(NamedTuple):
    source: Source
    part: XmlPart
    read_box: Callable[[Element, Backdrop], list[Item]]

    def read(self, element: Element) -> list[Item]:
        """Takes a `drawing`, a `pict` or an `object`."""
        if element.tag != f"{W}drawing":
            return [item for shape in element for item in self._vml(shape, in_group=False)]
        items: list[Item] = []
        for frame in element:
            extent, properties = child(frame, "extent"), child(frame, "docPr")
            whole = TO_POINTS.after(Transform(a=number(extent, "cx"), d=number(extent, "cy")))
            own = list(self._members(child(frame, "graphic"), TO_POINTS, whole))
            own = _described(own, alt_text(properties))
            items += as_hidden(own) if flag(properties, "hidden") else own
        return items

    def _members(self, group: Element | None, to: Transform, whole: Transform) -> Iterator[Item]:
        for member in () if group is None else group:
            name, items = name_of(member), []
            with self.source.isolating_damage():
                if name in _GROUPS:
                    inner = to.after(group_transform(frame_of(member)))
                    items = list(self._members(member, inner, whole))
                elif name in _SHAPES:
                    frame = frame_of(member)
                    items = self._shape(
                        member, whole if frame is None else to.after(placement(frame))
                    )
                elif name == "chart":
                    items = self.source.once(self.part.follow(qualified(member, "id")), _chart)
                elif name == "relIds":
                    data = self.part.follow(qualified(member, "dm"))
                    items = self.source.once(data, partial(self._diagram, where=whole))
            is_wrapped = len(member) and name_of(member[0]).startswith("nv")  # as in `nvPicPr`
            properties = child(member[0] if is_wrapped else member, "cNvPr")
            items = _described(items, alt_text(properties))
            yield from as_hidden(items) if flag(properties, "hidden") else items

    def _diagram(self, data: XmlPart, where: Transform) -> list[Item]:
        self.source.check_relationships(data)
        fills = data.root.iter("{*}blipFill")
        load = self.source.pictures.of_fill
        return [*read_diagram(data), *(Picture(partial(load, f, data, where)) for f in fills)]

    def _shape(self, shape: Element, where: Transform) -> list[Item]:
        fills = (child(shape, "blipFill"), child(shape, "spPr", "blipFill"))
        load = self.source.pictures.of_fill
        items: list[Item] = [
            Picture(partial(load, fill, self.part, where)) for fill in fills if fill is not None
        ]
        if (box := child(shape, "txbx", "txbxContent")) is not None:
            palette, own = self.source.palette, fill_in([child(shape, "spPr")])
            styled = child(shape, "style", "fillRef")
            fill = palette.styled(styled) if own is None else palette.fill(own)
            backdrop = Backdrop(None, child(shape, "style", "fontRef") is not None)
            # A box with no fill floats over what cannot be known without laying out the page.
            items += self.read_box(box, backdrop.under(fill))
        for each in paragraphs(child(shape, "txSp", "txBody"), self.part):
            items.append(text_block(Kind.PARAGRAPH, each.text))
        return items

    def _vml(self, shape: Element, *, in_group: bool) -> list[Item]:
        name = name_of(shape)
        if name == "drawing":  # the preview of an object, in a Strict file
            return self.read(shape)
        if name == "shapetype" or not len(shape):
            return []
        pairs = (each.partition(":") for each in attribute(shape, "style").lower().split(";"))
        style = {key.strip(): setting.strip() for key, _, setting in pairs}
        items: list[Item] = []
        for member in shape:
            name = name_of(member)
            rel_id = qualified(member, "id") or qualified(member, "relid")
            is_picture = name == "imagedata" or (name == "fill" and member.get("type") == "frame")
            if is_picture and rel_id:
                width, height = (points(style.get(s), PIXEL) or 0.0 for s in ("width", "height"))
                where = _UNKNOWN_SIZE if in_group else Transform(a=width, d=height)
                load = self.source.pictures.of_link
                items.append(Picture(partial(load, rel_id, self.part, where, _vml_crop(member))))
            elif name == "textpath":
                items += paragraph([Run(attribute(member, "string"))])
            elif name == "textbox" and (box := descendant(member, "txbxContent")) is not None:
                items += self.read_box(box, _vml_backdrop(shape))
            else:
                items += self._vml(member, in_group=True)
        items = _described(items, authored_alt_text(attribute(shape, "alt")))
        return as_hidden(items) if style.get("visibility") == "hidden" else items


def _chart(part: XmlPart) -> list[Item]:
    return [*read_chart(part)]


def _described(items: list[Item], alt: str) -> list[Item]:
    """Gives alt text to a lone picture, or puts it before a drawing that is no text box."""
    if not alt:
        return items
    if len(items) == 1 and isinstance(items[0], Picture):
        return [items[0]._replace(alt=alt)]
    if items and isinstance(items[0], Block) and items[0].kind in (Kind.PARAGRAPH, Kind.HEADING):
        return items
    return [Block(Kind.FIGURE, alt), *items]


def _vml_backdrop(shape: Element) -> Backdrop:
    fill = child(shape, "fill")
    is_off = {attribute(shape, "filled"), attribute(fill, "on")} & {"f", "false"}
    is_solid = attribute(fill, "type", "solid") == "solid" and not attribute(fill, "opacity")
    # Without a colour it is white, unless its shape type, which is not looked up, says otherwise.
    colour = attribute(fill, "color") or attribute(shape, "fillcolor")
    return Backdrop(colour_of(colour.partition(" ")[0]) if is_solid and not is_off else None)


def _vml_crop(image: Element) -> Box:
    found = (
        _VML_FRACTION.fullmatch(attribute(image, f"crop{side}"))
        for side in ("left", "top", "right", "bottom")
    )
    left, top, right, bottom = (float(f[1]) / _VML_UNITS[f[2]] if f else 0.0 for f in found)
    return Box.on_page((left, top, max(left, 1 - right), max(top, 1 - bottom)), 1, 1)
