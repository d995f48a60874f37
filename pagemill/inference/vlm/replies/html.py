"""Parses HTML as models write it into blocks and cells, and rejects it if it is cut off."""

import re
from collections.abc import Callable, Iterator
from html import escape, unescape
from html.parser import HTMLParser
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement

from pagemill.document import FURNITURE, Block, Cell, Kind, PageBox
from pagemill.inference.vlm.replies.blocks import marked, table_blocks, text_blocks
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed
from pagemill.layout.text import ENUMERATOR, LOWERED, RAISED, SCRIPTABLE

DEEPEST = 64  # tags within tags
LARGEST_TABLE = 100_000  # places in its grid

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = ("ul", "ol")
# With one of these left open or closed twice, text is missing or misplaced.
_STRICT = {"div", "table", "tr", "td", "th", "math", *_LISTS}
_BLOCKS = {"div", "p", "pre", "li", "table", "caption", "blockquote", "hr", *_HEADINGS, *_LISTS}
_ROW_GROUPS = ("thead", "tbody", "tfoot")
_VOID = {"br", "hr", "img", "input", "col"}
_OTHERS = "a b i u s em strong del sup sub span small big code chem center colgroup"
_NAMES = "|".join(sorted({*_STRICT, *_BLOCKS, *_ROW_GROUPS, *_VOID, *_OTHERS.split()}))
_ATTRIBUTE = r"""[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)|checked|disabled|display|border"""
# Any other angle bracket is the page's own: x<y, <Table 1>.
_NO_TAG = re.compile(rf"<(?!/?(?:{_NAMES})(?:\s+(?:{_ATTRIBUTE}))*+\s*/?>)")
_MATH = re.compile(r"(<math\b[^<>]*>)((?:(?!</?(?:math|div)\b).)*)(?=</math>)", re.S)
_NO_ENTITY = re.compile(r"&(?!#?\w{1,8};)")
_SCRIPTS = {"sup": RAISED, "sub": LOWERED}


