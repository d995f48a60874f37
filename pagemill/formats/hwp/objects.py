"""Reads what stands in a paragraph and is no text: tables, shapes, pictures and charts."""

import io
import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from pagemill.document import WHOLE_PAGE, Block, Box, Kind, Run
from pagemill.errors import Code, DocumentError
from pagemill.formats.flow.items import Item, Picture, paragraph
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.hwp.context import Context
from pagemill.formats.hwp.source import Binary
from pagemill.formats.hwp.styles import PAPER, UNKNOWN, fill_of, over
from pagemill.formats.ooxml.charts import read_chart
from pagemill.formats.ooxml.colours import Fill
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    children,
    content,
    flag,
    name_of,
    number,
)
from pagemill.formats.pictures.content import (
    ICON_POINTS,
    ONLY_A_LINK,
    authored_alt_text,
    read_picture,
)

UNITS = 100  # in a point
LINE = 10 * UNITS  # shapes whose tops are nearer stand side by side
MOST_ZONES = 256  # in a table with more zones of cells, the fills are taken as unknown
_SHAPES = {"rect", "ellipse", "arc", "polygon", "curve", "line", "connectLine", "unknownObject"}
OBJECTS = {"tbl", "pic", "container", "ole", "chart", "textart", "video", *_SHAPES}
# What 한글 writes for the description of an object.
_STOCK_DESCRIPTION = re.compile(
    r"^(?:그림|사각형|묶음 개체|개체|OLE 개체)입니다\.?|^(?:원본 그림의|사진 찍은|프로그램 이름).*",
    re.M,
)
_PREVIEW, _PREVIEW_HEADER = "\x02OlePres000", 40


def read_object(context: Context, element: Element, backdrop: Fill) -> list[Item]:
    """Returns the object with its caption."""
    if attribute(element, "textWrap") in ("BEHIND_TEXT", "IN_FRONT_OF_TEXT") and floats(element):
        backdrop = UNKNOWN
    caption = child(element, "caption")
    is_above = attribute(caption, "side") in ("TOP", "LEFT")
    items = read_caption(context, element, backdrop) if is_above else []
    with context.isolating_damage():
        items += _content(context, element, backdrop)
    return items if is_above else items + read_caption(context, element, backdrop)


def floats(element: Element) -> bool:
    return not flag(child(element, "pos"), "treatAsChar", True)


def offset(element: Element, name: str) -> float:
    """Negative offsets are stored as unsigned numbers."""
    return (number(child(element, "pos"), name) + (1 << 31)) % (1 << 32) - (1 << 31)


def read_caption(context: Context, element: Element, backdrop: Fill) -> list[Item]:
    return [
        replace(item, kind=Kind.CAPTION, level=None)
        if isinstance(item, Block) and item.kind in (Kind.PARAGRAPH, Kind.HEADING)
        else item
        for item in context.read_list(child(element, "caption", "subList"), backdrop)
    ]


def _content(context: Context, element: Element, backdrop: Fill) -> list[Item]:
    match name_of(element):
        case "tbl":
            return table_items(list(_cells(context, element, backdrop)))
        case "container":
            return _group(context, element)
        case "pic":
            return _picture(context, child(element, "img"), element)
        case "chart":
            return _chart(context, attribute(element, "chartIDRef"))
        case "ole":
            return _embedded(context, element)
        case "textart":
            return [*paragraph([Run(attribute(element, "text").replace("␍␊", "\n"))])]
    text = context.read_list(
        child(element, "drawText", "subList"), over(backdrop, fill_of(element))
    )
    return text or _picture(context, child(element, "fillBrush", "imgBrush", "img"), element)


