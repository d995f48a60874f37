"""Builds blocks from a stream of HTML elements, whether raw tags or Markdown made them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import (
    Block,
    Cell,
    Kind,
    Run,
    Span,
    Style,
    clean_runs,
    printable,
    table_block,
    text_and_spans,
)
from pagemill.layout.text import LOWERED, RAISED, SCRIPTABLE

WIDEST_CELL = 1000  # columns, as in browsers
LARGEST_GRID = 20  # places for each cell, in a table of over WIDEST_CELL places

_STYLES: dict[str, Style] = {
    **dict.fromkeys(["b", "strong"], "bold"),
    **dict.fromkeys(["i", "em", "cite", "var"], "italic"),
    **dict.fromkeys(["s", "del", "strike"], "struck"),
    **dict.fromkeys(["code", "kbd", "samp", "tt"], "code"),
    "sup": "raised",
    "sub": "lowered",
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_KINDS = dict.fromkeys(_HEADINGS, Kind.HEADING) | {
    "li": Kind.LIST_ITEM,
    "pre": Kind.CODE,
    "caption": Kind.CAPTION,
    "figcaption": Kind.CAPTION,
}
_BLOCKS = {*_KINDS} | {
    *("p", "div", "blockquote", "ul", "ol", "dl", "dt", "dd", "hr", "center", "details", "summary"),
    *("table", "tr", "td", "th", "figure", "section", "article", "aside", "header", "footer"),
    *("main", "nav", "address", "form", "fieldset", "legend"),
}
VOID = {"br", "hr", "img", "input", "col", "source", "track", "wbr", "meta", "link", "embed"}
UNSEEN = {"script", "style", "template", "title", "noscript"}
KNOWN_TAGS = {*_STYLES, *_BLOCKS, *VOID, *UNSEEN} | {
    *("a", "span", "u", "ins", "mark", "small", "big", "font", "abbr", "q", "dfn", "time", "bdi"),
    *("thead", "tbody", "tfoot", "colgroup", "picture", "video", "audio", "iframe", "svg", "nobr"),
    *("html", "head", "body", "label", "button", "ruby", "rt", "rp", "object", "textarea"),
}
# The open elements that a tag ends, and those that it looks no further than.
_IMPLIED_ENDS = {
    "li": ({"li"}, {"ul", "ol"}),
    "tr": ({"tr"}, {"table"}),
    **dict.fromkeys(["td", "th"], ({"td", "th"}, {"tr", "table"})),
}
_NOT_DISPLAYED = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])color\s*:\s*transparent"
    r"|(?<![\w-])(?:font-size|opacity)\s*:\s*0*\.?0+(?![\d.])",
    re.IGNORECASE,
)
_SPACE = re.compile(r"[ \t\n\f]+")
_SCRIPTS: dict[Style, dict[int, int]] = {"raised": RAISED, "lowered": LOWERED}

Attributes = dict[str, str]


class _Element(NamedTuple):
    """An open element, with what its text takes from it and from those around it."""

    tag: str = ""
    kind: Kind = Kind.PARAGRAPH
    level: int | None = None
    styles: frozenset[Style] = frozenset()
    link: str | None = None
    hidden: bool = False
    in_cell: bool = False
    quoted: bool = False
    list_depth: int = 0
    numbers: "count[int] | None" = None  # of the ordered list that it is in


@dataclass
class _OpenTable:
    cells: list[Cell] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    row: int = -1
    column: int = 0
    covered: dict[int, int] = field(default_factory=dict)  # by column, the first row that is free

    def open_cell(self, attributes: Attributes, *, header: bool) -> None:
        self.row = max(self.row, 0)
        while self.covered.get(self.column, 0) > self.row:
            self.column += 1
        down, across = (max(1, _number(attributes, name, 1)) for name in ("rowspan", "colspan"))
        columns = range(self.column, self.column + min(across, WIDEST_CELL))
        end = next((x for x in columns if self.covered.get(x, 0) > self.row), columns.stop)
        self.cells.append(Cell(self.row, self.column, "", down, end - self.column, header))
        self.covered |= dict.fromkeys(range(self.column, end), self.row + down)
        self.column = end

    def close_cell(self, runs: list[Run]) -> None:
        text, spans = text_and_spans(clean_runs(runs), len(self.cells) - 1)
        self.cells[-1] = replace(self.cells[-1], text=text)
        self.spans += spans

    def block(self) -> Block:
        cells = (replace(c, row_span=min(c.row_span, self.row + 1 - c.row)) for c in self.cells)
        table = table_block(cells)
        places = (self.row + 1) * max(self.covered, default=0)
        if places > max(WIDEST_CELL, LARGEST_GRID * len(self.cells)):  # renderers fill every gap
            return Block(Kind.PARAGRAPH, table.text)
        return replace(table, spans=tuple(self.spans))


class BlockBuilder(HTMLParser):
    """Keeps what a browser would show. The rest becomes hidden paragraphs."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[Block] = []
        self._path = [_Element()]
        self._open: Counter[str] = Counter()
        self._runs: list[Run] = []
        self._unseen: list[Run] = []
        self._marker: str | None = None  # an item's number or a note's label, until its text comes
        self._has_own_text = False  # besides the alt text of pictures
        self._alt_texts: list[Run] = []  # in a heading, which a logo or a badge does not name
        self._awaits_heading = False  # a heading is one block, even if its end tag is missing
        self._table: _OpenTable | None = None

    def blocks(self) -> tuple[Block, ...]:
        while len(self._path) > 1:
            self._pop()
        self._flush()
        return tuple(self._blocks)

    def raw(self, html: str) -> None:
        self.feed(html + "-->" * (html.rfind("<!--") > html.rfind("-->")))
        self.close()
        self.reset()
        if (
            self._unseen
            and len(self._path) == 1
            and not any(run.text.strip() for run in self._runs)
        ):
            self._flush()

    def start(self, tag: str, attributes: Attributes, kind: Kind | None = None) -> None:
        if tag in _HEADINGS and self._path[-1].tag == tag and self._has_own_text:
            self.end(tag)  # `<h1>Title<h1>`
            return
        self._end_implied(tag)
        parent = self._path[-1]
        if _is_unseen(tag, attributes):
            parent = parent._replace(hidden=True)
        if tag in _BLOCKS or kind:
            self._boundary(tag, parent)
        if tag in VOID:
            self._void(tag, attributes, parent)
            return
        element = parent._replace(tag=tag)
        if tag in _STYLES:
            element = element._replace(styles=parent.styles | {_STYLES[tag]})
        elif tag == "a":
            element = element._replace(link=attributes.get("href", "").strip() or None)
        elif not (parent.hidden or parent.in_cell):
            element = self._structured(element, attributes, kind or _KINDS.get(tag))
        self._path.append(element)
        self._open[tag] += 1

    def end(self, tag: str) -> None:
        while self._open[tag] and self._pop() != tag:
            pass

    def text(self, text: str, *styles: Style) -> None:
        element = self._path[-1]
        self._has_own_text |= not element.hidden and bool(text.strip())
        self._add(text, element._replace(styles=element.styles.union(styles)))

    def mark(self, marker: str) -> None:
        """Sets what the next block's text begins with."""
        self._marker = marker

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.start(tag, {name: value or "" for name, value in attrs})

    def handle_endtag(self, tag: str) -> None:
        self.end(tag)

    def handle_data(self, data: str) -> None:
        self.text(data if self._open["pre"] else _SPACE.sub(" ", data))

    def handle_comment(self, data: str) -> None:
        self._unseen.append(Run(f"\n{data}\n"))

    def _structured(self, element: _Element, attributes: Attributes, kind: Kind | None) -> _Element:
        tag = element.tag
        if tag in ("ul", "ol"):
            numbers = count(_number(attributes, "start", 1)) if tag == "ol" else None
            return element._replace(list_depth=element.list_depth + 1, numbers=numbers)
        if tag == "blockquote":
            return element._replace(quoted=True)
        if tag in _HEADINGS and element.quoted:  # it does not head what follows the quote
            return element._replace(styles=element.styles | {"bold"})
        self._awaits_heading |= tag in _HEADINGS
        if tag == "li":
            self._marker = f"{next(element.numbers)}. " if element.numbers else ""
            return element._replace(kind=Kind.LIST_ITEM, level=max(1, element.list_depth))
        if tag == "table":
            self._close_table()
            self._table = _OpenTable()
        elif tag == "tr" and self._table:
            self._table.row, self._table.column = self._table.row + 1, 0
        elif tag in ("td", "th") and self._table:
            self._table.open_cell(attributes, header=tag == "th" or self._open["thead"] > 0)
            return element._replace(in_cell=True)
        return element._replace(kind=kind, level=_HEADINGS.get(tag)) if kind else element

    def _void(self, tag: str, attributes: Attributes, parent: _Element) -> None:
        if tag == "br":
            self._add("\n", parent)
        elif tag == "img":
            alt = _SPACE.sub(" ", attributes.get("alt", ""))
            if parent.kind is Kind.HEADING and not (parent.hidden or parent.in_cell):
                self._alt_texts.append(Run(f" {alt} ", link=parent.link))
            elif alt:  # pictures that touch are not one word
                self._add(" " * (not self._has_own_text) + alt, parent)
        elif tag == "input" and attributes.get("type") == "checkbox":
            self._add("☑ " if "checked" in attributes else "☐ ", parent)

    def _add(self, text: str, element: _Element) -> None:
        for style, forms in _SCRIPTS.items():
            if style in element.styles and set(text) <= set(SCRIPTABLE):  # or 10³ would read 103
                text = text.translate(forms)
        (self._unseen if element.hidden else self._runs).append(
            Run(text, element.styles, element.link)
        )

    def _end_implied(self, tag: str) -> None:
        if tag in _BLOCKS and self._open["p"]:
            self.end("p")
        ended, limits = _IMPLIED_ENDS.get(tag, (set(), set()))
        for element in reversed(self._path) if any(self._open[own] for own in ended) else ():
            if element.tag in ended:
                self.end(element.tag)
            if element.tag in ended | limits:
                break

    def _pop(self) -> str:
        element, parent = self._path[-1], self._path[-2]
        if element.in_cell and not parent.in_cell and self._table:
            self._table.close_cell(self._runs)
            self._runs = []
        elif element.tag in _BLOCKS or element.kind is not parent.kind:
            self._boundary(element.tag, element)
        if element.tag == "table" and not (element.in_cell or element.hidden):
            self._close_table()
        if element.tag == "li" and not element.hidden:
            self._marker = None
        if element.hidden and not parent.hidden:
            self._unseen.append(Run("\n"))
        self._path.pop()
        self._open[element.tag] -= 1
        return element.tag

    def _boundary(self, tag: str, element: _Element) -> None:
        """Ends a block, or only a line where the paragraphs of one cell or item are one text."""
        is_item = element.kind in (Kind.LIST_ITEM, Kind.FOOTNOTE) and tag in ("p", "blockquote")
        if element.hidden or element.in_cell or is_item:
            self._add(" " if tag in ("td", "th") else "\n", element)
        else:
            self._flush()

    def _flush(self) -> None:
        if not (self._runs or self._unseen or self._alt_texts):
            return
        element, runs, alt_texts = self._path[-1], self._runs, self._alt_texts
        kind, level = element.kind, element.level
        if not self._has_own_text:
            runs, alt_texts = [*runs, *alt_texts], []
        if kind is Kind.HEADING and not self._awaits_heading:
            kind, level = Kind.PARAGRAPH, None
        if kind is Kind.LIST_ITEM and self._marker is None:  # the item goes on after its code
            kind, level = Kind.PARAGRAPH, None
        spans: tuple[Span, ...] = ()
        if kind in (Kind.CODE, Kind.FORMULA):
            lines = printable("".join(run.text for run in runs)).split("\n")
            text = "\n".join(map(str.rstrip, lines)).strip("\n")
        else:
            runs = clean_runs(runs)
            text, spans = text_and_spans([Run(self._marker or ""), *runs] if runs else [])
        if text:
            is_picture = kind is Kind.PARAGRAPH and not self._has_own_text
            self._blocks.append(
                Block(Kind.FIGURE if is_picture else kind, text, level=level, spans=spans)
            )
            self._marker, self._awaits_heading = None, False
        text, spans = text_and_spans(clean_runs(alt_texts))
        self._blocks += [Block(Kind.FIGURE, text, spans=spans)] if text else []
        self._runs, self._alt_texts, self._has_own_text = [], [], False
        if self._unseen and not self._table:
            text, spans = text_and_spans(clean_runs(self._unseen))
            self._blocks += [Block(Kind.PARAGRAPH, text, spans=spans, hidden=True)] if text else []
            self._unseen = []

    def _close_table(self) -> None:
        table, self._table = self._table, None
        if table and (block := table.block()).text:
            self._blocks.append(block)


def _is_unseen(tag: str, attributes: Attributes) -> bool:
    styled_away = _NOT_DISPLAYED.search(attributes.get("style", ""))
    return tag in UNSEEN or "hidden" in attributes or styled_away is not None


def _number(attributes: Attributes, name: str, default: int) -> int:
    value = attributes.get(name, "").strip()
    return int(value) if re.fullmatch("[0-9]{1,9}", value) else default
