"""Prepares a scan: deskews it, scales its letters to a handy size, and removes its background."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask, window

MEASURED_PIXELS = 4e6  # a larger picture is measured at this size, which is A4 at 200 dpi
PAPER_SIDE = 60  # pixels; most of a square this large is paper, whatever is printed on it
MARK_CONTRAST = 0.4  # of the strongest contrast with the paper; less is grain
FAINTEST = 16  # grey levels of contrast; less is grain even on an empty page
SMALLEST_LETTER = 5  # pixels
TALL_LETTERS = 70  # the percentile of heights at which capitals, digits and ascenders lie
LETTER_RANGE = (15, 28)  # pixels; smaller letters run together, larger ones only cost time
MOST_PIXELS = 16e6  # of a picture that is enlarged
MOST_SKEW = 20  # degrees
SKEW_STEPS = (0.5, 0.1, 0.02)  # degrees; each search refines the one before
SKEW_SAMPLE = 15_000  # pixels of ink
SKEW_GAIN = 1.02  # in sharpness; a word or two are as sharp at any angle, and stay as they are
LONG_LINES = 600  # pixels; any gain in sharpness is then real
FEWER_WORDS = 0.8  # times as many, joined downwards, on a page that lies sideways
LETTER_GAP = 0.4  # letters; closes the gaps in a word, but not those between lines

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


class DeskewedImage(NamedTuple):
    grey: Pixels
    letter: float  # the height of the common type's capitals, in pixels: every pass's unit
    to_view: Pixels  # the affine map from the picture as it was given
    given: tuple[int, int]  # its width and height

    @property
    def scale(self) -> float:
        return math.hypot(*self.to_view[0, :2])

    def turned(self, quarters: int) -> "DeskewedImage":
        """Rotates the image anticlockwise by quarter turns."""
        view = self
        for _ in range(quarters):
            turn = np.array([[0, 1, 0], [-1, 0, view.grey.shape[1]], [0, 0, 1]])
            grey = cv2.rotate(view.grey, cv2.ROTATE_90_COUNTERCLOCKWISE)
            view = view._replace(grey=grey, to_view=turn @ view.to_view)
        return view

    def as_given(self, box: Box) -> Box:
        """Maps a box from fractions of this image to fractions of the original picture."""
        height, width = self.grey.shape
        corners = [(x * width, y * height, 1) for x in (box.x0, box.x1) for y in (box.y0, box.y1)]
        xs, ys, _ = (np.linalg.inv(self.to_view) @ np.transpose(corners)).tolist()
        return Box.on_page((min(xs), min(ys), max(xs), max(ys)), *self.given)


class Marks(NamedTuple):
    """The blobs of ink that could be letters, and what they tell of the type."""

    mask: Pixels
    shrink: float  # the mask's size over the picture's
    letter: float = LETTER_RANGE[0]  # in pixels of the picture
    sideways: bool = False
    skew: float = 0  # degrees


def find_marks(grey: Pixels) -> Marks:
    shrink = min(1.0, math.sqrt(MEASURED_PIXELS / grey.size))
    small = morphology.resized(grey, shrink)
    contrast = cv2.absdiff(small, morphology.median(small, PAPER_SIDE, step=6))
    strongest = float(cv2.blur(contrast, (2, 2)).max())
    return measured(as_mask(contrast > max(FAINTEST, MARK_CONTRAST * strongest)), shrink)


def measured(ink: Pixels, shrink: float, sideways: bool | None = None) -> Marks:
    labels, stats = morphology.blobs(ink)
    long, short = stats[:, 2:4].max(axis=1), stats[:, 2:4].min(axis=1)
    likely = (long >= SMALLEST_LETTER) & (short > 1) & (long < 8 * short)
    if not likely.any():
        return Marks(np.zeros_like(ink), shrink)
    likely &= long < 6 * np.median(long[likely])
    mask, sides = as_mask(np.append(False, likely).take(labels)), stats[likely, 2:4]
    if sideways is None:
        sideways = _runs_down(mask, float(np.median(sides.max(axis=1))))
    # Weighted by width, so that specks and dots count for little.
    heights, widths = sides.T if sideways else sides.T[::-1]
    tall = np.percentile(heights, TALL_LETTERS, weights=widths, method="inverted_cdf")
    letter = max(SMALLEST_LETTER, float(tall)) / shrink
    return Marks(mask, shrink, letter, sideways, _skew(np.rot90(mask) if sideways else mask))


def deskew(grey: Pixels, marks: Marks | None = None) -> DeskewedImage:
    """Makes the lines horizontal. They may be upside down, which only reading them tells."""
    _, _, letter, sideways, skew = marks or find_marks(grey)
    scale = float(np.clip(letter, *LETTER_RANGE)) / letter
    scale = min(scale, max(1.0, math.sqrt(MOST_PIXELS / grey.size)))
    return _warped(grey, skew, scale, letter * scale).turned(int(sideways))


def _runs_down(marks: Pixels, size: float) -> bool:
    """Tells whether lines run vertically: letters join into fewer words along their line."""
    gap = LETTER_GAP * size + 1
    words = (morphology.closed(marks, *sides) for sides in ((gap, 1), (1, gap)))
    across, down = (morphology.blob_labels(joined).max() for joined in words)
    return bool(down < FEWER_WORDS * across)


def _skew(marks: Pixels) -> float:
    """Returns the angle at which the ink falls into the sharpest rows."""
    inked = np.flatnonzero(marks.view(bool))
    sample = inked[np.random.default_rng(0).integers(len(inked), size=SKEW_SAMPLE)]
    ys, xs = np.array(np.divmod(sample, marks.shape[1]), float)

    def sharpness(degrees: float) -> float:
        rows = ys * math.cos(math.radians(degrees)) - xs * math.sin(math.radians(degrees))
        counts = np.bincount((rows - rows.min() + 0.5).astype(np.intp))
        return float(np.square(counts).sum())

    best, reach = 0.0, float(MOST_SKEW)
    for step in SKEW_STEPS:
        offsets = np.arange(-reach, reach + step / 2, step).tolist()
        best, reach = max((best + offset for offset in offsets), key=sharpness), step
    long_lines = np.ptp(xs) > LONG_LINES
    return best if sharpness(best) > (1 if long_lines else SKEW_GAIN) * sharpness(0) else 0.0


def _warped(grey: Pixels, degrees: float, scale: float, letter: float) -> DeskewedImage:
    given = grey.shape[1], grey.shape[0]
    grey = morphology.resized(grey, scale)
    height, width = grey.shape
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), (0, 0, 1)])
    corners = turn[:2, :2] @ [[0, width, 0, width], [0, 0, height, height]]
    turn[:2, 2] = -corners.min(axis=1)
    if degrees:
        size = np.ceil(np.ptp(corners, axis=1)).astype(int).tolist()
        paper = (float(np.median(grey[::4, ::4])),)
        grey = cv2.warpAffine(grey, turn[:2], size, flags=cv2.INTER_CUBIC, borderValue=paper)
    return DeskewedImage(grey, letter, turn @ np.diag([scale, scale, 1]), given)


def remove_background(grey: Pixels, letter: float) -> tuple[Pixels, list[Box]]:
    """Returns the picture in black on white, and its shaded rectangles."""
    background = morphology.median(grey, BACKGROUND_SIDE * letter, step=4)
    if _light_on(grey, background):
        grey, background = ~grey, ~background
    paper = float(np.percentile(background[::8, ::8], PAPER))
    grey = grey.copy()
    for panel in _panels(background, DARK * paper, letter):
        inside = grey[window(panel)]
        shade = np.full_like(inside, np.median(inside))
        if _light_on(inside, shade):
            inside[:] = _reversed(inside, float(shade[0, 0]), paper)
    return _flattened(grey, letter), _panels(background, SHADED * paper, letter)


def _light_on(grey: Pixels, background: Pixels) -> bool:
    lighter = np.count_nonzero(cv2.subtract(grey, background) > STANDS_OUT)
    darker = np.count_nonzero(cv2.subtract(background, grey) > STANDS_OUT)
    return bool(lighter > 1.5 * darker)


def _panels(background: Pixels, below: float, letter: float) -> list[Box]:
    dark = as_mask(background[::2, ::2] < below)
    across, down = (side * letter / 2 for side in PANEL)
    _, stats = morphology.blobs(morphology.opened(dark, across, down))
    solid = stats[stats[:, 4] > SOLID * stats[:, 2] * stats[:, 3], :4] * 2
    return [Box(x, y, x + w, y + h) for x, y, w, h in solid.tolist()]


def _reversed(panel: Pixels, shade: float, paper: float) -> Pixels:
    lightness = (panel.astype(np.float32) - shade) / max(STANDS_OUT, float(panel.max()) - shade)
    return np.asarray(paper * (1 - lightness.clip(0, 1)), np.uint8)


def _flattened(grey: Pixels, letter: float) -> Pixels:
    background = morphology.closed(cv2.blur(grey, (3, 3)), STROKE * letter, STROKE * letter)
    lightness = cv2.divide(cv2.add(grey, (1,)), cv2.add(background, (1,)), scale=255)
    darkness = cv2.bitwise_not(lightness)
    inked = darkness[darkness > LEAST_CONTRAST / 2]
    black = max(LEAST_CONTRAST, float(np.percentile(inked, BLACK_POINT))) if inked.size else 255
    return cv2.bitwise_not(cv2.convertScaleAbs(darkness, alpha=255 / black))
