"""Writes an item that is embedded in another as a `.eml` file, since it has no bytes of its own."""

import re
from base64 import b64encode, encodebytes
from collections.abc import Iterable
from urllib.parse import quote

from pagemill.errors import Code
from pagemill.formats.mail.message import Message

FIELDS_TYPE = "text/x-pagemill-fields"
_BODY_TYPES = {"plain": "text/plain", "html": "text/html", "rtf": "text/rtf", "fields": FIELDS_TYPE}
_BOUNDARY = "=_part"  # base64 cannot hold it, and a fixed one keeps the child's hash the same


def as_mime(message: Message) -> bytes:
    subject, fields, content = message
    is_encrypted = content.omitted and content.omitted.code is Code.ENCRYPTED
    parts = [_part("application/pkcs7-mime", b"")] if is_encrypted else []
    for body in content.bodies:
        data = body.text.encode("latin-1" if body.type == "rtf" else "utf-8")
        parts.append(_part(f"{_BODY_TYPES[body.type]}; charset=utf-8", data))
    for each in content.attachments:
        is_usable = re.fullmatch(r"(?!multipart)[\w.+-]+/[\w.+-]+", each.content_type, re.ASCII)
        disposition = f"Content-Disposition: attachment; filename*=utf-8''{quote(each.name, '')}\n"
        own = _headers([("Content-ID", each.content_id), ("Content-Location", each.location)])
        type = each.content_type if is_usable else "application/octet-stream"
        parts.append(disposition + own + _part(type, each.data))
    head = _headers([("Subject", subject), *fields])
    head += f'Content-Type: multipart/mixed; boundary="{_BOUNDARY}"\n\n'
    return f"--{_BOUNDARY}\n".join([head, *parts]).encode() + f"--{_BOUNDARY}--\n".encode()


def _headers(fields: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{n}: =?utf-8?b?{b64encode(v.encode()).decode()}?=\n" for n, v in fields if v)


def _part(type: str, data: bytes) -> str:
    letters = encodebytes(data).decode()
    return f"Content-Type: {type}\nContent-Transfer-Encoding: base64\n\n{letters}\n"
