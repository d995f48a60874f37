"""What can be had of a WMF, EMF or SVG picture without drawing it."""

import base64
import gzip
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from pagemill.document import Box, clean_text
from pagemill.formats.pptx.markup import Element, name_of, parse_xml, qualified
from pagemill.formats.pptx.metafiles import Bitmap, metafile_type, read_metafile

EXTENSIONS = (".wmf", ".emf", ".svg", ".wmz", ".emz", ".svgz")
MOST_UNZIPPED = 64 << 20  # bytes of a gzipped picture
_SVG = re.compile(rb"(\xef\xbb\xbf)?\s*<.{0,2000}?\bsvg\b", re.S)
_DATA_URL = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,")
_LINES = ("text", "div", "p", "br", "li")  # the last four in HTML that an SVG holds
_UNSEEN = ("title", "desc", "metadata", "style", "script")
_SWITCHED_OFF = re.compile(r";(display:none|visibility:hidden|(opacity|font-size):0(\.0+)?(px)?);")


class Vector(NamedTuple):
    type: str
    text: str
    bitmaps: list[Bitmap]


def read_vector(data: bytes) -> Vector | None:
    """None if it is of none of these types."""
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_UNZIPPED)
    if type := metafile_type(data):
        drawing = read_metafile(data)
        return Vector(type, drawing.text, drawing.bitmaps)
    if _SVG.match(data):
        root = parse_xml(data)
        return Vector("svg", clean_text("".join(_svg_text(root))), list(_svg_bitmaps(root)))
    return None


def _svg_text(element: Element, shown: bool = False) -> Iterator[str]:
    name = name_of(element)
    if not isinstance(element.tag, str) or name in _UNSEEN or _is_switched_off(element):
        return  # an entity, which is not expanded, is one of these
    shown = shown or name in ("text", "foreignObject")
    moved_down = name == "tspan" and (element.get("y") or element.get("dy", "0") != "0")
    yield "\n" if name in _LINES or moved_down else " " if element.get("x") else ""
    yield re.sub(r"\s", " ", element.text or "") if shown else ""
    for inner in element[:1] if name == "switch" else element:
        yield from _svg_text(inner, shown)
        yield re.sub(r"\s", " ", inner.tail or "") if shown else ""


def _is_switched_off(element: Element) -> bool:
    own = "".join(f";{name}:{value}" for name, value in element.items() if name != "style")
    return bool(_SWITCHED_OFF.search(f"{own};{element.get('style', '')};".replace(" ", "")))


def _svg_bitmaps(root: Element) -> Iterator[Bitmap]:
    """Those that it holds itself, each below the last. One that it links to is not fetched."""
    urls = (qualified(image, "href") or image.get("href", "") for image in root.iter("{*}image"))
    held = (url[start.end() :] for url in urls if (start := _DATA_URL.match(url)))
    for top, encoded in enumerate(held):
        yield Bitmap(base64.b64decode(encoded), Box(0, top, 1, top + 1))
