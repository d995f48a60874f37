"""Builds mail, and reads it in this process."""

import base64
import io
import struct
from typing import NamedTuple

from pagemill.document import Block
from pagemill.errors import Failure
from pagemill.formats.mail.eml import EmlReader
from pagemill.formats.reader import ReadOptions
from pagemill.formats.signatures import OLE_MAGIC

OPTIONS = ReadOptions("auto", 150, 2000)
HEAD = b"From: a@example.com\nSubject: Fares\n"
END, NONE = 0xFFFFFFFE, 0xFFFFFFFF


class Read(NamedTuple):
    title: str | None
    blocks: list[Block]
    members: dict[str, bytes]
    pictures: int
    omitted: Failure | None

    @property
    def fields(self):
        return self.blocks[1].text.split("\n")

    @property
    def body(self):
        return [block.text for block in self.blocks[2:] if block.text]


def members_of(reader):
    return {each.name: reader.open_member(each.name).read() for each in reader.members()}


def opened(data, reader=EmlReader):
    own = reader(io.BytesIO(data), OPTIONS)
    part = own.read_part(1, OPTIONS)
    pictures = sum(bool(region.image) for region in part.ocr_regions)
    return Read(part.title, list(part.blocks), members_of(own), pictures, part.omitted)


def part(type, content, *headers):
    content = content.encode() if isinstance(content, str) else content
    lines = [each if isinstance(each, bytes) else each.encode() for each in headers]
    return b"\n".join([f"Content-Type: {type}".encode(), *lines, b"", content])


def encoded(type, content, *headers):
    return part(type, base64.encodebytes(content), "Content-Transfer-Encoding: base64", *headers)


def multipart(kind, *parts):
    boundary = f"={sum(map(len, parts))}="
    line = f"\n--{boundary}".encode()
    content = b"".join(line + b"\n" + each for each in parts) + line + b"--\n"
    return part(f'multipart/{kind}; boundary="{boundary}"', content)


def compound_file(tree):
    """`tree` maps a name to a stream's bytes, under 4,096, or to another tree."""
    entries, short, short_table = [], bytearray(), []

    def add(name, content):
        entries.append(own := {"name": name, "right": NONE, "child": NONE, "start": END, "size": 0})
        own["type"], index = (1 if isinstance(content, dict) else 2), len(entries) - 1
        if isinstance(content, dict):
            for kid in [add(*each) for each in content.items()]:
                entries[kid]["right"], own["child"] = own["child"], kid
        elif content:
            own.update(start=len(short_table), size=len(content))
            short.extend(content + bytes(-len(content) % 64))
            short_table.extend([*range(len(short_table) + 1, len(short) // 64), END])
        return index

    def packed(name, type, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBB3L36xLQ", name, len(name), type, 1, NONE, right, child, start, size
        )

    add("Root Entry", tree)
    entries[0].update(type=5, start=1, size=len(short))
    directory = b"".join(packed(**each) for each in entries)
    table, starts, sectors = [0xFFFFFFFD], [], b""
    for stream in (short, struct.pack(f"<{len(short_table)}L", *short_table), directory):
        starts.append(len(table))
        sectors += stream + bytes(-len(stream) % 512)
        table += [*range(len(table) + 1, len(sectors) // 512 + 1), END]
    counts = (1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], END, 0, 0)
    header = struct.pack("<8s16x5H10x9L", OLE_MAGIC, 0x3E, 3, 0xFFFE, 9, 6, *counts)
    return (
        header.ljust(512, b"\xff")
        + struct.pack(f"<{len(table)}L", *table).ljust(512, b"\xff")
        + sectors
    )
