"""Finds the bytes of a picture in the file itself. Nothing is fetched."""

import base64
import mimetypes
import re
from functools import partial
from urllib.parse import unquote_to_bytes

from turbohtml import Element

from pagemill.formats.flow.items import Picture
from pagemill.formats.html.dom import Resource, attribute
from pagemill.formats.pictures.content import ICON_POINTS, authored_alt_text, read_picture
from pagemill.formats.reader import ReadOptions

ICON_PIXELS = ICON_POINTS / 0.75

_DATA_URI = re.compile(r"data:(?P<type>[^;,]*)(?P<parameters>[^,]*),", re.IGNORECASE)
_SVG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


def alt_text(element: Element) -> str:
    return authored_alt_text(" ".join(attribute(element, "alt").split()))


def embedded_picture(element: Element, resource: Resource, options: ReadOptions) -> Picture | None:
    """Returns None for a picture that is only a link, an icon or an SVG drawing."""
    sizes = [attribute(element, name).removesuffix("px") for name in ("width", "height")]
    if all(re.fullmatch("[0-9]{1,4}", size) and int(size) <= ICON_PIXELS for size in sizes):
        return None
    urls = [attribute(element, name) for name in ("src", "xlink:href", "href")]
    urls += [each.split()[0] for each in attribute(element, "srcset").split(", ") if each.strip()]
    for url in filter(None, urls):
        if found := _DATA_URI.match(url):
            if "svg" in found["type"]:
                return None
            name = f"data{mimetypes.guess_extension(found['type']) or ''}"
            load = partial(_decoded, url[found.end() :], "base64" in found["parameters"].lower())
        elif (data := resource(url)) and not _SVG.match(data):
            name, load = url, partial(_loaded, resource, url)  # not held until it is needed
        else:
            continue
        return Picture(partial(read_picture, name, load, options), alt_text(element))
    return None


def _decoded(payload: str, is_base64: bool) -> bytes:
    data = unquote_to_bytes(payload)
    return base64.b64decode(data + b"==") if is_base64 else data


def _loaded(resource: Resource, url: str) -> bytes:
    return resource(url) or b""
