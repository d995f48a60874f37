"""Reads a MIME message: which of its parts are the body, and which are attachments."""

import binascii
import codecs
import email
import email.message
import re
from email.errors import CloseBoundaryNotFoundDefect
from email.policy import Compat32
from typing import cast
from urllib.parse import unquote

from pagemill.errors import Code, DocumentError, Failure, quoted_bytes
from pagemill.formats.mail.charsets import decoded
from pagemill.formats.mail.headers import (
    END_OF_HEADERS,
    FIELD,
    MAIL_FIELD,
    addresses,
    header_text,
    iso_date,
)
from pagemill.formats.mail.invitation import invitation_content
from pagemill.formats.mail.message import (
    ADDRESS_FIELDS,
    Attachment,
    Body,
    Content,
    Message,
    best_of,
    encrypted,
    joined,
)
from pagemill.formats.mail.mime_writer import FIELDS_TYPE
from pagemill.formats.mail.plain_body import plain_content, unflowed
from pagemill.formats.mail.rtf_body import rtf_body
from pagemill.formats.mail.signed import signed_content

_WHOLE = "whole-"  # before `message/`, so that the parser leaves such a part's bytes as they are
_FIELD = re.compile(FIELD)
_NO_CONTENT = re.compile(r"application/(?:(?:x-)?pkcs7-signature|pgp-signature|applefile)")
_REPORT = re.compile(
    r"message/(?:global-)?(?:delivery-status|disposition-notification|feedback-report)"
)
_RETURNED_HEADERS = ("text/rfc822-headers", "message/global-headers")
_PLAIN = ("text/plain", "text/enriched", "text/richtext", "text/markdown")
_ENRICHED_MARKUP = re.compile(r"<(<)|<param>[^<]*</param>|</?[\w-]+>", re.IGNORECASE)
_ESCAPED_UTF_8 = re.compile(r"%[C-F][0-9A-F]%[89AB][0-9A-F]", re.IGNORECASE)
_CUT_SHORT = Failure(Code.TRUNCATED, "the message is cut short: its last part has no end")


