"""A page's coordinates, in points, once it is turned so that its text runs across."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import pymupdf
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.recording import replay
from pagemill.formats.pdf.hidden_text.visibility import PageVisibility

# Ligatures are spelled out, and a glyph with no Unicode is U+FFFD, so that it shows.
TEXT = pymupdf.TEXT_CLIP | pymupdf.TEXT_PRESERVE_WHITESPACE
TEXT_AND_VECTORS = TEXT | pymupdf.TEXT_COLLECT_VECTORS | pymupdf.TEXT_LAZY_VECTORS
TEXT_AND_TAGS = TEXT | pymupdf.TEXT_COLLECT_STRUCTURE

Json = dict[str, Any]
RawWord = tuple[float, float, float, float, str]  # a word: its box and its text
_TAG, VECTOR = 2, 3  # MuPDF's types of block


class PageFrame:
    def __init__(self, page: pymupdf.Page, visibility: PageVisibility, angle: int = 0) -> None:
        """`angle` is clockwise from the page as displayed."""
        self.page, self.visibility, self.angle = page, visibility, angle
        turn = mupdf.fz_rotate(angle)
        turned = mupdf.fz_transform_rect(mupdf.fz_bound_page(page.this), turn)
        self.width: float = turned.x1 - turned.x0
        self.height: float = turned.y1 - turned.y0
        self.matrix = mupdf.fz_concat(turn, mupdf.fz_translate(-turned.x0, -turned.y0))
        self._is_stored = not angle and not page.rotation

    @cached_property
    def _from_displayed(self) -> pymupdf.Matrix:
        return pymupdf.Matrix(self.matrix)

    @cached_property
    def _from_stored(self) -> pymupdf.Matrix:
        return pymupdf.Matrix(self.page.rotation_matrix * self._from_displayed)

    def text_page(self, flags: int) -> pymupdf.TextPage:
        """The visible text of the page's own content, without its fields and annotations."""
        text = mupdf.FzStextPage(mupdf.FzRect(0, 0, self.width, self.height))
        device = mupdf.fz_new_stext_device(text, mupdf.FzStextOptions(flags))
        with self.visibility.content_filter.before(device) as filtered:
            replay(self.page, filtered, self.matrix)
        return pymupdf.TextPage(text)

    def place(self, corners: Iterable[float]) -> Box:
        """Converts a box from PyMuPDF's coordinates, which ignore /Rotate, to the frame."""
        if self._is_stored:
            return Box(*corners)
        return Box(*(pymupdf.Rect(*corners) * self._from_stored))

    def from_file(self, rect: mupdf.FzRect) -> Box:
        """Converts a rectangle from the file's own coordinates to the frame."""
        placed = mupdf.fz_transform_rect(rect, self._from_file)
        return Box(placed.x0, placed.y0, placed.x1, placed.y1)

    @cached_property
    def _from_file(self) -> mupdf.FzMatrix:
        displayed = mupdf.FzMatrix()
        page = mupdf.pdf_page_from_fz_page(self.page.this)
        mupdf.pdf_page_transform(page, mupdf.FzRect(), displayed)
        return mupdf.fz_concat(displayed, self.matrix)

    def turned(self, box: Box) -> Box:
        """Converts a box from points on the page as displayed to the frame."""
        return Box(*(pymupdf.Rect(*box) * self._from_displayed))

    def fractions(self, box: Box) -> Box:
        return Box.on_page(box, self.width, self.height)

    def displayed(self, fractions: Box) -> Box:
        """Converts fractions of the frame to fractions of the page as displayed."""
        for _ in range(self.angle // 90):
            x0, y0, x1, y1 = fractions
            fractions = Box.on_page((y0, 1 - x1, y1, 1 - x0), 1, 1)
        return fractions

    def on_page(self, box: Box) -> Box:
        """Converts points in the frame to fractions of the page as displayed."""
        return self.displayed(self.fractions(box))


def tags(blocks: list[Json]) -> Iterator[Json]:
    """Every element of the structure tree, outer ones first."""
    for block in blocks:
        if block["type"] == _TAG:
            yield block
            yield from tags(block["blocks"])
