"""Walks a page's elements and builds its items: the one way from HTML to blocks."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from turbohtml import DocumentFragment, Element, Node, Text

from pagemill.document import Block, Kind, Run
from pagemill.formats.flow.items import FORMULA, LONGEST_STYLED_HEADING, Item
from pagemill.formats.html.appearance import PREFORMATTED, Look
from pagemill.formats.html.dom import (
    COMMENT,
    HEADINGS,
    ITEM,
    LATEX,
    NOTE,
    attribute,
    integer,
    words_of,
)
from pagemill.formats.html.forms import FIELDS, field_text
from pagemill.formats.html.lists import ListCounter
from pagemill.formats.html.page import StyledPage
from pagemill.formats.html.paragraphs import OpenParagraph, Role
from pagemill.formats.html.pictures import alt_text, embedded_picture
from pagemill.formats.html.tables import OpenTable
from pagemill.formats.reader import ReadOptions

_KINDS = {
    **dict.fromkeys(HEADINGS, Kind.HEADING),
    **dict.fromkeys(PREFORMATTED, Kind.CODE),
    **dict.fromkeys(["caption", "figcaption"], Kind.CAPTION),
    **{"li": Kind.LIST_ITEM, ITEM: Kind.LIST_ITEM, NOTE: Kind.FOOTNOTE, COMMENT: Kind.COMMENT},
}
_NO_TEXT = {
    *("head", "script", "style", "title", "desc", "metadata", "defs", "symbol", "datalist", "rp"),
    *("noframes", "noembed", "video", "audio", "canvas", "xml", "iframe", "frame", "colgroup"),
}
_SPACE = re.compile(r"[ \t\n\f\r]+")
_UNSPOKEN = dict.fromkeys(map(ord, "\u00ad\u200b\u2060"))  # they only say where a line may break

Leave = Callable[[], None] | None


class _Context(NamedTuple):
    """What an open element passes on to the nodes inside it."""

    look: Look
    role: Role
    items: list[Item]  # of the cell, or of the page
    link: str | None = None
    removed: bool = False
    unseen: bool = False
    quoted: bool = False
    counter: ListCounter | None = None
    table: OpenTable | None = None  # between the table and its cells


class BlockBuilder:
    """Keeps what a browser would show. The rest becomes hidden paragraphs."""

    def __init__(
        self,
        page: StyledPage,
        options: ReadOptions,
        furniture: Collection[Element] = (),
        frame_items: Callable[[Element], list[Item]] = lambda _: [],
    ) -> None:
        self._page, self._options = page, options
        self._furniture, self._frame_items = furniture, frame_items
        self._paragraph = OpenParagraph()

    def items(self) -> list[Item]:
        top = _Context(self._page.look, Role(), [])
        # Not recursive, since unclosed tags nest as deep as the parser lets them.
        path: list[tuple[Iterator[Node], _Context, Leave]]
        path = [(iter(self._page.document), top, partial(self._flush, top))]
        while path:
            nodes, context, leave = path[-1]
            for node in nodes:
                if isinstance(node, Text):
                    self._text(node.data, context)
                elif isinstance(node, Element):
                    if opened := self._enter(node, context):
                        path.append((iter(node), *opened))
                        break
                elif isinstance(node, DocumentFragment):
                    path.append((iter(node), context, None))
                    break
            else:
                path.pop()
                if leave:
                    leave()
        return top.items

    def _text(self, text: str, context: _Context) -> None:
        if not text.isascii():
            text = text.translate(_UNSPOKEN)
        if not context.look.keeps_lines:
            text = _SPACE.sub(" ", text)
        if text == " " and not (context.removed or context.role.kind is Kind.CODE):
            self._paragraph.add_space(" ", context.look.styles, context.link)
            self._paragraph.add_unseen(" ")
        elif context.removed or context.unseen:
            self._paragraph.add_unseen(text)
        else:
            self._paragraph.add(Run(text, context.look.styles, context.link), context.look.points)

    def _enter(self, element: Element, outer: _Context) -> tuple[_Context, Leave] | None:
        """Returns the context of the element's children and what ends it, if it has any to read."""
        tag = element.tag
        look, is_block, stands_apart, removed, unseen = self._page.appearance(element, outer.look)
        removed = removed or outer.removed
        link = _link(element) if tag == "a" else outer.link
        inner = _Context(look, outer.role, outer.items, link, removed, unseen, *outer[6:])
        if tag in ("iframe", "frame") and not removed:
            self._flush(outer)
            outer.items.extend(self._frame_items(element))
        if tag in _NO_TEXT or self._read_whole(element, inner):
            return None
        if removed or (unseen and not is_block):
            is_outermost = not (outer.removed or outer.unseen)
            if not (is_block or stands_apart or is_outermost):
                return inner, None
            gap = "\n" if is_block and tag not in ("td", "th") else " "
            self._paragraph.add_unseen(gap)
            if is_block and is_outermost and not (self._paragraph.has_text or outer.table):
                return inner, partial(self._flush, outer)
            return inner, partial(self._paragraph.add_unseen, gap)
        if outer.role.kind is Kind.CODE and tag not in ("table", "tr", "td", "tbody"):
            if not (is_block or (tag == "code" and element.matches("pre > code + code"))):
                return None if tag == "button" else (inner, None)
            self._paragraph.add_space("\n")
            return inner, partial(self._paragraph.add_space, "\n") if is_block else None
        if element in self._furniture:
            self._flush(outer)
            inner, leave = self._block(element, inner._replace(items=[], role=Role()), outer)
            return inner, partial(self._end_furniture, leave, inner, outer)
        if tag in _KINDS or (is_block and not self._is_line(tag, outer.role)):
            self._flush(outer)
            return self._block(element, inner, outer)
        if tag == "q":
            self._text("“", inner)
            return inner, partial(self._text, "”", inner)
        if is_block or stands_apart:
            gap = "\n" if is_block else " "
            self._paragraph.add_space(gap)
            return inner, partial(self._paragraph.add_space, gap)
        return inner, None

    @staticmethod
    def _is_line(tag: str, role: Role) -> bool:
        """Whether a block is only a line of the one text of its item, note or heading."""
        if role.kind in (Kind.LIST_ITEM, Kind.FOOTNOTE) and not role.used:
            return tag in ("p", "blockquote", "span", "a")
        is_heading = role.kind is Kind.HEADING and not role.runs_on
        return is_heading and tag not in ("p", "ul", "ol", "table", "dl")

    def _read_whole(self, element: Element, context: _Context) -> bool:
        """Reads an element that is a value, and not text with markup. Returns whether it is one."""
        tag, hidden = element.tag, context.removed or context.unseen
        if tag == "br":
            is_prose = context.role.kind is Kind.PARAGRAPH  # old pages part it with two of these
            if context.removed:
                self._paragraph.add_unseen("\n")
            elif context.role.runs_on or (is_prose and self._paragraph.ends_in_break):
                self._flush(context)
            else:
                self._paragraph.add(Run("\n"), 0)
        elif tag in ("img", "image"):
            self._picture(element, context)
        elif tag == LATEX and not hidden:
            self._paragraph.add(Run(element.text, FORMULA), context.look.points)
        elif tag in FIELDS:
            self._text(field_text(element) * (context.role.kind is not Kind.CODE), context)
        else:
            return False
        return True

    def _picture(self, element: Element, context: _Context) -> None:
        hidden = context.removed or context.look.invisible
        picture = embedded_picture(element, self._page.resource, self._options)
        alt = alt_text(element)
        if picture and context.role.kind is Kind.HEADING and alt and not hidden:
            self._paragraph.add_picture(picture._replace(alt=""))
        elif picture:
            self._paragraph.add_picture(picture._replace(hidden=hidden))
            return
        if hidden:
            self._paragraph.add_unseen(f" {alt} ")
        elif alt:
            self._paragraph.add_alt_text(Run(alt, context.look.styles, context.link), context.role)

    def _block(self, element: Element, inner: _Context, outer: _Context) -> tuple[_Context, Leave]:
        tag, table = element.tag, outer.table
        if tag == "table":
            inner = inner._replace(table=OpenTable(element), role=Role())
            return inner, partial(self._end_table, inner, outer.role)
        if table and tag in ("td", "th"):
            cell = table.open_cell(element)
            items = inner.items if element in self._furniture else cell
            removed = table.in_hidden_column
            inner = _Context(inner.look, Role(), items, inner.link, removed, inner.unseen)
        elif table and tag == "tr":
            table.open_row()
        elif table and tag in ("thead", "tbody", "tfoot"):
            table.open_group(tag)
        elif tag in ("ul", "ol", "menu", "dir"):
            depth = inner.counter.depth + 1 if inner.counter else 1
            inner = inner._replace(counter=ListCounter(element, depth))
        elif tag == "blockquote":
            inner = inner._replace(quoted=True)
        elif tag in HEADINGS and inner.quoted:  # it does not head what follows the quote
            inner = inner._replace(look=inner.look._replace(styles=inner.look.styles | {"bold"}))
        elif tag in _KINDS:
            inner = inner._replace(role=_role(element, inner))
        return inner, partial(self._flush, inner)

    def _flush(self, context: _Context) -> None:
        context.items.extend(self._paragraph.close(context.role))

    def _end_table(self, context: _Context, around: Role) -> None:
        assert context.table
        items = context.table.items()
        around.used |= bool(items) and around.kind is Kind.HEADING
        context.items.extend(items)
        self._flush(context)

    def _end_furniture(self, leave: Leave, inner: _Context, outer: _Context) -> None:
        """Makes one block of what is seen in it, and one of what is not. Pictures are left out."""
        assert leave
        leave()
        blocks = [item for item in inner.items if isinstance(item, Block)]
        for hidden in (False, True):
            if text := "\n".join(block.text for block in blocks if block.hidden is hidden):
                outer.items.append(Block(Kind.PAGE_HEADER, text, hidden=hidden))


def _role(element: Element, context: _Context) -> Role:
    tag, around, counter = element.tag, context.role, context.counter
    label, level = attribute(element, "label"), HEADINGS.get(tag)
    if tag == "li":
        label = counter.label(element, context.look.list_style) if counter else ""
        level = counter.depth if counter else 1
    elif tag == ITEM:
        level = max(1, integer(element, "level", 1))
    elif tag in HEADINGS and around.kind is Kind.LIST_ITEM and not around.used:
        label, around.used = label or around.label, True
    return Role(
        _KINDS[tag],
        level,
        label,
        tag in HEADINGS and len(words_of(element)) > LONGEST_STYLED_HEADING,
    )


def _link(element: Element) -> str | None:
    href = attribute(element, "href")
    return None if href in ("", "#") or href.lower().startswith("javascript:") else href