def _cells(context: Context, table: Element, backdrop: Fill) -> Iterator[FlowCell]:
    styles, zones = context.styles, children(child(table, "cellzoneList"), "cellzone")
    backdrop = over(backdrop, styles.fill(table))
    for row_index, row in enumerate(children(table, "tr")):
        cells: list[FlowCell] = []
        shaded: list[bool] = []
        for index, cell in enumerate(children(row, "tc")):
            address, span = child(cell, "cellAddr"), child(cell, "cellSpan")
            top = int(number(address, "rowAddr", row_index))
            left = int(number(address, "colAddr", index))
            fill = over(backdrop, styles.fill(cell))
            if len(zones) > MOST_ZONES:
                fill = UNKNOWN
            elif lying := [styles.fill(zone) for zone in zones if _covers(zone, top, left)]:
                zone = over(fill, *lying)
                fill = zone if fill in (backdrop, zone) else UNKNOWN
            items = context.read_list(child(cell, "subList"), fill)
            brush = styles.border_fills.get(attribute(cell, "borderFillIDRef"))
            items = items or _picture(context, child(brush, "fillBrush", "imgBrush", "img"), cell)
            height, width = (int(number(span, name, 1)) for name in ("rowSpan", "colSpan"))
            cells.append(FlowCell(top, left, items, height, width, flag(cell, "header")))
            shaded.append(fill not in (backdrop, PAPER))
        # Few authors mark a header, and nearly all shade it, as they do the labels of a form.
        tells = all(shaded) or any(c.items and not s for c, s in zip(cells, shaded, strict=True))
        for own, is_shaded in zip(cells, shaded, strict=True):
            yield own._replace(header=True) if tells and is_shaded else own


def _covers(zone: Element, row: int, column: int) -> bool:
    in_rows = number(zone, "startRowAddr") <= row <= number(zone, "endRowAddr")
    return in_rows and number(zone, "startColAddr") <= column <= number(zone, "endColAddr")


def _group(context: Context, group: Element) -> list[Item]:
    """Reads the shapes from the top left. They may lie on each other."""

    def place(shape: Element) -> tuple[float, float]:
        matrix = child(shape, "renderingInfo", "transMatrix")
        return round(number(matrix, "e6") / LINE), number(matrix, "e3")

    shapes = sorted((each for each in group if name_of(each) in OBJECTS), key=place)
    return [item for shape in shapes for item in read_object(context, shape, UNKNOWN)]


def _picture(context: Context, image: Element | None, owner: Element) -> list[Item]:
    if image is None:
        return []
    alt = authored_alt_text(_STOCK_DESCRIPTION.sub("", content(child(owner, "shapeComment"))))
    size = next((s for n in ("sz", "cellSz", "curSz") if (s := child(owner, n)) is not None), None)
    if 0 < max(number(size, "width"), number(size, "height")) <= ICON_POINTS * UNITS:
        return [Block(Kind.FIGURE, alt)] if alt else []
    if (binary := context.source.binaries.get(attribute(image, "binaryItemIDRef"))) is None:
        return [Picture(lambda: ONLY_A_LINK, alt)]
    return [Picture(partial(read_picture, *binary, context.options, _crop(owner)), alt)]


def _crop(picture: Element) -> Box:
    clip, whole = child(picture, "imgClip"), child(picture, "imgDim")
    width, height = number(whole, "dimwidth"), number(whole, "dimheight")
    left, top, right, bottom = (number(clip, side) for side in ("left", "top", "right", "bottom"))
    if 0 <= left < right <= width and 0 <= top < bottom <= height:
        return Box.on_page((left, top, right, bottom), width, height)
    return WHOLE_PAGE


def _chart(context: Context, name: str) -> list[Item]:
    if name in context.charts:  # or a small file could repeat a large chart without end
        return []
    context.charts.add(name)
    return [*read_chart(XmlPart(context.source.package, name))]


def _embedded(context: Context, element: Element) -> list[Item]:
    """An OLE object is read as the picture that it keeps of itself."""
    if (binary := context.source.binaries.get(attribute(element, "binaryItemIDRef"))) is None:
        return [Picture(lambda: ONLY_A_LINK)]
    load = partial(_preview, binary)
    return [Picture(partial(read_picture, f"{binary.name}.wmf", load, context.options))]


def _preview(binary: Binary) -> bytes:
    import olefile

    storage = olefile.OleFileIO(io.BytesIO(binary.load()[4:]))  # after its length
    if not (storage.exists(_PREVIEW) and storage.get_size(_PREVIEW) > _PREVIEW_HEADER):
        raise DocumentError(Code.UNSUPPORTED, "the embedded object keeps no picture of itself")
    return bytes(storage.openstream(_PREVIEW).read()[_PREVIEW_HEADER:])
