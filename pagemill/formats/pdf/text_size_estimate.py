"""Measures how much text a page draws, from its content streams and without running them."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from pagemill.formats.text_budget import Measure

PAGE_BYTES = 100  # about what a page's own dictionary takes in the file
DEEPEST = 64  # forms within forms
REMEMBERED = 256  # streams

_TEXT_OBJECT = re.compile(rb"BT(?=[\s/\[(<])(?:[^E]++|E(?!T(?:\s|$)))*+")
_LITERAL = re.compile(rb"\(((?:[^()\\]++|\\.)++)\)", re.S)
_HEX = re.compile(rb"<(0++)>")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789ABCDEFabcdef", b"0" * 21)
_ONE_GLYPH = b"<0000>"  # browsers write thousands a page, and to count is quicker than to match
_DRAWN = re.compile(rb"/([^\s/\[(<]++)\s++Do\b")


class _Stream(NamedTuple):
    characters: int
    drawn: Counter[bytes]  # how often each XObject, by its name
    stored: int


class TextMeter:
    def __init__(self, document: pymupdf.Document) -> None:
        self._document = document
        self._pdf = pymupdf._as_pdf_document(document)
        self._scan = lru_cache(REMEMBERED)(self._scanned)

    def measure(self, number: int) -> Measure:
        page = mupdf.pdf_lookup_page_obj(self._pdf, number - 1)
        resources = mupdf.pdf_dict_gets_inheritable(page, "Resources")
        contents = mupdf.pdf_dict_gets(page, "Contents")
        listed = [mupdf.pdf_array_get(contents, n) for n in range(mupdf.pdf_array_len(contents))]
        own: dict[int, _Stream] = {}
        totals: dict[int, int] = {}

        def total(stream: mupdf.PdfObj, resources: mupdf.PdfObj, depth: int) -> int:
            xref = mupdf.pdf_to_num(stream)
            if xref not in totals and depth < DEEPEST and mupdf.pdf_is_stream(stream):
                totals[xref] = 0  # a form that draws itself is not run again
                own[xref] = scanned = self._scan(xref)
                inner = mupdf.pdf_dict_gets(stream, "Resources")
                resources = inner if mupdf.pdf_is_dict(inner) else resources
                totals[xref] = scanned.characters + sum(
                    times * total(form, resources, depth + 1)
                    for name, times in scanned.drawn.items()
                    if (form := _form(resources, name)) is not None
                )
            return totals.get(xref, 0)

        characters = sum(total(stream, resources, 0) for stream in listed or [contents])
        repeated = characters - sum(stream.characters for stream in own.values())
        stored: dict[object, int] = {xref: stream.stored for xref, stream in own.items()}
        return Measure(characters, characters, repeated, stored | {-number: PAGE_BYTES})

    def _scanned(self, xref: int) -> _Stream:
        data = self._document.xref_stream(xref) or b""
        text = b"".join(_TEXT_OBJECT.findall(data))
        characters = sum(map(len, _LITERAL.findall(text)))
        characters += _in_hex(text) if b"<" in text else 0
        length = mupdf.pdf_dict_gets(mupdf.pdf_load_object(self._pdf, xref), "Length")
        drawn = Counter(_DRAWN.findall(data) if b"Do" in data else ())
        return _Stream(characters, drawn, mupdf.pdf_to_int(length) or len(data))


def _in_hex(text: bytes) -> int:
    """The characters in hexadecimal strings: one for four digits, in most such fonts."""
    zeros = text.translate(_DIGITS_TO_ZERO)
    rest = zeros.replace(_ONE_GLYPH, b"  ")  # shorter by its digits
    digits = [len(zeros) - len(rest), *map(len, _HEX.findall(rest))]
    return sum(digits) // (2 if any(count % 4 for count in digits) else 4)


def _form(resources: mupdf.PdfObj, name: bytes) -> mupdf.PdfObj | None:
    found = mupdf.pdf_dict_getp(resources, f"XObject/{name.decode('latin-1')}")
    return found if mupdf.pdf_to_name(mupdf.pdf_dict_gets(found, "Subtype")) == "Form" else None
