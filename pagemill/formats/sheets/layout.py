"""Turns a sheet's rows into blocks, a window of rows at a time, so that memory stays flat."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, CellRange, Kind
from pagemill.formats.sheets.blocks import long_table_blocks, table_block, text_block
from pagemill.formats.sheets.headers import SAMPLE_ROWS, header_rows, is_marked, is_value
from pagemill.formats.sheets.model import Area, DefinedTable, Row, Sheet
from pagemill.formats.sheets.regions import (
    ASIDE,
    SPACER_ROWS,
    Rows,
    area_of,
    columns_of,
    regions,
    split_at,
    stacked,
)
from pagemill.layout.text import TABLE_NOTE

TITLE_LINES = 3  # such as a title, a date and a unit
TITLE_CHARACTERS = 200
MODELLED_CELLS = 30_000  # of a sheet; tables beyond these come as blocks that have only text
FIRST_ROWS = 100
EMPTY_SHARE = 50  # cells of a table for each that has text; with more, its rows are lone text


class Piece(NamedTuple):
    """A table, or a line of lone text."""

    area: Area
    body: Rows
    head: Rows | None = None  # none for text
    again: bool = False  # its header was given before


class Placed(NamedTuple):
    area: Area
    blocks: list[Block]


class TableFinder:
    """Takes one window after another, and remembers the tables that may go on in the next."""

    def __init__(self, sheet: Sheet, place: CellRange) -> None:
        self._sheet, self._place = sheet, place
        self._defined_heads: dict[Area, Rows] = {}
        self._open: list[Piece] = []
        self._tail: Rows = []
        self._spare_cells = MODELLED_CELLS
        self._tables: list[Piece] = []  # of the last window

    def place(self, rows: Rows) -> list[Placed]:
        """Returns the tables, each with its title, and the lone text, in reading order."""
        pieces = list(self._defined_tables(rows))
        rows = _without_empty(rows) if pieces else rows
        pieces += self._found_tables(rows) if rows else []
        pieces.sort(key=lambda piece: piece.area[:2])
        self._tables = [piece for piece in pieces if piece.head is not None]
        return sorted(self._with_titles(pieces), key=lambda each: each.area[:2])

    def place_hidden_rows(self, rows: Rows) -> tuple[list[Block], Rows]:
        """Returns the rows that lie in the last tables, under their headers, and the others."""
        blocks: list[Block] = []
        for table in self._tables if rows else ():
            if table.head:
                columns, start = columns_of(table.head), table.head[-1].number
                end = table.area.bottom
                low = bisect_right(rows, start, key=_number)
                high = bisect_right(rows, end, key=_number)
                while high < len(rows) and rows[high].number == (end := end + 1):
                    high += 1
                own = [row for row in rows[low:high] if row.texts.keys() <= columns]
                if own:
                    blocks += self._blocks(Piece(table.area, own, table.head, again=True))
                    rows[low:high] = [r for r in rows[low:high] if not r.texts.keys() <= columns]
        return blocks, rows

    def _defined_tables(self, rows: Rows) -> Iterator[Piece]:
        """Takes their cells out of `rows`."""
        for number, (area, header) in enumerate(self._sheet.tables):
            area = self._widened(area, rows)
            self._sheet.tables[number] = DefinedTable(area, header)
            own: Rows = []
            ends = (
                bisect_left(rows, area.top, key=_number),
                bisect_right(rows, area.bottom, key=_number),
            )
            for index in range(*ends):
                row = rows[index]
                if inside := [c for c in row.texts if area.left <= c <= area.right]:
                    is_whole = len(inside) == len(row.texts)
                    own.append(row if is_whole else row.only(inside))
                    rows[index] = row.only(() if is_whole else row.texts.keys() - inside)
            if own:
                again, count = area in self._defined_heads, int(own[0].number < area.top + header)
                head = self._defined_heads.setdefault(area, own[:count])
                yield Piece(area_of(own), own[count:], head, again)

    def _widened(self, area: Area, rows: Rows) -> Area:
        """Takes in the columns that were typed right beside a defined table, with a name."""
        index = bisect_left(rows, area.top, key=_number)
        if index == len(rows) or rows[index].number != area.top:
            return area
        free = rows[index].texts.keys() - {
            column
            for other, _ in self._sheet.tables
            if other.top <= area.top <= other.bottom
            for column in range(other.left, other.right + 1)
        }
        left, right = area.left, area.right
        while left - 1 in free or right + 1 in free:
            left, right = left - (left - 1 in free), right + (right + 1 in free)
        return area._replace(left=left, right=right)

    def _found_tables(self, rows: Rows) -> list[Piece]:
        pieces: list[Piece] = []
        last, filters = rows[-1].number, self._sheet.filters
        tail, self._tail = self._tail, rows[-SAMPLE_ROWS:]
        if self._open:
            for row in tail:
                row.gap = 0
            more = stacked(tail + rows, filters)[0][len(tail) :]
            sides = split_at(more, [table.area.left for table in self._open])
            for table, side in zip(self._open, sides, strict=True):
                if side:
                    area = area_of(side)._replace(left=table.area.left)
                    pieces.append(Piece(area, side, table.head, again=True))
            rows = rows[len(more) :]
        for region in regions(rows, filters) if rows else ():
            pieces += self._pieces(region)
        reaching = (p for p in pieces if p.head is not None and p.area.bottom >= last - SPACER_ROWS)
        self._open = sorted(reaching, key=lambda table: table.area.left)
        return pieces

    def _pieces(self, rows: Rows) -> list[Piece]:
        size, filled = len(rows) * len(columns_of(rows)), sum(len(row.texts) for row in rows)
        count = header_rows(rows, self._sheet)
        if (len(rows) == 1 and filled <= 2) or (size > EMPTY_SHARE * filled and not count):
            return [Piece(area_of([row]), [row]) for row in rows]
        return [Piece(area_of(rows), rows[count:], rows[:count])]

    def _with_titles(self, pieces: list[Piece]) -> Iterator[Placed]:
        free: list[Piece] = []
        for piece in pieces:
            if piece.head is None:
                free.append(piece)
                continue
            lines = [] if piece.again else _take_lines_above(piece.area, free)
            rows = [line.body[0] for line in lines]
            titles = [row for row in rows if _may_be_title(row)]
            title = next(filter(is_marked, titles), titles[0] if titles else None)
            kinds = (Kind.CAPTION if row is title else Kind.PARAGRAPH for row in rows)
            blocks = [text_block(r, self._place, k) for r, k in zip(rows, kinds, strict=True)]
            area = piece.area._replace(top=lines[0].area.top) if lines else piece.area
            yield Placed(area, [*blocks, *self._blocks(piece)])
        for line in free:
            yield Placed(line.area, [text_block(line.body[0], self._place)])

    def _blocks(self, table: Piece) -> list[Block]:
        head = table.head or []
        width = len(columns_of(head) | columns_of(table.body))
        if (size := len(table.body) * width) <= self._spare_cells:
            self._spare_cells -= size
            return [table_block(head, table.body, self._place, again=table.again)]
        # Its first rows show the header as it is, with its merged cells.
        count = 0 if table.again else min(FIRST_ROWS, self._spare_cells // width)
        self._spare_cells -= count * width
        first = [table_block(head, table.body[:count], self._place, again=False)] if count else []
        return [*first, *long_table_blocks(head, table.body[count:], self._place)]


def _number(row: Row) -> int:
    return row.number


def _without_empty(rows: Rows) -> Rows:
    kept, gap = [], 0
    for row in rows:
        gap += row.gap + (not row.texts)
        if row.texts:
            kept.append(replace(row, gap=gap))
            gap = 0
    return kept


def _take_lines_above(table: Area, free: list[Piece]) -> list[Piece]:
    lines: list[Piece] = []
    top = table.top
    for index in reversed(range(max(0, len(free) - SAMPLE_ROWS), len(free))):
        area, (row, *_) = free[index][:2]
        bottom = max([area.bottom, *(merge.bottom for merge in row.merges.values())])
        is_over = area.left <= table.right and area.right >= table.left - 1
        if is_over and 0 < top - bottom <= SPACER_ROWS + 1 and len(lines) < TITLE_LINES:
            if sum(map(len, row.texts.values())) > TITLE_CHARACTERS:
                break
            lines.insert(0, free.pop(index))
            top = area.top
            # Beyond an empty row above a title lie the notes of another table.
            if row.gap and _may_be_title(row) and (is_marked(row) or len(lines) > 1):
                break
    return lines


def _may_be_title(row: Row) -> bool:
    text = row.texts[min(row.texts)]
    is_aside = ASIDE.fullmatch(text) and text[0] not in "<["
    return not (is_aside or is_value(text) or TABLE_NOTE.match(text) or text.endswith("."))
