"""A message as MIME and Outlook's formats both give it."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from pagemill.errors import Code, Failure

ADDRESS_FIELDS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Newsgroups")
# An alternative with less than this share of another's letters only points to that one.
STUB_SHARE = 0.3
PICTURE_LETTERS = 200  # what a picture counts as; "view this in HTML" is shorter than 200 / 0.3

RIGHTS_MANAGED = Failure(
    Code.ENCRYPTED,
    "the message is under rights protection (DRM); open it in Outlook and save it unprotected",
)

_PICTURE = re.compile(
    r"""<img\b[^<>]*?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE
)
_NOT_TEXT = re.compile(r"<(style|script|title)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_TAG = re.compile(r"""<(?:img\b[^<>]*?\salt="([^"<>]*)")?[^<>]*>|&(#)?\w+;""", re.IGNORECASE)
_URL = re.compile(r"\b(?:https?|mailto|cid):\S+")
_NO_LETTER = re.compile(r"[^\w#]+")


class Body(NamedTuple):
    # RTF is held as Latin-1, which keeps its bytes. `fields` is a `Label: value` on each line.
    type: Literal["plain", "html", "rtf", "fields"]
    text: str

    @property
    def picture_sources(self) -> list[str]:
        found = _PICTURE.findall(_NOT_TEXT.sub("", self.text)) if self.type == "html" else []
        return ["".join(groups).strip() for groups in found]


class Attachment(NamedTuple):
    name: str  # empty if it has none
    content_type: str
    data: bytes
    content_id: str = ""
    location: str = ""  # a URL by which the body may refer to it


class Content(NamedTuple):
    bodies: Sequence[Body] = ()
    attachments: Sequence[Attachment] = ()
    omitted: Failure | None = None


class Message(NamedTuple):
    subject: str
    fields: Sequence[tuple[str, str]]  # the addresses and the date, by the names of their headers
    content: Content


def encrypted(method: str) -> Failure:
    advice = "decrypt it in a mail program that has the key, and save that copy"
    return Failure(Code.ENCRYPTED, f"the message is encrypted with {method}; {advice}")


def fields_body(fields: Iterable[tuple[str, str]]) -> list[Body]:
    lines = [f"{label}: {' '.join(value.split())}" for label, value in fields if value.strip()]
    return [Body("fields", "\n".join(lines))] if lines else []


def joined(contents: Sequence[Content]) -> Content:
    return Content(
        [body for content in contents for body in content.bodies],
        [each for content in contents for each in content.attachments],
        next((content.omitted for content in contents if content.omitted), None),
    )


def best_of(alternatives: Sequence[Sequence[Body]]) -> Sequence[Body]:
    """The richest alternative that is no stub. Among equals, MIME puts the best last."""
    if len(present := [bodies for bodies in alternatives if bodies]) < 2:
        return present[0] if present else ()
    letters = [sum(map(_letters, bodies)) for bodies in present]
    full = [
        b for b, count in zip(present, letters, strict=True) if count >= STUB_SHARE * max(letters)
    ]
    return max(reversed(full), key=lambda bodies: any(body.type == "html" for body in bodies))


def _letters(body: Body) -> int:
    text = body.text
    if body.type == "html":
        text = _TAG.sub(r" \1\2", _NOT_TEXT.sub("", text))
    has_picture = any(
        source.lower().startswith(("cid:", "data:")) for source in body.picture_sources
    )
    return len(_NO_LETTER.sub("", _URL.sub("", text))) + PICTURE_LETTERS * has_picture
