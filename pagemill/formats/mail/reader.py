"""The base of the readers of one message. Its attachments are its members."""

import html
import io
import re
from collections.abc import Iterator
from typing import IO
from urllib.parse import unquote

from msgspec.structs import replace

from pagemill.document import Block, Kind, Run, printable
from pagemill.errors import Code, DocumentError
from pagemill.formats.flow.items import Item, paragraph
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.mail.message import (
    RIGHTS_MANAGED,
    Attachment,
    Body,
    Content,
    Message,
    fields_body,
)
from pagemill.formats.mail.names import attachment_name
from pagemill.formats.mail.tnef import with_tnef_unpacked
from pagemill.formats.reader import Member, ReadOptions, member_names
from pagemill.formats.text.plain import PlainTextReader

_PICTURE_NAME = re.compile(r".*\.(?:png|jpe?g|gif|bmp|tiff?|webp|svg|[ew]m[fz])", re.I | re.S)
_RIGHTS_MANAGED = b"\x76\xe8\x04\x60\xc4\x11\xe3\x86"  # how `message.rpmsg` begins


class MessageReader(FlowReader):
    def __init__(self, message: Message, options: ReadOptions) -> None:
        content = with_tnef_unpacked(message.content)
        _require_readable(content)
        self._message, self._options = message._replace(content=content), options
        self._pictures_by_source = _pictures_in_body(content)
        shown = {id(each) for each in self._pictures_by_source.values()}
        attached = [each for each in content.attachments if id(each) not in shown]
        names = member_names(map(attachment_name, attached))
        self._members = {name: each.data for name, each in zip(names, attached, strict=True)}
        sources = (source for body in content.bodies for source in body.picture_sources)
        super().__init__(options, len(shown) + sum(each.startswith("data:") for each in sources))

    def parse(self) -> Flow:
        subject, fields, content = self._message
        items: list[Item] = [*paragraph([Run(subject)], Kind.HEADING, 1)]
        omitted = content.omitted
        head = fields_body([*fields, ("Attachments", ", ".join(self._members))])
        for body in (*head, *content.bodies):
            flow = self._body_flow(body)
            items += _below_subject(flow) if subject else flow.items
            omitted = omitted or flow.omitted
        return Flow(items, subject or None, omitted)

    def members(self) -> list[Member]:
        return [Member(name, len(data)) for name, data in self._members.items()]

    def open_member(self, name: str) -> IO[bytes]:
        return io.BytesIO(self._members[name])

    def unpack(self, name: str, target: IO[bytes]) -> None:
        target.write(self._members[name])

    def _body_flow(self, body: Body) -> Flow:
        if body.type == "html":
            from pagemill.formats.html.content import html_items

            return Flow(html_items(body.text, self._options, self._picture, main_only=False))
        if body.type == "rtf":
            from pagemill.formats.office.documents import RtfReader

            return RtfReader(io.BytesIO(body.text.encode("latin-1")), self._options).parse()
        if body.type == "fields":
            return Flow(paragraph([Run(body.text)]))
        if not (text := printable(body.text)).strip():
            return Flow([])
        plain = PlainTextReader(io.BytesIO(text.encode("utf-8-sig")), self._options)
        parts = (plain.read_part(n + 1, self._options) for n in range(plain.part_count))
        return Flow([block for part in parts for block in part.blocks])

    def _picture(self, source: str) -> bytes | None:
        found = self._pictures_by_source.get(_key(source))
        return found.data if found else None


def _below_subject(flow: Flow) -> Iterator[Item]:
    """The body's own headings rank under the subject, which so stays in every chunk's path."""
    for item in flow.items:
        if isinstance(item, Block) and item.kind is Kind.HEADING:
            item = replace(item, level=min(6, (item.level or 1) + 1))
        yield item


def _require_readable(content: Content) -> None:
    failure = content.omitted
    if any(_is_rights_managed(each) for each in content.attachments):
        failure = RIGHTS_MANAGED  # its body only says how to open it
    elif content.bodies or content.attachments:
        return
    if failure and failure.code is Code.ENCRYPTED:
        raise DocumentError(failure.code, failure.message)


def _is_rights_managed(attachment: Attachment) -> bool:
    return attachment.name.lower().endswith(".rpmsg") or attachment.data.startswith(_RIGHTS_MANAGED)


def _pictures_in_body(content: Content) -> dict[str, Attachment]:
    """Apple Mail shows a PDF with `<img>` too, but that is a document."""
    known: dict[str, Attachment] = {}
    for each in reversed(content.attachments):
        if _is_picture(each):
            sources = (each.name, f"cid:{each.name}", each.location, f"cid:{each.content_id}")
            known |= {_key(source): each for source in sources if source not in ("", "cid:")}
    used = (_key(html.unescape(s)) for body in content.bodies for s in body.picture_sources)
    return {key: known[key] for key in used if key in known}


def _is_picture(attachment: Attachment) -> bool:
    has_no_type = not attachment.name and attachment.content_type in (
        "",
        "application/octet-stream",
    )
    return (
        has_no_type
        or attachment.content_type.startswith("image/")
        or bool(_PICTURE_NAME.fullmatch(attachment.name))
    )


def _key(source: str) -> str:
    return unquote(source.strip()).lower()
