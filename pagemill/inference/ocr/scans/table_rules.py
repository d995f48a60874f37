"""Finds the ruling lines of tables and forms."""

import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask, window
from pagemill.layout.geometry import grown

FAINT_INK = 205  # of 255; a hairline is much paler than type
LONG = 3.0  # letters; no stroke of the common type is as long
SHORT = 1.2  # letters; the side of a cell one line tall, which counts between two other rules
SLENDER = 16  # length over thickness; the strokes of a large heading are stouter
BREAK = 0.25  # letters; a gap this small in a rule is the scanner's
VOWELS = 7.0  # letters: four syllables
TEXT_BESIDE = 0.3  # of its length; serifs that run together have their letters along them


def find_rules(flat: Pixels, letter: float) -> tuple[list[Box], Pixels]:
    """Returns the boxes of the rules, and a mask of their pixels."""
    ink = as_mask(flat < FAINT_INK)
    horizontal, row_mask = _horizontal_rules(ink, letter)
    turned, turned_mask = _horizontal_rules(np.ascontiguousarray(ink.T), letter)
    vertical = [Box(box.y0, box.x0, box.y1, box.x1) for box in turned]
    mask = row_mask | turned_mask.T.copy()
    dividers = _dividers(ink & ~mask, row_mask, letter)
    for box in dividers:
        mask[window(box)] = 1
    rules = [_thin(box, letter) for box in (*horizontal, *vertical, *dividers)]
    return rules, morphology.spread(mask, 3, 3)


def _horizontal_rules(ink: Pixels, letter: float) -> tuple[list[Box], Pixels]:
    straight = morphology.closed(morphology.opened(ink, LONG * letter, 1), BREAK * letter * 2, 1)
    labels, stats = morphology.blobs(straight)
    boxes, mask = [], np.zeros_like(ink)
    for label, (x, y, width, height, pixels) in enumerate(stats.tolist(), 1):
        box = Box(x, y, x + width, y + height)
        in_type = _in_type(box, ink) or _is_vowels(box, ink, letter)
        if width * width >= SLENDER * pixels and not in_type:
            boxes.append(box)
            mask[window(box)] |= labels[window(box)] == label
    return boxes, mask


def _in_type(box: Box, ink: Pixels) -> bool:
    if box.width > 60 * box.height:
        return False
    edges = ink[window(grown(box, 0, 2))][[0, -1]]
    return bool(edges.mean(axis=1).max() > TEXT_BESIDE)


def _is_vowels(box: Box, ink: Pixels, letter: float) -> bool:
    """Tells the vowels of 으로 or 프로그, which run together, from an underline or a short rule:
    they lie inside their line, with consonants close above and glyphs beside them."""
    if box.width > VOWELS * letter:
        return False
    above = ink[window(box._replace(y0=box.y0 - 0.7 * letter, y1=box.y0 - 1))].any(axis=0)
    level = ink[window(Box(box.x0 - letter, box.y1 + 1, box.x1 + letter, box.y1 + 3))].any(axis=0)
    ends = (Box(x - 2, box.y0 - 0.7 * letter, x + 2, box.y0) for x in (box.x0, box.x1))
    in_grid = any(ink[window(end)].all(axis=0).any() for end in ends)
    return bool(above.any() and above.mean() > 0.6 and 0 < level.mean() < 0.6 and not in_grid)


def _dividers(ink: Pixels, horizontal: Pixels, letter: float) -> list[Box]:
    """Finds the short vertical lines that touch a rule at both ends."""
    return [
        box
        for box in morphology.blob_boxes(morphology.opened(ink, 1, SHORT * letter))
        if box.width < BREAK * letter + 1
        and horizontal[window(box._replace(y0=box.y0 - 2, y1=box.y0))].any()
        and horizontal[window(box._replace(y0=box.y1, y1=box.y1 + 2))].any()
    ]


def _thin(box: Box, letter: float) -> Box:
    """Returns a rule's middle line, a little longer, so that the corners of a grid meet."""
    x, y, reach = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, BREAK * letter
    if box.width > box.height:
        return Box(box.x0 - reach, y - 1, box.x1 + reach, y + 1)
    return Box(x - 1, box.y0 - reach, x + 1, box.y1 + reach)
