"""Turns a table whose cells hold whole items into a table block, or unwraps one used for layout."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Cell, Kind, Run, StyledText, table_block
from pagemill.formats.flow.grid import compact, completed
from pagemill.formats.flow.heading_cues import is_date
from pagemill.formats.flow.items import FORMULA, Item, Picture
from pagemill.formats.flow.table_headers import header_rows, is_value
from pagemill.layout.text import CAPTION, TABLE_NOTE

LONGEST_LABEL = 80  # characters, of a form's label or the title in a title box
PROSE_BLOCKS, PROSE_CHARACTERS = 3, 300  # a cell with so much holds running text
TITLE_SIZE = 1.3  # times the type size of the table's cells
LAYOUT_CELLS = 12  # a table with more cells of text is no page layout, whatever they hold
_SUBDIVISIONS = 1 << 32  # places in each row and column, for those of a nested table

_BESIDE = (Kind.COMMENT, Kind.FOOTNOTE, Kind.PAGE_HEADER, Kind.PAGE_FOOTER, Kind.PAGE_NUMBER)
_COUNT = r"(?:\d{1,2}(?:[-.]\d{1,2})*|[IVX]{1,4}|[Ⅰ-Ⅻ①-⑳❶-❿가나다라마바사아자차카타파하])"
_BOX_NUMBER = re.compile(
    rf"{_COUNT}\.?|제 ?\d+ ?[편부장절]|(?i:part|chapter|step) ?{_COUNT}\.?|[□■◆◇▣]"
    r"|[<\[【]?(?:붙 ?임|별 ?[첨지표]|참 ?고|첨 ?부|부 ?록|서 ?식) ?[\d-]*[>\]】]?"
)
_EQUATION_NUMBER = re.compile(r"\([\w.-]{1,6}\)")
_LABEL = re.compile(r"\(?(?:\w{1,4}[.)])+\S*\s|\d+(?:\.\d+)+\s|제 ?\d+ ?\w|[①-⓿㉠-㉻☐☑☒]")
_REMARK = re.compile(r"[(\[<]? ?단 ?위 ?[:：]|[※*]|주 ?\d?\)")


class FlowCell(NamedTuple):
    row: int
    column: int
    items: Sequence[Item]  # a table inside it has been through `table_items` already
    row_span: int = 1
    column_span: int = 1
    header: bool = False  # only if the file says so


class _Filled(NamedTuple):
    cell: FlowCell
    blocks: list[Block]  # those that are the cell's own visible text


def table_items(cells: Sequence[FlowCell], *, is_layout: bool | None = None) -> list[Item]:
    """Pictures, notes and hidden text in the cells follow the table.

    `is_layout` is for a file that says what the table is for.
    """
    cells = _in_order(cells)
    if is_layout:
        return _unwrapped(cells)
    if is_layout is False:
        return _table(cells, _filled(cells))
    return _arranged(cells)


def _in_order(cells: Iterable[FlowCell]) -> list[FlowCell]:
    """Cells with the same address become one."""
    ordered: list[FlowCell] = []
    for _, alike in groupby(sorted(cells, key=lambda cell: cell[:2]), lambda cell: cell[:2]):
        first, *others = alike
        ordered.append(first._replace(items=_unwrapped([first, *others])) if others else first)
    return ordered


def _filled(cells: Iterable[FlowCell]) -> list[_Filled]:
    found = (
        _Filled(cell, [item for item in cell.items if isinstance(item, Block) and _is_text(item)])
        for cell in cells
    )
    return [each for each in found if each.blocks]


def _is_text(item: Item) -> bool:
    if not isinstance(item, Block):
        return False
    return bool(item.text) and not item.hidden and item.kind not in _BESIDE


def _unwrapped(cells: Iterable[FlowCell]) -> list[Item]:
    return [item for cell in cells for item in cell.items]


def _beside(cells: Iterable[FlowCell]) -> list[Item]:
    return [item for cell in cells for item in cell.items if not _is_text(item)]


def _arranged(cells: Sequence[FlowCell]) -> list[Item]:
    """Takes out the rows that only frame text. Each stretch between them is judged alone."""
    filled = _filled(cells)
    frames = _frame_rows(filled)
    if not frames:
        return _stretch(cells, filled)
    items: list[Item] = []
    for is_frame, group in groupby(cells, lambda cell: cell.row in frames):
        own = list(group)
        items += _unwrapped(own) if is_frame else _stretch(own, _filled(own))
    return items


def _stretch(cells: Sequence[FlowCell], filled: Sequence[_Filled]) -> list[Item]:
    if line := _one_line(filled):
        return [line, *_beside(cells)]
    return _unwrapped(cells) if _is_layout(cells, filled) else _table(cells, filled)


def _frame_rows(filled: Sequence[_Filled]) -> set[int]:
    """The rows of one cell that hold a section, or the title or notes of the other rows."""
    rows = [list(row) for _, row in groupby(filled, lambda each: each.cell.row)]
    last_column = max((each.cell.column for each in filled), default=0)
    alone: dict[int, _Filled] = {}
    reach = 0
    for index, (first, *others) in enumerate(rows):
        cell = first.cell
        is_wide = cell.column + cell.column_span > last_column and cell.column_span > 1
        if not others and cell.row >= reach and (is_wide or _holds(first, Kind.TABLE)):
            alone[index] = first
        reach = max(reach, *(each.cell.row + each.cell.row_span for each in rows[index]))
    if not alone:
        return set()
    frames = {n for n, each in alone.items() if _is_prose(each) or _holds(each, Kind.HEADING)}
    frames |= {n - 1 for n in frames if n - 1 in alone}  # the section's title
    size = _size(filled)
    for order in (range(len(rows)), reversed(range(len(rows)))):
        for index in order:
            if index not in alone or not (index in frames or _is_margin(alone[index], size)):
                break
            frames.add(index)
    return {alone[index].cell.row for index in frames}


def _is_margin(row: _Filled, size: float | None) -> bool:
    """Whether it is a title, a caption, a unit or a note, which authors put in a row of its own."""
    first = row.blocks[0]
    if size and max(block.font_size or 0 for block in row.blocks) >= TITLE_SIZE * size:
        return True
    return any(pattern.match(first.text) for pattern in (CAPTION, TABLE_NOTE, _REMARK))


def _size(filled: Iterable[_Filled]) -> float | None:
    sizes = [size for each in filled if (size := each.blocks[0].font_size)]
    return median_low(sizes) if sizes else None


def _holds(cell: _Filled, kind: Kind) -> bool:
    return any(block.kind is kind for block in cell.blocks)


def _length(cell: _Filled) -> int:
    return sum(len(block.text) for block in cell.blocks)


def _is_prose(cell: _Filled) -> bool:
    is_long = len(cell.blocks) >= PROSE_BLOCKS and _length(cell) >= PROSE_CHARACTERS
    return is_long or _holds(cell, Kind.TABLE)


def _one_line(filled: Sequence[_Filled]) -> Block | None:
    """Joins a title box, `| 1 | | 과업안내 |`, or an equation and its number."""
    if len(filled) != 2 or any(len(each.blocks) > 1 or _is_prose(each) for each in filled):
        return None
    (left, (first,)), (right, (second,)) = filled
    if right.row >= left.row + left.row_span:
        return None
    is_title = _BOX_NUMBER.fullmatch(first.text) and len(second.text) <= LONGEST_LABEL
    is_equation = first.kind is Kind.FORMULA and _EQUATION_NUMBER.fullmatch(second.text)
    if not (is_equation or (is_title and any(map(str.isalpha, second.text)))):
        return None
    line = (
        second if second.kind is Kind.HEADING else replace(second, kind=Kind.PARAGRAPH, level=None)
    )
    return line.with_text(StyledText.join([_styled(first), _styled(second)], " "))


def _is_layout(cells: Sequence[FlowCell], filled: Sequence[_Filled]) -> bool:
    if len(filled) <= 1:
        return True
    if all(a.cell.row + max(1, a.cell.row_span) <= b.cell.row for a, b in pairwise(filled)):
        return not _is_column_of_values(cells, filled)
    if filled[0].cell.header and not filled[-1].cell.header:
        return False
    pictures = sum(any(isinstance(item, Picture) for item in cell.items) for cell in cells)
    if pictures >= len(filled):  # photographs and their captions
        return True
    if len(filled) > LAYOUT_CELLS:
        return False
    if any(_holds(each, Kind.HEADING) and _has_body(each) for each in filled):
        return True
    # Columns of text, unless a label stands before them or above them.
    first_row = [each for each in filled if each.cell.row == filled[0].cell.row]
    is_all = len(first_row) == len(filled)
    if is_all and _length(first_row[0]) > LONGEST_LABEL and any(map(_is_prose, first_row)):
        return True
    return all(_holds(each, Kind.TABLE) for each in first_row)


def _has_body(cell: _Filled) -> bool:
    return any(block.kind is not Kind.HEADING for block in cell.blocks)


def _is_column_of_values(cells: Sequence[FlowCell], filled: Sequence[_Filled]) -> bool:
    """Whether one column of text is a list of like values, or the labels of a blank form."""
    first, *others = filled
    if any(_is_prose(each) or _holds(each, Kind.HEADING) for each in filled):
        return False
    if first.cell.header and len(others) > 1 and not any(each.cell.header for each in others):
        return True
    if any(len(each.blocks) > 1 or _length(each) > LONGEST_LABEL for each in filled):
        return False
    looks = {(each.blocks[0].kind, each.blocks[0].font_size) for each in others}
    if len(looks) > 1 or others[0].blocks[0].kind is not Kind.PARAGRAPH:
        return False
    if all(is_value(text := each.blocks[0].text) and not is_date(text) for each in others):
        return True
    # A cover has empty rows between its lines. Those at the end are room for more values.
    rows = {cell.row for cell in cells if cell.row <= others[-1].cell.row}
    return len(rows) == len(filled) and (len(others) > 1 or first.cell.header)


def _table(cells: Sequence[FlowCell], filled: Sequence[_Filled]) -> list[Item]:
    grid = compact([part for each in filled for part in _parts(each)], len(cells))
    if not grid:
        return _unwrapped(cells)
    table = table_block(completed(grid, header_rows(grid)))
    return [replace(table, font_size=_size(filled)), *_beside(cells)]


def _parts(filled: _Filled) -> Iterator[Cell]:
    """Yields the cell, or if it holds a table, divides it into that table's rows and columns."""
    cell, blocks = filled
    top, left = cell.row * _SUBDIVISIONS, cell.column * _SUBDIVISIONS
    height, width = max(1, cell.row_span) * _SUBDIVISIONS, max(1, cell.column_span) * _SUBDIVISIONS
    if not any(block.cells for block in blocks):
        yield Cell(top, left, "", height, width, cell.header).with_text(_joined(blocks))
        return
    grids: list[Sequence[Cell]] = []
    for is_table, group in groupby(blocks, lambda block: bool(block.cells)):
        own = list(group)
        grids += [b.cells for b in own] if is_table else [[Cell(0, 0, "").with_text(_joined(own))]]
    done = 0
    for grid in grids:
        rows = max(part.row + part.row_span for part in grid)
        columns = max(part.column + part.column_span for part in grid)
        for part in grid:
            row, is_last = done + part.row, grid is grids[-1] and part.row + part.row_span == rows
            is_rightmost = part.column + part.column_span == columns
            down = height - row if is_last else part.row_span
            across = width - part.column if is_rightmost else part.column_span
            yield Cell(top + row, left + part.column, part.text, down, across, runs=part.runs)
        done += rows


def _joined(blocks: Iterable[Block]) -> StyledText:
    return StyledText.join(map(_styled, blocks), "\n")


def _styled(block: Block) -> StyledText:
    """The block as a line of a cell, where no kind can say what it is."""
    if block.kind is Kind.FORMULA:
        return StyledText.of([Run(block.text, FORMULA)])
    if block.kind is Kind.LIST_ITEM and not _LABEL.match(block.text):
        return StyledText.join([StyledText("•"), block.styled], " ")
    return block.styled
