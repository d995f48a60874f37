"""Finds where a picture holds text, before any of it is read.

On a page of print, every blob of ink is worth reading. A photograph or a drawing has hundreds of
blobs that are no letters: reading them costs far more than the detector network, and gives junk.
"""

import math
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.ppocr import Detector, Place
from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask, window
from pagemill.inference.ocr.scans.preprocess import (
    DeskewedImage,
    Marks,
    deskew,
    find_marks,
    measured,
)
from pagemill.inference.ocr.scans.second_pass import DETECTED_LETTER, DETECTED_PIXELS, TALL
from pagemill.inference.ocr.scans.text_lines import LineImage

PRINT = 0.75  # of the marks' ink lies in words; in a photograph, less than half does
MANY = 30  # marks; fewer may line up by chance
WORD_GAP = 0.6  # letters
WORD_HEIGHT = (0.55, 2.2)  # letters
WORD_SHAPE = 1.5  # width over height, at least
WORD_FILL = 0.4  # of its box, once the gaps are closed
WORD_MARKS = 4  # in a word that is read although the detector does not see it
PLAIN = 8  # grey levels, by which the ground around such a word varies at most

DETECTED_SIDE = 560  # pixels on a picture's longer side, at least, unless it has fewer
TINY = 15  # pixels down a line's box as the detector saw it; it misses many such lines
CLOSER = 1.35  # times the scale, for a second look; one that is not a fifth closer gains nothing
FEW = 12  # lines; more may form a table, whose rules only the ink shows
LITTLE = 0.25  # of the marks' ink lies in the labels of a photograph or a drawing
CAPITALS = 0.6  # of a detected line's height
OWN = 0.5  # of the marks' ink; with less in the text, the others would give the size and the skew
INSIDE = 0.4  # of a line's box
LOWEST = 0.3  # of an area's height; what is lower is texture under a large shape
LEVEL = 1.5  # times the height of the line beside it; a lone digit or dash in a cell is no taller


@dataclass(frozen=True)
class TextAreas:
    """In pixels of the picture as it was given."""

    detected: list[Place]
    printed: list[Place]  # words on a plain ground that the detector missed, as it does tiny ones
    scattered: bool = False  # a few labels among other things, so only the areas are read

    def lines_in(self, view: DeskewedImage) -> list[Place]:
        """Returns the areas to cut out and read, where the ink gives no sure line."""
        places = self.detected + self.printed if self.scattered else self.detected
        return [cv2.minAreaRect(_corners(place, view.to_view)) for place in places]

    def among(self, lines: list[LineImage], view: DeskewedImage) -> list[LineImage]:
        """Returns the lines that lie in an area, or level with a word that does."""
        places = self.detected + self.printed
        boxes = [_around(_corners(place, view.to_view)) for place in places]
        inside = {line for line in lines if _lies_in(line.box, boxes)}
        words = [line.box for line in inside if line.length > TALL]
        return [line for line in lines if line in inside or _is_level(line.box, words)]


def find_text(grey: Pixels, detector: Detector) -> tuple[DeskewedImage, TextAreas | None]:
    """Returns the picture, deskewed by its text, and the text's areas; None for plain print."""
    marks = find_marks(grey)
    words, share = _words(marks)
    if share >= PRINT:
        return deskew(grey, marks), None
    detected = _detected(grey, marks, detector)
    missed = _outside(words, detected)
    printed = [_with_margin(word) for word in missed if _on_plain_ground(word, grey)]
    places = detected + printed
    own = _marks_in(places, marks)
    share = own.sum() / max(1, marks.mask.sum())
    if share < LITTLE and len(places) <= FEW:
        heights = [min(sides) for _, sides, _ in places] or [grey.shape[0]]
        view = DeskewedImage(grey, CAPITALS * median(heights), np.eye(3), grey.shape[::-1])
        return view, TextAreas(detected, printed, scattered=True)
    sideways = _runs_down(places)
    if share < OWN or sideways != marks.sideways:
        marks = measured(own, marks.shrink, sideways)
    return deskew(grey, marks), TextAreas(detected, printed)


def may_hold_text(grey: Pixels, detector: Detector) -> bool:
    marks = find_marks(grey)
    words, share = _words(marks)
    plain = share >= PRINT or any(_on_plain_ground(word, grey) for word in words)
    return plain or bool(detector.find(grey, _scales(grey, marks)[0]))


