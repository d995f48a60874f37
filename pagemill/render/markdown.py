"""A document as CommonMark with pipe tables."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from pagemill.config import AS_SEEN, Visibility
from pagemill.document import (
    LABELS,
    Block,
    Cell,
    Document,
    Kind,
    PartKind,
    Span,
    visible_content,
    with_struck_marks,
)
from pagemill.render.emphasis import without_design
from pagemill.render.html import html_listing, html_table
from pagemill.render.inline import safe_latex
from pagemill.render.markdown_inline import escape_cells, escape_inline, escape_latex, escape_lines
from pagemill.render.structure import ListItem, grid_of, heading_level, image_url, sections

_CLOSING_HASHES = re.compile(r"(?<!\S)(?=#+$)")


def to_markdown(document: Document, visibility: Visibility = AS_SEEN) -> str:
    return "".join(markdown_pieces(document, visibility))


def markdown_pieces(document: Document, visibility: Visibility) -> Iterator[str]:
    """Yields a block at a time, so that a long document's Markdown need not be in memory."""
    document = visible_content(document, hidden=visibility.hidden, notes=visibility.notes)
    if document.part_kind is not PartKind.FLOW:
        document = replace(document, blocks=without_design(document.blocks))
    for index, section in enumerate(sections(document, _block, _list)):
        yield f"\n{section}\n" if index else f"{section}\n"


def _block(block: Block, document: Document) -> str:
    if block.is_break:
        return "---"
    if block.kind is Kind.TABLE and block.cells:
        return _table(block)
    if rows := block.text_rows:
        return _pipe_table(list(map(escape_cells, rows)))
    if block.kind is Kind.CODE:
        if any(span.kind == "struck" for span in block.spans):  # a fence can hold no mark
            return html_listing(block)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}\n{block.text}\n{fence}"
    if block.kind is Kind.FORMULA:
        return f"$${escape_latex(safe_latex(block.text))}$$"
    if block.kind is Kind.FIGURE and block.image:
        marked = with_struck_marks(block.text, block.spans)
        alt = escape_inline(marked.replace("\n", " "), bracketed=True)
        return f"![{alt}]({image_url(block.image, document)})"
    text = escape_inline(block.text, block.spans)
    if block.kind is Kind.HEADING:
        text = _CLOSING_HASHES.sub(r"\\", text.replace("\n", " "))
        return f"{'#' * heading_level(block)} {text}"
    if label := LABELS.get(block.kind):
        return f"> **{label}** {escape_lines(text, '> ')}"
    return escape_lines(text)


def _list(items: Iterable[ListItem]) -> Iterator[str]:
    path: list[ListItem] = []  # the last item at each depth
    for item in items:
        sibling = path[item.depth - 1] if len(path) >= item.depth else None
        indent = " " * sum(len(_marker(above)) for above in path[: item.depth - 1])
        if item.number and sibling and sibling.delimiter == item.delimiter:
            if int(item.number) != int(sibling.number) + 1:
                yield f"{indent}<!-- -->"  # ends the list, or viewers would count on
        elif item.number not in ("", "1") and path:
            yield ""  # only a list that starts at 1 may interrupt a paragraph
        path[item.depth - 1 :] = [item]
        text = escape_inline(item.block.text, item.block.spans, item.start)
        yield indent + _marker(item) + escape_lines(text, indent + " " * len(_marker(item)))


def _marker(item: ListItem) -> str:
    return f"{item.number}{item.delimiter} " if item.number else "- "


def _table(table: Block) -> str:
    if any(cell.row_span > 1 or cell.column_span > 1 for cell in table.cells):
        return html_table(table)
    if not table.spans and (plain := _full_rows(table)):
        return _pipe_table(list(map(escape_cells, plain)))
    grid = grid_of(table)
    rows = [
        [_cell(cell, grid.spans[cell], in_lower_head=0 < number < grid.head) for cell in row]
        for number, row in enumerate(grid.rows)
    ]
    if not grid.head:
        rows.insert(0, ["" for _ in rows[0]])
    return _pipe_table(rows)


def _full_rows(table: Block) -> list[list[str]]:
    """Returns the texts of a table with one header row and no gaps, which needs no grid."""
    cells, width = table.cells, table.cells[-1].column + 1
    is_full = all(
        (*divmod(index, width), index < width) == (cell.row, cell.column, cell.header)
        for index, cell in enumerate(cells)
    )
    texts = [cell.text for cell in cells] if is_full else []
    return [texts[start : start + width] for start in range(0, len(texts), width)]


def _pipe_table(rows: list[list[str]]) -> str:
    rows.insert(1, ["---" for _ in rows[0]])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell, spans: list[Span], *, in_lower_head: bool) -> str:
    """A pipe table has exactly one header row, so the others are set in bold."""
    if in_lower_head:
        spans = [span for span in spans if span.kind not in ("bold", "italic")]
    text = escape_inline(cell.text, spans, in_table=True).replace("\n", "<br>")
    return f"**{text}**" if text and in_lower_head else text
