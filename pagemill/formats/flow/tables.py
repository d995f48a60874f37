"""Turns a table whose cells hold whole items into a table block, or unwraps one used for layout."""

from collections.abc import Sequence
from typing import NamedTuple

from pagemill.document import Block, Cell, Kind, StyledText, table_block
from pagemill.formats.flow.items import Item

_BESIDE = (Kind.COMMENT, Kind.FOOTNOTE, Kind.PAGE_HEADER, Kind.PAGE_FOOTER, Kind.PAGE_NUMBER)


class FlowCell(NamedTuple):
    row: int
    column: int
    items: Sequence[Item]  # a table inside it has been through `table_items` already
    row_span: int = 1
    column_span: int = 1
    header: bool = False  # only if the file says so


def table_items(cells: Sequence[FlowCell], *, is_layout: bool | None = None) -> list[Item]:
    """Pictures, notes and hidden text in the cells follow the table.

    `is_layout` is for a file that says what the table is for.
    """
    cells = sorted(cells, key=lambda cell: (cell.row, cell.column))
    if is_layout or (is_layout is None and _is_layout(cells)):
        return [item for cell in cells for item in cell.items]
    table = table_block(map(_flattened, cells))
    beside = [item for cell in cells for item in cell.items if not _is_cell_text(item)]
    return [table, *beside] if table.text else beside


def _is_layout(cells: Sequence[FlowCell]) -> bool:
    return sum(any(map(_is_cell_text, cell.items)) for cell in cells) <= 1


def _is_cell_text(item: Item) -> bool:
    return isinstance(item, Block) and not item.hidden and item.kind not in _BESIDE


def _flattened(cell: FlowCell) -> Cell:
    blocks = [item for item in cell.items if isinstance(item, Block) and _is_cell_text(item)]
    text = StyledText.join((block.styled for block in blocks), "\n")
    own = Cell(cell.row, cell.column, "", cell.row_span, cell.column_span, cell.header)
    return own.with_text(text)
