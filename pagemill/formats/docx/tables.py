"""Lays the cells of a table on its grid, joining those that are merged."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pagemill.formats.docx.backdrops import Backdrop, TableShading, shading_paint
from pagemill.formats.docx.markup import VAL, W, find, integer, is_on, tags, value
from pagemill.formats.docx.source import Source
from pagemill.formats.docx.styles import has_header_row
from pagemill.formats.flow.items import Item, as_hidden
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.ooxml.xml import Element

_CONTENT = tags("t drawing pict object fldChar")


@dataclass
class _Cell:
    row: int
    start: int  # grid lines
    end: int
    items: list[Item]
    header: bool
    rows: int = 1


def read_table(
    table: Element,
    outer: Backdrop,
    source: Source,
    read_cell: Callable[[Element, Backdrop], list[Item]],
) -> list[Item]:
    properties = find(table, "tblPr")
    chain = source.styles.chain(value(properties, "tblStyle"), "table")
    shading = TableShading(chain, source.palette)
    rows = list(table.iterchildren(f"{W}tr"))
    cells: list[_Cell] = []
    above: dict[int, _Cell] = {}  # by the grid line where they start
    is_header = True
    for number, row in enumerate(rows):
        is_repeated = is_on(find(row, "trPr", "tblHeader"))
        is_styled = number == 0 and has_header_row(properties, chain)
        is_header = is_header and (is_repeated or is_styled)
        on_edge_row = is_repeated or number in (0, len(rows) - 1)
        fills = (find(properties, "shd"), find(row, "tblPrEx", "shd"))
        placed, current = list(_placed(row)), dict[int, _Cell]()
        for index, (element, own, start, end) in enumerate(placed):
            on_edge = index in (0, len(placed) - 1)
            backdrop = shading.behind(outer, on_edge_row=on_edge_row, on_edge_column=on_edge)
            for fill in (*fills, own.get(f"{W}shd")):
                if fill is not None:
                    backdrop = backdrop.under(shading_paint(fill).fill(source.palette))
            upper = above.get(start)
            if _continues(own.get(f"{W}vMerge")) and upper and upper.end == end:
                upper.rows += 1
                current[start] = upper
                for each in element:  # Word shows only the first cell's content
                    if next(each.iter(*_CONTENT), None) is not None:
                        upper.items += as_hidden(read_cell(each, backdrop))
                continue
            items = [item for each in element for item in read_cell(each, backdrop)]
            current[start] = _Cell(number, start, end, items, is_header)
            cells.append(current[start])
        above = current
    if all(cell.header for cell in cells) and len(rows) > 1:  # set on the whole table at once
        for cell in cells:
            cell.header = cell.row == 0
    return table_items(_on_columns(cells))


def _placed(row: Element) -> Iterator[tuple[list[Element], dict[str, Element], int, int]]:
    """Yields each cell with those merged into it from the right, its properties and grid lines."""
    elements: list[Element] = []
    first: dict[str, Element] = {}
    start = end = max(0, integer(value(row, "trPr", "gridBefore")) or 0)
    for cell in row.iterchildren(f"{W}tc"):
        properties = find(cell, "tcPr")
        own = {} if properties is None else {each.tag: each for each in properties}
        if elements and not _continues(own.get(f"{W}hMerge")):
            yield elements, first, start, end
            elements, start = [], end
        first = first if elements else own
        elements.append(cell)
        span = own.get(f"{W}gridSpan")
        end += 1 if span is None else max(1, integer(span.get(VAL)) or 1)
    if elements:
        yield elements, first, start, end


def _continues(merge: Element | None) -> bool:
    return merge is not None and merge.get(VAL) != "restart"


def _on_columns(cells: list[_Cell]) -> list[FlowCell]:
    """A grid line at which no cell starts, as a ragged right edge leaves, makes no column."""
    starts = sorted({cell.start for cell in cells})
    found = []
    for cell in cells:
        column, after = bisect_left(starts, cell.start), bisect_left(starts, cell.end)
        found.append(FlowCell(cell.row, column, cell.items, cell.rows, after - column, cell.header))
    return found
