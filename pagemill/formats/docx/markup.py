"""Loads a WordprocessingML part as plain paragraphs and tables, with tracked changes accepted."""

import re
from functools import lru_cache

from lxml import etree

from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import Element, parse_xml

# Whole names are compared, which is several times faster than matching in any namespace.
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
VAL = f"{W}val"
OFF = ("0", "false", "off")
CACHED_LENGTHS = 256  # a document uses a few sizes and indents again and again

_MEASURE = re.compile(r"(-?\d{1,9}(?:\.\d+)?)(pt|in|cm|mm|pc|pi|px|%|)")
_POINTS = {"pt": 1.0, "in": 72.0, "cm": 72 / 2.54, "mm": 7.2 / 2.54, "pc": 12.0, "pi": 12.0}
_POINTS["px"] = 0.75


def tags(names: str) -> tuple[str, ...]:
    return tuple(W + name for name in names.split())


_DROPPED = f"{W}dropped"
_DELETIONS = tags("del moveFrom cellDel")
_UNREAD = tags(
    "dropped sdtPr sdtEndPr smartTagPr customXmlPr pPrChange rPrChange sectPrChange tblPrChange "
    "trPrChange tcPrChange proofErr bookmarkStart bookmarkEnd"
)
_WRAPPERS = tags("ins moveTo sdt sdtContent smartTag customXml dir bdo")


def load(part: XmlPart) -> Element:
    """Returns the part's root, in the usual namespace even if the file is Strict."""
    root = part.package.xml(part.name)
    namespace = etree.QName(root).namespace or ""
    if "wordprocessingml" in namespace and namespace != W[1:-1]:
        own, usual = (f'="{name}"'.encode() for name in (namespace, W[1:-1]))
        return parse_xml(etree.tostring(root).replace(own, usual))
    return root


def load_story(part: XmlPart) -> Element:
    """Loads a part that holds text. Of the tracked changes, only deleted paragraph marks remain."""
    root = load(part)
    for mark in list(root.iter(*_DELETIONS)):
        if (deleted := _deleted_by(mark)) is not None:
            deleted.tag = _DROPPED
    etree.strip_elements(root, *_UNREAD)
    etree.strip_tags(root, *_WRAPPERS)
    return root


def _deleted_by(mark: Element) -> Element | None:
    owner = mark.getparent()
    if owner is None or owner.tag == f"{W}rPr":
        return None
    if owner.tag in (f"{W}trPr", f"{W}tcPr"):
        return owner.getparent()
    if owner.tag.endswith("}ctrlPr"):  # of a fraction or the like, by way of its properties
        properties = owner.getparent()
        return properties.getparent() if properties.tag.endswith("Pr") else mark
    return mark


def find(element: Element | None, *names: str) -> Element | None:
    """Returns the first element down this path of names."""
    for name in names:
        if element is None:
            break
        element = next(element.iterchildren(W + name), None)
    return element


def value(element: Element | None, *names: str) -> str | None:
    found = find(element, *names)
    return None if found is None else found.get(VAL)


def is_on(element: Element | None) -> bool:
    """A switch is on if it is there, unless its value says otherwise."""
    return element is not None and element.get(VAL) not in OFF


def integer(text: str | None) -> int | None:
    found = _MEASURE.fullmatch(text or "")
    return int(float(found[1])) if found else None


@lru_cache(CACHED_LENGTHS)
def points(text: str | None, unit: float) -> float | None:
    """Reads a length. A bare number counts in `unit` points."""
    found = _MEASURE.fullmatch((text or "").strip())
    return float(found[1]) * _POINTS.get(found[2], unit) if found else None
