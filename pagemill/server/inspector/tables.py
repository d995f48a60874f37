"""Gives a table as cells and numbered rows, and finds the rows that a chunk holds."""

import re
from functools import cached_property
from itertools import takewhile

from msgspec.structs import replace

from pagemill.chunking.chunker import Chunk
from pagemill.chunking.tables import table_lines
from pagemill.document import Block, Cell, Kind, table_rows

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
        return " ".join(cell.text for cell in self._rows[row])

    def rows_in(self, chunk: Chunk) -> list[int]:
        """Without the header, which every chunk repeats."""
        if self.numbers and (cited := _CITED_ROWS.search(chunk.location)):
            top, bottom = int(cited[1]), int(cited[2] or cited[1])
            rows = [row for row, number in self.numbers.items() if top <= number <= bottom]
        else:
            lines = set(chunk.text.split("\n"))
            rows = sorted(row for line in lines for row in self._rows_by_line.get(line, ()))
        return [row for row in rows if row >= self._header_rows]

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
    def _rows_by_line(self) -> dict[str, list[int]]:
        filled = (n for n, row in enumerate(self._rows) if any(cell.text for cell in row))
        found: dict[str, list[int]] = {}
        for row, own in zip(filled, table_lines(self._block).rows, strict=False):
            found.setdefault(own.line, []).append(row)
        return found


def _is_header(row: list[Cell]) -> bool:
    return all(cell.header for cell in row)
