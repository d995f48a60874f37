"""Reads the paragraphs of a cell, a comment or a shape."""

from collections.abc import Iterator

from pagemill.formats.ooxml.xml import Element, name_of
from pagemill.formats.sheets.ods.styles import Styles
from pagemill.formats.sheets.package import attributes
from pagemill.formats.sheets.styles import PLAIN_FONT, Font

PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_HOLDERS = ("{*}p", "{*}h", "{*}list", "{*}list-item")


def runs_of(holder: Element, font: Font, styles: Styles | None) -> Iterator[tuple[str, Font]]:
    for element in holder.iterchildren(*_HOLDERS):
        yield from _inline(element, font, styles)
        yield "\n", font


def plain_text(holder: Element) -> str:
    return "".join(text for text, _ in runs_of(holder, PLAIN_FONT, None))


def _inline(element: Element, font: Font, styles: Styles | None) -> Iterator[tuple[str, Font]]:
    kind = name_of(element)
    if kind == "span" and styles:
        font = styles.font(attributes(element).get("style-name", ""), font)
    yield _SPACES.get(kind) or element.text or "", font
    for inner in element:
        yield from _inline(inner, font, styles)
        yield "\n" * (inner.tag == PARAGRAPH) + (inner.tail or ""), font
