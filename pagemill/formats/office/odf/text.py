"""Reads OpenDocument's paragraphs, lists, tables and shapes."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pagemill.document import Block, Kind, clean_text
from pagemill.errors import Code, DocumentError
from pagemill.formats.flow.items import FORMULA, Item, as_hidden, note_label
from pagemill.formats.flow.notes import comment, folded
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.office.odf import objects
from pagemill.formats.office.odf.lists import Listing, Lists
from pagemill.formats.office.odf.styles import Styles, whole_number
from pagemill.formats.office.paragraphs import Body, Look, Paragraph, Role
from pagemill.formats.ooxml.package import Package
from pagemill.formats.ooxml.xml import Element, child, content, descendant, name_of, qualified
from pagemill.formats.reader import ReadOptions
from pagemill.formats.text_budget import DOCUMENT_BYTES

LONGEST_INDENT = 200  # spaces
CELL_SIZE = 100  # a repeated cell is about as much work as this many characters
DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_SPACE = re.compile(r"[ \t\r\n]+")
_UNSHOWN = frozenset(
    {"tracked-changes", "forms", "number", "script", "event-listeners", "creator", "date"}
)
_SHAPE_TEXT = ("{*}p", "{*}h", "{*}list", "{*}table", "{*}section")
_FRAMED = ("{*}text-box", "{*}table", "{*}object", "{*}object-ole", "{*}image")
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")


class Setting(NamedTuple):
    """What the text inside an element inherits."""

    look: Look = Look()
    is_bare: bool = False  # nothing but the white page is behind it
    link: str | None = None

    @property
    def seen(self) -> Look:
        return (
            self.look if self.is_bare or not self.look.blends else self.look._replace(blends=False)
        )


class TextReader:
    def __init__(self, package: Package, styles: Styles, body: Body, options: ReadOptions) -> None:
        self._package, self._styles, self._body, self._options = package, styles, body, options
        self._lists = Lists(styles)
        self._deletions: set[str] = set()
        self._open_deletions: set[str] = set()
        self._repeats_left = options.limits.expansion * DOCUMENT_BYTES  # characters

    def read(
        self, elements: Iterable[Element], setting: Setting, listing: Listing | None = None
    ) -> list[Item]:
        items: list[Item] = []
        for element in elements:
            name = name_of(element)
            if name in ("p", "h"):
                items += self._paragraph(element, setting, listing)
                listing = listing and listing._replace(item=None)
            elif name == "list":
                items += self._list(element, setting, listing)
            elif name == "table":
                items += self._table(element, self._within(element, setting))
            elif name == "section":
                items += self._section(element, setting)
            elif element.tag.startswith(DRAWING):
                text = Paragraph()
                self._shape(element, text, setting)
                items += text.items(Role())
            elif name == "tracked-changes":
                deletions = (each.getparent() for each in element.iter("{*}deletion"))
                self._deletions = {qualified(each, "id") for each in deletions}
            elif not (
                self._is_change(element, name) or name in _UNSHOWN or name.endswith("source")
            ):
                items += self.read(element, setting)  # an index, or what we do not know
        return items

    def _within(self, element: Element, setting: Setting) -> Setting:
        """For a section, a table, a row or a cell, whose styles' families have their names."""
        is_filled = self._styles.is_filled(name_of(element), qualified(element, "style-name"))
        return setting._replace(is_bare=False) if is_filled else setting

    def _section(self, element: Element, setting: Setting) -> list[Item]:
        endnotes = len(self._body.endnotes)
        items = self.read(element, self._within(element, setting))
        if qualified(element, "display") == "none" or qualified(element, "is-hidden") == "true":
            self._body.endnotes[endnotes:] = as_hidden(self._body.endnotes[endnotes:])
            return as_hidden(items)
        return items

    def _list(self, element: Element, setting: Setting, outer: Listing | None) -> Iterator[Item]:
        listing = self._lists.enter(element, outer)
        for item in element:
            own = item if name_of(item) == "list-item" else None
            yield from self.read(item, setting, listing._replace(item=own))

    def _paragraph(self, element: Element, setting: Setting, listing: Listing | None) -> list[Item]:
        level = max(1, whole_number(element, "outline-level")) if name_of(element) == "h" else None
        role = self._styles.role(qualified(element, "style-name"), level)
        role = self._lists.numbered(element, role, listing)
        text, setting = Paragraph(), self._styled(element, "paragraph", setting)
        if qualified(descendant(element, "hidden-paragraph"), "is-hidden") == "true":
            setting = setting._replace(look=setting.look._replace(hidden=True))
        self._inlines(element, text, setting)
        return self._body.finished(text, role)

    def _styled(self, element: Element, family: str, setting: Setting) -> Setting:
        name = qualified(element, "style-name")
        is_bare = setting.is_bare and not self._styles.is_filled(family, name)
        look = self._styles.look(family, name, setting.look)
        if family == "text" and self._styles.is_blacked_out(name):
            look, is_bare = look._replace(blends=True), True
        return Setting(look, is_bare, setting.link)

    def _inlines(self, parent: Element, text: Paragraph, setting: Setting) -> None:
        self._add(_SPACE.sub(" ", parent.text or ""), text, setting)
        for element in parent:
            name = name_of(element)
            if not self._is_change(element, name):
                self._inline(element, name, text, setting)
            self._add(_SPACE.sub(" ", element.tail or ""), text, setting)

    def _add(self, words: str, text: Paragraph, setting: Setting) -> None:
        if words and not self._open_deletions:
            text.add(words, setting.seen, setting.link)

    def _inline(self, element: Element, name: str, text: Paragraph, setting: Setting) -> None:
        if name == "span":
            self._inlines(element, text, self._styled(element, "text", setting))
        elif name == "s":
            self._add(" " * min(whole_number(element, "c"), LONGEST_INDENT), text, setting)
        elif name in ("tab", "line-break"):
            self._add("\t" if name == "tab" else "\n", text, setting)
        elif self._open_deletions or name in _UNSHOWN:
            return
        elif element.tag.startswith(DRAWING):
            self._shape(element, text, setting)
        elif name == "a":
            target = qualified(element, "href")
            link = None if target.startswith("#") else target or None
            self._inlines(element, text, setting._replace(link=link))
        elif name == "note":
            self._note(element, text, setting.look)
        elif name == "annotation":
            text.anchor(self.comment(element), setting.look)
        elif name == "ruby-text":
            self._add(f"({''.join(element.itertext())})", text, setting)
        elif name == "hidden-text" and qualified(element, "is-hidden") == "true":
            text.add(qualified(element, "string-value"), Look(hidden=True))
        else:  # a field's stored result, or a bookmark
            self._inlines(element, text, setting)

    def _is_change(self, element: Element, name: str) -> bool:
        """Deleted text is as a rule stored apart, but may stand between two such elements."""
        if name == "change-start" and qualified(element, "change-id") in self._deletions:
            self._open_deletions.add(qualified(element, "change-id"))
        elif name == "change-end":
            self._open_deletions.discard(qualified(element, "change-id"))
        return name in ("change-start", "change-end")

    def _note(self, element: Element, text: Paragraph, look: Look) -> None:
        mark = clean_text(content(child(element, "note-citation")))
        text.cite(mark, look)
        items = self.read(element.iterchildren("{*}note-body"), Setting())
        note = folded(items, Kind.FOOTNOTE, note_label(mark))
        if qualified(element, "note-class") == "endnote":
            self._body.endnotes += as_hidden(note) if look.hidden else note
        else:
            text.anchor(note, look)

    def comment(self, element: Element) -> list[Item]:
        return comment(self.read(element, Setting()), content(child(element, "creator")))

    def _shape(self, shape: Element, text: Paragraph, setting: Setting) -> None:
        look = setting.look
        if qualified(shape, "display") == "none":
            look = look._replace(hidden=True)
        inside = Setting(Look(hidden=look.hidden))
        if name_of(shape) in ("g", "a"):
            for each in (each for each in shape if each.tag.startswith(DRAWING)):
                self._shape(each, text, setting._replace(look=look))
            return
        if name_of(shape) != "frame":
            text.anchor(self.read(shape.iterchildren(*_SHAPE_TEXT), inside), look)
            return
        # A frame holds one thing, and then pictures of it for programs that cannot show it.
        if (first := next(shape.iterchildren(*_FRAMED), None)) is None:
            return
        if name_of(first).startswith("object") and self._object(first, text, look):
            return
        if name_of(first) == "table":
            text.anchor(self._table(first, inside), look)
            return
        if name_of(first) != "text-box" and (image := child(shape, "image")) is not None:
            text.anchor([objects.picture(image, shape, self._package, self._options)], look)
        own = first if name_of(first) == "text-box" else first.iterchildren(*_SHAPE_TEXT)
        text.anchor(self.read(own, inside), look)

    def _object(self, element: Element, text: Paragraph, own: Look) -> bool:
        root = objects.embedded(element, self._package)
        if (
            root is not None
            and (chart := next(root.iterfind(".//{*}chart/{*}chart"), None)) is not None
        ):
            text.anchor(objects.chart(chart), own)
        elif root is not None and (math := next(root.iter("{*}math"), None)) is not None:
            text.add(objects.latex(math), Look(FORMULA, hidden=own.hidden))
        else:
            self._body.objects += 1
            return False
        return True

    def _table(self, table: Element, setting: Setting) -> list[Item]:
        cells: list[FlowCell] = []
        hidden: list[Item] = []
        row = 0
        for element, is_header in _rows(table):
            times, column = max(1, whole_number(element, "number-rows-repeated")), 0
            for cell in element.iterchildren("{*}table-cell", "{*}covered-table-cell"):
                across = max(1, whole_number(cell, "number-columns-repeated"))
                items = self.read(cell, self._within(cell, self._within(element, setting)))
                if name_of(cell) != "table-cell" or qualified(element, "visibility") == "collapse":
                    hidden += as_hidden(items)
                elif items or times * across == 1:
                    self._count_repeats(items, times * across - 1)
                    height = max(1, whole_number(cell, "number-rows-spanned"))
                    width = max(1, whole_number(cell, "number-columns-spanned"))
                    cells += [
                        FlowCell(row + down, column + right, items, height, width, is_header)
                        for down in range(times)
                        for right in range(across)
                    ]
                column += across
            row += times
        return [*table_items(cells), *hidden]

    def _count_repeats(self, items: Iterable[Item], times: int) -> None:
        size = sum(
            CELL_SIZE + len(item.text) if isinstance(item, Block) else CELL_SIZE for item in items
        )
        self._repeats_left -= times * size
        if self._repeats_left < 0:
            message = "the tables repeat their cells too many times (limits.expansion)"
            raise DocumentError(Code.TOO_LARGE, message)


def _rows(parent: Element, is_header: bool = False) -> Iterator[tuple[Element, bool]]:
    for element in parent:
        if (name := name_of(element)) == "table-row":
            yield element, is_header
        elif name in _ROW_GROUPS:
            yield from _rows(element, is_header or name == "table-header-rows")
