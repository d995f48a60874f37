"""Places: which block, row, box or cells each stretch of a chunk's text came from."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Block, Box, CellRange, PageBox

QUOTED_CHARACTERS = 40


class Place(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Where the text from `start` to the next place is. Stored as an array: only add at the end."""

    start: int
    block: int
    boxes: tuple[tuple[int, Box], ...] = ()  # with their pages; several if it is not known which
    row: int | None = None  # of a table; each further line is the next row
    header: bool = False  # it names the table's columns
    heading: str | None = None  # in a text with no pages, unless it is the chunk's location
    cells: CellRange | None = None  # of its first line

    @classmethod
    def of(cls, block: int, boxes: Iterable[PageBox], row: int | None = None) -> Self:
        return cls(0, block, tuple([(each.page, each.box) for each in boxes]), row)

    def at(self, start: int) -> Self:
        return replace(self, start=start)

    def down(self, lines: int) -> Self:
        """Returns the place of the line that comes so many after its first."""
        if self.row is None or self.header or not lines:
            return self
        if not (self.cells and (top := self.cells.top)):
            return replace(self, row=self.row + lines)
        return replace(self, row=self.row + lines, cells=self.cells.rows(top + lines, top + lines))


def block_places(position: int, block: Block) -> tuple[Place, ...]:
    if block.box_starts:
        parts = zip(block.boxes, block.box_starts, strict=True)
        return tuple(Place.of(position, [box]).at(start) for box, start in parts)
    return (replace(Place.of(position, block.boxes), cells=block.cell_range),)


def shifted(places: Iterable[Place], by: int) -> list[Place]:
    return [place.at(place.start + by) for place in places]


def between(places: Sequence[Place], text: str, start: int, end: int) -> tuple[Place, ...]:
    """Returns the places of `text[start:end]`, counted from `start`."""
    first = next((place for place in reversed(places) if place.start <= start), places[0])
    if first.row is not None:
        first = first.down(text.count("\n", first.start, start))
    return first.at(0), *shifted((p for p in places if start < p.start < end), -start)


def compacted(places: Sequence[Place], text: str) -> list[Place]:
    """Leaves out each place that follows from the one before it."""
    kept = list(places[:1])
    for place in places[1:]:
        if kept[-1].down(text.count("\n", kept[-1].start, place.start)).at(place.start) != place:
            kept.append(place)
    return kept


def boxes_of(places: Iterable[Place]) -> tuple[PageBox, ...]:
    """Returns their boxes, with one for the rows that a table has on each page."""
    boxes: list[PageBox] = []
    parts = ((place, page, box) for place in places for page, box in place.boxes)
    for (_, page, is_row), own in groupby(
        parts, lambda p: (p[0].block, p[1], p[0].row is not None)
    ):
        found = [box for _, _, box in own]
        boxes += [PageBox(page, box) for box in ([Box.around(found)] if is_row else found)]
    return tuple(dict.fromkeys(boxes))


def opening_words(text: str) -> str:
    """Quotes as much as a person would type into a viewer's search box."""
    line = re.split(r"[\n|]", text.strip(" \n|").removeprefix("- "), maxsplit=1)[0].strip()
    if len(line) <= QUOTED_CHARACTERS:
        return f"“{line}”"
    return f"“{line[: QUOTED_CHARACTERS + 1].rsplit(maxsplit=1)[0][:QUOTED_CHARACTERS]}…”"


def encoded(places: Sequence[Place]) -> str:
    return msgspec.json.encode(places).decode()


def decoded(places: str | None) -> list[Place]:
    """A chunk that was stored before format 4 has none."""
    return msgspec.json.decode(places, type=list[Place]) if places else []
