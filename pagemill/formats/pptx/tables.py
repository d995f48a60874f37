"""Reads a table on a slide, with its merged cells."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec.structs import replace

from pagemill.document import Block, Box, Cell, PageBox, table_block
from pagemill.formats.ooxml.geometry import Transform
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.text import text_of
from pagemill.formats.ooxml.xml import Element, child, children, flag, number


def read_table(table: Element, part: XmlPart, place: PageBox) -> Block:
    cells: list[Cell] = []
    grid = list(cells_of(table))
    head = max((cell.row_span for cell, _ in grid if cell.row == 0), default=0)
    for cell, element in grid:
        text = text_of(child(element, "txBody"), part)
        header = cell.row < head and flag(child(table, "tblPr"), "firstRow")
        cells.append(replace(cell.with_text(text), header=header))
    edges = pairwise(_edges(children(table, "tr"), "h"))
    rows = tuple(PageBox(place.page, Box(0, y0, 1, y1).inside(place.box)) for y0, y1 in edges)
    return replace(table_block(cells, place), row_boxes=rows)


def cell_frames(table: Element, frame: Box) -> tuple[Box, ...]:
    """Where each cell of `read_table` lies on the slide."""
    columns, rows = children(child(table, "tblGrid"), "gridCol"), children(table, "tr")
    across, down = _edges(columns, "w"), _edges(rows, "h")
    xs = [frame.x0 + edge * frame.width for edge in across]
    ys = [frame.y0 + edge * frame.height for edge in down]
    last = len(xs) - 1
    return tuple(
        Box(
            xs[min(cell.column, last)],
            ys[cell.row],
            xs[min(cell.column + cell.column_span, last)],
            ys[cell.row + cell.row_span],
        )
        for cell, _ in cells_of(table)
    )


def cell_pictures(table: Element) -> Iterator[tuple[Element, Transform]]:
    """Yields each picture that fills a cell, and the cell's place in the table's unit square."""
    across = _edges(children(child(table, "tblGrid"), "gridCol"), "w")
    down = _edges(children(table, "tr"), "h")
    for cell, element in cells_of(table):
        if (fill := child(element, "tcPr", "blipFill")) is not None:
            columns = cell.column, cell.column + cell.column_span
            x0, x1 = (across[min(n, len(across) - 1)] for n in columns)
            y0, y1 = down[cell.row], down[cell.row + cell.row_span]
            yield fill, Transform(x1 - x0, 0, 0, y1 - y0, x0, y0)


def cells_of(table: Element) -> Iterator[tuple[Cell, Element]]:
    """Yields the cells that no merged cell covers, without their text."""
    rows = [children(row, "tc") for row in children(table, "tr")]
    width = max([len(children(child(table, "tblGrid"), "gridCol")), *map(len, rows)])
    covered: set[tuple[int, int]] = set()
    for row, elements in enumerate(rows):
        for column, element in enumerate(elements):
            if (row, column) in covered:
                continue
            down = min(max(1, int(number(element, "rowSpan"))), len(rows) - row)
            across = min(max(1, int(number(element, "gridSpan"))), width - column)
            covered.update((row + r, column + c) for r in range(down) for c in range(across))
            yield Cell(row, column, "", down, across), element


def _edges(lines: list[Element], side: str) -> list[float]:
    """Returns the edges of rows or columns as fractions. Sizes that are left out count as equal."""
    sizes = [max(number(line, side), 1.0) for line in lines]
    total = sum(sizes) or 1.0
    return [edge / total for edge in accumulate(sizes, initial=0.0)]
