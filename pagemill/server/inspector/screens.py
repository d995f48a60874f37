"""Divides a text or a workbook, which has no pages, into screens that a browser can draw."""

from collections.abc import Iterator
from typing import NamedTuple

from pagemill.document import Block, Document, Kind, PartKind
from pagemill.document.blocks import CELL_GAP

SCREEN_CHARACTERS = 100_000
BLOCK_CHARACTERS, CELL_CHARACTERS = 50, 25  # what the elements of each count as, beside its text


class Piece(NamedTuple):
    position: int  # of the block
    rows: range | None = None  # of a table that is too long for one screen


class Screen(NamedTuple):
    page: int  # its sheet, or 1
    pieces: list[Piece]


def screens_of(document: Document) -> list[Screen]:
    """Returns none for a document of pages or slides."""
    if document.part_kind not in (PartKind.FLOW, PartKind.SHEET):
        return []
    by_page = {page.number: [Screen(page.number, [])] for page in document.pages}
    filled = dict.fromkeys(by_page, 0)
    for position, block in enumerate(document.blocks):
        page = block.page
        own = by_page.setdefault(page, [Screen(page, [])])
        for rows, size in _cut(block):
            if filled.setdefault(page, 0) >= SCREEN_CHARACTERS:
                own.append(Screen(page, []))
                filled[page] = 0
            own[-1].pieces.append(Piece(position, rows))
            filled[page] += size
    return [screen for page in sorted(by_page) for screen in by_page[page]]


def _cut(block: Block) -> Iterator[tuple[range | None, int]]:
    """Yields the rows and the size of each piece."""
    if block.cells:
        rows, cells = max(cell.row for cell in block.cells) + 1, len(block.cells)
    elif block.kind is Kind.TABLE and block.cell_range:
        rows = block.text.count("\n") + 1
        cells = rows + block.text.count(CELL_GAP)
    else:
        rows, cells = 1, 0
    size = len(block.text) + BLOCK_CHARACTERS + CELL_CHARACTERS * cells
    count = min(rows, size // SCREEN_CHARACTERS)
    if count < 2:
        yield None, size
        return
    for n in range(count):
        yield range(rows * n // count, rows * (n + 1) // count), size // count
