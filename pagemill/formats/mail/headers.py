"""Reads header values as text. `email.policy.default` raises on many that real programs write."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime

from pagemill.document import clean_text
from pagemill.formats.mail.charsets import decoded

FIELD = rb"[!-9;-~]+[ \t]*:"
MAIL_FIELD = re.compile(
    rb"^(?:from|to|cc|subject|date|received|message-id|mime-version|content-type)[ \t]*:",
    re.I | re.M,
)
END_OF_HEADERS = re.compile(rb"\n\r?\n")

_ENCODED_WORD = rb"=\?[!->@-~]+\?[bq]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rb"(%b(?:[ \t]*%b)*)" % (_ENCODED_WORD, _ENCODED_WORD), re.I)
_FOLD = re.compile(rb"\r?\n")
_QUOTED_NAME = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ODD_ZONE = re.compile(r"(?<=:\d\d) *(?:(?:GMT|UTC)?([+-]\d\d):?(\d\d)|[KJ]ST)\b.*")


def raw_field(head: bytes, name: bytes) -> bytes:
    found = re.search(rb"^%b[ \t]*:(.*(?:\n[ \t].*)*)" % name, head, re.I | re.M)
    return found[1].strip() if found else b""


def header_text(value: bytes, charset: str = "") -> str:
    """`charset` is that of the body, which raw 8-bit headers share as a rule."""
    pieces = _ENCODED_WORDS.split(_FOLD.sub(b"", value))
    text = "".join(
        _encoded_words(piece) if index % 2 else decoded(piece, charset)
        for index, piece in enumerate(pieces)
        if piece
    )
    return clean_text(text).replace("\n", " ")


def _encoded_words(words: bytes) -> str:
    """Neighbours are decoded as one, since a character may be split between them."""
    try:
        pieces = decode_header(words.decode("ascii"))
    except HeaderParseError:
        return words.decode("ascii")
    return "".join(decoded(data, charset or "") for data, charset in pieces)


def addresses(text: str) -> str:
    """Only drops needless quotes. Parsing the list would lose every address that is malformed."""
    return _QUOTED_NAME.sub(
        lambda name: name[0] if "," in name[1] else re.sub(r"\\(.)", r"\1", name[1]), text
    )


def iso_date(text: str) -> str:
    """A date that cannot be read stays as it is written."""
    with suppress(ValueError):
        return datetime.fromisoformat(text).isoformat()
    usual = _ODD_ZONE.sub(lambda zone: f" {zone[1] or '+09'}{zone[2] or '00'}", text)
    try:
        date = parsedate_to_datetime(usual)
    except (ValueError, OverflowError, IndexError):
        return text
    if not date.tzinfo and not usual.endswith("-0000"):  # which is UTC, from an unknown zone
        return text
    return date.replace(tzinfo=date.tzinfo or UTC).isoformat()
