"""A document as one HTML page."""

from collections.abc import Iterable, Iterator
from html import escape

from pagemill.config import AS_SEEN, Visibility
from pagemill.document import (
    LABELS,
    Block,
    Cell,
    Document,
    Kind,
    Span,
    has_right_to_left,
    runs_of,
    table_block,
    visible_content,
    with_struck_marks,
)
from pagemill.render.inline import TAGS, Marked, nested, safe_latex
from pagemill.render.structure import ListItem, grid_of, heading_level, image_url, sections


def to_html(document: Document, visibility: Visibility = AS_SEEN) -> str:
    document = visible_content(document, hidden=visibility.hidden, notes=visibility.notes)
    title = escape(document.title or document.relative_path)
    lines = ["<!DOCTYPE html>", "<html>", "<head>", '<meta charset="utf-8">']
    lines += [f"<title>{title}</title>", "</head>", "<body>"]
    lines += sections(document, _block, _list)
    return "\n".join([*lines, "</body>", "</html>", ""])


def html_listing(block: Block) -> str:
    """Of its styles, only striking changes what a listing says."""
    parts = [
        f"<del>{escape(run.text, quote=False)}</del>"
        if run.styles
        else escape(run.text, quote=False)
        for run in runs_of(block.text, [span for span in block.spans if span.kind == "struck"])
    ]
    return f"<pre><code>{''.join(parts)}</code></pre>"


def html_table(table: Block) -> str:
    grid = grid_of(table)
    rows = [
        "<tr>" + "".join(_cell(cell, grid.spans[cell]) for cell in row) + "</tr>"
        for row in grid.rows
    ]
    lines = ["<table>"]
    for tag, group in (("thead", rows[: grid.head]), ("tbody", rows[grid.head :])):
        lines += [f"<{tag}>", *group, f"</{tag}>"] if group else []
    return "\n".join([*lines, "</table>"])


def _list(items: Iterable[ListItem]) -> Iterator[str]:
    open_tags: list[str] = []
    for item in items:
        tag = "ol" if item.number else "ul"
        lead = ""
        while open_tags[item.depth - 1 :] not in ([], [tag]):
            lead += f"</li></{open_tags.pop()}>"
        if len(open_tags) < item.depth:
            open_tags.append(tag)
            lead += f"<{tag}>"
        else:
            lead += "</li>"
        value = f' value="{int(item.number)}"' if item.number else ""
        text = item.block.text
        yield f"{lead}<li{value}{_direction(text)}>{_inline(text, item.block.spans, item.start)}"
    yield "".join(f"</li></{tag}>" for tag in reversed(open_tags))


def _block(block: Block, document: Document) -> str:
    if block.is_break:
        return "<hr>"
    if block.kind is Kind.TABLE and block.cells:
        return html_table(block)
    if rows := block.text_rows:
        cells = (
            Cell(y, x, text, header=not y)
            for y, row in enumerate(rows)
            for x, text in enumerate(row)
        )
        return html_table(table_block(cells))
    if block.kind is Kind.CODE:
        return html_listing(block)
    if block.kind is Kind.FORMULA:
        return rf'<p class="formula">\[{escape(safe_latex(block.text), quote=False)}\]</p>'
    text, direction = _inline(block.text, block.spans), _direction(block.text)
    if block.kind is Kind.FIGURE and block.image:
        alt = escape(with_struck_marks(block.text, block.spans).replace("\n", " "))
        return f'<figure><img src="{image_url(block.image, document)}" alt="{alt}"></figure>'
    if block.kind is Kind.FIGURE:
        return f"<figure><figcaption{direction}>{text}</figcaption></figure>"
    if block.kind is Kind.HEADING:
        return f"<h{heading_level(block)}{direction}>{text}</h{heading_level(block)}>"
    if label := LABELS.get(block.kind):
        return f'<aside class="{block.kind}"><b>{label}</b> <p{direction}>{text}</p></aside>'
    named = "" if block.kind is Kind.PARAGRAPH else f' class="{block.kind}"'
    return f"<p{named}{direction}>{text}</p>"


def _cell(cell: Cell, spans: Iterable[Span]) -> str:
    tag = "th" if cell.header else "td"
    sizes = {"rowspan": cell.row_span, "colspan": cell.column_span}
    attributes = "".join(f' {name}="{size}"' for name, size in sizes.items() if size > 1)
    return f"<{tag}{attributes}{_direction(cell.text)}>{_inline(cell.text, spans)}</{tag}>"


def _direction(text: str) -> str:
    return ' dir="auto"' if has_right_to_left(text) else ""


def _inline(text: str, spans: Iterable[Span], start: int = 0) -> str:
    return "".join(map(_node, nested(text, spans, start)))


def _node(node: str | Marked) -> str:
    if isinstance(node, str):
        return escape(node, quote=False).replace("\n", "<br>")
    content = "".join(map(_node, node.content))
    if node.kind == "formula":
        return rf'<span class="formula">\({content}\)</span>'
    if node.kind == "link":
        return f'<a href="{escape(node.url)}">{content}</a>'
    return f"<{TAGS[node.kind]}>{content}</{TAGS[node.kind]}>"
