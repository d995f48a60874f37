"""Which glyphs cannot be seen, and which only rendering can decide. Most pages have neither."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pagemill.document import Box
from pagemill.formats.pdf.hiding.grounds import Grounds
from pagemill.formats.pdf.hiding.painting import Paint, Painting
from pagemill.formats.pdf.hiding.texts import Colour, Glyph, Raw, Text
from pagemill.layout.page.finding import BoxIndex

TINY = 1.5  # points; smaller type is a speck on a page of the usual size
NARROW = 0.5  # points; so is type whose em is squeezed to less
USUAL_PAGE = 792.0  # points on its longer side
CLEAR_CONTRAST = 0.2  # of full scale; text that differs more from its ground is plainly seen
TOUCHED = 0.3  # of a glyph's box, under a paint, over one or outside its clip
MOST_PAINTS = 200  # near one text; to look through more costs more than to render
FEW_PAINTS = 50  # and to look through so few costs less than to ask the index

PAPER = (1.0, 1.0, 1.0)


class Suspects(NamedTuple):
    unseen: dict[Text, set[int]]
    doubtful: dict[Text, set[int]]
    covered: dict[Text, set[int]]  # those of the doubtful that something is painted over


class PaintIndex(BoxIndex):
    def __init__(self, painting: Painting) -> None:
        super().__init__((paint.box for paint in painting.paints), *painting.page_box[2:])
        self.paints = painting.paints


def find_suspects(painting: Painting, index: PaintIndex, grounds: Grounds) -> Suspects:
    found = Suspects(defaultdict(set), defaultdict(set), defaultdict(set))
    scale = min(1.0, max(painting.page_box) / USUAL_PAGE)
    for text in painting.texts:
        if tiny := _tiny(text, scale):
            found.unseen[text] |= tiny
        if text.invisible:
            continue
        over, under = [], []
        for order in index.at(text.box):
            if order >= text.order:
                over.append(index.paints[order].box)
            else:
                under.append(index.paints[order])
        clashing = _clashing(text, under, text.box)
        cut = not _holds(text.clip, text.box)
        if any(paint.is_picture for paint in under) and clashing:
            clashing = [] if grounds.differ_from(text, CLEAR_CONTRAST) else clashing
        if not (over or clashing or cut or text.veiled):
            continue
        crowded = len(over) + len(clashing) > MOST_PAINTS
        nearer = _under_words(text, index) if len(under) > FEW_PAINTS and not crowded else {}
        for glyph in text.glyphs:
            box, number = glyph.box, glyph.number
            if number in tiny or not (least := TOUCHED * box.area):
                continue
            inside = text.clip.overlap(box) if cut else box.area
            if not inside:
                found.unseen[text].add(number)
            elif crowded or box.area - inside > least or _overlap(box, over) > least:
                found.doubtful[text].add(number)
                found.covered[text].add(number)
            elif text.veiled or _blends_in(text, glyph, nearer.get(number, under), clashing):
                found.doubtful[text].add(number)
    return found


def _tiny(text: Text, scale: float) -> set[int]:
    numbers: set[int] = set()
    start = 0
    for span in text.spans():
        end = start + span.len
        if _is_tiny(text, span, start, scale):
            numbers.update(range(start, end))
        start = end
    return numbers


def _is_tiny(text: Text, span: Raw, start: int, scale: float) -> bool:
    a, b, c, d = text.axes(span)
    along = math.hypot(a, b)
    if along >= NARROW * scale and abs(a * d - b * c) >= TINY * scale * along:
        return False
    if not span.font.t3procs:
        return True
    # A Type 3 font's em may be of any size.
    boxes = [glyph.box for glyph in text.glyphs[start : start + span.len] if glyph.box.area]
    return bool(boxes) and all(max(box.width, box.height) < TINY * scale for box in boxes)


def _clashing(text: Text, under: Sequence[Paint], box: Box) -> list[Box]:
    """The grounds that may show in `box` and may have the text's colour."""
    found = []
    for paint in reversed(under):
        if not _stands_out(text, paint.colour):
            found.append(paint.box)
        if paint.fills_box and _holds(paint.box, box):
            return found
    return found if _stands_out(text, PAPER) else [*found, box]


def _under_words(text: Text, index: PaintIndex) -> dict[int, list[Paint]]:
    """For each glyph. One text may fill all the cells of a table."""
    found: dict[int, list[Paint]] = {}
    for word in text.words:
        under = [index.paints[order] for order in index.at(word.box) if order < text.order]
        found.update((glyph.number, under) for glyph in word.glyphs)
    return found


def _blends_in(text: Text, glyph: Glyph, under: Sequence[Paint], clashing: Sequence[Box]) -> bool:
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


def _stands_out(text: Text, ground: Colour | None) -> bool:
    if ground is not None:
        for (red, green, _), alpha in text.colours:
            if alpha * max(abs(red - ground[0]), abs(green - ground[1])) > CLEAR_CONTRAST:
                return True
    return False


def _holds(outer: Box, inner: Box) -> bool:
    across = outer.x0 <= inner.x0 and inner.x1 <= outer.x1
    return across and outer.y0 <= inner.y0 and inner.y1 <= outer.y1
