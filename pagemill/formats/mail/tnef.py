"""Opens `winmail.dat`, in which Outlook packs the rich body and the attachments: [MS-OXTNEF]."""

import io
import struct
from functools import partial

from pagemill.errors import Code, Failure
from pagemill.formats.mail import mapi
from pagemill.formats.mail.mapi import Key, MapiObject, Property, read_mapi
from pagemill.formats.mail.message import Content, best_of, joined

_SIGNATURE = b"\x78\x9f\x3e\x22"
_NEW_ATTACHMENT, _PROPERTIES, _RECIPIENTS, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9004, 0x9005
_ATTACHMENT_LEVEL = 2
_ATTRIBUTES = {  # older than MAPI's properties, which replace them where both are given
    **{0x8004: (mapi.SUBJECT, mapi.STRING8), 0x800C: (mapi.BODY, mapi.STRING8)},
    **{0x8010: (mapi.SHORT_NAME, mapi.STRING8), 0x800F: (mapi.ATTACH_DATA, mapi.BINARY)},
    **{0x8008: (mapi.MESSAGE_CLASS, mapi.STRING8), 0x9007: (mapi.MESSAGE_CODE_PAGE, 0x03)},
}
_SIZES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, mapi.TIME: 8, 0x48: 16}  # the others have 4 bytes
_COUNTED = (mapi.STRING8, mapi.UNICODE, mapi.BINARY, mapi.OBJECT)
_MULTIPLE, _NAMED, _GUID_BYTES = 0x1000, 0x8000, 16
_DAMAGED = Failure(Code.DAMAGED, "its winmail.dat is cut short or damaged, and is not read")


def with_tnef_unpacked(content: Content) -> Content:
    packed = [each for each in content.attachments if each.data.startswith(_SIGNATURE)]
    if not packed:
        return content
    others = [each for each in content.attachments if each not in packed]
    inner = joined([_content(each.data) for each in packed])
    whole = joined([content._replace(attachments=others), inner])
    return whole._replace(bodies=best_of([content.bodies, inner.bodies]))


def _content(data: bytes) -> Content:
    try:
        return read_mapi(_message(data)).content
    except (struct.error, RecursionError):
        return Content(omitted=_DAMAGED)


def _message(data: bytes) -> MapiObject:
    stream = _Stream(data[len(_SIGNATURE) + 2 :])
    properties: dict[Key, Property] = {}
    attached: list[dict[Key, Property]] = []
    recipients: list[MapiObject] = []
    while len(header := stream.read(9)) == 9 and header[0] in (1, _ATTACHMENT_LEVEL):
        level, name, size = struct.unpack("<BH2xL", header)
        value = stream.exactly(size + 2)[:-2]  # a checksum follows
        if name == _NEW_ATTACHMENT:
            attached.append({})
        own = attached[-1] if level == _ATTACHMENT_LEVEL and attached else properties
        if name in _ATTRIBUTES:
            key, type = _ATTRIBUTES[name]
            own.setdefault(key, Property(type, partial(bytes, value)))
        elif name in (_PROPERTIES, _ATTACHMENT_PROPERTIES):
            own |= _Stream(value).properties()
        elif name == _RECIPIENTS:
            rows = _Stream(value)
            recipients += [MapiObject(rows.properties()) for _ in range(rows.number())]
    return MapiObject(properties, recipients, list(map(_attachment, attached)))


def _attachment(properties: dict[Key, Property]) -> MapiObject:
    own = properties.get(mapi.ATTACH_DATA)
    if own and own.type == mapi.OBJECT:
        data = own.load()[_GUID_BYTES:]
        if data.startswith(_SIGNATURE):
            return MapiObject(properties, embedded=_message(data))
        properties[mapi.ATTACH_DATA] = Property(mapi.BINARY, partial(bytes, data))
    return MapiObject(properties)


class _Stream(io.BytesIO):
    def exactly(self, size: int) -> bytes:
        if len(data := self.read(size)) < size:
            raise struct.error("the data end early")
        return data

    def number(self) -> int:
        return int.from_bytes(self.exactly(4), "little")

    def counted(self) -> bytes:
        data = self.exactly(self.number())
        self.read(-len(data) % 4)
        return data

    def properties(self) -> dict[Key, Property]:
        found: dict[Key, Property] = {}
        for _ in range(self.number()):
            type, key = struct.unpack("<HH", self.read(4))
            if key >= _NAMED:
                own_set = int.from_bytes(self.exactly(_GUID_BYTES)[:4], "little")
                key = (own_set, self.counted() if self.number() else self.number())
            single = type & ~_MULTIPLE
            for _ in range(self.number() if type != single or type in _COUNTED else 1):
                value = (
                    self.counted() if single in _COUNTED else self.exactly(_SIZES.get(single, 4))
                )
                found[key] = Property(type, partial(bytes, value))
        return found
