"""Builds mail, and reads it in this process."""

import base64
import io
from typing import NamedTuple

from pagemill.document import Block
from pagemill.errors import Failure
from pagemill.formats.mail.eml import EmlReader
from pagemill.formats.reader import ReadOptions

OPTIONS = ReadOptions("auto", 150, 2000)
HEAD = b"From: a@example.com\nSubject: Fares\n"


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
