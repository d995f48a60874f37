"""Where in its document a block stands: in boxes on pages, in a range of cells, or neither."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

BOX_DIGITS = 4  # a tenth of a point on an A4 page

_A1_RANGE = re.compile(r"([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?")
_BARE_SHEET_NAME = re.compile(r"(?!(?i:[a-z]{1,3})\d+\Z)[^\W\d]\w*")  # not one like a cell's


class PartKind(StrEnum):
    """What a document is divided into."""

    PAGE = "page"
    SLIDE = "slide"
    SHEET = "sheet"
    FLOW = "flow"  # stretches of a text that has no pages; they count as one page


class Box(NamedTuple):
    """A rectangle, in fractions of the page as displayed, from the top left."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def on_page(cls, corners: Iterable[float], width: float, height: float) -> Self:
        x0, y0, x1, y1 = corners
        fractions = (x0 / width, y0 / height, x1 / width, y1 / height)
        return cls(*[round(min(1.0, max(0.0, part)), BOX_DIGITS) for part in fractions])

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> Self:
        x0, y0, x1, y1 = zip(*boxes, strict=True)
        return cls(min(x0), min(y0), max(x1), max(y1))

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    def overlap(self, other: "Box") -> float:
        """The area that both cover."""
        width = min(self.x1, other.x1) - max(self.x0, other.x0)
        height = min(self.y1, other.y1) - max(self.y0, other.y0)
        return max(0.0, width) * max(0.0, height)

    def inside(self, frame: "Box") -> "Box":
        """Converts fractions of `frame` to fractions of the page that holds the frame."""
        xs = [frame.x0 + x * frame.width for x in (self.x0, self.x1)]
        ys = [frame.y0 + y * frame.height for y in (self.y0, self.y1)]
        return Box.on_page((xs[0], ys[0], xs[1], ys[1]), 1, 1)


WHOLE_PAGE = Box(0.0, 0.0, 1.0, 1.0)


class PageBox(Struct, frozen=True):
    page: int
    box: Box


class CellRange(Struct, frozen=True):
    """Cells of one sheet.

    A table's last row is the last of its range. Rows that the range lacks are a repeated header.
    """

    sheet: int  # from 1
    sheet_name: str
    # As `A2:F40` or `B3`; as `A2:F9,A12:F40` for a table that leaves out hidden or empty rows; and
    # empty for the sheet as a whole, as for its title.
    cells: str = ""

    @property
    def top(self) -> int:
        """The first row, or 0 for the sheet as a whole."""
        return next((top for _, top, _, _ in self._areas()), 0)

    def row_numbers(self) -> list[int]:
        return [row for _, top, _, bottom in self._areas() for row in range(top, bottom + 1)]

    def rows(self, top: int, bottom: int) -> Self:
        """Returns its columns in these rows of the sheet."""
        left, _, right, _ = next(self._areas())
        return self._between(left, top, right, bottom)

    def around(self, others: Iterable["CellRange"]) -> Self:
        """Widens it to hold other ranges of its sheet."""
        ranges: list[CellRange] = [self, *others]
        edges = [area for each in ranges for area in each._areas()]
        if not edges:
            return self
        lefts, tops, rights, bottoms = zip(*edges, strict=True)
        columns = sorted({*lefts, *rights}, key=lambda letters: (len(letters), letters))
        return self._between(columns[0], min(tops), columns[-1], max(bottoms))

    @property
    def reference(self) -> str:
        """The range as a formula names it: `Costs!A2:F40`, `'Q1 costs'!B3`."""
        name = self.sheet_name
        if not name:  # as in CSV
            return self.cells
        if self.cells and not _BARE_SHEET_NAME.fullmatch(name):
            name = "'" + name.replace("'", "''") + "'"
        return f"{name}!{self.cells}" if self.cells else name

    def _areas(self) -> Iterator[tuple[str, int, str, int]]:
        for found in _A1_RANGE.finditer(self.cells):
            yield found[1], int(found[2]), found[3] or found[1], int(found[4] or found[2])

    def _between(self, left: str, top: int, right: str, bottom: int) -> Self:
        corners = dict.fromkeys([f"{left}{top}", f"{right}{bottom}"])
        return replace(self, cells=":".join(corners))


class Page(Struct, frozen=True):
    number: int
    width: float  # points
    height: float


def page_location(kind: PartKind | None, first: int, last: int) -> str:
    """Returns how a person cites these pages or slides."""
    numbers = str(first) if first == last else f"{first}–{last}"
    if kind is PartKind.SLIDE:
        return f"slide {numbers}" if first == last else f"slides {numbers}"
    return f"p. {numbers}"
