"""Detects loops in a reply and blank images, whatever markup the model writes."""

import re
from itertools import accumulate
from typing import TYPE_CHECKING

from pagemill.inference.vlm.images import on_white
from pagemill.layout.print_detection import PREVIEW_SIDE, ink_of, is_print

if TYPE_CHECKING:
    from PIL.Image import Image

PROBE = 64  # characters at the end, whose earlier copies give a loop's possible periods
PERIODS = 24  # tried, shortest first
LONGEST_PERIOD = 4000  # characters
SCAN_STEP = 200  # characters between two checks of a finished reply
# How much exact repetition no page holds, by what repeats:
BOX_REPEATS = 4  # nothing is printed twice in one place
CELL_REPEATS = 300  # rows, or cells in a row; no image holds more
WORD_REPEATS, WORD_LETTERS = 8, 500
FILLER_CHARACTERS = 4000  # leader dots, rules, zeros

INK_CONTRAST = 14  # levels of 255 between a spot and the paper around it, once grain is smoothed
INK_PIXELS = 12  # a speck of dust makes fewer, and the smallest legible digit more
PAPER_RADIUS = 8  # pixels
PLAIN_CONTRAST, PLAIN_SHARE = 64, 0.002  # so much that is so dark or light needs no closer look

_BOX = re.compile(r"<loc_\d|<\|LOC_\d|<BLOCK>|<\|det\|>|data-bbox")
_CELL = re.compile(r"<(?:[felux]cel|[cr]hed|srow|nl)>|</t[dhr]>|\|.*\n|\\\\")
_NOT_WORDS = re.compile(r"\\[a-zA-Z]+|&\w+;|<[^<>]*>|[\W\d_]")


def is_looping(text: str, end: int | None = None) -> bool:
    """Tells whether the text ends in a loop. It looks only there, so call it as a reply grows."""
    end = len(text) if end is None else end
    if end <= PROBE:
        return False
    probe = text[end - PROBE : end]
    copy = end - PROBE
    for _ in range(PERIODS):
        copy = text.rfind(probe, max(0, end - PROBE - LONGEST_PERIOD), copy + PROBE - 1)
        if copy < 0:
            return False
        period = end - PROBE - copy
        unit = text[end - period : end]
        is_shortest = (unit * 2).find(unit, 1) == period  # or its part has been tried
        if (
            is_shortest
            and text.endswith(unit * 2, 0, end)
            and text.endswith(unit * _most_repeats(unit), 0, end)
        ):
            return True
    return False


def has_loop(text: str) -> bool:
    """Tells whether the text loops anywhere: a model may leave a loop and go on."""
    return any(is_looping(text, end) for end in range(len(text), 0, -SCAN_STEP))


def _most_repeats(unit: str) -> int:
    twice = unit * 2  # the unit may begin in the middle of a tag
    if _BOX.search(twice):
        return BOX_REPEATS
    if _CELL.search(twice):
        return CELL_REPEATS
    letters = len(_NOT_WORDS.sub("", twice + unit)) - len(_NOT_WORDS.sub("", twice))
    repeats = WORD_LETTERS // letters if letters > 0 else FILLER_CHARACTERS // len(unit)
    return max(WORD_REPEATS, repeats)


def is_blank(image: "Image") -> bool:
    """Tells whether an image is clearly bare paper, of any shade and grain."""
    from PIL import ImageChops, ImageFilter

    image = on_white(image)
    if _has_plain_marks(image):
        return False
    if image.getcolors(1):
        return True
    spots, paper = (image.filter(ImageFilter.BoxBlur(radius)) for radius in (1, PAPER_RADIUS))
    # Each colour alone, since red on green is one grey.
    bands = ImageChops.difference(spots, paper).split()
    return all(sum(band.histogram()[INK_CONTRAST:]) < INK_PIXELS for band in bands)


def looks_printed(image: "Image") -> bool:
    grey = on_white(image).convert("L")
    grey.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return is_print(ink_of(grey.tobytes()), grey.width)


def _has_plain_marks(image: "Image") -> bool:
    counts = image.convert("L").histogram()
    pixels = sum(counts)
    paper = next(shade for shade, seen in enumerate(accumulate(counts)) if seen >= pixels / 2)
    marks = sum(count for shade, count in enumerate(counts) if abs(shade - paper) > PLAIN_CONTRAST)
    return marks > PLAIN_SHARE * pixels
