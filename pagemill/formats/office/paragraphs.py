"""Collects a paragraph's shown and hidden text, and puts notes and headers where they belong."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pagemill.document import Block, Kind, Run, Style
from pagemill.document.inline import PLAIN, printable
from pagemill.errors import Code, Failure
from pagemill.formats.flow.items import (
    LONGEST_STYLED_HEADING,
    TINY,
    Item,
    as_hidden,
    note_label,
    paragraph,
    with_code_joined,
)
from pagemill.formats.flow.lists import with_structure
from pagemill.formats.flow.notes import folded
from pagemill.formats.flow.reader import Flow
from pagemill.formats.ooxml.symbol_fonts import in_font, with_symbols
from pagemill.layout.text import DEEPEST_HEADING

LEAST_SHIFT = 4  # half points; text that is moved less is only aligned, not raised or lowered
_HEADING_STYLE = re.compile(r"(?:heading|제목|개요) ?([1-9])")
_CAPTION_STYLES = ("caption", "캡션")
_CODE_STYLES = ("preformatted text", "html preformatted", "source code")


class Look(NamedTuple):
    styles: frozenset[Style] = PLAIN
    size: float | None = None  # points
    font: str = ""
    hidden: bool = False  # with all that is anchored in it
    blends: bool = False  # it has the colour of what is behind it

    @property
    def is_unreadable(self) -> bool:
        return self.hidden or self.blends or (self.size or TINY) < TINY


class Role(NamedTuple):
    kind: Kind = Kind.PARAGRAPH
    level: int | None = None
    label: str = ""
    is_title: bool = False

    @classmethod
    def of(cls, style: str, outline_level: int | None = None) -> "Role":
        """Goes by the name of the paragraph's style, and by its level in the outline, from 1."""
        name = style.strip().lower()
        if name in ("title", "제목"):
            return cls(Kind.HEADING, 1, is_title=True)
        named = _HEADING_STYLE.fullmatch(name)
        if level := outline_level or (int(named[1]) if named else None):
            return cls(Kind.HEADING, min(level, DEEPEST_HEADING))
        if name in _CODE_STYLES:
            return cls(Kind.CODE)
        return cls(Kind.CAPTION if name in _CAPTION_STYLES else Kind.PARAGRAPH)

    def listed(self, depth: int, label: str) -> "Role":
        if self.kind is Kind.PARAGRAPH:
            return Role(Kind.LIST_ITEM, depth, label)
        return self._replace(label=label)


class Paragraph:
    def __init__(self) -> None:
        self._shown: list[Run] = []
        self._hidden: list[Run] = []
        self._anchored: list[Item] = []
        self._sizes: Counter[float | None] = Counter()
        self._was_hidden = False

    def add(self, text: str, look: Look, link: str | None = None) -> None:
        if look.font and "formula" not in look.styles:
            text = with_symbols(in_font(text, look.font), look.font)
        run, is_hidden = Run(text, look.styles, link), look.is_unreadable
        if is_hidden:
            self._hidden += [run] if self._was_hidden else [Run(" "), run]
            if not look.hidden:  # white or tiny text still parts the words around it
                self._shown.append(Run(" "))
        else:
            self._shown.append(run)
            self._sizes[look.size] += len(text.strip())
        self._was_hidden = is_hidden

    def cite(self, mark: str, look: Look) -> None:
        self.add(note_label(mark), Look(size=look.size, hidden=look.hidden))

    def anchor(self, items: Iterable[Item], look: Look) -> None:
        """Adds pictures, text boxes, notes or comments, which follow the paragraph."""
        self._anchored += as_hidden(items) if look.hidden else items

    def items(self, role: Role) -> list[Item]:
        size = max(self._sizes, key=self._sizes.__getitem__, default=None)
        kind, level, label, _ = role
        if kind is Kind.HEADING and self._sizes.total() > LONGEST_STYLED_HEADING:
            kind, level = Kind.PARAGRAPH, None
        if kind is Kind.CODE and (self._shown or not self._hidden):
            shown = [Block(kind, printable("".join(run.text for run in self._shown)).rstrip())]
        else:
            shown = paragraph(self._shown, kind, level, label=label, font_size=size)
        hidden = paragraph(self._hidden, label="" if shown else label, hidden=True)
        return [*shown, *hidden, *self._anchored]


class Body:
    """What the paragraphs of one document have in common."""

    def __init__(self) -> None:
        self.endnotes: list[Item] = []
        self.margins: list[Item] = []
        self.objects = 0  # embedded files, of which only a picture is read
        self._titles: list[str] = []

    def finished(self, text: Paragraph, role: Role) -> list[Item]:
        items = text.items(role)
        if role.is_title:
            self._titles += [item.text for item in items[:1] if isinstance(item, Block)]
        return items

    def add_margin(self, items: Iterable[Item], kind: Kind) -> None:
        self.margins += [
            item for item in folded(items, kind) if isinstance(item, Block) and item.text
        ]

    def flow(self, items: Sequence[Item], omitted: Failure | None = None) -> Flow:
        body = with_structure(list(with_code_joined(items)))
        shown = {
            item.text
            for item in body
            if isinstance(item, Block) and item.kind is Kind.HEADING and not item.hidden
        }
        title = next((title for title in self._titles if title in shown), None)
        everything = [*body, *self.endnotes, *dict.fromkeys(self.margins)]
        return Flow(everything, title, omitted or unread_objects(self.objects))


def unread_objects(count: int) -> Failure | None:
    what = "embedded object (an equation, a chart or a sheet) is" if count == 1 else ""
    what = what or "embedded objects (equations, charts or sheets) are"
    message = f"{count:,} {what} read only as a picture; save the file as .pdf, .docx or .pptx"
    return Failure(Code.UNSUPPORTED, message) if count else None
