"""Sets a page upright, finds its lines, has the layout model group them, and crops each group."""

import io
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from PIL import Image

from pagemill.document import Box, Kind
from pagemill.formats.pdf.layout_model import Area, AreaFinder
from pagemill.inference.ocr.ppocr import Recognizer
from pagemill.inference.ocr.scans.pipeline import right_way_up
from pagemill.inference.ocr.scans.preprocess import DeskewedImage, deskew
from pagemill.inference.segmentation.doclayout import DocLayoutV3
from pagemill.inference.segmentation.pool import Segment
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.images import as_png, on_white
from pagemill.layout.geometry import grown

LETTER_POINTS = 7.5  # the capitals of the body type that the layout model has mostly seen
PADDING = 0.3  # letters around a crop, for accents and descenders
SAME_AREA = 0.3  # of the smaller's area; two that share more would be read twice
COVERED = 0.8  # of a mark's area, inside the areas that will be read
MARGIN = 0.1  # of the page's height; further in, a "header" is text that would be lost

TASKS = {
    "table": Task.TABLE,
    "formula": Task.FORMULA,
    "picture": Task.SPOTTING,
    "chart": Task.CHART,
    "seal": Task.SEAL,
}
KINDS = {
    "title": Kind.HEADING,
    "section-header": Kind.HEADING,
    "caption": Kind.CAPTION,
    "footnote": Kind.FOOTNOTE,
}
LEVELS = {"title": 1, "section-header": 2}


class PageSegmenter:
    def __init__(self, layout_model: str | None = None) -> None:
        self._finder = DocLayoutV3(layout_model) if layout_model else AreaFinder()
        self._recognizer = Recognizer()

    def segment(self, png: bytes) -> Iterator[Segment]:
        picture = on_white(Image.open(io.BytesIO(png)))
        scan = right_way_up(deskew(np.asarray(picture.convert("L"))), self._recognizer)
        view = scan.view
        if not scan.lines:
            return
        upright = _upright(picture, view)
        height, width = view.grey.shape
        lines = [line.box for line in scan.lines]
        if isinstance(self._finder, DocLayoutV3):
            areas = self._finder.find(upright, (width, height))
        else:
            areas = self._finder.find(upright, (width, height), lines, LETTER_POINTS / view.letter)
        # The model may drop some lines. No ink may go unread for that.
        areas = _with_rest(_with_rest(areas, lines, "text"), scan.rest, "picture")
        for area in _apart(areas):
            padding = PADDING * view.letter
            box = Box.on_page(grown(area.box, padding, padding), width, height)
            left, top, right, bottom = (round(n) for n in np.multiply(box, upright.size * 2))
            crop = upright.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
            task, kind = TASKS.get(area.label, Task.TEXT), _kind(area.label, box)
            yield Segment(view.as_given(box), task, as_png(crop), kind, LEVELS.get(area.label))


def _upright(picture: Image.Image, view: DeskewedImage) -> Image.Image:
    """The picture, turned as the deskewed image is, in its own colours and size."""
    turn = view.to_view[:2] / view.scale
    if np.allclose(turn, np.eye(2, 3)):
        return picture
    size = [round(side / view.scale) for side in view.grey.shape[::-1]]
    pixels = cv2.warpAffine(
        np.asarray(picture), turn, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return Image.fromarray(pixels)


def _with_rest(areas: list[Area], marks: Sequence[Box], label: str) -> list[Area]:
    """Adds the marks that no area covers, each to an area that it touches or as a new area."""
    areas = list(areas)
    for mark in sorted(marks, key=lambda box: (box.y0, box.x0)):
        shares = [area.box.overlap(mark) for area in areas]
        if sum(shares) >= COVERED * mark.area:
            continue
        if any(shares):
            index = shares.index(max(shares))
            areas[index] = areas[index]._replace(box=Box.around([areas[index].box, mark]))
            continue
        above = [index for index, area in enumerate(areas) if area.box.y0 < mark.y1]
        nearest = min(above, key=lambda index: _distance(areas[index].box, mark), default=-1)
        areas.insert(nearest + 1, Area(mark, label))
    return areas


def _distance(one: Box, other: Box) -> float:
    around = Box.around([one, other])
    across, down = around.width - one.width - other.width, around.height - one.height - other.height
    return max(0, across) + max(0, down)


def _apart(areas: Sequence[Area]) -> list[Area]:
    """Merges the areas that overlap. The larger one gives its label."""
    kept: list[Area] = []
    for area in areas:
        place = len(kept)
        while clashes := [index for index, other in enumerate(kept) if _clash(area.box, other.box)]:
            other, place = kept.pop(clashes[0]), min(place, clashes[0])
            larger = max(area, other, key=lambda each: each.box.area)
            area = larger._replace(box=Box.around([area.box, other.box]))
        kept.insert(place, area)
    return kept


def _clash(one: Box, other: Box) -> bool:
    return one.overlap(other) > SAME_AREA * min(one.area, other.area)


def _kind(label: str, box: Box) -> Kind | None:
    if label in ("page-header", "page-number") and box.y1 < MARGIN:
        return Kind.PAGE_HEADER
    if label in ("page-footer", "page-number") and box.y0 > 1 - MARGIN:
        return Kind.PAGE_FOOTER
    return KINDS.get(label)
