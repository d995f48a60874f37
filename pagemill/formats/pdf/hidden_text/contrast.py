"""Decides whether a glyph is seen, by rendering the page without it and with it."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.content_filter import WITHOUT_TEXT, ContentFilter, blank
from pagemill.formats.pdf.hidden_text.display_list import SOLID, DisplayList
from pagemill.formats.pdf.hidden_text.text_objects import Glyph, Glyphs, GlyphWord, TextObject
from pagemill.layout.geometry import BoxIndex, grown

EM_PIXELS = 12  # for the smallest type in question
ZOOMS = (0.5, 4.0)  # pixels a point
MOST_PIXELS = 12e6
INK = 64  # of 255; a pixel that a glyph covers less is not compared
CONTRAST = 18  # of 255; text that differs less from its background is not noticed
DARK, DARK_CONTRAST = 48, 28  # on a darker background it takes more
CHANNELS = (0.8, 1.0, 0.5)  # how well the eye tells shades of red, green and blue apart
# Of a glyph's ink. Between the two, it goes with the rest of its word.
SEEN, UNSEEN = 0.4, 0.05
PLAIN_BACKGROUND = 0.9  # of a word's box; if it stands out from so much, it is on no other text
OUTLINE_GAIN = 8  # a stroke changes only a glyph's edge
MOST_LAYERS = 4
TOUCHING = 1.5  # points by which words may overlap and still lie side by side
SAME_PLACE = 0.3  # ems between a word and its shadow

Pixels = NDArray[Any]
Shares = dict[TextObject, dict[int, float]]

MARGIN = 0.08  # ems around a glyph
CUT_OUT = 0.75  # of the pixels there stand out from a glyph on a disc or on a far larger letter
ALIKE = 0.6  # of a word's box, where the bare background has its colour
EXACT = 0.012  # ems between a glyph and one that it covers; a shadow lies further off
EXACT_OUTLINED = 0.05


class Viewport:
    """A part of a page, rendered at the size that its smallest type needs."""

    def __init__(self, page: pymupdf.Page, boxes: Iterable[Box], smallest: float) -> None:
        self._page = page
        self.clip = (pymupdf.Rect(Box.around(boxes)) + pymupdf.Rect(-2, -2, 2, 2)) & page.rect
        allowed = math.sqrt(MOST_PIXELS / max(1.0, self.clip.get_area()))
        self.zoom = min(max(ZOOMS[0], EM_PIXELS / max(smallest, 1.0)), ZOOMS[1], allowed)
        self._left, self._top, *_ = (self.clip * self.zoom).irect

    def render(self, content_filter: ContentFilter, colours: pymupdf.Colorspace) -> Pixels:
        return as_array(content_filter.render(self._page, self.clip, self.zoom, colours))

    def ink(self, glyphs: Glyphs) -> Pixels:
        """How much of each pixel the glyphs cover."""
        pixmap, device = blank(self.clip, self.zoom, pymupdf.csGRAY)
        grey, how = mupdf.fz_device_gray(), mupdf.FzColorParams()
        for text, numbers in glyphs.items():
            drawn = sum(1 for glyph in text.glyphs if glyph.box.area)
            part = text.whole() if len(numbers) >= drawn else text.part(numbers)
            mupdf.fz_fill_text(device, part, mupdf.FzMatrix(text.matrix), grey, (0.0,), 1.0, how)
        mupdf.fz_close_device(device)
        return 255 - as_array(pixmap)[..., 0]

    def window(self, box: Box, margin: int = 0) -> tuple[slice, slice]:
        zoom, left, top = self.zoom, self._left, self._top
        x0, x1 = int(box.x0 * zoom) - left - margin, math.ceil(box.x1 * zoom) - left + margin
        y0, y1 = int(box.y0 * zoom) - top - margin, math.ceil(box.y1 * zoom) - top + margin
        return slice(max(0, y0), max(0, y1)), slice(max(0, x0), max(0, x1))


class Comparison(NamedTuple):
    view: Viewport
    shares: Shares  # of each glyph's ink, what shows; one with too little to tell is left out
    overprinting: list[tuple[GlyphWord, Pixels]]  # each with the view before it was drawn


def unseen_glyphs(
    shares: Shares, covered: Mapping[TextObject, set[int]]
) -> dict[TextObject, set[int]]:
    unseen: dict[TextObject, set[int]] = defaultdict(set)
    judged = [
        (word, set(_unseen_in(word, own, covered.get(text, set()))))
        for text, own in shares.items()
        for word in text.words
    ]
    seen: dict[str, list[tuple[float, float]]] = defaultdict(list)  # where each word begins
    for word, numbers in judged if any(numbers for _, numbers in judged) else ():
        seen[word.text] += [] if numbers else [word.glyphs[0].box[:2]]
    for starts in seen.values():
        starts.sort()
    for word, numbers in judged:
        if numbers and not _is_shadow(word, seen[word.text]):
            unseen[word.source] |= numbers
    return unseen


def compare(page: pymupdf.Page, uncertain: Glyphs) -> Comparison:
    glyphs = [text.glyphs[number] for text, numbers in uncertain.items() for number in numbers]
    smallest = min(_size(glyph.size, glyph.box) for glyph in glyphs)
    view = Viewport(page, [glyph.box for glyph in glyphs], smallest)
    if view.clip.is_empty:
        return Comparison(view, {}, [])
    shares: Shares = defaultdict(dict)
    overprinting: list[tuple[GlyphWord, Pixels]] = []
    left_out = dict(uncertain)
    before = view.render(ContentFilter.of(left_out), pymupdf.csRGB)
    for layer in _layers(uncertain, view, before.shape[:2]):
        left_out = {text: numbers for text, numbers in left_out.items() if text not in layer}
        after = view.render(ContentFilter.of(left_out), pymupdf.csRGB)
        ink = view.ink(layer)
        inked = ink >= INK
        shows = _differences(before, after, ink, inked)
        for text, numbers in layer.items():
            gain = OUTLINE_GAIN if text.outlined else 1
            for number in numbers:
                window = view.window(text.glyphs[number].box)
                if whole := np.count_nonzero(inked[window]):
                    shares[text][number] = min(1.0, gain * np.count_nonzero(shows[window]) / whole)
            words = _overprinting(text, shares.get(text, {}), view, before, after)
            overprinting += ((word, before) for word in words)
        before = after
    return Comparison(view, shares, overprinting)


def _overprinting(
    text: TextObject, shares: dict[int, float], view: Viewport, before: Pixels, after: Pixels
) -> Iterator[GlyphWord]:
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
            continue  # as most are
        old, new = before[window].reshape(-1, 3), after[window].reshape(-1, 3)
        # A blend can make white text dark.
        blended = text.masked and abs(new - colour).sum() > abs(old - colour).sum()
        if not blended and stands_out(old, colour).mean() < PLAIN_BACKGROUND:
            yield word


def stands_out(background: Pixels, colour: Pixels) -> Pixels:
    """For each of a row of pixels, whether text of this colour is noticed on it."""
    change = (abs(background - colour) * CHANNELS).max(axis=1)
    return np.asarray(change >= np.where(background.max(axis=1) < DARK, DARK_CONTRAST, CONTRAST))


def _differences(before: Pixels, after: Pixels, ink: Pixels, inked: Pixels) -> Pixels:
    places = np.flatnonzero(inked)
    old, new = (
        p.reshape(-1, 3).take(places, axis=0).T.astype(np.int16, "C") for p in (before, after)
    )
    change = np.maximum.reduce([w * abs(a - b) for w, a, b in zip(CHANNELS, old, new, strict=True)])
    needed = np.where(np.maximum.reduce(old) < DARK, DARK_CONTRAST, CONTRAST)
    shows = np.zeros(inked.size, bool)
    shows[places] = change * 255 >= needed * ink.reshape(-1)[places]
    return shows.reshape(inked.shape)


def _layers(uncertain: Glyphs, view: Viewport, shape: tuple[int, ...]) -> list[Glyphs]:
    """Groups the texts so that those drawn over one another are put back one after another,
    and the upper one's ink is not taken for the lower one's."""
    layers: list[dict[TextObject, Any]] = [{} for _ in range(MOST_LAYERS)]
    taken = np.zeros(shape, np.uint8)
    for text, numbers in uncertain.items():
        own = [word for word in text.words if any(g.number in numbers for g in word.glyphs)]
        areas = [taken[view.window(_core(word.box))] for word in own]
        layer = min(MOST_LAYERS - 1, max((int(a.max(initial=0)) for a in areas), default=0))
        for area in areas:
            area[:] = layer + 1
        layers[layer][text] = numbers
    return [layer for layer in layers if layer]


def _unseen_in(word: GlyphWord, shares: dict[int, float], covered: set[int]) -> Iterator[int]:
    if min([shares.get(glyph.number, 1.0) for glyph in word.glyphs]) >= SEEN:
        return
    own = {glyph.number: shares.get(glyph.number, 1.0) for glyph in word.glyphs if glyph.box.area}
    if min(own.values(), default=1.0) >= SEEN:
        return
    least = SEEN if fmean(own.values()) < SEEN else UNSEEN
    faint = {number for number, share in own.items() if share < least}
    # One letter that is lost in a photograph is still read with its word.
    if len(faint) > 1 or faint & covered or len(own) < 3:
        yield from faint


def _is_shadow(word: GlyphWord, starts: Sequence[tuple[float, float]]) -> bool:
    """`starts` is sorted, since a map may show one sign thousands of times."""
    first = word.glyphs[0]
    (x, y), reach = first.box[:2], SAME_PLACE * _size(first.size, first.box)
    near = starts[bisect_left(starts, (x - reach, y)) : bisect_left(starts, (x + reach, y))]
    return any(math.dist((x, y), start) < reach for start in near)


def _size(em: float, box: Box) -> float:
    """A glyph's size. A Type 3 font's em may be far smaller than its letters."""
    return max(em, box.height, box.width)


def _core(box: Box) -> Box:
    inset = min(box.width / 4, box.height / 4, TOUCHING)
    return grown(box, -inset, -inset)


def as_array(pixmap: pymupdf.Pixmap) -> Pixels:
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, pixmap.n)


def overprinted(display: DisplayList, compared: Comparison) -> dict[TextObject, set[int]]:
    """The glyphs that have the background's colour and lie on other text, and those rubbed out.

    Such text shows only as nicks in the other's letters. Exactly over its own copy, it erases that.
    """
    lost: dict[TextObject, set[int]] = defaultdict(set)
    view = compared.view
    words = [w for w, before in compared.overprinting if _is_amid_its_colour(w, view, before)]
    texts = [text for text in display.texts if not text.invisible] if words else []
    index = BoxIndex((text.box for text in texts), *display.page_box[2:])
    near = {texts[n] for word in words for n in index.at(word.box) if texts[n] is not word.source}
    others = [(text, glyph) for text in texts if text in near for glyph in text.glyphs]
    index = BoxIndex((glyph.box for _, glyph in others), *display.page_box[2:])
    ranks = {text: rank for rank, text in enumerate(texts)}
    bare = None
    for word in words:
        rank = ranks[word.source]
        under = [others[n] for n in index.at(word.box) if ranks[others[n][0]] < rank]
        if not under:
            continue
        bare = view.render(WITHOUT_TEXT, pymupdf.csRGB) if bare is None else bare
        if _share_unlike(word, word.box, view, bare) > 1 - ALIKE:
            continue
        copies = [list(_copies(glyph, under)) for glyph in word.glyphs if glyph.box.area]
        if all(copies):
            pairs = [pair for own in copies for pair in own]
            if not all(_covers(word.source, *pair) for pair in pairs):
                continue  # the face of a shadow or of an outline
            for _, text, copy in pairs:
                lost[text].add(copy.number)
        lost[word.source].update(glyph.number for glyph in word.glyphs)
    return lost


def _is_amid_its_colour(word: GlyphWord, view: Viewport, before: Pixels) -> bool:
    around = (grown(glyph.box, MARGIN * glyph.size, MARGIN * glyph.size) for glyph in word.glyphs)
    shares = [_share_unlike(word, box, view, before) for box in around]
    return 2 * sum(share >= CUT_OUT for share in shares) < len(shares)


def _share_unlike(word: GlyphWord, box: Box, view: Viewport, pixels: Pixels) -> float:
    """The share of the pixels in the box that the word would show on."""
    area = pixels[view.window(box)].reshape(-1, 3)
    if not area.size:
        return 1.0
    colours = (np.array([colour]) * 255 for colour, _ in word.source.colours)
    return max(float(stands_out(area, colour).mean()) for colour in colours)


def _copies(
    glyph: Glyph, under: Sequence[tuple[TextObject, Glyph]]
) -> Iterator[tuple[Glyph, TextObject, Glyph]]:
    for text, other in under:
        if other.character == glyph.character and _apart(glyph, other) < SAME_PLACE:
            yield glyph, text, other


def _covers(source: TextObject, glyph: Glyph, text: TextObject, copy: Glyph) -> bool:
    is_filled = len(source.colours) > source.outlined
    is_opaque = all(alpha >= SOLID for _, alpha in source.colours)
    reach = EXACT_OUTLINED if source.outlined else EXACT
    no_wider = source.outlined or not text.outlined
    return is_filled and is_opaque and no_wider and _apart(glyph, copy) < reach


def _apart(glyph: Glyph, other: Glyph) -> float:
    """The distance between two glyphs, in ems."""
    a, b = glyph.box, other.box
    return max(math.dist(a[:2], b[:2]), math.dist(a[2:], b[2:])) / max(glyph.size, a.height)
