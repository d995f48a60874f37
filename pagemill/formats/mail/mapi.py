"""Reads an Outlook item from its MAPI properties, which `.msg` and `winmail.dat` both hold."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pagemill.document import clean_text
from pagemill.errors import Code, Failure, describe
from pagemill.formats.mail.charsets import charset_of, decoded
from pagemill.formats.mail.headers import header_text, iso_date, raw_field
from pagemill.formats.mail.message import (
    Attachment,
    Body,
    Content,
    Message,
    best_of,
    fields_body,
    joined,
)
from pagemill.formats.mail.mime import html_body, read_entity, smime_content
from pagemill.formats.mail.mime_writer import as_mime
from pagemill.formats.mail.plain_body import plain_content
from pagemill.formats.mail.rtf_body import rtf_body

# A property's number, or for a named one the first word of its set's GUID and its number there.
Key = int | tuple[int, int]
STRING8, UNICODE, TIME, BINARY, OBJECT = 0x1E, 0x1F, 0x40, 0x102, 0x0D  # types
MESSAGE_CLASS, SUBJECT, TRANSPORT_HEADERS = 0x001A, 0x0037, 0x007D
BODY, RTF_BODY, HTML_BODY, REPORT_TEXT = 0x1000, 0x1009, 0x1013, 0x1001
INTERNET_CODE_PAGE, MESSAGE_CODE_PAGE, LOCALE = 0x3FDE, 0x3FFD, 0x3FF1
SUBMIT_TIME, DELIVERY_TIME, RECIPIENT_TYPE, DISPLAY_NAME = 0x0039, 0x0E06, 0x0C15, 0x3001
ATTACH_DATA, SHORT_NAME, LONG_NAME, MIME_TYPE = 0x3701, 0x3704, 0x3707, 0x370E
CONTENT_ID, CONTENT_LOCATION, ATTACH_METHOD = 0x3712, 0x3713, 0x3705

# Each is a name and then the places of its address. Exchange puts its own kind in the last.
_AUTHOR, _SENDER = (0x0042, 0x5D02, 0x0065), (0x0C1A, 0x5D01, 0x0C1F)
_RECIPIENT = (DISPLAY_NAME, 0x39FE, 0x3003)
_RECIPIENT_FIELDS = {"To": (1, 0x0E04), "Cc": (2, 0x0E03), "Bcc": (3, 0x0E02)}  # type, all names
_APPOINTMENT, _TASK, _ADDRESS = 0x62002, 0x62003, 0x62004
_EVENT: dict[str, Key] = {
    **{"Start": (_APPOINTMENT, 0x820D), "End": (_APPOINTMENT, 0x820E)},
    **{"Repeats": (_APPOINTMENT, 0x8232), "Location": (_APPOINTMENT, 0x8208)},
}
_CONTACT: dict[str, Key] = {
    **{"Name": DISPLAY_NAME, "Company": 0x3A16, "Department": 0x3A18, "Job title": 0x3A17},
    **{"Email": (_ADDRESS, 0x8083), "Email 2": (_ADDRESS, 0x8093), "Email 3": (_ADDRESS, 0x80A3)},
    **{"Work phone": 0x3A08, "Mobile phone": 0x3A1C, "Home phone": 0x3A09, "Fax": 0x3A24},
    **{"Work address": (_ADDRESS, 0x801B), "Home address": (_ADDRESS, 0x801A), "Web page": 0x3A51},
}
_DETAILS: dict[str, dict[str, Key]] = {
    **{"ipm.appointment": _EVENT, "ipm.schedule": _EVENT, "ipm.contact": _CONTACT},
    "ipm.task": {"Start": (_TASK, 0x8104), "Due": (_TASK, 0x8105), "Owner": (_TASK, 0x811F)},
}
# ANSI strings are in Windows' code page for the language, whichever the mail was sent in.
_LANGUAGE_CODE_PAGES = {0x412: 949, 0x411: 932, 0x804: 936, 0x404: 950, 0x419: 1251}
_ANSI_CODE_PAGES = {
    **{50225: 949, 50220: 932, 50221: 932, 50222: 932, 51932: 932},
    **{20866: 1251, 21866: 1251, 28595: 1251, 28592: 1250, 28597: 1253},
}
_FILE_TIME_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
_NO_DATE_YEAR = 4500  # Outlook's "None"


class Property(NamedTuple):
    type: int
    load: Callable[[], bytes]  # an item has hundreds, and few are read


class MapiObject(NamedTuple):
    """A message, a recipient or an attachment."""

    properties: Mapping[Key, Property]
    recipients: Sequence["MapiObject"] = ()
    attachments: Sequence["MapiObject"] = ()
    embedded: "MapiObject | None" = None  # the message that an attachment is

    def data(self, key: Key) -> bytes:
        return self.properties[key].load() if key in self.properties else b""

    def number(self, key: Key) -> int:
        return int.from_bytes(self.data(key)[:4], "little")

    def text(self, key: Key, charset: str) -> str:
        type = self.properties[key].type if key in self.properties else None
        if type == TIME:
            seconds = int.from_bytes(self.data(key), "little") // 10**7
            is_set = 0 < seconds < (_NO_DATE_YEAR - 1601) * 365 * 86400
            return (_FILE_TIME_EPOCH + timedelta(seconds=seconds)).isoformat() if is_set else ""
        if type == UNICODE:
            return self.data(key).decode("utf-16-le", "replace").rstrip("\0")
        return decoded(self.data(key).rstrip(b"\0"), charset) if type == STRING8 else ""

    def line(self, key: Key, charset: str) -> str:
        return clean_text(self.text(key, charset)).replace("\n", " ")


def read_mapi(item: MapiObject, outer_charset: str = "") -> Message:
    sent_in = item.number(INTERNET_CODE_PAGE)
    code_page = item.number(MESSAGE_CODE_PAGE) or _LANGUAGE_CODE_PAGES.get(item.number(LOCALE))
    charset = charset_of(code_page or _ANSI_CODE_PAGES.get(sent_in, sent_in)) or outer_charset
    kind = item.text(MESSAGE_CLASS, charset).lower()
    attached = joined([_attached(each, charset) for each in item.attachments])
    if ".smime" in kind and len(attached.attachments) == 1:  # it holds the whole message
        data = attached.attachments[0].data
        content = smime_content(data) if data.startswith(b"0") else read_entity(data)
    else:
        details = next((own for name, own in _DETAILS.items() if kind.startswith(name)), {})
        fields = fields_body((label, item.text(key, charset)) for label, key in details.items())
        content = joined([Content(fields), _body(item, charset), attached])
    return Message(item.line(SUBJECT, charset), _fields(item, charset), content)


def _fields(item: MapiObject, charset: str) -> list[tuple[str, str]]:
    head = item.text(TRANSPORT_HEADERS, charset).encode()
    author, sender = _address(item, _AUTHOR, charset), _address(item, _SENDER, charset)
    if author in sender:  # the same person, or none
        author = sender
    if "@" not in author:
        author = header_text(raw_field(head, b"from")) or author
    is_for_another = item.line(_SENDER[0], charset) not in ("", item.line(_AUTHOR[0], charset))
    fields = [("From", author), ("Sender", sender if is_for_another and sender != author else "")]
    for label, (type, all_names) in _RECIPIENT_FIELDS.items():
        own = (each for each in item.recipients if each.number(RECIPIENT_TYPE) & 0xF == type)
        listed = ", ".join(filter(None, (_address(each, _RECIPIENT, charset) for each in own)))
        fields.append((label, listed or item.line(all_names, charset)))
    date = iso_date(header_text(raw_field(head, b"date")))  # only this has the sender's zone
    return [*fields, ("Date", date or item.text(SUBMIT_TIME, "") or item.text(DELIVERY_TIME, ""))]


def _address(item: MapiObject, keys: Sequence[int], charset: str) -> str:
    name, *places = (item.line(key, charset).strip("'") for key in keys)
    address = next((each for each in places if "@" in each and not each.startswith("/")), "")
    return f"{name} <{address}>" if name and address and address not in name else name or address


def _body(item: MapiObject, charset: str) -> Content:
    plain = plain_content(item.text(BODY, charset) or item.text(REPORT_TEXT, charset))
    rich: list[Body] = []
    if html := item.text(HTML_BODY, charset):
        rich = [Body("html", html)]
    elif data := item.data(HTML_BODY).rstrip(b"\0"):
        rich = [html_body(data, charset_of(item.number(INTERNET_CODE_PAGE)), charset)]
    elif data := item.data(RTF_BODY):
        from compressed_rtf import decompress

        try:
            rich = [rtf_body(decompress(data))]
        except Exception as error:  # the library raises no narrower kind
            failure = Failure(Code.DAMAGED, f"its RTF body cannot be read: {describe(error)}")
            return plain if plain.bodies else Content(omitted=failure)
    if plain.omitted or (plain.bodies and rich and rich[0].type == "plain"):
        return plain
    return Content(best_of([plain.bodies, rich]))


def _attached(item: MapiObject, charset: str) -> Content:
    names = (item.line(key, charset) for key in (LONG_NAME, SHORT_NAME, DISPLAY_NAME))
    if item.embedded:
        message = read_mapi(item.embedded, charset)
        child, omitted = Attachment("", "message/rfc822", as_mime(message)), message.content.omitted
        is_told_by_child = omitted and omitted.code is Code.ENCRYPTED
        return Content(attachments=[child], omitted=None if is_told_by_child else omitted)
    name = next(filter(None, names), "")
    if ATTACH_DATA not in item.properties:
        if item.number(ATTACH_METHOD) in (2, 3, 4, 7):  # a link to a file, which is never followed
            return Content(fields_body([("Linked file", name)]))
        message_text = f"its attachment `{name}` is an OLE object or has no data, and is not read"
        return Content(omitted=Failure(Code.UNSUPPORTED, message_text))
    type, content_id = item.line(MIME_TYPE, charset).lower(), item.line(CONTENT_ID, charset)
    location = item.line(CONTENT_LOCATION, charset)
    data = item.data(ATTACH_DATA)
    return Content(attachments=[Attachment(name, type, data, content_id.strip("<>"), location)])
