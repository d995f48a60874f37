"""Reads a mailbox. It has no text of its own: each message is a child document."""

import codecs
import hashlib
import io
import os
import re
from collections.abc import Iterator
from typing import IO, BinaryIO, NamedTuple

from pagemill.errors import Code, DocumentError, quoted_bytes
from pagemill.formats.mail.headers import (
    END_OF_HEADERS,
    FIELD,
    MAIL_FIELD,
    header_text,
    iso_date,
    raw_field,
)
from pagemill.formats.mail.names import subject_as_name
from pagemill.formats.reader import Member, PartContent, ReadOptions, member_names

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 16  # the headers that name a message lie within these

# A sender and a time, or as Thunderbird has it, nothing; and then a header.
_SEPARATOR = re.compile(
    rb"\nFrom (?:[^\n]{0,300}?\b\d\d?:\d\d\b[^\n]{0,60}|\S*[ \t]*\r?)\n(?=>?From |%b)" % FIELD
)
_PATCH_DATE = b"Mon Sep 17 00:00:00 2001"  # git begins each patch with it, also inside a message
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
_DELETED = re.compile(rb"[0-9a-f]{3}[89a-f]", re.IGNORECASE)  # in Thunderbird, until it compacts
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Start(NamedTuple):
    separator: int  # the offset of the `From ` line
    message: int
    head: bytes


class MboxReader:
    part_count = 0

    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._file, names, starts, ends = file, list[str | None](), list[int](), list[int]()
        for start in message_starts(file):
            is_deleted = _DELETED.fullmatch(raw_field(start.head, b"x-mozilla-status"))
            names.append(None if is_deleted else _name(start.head))
            starts.append(start.message)
            ends.append(start.separator)
            if len(names) > options.limits.parts:
                message = f"it holds more than {options.limits.parts:,} messages (limits.parts)"
                raise DocumentError(Code.TOO_LARGE, message)
        ends.append(file.seek(0, os.SEEK_END))
        file.seek(0)
        if top := file.read(min(ends[0], HEAD_BYTES)).removeprefix(codecs.BOM_UTF8).strip():
            head = END_OF_HEADERS.split(top, 1)[0]
            if not MAIL_FIELD.search(head):
                message = (
                    f"not a mailbox: it begins with {quoted_bytes(top[:16])}, and not with `From `"
                )
                raise DocumentError(Code.WRONG_FORMAT, message)
            names, starts, ends = [_name(head), *names], [0, *starts], [0, *ends]
        places = [range(a, b) for name, a, b in zip(names, starts, ends[1:], strict=True) if name]
        self._places = dict(zip(member_names(filter(None, names)), places, strict=True))

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        raise IndexError("a mailbox has no parts")

    def members(self) -> list[Member]:
        return [Member(name, len(place)) for name, place in self._places.items()]

    def open_member(self, name: str) -> IO[bytes]:
        return io.BytesIO(self._message(name))

    def unpack(self, name: str, target: IO[bytes]) -> None:
        target.write(self._message(name))

    def _message(self, name: str) -> bytes:
        """Without the blank lines at its end, which depend on whether another follows."""
        place = self._places[name]
        self._file.seek(place.start)
        return _ESCAPED_FROM.sub(rb"\n\1", self._file.read(len(place))).rstrip(b"\r\n") + b"\n"


def message_starts(file: BinaryIO) -> Iterator[Start]:
    """Scans a block at a time. A `From ` line in a body has no mail headers after it."""
    file.seek(0)
    data = file.read(BLOCK_BYTES + HEAD_BYTES)
    offset = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8) - 1
    data = b"\n" + data.removeprefix(codecs.BOM_UTF8)
    is_of_patches = _PATCH_DATE in data[:100]
    while data:
        for found in _SEPARATOR.finditer(data):
            if found.start() >= BLOCK_BYTES:
                break
            start, limit = found.end(), found.end() + HEAD_BYTES
            end = END_OF_HEADERS.search(data, start, limit)
            head = data[start : end.start() if end else limit]
            if MAIL_FIELD.search(head) and (is_of_patches or _PATCH_DATE not in found[0]):
                yield Start(offset + found.start() + 1, offset + start, head)
        data, offset = data[BLOCK_BYTES:] + file.read(BLOCK_BYTES), offset + BLOCK_BYTES


def _name(head: bytes) -> str:
    """From the message alone, and not from its place or its flags, so that its id lasts."""
    names = (b"date", b"subject", b"message-id", b"from", b"to")
    date, subject, *_ = fields = [raw_field(head, name) for name in names]
    digest = hashlib.sha256(b"\n".join(b"".join(each.split()) for each in fields)).hexdigest()
    charset = re.search(rb"""charset=["']?([\w-]+)""", raw_field(head, b"content-type"), re.I)
    title = subject_as_name(header_text(subject, charset[1].decode() if charset else ""))
    day = _DAY.match(iso_date(header_text(date)))
    return f"{day[0] if day else 'undated'} {title} {digest[:8]}.eml"