class _TreeBuilder(HTMLParser):
    """A strict parser: lxml and browsers silently repair a truncation, which must be seen."""

    def __init__(self) -> None:
        super().__init__()
        self.path = [Element("")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("p", "li") and self.path[-1].tag == tag:
            self.path.pop()
        element = SubElement(self.path[-1], tag, {name: value or "" for name, value in attrs})
        if tag not in _VOID:
            self.path.append(element)
        if len(self.path) > DEEPEST:
            raise malformed("tags open and never close", f"<{tag}>")

    def handle_endtag(self, tag: str) -> None:
        for depth in range(len(self.path) - 1, 0, -1):
            if self.path[depth].tag == tag:
                del self.path[depth:]
                return
            if self.path[depth].tag in _STRICT:
                break
        if tag in _STRICT:
            raise malformed("a tag closes out of turn", f"</{tag}>")

    def handle_data(self, data: str) -> None:
        SubElement(self.path[-1], "text").text = data


def html_tree(html: str) -> Element:
    """Parses HTML into a tree in which each piece of text is an element named `text`."""
    html = _MATH.sub(lambda math: math[1] + escape(_unescaped(math[2])), html)
    builder = _TreeBuilder()
    builder.feed(_NO_TAG.sub("&lt;", _NO_ENTITY.sub("&amp;", html)))
    builder.close()
    for element in builder.path:
        if element.tag in _STRICT:
            raise BadReplyError(Fault.TRUNCATED, f"<{element.tag}> does not end")
    return builder.path[0]


def _unescaped(latex: str) -> str:
    """Unescapes only whole entities: in `a &not b` the ampersand is LaTeX's."""
    return re.sub(r"&#?\w{1,8};", lambda entity: unescape(entity[0]), latex)


def html_blocks(
    parent: Element,
    kind: Kind,
    place: PageBox,
    inline: Callable[[str], str] = str,
    level: int = 0,
) -> Iterator[Block]:
    """Yields the blocks in `parent`. Text that no tag explains is of `kind`."""
    for is_block, run in groupby(parent, key=_is_block):
        if is_block:
            for element in run:
                yield from _element_blocks(element, kind, place, inline, level)
            continue
        text = inline("".join(_text(element, kind is Kind.CODE) for element in run))
        yield from text_blocks(kind, text, place, level)


def _is_block(element: Element) -> bool:
    if element.tag == "math":
        return element.get("display", "inline") != "inline"
    return element.tag in _BLOCKS or element.tag == "img" or any(map(_is_block, element))


def _element_blocks(
    element: Element, kind: Kind, place: PageBox, inline: Callable[[str], str], level: int
) -> Iterator[Block]:
    tag = element.tag
    if kind in FURNITURE:
        yield from text_blocks(kind, inline(_text(element)), place)
    elif tag == "table":
        for caption in element.findall("caption"):
            yield from text_blocks(Kind.CAPTION, inline(_text(caption)), place)
        yield from table_blocks(_cells(element, inline), place)
    elif tag == "img":
        yield from text_blocks(Kind.FIGURE, element.get("alt", ""), place)
    elif tag in ("math", "pre"):
        own = Kind.FORMULA if tag == "math" else Kind.CODE
        yield from text_blocks(own, _text(element, verbatim=True), place)
    elif tag in _HEADINGS and kind in (Kind.PARAGRAPH, Kind.HEADING):
        yield from text_blocks(Kind.HEADING, inline(_text(element)), place, _HEADINGS[tag])
    elif tag in _LISTS:
        if tag == "ol" and "none" not in element.get("style", ""):
            _number_items(element)
        own = Kind.FOOTNOTE if kind is Kind.FOOTNOTE else Kind.LIST_ITEM
        yield from html_blocks(element, own, place, inline, level + 1)
    else:
        yield from html_blocks(element, kind, place, inline, level)


def _number_items(ordered: Element) -> None:
    start = ordered.get("start", "")
    first = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
    for number, item in enumerate(ordered.findall("li"), first):
        words = next((text for text in item.iter("text") if (text.text or "").strip()), None)
        if words is not None and not ENUMERATOR.match(_text(item).strip()):
            words.text = f"{number}. {words.text}"


def _text(element: Element, verbatim: bool = False) -> str:
    tag = element.tag
    if tag == "text":
        return (element.text or "") if verbatim else re.sub(r"\s+", " ", element.text or "")
    if tag == "input" and element.get("type") in ("checkbox", "radio"):
        return "☑ " if "checked" in element.attrib else "☐ "
    if tag in ("input", "img"):
        return f" {element.get('value') or element.get('alt', '')} "
    text = "".join(_text(child, verbatim) for child in element)
    if tag == "math":
        return marked(text)
    if tag in _SCRIPTS and set(text) <= set(SCRIPTABLE):  # or 10³ would read 103
        return text.translate(_SCRIPTS[tag])
    if tag in ("td", "th"):
        return f"{text} "
    return "\n" if tag == "br" else f"\n{text}\n" if tag in _BLOCKS or tag == "tr" else text


def _cells(table: Element, inline: Callable[[str], str]) -> Iterator[Cell]:
    rows = list(_rows(table, in_head=False))
    covered: set[tuple[int, int]] = set()
    for row, (elements, in_head) in enumerate(rows):
        column = 0
        for element in elements:
            while (row, column) in covered:
                column += 1
            down = min(_span(element, "rowspan"), len(rows) - row)
            across = _span(element, "colspan")
            if (column + across) * len(rows) > LARGEST_TABLE:
                raise malformed("a table is larger than any page", f"{column + across} columns")
            # A cell stops short of one that reaches down into its row.
            across = next((x for x in range(across) if (row, column + x) in covered), across)
            covered |= {(row + y, column + x) for y in range(down) for x in range(across)}
            header = in_head or element.tag == "th"
            yield Cell(row, column, inline(_text(element)), down, across, header)


def _rows(parent: Element, in_head: bool) -> Iterator[tuple[list[Element], bool]]:
    for child in parent:
        if child.tag in _ROW_GROUPS:
            yield from _rows(child, child.tag == "thead")
            continue
        for part in child if child.tag == "tr" else [child]:
            is_cell = child.tag == "tr" and part.tag in ("td", "th")
            is_caption = part.tag == "caption" and parent.tag == "table"
            if not (is_cell or is_caption) and _text(part).strip():
                raise malformed("text stands outside a table's cells", _text(part))
        if child.tag == "tr":
            yield [cell for cell in child if cell.tag in ("td", "th")], in_head


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "1").strip()
    if not re.fullmatch("[0-9]{1,4}", value):
        raise malformed(f"a {name} is no count", value)
    return max(1, int(value))
