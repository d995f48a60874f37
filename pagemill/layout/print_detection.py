"""Tells whether a grey image holds printed text, without reading it."""

from collections import Counter
from itertools import accumulate, groupby

PREVIEW_DPI, PREVIEW_SIDE = 110, 1400  # the size, in pixels at most, that the figures below suit
CONTRAST = 40  # of 255 between ink and background; a scanner's noise has less at this size
BACKGROUND = 0.6  # of the pixels; a photograph has no one colour so common
SAMPLING_ERROR = 0.05  # of the pixels, at most, in a share that is taken from some of the rows
STROKES = 7  # that a row of pixels crosses in a short word
LINE_STROKES = 24  # and in more words than a logo has
PRINTED_ROWS = 3
PRINTED_LINES = 3


def ink_of(pixels: bytes) -> bytes:
    """A mask with 1 for each pixel that stands out from the commonest shade."""
    background = Counter(pixels[:: 1 + 2 * (len(pixels) // 8000)]).most_common(1)[0][0]
    return pixels.translate(bytes(abs(value - background) > CONTRAST for value in range(256)))


def lacks_background(sample: bytes) -> bool:
    """Whether some rows of an image show that it has no background, as a photograph has none."""
    shades = Counter(sample[:: 1 + 2 * (len(sample) // 8000)])
    below, span = [0, *accumulate(shades[value] for value in range(256))], 2 * CONTRAST + 1
    commonest = max(high - low for low, high in zip(below, below[span:], strict=False))
    return commonest < (BACKGROUND - SAMPLING_ERROR) * shades.total()


def is_print(ink: bytes, width: int) -> bool:
    if ink.count(0) <= BACKGROUND * len(ink):
        return False
    strokes = [ink.count(b"\0\1", start, start + width) for start in range(0, len(ink), width)]
    lines = sum(
        worded and len(list(rows)) >= PRINTED_ROWS
        for worded, rows in groupby(strokes, STROKES.__le__)
    )
    return lines >= PRINTED_LINES or sum(n >= LINE_STROKES for n in strokes) >= PRINTED_ROWS
