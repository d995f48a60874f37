"""Removes a scan's background: whatever the shade and the light, print comes out black on white."""

from typing import NamedTuple

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans.morphology import as_mask, blobs, closed, median, opened
from pagemill.inference.ocr.scans.text_lines import Pixels, window

STROKE = 0.7  # letters; anything dark that is thicker is background, not ink
BACKGROUND_SIDE = 1.8  # letters; print covers less than half of a square this large
PAPER = 80  # the percentile of the background's brightness that is bare paper
DARK = 0.8  # of the paper's brightness; a darker panel may carry light text
SHADED = 0.95  # of the paper's brightness; a darker cell is shaded
PANEL = (3.0, 1.0)  # letters across and down; a smaller dark patch is bold type
SOLID = 0.7  # of its box: what a panel covers, less its text
STANDS_OUT = 50  # grey levels from a panel's background
BLACK_POINT = 90  # the percentile of the ink's darkness that becomes black
LEAST_CONTRAST = 60  # grey levels; stretching any less to black would make ink of grain


class FlatImage(NamedTuple):
    flat: Pixels  # black on white
    fills: list[Box]  # shaded rectangles


def remove_background(grey: Pixels, letter: float) -> FlatImage:
    background = median(grey, BACKGROUND_SIDE * letter, step=4)
    if _light_on(grey, background):
        grey, background = ~grey, ~background
    paper = float(np.percentile(background[::8, ::8], PAPER))
    grey = grey.copy()
    for panel in _panels(background, DARK * paper, letter):
        inside = grey[window(panel)]
        shade = np.full_like(inside, np.median(inside))
        if _light_on(inside, shade):
            inside[:] = _reversed(inside, float(shade[0, 0]), paper)
    return FlatImage(_flattened(grey, letter), _panels(background, SHADED * paper, letter))


def _light_on(grey: Pixels, background: Pixels) -> bool:
    lighter = np.count_nonzero(cv2.subtract(grey, background) > STANDS_OUT)
    darker = np.count_nonzero(cv2.subtract(background, grey) > STANDS_OUT)
    return bool(lighter > 1.5 * darker)


def _panels(background: Pixels, below: float, letter: float) -> list[Box]:
    across, down = (side * letter / 2 for side in PANEL)
    _, stats = blobs(opened(as_mask(background[::2, ::2] < below), across, down))
    solid = stats[stats[:, 4] > SOLID * stats[:, 2] * stats[:, 3], :4] * 2
    return [Box(x, y, x + w, y + h) for x, y, w, h in solid.tolist()]


def _reversed(panel: Pixels, shade: float, paper: float) -> Pixels:
    lightness = (panel.astype(np.float32) - shade) / max(STANDS_OUT, float(panel.max()) - shade)
    return np.asarray(paper * (1 - lightness.clip(0, 1)), np.uint8)


def _flattened(grey: Pixels, letter: float) -> Pixels:
    background = closed(cv2.blur(grey, (3, 3)), STROKE * letter, STROKE * letter)
    darkness = cv2.bitwise_not(
        cv2.divide(cv2.add(grey, (1,)), cv2.add(background, (1,)), scale=255)
    )
    inked = darkness[darkness > LEAST_CONTRAST / 2]
    black = max(LEAST_CONTRAST, float(np.percentile(inked, BLACK_POINT))) if inked.size else 255
    return cv2.bitwise_not(cv2.convertScaleAbs(darkness, alpha=255 / black))
