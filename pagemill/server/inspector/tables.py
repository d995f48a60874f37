"""Gives a table as cells and numbered rows, and finds the rows that a chunk holds."""

import re
from functools import cached_property
from itertools import takewhile

from msgspec.structs import replace

from pagemill.chunking.chunker import Chunk
from pagemill.chunking.places import boxes_of, decoded
from pagemill.chunking.tables import BAR, TableLine, table_lines
from pagemill.document import Block, Cell, Kind, PageBox, table_rows
from pagemill.document.blocks import CELL_GAP

_CITED_ROWS = re.compile(r"(?:^|!)[A-Z]+(\d+)(?::[A-Z]+(\d+))?$")


def is_table(block: Block) -> bool:
    return bool(block.cells or (block.kind is Kind.TABLE and block.cell_range))


class Table:
    """Rows are counted from 0, as in the block's cells."""

    def __init__(self, block: Block) -> None:
        cells = block.cells or tuple(
            Cell(y, x, text, header=not y)
            for y, row in enumerate(block.text_rows)
            for x, text in enumerate(row)
            if y or any(row)
        )
        self._block = replace(block, cells=cells)
        self._rows = table_rows(cells)
        self._header_rows = sum(1 for _ in takewhile(_is_header, self._rows[:-1]))
        own = block.cell_range.row_numbers() if block.cell_range else []
        repeated = len(self._rows) - len(own)  # a header that is said again has no numbers
        self.numbers = dict(enumerate(own, repeated)) if 0 <= repeated <= self._header_rows else {}

    def text_of(self, row: int) -> str:
        return CELL_GAP.join(cell.text for cell in self._rows[row])

    def rows_in(self, chunk: Chunk, position: int) -> list[int]:
        """Without the header, which every chunk repeats. `position` is the table's."""
        if places := decoded(chunk.places):
            ends = [*(place.start for place in places[1:]), len(chunk.text)]
            return [
                place.row + line
                for place, end in zip(places, ends, strict=True)
                if place.block == position and place.row is not None and not place.header
                for line in range(chunk.text[place.start : end].rstrip().count("\n") + 1)
            ]
        if self.numbers and (cited := _CITED_ROWS.search(chunk.location)):
            top, bottom = int(cited[1]), int(cited[2] or cited[1])
            rows = [row for row, number in self.numbers.items() if top <= number <= bottom]
        else:
            held = set(map(_values, chunk.text.split("\n")))
            rows = [row for row, own in self._lines.items() if _values(own.line) in held]
        return [row for row in rows if row >= self._header_rows]

    def header_from(self, row: int) -> range:
        """The rows from this one to the body. A chunk holds their names as one line."""
        return range(row, max(row + 1, self._header_rows, min(self._lines, default=0)))

    def boxes_of(self, row: int) -> tuple[PageBox, ...]:
        return boxes_of([self._lines[row].place]) if row in self._lines else ()

    def rows_on(self, page: int) -> range | None:
        """Returns None if the table has one page, or the page of its rows is not known."""
        if len({box.page for box in self._block.boxes}) < 2:
            return None
        own = [row for row in self._lines if any(box.page == page for box in self.boxes_of(row))]
        if not own:
            return None
        is_first = page == self._block.page
        return range(0 if is_first else own[0], own[-1] + 1)

    def cut(self, rows: range | None) -> tuple[Block, list[int]]:
        """Returns a block of these rows under the header, and which row each of its own is."""
        if rows is None:
            return replace(self._block, text=""), list(range(len(self._rows)))
        head = range(self._header_rows if self._header_rows <= rows.start else 0)
        cells: dict[int, Cell] = {}
        for index, cell in enumerate(self._block.cells):
            for part, offset in ((head, 0), (rows, len(head) - rows.start)):
                top, end = max(cell.row, part.start), min(cell.row + cell.row_span, part.stop)
                if top < end:
                    cells[index] = replace(cell, row=top + offset, row_span=end - top)
        new = {index: n for n, index in enumerate(cells)}
        spans = tuple(replace(s, cell=new[s.cell]) for s in self._block.spans if s.cell in new)
        block = replace(self._block, text="", cells=tuple(cells.values()), spans=spans)
        return block, [*head, *rows]

    @cached_property
    def _lines(self) -> dict[int, TableLine]:
        """The rows of the body that have text, as chunks hold them."""
        lines = table_lines(self._block).rows
        return {o.place.row: o for o in lines if o.place.row is not None and not o.place.header}


def _values(line: str) -> tuple[str, ...]:
    """What all formats write alike of a row: they differ in spaces, and in merged cells."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, line.split(BAR)))))


def _is_header(row: list[Cell]) -> bool:
    return all(cell.header for cell in row)
