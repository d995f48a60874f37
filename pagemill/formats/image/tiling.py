"""Cuts a very long image, such as a till roll or a whole web page, where nothing is written."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from PIL import Image, ImageFilter

from pagemill.formats.image.view import Corners, Shown

LONG = 2  # length over width; anything shorter is a page, and is shrunk as a whole
SEARCHED = 0.25  # of a strip, at its end, in which the emptiest row is looked for
CLEARANCE = 4  # rows on either side of a cut that should be empty too


def strips(image: Shown, max_side: int, stretch: float = 1) -> list[Corners]:
    """Its parts in order, which a model's `max_side` shrinks no more than their width needs.
    `stretch` is a pixel's height over its width."""
    width, height = image.size

    def rows(start: int, end: int) -> Image.Image:
        return image.part((0, start, width, end), (min(width, max_side), end - start))

    def columns(start: int, end: int) -> Image.Image:
        band = image.part((start, 0, end, height), (end - start, min(height, max_side)))
        return band.transpose(Image.Transpose.TRANSPOSE)

    if height * stretch > max(LONG * width, max_side):
        cuts = _cuts(rows, height, int(max(max_side, width) / stretch))
        return [(0, top, width, end) for top, end in pairwise(cuts)]
    # Cutting across the lines spoils their order, so a wide image is rather shrunk by half.
    if width > LONG * (length := max(round(height * stretch), max_side)):
        return [(left, 0, end, height) for left, end in pairwise(_cuts(columns, width, length))]
    return [(0, 0, width, height)]


def _cuts(band: Callable[[int, int], Image.Image], whole: int, length: int) -> Iterator[int]:
    top = 0
    yield top
    while whole - top > length:
        start = top + round((1 - SEARCHED) * length)
        top = start + _emptiest_row(band(start, top + length))
        yield top
    yield whole


def _emptiest_row(band: Image.Image) -> int:
    edges = band.convert("L").filter(ImageFilter.FIND_EDGES).convert("F")
    column = edges.resize((1, band.height), Image.Resampling.BOX)
    busy = memoryview(column.tobytes()).cast("f")
    rows = range(band.height - CLEARANCE - 1, CLEARANCE, -1)  # the last of equals
    return min(rows, key=lambda row: sum(busy[row - CLEARANCE : row + CLEARANCE]), default=0)
