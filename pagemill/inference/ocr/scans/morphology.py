"""Operations on arrays of pixels: morphology, connected components, filters and windows."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pagemill.document import Box

Pixels = NDArray[Any]  # one byte each: grey, or 0 and 1


def odd(length: float) -> int:
    """Rounds to an odd length, since a kernel with no middle pixel would shift the picture."""
    return int(length) | 1


def _kernel(across: float, down: float) -> Pixels:
    return np.ones((odd(down), odd(across)), np.uint8)


def opened(mask: Pixels, across: float, down: float) -> Pixels:
    """Keeps only what a rectangle of this size fits into."""
    kernel = _kernel(across, down)
    return cv2.dilate(cv2.erode(mask, kernel, borderValue=(0,)), kernel)


def closed(image: Pixels, across: float, down: float) -> Pixels:
    """Fills in the gaps, or the dark strokes, that are smaller than this rectangle."""
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, _kernel(across, down))


def spread(mask: Pixels, across: float, down: float) -> Pixels:
    return cv2.dilate(mask, _kernel(across, down))


cv2.setNumThreads(0)  # one core a region: parallelism comes from the pool


def as_mask(flags: Pixels) -> Pixels:
    return flags.view(np.uint8)


def blobs(mask: Pixels) -> tuple[Pixels, Pixels]:
    """Returns each pixel's blob, from 1, and a row for each: left, top, width, height, pixels."""
    # Three times as fast as the default algorithm, when it measures too.
    _, labels, stats, _ = cv2.connectedComponentsWithStatsWithAlgorithm(
        mask, 8, cv2.CV_32S, cv2.CCL_GRANA
    )
    return labels, stats[1:]


def blob_labels(mask: Pixels) -> Pixels:
    return cv2.connectedComponents(mask)[1]


def blob_boxes(mask: Pixels) -> list[Box]:
    """Returns the blobs' boxes from their contours, which is fast on a nearly empty page."""
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [Box(x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, outlines)]


def resized(grey: Pixels, scale: float) -> Pixels:
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def median(grey: Pixels, side: float, step: int) -> Pixels:
    """Applies a median filter, worked out on every `step`th pixel."""
    small = cv2.medianBlur(np.ascontiguousarray(grey[::step, ::step]), max(3, odd(side / step)))
    large = cv2.resize(small, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
    return large[: grey.shape[0], : grey.shape[1]]


def window(box: Box) -> tuple[slice, slice]:
    """Returns the rows and columns of a picture that a box covers."""
    x0, y0, x1, y1 = (max(0, round(edge)) for edge in box)
    return slice(y0, y1), slice(x0, x1)


def true_runs(flags: Pixels) -> list[tuple[int, int]]:
    """Returns the start and end of each run of true values."""
    padded = np.concatenate([[False], flags, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def glyphs_at(glyphs: Pixels, xs: Sequence[float]) -> list[int]:
    """Returns for each x the index of the nearest glyph, given as a start and an end."""
    places = np.array(xs)[:, None]
    return list(np.maximum(glyphs[:, 0] - places, places - glyphs[:, 1]).argmin(axis=1).tolist())
