"""Crops, turns and scales a picture without a copy of all its pixels, and cuts a long one."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress, pairwise
from typing import cast

from PIL import Image, ImageChops, ImageFilter

from pagemill.document import WHOLE_PAGE, Box

BAND_PIXELS = 4_000_000  # converted at a time
LANCZOS_REACH = 3  # pixels of the result, to each side, whose source a pixel is made from
LIGHT_INK = 200  # of 255: above it, what is drawn on a transparent background needs a dark one
MID_GREY = (140, 140, 140)  # a background that both white and black ink show on

Corners = tuple[int, int, int, int]
Turn = tuple[bool, bool, bool]  # the axes are swapped, then it is flipped across, then down
UPRIGHT = (False, False, False)

_STEPS = Image.Transpose.TRANSPOSE, Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM

LONG = 2  # length over width; anything shorter is a page, and is shrunk as a whole
SEARCHED = 0.25  # of a strip, at its end, in which the emptiest row is looked for
CLEARANCE = 4  # rows on either side of a cut that should be empty too


class ImageView:
    def __init__(self, image: Image.Image, crop: Box = WHOLE_PAGE, turn: Turn = UPRIGHT) -> None:
        self._image, self._turn = image, turn
        x0, y0, x1, y1 = (round(e * side) for e, side in zip(crop, image.size * 2, strict=True))
        self._corners = x0, y0, x1, y1
        self.size = (y1 - y0, x1 - x0) if turn[0] else (x1 - x0, y1 - y0)

    def part(self, corners: Corners, size: tuple[int, int]) -> Image.Image:
        """A part, opaque and of this size; in one band if it is grey, as most scans are."""
        image = self._resized(self._stored(corners), size[::-1] if self._turn[0] else size)
        return turned(image, self._turn)

    def _stored(self, corners: Corners) -> Corners:
        (x0, y0, x1, y1), (width, height) = corners, self.size
        swapped, across, down = self._turn
        x0, x1 = (width - x1, width - x0) if across else (x0, x1)
        y0, y1 = (height - y1, height - y0) if down else (y0, y1)
        x0, y0, x1, y1 = (y0, x0, y1, x1) if swapped else (x0, y0, x1, y1)
        left, top = self._corners[:2]
        return left + x0, top + y0, left + x1, top + y1

    def _resized(self, corners: Corners, size: tuple[int, int]) -> Image.Image:
        x0, y0, x1, y1 = corners
        scale = (y1 - y0) / size[1]
        reach = 0 if scale == 1 else LANCZOS_REACH * max(1, scale)
        rows = max(1, round(BAND_PIXELS / (x1 - x0) / scale))
        whole = Image.new("L", size)
        for first in range(0, size[1], rows):
            count = min(rows, size[1] - first)
            start, end = y0 + first * scale, min(y1, y0 + (first + count) * scale)
            top, bottom = max(y0, math.floor(start - reach)), min(y1, math.ceil(end + reach))
            band = _grey_if_so(self._opaque(self._image.crop((x0, top, x1, bottom))))
            own = (0, start - top, band.width, end - top)
            whole = whole.convert("RGB") if (whole.mode, band.mode) == ("L", "RGB") else whole
            whole.paste(band.resize((size[0], count), Image.Resampling.LANCZOS, own), (0, first))
        return whole

    def _opaque(self, band: Image.Image) -> Image.Image:
        if band.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip to white
            scale = 255 / self._brightest
            return band.convert("I").point(lambda value: value * scale + 0.5).convert("L")
        if not band.has_transparency_data:
            return band.convert("L" if band.mode in ("1", "L") else "RGB")
        background = Image.new("RGBA", band.size, self._background)
        return Image.alpha_composite(background, band.convert("RGBA")).convert("RGB")

    def _bands(self, mode: str) -> Iterator[Image.Image]:
        x0, y0, x1, y1 = self._corners
        rows = max(1, BAND_PIXELS // (x1 - x0))
        for top in range(y0, y1, rows):
            yield self._image.crop((x0, top, x1, min(y1, top + rows))).convert(mode)

    @cached_property
    def _brightest(self) -> int:
        return max(255, *(cast(int, band.getextrema()[1]) for band in self._bands("I")))

    @cached_property
    def _background(self) -> str | tuple[int, int, int]:
        light = dark = 0
        for band in self._bands("RGBA"):
            ink = band.convert("L").histogram(mask=band.getchannel("A"))
            light, dark = light + sum(ink[LIGHT_INK:]), dark + sum(ink[:LIGHT_INK])
        return "white" if dark >= light else (MID_GREY if dark else "black")


def turned(image: Image.Image, turn: Turn) -> Image.Image:
    for step in compress(_STEPS, turn):
        image = image.transpose(step)
    return image


def _grey_if_so(image: Image.Image) -> Image.Image:
    first, *others = image.split()
    return image if any(ImageChops.difference(first, o).getbbox() for o in others) else first


def strips(image: ImageView, max_side: int, stretch: float = 1) -> list[Corners]:
    """Cuts a very long image at blank rows, so that `max_side` shrinks only as its width needs.

    `stretch` is a pixel's height over its width.
    """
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
