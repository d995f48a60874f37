"""Finds the boxes of a page that overlap another, without looking at them all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pagemill.document import Box

CELLS = 24  # along each side of the page
MOST_LARGE = 16


class BoxIndex:
    def __init__(self, boxes: Iterable[Box], width: float, height: float) -> None:
        self._boxes = list(boxes)
        self._across, self._down = CELLS / max(width, 1), CELLS / max(height, 1)
        self._cells: dict[int, list[int]] = defaultdict(list)
        self._large: list[int] = []  # such as a page's ground: cheaper to test than to enter
        for position, box in enumerate(self._boxes):
            if len(self._large) < MOST_LARGE and box.area > width * height / 8:
                self._large.append(position)
                continue
            for cell in self._cells_of(box):
                self._cells[cell].append(position)

    def at(self, box: Box) -> list[int]:
        """The positions of those that overlap it, in order."""
        if not self._boxes:
            return []
        near = set(self._large)
        for cell in self._cells_of(box) if self._cells else ():
            near.update(self._cells.get(cell, ()))
        x0, y0, x1, y1 = box
        return sorted(
            n
            for n in near
            if (b := self._boxes[n]).x0 < x1 and x0 < b.x1 and b.y0 < y1 and y0 < b.y1
        )

    def _cells_of(self, box: Box) -> Sequence[int]:
        left, right = _cell(box.x0 * self._across), _cell(box.x1 * self._across)
        top, bottom = _cell(box.y0 * self._down), _cell(box.y1 * self._down)
        if top == bottom:
            return range(top * CELLS + left, top * CELLS + right + 1)
        return [row * CELLS + n for row in range(top, bottom + 1) for n in range(left, right + 1)]


def _cell(place: float) -> int:
    return CELLS - 1 if place >= CELLS else int(place) if place > 0 else 0
