"""A glance at the page without its text, which clears most text that stands on a picture."""

from functools import cached_property
from typing import Any

import pymupdf

from pagemill.formats.pdf.hiding.omitting import ALL_TEXT
from pagemill.formats.pdf.hiding.texts import Text

ZOOM = 0.5  # pixels a point
LARGEST = 2000.0  # points; a larger page is not worth a glance


class Grounds:
    def __init__(self, page: pymupdf.Page) -> None:
        self._page = page

    def differ_from(self, text: Text, contrast: float) -> bool:
        """Whether all that lies behind it does, by this much of full scale in red or in green."""
        if max(self._page.rect) > LARGEST or len(text.colours) != 1:
            return False
        (((red, green, _), alpha),) = text.colours
        x0, y0, x1, y1 = (max(0, int(edge * ZOOM)) for edge in text.box)
        area = self._pixels[y0 : y1 + 1, x0 : x1 + 1]
        least = 255 * contrast / alpha
        apart = (abs(area[..., 0] - 255 * red) > least) | (abs(area[..., 1] - 255 * green) > least)
        return bool(area.size and apart.all())

    @cached_property
    def _pixels(self) -> Any:
        from pagemill.formats.pdf.hiding.contrast import as_array  # late: it imports NumPy

        return as_array(ALL_TEXT.render(self._page, self._page.rect, ZOOM, pymupdf.csRGB))
