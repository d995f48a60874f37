"""A document as one HTML page."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

from pagemill.document import Block, Cell, Document, Kind, table_rows


def to_html(document: Document) -> str:
    title = escape(document.title or document.relative_path)
    lines = ["<!DOCTYPE html>", '<meta charset="utf-8">', f"<title>{title}</title>"]
    blocks = (block for block in document.blocks if block.in_body)
    for is_list, run in groupby(blocks, key=lambda block: block.kind is Kind.LIST_ITEM):
        lines += _list(run) if is_list else map(_block, run)
    return "\n".join(lines) + "\n"


def html_table(cells: Iterable[Cell]) -> str:
    rows = ("<tr>" + "".join(map(_cell, row)) + "</tr>" for row in table_rows(cells))
    return "\n".join(["<table>", *rows, "</table>"])


def list_depths(items: Iterable[Block]) -> Iterator[tuple[int, Block]]:
    """From 1, and never more than one deeper than the item before: markup cannot skip a level."""
    open_levels: list[int] = []
    for item in items:
        level = item.level or 1
        open_levels = [above for above in open_levels if above < level] + [level]
        yield len(open_levels), item


def _list(items: Iterable[Block]) -> Iterator[str]:
    last = 0
    for depth, item in list_depths(items):
        lead = "<ul>" if depth > last else "</li></ul>" * (last - depth) + "</li>"
        yield f"{lead}<li>{_text(item.text)}"
        last = depth
    yield "</li></ul>" * last


def _block(block: Block) -> str:
    if block.kind is Kind.TABLE:
        return html_table(block.cells)
    if block.kind is Kind.FIGURE:
        return f"<figure><figcaption>{_text(block.text)}</figcaption></figure>"
    if block.kind is Kind.HEADING:
        return f"<h{block.level}>{_text(block.text)}</h{block.level}>"
    if block.kind is Kind.CODE:
        return f"<pre><code>{escape(block.text, quote=False)}</code></pre>"
    if block.kind is Kind.NOTE:
        return f"<aside>{_text(block.text)}</aside>"
    named = "" if block.kind is Kind.PARAGRAPH else f' class="{block.kind}"'
    return f"<p{named}>{_text(block.text)}</p>"


def _cell(cell: Cell) -> str:
    tag = "th" if cell.header else "td"
    spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
    attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
    return f"<{tag}{attributes}>{_text(cell.text)}</{tag}>"


def _text(text: str) -> str:
    return escape(text, quote=False).replace("\n", "<br>")
