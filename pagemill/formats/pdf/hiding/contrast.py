"""Whether a glyph is seen: the page is rendered without it and with it, and the two compared."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.hiding.omitting import Glyphs, Omission, blank
from pagemill.formats.pdf.hiding.texts import Text, Word

EM_PIXELS = 12  # for the smallest type in question
ZOOMS = (0.5, 4.0)  # pixels a point
MOST_PIXELS = 12e6
INK = 64  # of 255; a pixel that a glyph covers less is not compared
CONTRAST = 18  # of 255; text that differs less from its ground is not noticed
DARK, DARK_CONTRAST = 48, 28  # on a darker ground it takes more
CHANNELS = (0.8, 1.0, 0.5)  # how well the eye tells shades of red, green and blue apart
# Of a glyph's ink. Between the two, it goes with the rest of its word.
SEEN, UNSEEN = 0.4, 0.05
PLAIN_GROUND = 0.9  # of a word's box; if it stands out from so much, it is on no other text
OUTLINE_GAIN = 8  # a stroke changes only a glyph's edge
MOST_LEVELS = 4
TOUCHING = 1.5  # points by which words may overlap and still lie side by side
SAME_PLACE = 0.3  # ems between a word and its shadow

Pixels = NDArray[Any]
Shares = dict[Text, dict[int, float]]


class View:
    """A part of a page, at the size that its smallest type needs."""

    def __init__(self, page: pymupdf.Page, boxes: Iterable[Box], smallest: float) -> None:
        self._page = page
        self.clip = (pymupdf.Rect(Box.around(boxes)) + pymupdf.Rect(-2, -2, 2, 2)) & page.rect
        allowed = math.sqrt(MOST_PIXELS / max(1.0, self.clip.get_area()))
        self.zoom = min(max(ZOOMS[0], EM_PIXELS / max(smallest, 1.0)), ZOOMS[1], allowed)
        self._left, self._top, *_ = (self.clip * self.zoom).irect

    def render(self, omission: Omission, colours: pymupdf.Colorspace) -> Pixels:
        return as_array(omission.render(self._page, self.clip, self.zoom, colours))

    def ink(self, glyphs: Glyphs) -> Pixels:
        """How much of each pixel these cover."""
        pixmap, device = blank(self.clip, self.zoom, pymupdf.csGRAY)
        grey, how = mupdf.fz_device_gray(), mupdf.FzColorParams()
        for text, numbers in glyphs.items():
            part = text.kept if len(numbers) >= _drawn(text) else text.part(numbers)
            mupdf.fz_fill_text(device, part, mupdf.FzMatrix(text.matrix), grey, (0.0,), 1.0, how)
        mupdf.fz_close_device(device)
        return 255 - as_array(pixmap)[..., 0]

    def window(self, box: Box, margin: int = 0) -> tuple[slice, slice]:
        zoom, left, top = self.zoom, self._left, self._top
        x0, x1 = int(box.x0 * zoom) - left - margin, math.ceil(box.x1 * zoom) - left + margin
        y0, y1 = int(box.y0 * zoom) - top - margin, math.ceil(box.y1 * zoom) - top + margin
        return slice(max(0, y0), max(0, y1)), slice(max(0, x0), max(0, x1))


class Compared(NamedTuple):
    view: View
    shares: Shares  # of each glyph's ink, what shows; one with too little to tell is left out
    nicking: list[tuple[Word, Pixels]]  # may show only on other text; with the view before it


def unseen_glyphs(shares: Shares, covered: Mapping[Text, set[int]]) -> dict[Text, set[int]]:
    unseen: dict[Text, set[int]] = defaultdict(set)
    judged = [
        (word, set(_unseen_in(word, own, covered.get(text, set()))))
        for text, own in shares.items()
        for word in text.words
    ]
    seen: dict[str, list[Word]] = defaultdict(list)
    for word, numbers in judged if any(numbers for _, numbers in judged) else ():
        seen[word.text] += [] if numbers else [word]
    for word, numbers in judged:
        if numbers and not any(_is_shadow(word, other) for other in seen[word.text]):
            unseen[word.source] |= numbers
    return unseen


def compare(page: pymupdf.Page, doubtful: Glyphs) -> Compared:
    glyphs = [text.glyphs[number] for text, numbers in doubtful.items() for number in numbers]
    view = View(page, [glyph.box for glyph in glyphs], min(_size(g.size, g.box) for g in glyphs))
    if view.clip.is_empty:
        return Compared(view, {}, [])
    shares: Shares = defaultdict(dict)
    nicking: list[tuple[Word, Pixels]] = []
    left_out = dict(doubtful)
    before = view.render(Omission.of(left_out), pymupdf.csRGB)
    for level in _levels(doubtful, view, before.shape[:2]):
        left_out = {text: numbers for text, numbers in left_out.items() if text not in level}
        after = view.render(Omission.of(left_out), pymupdf.csRGB)
        ink = view.ink(level)
        inked = ink >= INK
        shows = _differences(before, after, ink, inked)
        for text, numbers in level.items():
            gain = OUTLINE_GAIN if text.outlined else 1
            for number in numbers:
                window = view.window(text.glyphs[number].box)
                if whole := np.count_nonzero(inked[window]):
                    shares[text][number] = min(1.0, gain * np.count_nonzero(shows[window]) / whole)
            words = _nicking(text, shares.get(text, {}), view, before, after)
            nicking += ((word, before) for word in words)
        before = after
    return Compared(view, shares, nicking)


def _nicking(
    text: Text, shares: dict[int, float], view: View, before: Pixels, after: Pixels
) -> Iterator[Word]:
    """The words that show, though much of what is around them has their colour."""
    if not text.colours:
        return
    colour = np.array([text.colours[0][0]], np.float32) * 255
    green = float(colour[0, 1])
    for word in text.words:
        if not any(shares.get(glyph.number) for glyph in word.glyphs):
            continue
        window = view.window(word.box)
        edges = before[window][:: max(1, len(before[window]) - 1), :, 1].tobytes()
        if not edges or min(edges) > green + DARK_CONTRAST or max(edges) < green - DARK_CONTRAST:
            continue  # as most are, at a glance
        old, new = before[window].reshape(-1, 3), after[window].reshape(-1, 3)
        # A blend can make white text dark.
        blended = text.veiled and abs(new - colour).sum() > abs(old - colour).sum()
        if not blended and stands_out(old, colour).mean() < PLAIN_GROUND:
            yield word


def stands_out(ground: Pixels, colour: Pixels) -> Pixels:
    """For each of a row of pixels, whether text of this colour is noticed on it."""
    change = (abs(ground - colour) * CHANNELS).max(axis=1)
    return np.asarray(change >= np.where(ground.max(axis=1) < DARK, DARK_CONTRAST, CONTRAST))


def _differences(before: Pixels, after: Pixels, ink: Pixels, inked: Pixels) -> Pixels:
    places = np.flatnonzero(inked)
    old, new = (pixels.reshape(-1, 3)[places].astype(np.int16).T for pixels in (before, after))
    change = np.maximum.reduce([w * abs(a - b) for w, a, b in zip(CHANNELS, old, new, strict=True)])
    needed = np.where(np.maximum.reduce(old) < DARK, DARK_CONTRAST, CONTRAST)
    shows = np.zeros(inked.size, bool)
    shows[places] = change * 255 >= needed * ink.reshape(-1)[places]
    return shows.reshape(inked.shape)


def _levels(doubtful: Glyphs, view: View, shape: tuple[int, ...]) -> list[Glyphs]:
    """Texts that are drawn over one another are put back one after another, so that the upper
    one's ink is not taken for the lower one's."""
    levels: list[dict[Text, Any]] = [{} for _ in range(MOST_LEVELS)]
    taken = np.zeros(shape, np.uint8)
    for text, numbers in doubtful.items():
        own = [word for word in text.words if any(g.number in numbers for g in word.glyphs)]
        areas = [taken[view.window(_core(word.box))] for word in own]
        level = min(MOST_LEVELS - 1, max((int(a.max(initial=0)) for a in areas), default=0))
        for area in areas:
            area[:] = level + 1
        levels[level][text] = numbers
    return [level for level in levels if level]


def _unseen_in(word: Word, shares: dict[int, float], covered: set[int]) -> Iterator[int]:
    own = {glyph.number: shares.get(glyph.number, 1.0) for glyph in word.glyphs if glyph.box.area}
    if min(own.values(), default=1.0) >= SEEN:
        return
    least = SEEN if fmean(own.values()) < SEEN else UNSEEN
    faint = {number for number, share in own.items() if share < least}
    # One letter that is lost in a photograph is still read with its word.
    if len(faint) > 1 or faint & covered or len(own) < 3:
        yield from faint


def _is_shadow(word: Word, other: Word) -> bool:
    first, others = word.glyphs[0], other.glyphs[0]
    return math.dist(first.box[:2], others.box[:2]) < SAME_PLACE * _size(first.size, first.box)


def _size(em: float, box: Box) -> float:
    """A Type 3 font's em may be far smaller than its letters."""
    return max(em, box.height, box.width)


def _core(box: Box) -> Box:
    inset = min(box.width / 4, box.height / 4, TOUCHING)
    return Box(box.x0 + inset, box.y0 + inset, box.x1 - inset, box.y1 - inset)


def _drawn(text: Text) -> int:
    return sum(1 for glyph in text.glyphs if glyph.box.area)


def as_array(pixmap: pymupdf.Pixmap) -> Pixels:
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, pixmap.n)
