"""A document as CommonMark with pipe tables."""

import re
from collections.abc import Iterable
from itertools import groupby

from pagemill.document import Block, Cell, Document, Kind, table_rows
from pagemill.render.html import html_table, list_depths

# Only what could be taken for markup, so that ordinary text stays readable.
_INLINE_MARKUP = re.compile(
    r"""[\\`*\[<|~]
      | _(?![^\W_]) | (?<![^\W_])_   # inside a word it is no emphasis
      | &(?=\#?\w+;)                 # an entity
      | (?<=\S)\$(?!\d)              # the end of a formula
    """,
    re.VERBOSE,
)
# Each branch ends where the backslash goes.
_LINE_MARKUP = re.compile(r"^(?=[#>+=:-])|^\d+(?=[.)](?: |$))")


def to_markdown(document: Document) -> str:
    sections: list[str] = []
    blocks = (block for block in document.blocks if block.in_body)
    for is_list, run in groupby(blocks, key=lambda block: block.kind is Kind.LIST_ITEM):
        sections += [_list(run)] if is_list else map(_block, run)
    return "\n\n".join(sections) + "\n" if sections else ""


def _block(block: Block) -> str:
    if block.kind is Kind.TABLE:
        return _table(block.cells)
    if block.kind is Kind.HEADING:
        text = _inline(block.text).replace("\n", " ").replace("#", r"\#")
        return f"{'#' * (block.level or 1)} {text}"
    if block.kind is Kind.CODE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}\n{block.text}\n{fence}"
    if block.kind in (Kind.NOTE, Kind.COMMENT):
        return "> " + _lines(block.text, "> ")
    return _lines(block.text)


def _list(items: Iterable[Block]) -> str:
    return "\n".join(
        f"{'  ' * (depth - 1)}- {_lines(item.text, '  ' * depth)}"
        for depth, item in list_depths(items)
    )


def _table(cells: tuple[Cell, ...]) -> str:
    if any(cell.row_span > 1 or cell.column_span > 1 for cell in cells):
        return html_table(cells)
    columns = range(max(cell.column for cell in cells) + 1)
    rows = []
    for row in table_rows(cells):
        texts = {cell.column: _inline(cell.text).replace("\n", "<br>") for cell in row}
        rows.append([texts.get(column, "") for column in columns])
    rows.insert(1, ["---" for _ in columns])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)


def _lines(text: str, indent: str = "") -> str:
    lines = (_LINE_MARKUP.sub(r"\g<0>\\", line) for line in _inline(text).split("\n"))
    return f"  \n{indent}".join(lines)
