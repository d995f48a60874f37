"""Renders parts of a page: small for a glance at what they hold, or as a model wants them."""

from collections.abc import Sequence
from enum import Enum, auto

import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.frame import Frame
from pagemill.formats.reader import ReadOptions
from pagemill.layout.page.glance import CONTRAST, GLANCE_DPI, GLANCE_SIDE, ink_of, is_print

FIGURE_DPI, FIGURE_SIDE = 150, 2000
CLOSE_DPI = 200
WRITTEN_ROWS = 5
PLAIN = 0.5  # of the pixels around a few letters
SPECKS = 20  # pixels of ink; a full stop and some dust
UNKNOWN = 0.1  # of the ink
RED = 0.6  # of a seal's ink


class Look(Enum):
    BLANK = auto()
    PRINT = auto()
    OTHER = auto()


class Canvas:
    """Boxes are fractions of the page as displayed."""

    def __init__(self, frame: Frame, options: ReadOptions) -> None:
        self._page, self._sight = frame.page, frame.sight
        self._options = options

    def look(self, box: Box, *, bare: bool = False, known: Sequence[Box] = ()) -> Look:
        """Blank too if nearly all its ink lies under the `known` text."""
        grey = self._render(box, GLANCE_DPI, GLANCE_SIDE, bare, pymupdf.csGRAY)
        pixels, width = grey.samples, grey.stride
        if not pixels:
            return Look.BLANK
        ink = ink_of(pixels)
        if ink.count(1) < SPECKS:
            return Look.BLANK
        if known and _share_outside(ink, width, box, known) < UNKNOWN:
            return Look.BLANK
        return Look.PRINT if is_print(ink, width) else Look.OTHER

    def has_writing(self, box: Box, strokes: int) -> bool:
        """For too few letters to look like print: marks on a plain ground, so many in a row."""
        grey = self._render(box, CLOSE_DPI, GLANCE_SIDE, True, pymupdf.csGRAY)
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
        self, box: Box, dpi: int, side: int, bare: bool, colours: pymupdf.Colorspace
    ) -> pymupdf.Pixmap:
        page = self._page
        clip = pymupdf.Rect(box) * pymupdf.Matrix(page.rect.width, page.rect.height)
        allowed = (self._options.limits.megapixels * 1e6 / max(1, clip.get_area())) ** 0.5
        zoom = min(dpi / 72, side / max(1, clip.width, clip.height), allowed)
        # With its text, a stamp's words would come twice. What covers the scan stays.
        omission = self._sight.bare if bare else self._sight.omission
        if any(omission):
            return omission.render(page, clip, zoom, colours)
        return page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), clip=clip, colorspace=colours)


def _share_outside(ink: bytes, width: int, frame: Box, boxes: Sequence[Box]) -> float:
    rest, height = bytearray(ink), len(ink) // width
    for box in boxes:
        shifted = box.x0 - frame.x0, box.y0 - frame.y0, box.x1 - frame.x0, box.y1 - frame.y0
        x0, y0, x1, y1 = Box.on_page(shifted, frame.width, frame.height)
        start, end = round(x0 * width), round(x1 * width)
        for row in range(round(y0 * height), round(y1 * height)):
            rest[row * width + start : row * width + end] = bytes(end - start)
    return rest.count(1) / ink.count(1)
