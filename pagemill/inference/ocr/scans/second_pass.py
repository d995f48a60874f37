"""Runs the detector network over the areas where blobs of ink gave no line, or an unsure one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.ppocr import Detector, Place
from pagemill.inference.ocr.scans import text_lines
from pagemill.inference.ocr.scans.morphology import Pixels, blob_boxes, window
from pagemill.inference.ocr.scans.preprocess import DeskewedImage
from pagemill.inference.ocr.scans.text_lines import LineImage, LineReader, LineReading
from pagemill.layout.geometry import grown, shared_width

WORD = 2.5  # letters; what is smaller is not worth a second look
SCRAP = 1.7  # line heights across: a letter or two
AROUND = (2.0, 1.0)  # letters across and down that are looked at around an unsure area
DETECTED_LETTER = 9  # pixels; the detector finds type this small, and its cost is its area
DETECTED_PIXELS = 1.2e6  # at most, for an area: three seconds
SMALL_AREA = 320  # pixels on its longer side; it is cheap enough not to shrink any further
TALL = 2.0  # height over width of a box whose text runs up or down
TILTED = 20  # degrees; a line that slopes more is no part of the page's rows
EXPLAINED = 0.75  # of a detected line's length; if sure readings cover it, it is nothing new


def second_pass(
    view: DeskewedImage, readings: list[LineReading], places: list[Place], reader: LineReader
) -> tuple[list[LineReading], list[LineReading]]:
    """Returns the best readings, and those of the detector's lines that are illegible."""
    sure = [reading.line for reading in readings if reading.legibility >= text_lines.SURE]
    lines = [_cut_out(view.grey, place) for place in places]
    lines = [line for line in lines if _covered(line, sure) < EXPLAINED]
    illegible = []
    for new in _either_way_up(lines, reader):
        old = [reading for reading in readings if _within(reading.line.box, new.line.box)]
        if _correct_letters(new) > sum(map(_correct_letters, old)):
            readings = [kept for kept in readings if kept not in old] + [new]
        if new.legibility < text_lines.LEGIBLE:
            illegible.append(new)
    return readings, illegible


def detect_rest(
    view: DeskewedImage, readings: list[LineReading], rest: list[Box], detector: Detector
) -> list[Place]:
    across, down = (side * view.letter for side in AROUND)
    areas = [grown(box, across, down) for box in rest + _unsure_areas(view, readings)]
    return [place for area in _merged(view, areas) for place in _detected(view, area, detector)]


def _unsure_areas(view: DeskewedImage, readings: list[LineReading]) -> list[Box]:
    """Returns unsure lines, and piles of one-letter lines, which may be a rotated label."""
    unsure = [reading.line.box for reading in readings if reading.legibility < text_lines.SURE]
    scraps = [reading.line.box for reading in readings if reading.line.length < SCRAP]
    piles = [pile for pile in _merged(view, scraps) if any(map(pile.overlap, unsure))]
    return [box for box in unsure + piles if max(box.width, box.height) > WORD * view.letter]


def _merged(view: DeskewedImage, areas: list[Box]) -> list[Box]:
    """Returns rectangles that hold all these areas, and do not overlap."""
    canvas = np.zeros_like(view.grey)
    while areas:
        for area in areas:
            canvas[window(area)] = 1
        merged = blob_boxes(canvas)
        if merged == areas:
            break
        areas = merged
    return areas


def _detected(view: DeskewedImage, area: Box, detector: Detector) -> list[Place]:
    scale = max(DETECTED_LETTER / view.letter, min(1, SMALL_AREA / max(area.width, area.height)))
    scale = min(scale, math.sqrt(DETECTED_PIXELS / area.area))
    found = detector.find(view.grey[window(area)], scale)
    return [((x + area.x0, y + area.y0), sides, angle) for (x, y), sides, angle in found]


def _cut_out(grey: Pixels, place: Place) -> LineImage:
    (x, y), (width, height), angle = place
    quarters = round(angle / 90)
    angle -= 90 * quarters
    if quarters % 2:
        width, height = height, width
    if height > TALL * width:
        width, height, angle = height, width, angle - 90
    turn: Pixels = cv2.getRotationMatrix2D((x, y), angle, 1)
    turn[:, 2] += (width / 2 - x, height / 2 - y)
    size = (math.ceil(width), math.ceil(height))
    image = cv2.warpAffine(grey, turn, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    horizontal = abs(angle) < TILTED
    if horizontal:
        box = grown(Box(x, y, x, y), size[0] / 2, size[1] / 2)
    else:
        corners = cv2.boxPoints(place)
        box = Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
    return LineImage(box, _black_on_white(image), horizontal)


def _black_on_white(image: Pixels) -> Pixels:
    """Stretches a line's contrast, taking the shade at its edge for the background."""
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    if np.median(edge) < image.mean():
        image = ~image
    black, white = np.percentile(image, (2, 60))
    return np.asarray(((image - black) * 255 / max(1, white - black)).clip(0, 255), np.uint8)


def _either_way_up(lines: list[LineImage], reader: LineReader) -> list[LineReading]:
    """Reads the lines, and rotated ones both ways: only that tells up from down."""
    turned = [line for line in lines if not line.horizontal]
    over = [replace(line, image=cv2.rotate(line.image, cv2.ROTATE_180)) for line in turned]
    # In one call, since each may start Tesseract.
    read = dict(zip(lines + over, reader.read(lines + over), strict=True))
    pairs = [(read[line], read[other]) for line, other in zip(turned, over, strict=True)]
    horizontal = [read[line] for line in lines if line.horizontal]
    return horizontal + [max(pair, key=_correct_letters) for pair in pairs]


def _covered(line: LineImage, sure: Sequence[LineImage]) -> float:
    box = line.box
    words = [other.box for other in sure if other.length >= SCRAP]
    if not line.horizontal:  # the first letters of two lines look like a word on its side
        return sum(box.overlap(other) for other in words) / box.area
    middle = (box.y0 + box.y1) / 2
    row = [other.box for other in sure if other.box.y0 < middle < other.box.y1]
    return sum(max(0, shared_width(box, other)) for other in row) / box.width


def _within(old: Box, new: Box) -> bool:
    return old.overlap(new) > min(old.area, new.area) / 2


def _correct_letters(reading: LineReading) -> float:
    """Estimates the number of letters that are right."""
    return sum(letter.confidence**4 for letter in reading.letters if letter.text.strip())
