"""Makes the blocks of a table or of lone text, each with its range of cells."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from zlib import crc32

from msgspec.structs import replace

from pagemill.document import Block, Cell, CellRange, Kind, StyledText
from pagemill.document.blocks import CELL_GAP, column_names
from pagemill.formats.sheets.model import Area, Row
from pagemill.formats.sheets.regions import area_of, columns_of

BLOCK_ROWS = 1000  # on average, in a block of a long table


def text_block(row: Row, sheet: CellRange, kind: Kind = Kind.PARAGRAPH) -> Block:
    text = StyledText.join(map(row.text_at, sorted(row.texts)), " ")
    place = replace(sheet, cells=area_of([row]).reference)
    return Block(kind, "", cell_range=place).with_text(text)


def table_block(
    head: Sequence[Row], body: Sequence[Row], sheet: CellRange, *, again: bool
) -> Block:
    """`again` says that the header is a repetition, which the range leaves out."""
    rows = [*head, *body]
    columns = sorted(columns_of(rows))
    cells = _cells(rows, len(head), columns)
    by_row = groupby(cells, lambda cell: cell.row)
    lines = (CELL_GAP.join([cell.text for cell in own]).strip() for _, own in by_row)
    text = "\n".join([line.replace("\n", " ") for line in lines])
    place = _range(body if again else rows, area_of(rows), sheet)
    return Block(Kind.TABLE, text, cells=tuple(cells), cell_range=place)


def long_table_blocks(
    head: Sequence[Row], body: Sequence[Row], sheet: CellRange
) -> Iterator[Block]:
    """Yields blocks that repeat the header, and have no `cells` if their text says everything.

    A row's own text decides whether a block ends with it, so that a new row moves no other cut.
    """
    if not body:
        return
    columns = sorted(columns_of(head) | columns_of(body))
    area = area_of([*head, *body])
    names = CELL_GAP.join(column_names(_cells(head, len(head), columns), len(columns)))
    blanks = [""] * len(columns)
    lines = [CELL_GAP.join(map(row.texts.get, columns, blanks)) for row in body]
    ends = [n for n, line in enumerate(lines, 1) if not crc32(line.encode()) % BLOCK_ROWS]
    start = 0
    for end in [*ends, len(body)]:
        if end - start < BLOCK_ROWS // 10 and (end < len(body) or end == start):
            continue
        rows = body[start:end]
        text = "\n".join([names, *(line.replace("\n", " ") for line in lines[start:end])])
        has_bars = text.count("|") != (len(rows) + 1) * (len(columns) - 1)
        if has_bars or any(row.styled or row.merges for row in rows):
            yield table_block(head, rows, sheet, again=True)
        else:
            yield Block(Kind.TABLE, text, cell_range=_range(rows, area, sheet))
        start = end


def _cells(rows: Sequence[Row], header_rows: int, columns: Sequence[int]) -> list[Cell]:
    """Leaves out empty rows and columns, so a merged cell spans only those that are kept."""
    numbers = [row.number for row in rows]
    cells: list[Cell] = []
    covered: set[tuple[int, int]] = set()
    for y, row in enumerate(rows):
        texts, header = row.texts, y < header_rows
        if not (covered or row.merges or row.styled):
            cells += [Cell(y, x, texts.get(c, ""), 1, 1, header) for x, c in enumerate(columns)]
            continue
        for x, column in enumerate(columns):
            if (y, x) in covered:
                covered.remove((y, x))
                continue
            down = across = 1
            if area := row.merges.get(column):
                end = header_rows if header else len(rows)
                down = max(1, bisect_right(numbers, area.bottom, y, end) - y)
                across = bisect_right(columns, area.right) - x
                under = [(y + a, x + b) for a in range(down) for b in range(across) if a or b]
                if any(columns[b] in rows[a].texts for a, b in under):  # as among hidden cells
                    down, across, under = 1, 1, []
                covered.update(under)
            cell = Cell(y, x, texts.get(column, ""), down, across, header)
            is_styled = column in row.styled and column in texts
            cells.append(cell.with_text(row.styled[column]) if is_styled else cell)
    return cells


def _range(rows: Sequence[Row], area: Area, sheet: CellRange) -> CellRange:
    """Has an area for each run of rows, since hidden and empty ones are not in the table."""
    numbers = [row.number for row in rows]
    runs = (list(own) for _, own in groupby(enumerate(numbers), lambda each: each[1] - each[0]))
    areas = (area._replace(top=run[0][1], bottom=run[-1][1]) for run in runs)
    return replace(sheet, cells=",".join(each.reference for each in areas))
