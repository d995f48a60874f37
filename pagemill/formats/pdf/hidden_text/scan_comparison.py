"""Compares words with the picture of their page: its other print, its letters, its patches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pymupdf
from numpy.lib.stride_tricks import sliding_window_view

from pagemill.formats.pdf.hidden_text.candidates import GraphicIndex
from pagemill.formats.pdf.hidden_text.content_filter import ContentFilter
from pagemill.formats.pdf.hidden_text.contrast import Pixels, Viewport
from pagemill.formats.pdf.hidden_text.text_objects import DrawingId, GlyphWord, TextObject
from pagemill.layout.geometry import holds

STRIP = 8  # heights of a word across; in so short a stretch even a skewed line is horizontal
DENSE = (0.45, 2.0)  # times the strokes in a row of the words; handwriting has fewer, halftone more
TALL = (0.25, 1.3)  # heights of a word, for the dense rows of one line
QUIET = 0.25  # of a line's strokes, in some row just above it and just below; a drawing goes on
PAPER = 0.5  # of a line of print has one shade; an engraving or a photograph has less
PARTED = 0.8  # of a line's height; so wide a blank ends the print's line

Window = tuple[slice, slice]

SHIFT = 2  # pixels; type is set on whole ones, in the picture and here
# Correlations of a word's worst letter with the picture.
ALIKE = 0.87  # four words in five reach it if the picture was made of this text
UNCERTAIN = 0.82  # an 8 reaches nearly as much with a 3
DIFFERENT = 0.6

CONTRAST = 28  # of 255 between ink and paper
SHARP = 0.5  # of the later picture's contrast; a scan in layers leaves a ghost in the lowest
ERASED = 0.06  # of a word's ink
DARKENED = 0.7  # of its paper


class PrintCoverage:
    def __init__(self, pixels: Pixels, words: Sequence[Window]) -> None:
        self._pixels = pixels
        self._words = [pixels[window] for window in words if min(pixels[window].shape) > 1]
        self._contrast = float(np.median([np.ptp(word) for word in self._words] or [255]))

    def share(self, known: Sequence[Window]) -> float:
        """The words' share of the print that is like theirs and lies outside `known`."""
        if not self._words:
            return 1.0
        rows = [self._strokes(word).sum(axis=1) for word in self._words]
        own = sum(int(each.sum()) for each in rows)
        density = sum(np.quantile(r, 0.8) for r in rows) / sum(w.shape[1] for w in self._words)
        height = int(np.median([len(word) for word in self._words]))
        unknown = np.ones(self._pixels.shape, bool)
        for window in known:
            unknown[window] = False
        rest, across = 0, STRIP * height
        for x in range(0, self._pixels.shape[1], across):
            strip = self._pixels[:, x : x + across]
            strokes = self._strokes(strip)
            lines = _lines(strokes.sum(axis=1), density * across, height)
            strokes &= unknown[:, x + 1 : x + across]
            rest += sum(int(strokes[line].sum()) for line in lines if self._is_paper(strip[line]))
        return own / max(1, own + rest)

    def beyond(self, line: Window) -> int:
        """The pixels by which the print runs on past both ends of a line."""
        rows, columns = line
        band = self._pixels[rows]
        if not band.size:
            return 0
        inked = np.ptp(band, axis=0) > self._contrast / 2
        blank = max(1, round(PARTED * len(band)))
        ways = inked[: columns.start][::-1], inked[columns.stop :]
        return sum((way.tobytes() + bytes(blank)).index(bytes(blank)) for way in ways)

    def _is_paper(self, area: Pixels) -> bool:
        return bool((abs(area - np.median(area)) < self._contrast / 20).mean() > PAPER)

    def _strokes(self, area: Pixels) -> Pixels:
        """Where a row passes between ink and paper, whichever is the darker."""
        low, high = area.min(axis=1, keepdims=True), area.max(axis=1, keepdims=True)
        dark = (area < low + (high - low) // 2) & (high - low > self._contrast / 2)
        return np.asarray(dark[:, 1:] != dark[:, :-1])


def _lines(rows: Pixels, usual: float, height: int) -> Iterator[slice]:
    """The rows of each printed line, from the number of strokes in each row of a strip."""
    edges = np.flatnonzero(np.diff(rows >= DENSE[0] * usual, prepend=False, append=False))
    reach = max(1, height // 2)
    for top, bottom in zip(edges[::2], edges[1::2], strict=True):
        most, line = rows[top:bottom].max(), slice(max(0, top - reach), bottom + reach)
        sides = rows[line.start : top], rows[bottom : line.stop]
        is_apart = all(not side.size or side.min() <= QUIET * most for side in sides)
        if is_apart and TALL[0] <= (bottom - top) / height <= TALL[1] and most <= DENSE[1] * usual:
            yield slice(max(0, top - reach // 2), bottom + reach // 2)


class LetterMatch(NamedTuple):
    other: list[GlyphWord]  # the picture shows something else in their place
    uncertain: list[GlyphWord]


def compare_letters(
    words: Sequence[GlyphWord], view: Viewport, pixels: Pixels
) -> LetterMatch | None:
    """Matches each letter with the picture. None if that is a scan or has other type."""
    glyphs: dict[TextObject, set[int]] = defaultdict(set)
    for word in words:
        glyphs[word.source].update(glyph.number for glyph in word.glyphs)
    ink, shown = _blurred(view.ink(glyphs)), np.pad(_blurred(pixels), SHIFT, mode="edge")
    scores = [_worst(word, view, ink, shown) for word in words]
    if sorted(scores)[len(scores) // 5] < ALIKE:
        return None
    scored = list(zip(words, scores, strict=True))
    return LetterMatch(
        [word for word, score in scored if score < DIFFERENT],
        [word for word, score in scored if DIFFERENT <= score < UNCERTAIN],
    )


def _worst(word: GlyphWord, view: Viewport, ink: Pixels, shown: Pixels) -> float:
    windows = (view.window(g.box, 1) for g in word.glyphs if g.character.isalnum() and g.box.area)
    return min((_correlation(ink, shown, *window) for window in windows), default=1.0)


def _correlation(ink: Pixels, shown: Pixels, rows: slice, columns: slice) -> float:
    """A glyph's best correlation with the picture nearby. `shown` has a margin of `SHIFT`."""
    glyph = ink[rows, columns].astype(np.float32)
    if not glyph.size:
        return 1.0
    area = shown[rows.start : rows.stop + 2 * SHIFT, columns.start : columns.stop + 2 * SHIFT]
    places = sliding_window_view(area, glyph.shape).reshape(-1, glyph.size).astype(np.float32)
    places -= places.mean(axis=1, keepdims=True)
    own = glyph.ravel() - glyph.mean()
    spread = np.sqrt((places * places).sum(axis=1) * (own @ own))
    return float((abs(places @ own) / (spread + 1e-9)).max())


def _blurred(pixels: Pixels) -> Pixels:
    """Blurs the pixels, since a picture has its own grid, which moves every edge a little."""
    wide = np.pad(pixels, 1, mode="edge").astype(np.uint16)
    rows = wide[:-2] + wide[1:-1] + wide[2:]
    return np.asarray(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:])


def pasted_over(
    words: Sequence[GlyphWord],
    index: GraphicIndex,
    view: Viewport,
    pixels: Pixels,
    bare: ContentFilter,
) -> list[GlyphWord]:
    """The words of an OCR layer whose print a later picture replaces. `pixels` show them all."""
    pictures = [order for order, graphic in enumerate(index.graphics) if graphic.is_picture]
    words = [word for word in words if len(pictures) > 1 and pictures[-1] >= word.source.order]
    found = [(word, names) for word in words if (names := _later_pictures(word, index))]
    if not found:
        return []
    later = {name for _, names in found for name in names}
    old = view.render(bare._replace(pictures=later), pymupdf.csGRAY)[..., 0]
    windows = ((word, view.window(word.box)) for word, _ in found)
    return [word for word, window in windows if _is_lost(old[window], pixels[window])]


def _later_pictures(word: GlyphWord, index: GraphicIndex) -> list[DrawingId]:
    """The pictures that are drawn after the word, and after a picture that may be its scan."""
    box, names, scanned = word.box, [], False
    for order in index.at(box):
        graphic = index.graphics[order]
        if scanned and graphic.name and order >= word.source.order:
            names.append(graphic.name)
        scanned = scanned or (graphic.is_picture and holds(graphic.box, box))
    return names


def _is_lost(old: Pixels, new: Pixels) -> bool:
    """Whether a word's print is gone. A signature or a stamp adds ink, and takes none away."""
    if not old.size:
        return False
    paper = float(np.median(old))
    before, after = abs(old - paper), abs(new - paper)
    contrast = float(before.max())
    if contrast < max(CONTRAST, SHARP * float(np.ptp(new))):
        return False
    ink = before > contrast / 2
    erased = before[ink] - after[ink] > contrast / 3
    darkened = after[~ink] > contrast / 2
    return bool(erased.mean() > ERASED or darkened.sum() > DARKENED * darkened.size)