class _RawHeaders(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return value.strip()


class _Part(email.message.Message):
    def get_content_type(self) -> str:
        own = super().get_content_type().split()[0]  # the `;` after it may be missing
        return _WHOLE + own if own.startswith("message/") else own

    @property
    def type(self) -> str:
        return self.get_content_type().removeprefix(_WHOLE)

    @property
    def parts(self) -> list["_Part"]:
        return cast(list[_Part], self.get_payload()) if self.is_multipart() else []

    @property
    def data(self) -> bytes:
        if self.get("content-transfer-encoding", "").lower() != "base64":
            return cast(bytes | None, self.get_payload(decode=True)) or b""
        # Not `get_payload`, which returns the letters undecoded if a part is cut short.
        letters = cast(str, self.get_payload()).encode("ascii", "ignore")
        try:
            return binascii.a2b_base64(letters + b"==")
        except binascii.Error:
            return binascii.a2b_base64(letters + b"A==")

    @property
    def declared_charset(self) -> str:
        found = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", self.get("content-type", ""), re.I)
        return found[1] if found else ""

    def parameter(self, name: str, header: str = "content-type", charset: str = "") -> str:
        try:
            value = self.get_param(name, "", header)
        except TypeError:  # it is given both whole and in numbered pieces
            return ""
        if isinstance(value, tuple):
            charset, value = value[0] or charset, value[2]
        return header_text(value.encode("latin-1", "surrogateescape"), charset)


def read_mime(data: bytes) -> Message:
    root = _parsed(_repaired(data))
    declared = (part.declared_charset for part in cast(list[_Part], root.walk()))
    charset = next((each for each in declared if each.lower() not in ("", "us-ascii")), "")
    content = _Walk(charset).whole(root)
    if CloseBoundaryNotFoundDefect in map(type, root.defects) and not data.endswith(b"\n"):
        content = content._replace(omitted=content.omitted or _CUT_SHORT)
    return Message(_header(root, "subject", charset), _fields(root, charset), content)


def read_entity(data: bytes) -> Content:
    """Reads a part that stands alone, as inside a signed envelope."""
    return _Walk("").whole(_parsed(data))


def _repaired(data: bytes) -> bytes:
    """The parser takes all that follows a line that is no header for the body."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    end = found.start() if (found := END_OF_HEADERS.search(data)) else len(data)
    if not MAIL_FIELD.search(data, 0, end):
        message = (
            f"not a mail message: it has no mail headers, and begins with {quoted_bytes(data[:16])}"
        )
        raise DocumentError(Code.WRONG_FORMAT, message)
    lines = data[:end].split(b"\n")
    last = max(n for n, line in enumerate(lines) if MAIL_FIELD.match(line))
    for number, line in enumerate(lines):
        if field := _FIELD.match(line):
            lines[number] = field[0][:-1].rstrip() + line[field.end() - 1 :]
        elif number < last and not line.startswith((b" ", b"\t")):
            lines[number] = b" " + line
    return b"\n".join(lines) + data[end:]


def _parsed(data: bytes) -> _Part:
    try:
        return cast(_Part, email.message_from_bytes(data, _Part, policy=_RawHeaders()))
    except RecursionError:
        raise DocumentError(Code.TOO_LARGE, "the message's parts are nested too deeply") from None


def _header(part: _Part, name: str, charset: str) -> str:
    values = dict.fromkeys(part.get_all(name, ()))
    texts = [header_text(value.encode("ascii", "surrogateescape"), charset) for value in values]
    return ", ".join(filter(None, texts[:1] if name in ("subject", "date") else texts))


def _fields(part: _Part, charset: str) -> list[tuple[str, str]]:
    fields = [(name, addresses(_header(part, name, charset))) for name in ADDRESS_FIELDS]
    return [*fields, ("Date", iso_date(_header(part, "date", charset)))]


class _Walk:
    def __init__(self, charset: str) -> None:
        self._charset = charset  # for the parts and names that declare none
        self._invitations: list[str] = []
        self._has_body = False

    def whole(self, root: _Part) -> Content:
        content = self._content(root)
        for text in self._invitations[:1]:  # programs send one both in the body and attached
            own = invitation_content(text, with_description=not content.bodies)
            content = joined([own, content])
        return content

    def _content(self, part: _Part) -> Content:
        # Exchange turns `multipart/encrypted` into `multipart/mixed`.
        types = (each.type for each in part.parts)
        if part.type == "multipart/encrypted" or "application/pgp-encrypted" in types:
            return Content(omitted=encrypted("PGP"))
        if not part.parts:
            return self._leaf(part)
        if part.type == "multipart/related":
            start = part.parameter("start")
            root = next((p for p in part.parts if p.get("content-id") == start), part.parts[0])
            return joined(
                [self._content(root), *(self._related(p) for p in part.parts if p is not root)]
            )
        if part.type != "multipart/alternative":
            return joined([self._content(each) for each in part.parts])
        return self._alternatives(part.parts)

    def _alternatives(self, parts: list[_Part]) -> Content:
        contents, had_body = [], self._has_body
        for each in parts:
            self._has_body = had_body
            contents.append(self._content(each))
        whole, bodies = joined(contents), best_of([content.bodies for content in contents])
        self._has_body = had_body or bool(bodies)
        attachments = [
            attachment
            for part, content in zip(parts, contents, strict=True)
            for attachment in content.attachments
            # Or else it is the body again, as for a watch.
            if not bodies or attachment.name or not part.type.startswith("text/")
        ]
        return Content(bodies, list(dict.fromkeys(attachments)), whole.omitted)

    def _related(self, part: _Part) -> Content:
        is_resource = "content-id" in part or "content-location" in part
        if is_resource and part.type.startswith("text/"):  # such as a style sheet, or a frame
            return Content(attachments=[self._attachment(part)])
        return self._content(part)

    def _leaf(self, part: _Part) -> Content:
        if _NO_CONTENT.fullmatch(part.type):
            return Content()
        attachment = self._attachment(part)
        type, data, name = part.type, attachment.data, attachment.name.lower()
        charset = part.declared_charset or self._charset
        if type.endswith("pkcs7-mime") or name == "smime.p7m":
            return smime_content(data)
        if type == FIELDS_TYPE or _REPORT.fullmatch(type):
            return Content([Body("fields", re.sub(r"\r?\n[ \t]+", " ", decoded(data, charset)))])
        if type in _RETURNED_HEADERS:
            return Content(attachments=[attachment._replace(content_type="message/rfc822")])
        if type in ("text/calendar", "application/ics"):
            self._invitations.append(decoded(re.sub(rb"\r?\n[ \t]", b"", data), charset))
            return Content(attachments=[attachment] if name else [])
        is_file = name and (self._has_body or type.endswith("rtf"))
        is_attached = is_file or part.get_content_disposition() == "attachment"
        if is_attached or not (content := _body(part, data, charset)):
            return Content(attachments=[attachment] if data or name else [])
        self._has_body = True
        return content

    def _attachment(self, part: _Part) -> Attachment:
        name = part.parameter("filename", "content-disposition", self._charset)
        name = name or part.parameter("name", charset=self._charset)
        name = unquote(name) if _ESCAPED_UTF_8.search(name) else name  # as web mail writes it
        content_id, location = (_header(part, f"content-{each}", "") for each in ("id", "location"))
        return Attachment(name, part.type, part.data, content_id.strip("<>"), location)


def smime_content(data: bytes) -> Content:
    signed = signed_content(data)
    return Content(omitted=encrypted("S/MIME")) if signed is None else read_entity(signed)


def _body(part: _Part, data: bytes, charset: str) -> Content | None:
    """Returns None for a part that is of no type that a body has."""
    if part.type == "text/html":
        return Content([html_body(data, part.declared_charset, charset)] if data.strip() else [])
    if part.type in ("text/rtf", "application/rtf"):
        return Content([rtf_body(data)])
    # A multipart comes here if its boundary is never found, and mail programs then show its text.
    if part.type not in _PLAIN and not part.type.startswith("multipart/"):
        return None
    text = decoded(data, charset)
    if part.type in ("text/enriched", "text/richtext"):
        text = _ENRICHED_MARKUP.sub(r"\1", text)
    if part.parameter("format").lower() == "flowed":
        text = unflowed(text, delete_space=part.parameter("delsp").lower() == "yes")
    return plain_content(text)


def html_body(data: bytes, declared: str, likely: str) -> Body:
    """A `<meta>` counts only after the header, since servers convert mail and leave it as it is."""
    own = re.search(rb"""<meta[^<>]+charset\s*=\s*["']?([\w.:-]+)""", data[:4096], re.IGNORECASE)
    meta = own[1].decode() if own and not own[1].lower().startswith((b"utf-16", b"unicode")) else ""
    return Body("html", decoded(data, declared or meta or likely))
