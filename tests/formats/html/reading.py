"""Reads pages and books with the real readers, in this process."""

import io
import pkgutil

from PIL import Image

from pagemill.formats.reader import ReadOptions
from pagemill.formats.registry import require_format

OPTIONS = ReadOptions("off", 72, 100)
WITH_OCR = ReadOptions("auto", 72, 400)
PROSE = "The ferry leaves the north pier at noon, and reaches the island within the hour. " * 6


def parts_of(data, name="a.html", options=OPTIONS):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    reader = pkgutil.resolve_name(f"pagemill.formats.{require_format(file, name).reader}")
    reader = reader(file, options)
    return [reader.read_part(number + 1, options) for number in range(reader.part_count)]


def blocks_of(data, name="a.html"):
    return [block.assembled() for part in parts_of(data, name) for block in part.blocks]


def seen(data, name="a.html"):
    return [(b.kind, b.text) for b in blocks_of(data, name) if b.in_body and not b.hidden]


def texts(data, name="a.html"):
    return [text for _, text in seen(data, name)]


def hidden(data, name="a.html"):
    return [block.text for block in blocks_of(data, name) if block.hidden]


def png():
    file = io.BytesIO()
    Image.radial_gradient("L").save(file, "png")
    return file.getvalue()