def _scales(grey: Pixels, marks: Marks) -> tuple[float, float]:
    """Of the detector's first look, and of a closer one."""
    scale = max(DETECTED_LETTER / marks.letter, min(1, DETECTED_SIDE / max(grey.shape)))
    most = math.sqrt(DETECTED_PIXELS / grey.size)
    return min(scale, most), min(CLOSER * scale, most)


def _detected(grey: Pixels, marks: Marks, detector: Detector) -> list[Place]:
    scale, closer = _scales(grey, marks)
    places = detector.find(grey, scale)
    tiny = sum(min(sides) * scale < TINY for _, sides, _ in places)
    if tiny < 2 or closer < 1.2 * scale:
        return places
    again = detector.find(grey, closer)
    return again + _outside(places, again)


def _outside(places: list[Place], others: list[Place]) -> list[Place]:
    boxes = [_around(cv2.boxPoints(place)) for place in others]
    return [place for place in places if not _lies_in(_around(cv2.boxPoints(place)), boxes)]


def _words(marks: Marks) -> tuple[list[Place], float]:
    """Returns the rows of several marks, and the share of the ink that lies in any row."""
    letter, (height, width) = marks.letter * marks.shrink, marks.mask.shape
    _, _, _, middles = cv2.connectedComponentsWithStats(marks.mask)
    turn = cv2.getRotationMatrix2D((0, 0), marks.skew + 90 * marks.sideways, 1)
    corners = turn[:, :2] @ [[0, width, 0, width], [0, 0, height, height]]
    turn[:, 2] = -corners.min(axis=1)
    size = (np.ptp(corners, axis=1) + 2).astype(int).tolist()
    level = cv2.warpAffine(marks.mask, turn, size, flags=cv2.INTER_NEAREST)
    labels, stats = morphology.blobs(morphology.closed(level, WORD_GAP * letter + 1, 1))
    _, _, across, down, pixels = stats.T
    is_word = (WORD_HEIGHT[0] * letter < down) & (down < WORD_HEIGHT[1] * letter)
    is_word &= (across > WORD_SHAPE * down) & (pixels > WORD_FILL * across * down)
    ink = np.bincount(labels[level > 0], minlength=len(stats) + 1)[1:]
    xs, ys = (middles[1:] @ turn[:, :2].T + turn[:, 2]).round().astype(int).T
    counts = np.bincount(labels[ys, xs], minlength=len(stats) + 1)[1:]
    back = cv2.invertAffineTransform(turn) / marks.shrink
    words = [
        cv2.minAreaRect(_corners(((x + w / 2, y + h / 2), (w, h), 0), back))
        for x, y, w, h, _ in stats[is_word & (counts >= WORD_MARKS)].tolist()
    ]
    return words, float(ink[is_word].sum() / ink.sum()) if len(xs) >= MANY else 0


def _with_margin(word: Place) -> Place:
    middle, (width, height), angle = word
    margin = min(width, height) / 2
    return middle, (width + margin, height + margin), angle


def _on_plain_ground(word: Place, grey: Pixels) -> bool:
    around = grey[window(_around(cv2.boxPoints(_with_margin(word))))]
    low, high = np.percentile(np.concatenate([around[0], around[-1]]), (15, 85))
    return bool(high - low <= PLAIN)


def _marks_in(places: list[Place], marks: Marks) -> Pixels:
    """Returns a mask of the marks in the lines, but for lines of far larger type."""
    inside, shrink = np.zeros_like(marks.mask), np.eye(2, 3) * marks.shrink
    for place in places:
        if LOWEST * min(place[1]) < marks.letter:
            cv2.fillConvexPoly(inside, _corners(place, shrink).astype(np.int32), (1,))
    return as_mask((marks.mask & inside) > 0)


def _runs_down(places: list[Place]) -> bool:
    boxes = [_around(cv2.boxPoints(place)) for place in places]
    down = sum(box.height for box in boxes if box.height > TALL * box.width)
    return down > sum(box.width for box in boxes if box.width > box.height)


def _corners(place: Place, affine: Pixels) -> Pixels:
    return np.asarray(cv2.boxPoints(place) @ affine[:2, :2].T + affine[:2, 2], np.float32)


def _around(corners: Pixels) -> Box:
    return Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


def _lies_in(line: Box, areas: list[Box]) -> bool:
    own = [area for area in areas if line.height > LOWEST * min(area.width, area.height)]
    return sum(map(line.overlap, own)) > INSIDE * line.area


def _is_level(line: Box, words: list[Box]) -> bool:
    middle = (line.y0 + line.y1) / 2
    return any(
        abs(word.y0 + word.y1 - 2 * middle) < word.height / 2 and line.height < LEVEL * word.height
        for word in words
    )
