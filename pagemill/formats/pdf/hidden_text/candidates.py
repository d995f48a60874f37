"""Finds the glyphs that cannot be seen, and those that only rendering can decide."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.content_filter import WITHOUT_TEXT
from pagemill.formats.pdf.hidden_text.display_list import DisplayList, Graphic
from pagemill.formats.pdf.hidden_text.text_objects import Colour, Glyph, Raw, TextObject
from pagemill.layout.geometry import BoxIndex, grown, touch

PREVIEW_ZOOM = 0.5  # pixels a point
LARGEST_PAGE = 2000.0  # points; a larger page is not worth a preview

TINY = 1.5  # points; smaller type is a speck on a page of the usual size
NARROW = 0.5  # points; so is type whose em is squeezed to less
USUAL_PAGE = 792.0  # points on its longer side
CLEAR_CONTRAST = 0.2  # of full scale; text that differs more from its background is plainly seen
TOUCHED = 0.3  # of a glyph's box, under a graphic, over one or outside its clip
MOST_GRAPHICS = 200  # near one text; to look through more costs more than to render
FEW_GRAPHICS = 50  # and to look through so few costs less than to ask the index

PAPER = (1.0, 1.0, 1.0)


class Background:
    """A small render of the pictures that lie behind a page's texts."""

    def __init__(self, page: pymupdf.Page, display: DisplayList) -> None:
        self._page, self._display = page, display

    def differ_from(self, text: TextObject, contrast: float) -> bool:
        """Whether all behind a text differs from it by this share of full scale in red or green."""
        if max(self._page.rect) > LARGEST_PAGE or len(text.colours) != 1:
            return False
        (((red, green, _), alpha),) = text.colours
        pixels, left, top = self._preview
        x0, y0, x1, y1 = (max(0, int(edge * PREVIEW_ZOOM)) for edge in text.box)
        area = pixels[y0 - top : y1 + 1 - top, x0 - left : x1 + 1 - left]
        least = 255 * contrast / alpha
        apart = (abs(area[..., 0] - 255 * red) > least) | (abs(area[..., 1] - 255 * green) > least)
        return bool(area.size and apart.all())

    @cached_property
    def _preview(self) -> tuple[Any, int, int]:
        """The pixels, and where their left and top edges lie."""
        from pagemill.formats.pdf.hidden_text.contrast import as_array  # late: it imports NumPy

        page, display = self._page, self._display
        pictures = Box.around([graphic.box for graphic in display.graphics if graphic.is_picture])
        near = Box.around([text.box for text in display.texts if touch(text.box, pictures, 0)])
        rim = 1 / PREVIEW_ZOOM
        clip = pymupdf.Rect(grown(near, rim, rim)) & page.rect
        pixmap = WITHOUT_TEXT.render(page, clip, PREVIEW_ZOOM, pymupdf.csRGB)
        return as_array(pixmap), pixmap.x, pixmap.y


class Candidates(NamedTuple):
    unseen: dict[TextObject, set[int]]
    uncertain: dict[TextObject, set[int]]
    covered: dict[TextObject, set[int]]  # those of the uncertain that something is painted over


class GraphicIndex(BoxIndex):
    def __init__(self, display: DisplayList) -> None:
        super().__init__((graphic.box for graphic in display.graphics), *display.page_box[2:])
        self.graphics = display.graphics


def find_candidates(
    display: DisplayList, index: GraphicIndex, background: Background
) -> Candidates:
    found = Candidates(defaultdict(set), defaultdict(set), defaultdict(set))
    scale = min(1.0, max(display.page_box) / USUAL_PAGE)
    for text in display.texts:
        if tiny := _tiny(text, scale):
            found.unseen[text] |= tiny
        if text.invisible:
            continue
        over, under = [], []
        for order in index.at(text.box):
            if order >= text.order:
                over.append(index.graphics[order].box)
            else:
                under.append(index.graphics[order])
        clashing = _clashing(text, under, text.box)
        cut = not _holds(text.clip, text.box)
        if any(graphic.is_picture for graphic in under) and clashing:
            clashing = [] if background.differ_from(text, CLEAR_CONTRAST) else clashing
        if not (over or clashing or cut or text.masked):
            continue
        crowded = len(over) + len(clashing) > MOST_GRAPHICS
        nearer = _under_words(text, index) if len(under) > FEW_GRAPHICS and not crowded else {}
        glyphs = text.glyphs
        if not (crowded or text.masked):
            glyphs = _in_doubt(text, [*over, *clashing])
        for glyph in glyphs:
            box, number = glyph.box, glyph.number
            if number in tiny or not (least := TOUCHED * box.area):
                continue
            inside = text.clip.overlap(box) if cut else box.area
            if not inside:
                found.unseen[text].add(number)
            elif crowded or box.area - inside > least or _overlap(box, over) > least:
                found.uncertain[text].add(number)
                found.covered[text].add(number)
            elif text.masked or _blends_in(text, glyph, nearer.get(number, under), clashing):
                found.uncertain[text].add(number)
    return found


