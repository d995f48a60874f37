"""Parses the loose Markdown that models write: LaTeX, lists, code, and tables in pipes or HTML.

Most of it is the page's own text, so no inline mark but `**` is taken for markup.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from pagemill.document import Block, Cell, Kind, PageBox
from pagemill.inference.vlm.replies.blocks import marked, table_blocks, text_blocks
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed
from pagemill.inference.vlm.replies.html import html_blocks, html_tree
from pagemill.layout.text import BULLETS, DEEPEST_HEADING, section_depth

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

DEEPEST_LIST = 16

_DISPLAY = r"\$\$((?:(?!\$\$).)+)\$\$|(?<!\\)\\\[((?:(?!(?<!\\)\\[\[\]]).)+)\\\]"
_ROUND = r"\\\(((?:(?!\\[()]).)+)\\\)"
# Dollars are money unless they hold LaTeX's signs, or one letter, and no digit follows.
_DOLLARS = r"(?<![\\\w$])\$( ?[a-zA-Z] ?|(?=[^$\n]*[\\^_=])(?![\d.,]+\s+[a-z]{2})[^$\n]+)\$(?!\d)"
_MATH = re.compile(f"{_DISPLAY}|{_ROUND}|{_DOLLARS}", re.S | re.A)
_FORMULA = re.compile(f"{_DISPLAY}|{_ROUND}", re.S)
_FORMULA_OPENS = re.compile(r"\$\$|(?<!\\)\\[\[(]")
_FENCE = r"^```[^\n`]*\n(?P<code>.*?)^```[ \t]*$"
_APART = re.compile(rf"{_FENCE}|^[ \t]*(?:{_DISPLAY})[ \t]*$", re.S | re.M)
_TABLE = re.compile(r"<table\b.*</table>|<table[ >].*", re.S)
_TABLE_TAG = re.compile(r"</?t(?:able|[dr])>")
_HEADING = re.compile(r"\s*(#{1,6})\s+")
_BOLD = re.compile(r"(?<![\w*])\*\*(?=[^\s*])([^*\n]+)(?<=\S)\*\*(?![A-Za-z\d*])")
_SCRIPT = re.compile(r"<(su[bp])>([^<>]{1,40})</\1>")
_SCRIPT_SIGNS = {"sup": "^", "sub": "_"}
_BULLET = re.compile(rf"^([ \t]*)[{BULLETS}][ \t]*(?=\S)", re.M)
_WRAPPED = re.compile(r"(?<![.!?:;])\n(?=[a-z]+(?![.)\w]))")
_RULE_ROW = re.compile(r"[\s|:]*-[\s|:-]*")


def inline(text: str, line_break: str = "<br>") -> str:
    """Returns the text without inline markup, and with each formula between two marks."""
    parts, end = [], 0
    for math in _MATH.finditer(text):
        parts += [_plain(text[end : math.start()], line_break), marked(math[math.lastindex or 0])]
        end = math.end()
    return "".join([*parts, _plain(text[end:], line_break)])


def _plain(text: str, line_break: str) -> str:
    text = text.replace(line_break, "\n")
    text = _SCRIPT.sub(lambda tag: marked(f"{_SCRIPT_SIGNS[tag[1]]}{{{tag[2]}}}"), text)
    return re.sub(r"<br ?/?>", "\n", _BOLD.sub(r"\1", text)).replace(r"\$", "$")


def markdown_blocks(text: str, kind: Kind, place: PageBox, level: int | None = None) -> list[Block]:
    """Parses the Markdown of one box. `kind` is what the model said that it holds."""
    if kind is Kind.FORMULA:
        return list(_formulas(text, place))
    if kind is Kind.CODE:
        fence = re.fullmatch(_FENCE, text.strip(), re.S | re.M)
        return text_blocks(kind, fence["code"] if fence else text, place)
    if kind is Kind.HEADING:
        return _heading(text, place, level)
    if kind in (Kind.PARAGRAPH, Kind.TABLE):
        return list(_body(text, place))
    return text_blocks(kind, _unwrapped(inline(text)), place, level)


def pipe_cells(lines: list[str]) -> list[Cell]:
    """Parses a pipe table, whose first row is the head. Longer rows keep all their cells."""
    if len(lines) > 1 and _RULE_ROW.fullmatch(lines[1]):
        lines = [lines[0], *lines[2:]]
    framed = all(line.strip().startswith("|") for line in lines)
    rows = [line.strip()[1:].removesuffix("|") if framed else line for line in lines]
    return [
        Cell(row, column, inline(text.replace(r"\|", "|")), header=not row)
        for row, line in enumerate(rows)
        for column, text in enumerate(re.split(r"(?<!\\)\|", line))
    ]


def _heading(text: str, place: PageBox, level: int | None) -> list[Block]:
    text = text.strip()
    if hashes := _HEADING.match(text):
        text, level = text[hashes.end() :], len(hashes[1])
    else:
        level = min((level or 1) + section_depth(text), DEEPEST_HEADING)
    return text_blocks(Kind.HEADING, inline(text), place, level)


def _formulas(text: str, place: PageBox) -> Iterator[Block]:
    parts = _FORMULA.split(text)
    between = _FORMULA.groups + 1
    for index, part in enumerate(parts):
        outside = index % between == 0
        if outside and _FORMULA_OPENS.search(part):
            raise BadReplyError(Fault.TRUNCATED, "a formula does not end")
        kind = Kind.PARAGRAPH if outside and len(parts) > 1 else Kind.FORMULA
        yield from text_blocks(kind, part or "", place)


def _body(text: str, place: PageBox) -> Iterator[Block]:
    end = 0
    for apart in _APART.finditer(text):
        yield from _tables_and_prose(text[end : apart.start()], place)
        kind = Kind.FORMULA if apart["code"] is None else Kind.CODE
        yield from text_blocks(kind, apart[apart.lastindex or 0], place)
        end = apart.end()
    yield from _tables_and_prose(text[end:], place)


def _tables_and_prose(text: str, place: PageBox) -> Iterator[Block]:
    tables = _TABLE.search(text)
    before, after = (text[: tables.start()], text[tables.end() :]) if tables else (text, "")
    yield from _prose(before, place)
    if tables:
        yield from html_blocks(html_tree(tables[0]), Kind.PARAGRAPH, place, inline)
    yield from _prose(after, place)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # It drops what lies deeper than this, so `_prose` refuses such a list first.
    options = {"maxNesting": 2 * DEEPEST_LIST + 4}
    return MarkdownIt("zero", options).enable(["heading", "hr", "list", "table"])


def _prose(text: str, place: PageBox) -> Iterator[Block]:
    if stray := _TABLE_TAG.search(text):
        raise malformed("part of a table stands outside one", text[stray.start() :])
    text = _BULLET.sub(r"\1- ", re.sub(r"\r\n?", "\n", text).replace("\0", ""))
    source = text.split("\n")
    depth, number = 0, ""
    tokens = iter(_parser().parse(text))
    for token in tokens:
        lines = source[slice(*token.map)] if token.map else []
        if token.type == "list_item_open":
            depth += 1
            number += f"{token.info}{token.markup} " if token.info else ""
            if depth > DEEPEST_LIST:
                raise malformed("a list is nested without end", lines[0])
        elif token.type == "list_item_close":
            yield from text_blocks(Kind.PARAGRAPH, number, place)  # "12." alone is no list
            depth, number = depth - 1, ""
        elif token.type == "table_open":
            yield from table_blocks(pipe_cells(lines), place)
            next(token for token in tokens if token.type == "table_close")
        elif token.type == "heading_open":
            title = next(tokens).content
            if title[:1].islower():  # "# of pages"
                yield from text_blocks(Kind.PARAGRAPH, inline(lines[0]), place)
            else:
                yield from text_blocks(Kind.HEADING, inline(title), place, len(token.markup))
        elif token.type == "inline":
            kind = Kind.LIST_ITEM if depth else Kind.PARAGRAPH
            yield from text_blocks(kind, number + _unwrapped(inline(token.content)), place, depth)
            number = ""


def _unwrapped(text: str) -> str:
    """Joins each line that goes on with a sentence to the one above."""
    return _WRAPPED.sub(lambda wrap: "" if text.endswith("-", 0, wrap.start()) else " ", text)
