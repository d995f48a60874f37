"""Where in its document a block stands."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct

BOX_DIGITS = 4  # a tenth of a point on an A4 page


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


class Page(Struct, frozen=True):
    number: int
    width: float  # points
    height: float
