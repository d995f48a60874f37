"""Extracts the text and the bitmaps of WMF, EMF and SVG pictures, without drawing them."""

import base64
import gzip
import io
import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pagemill.document import Box, clean_text
from pagemill.formats.ooxml.symbol_fonts import in_font, with_symbols
from pagemill.formats.ooxml.xml import Element, name_of, parse_xml, qualified

WORD_GAP = 0.3  # of a character's mean width; runs that lie closer are one word
SHADOW_RUNS = 12  # how far back the text that a shadow repeats is looked for
_PLACEABLE = b"\xd7\xcd\xc6\x9a"
_WMF_HEADERS = (b"\x01\0\x09\0", b"\x02\0\x09\0")
_OPAQUE_OR_CLIPPED, _GLYPH_INDEXES, _NO_RECTANGLE, _SMALL_CHARACTERS = 0x6, 0x10, 0x100, 0x200
_UPDATE_POSITION = 0x1  # a text alignment: the text starts where the pen is
_CHARSETS = {
    **{2: "latin-1", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253"},
    **{162: "cp1254", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251"},
    **{163: "cp1258", 222: "cp874", 238: "cp1250"},
}
# WMF records that take a place in the table of objects, as fonts do.
_WMF_OBJECTS = (0x00F7, 0x0142, 0x01F9, 0x02FA, 0x02FC, 0x06FF)
# By record type, where its destination rectangle and its bitmap begin.
_WMF_BITMAPS = {0x0940: (8, 16), 0x0B41: (12, 20), 0x0F43: (14, 22)}
# By EMF record type, where its corner, its size and the offsets of its bitmap begin.
_EMF_BITMAPS = {76: (24, 32, 84), 77: (24, 32, 84), 80: (24, 40, 48), 81: (24, 72, 48)}
_EMF_BITMAPS[114] = _EMF_BITMAPS[77]

EXTENSIONS = (".wmf", ".emf", ".svg", ".wmz", ".emz", ".svgz")
MOST_UNZIPPED = 64 << 20  # bytes of a gzipped picture
_SVG = re.compile(rb"(\xef\xbb\xbf)?\s*<.{0,2000}?\bsvg\b", re.S)
_DATA_URL = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,")
_LINES = ("text", "div", "p", "br", "li")  # the last four in HTML that an SVG holds
_UNSEEN = ("title", "desc", "metadata", "style", "script")
_SWITCHED_OFF = re.compile(r";(display:none|visibility:hidden|(opacity|font-size):0(\.0+)?(px)?);")


class Bitmap(NamedTuple):
    data: bytes  # a DIB, or an image file
    frame: Box  # in the metafile's own units


class VectorImage(NamedTuple):
    type: str
    text: str
    bitmaps: list[Bitmap]


class _DrawnString(NamedTuple):
    text: str
    x: float
    y: float
    width: float  # 0 if the file does not say

    @property
    def step(self) -> float:
        return abs(self.width) / len(self.text)

    def repeats(self, other: "_DrawnString") -> bool:
        """Tells whether this draws `other` again, for a shadow or to look bold."""
        distance = max(abs(self.x - other.x), abs(self.y - other.y))
        reach = self.step if len(self.text) > 1 else self.step * WORD_GAP
        return self.text == other.text and distance <= reach

    def gap_after(self, last: "_DrawnString") -> str:
        if abs(self.y - last.y) > last.step / 2:
            return "\n"
        return "" if abs(self.x - last.x - last.width) <= WORD_GAP * last.step else " "

    def in_font(self, face: str, tenths_of_degree: int) -> "_DrawnString":
        """Maps symbols to Unicode, and rotates the place so that x runs along the line."""
        angle = math.radians(tenths_of_degree / 10)
        cos, sin = math.cos(angle), math.sin(angle)
        x, y = round(self.x * cos - self.y * sin), round(self.x * sin + self.y * cos)
        return _DrawnString(with_symbols(in_font(self.text, face), face), x, y, self.width)


@dataclass
class Metafile:
    strings: list[_DrawnString] = field(default_factory=list)
    bitmaps: list[Bitmap] = field(default_factory=list)

    def as_image(self, type: str) -> VectorImage:
        """Joins the text in the order of drawing, which programs keep to that of reading."""
        strings: list[_DrawnString] = []
        for string in self.strings:
            if string.text and not any(map(string.repeats, strings[-SHADOW_RUNS:])):
                strings.append(string)
        pairs = pairwise([*strings[:1], *strings])
        text = "".join(string.gap_after(last) + string.text for last, string in pairs)
        return VectorImage(type, clean_text(text), self.bitmaps)


def _records(data: bytes, start: int, layout: str, unit: int) -> Iterator[bytes]:
    """Yields a metafile's records. `layout` unpacks the size of one, in `unit` bytes."""
    least = struct.calcsize(layout)
    while start + least <= len(data):
        size = struct.unpack_from(layout, data, start)[0] * unit
        if not size:  # padding after the last record
            return
        if size < least or start + size > len(data):
            raise ValueError("the metafile is cut short or damaged")
        yield data[start : start + size]
        start += size


def _frame(x: int, y: int, width: int, height: int) -> Box:
    return Box(min(x, x + width), min(y, y + height), max(x, x + width), max(y, y + height))


def _read_wmf(data: bytes) -> Metafile:
    metafile = Metafile()
    objects: dict[int, bytes | None] = {}  # by handle; a font's record, or None for the others
    font, pen, at_pen = bytes(18), (0, 0), False
    for record in _records(data, 40 if data.startswith(_PLACEABLE) else 18, "<I2x", 2):
        type, body = int.from_bytes(record[4:6], "little"), record[6:]
        first = int.from_bytes(body[:2], "little")
        if type == 0:
            break
        if type == 0x02FB or type in _WMF_OBJECTS:  # CREATEFONTINDIRECT
            handle = next(n for n in range(len(objects) + 1) if n not in objects)
            objects[handle] = body if type == 0x02FB else None
        elif type == 0x012D:  # SELECTOBJECT
            font = objects.get(first) or font
        elif type == 0x01F0:  # DELETEOBJECT
            objects.pop(first, None)
        elif type == 0x012E:  # SETTEXTALIGN
            at_pen = bool(first & _UPDATE_POSITION)
        elif type == 0x0214:  # MOVETO
            pen = struct.unpack_from("<2h", body)
        elif type in (0x0521, 0x0A32):  # TEXTOUT, EXTTEXTOUT
            encoded, (y, x), width = _wmf_text(body, extended=type == 0x0A32)
            y, x = pen if at_pen else (y, x)
            text = encoded.decode(_CHARSETS.get(font[13], "cp1252"), "replace")
            face = font[18:].partition(b"\0")[0].decode("latin-1")
            (angle,) = struct.unpack_from("<h", font, 4)
            metafile.strings.append(_DrawnString(text, x, y, width).in_font(face, angle))
        elif type in _WMF_BITMAPS and len(body) > _WMF_BITMAPS[type][1] + 2:
            place, start = _WMF_BITMAPS[type]
            height, width, y, x = struct.unpack_from("<4h", body, place)
            metafile.bitmaps.append(Bitmap(body[start:], _frame(x, y, width, height)))
    return metafile


def _wmf_text(body: bytes, *, extended: bool) -> tuple[bytes, tuple[int, ...], int]:
    """Returns a text record's characters, their place as (y, x) and their width."""
    if not extended:
        (length,) = struct.unpack_from("<H", body)
        return body[2 : 2 + length], struct.unpack_from("<2h", body, 2 + length + length % 2), 0
    y, x, length, options = struct.unpack_from("<2h2H", body)
    start = 16 if options & _OPAQUE_OR_CLIPPED else 8
    steps = body[start + length + length % 2 :][: 2 * length]
    return body[start : start + length], (y, x), sum(memoryview(steps).cast("h"))


def _read_emf(data: bytes) -> Metafile:
    """Reads the GDI records, and the EMF+ ones only where the file does not say it twice."""
    metafile, plus = Metafile(), Metafile()
    fonts: dict[int, tuple[str, int]] = {}  # by handle: face and angle
    font, pen, at_pen = ("", 0), (0, 0), False
    comments = []
    for record in _records(data, 0, "<4xI", 1):
        type, first = (int.from_bytes(record[n : n + 4], "little") for n in (0, 8))
        if type == 14:  # EOF
            break
        if type == 82:  # EXTCREATEFONTINDIRECTW
            face = record[40:104].decode("utf-16-le", "replace").partition("\0")[0]
            fonts[first] = face, struct.unpack_from("<i", record, 20)[0]
        elif type == 37:  # SELECTOBJECT
            font = fonts.get(first, font)
        elif type == 40:  # DELETEOBJECT
            fonts.pop(first, None)
        elif type == 22:  # SETTEXTALIGN
            at_pen = bool(first & _UPDATE_POSITION)
        elif type == 27:  # MOVETOEX
            pen = struct.unpack_from("<2i", record, 8)
        elif type in (83, 84, 108) and (string := _emf_text(type, record)):
            string = string._replace(x=pen[0], y=pen[1]) if at_pen else string
            metafile.strings.append(string.in_font(*font))
        elif type in _EMF_BITMAPS and (bitmap := _emf_bitmap(type, record)):
            metafile.bitmaps.append(bitmap)
        elif type == 70 and record[12:16] == b"EMF+":  # COMMENT
            comments.append(record[16 : 12 + first])
    _read_emf_plus(b"".join(comments), plus)
    return Metafile(metafile.strings or plus.strings, metafile.bitmaps or plus.bitmaps)


def _emf_text(type: int, record: bytes) -> _DrawnString | None:
    """Reads a text record, or returns None if that holds a font's glyph numbers."""
    if type == 108:  # SMALLTEXTOUT
        x, y, length, options = struct.unpack_from("<2i2I", record, 8)
        start, steps = 36 if options & _NO_RECTANGLE else 52, 0
        wide = not options & _SMALL_CHARACTERS
    else:  # EXTTEXTOUTA, EXTTEXTOUTW
        x, y, length, start, options, steps = struct.unpack_from("<2i3I16xI", record, 36)
        wide = type == 84
    if options & _GLYPH_INDEXES:
        return None
    encoded = record[start : start + length * (1 + wide)]
    width = sum(memoryview(record[steps : steps + 4 * length]).cast("i")) if steps else 0
    return _DrawnString(encoded.decode("utf-16-le" if wide else "cp1252", "replace"), x, y, width)


def _emf_bitmap(type: int, record: bytes) -> Bitmap | None:
    corner, size, offsets = _EMF_BITMAPS[type]
    header, header_size, bits, bits_size = struct.unpack_from("<4I", record, offsets)
    if not bits_size:  # it only fills a rectangle
        return None
    place = (*struct.unpack_from("<2i", record, corner), *struct.unpack_from("<2i", record, size))
    data = record[header : header + header_size] + record[bits : bits + bits_size]
    return Bitmap(data, _frame(*place))


def _read_emf_plus(data: bytes, metafile: Metafile) -> None:
    pending = b""  # a large object comes in several records
    for record in _records(data, 0, "<4xI4x", 1):
        type, flags = struct.unpack_from("<2H", record)
        if type == 0x401C:  # DrawString
            length, x, y = struct.unpack_from("<I2f", record, 20)
            text = record[40 : 40 + 2 * length].decode("utf-16-le", "replace")
            metafile.strings.append(_DrawnString(text, x, y, 0))
        elif type == 0x4008 and flags >> 8 & 0x7F == 5:  # an image object
            if flags & 0x8000:
                pending += record[16:]
                if len(pending) < int.from_bytes(record[12:16], "little"):
                    continue
            else:
                pending += record[12:]
            image, pending = pending, b""
            if struct.unpack_from("<4xI16xI", image) == (1, 1):  # a bitmap that is an image file
                top = len(metafile.bitmaps)  # its place is not known, so each goes below the last
                metafile.bitmaps.append(Bitmap(image[28:], Box(0, top, 1, top + 1)))


def read_vector(data: bytes) -> VectorImage | None:
    """Reads a WMF, EMF or SVG picture, gzipped or not. Returns None for any other type."""
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_UNZIPPED)
    if data[:4] == b"\x01\0\0\0" and data[40:44] == b" EMF":
        return _read_emf(data).as_image("emf")
    if data.startswith((_PLACEABLE, *_WMF_HEADERS)):
        return _read_wmf(data).as_image("wmf")
    if _SVG.match(data):
        root = parse_xml(data)
        return VectorImage("svg", clean_text("".join(_svg_text(root))), list(_svg_bitmaps(root)))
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
    """Yields an SVG's embedded bitmaps, each below the last. Linked ones are not fetched."""
    urls = (qualified(image, "href") or image.get("href", "") for image in root.iter("{*}image"))
    held = (url[start.end() :] for url in urls if (start := _DATA_URL.match(url)))
    for top, encoded in enumerate(held):
        yield Bitmap(base64.b64decode(encoded), Box(0, top, 1, top + 1))
