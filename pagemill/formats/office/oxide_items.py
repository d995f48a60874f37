"""Turns office-oxide's model of a PPT or a Word 95 file into items."""

from collections.abc import Iterable, Iterator

from pagemill.document import Kind, Style
from pagemill.formats.flow.items import Item
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.office.libraries import Node
from pagemill.formats.office.paragraphs import Look, Paragraph, Role

_FIELD = "*"  # stands for a slide's number or the date
_FURNITURE = {
    "hdr": Kind.PAGE_HEADER,
    "ftr": Kind.PAGE_FOOTER,
    "dt": Kind.PAGE_FOOTER,
    "sldNum": Kind.PAGE_NUMBER,
}


def text_items(nodes: Iterable[Node]) -> Iterator[Item]:
    for node in nodes:
        if node.type == "table":
            yield from table_items(
                [
                    FlowCell(row, column, list(text_items(cell.content)))
                    for row, cells in enumerate(node.rows)
                    for column, cell in enumerate(cells.cells)
                ]
            )
        elif node.type == "heading":
            yield from _paragraph(node).items(Role(Kind.HEADING, 1))
        elif node.type == "paragraph" and [run.text for run in node.content] != [_FIELD]:
            kind = _FURNITURE.get(node.placeholder_role or "", Kind.PARAGRAPH)
            yield from _paragraph(node).items(Role(kind))
        else:
            yield from text_items([*node.content, *node.items])


def _paragraph(node: Node) -> Paragraph:
    text = Paragraph()
    for run in node.content:
        flags: dict[Style, bool] = {
            "bold": run.bold,
            "italic": run.italic,
            "raised": run.vertical_align == "superscript",
            "lowered": run.vertical_align == "subscript",
        }
        styles = frozenset(name for name, is_on in flags.items() if is_on)
        size = run.font_size_half_pt / 2 if run.font_size_half_pt else None
        link = None if (run.hyperlink or "#").startswith("#") else run.hyperlink
        words = "\n" if run.type == "line_break" else run.text
        text.add(words, Look(styles, size, run.font_name or ""), link)
    return text
