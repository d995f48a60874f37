"""Helpers for Office's XML. Names match in any namespace, so Strict files read like the rest."""

import math
from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = Any  # lxml's, which has no types

_PARSER = etree.XMLParser(
    resolve_entities=False,
    load_dtd=False,
    no_network=True,
    remove_comments=True,
    remove_pis=True,
    collect_ids=False,
)
_ALTERNATE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"


def parse_xml(data: bytes) -> Element:
    return etree.fromstring(data, _PARSER)


def choose_alternates(root: Element) -> None:
    """Puts one branch of each `mc:AlternateContent` in its place.

    The first is the real thing, such as an equation. If there is nothing to read in it, as in ink
    or a 3D model, the last is a picture of it.
    """
    for alternate in reversed(list(root.iter(_ALTERNATE))):
        if (parent := alternate.getparent()) is not None:
            branches = list(alternate)
            readable = (b for b in branches if any(True for _ in b.iter(*_READABLE)))
            for element in list(next(readable, branches[-1] if branches else ())):
                alternate.addprevious(element)
            parent.remove(alternate)


_READABLE = ("{*}t", "{*}chart", "{*}relIds", "{*}wsp", "{*}wgp")  # the last two are Word's


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def child(element: Element | None, *names: str) -> Element | None:
    """Returns the first element down this path of names, much faster than lxml's `find`."""
    for name in names:
        if element is None:
            break
        element = next(element.iterchildren("{*}" + name), None)
    return element


def children(element: Element | None, name: str) -> list[Element]:
    return [] if element is None else list(element.iterchildren("{*}" + name))


def descendant(element: Element | None, name: str) -> Element | None:
    return None if element is None else next(element.iterdescendants("{*}" + name), None)


def attribute(element: Element | None, name: str, default: str = "") -> str:
    return default if element is None else str(element.get(name, default))


def qualified(element: Element | None, name: str, default: str = "") -> str:
    """Returns an attribute that has a namespace, as `r:id` has and the `id` beside it has not."""
    pairs = () if element is None else element.items()
    return str(next((value for key, value in pairs if key.endswith("}" + name)), default))


def content(element: Element | None) -> str:
    return "" if element is None else element.text or ""


def properties_of(shape: Element) -> Element | None:
    """Returns the element with a shape's id, alt text and link."""
    return child(shape[0], "cNvPr") if len(shape) else None


def has_text(element: Element) -> bool:
    return any(content(text).strip() for text in element.iterdescendants("{*}t"))


def flag(element: Element | None, name: str, default: bool = False) -> bool:
    return attribute(element, name, "1" if default else "0") in ("1", "true", "on")


def number(element: Element | None, name: str, default: float = 0.0) -> float:
    """Returns a numeric attribute. Some exporters write fractions or `NaN` for whole numbers."""
    text = attribute(element, name)
    try:
        value = float(text[:-1]) * 1000 if text.endswith("%") else float(text or default)
    except ValueError:
        return default
    return value if math.isfinite(value) else default


def fraction(element: Element | None, name: str) -> float:
    return number(element, name) / 100_000
