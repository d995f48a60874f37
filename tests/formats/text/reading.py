"""Reads text with the real readers, in this process."""

import io
import pkgutil

from pagemill.formats.reader import ReadOptions
from pagemill.formats.registry import require_format

OPTIONS = ReadOptions("off", 72, 100)


def parts_of(data, name):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    reader = pkgutil.resolve_name(f"pagemill.formats.{require_format(file, name).reader}")(
        file, OPTIONS
    )
    return [reader.read_part(number + 1, OPTIONS) for number in range(reader.part_count)]


def blocks_of(data, name):
    return [block.assembled() for part in parts_of(data, name) for block in part.blocks]
