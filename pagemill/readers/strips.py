"""Cuts a very long image, such as a till roll or a whole web page, where nothing is written."""

from collections.abc import Iterator
from itertools import pairwise

from PIL import Image, ImageFilter

LONG = 2  # length over width; anything shorter is a page, and is shrunk as a whole
SEARCHED = 0.25  # of a strip, at its end, in which the emptiest row is looked for
CLEARANCE = 4  # rows on either side of a cut that should be empty too

Corners = tuple[int, int, int, int]


def strips(image: Image.Image, max_side: int) -> list[Corners]:
    """Its parts in order, which a model's `max_side` shrinks no more than their width needs."""
    width, height = image.size
    if height > max(LONG * width, max_side):
        return [(0, top, width, end) for top, end in pairwise(_cuts(image, max_side))]
    # Cutting across the lines spoils their order, so a wide image is rather shrunk by half.
    if width > LONG * max(height, max_side):
        upright = image.transpose(Image.Transpose.TRANSPOSE)
        return [(left, 0, end, height) for left, end in pairwise(_cuts(upright, max_side))]
    return [(0, 0, width, height)]


def _cuts(image: Image.Image, max_side: int) -> Iterator[int]:
    length, top = max(max_side, image.width), 0
    yield top
    while image.height - top > length:
        start = top + round((1 - SEARCHED) * length)
        top = start + _emptiest_row(image.crop((0, start, image.width, top + length)))
        yield top
    yield image.height


def _emptiest_row(band: Image.Image) -> int:
    edges = band.convert("L").filter(ImageFilter.FIND_EDGES).convert("F")
    column = edges.resize((1, band.height), Image.Resampling.BOX)
    busy = memoryview(column.tobytes()).cast("f")
    rows = range(band.height - CLEARANCE - 1, CLEARANCE, -1)  # the last of equals
    return min(rows, key=lambda row: sum(busy[row - CLEARANCE : row + CLEARANCE]), default=0)
