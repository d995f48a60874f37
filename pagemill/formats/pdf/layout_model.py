"""Applies PyMuPDF's layout model to a scan: it groups lines, names the groups and orders them."""

from collections.abc import Sequence
from typing import NamedTuple

import pymupdf
from PIL import Image
from pymupdf.layout.DocumentLayoutAnalyzer import get_model

from pagemill.document import Box

LETTER_PAGE = (612, 792)  # points; a smaller picture is set on such a page
LONGEST_SIDE = 2000  # points; the model renders the page at a pixel for each
# Of Courier, in ems: a letter's advance, the height of "lp", and the depth of its "p".
ADVANCE, HEIGHT, DEPTH = 0.6, 0.87, 0.17


class Area(NamedTuple):
    box: Box
    label: str  # a class of DocLayNet: text, title, section-header, table, formula, picture…


class AreaFinder:
    def __init__(self) -> None:
        self._model = get_model()

    def find(
        self, picture: Image.Image, size: tuple[int, int], lines: Sequence[Box], points: float
    ) -> list[Area]:
        """The areas in reading order. Boxes count in units of `size`, each `points` long."""
        points = min(points, LONGEST_SIDE / max(size))
        width, height = (max(1, round(side * points)) for side in size)
        small = picture.resize((width, height), Image.Resampling.LANCZOS)
        with pymupdf.open() as document:
            page = document.new_page(-1, max(width, LETTER_PAGE[0]), max(height, LETTER_PAGE[1]))
            pixels = pymupdf.Pixmap(pymupdf.csRGB, width, height, small.tobytes(), False)
            page.insert_image((0, 0, width, height), pixmap=pixels)
            _write_unseen(page, [Box(*(edge * points for edge in line)) for line in lines])
            found = self._model.predict(page)
        return [Area(Box(*(float(edge) / points for edge in box)), label) for *box, label in found]


def _write_unseen(page: pymupdf.Page, lines: Sequence[Box]) -> None:
    """The model wants a text layer, so each line gets invisible letters that fill its box."""
    shape = page.new_shape()
    for line in lines:
        size = line.height / HEIGHT
        letters = max(1, round(line.width / (ADVANCE * size)))
        origin = pymupdf.Point(line.x0, line.y1 - DEPTH * size)
        stretch = pymupdf.Matrix(line.width / (letters * ADVANCE * size), 1)
        text = "l".ljust(letters, "p")
        shape.insert_text(
            origin, text, fontname="cour", fontsize=size, render_mode=3, morph=(origin, stretch)
        )
    shape.commit()