def _in_doubt(text: TextObject, graphics: Sequence[Box]) -> list[Glyph]:
    """The glyphs near the graphics or outside the clip. One text may be a whole column."""
    left, top, right, bottom = Box.around(graphics) if graphics else (0, 0, 0, 0)
    start, ceiling, end, floor = text.clip
    return [
        glyph
        for glyph in text.glyphs
        for x0, y0, x1, y1 in (glyph.box,)
        if (top < y1 and y0 < bottom and left < x1 and x0 < right)
        or not (start <= x0 and x1 <= end and ceiling <= y0 and y1 <= floor)
    ]


def _tiny(text: TextObject, scale: float) -> set[int]:
    numbers: set[int] = set()
    start = 0
    for span in text.spans():
        end = start + span.len
        if _is_tiny(text, span, start, scale):
            numbers.update(range(start, end))
        start = end
    return numbers


def _is_tiny(text: TextObject, span: Raw, start: int, scale: float) -> bool:
    a, b, c, d = text.axes(span)
    along = math.hypot(a, b)
    if along >= NARROW * scale and abs(a * d - b * c) >= TINY * scale * along:
        return False
    if not span.font.t3procs:
        return True
    # A Type 3 font's em may be of any size.
    boxes = [glyph.box for glyph in text.glyphs[start : start + span.len] if glyph.box.area]
    return bool(boxes) and all(max(box.width, box.height) < TINY * scale for box in boxes)


def _clashing(text: TextObject, under: Sequence[Graphic], box: Box) -> list[Box]:
    """The backgrounds that may show in `box` and may have the text's colour."""
    found = []
    for graphic in reversed(under):
        if not _stands_out(text, graphic.colour):
            found.append(graphic.box)
        if graphic.fills_box and _holds(graphic.box, box):
            return found
    return found if _stands_out(text, PAPER) else [*found, box]


def _under_words(text: TextObject, index: GraphicIndex) -> dict[int, list[Graphic]]:
    """The graphics under each glyph's word. One text may fill all the cells of a table."""
    found: dict[int, list[Graphic]] = {}
    for word in text.words:
        under = [index.graphics[order] for order in index.at(word.box) if order < text.order]
        found.update((glyph.number, under) for glyph in word.glyphs)
    return found


def _blends_in(
    text: TextObject, glyph: Glyph, under: Sequence[Graphic], clashing: Sequence[Box]
) -> bool:
    box = glyph.box
    if _overlap(box, clashing) <= TOUCHED * box.area:
        return False
    x0, y0, x1, y1 = box
    own = [p for p in under if (b := p.box).x0 < x1 and x0 < b.x1 and b.y0 < y1 and y0 < b.y1]
    return bool(_clashing(text, own, box))


def _overlap(box: Box, others: Sequence[Box]) -> float:
    x0, y0, x1, y1 = box
    return sum(
        [box.overlap(b) for b in others if b.y0 < y1 and y0 < b.y1 and b.x0 < x1 and x0 < b.x1]
    )


def _stands_out(text: TextObject, background: Colour | None) -> bool:
    if background is not None:
        for (red, green, _), alpha in text.colours:
            if alpha * max(abs(red - background[0]), abs(green - background[1])) > CLEAR_CONTRAST:
                return True
    return False


def _holds(outer: Box, inner: Box) -> bool:
    across = outer.x0 <= inner.x0 and inner.x1 <= outer.x1
    return across and outer.y0 <= inner.y0 and inner.y1 <= outer.y1
