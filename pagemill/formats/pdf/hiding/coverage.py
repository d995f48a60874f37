"""How much of a picture's print some words account for. They run across, and boxes are pixels."""

from collections.abc import Iterator, Sequence

import numpy as np

from pagemill.formats.pdf.hiding.contrast import Pixels

STRIP = 8  # heights of a word across; in so short a stretch even a skewed line is level
DENSE = (0.45, 2.0)  # times the strokes in a row of the words; handwriting has fewer, halftone more
TALL = (0.25, 1.3)  # heights of a word, for the dense rows of one line
QUIET = 0.25  # of a line's strokes, in some row just above it and just below; a drawing goes on
PAPER = 0.5  # of a line of print has one shade; an engraving or a photograph has less
PARTED = 0.8  # of a line's height; so wide a blank ends the print's line

Window = tuple[slice, slice]


class Print:
    def __init__(self, pixels: Pixels, words: Sequence[Window]) -> None:
        self._pixels = pixels
        self._words = [pixels[window] for window in words if min(pixels[window].shape) > 1]
        self._contrast = float(np.median([np.ptp(word) for word in self._words] or [255]))

    def share(self, known: Sequence[Window]) -> float:
        """Of the lines of print that are like theirs. What lies in `known` does not count."""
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
    """From the strokes in each row of a strip."""
    edges = np.flatnonzero(np.diff(rows >= DENSE[0] * usual, prepend=False, append=False))
    reach = max(1, height // 2)
    for top, bottom in zip(edges[::2], edges[1::2], strict=True):
        most, line = rows[top:bottom].max(), slice(max(0, top - reach), bottom + reach)
        sides = rows[line.start : top], rows[bottom : line.stop]
        is_apart = all(not side.size or side.min() <= QUIET * most for side in sides)
        if is_apart and TALL[0] <= (bottom - top) / height <= TALL[1] and most <= DENSE[1] * usual:
            yield slice(max(0, top - reach // 2), bottom + reach // 2)
