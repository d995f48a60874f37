"""Finds the boxes of a page that overlap another, without looking at them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pagemill.document import Box

CELLS = 24  # along each side of the page


class BoxIndex:
    def __init__(self, boxes: Iterable[Box], width: float, height: float) -> None:
        self._boxes = list(boxes)
        self._across, self._down = CELLS / max(width, 1), CELLS / max(height, 1)
        self._cells: dict[int, list[int]] = defaultdict(list)
        for position, box in enumerate(self._boxes):
            for cell in self._cells_of(box):
                self._cells[cell].append(position)

    def at(self, box: Box) -> list[int]:
        """The positions of those that overlap it, in order."""
        if not self._boxes:
            return []
        near = {n for cell in self._cells_of(box) for n in self._cells.get(cell, ())}
        x0, y0, x1, y1 = box
        return sorted(
            n
            for n in near
            if (b := self._boxes[n]).x0 < x1 and x0 < b.x1 and b.y0 < y1 and y0 < b.y1
        )

    def _cells_of(self, box: Box) -> Iterator[int]:
        left, right = _cell(box.x0 * self._across), _cell(box.x1 * self._across)
        top, bottom = _cell(box.y0 * self._down), _cell(box.y1 * self._down)
        for row in range(top, bottom + 1):
            yield from range(row * CELLS + left, row * CELLS + right + 1)


def _cell(place: float) -> int:
    return CELLS - 1 if place >= CELLS else int(place) if place > 0 else 0
