"""Renders parts of a page: small, to see what they hold, or as a model wants them."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import PageFrame
from pagemill.formats.reader import ReadOptions
from pagemill.layout.print_detection import (
    CONTRAST,
    PREVIEW_DPI,
    PREVIEW_SIDE,
    ink_of,
    is_print,
    lacks_background,
)

FIGURE_DPI, FIGURE_SIDE = 150, 2000
CLOSE_DPI = 200
WRITTEN_ROWS = 5
PLAIN = 0.5  # of the pixels around a few letters
SPECKS = 20  # pixels of ink; a full stop and some dust
UNKNOWN = 0.1  # of the ink
ROW_STEP = 8  # so many rows of a picture for each one in its sample
SAMPLED_AREA = 0.1  # of the page; a smaller picture costs little more than its sample
RED = 0.6  # of a seal's ink


class Appearance(Enum):
    BLANK = auto()
    PRINT = auto()
    OTHER = auto()


class RegionRenderer:
    """Renders boxes that are given as fractions of the page as displayed."""

    def __init__(self, frame: PageFrame, options: ReadOptions) -> None:
        self._page, self._visibility = frame.page, frame.visibility
        self._options = options

    def appearance(self, box: Box, *, bare: bool = False, known: Sequence[Box] = ()) -> Appearance:
        """What a box shows. It is blank too if nearly all its ink lies under the `known` text."""
        if box.area > SAMPLED_AREA and self._has_jpeg:
            sample = self._render(box, PREVIEW_DPI, PREVIEW_SIDE, bare, pymupdf.csGRAY, ROW_STEP)
            if lacks_background(sample.samples):
                return Appearance.OTHER
        grey = self._render(box, PREVIEW_DPI, PREVIEW_SIDE, bare, pymupdf.csGRAY)
        pixels, width = grey.samples, grey.stride
        if not pixels:
            return Appearance.BLANK
        ink = ink_of(pixels)
        if ink.count(1) < SPECKS:
            ink = self._coloured_ink(box, bare)
        if ink.count(1) < SPECKS:
            return Appearance.BLANK
        if known and _share_outside(ink, width, box, known) < UNKNOWN:
            return Appearance.BLANK
        return Appearance.PRINT if is_print(ink, width) else Appearance.OTHER

    def _coloured_ink(self, box: Box, bare: bool) -> bytes:
        """Red on green shows nothing in grey."""
        from PIL import Image

        from pagemill.layout.grey import to_grey

        pixmap = self._render(box, PREVIEW_DPI, PREVIEW_SIDE, bare, pymupdf.csRGB)
        image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
        return ink_of(to_grey(image).tobytes())

    @cached_property
    def _has_jpeg(self) -> bool:
        """Whether the page is likely to show a photograph."""
        return any("DCTDecode" in image for image in self._page.get_images())

    def has_writing(self, box: Box, strokes: int) -> bool:
        """Whether a box holds a few letters: rows of so many strokes on a plain background."""
        grey = self._render(box, CLOSE_DPI, PREVIEW_SIDE, True, pymupdf.csGRAY)
        if not (pixels := grey.samples):
            return False
        ink, width = ink_of(pixels), grey.stride
        rows = [ink.count(b"\0\1", start, start + width) for start in range(0, len(ink), width)]
        written = sum(count >= strokes for count in rows) >= WRITTEN_ROWS
        return written and ink.count(0) > PLAIN * len(ink)

    def is_red(self, box: Box) -> bool:
        pixels = self._render(box, 72, 200, True, pymupdf.csRGB).samples
        ink = [(r, g) for r, g in zip(pixels[::3], pixels[1::3], strict=True) if g < 200]
        return sum(r - g > CONTRAST for r, g in ink) > RED * len(ink) > 0

    def figure(self, box: Box) -> bytes:
        return bytes(self._render(box, FIGURE_DPI, FIGURE_SIDE, False, pymupdf.csRGB).tobytes())

    def for_model(self, box: Box, *, bare: bool = False) -> bytes | None:
        # Imported late: most documents render nothing, and `parse` should start quickly.
        from PIL import Image

        from pagemill.formats.image.reader import encode_for_model

        pixmap = self._render(box, self._options.dpi, self._options.max_side, bare, pymupdf.csRGB)
        image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
        return encode_for_model(image, self._options) if pixmap.samples_mv else None

    def _render(
        self,
        box: Box,
        dpi: int,
        side: int,
        bare: bool,
        colours: pymupdf.Colorspace,
        row_step: int = 1,
    ) -> pymupdf.Pixmap:
        page = self._page
        clip = pymupdf.Rect(box) * pymupdf.Matrix(page.rect.width, page.rect.height)
        allowed = (self._options.limits.megapixels * 1e6 / max(1, clip.get_area())) ** 0.5
        zoom = min(dpi / 72, side / max(1, clip.width, clip.height), allowed)
        # With its text, a stamp's words would come twice. What covers the scan stays.
        content_filter = self._visibility.bare if bare else self._visibility.content_filter
        return content_filter.render(page, clip, zoom, colours, row_step=row_step)


def _share_outside(ink: bytes, width: int, frame: Box, boxes: Sequence[Box]) -> float:
    rest, height = bytearray(ink), len(ink) // width
    for box in boxes:
        shifted = box.x0 - frame.x0, box.y0 - frame.y0, box.x1 - frame.x0, box.y1 - frame.y0
        x0, y0, x1, y1 = Box.on_page(shifted, frame.width, frame.height)
        start, end = round(x0 * width), round(x1 * width)
        for row in range(round(y0 * height), round(y1 * height)):
            rest[row * width + start : row * width + end] = bytes(end - start)
    return rest.count(1) / ink.count(1)
