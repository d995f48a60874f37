"""Geometry of the boxes on a page: bounds, overlaps, clusters and a spatial index."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Protocol, TypeVar

from pagemill.document import Box

CELLS = 24  # along each side of the page
MOST_LARGE = 16

T = TypeVar("T")


class Bounded(Protocol):
    @property
    def x0(self) -> float: ...
    @property
    def y0(self) -> float: ...
    @property
    def x1(self) -> float: ...
    @property
    def y1(self) -> float: ...


def bounds(things: Sequence[Bounded]) -> Box:
    return Box(
        min([thing.x0 for thing in things]),
        min([thing.y0 for thing in things]),
        max([thing.x1 for thing in things]),
        max([thing.y1 for thing in things]),
    )


def grown(box: Box, across: float, down: float) -> Box:
    return Box(box.x0 - across, box.y0 - down, box.x1 + across, box.y1 + down)


def intersection(a: Box, b: Box) -> Box:
    """The box that both cover, which has no area if they lie apart."""
    x0, y0 = max(a.x0, b.x0), max(a.y0, b.y0)
    return Box(x0, y0, max(x0, min(a.x1, b.x1)), max(y0, min(a.y1, b.y1)))


def holds(box: Bounded, thing: Bounded) -> bool:
    """Whether the thing's centre lies in the box."""
    return (
        box.y0 <= (thing.y0 + thing.y1) / 2 <= box.y1
        and box.x0 <= (thing.x0 + thing.x1) / 2 <= box.x1
    )


def shared_width(a: Bounded, b: Bounded) -> float:
    """The width that both cover, which is negative if one lies beside the other."""
    return min(a.x1, b.x1) - max(a.x0, b.x0)


def touch(a: Bounded, b: Bounded, slack: float) -> bool:
    return (
        a.y0 - slack <= b.y1
        and b.y0 - slack <= a.y1
        and a.x0 - slack <= b.x1
        and b.x0 - slack <= a.x1
    )


def chains(things: Iterable[T], adjoin: Callable[[T, T], bool]) -> list[list[T]]:
    """Splits a sequence wherever a thing does not adjoin the one before it."""
    found: list[list[T]] = []
    for thing in things:
        if not (found and adjoin(found[-1][-1], thing)):
            found.append([])
        found[-1].append(thing)
    return found


def clusters(boxes: Iterable[Box], slack: float) -> list[list[Box]]:
    """Groups of boxes whose outlines touch."""
    done: list[list[Box]] = []
    active: list[tuple[Box, list[Box]]] = []
    for box in sorted(boxes, key=attrgetter("y0")):
        outline, members, apart = box, [box], []
        for other, others in active:
            if touch(box, other, slack):
                outline = bounds((outline, other))
                others += members
                members = others
            elif other.y1 + slack < box.y0:
                done.append(others)
            else:
                apart.append((other, others))
        active = [*apart, (outline, members)]
    return done + [members for _, members in active]


class BoxIndex:
    def __init__(self, boxes: Iterable[Box], width: float, height: float) -> None:
        self._boxes = list(boxes)
        self._across, self._down = CELLS / max(width, 1), CELLS / max(height, 1)
        self._cells: dict[int, list[int]] = defaultdict(list)
        self._large: list[int] = []  # such as a page's background: cheaper to test than to enter
        for position, box in enumerate(self._boxes):
            if len(self._large) < MOST_LARGE and box.area > width * height / 8:
                self._large.append(position)
                continue
            for cell in self._cells_of(box):
                self._cells[cell].append(position)

    def at(self, box: Box) -> list[int]:
        """The positions, in order, of the indexed boxes that overlap `box`."""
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
