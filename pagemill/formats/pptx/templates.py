"""Resolves what shapes inherit from a slide's layout and master: frames, roles and text styles."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from pagemill.document import Kind
from pagemill.errors import DocumentError
from pagemill.formats.ooxml.geometry import frame_of
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import Element, attribute, child, flag

SHAPES = ("{*}sp", "{*}pic", "{*}graphicFrame", "{*}grpSp", "{*}cxnSp")
FURNITURE_ROLES = {
    "hdr": Kind.PAGE_HEADER,
    "ftr": Kind.PAGE_FOOTER,
    "dt": Kind.PAGE_FOOTER,
    "sldNum": Kind.PAGE_NUMBER,
}
_TITLES = ("title", "ctrTitle", "vertTitle")


class Inherited(NamedTuple):
    role: str | None  # `title`, `body` or one of FURNITURE_ROLES; None if it is no placeholder
    frame: Element | None
    styles: list[Element]  # lists of styles by level, the nearest first
    line: list[Element]  # the shape, then the placeholders that it inherits from


class _Placeholder(NamedTuple):
    shape: Element
    type: str
    role: str
    index_: str


class Template:
    """A layout with its master. A slide that has neither inherits only the deck's defaults."""

    def __init__(
        self, layout: XmlPart | None, master: XmlPart | None, defaults: Element | None
    ) -> None:
        self.layout, self.master = layout, master
        self._defaults = defaults
        self._styles = child(master.root, "txStyles") if master else None
        self._in_layout, self._in_master = _placeholders(layout), _placeholders(master)

    @cached_property
    def theme(self) -> Element | None:
        with suppress(DocumentError):  # its colours are then unknown, and no text is lost
            for part in self.master.related("theme") if self.master else ():
                return part.root
        return None

    def inherit(self, shape: Element) -> Inherited:
        line, role, last = [shape], None, self._defaults
        if own := _placeholder(shape):
            parent = self._match(own)
            role = parent.role if parent and not own.type else own.role
            line += [parent.shape] if parent else []
            line += [above.shape for above in self._in_master if above.role == role][:1]
            last = child(self._styles, f"{role if role in ('title', 'body') else 'other'}Style")
        frame = next((frame for frame in map(frame_of, line) if frame is not None), None)
        styles = [*(child(each, "txBody", "lstStyle") for each in line), last]
        return Inherited(role, frame, [s for s in styles if s is not None and len(s)], line)

    def visible_parts(self, slide: XmlPart) -> list[XmlPart]:
        """Returns the layout and the master, as far as the slide shows their own shapes."""
        if not (self.layout and flag(slide.root, "showMasterSp", True)):
            return []
        if self.master and flag(self.layout.root, "showMasterSp", True):
            return [self.layout, self.master]
        return [self.layout]

    def _match(self, own: _Placeholder) -> _Placeholder | None:
        def likeness(other: _Placeholder) -> tuple[bool, bool, bool]:
            same_index = other.index_ == own.index_
            fits = other.role == own.role or (same_index and not own.type)
            return fits, same_index, other.type == own.type

        best = max(self._in_layout, key=likeness, default=None)
        return best if best and likeness(best)[0] else None


def role_of(shape: Element) -> str | None:
    return own.role if (own := _placeholder(shape)) else None


def _placeholder(shape: Element) -> _Placeholder | None:
    mark = child(shape[0], "nvPr", "ph") if len(shape) else None
    if mark is None:
        return None
    type = attribute(mark, "type")
    role = "title" if type in _TITLES else type if type in FURNITURE_ROLES else "body"
    return _Placeholder(shape, type, role, attribute(mark, "idx", "0"))


def _placeholders(part: XmlPart | None) -> list[_Placeholder]:
    shapes = part.root.iter("{*}sp", "{*}pic", "{*}graphicFrame") if part else ()
    return [found for found in map(_placeholder, shapes) if found]
