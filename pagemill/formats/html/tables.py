"""Places a table's cells in its grid, and tells a table of data from one that lays out a page."""

from collections.abc import Sequence

from turbohtml import Element

from pagemill.document import Block, Kind
from pagemill.formats.flow.items import Item
from pagemill.formats.flow.tables import LAYOUT_CELLS, FlowCell, table_items
from pagemill.formats.html.dom import attribute, child_elements, integer

WIDEST_CELL = 1000  # columns, as in browsers
LARGEST_GRID = 20  # places for each cell, in a table of over WIDEST_CELL places
LONGEST_CELL = 1500  # characters; a cell with more, in a table with no lines, is a page's column


class OpenTable:
    def __init__(self, element: Element) -> None:
        self._element = element
        self._cells: list[FlowCell] = []
        self._row, self._column = -1, 0
        self._covered: dict[int, int] = {}  # by column, the first row that is free
        self._group = 0  # the first cell of the row group, beyond which no cell reaches down
        self._in_head = False
        self._hidden_columns = _hidden_columns(element)

    def open_group(self, tag: str) -> None:
        self._close_group()
        self._in_head = tag == "thead"

    def open_row(self) -> None:
        self._row, self._column = self._row + 1, 0

    def open_cell(self, element: Element) -> list[Item]:
        """Returns the list for the cell's items."""
        row = self._row = max(self._row, 0)
        while self._covered.get(self._column, 0) > row:
            self._column += 1
        down, start = integer(element, "rowspan", 1), self._column
        down = max(down, 1) if down else 1 << 30  # 0 is to the end of the group
        end = start + 1
        if (across := integer(element, "colspan", 1)) > 1:
            columns = range(start, start + min(across, WIDEST_CELL))
            end = next((x for x in columns if self._covered.get(x, 0) > row), columns.stop)
        items: list[Item] = []
        header = self._in_head or element.tag == "th"
        self._cells.append(FlowCell(row, start, items, down, end - start, header))
        if down > 1:
            self._covered |= dict.fromkeys(range(start, end), row + down)
        self._column = end
        return items

    @property
    def in_hidden_column(self) -> bool:
        """Whether the cell that was opened last is."""
        return self._column - 1 in self._hidden_columns and self._cells[-1].column_span == 1

    def items(self) -> list[Item]:
        self._close_group()
        width = max((cell.column + cell.column_span for cell in self._cells), default=0)
        if (self._row + 1) * width > max(WIDEST_CELL, LARGEST_GRID * len(self._cells)):
            return table_items(self._cells, is_layout=True)  # renderers would fill every gap
        return table_items(self._cells, is_layout=self._is_layout())

    def _close_group(self) -> None:
        for index in range(self._group, len(self._cells)) if self._covered else ():
            cell = self._cells[index]
            if cell.row + cell.row_span > self._row + 1:
                self._cells[index] = cell._replace(row_span=self._row + 1 - cell.row)
        self._covered, self._group = {}, len(self._cells)

    def _is_layout(self) -> bool | None:
        if attribute(self._element, "role") in ("presentation", "none"):
            return True
        cells = self._cells
        headed = [cell for cell in cells if _has_heading(cell.items)]
        if any(cell.header for cell in cells):  # a notice board puts the post in its last row
            has_post = any(len(cell.items) > 1 and cell.column_span > 1 for cell in cells)
            return None if headed or has_post else False
        if integer(self._element, "border", 0) or len(cells) > LAYOUT_CELLS:
            return None
        is_page = any(_length(cell.items) > LONGEST_CELL for cell in cells)
        return True if is_page or (headed and self._row == 0) else None


def _hidden_columns(table: Element) -> set[int]:
    """Excel gives a hidden column no width. Browsers hide one that is collapsed."""
    groups = (group for group in child_elements(table) if group.tag == "colgroup")
    hidden, start = set[int](), 0
    for column in (column for group in groups for column in child_elements(group)):
        end = start + min(max(1, integer(column, "span", 1)), WIDEST_CELL)
        style = attribute(column, "style").replace(" ", "")
        is_narrow = "display:none" in style and not integer(column, "width", 1)
        if is_narrow or "visibility:collapse" in style:
            hidden.update(range(start, end))
        start = end
    return hidden


def _has_heading(items: Sequence[Item]) -> bool:
    return any(isinstance(item, Block) and item.kind is Kind.HEADING for item in items)


def _length(items: Sequence[Item]) -> int:
    return sum(len(item.text) for item in items if isinstance(item, Block) and not item.hidden)
