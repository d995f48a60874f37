"""Finds the lines that strike words out, which would be lost as a table's rules or read past."""

import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask, true_runs, window
from pagemill.inference.ocr.scans.table_rules import FAINT_INK
from pagemill.inference.ocr.scans.text_lines import INK

TYPE = (0.6, 1.9)  # letters: the height of the struck glyphs
EVEN = 60  # grey levels by which the line pales, at most
# In heights of the struck glyphs.
SHORTEST = 1.3  # two digits; no glyph has so long a stroke of its own
THICKEST = 0.22
LEVEL = (0.3, 0.72)  # below their top
CROSSINGS = 1.1  # strokes that pass through the line, for each height of its length
GAPS = 0.5  # between glyphs, where the line is all the ink, for each height of its length
BARE = 1.0  # of the line with no glyph on it; more, and it is a chart's axis or a rule


def find_strikes(flat: Pixels, letter: float) -> list[Box]:
    ink = as_mask(flat < FAINT_INK)
    bars = morphology.blob_boxes(morphology.opened(ink, SHORTEST * 0.9 * letter, 1))
    return [
        bar
        for bar in bars
        if bar.height < THICKEST * TYPE[1] * letter and _strikes(bar, flat, letter)
    ]


def _strikes(bar: Box, flat: Pixels, letter: float) -> bool:
    top, bottom = int(bar.y0), int(bar.y1)
    ink = flat[:, int(bar.x0) : int(bar.x1)]
    reach = round(TYPE[1] * letter)
    above, below = ink[max(0, top - reach) : top][::-1] < INK, ink[bottom : bottom + reach] < INK
    up, down = (int(np.append(side.any(axis=1), False).argmin()) for side in (above, below))
    height = up + bar.height + down
    if not (TYPE[0] * letter < height < TYPE[1] * letter and min(up, down) > 2):
        return False
    if bar.width < SHORTEST * height or bar.height > THICKEST * height + 1:
        return False
    touched = [morphology.spread(as_mask(side[1:2]), 5, 1)[0] > 0 for side in (above, below)]
    crossings = len(true_runs(touched[0] & touched[1]))
    bare = true_runs(~(above[:up].max(axis=0) | below[:down].max(axis=0)))
    gaps = [(start, end) for start, end in bare if start > 0 and end < bar.width]
    return (
        len(gaps) >= max(1, GAPS * bar.width / height)
        and _is_drawn(bar, flat, up, down)
        and LEVEL[0] < (up + bar.height / 2) / height < LEVEL[1]
        and crossings >= max(2, CROSSINGS * bar.width / height - 1)
        and all(end - start < BARE * height for start, end in bare)
        and min(above[1:up].any(axis=0).mean(), below[1:down].any(axis=0).mean()) > 0.5
    )


def _is_drawn(bar: Box, flat: Pixels, up: int, down: int) -> bool:
    """Tells a line from the bars of glyphs that touch, which pale between them and end anywhere."""
    shades = flat[window(bar)][:, 2:-2].min(axis=0)
    beyond = (Box(x, bar.y0 - up, x + 2, bar.y1 + down) for x in (bar.x0 - 3, bar.x1 + 1))
    ends_word = any((flat[window(box)] >= INK).all() for box in beyond)
    return ends_word and int(shades.max()) < min(INK, np.percentile(shades, 70) + EVEN)


def erase_strike(grey: Pixels, bar: Box) -> None:
    """Paints the line over, and continues the strokes that cross it."""
    rows, columns = window(Box(bar.x0 - 1, bar.y0 - 1, bar.x1 + 1, bar.y1 + 1))
    above, below = grey[rows.start - 1, columns], grey[rows.stop, columns]
    shares = np.linspace(0, 1, rows.stop - rows.start + 2)[1:-1, None]
    grey[rows, columns] = above * (1 - shares) + below * shares
