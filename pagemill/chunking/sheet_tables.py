"""Splits the tables of sheets, which may be far longer and wider than those on pages."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.chunking.boundaries import Boundary, OutlineEntry
from pagemill.chunking.places import Place, shifted
from pagemill.chunking.serializer import TABLE_SHARE, Fragment, Serializer
from pagemill.chunking.tables import BAR, filled_grid, line_of, marked_cells, row_label
from pagemill.document import Block, CellRange, table_rows
from pagemill.document.blocks import column_names

KEY_SHARE = 8  # a row's first cell is repeated if it takes at most an eighth of a chunk


class _Table(NamedTuple):
    names: list[str]  # of the columns
    rows: list[list[str]]
    indices: Sequence[int]  # of the rows in the block
    numbers: list[int]  # of the rows in the sheet; none if the table is a chart's
    top: int  # where the header begins, or 0 if it only repeats one from above


class SheetTables:
    """Takes a document's tables in order, so that all blocks of a long one have its captions."""

    def __init__(self, serializer: Serializer) -> None:
        self._serializer = serializer
        self._captions: dict[tuple[int, str], tuple[int, ...]] = {}  # by sheet and header
        self._headers: dict[tuple[int, str], Place] = {}

    def fragments(
        self, whole: Fragment, entry: OutlineEntry, tied: list[Fragment]
    ) -> Iterator[Fragment]:
        serializer, table = self._serializer, _table(entry.block)
        header = BAR.join(table.names).rstrip(BAR)
        lines = [line_of(row) for row in table.rows]
        key, captions, lead = (
            (entry.block.page, header),
            entry.captions,
            f"{header}\n" * bool(header),
        )
        top = _header_place(entry, table)
        if table.numbers and not table.top:
            top = self._headers.get(key, top)
        if table.numbers and not (table.top or captions) and (header or not entry.block.cells):
            captions = self._captions.get(key, ())
            if not (entry.block.hidden or tied):
                whole, lead = whole._replace(boundary=Boundary.PAGE), ""
        if not entry.block.hidden:
            self._captions[key], self._headers[key] = captions, top
        head = serializer.table_head(captions, [(f"{header}\n", top)] * bool(header))
        only_captions = serializer.table_head(captions)
        whole = whole._replace(text=header, places=(top,))
        if not lines:
            yield whole
            return
        room = serializer.limit * TABLE_SHARE - serializer.size(
            [whole._replace(head=head, text="")]
        )
        if header and not head.text:
            room = 0
        sizes = [serializer.count(line) + 1 for line in lines]
        has_header = False
        # Where there are no cells there are many rows, and merging them one by one takes too long.
        for start, end in _packed(sizes, 0 if entry.block.cells else room * TABLE_SHARE):
            own = whole._replace(
                boundary=Boundary.LINE if start else whole.boundary,
                cell_range=_rows(entry.block.cell_range, table, start, end),
                places=tuple(_row_places(entry, table, lines, start, end)),
                labels=tuple(map(row_label, lines[start:end])),
            )
            text = "\n".join(lines[start:end]) + "\n" * (end < len(lines))
            if header and sizes[start] > room:
                yield from self._named_values(own, table.names, table.rows[start], captions)
            elif lead and not has_header:
                has_header = True
                places = top, *shifted(own.places, len(lead))
                first = only_captions if start else own.head
                yield own._replace(text=lead + text, places=places, head=first)
            else:
                yield own._replace(text=text, head=head)

    def _named_values(
        self, own: Fragment, names: list[str], row: list[str], captions: Sequence[int]
    ) -> Iterator[Fragment]:
        """A row that does not fit under its header is written with a name before each value."""
        serializer = self._serializer
        pairs = [f"{n}: {text}" if n else text for n, text in zip(names, row, strict=True) if text]
        is_key = bool(pairs) and serializer.count(pairs[0]) <= serializer.limit // KEY_SHARE
        head = serializer.table_head(captions, [(pairs[0] + BAR, own.places[0])] if is_key else ())
        room = serializer.limit * TABLE_SHARE - serializer.size([own._replace(head=head, text="")])
        for start, end in _packed([serializer.count(pair + BAR) for pair in pairs], room):
            text = BAR.join(pairs[start:end]) + ("\n" if end == len(pairs) else BAR)
            if start:
                yield own._replace(text=text, head=head, boundary=Boundary.CLAUSE)
            else:
                is_first = own.boundary not in (Boundary.LINE, Boundary.PAGE)
                above = serializer.table_head(() if is_first else captions)
                yield own._replace(text=text, head=above)


def _packed(sizes: Sequence[int], room: float) -> Iterator[tuple[int, int]]:
    start = filled = 0
    for index, size in enumerate(sizes):
        if index > start and filled + size > room:
            yield start, index
            start, filled = index, 0
        filled += size
    if sizes:
        yield start, len(sizes)


def _table(block: Block) -> _Table:
    numbers = block.cell_range.row_numbers() if block.cell_range else []
    if not block.cells:
        names, *rows = block.text_rows
        return _Table(
            names, rows, range(1, len(rows) + 1), numbers * (len(numbers) == len(rows)), 0
        )
    cells = marked_cells(block)
    given = table_rows(cells)
    count = next((n for n, row in enumerate(given) if not all(c.header for c in row)), len(given))
    grid = filled_grid(cells)
    names = column_names((cell for row in given[:count] for cell in row), len(grid[0]))
    kept = [n for n in range(count, len(given)) if any(grid[n])]
    repeated = len(given) - len(numbers)
    is_located = 0 <= repeated <= count
    own = [numbers[n - repeated] for n in kept] if is_located else []
    return _Table(
        names, [grid[n] for n in kept], kept, own, numbers[0] if numbers and not repeated else 0
    )


def _rows(place: CellRange | None, table: _Table, start: int, end: int) -> CellRange | None:
    if not (place and table.numbers):
        return place
    return place.rows((not start and table.top) or table.numbers[start], table.numbers[end - 1])


def _header_place(entry: OutlineEntry, table: _Table) -> Place:
    cells = entry.block.cell_range
    if cells and table.numbers:
        above = [n for n in cells.row_numbers() if n < table.numbers[0]] if table.top else []
        cells = cells.rows(above[0], above[-1]) if above else replace(cells, cells="")
    return Place(0, entry.position, row=0, header=True, cells=cells)


def _row_places(
    entry: OutlineEntry, table: _Table, lines: list[str], start: int, end: int
) -> Iterator[Place]:
    """Yields one place for each run of rows that follow each other in the sheet."""
    numbers, indices, done = table.numbers, table.indices, 0
    for n in range(start, end):
        follows = n > start and numbers and numbers[n] - numbers[n - 1] == 1
        if not (follows and indices[n] - indices[n - 1] == 1):
            cells = entry.block.cell_range
            own = cells.rows(numbers[n], numbers[n]) if cells and numbers else cells
            yield Place(done, entry.position, row=indices[n], cells=own)
        done += len(lines[n]) + 1
