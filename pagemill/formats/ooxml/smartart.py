"""Reads a SmartArt diagram as a nested list."""

from collections import defaultdict
from collections.abc import Iterator

from pagemill.document import Block, Kind, PageBox
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.text import text_block, text_of
from pagemill.formats.ooxml.xml import Element, attribute, child, children, number


def read_diagram(data: XmlPart, place: PageBox | None = None) -> Iterator[Block]:
    for point, level in _outline(data.root):
        if (text := text_of(child(point, "t"), data)).text:
            yield text_block(Kind.LIST_ITEM, text, place, level)


def _outline(model: Element) -> Iterator[tuple[Element, int]]:
    """Yields each point after its parent, and a connector's text beside the point it leads to."""
    points = {attribute(p, "modelId"): p for p in children(child(model, "ptLst"), "pt")}
    below: dict[str, list[str]] = defaultdict(list)
    connections = children(child(model, "cxnLst"), "cxn")
    for connection in sorted(connections, key=lambda each: number(each, "srcOrd")):
        if attribute(connection, "type", "parOf") == "parOf":
            ends = (attribute(connection, name) for name in ("parTransId", "destId", "sibTransId"))
            below[attribute(connection, "srcId")] += ends
    roots = [name for name, point in points.items() if attribute(point, "type") == "doc"]
    # Whatever no root leads to comes last, so that a broken link loses no text.
    stack = [(name, 1) for name in reversed(points)] + [(name, 0) for name in reversed(roots)]
    while stack:
        name, level = stack.pop()
        if (point := points.pop(name, None)) is not None:
            yield point, max(1, level)
            stack += [(each, level + 1) for each in reversed(below[name])]
