"""Whether grey pixels look like print."""

from collections import Counter
from itertools import groupby

GLANCE_DPI, GLANCE_SIDE = 110, 1400  # the size, in pixels at most, that the figures below suit
CONTRAST = 40  # of 255 between ink and ground; a scanner's noise has less at this size
GROUND = 0.6  # of the pixels; a photograph has no one colour so common
STROKES = 7  # that a row of pixels crosses in a short word
LINE_STROKES = 24  # and in more words than a logo has
PRINTED_ROWS = 3
PRINTED_LINES = 3


def ink_of(pixels: bytes) -> bytes:
    """1 for each that stands out from the commonest shade, else 0."""
    ground = Counter(pixels[:: 1 + 2 * (len(pixels) // 8000)]).most_common(1)[0][0]
    return pixels.translate(bytes(abs(value - ground) > CONTRAST for value in range(256)))


def is_print(ink: bytes, width: int) -> bool:
    strokes = [ink.count(b"\0\1", start, start + width) for start in range(0, len(ink), width)]
    lines = sum(
        worded and len(list(rows)) >= PRINTED_ROWS
        for worded, rows in groupby(strokes, STROKES.__le__)
    )
    printed = lines >= PRINTED_LINES or sum(n >= LINE_STROKES for n in strokes) >= PRINTED_ROWS
    return printed and ink.count(0) > GROUND * len(ink)
