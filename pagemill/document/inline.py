"""Text as blocks hold it, and the marked stretches in it."""

import re
import unicodedata
from typing import Literal

from msgspec import Struct


class Span(Struct, frozen=True):
    """A stretch of a block's text that is a link, or LaTeX. Spans are in order and apart."""

    kind: Literal["link", "formula"]
    start: int  # in characters
    end: int
    target: str | None = None  # a link's, as the document gives it
    cell: int | None = None  # in a table, which of `cells` holds the text


# Controls that are not white space, and lone surrogates, which no store or terminal takes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")


def has_right_to_left(text: str) -> bool:
    return _RIGHT_TO_LEFT.search(text) is not None


def clean_text(text: str) -> str:
    """Text as blocks hold it: composed, with single spaces and no empty lines."""
    text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
