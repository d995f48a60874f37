"""Runs the passes of OCR in order: deskew, find the lines, recognize them, and lay out the page."""

import io
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from pagemill.document import Block, Box, PageBox
from pagemill.inference.ocr.ppocr import Detector
from pagemill.inference.ocr.scans import text_lines
from pagemill.inference.ocr.scans.line_detection import find_lines
from pagemill.inference.ocr.scans.morphology import Pixels, window
from pagemill.inference.ocr.scans.noise import without_noise
from pagemill.inference.ocr.scans.preprocess import DeskewedImage, remove_background
from pagemill.inference.ocr.scans.second_pass import SCRAP, detect_rest, second_pass
from pagemill.inference.ocr.scans.small_figures import with_small_figures
from pagemill.inference.ocr.scans.strikes import erase_strike, find_strikes
from pagemill.inference.ocr.scans.table_rules import find_rules
from pagemill.inference.ocr.scans.text_areas import TextAreas, find_text
from pagemill.inference.ocr.scans.text_lines import LineImage, LineReader, LineReading
from pagemill.inference.ocr.scans.tick_boxes import TickBox, find_tick_boxes
from pagemill.inference.ocr.scans.words import CAP_HEIGHT, measure_type, to_words
from pagemill.layout.geometry import grown
from pagemill.layout.grey import to_grey
from pagemill.layout.page.analysis import lay_out
from pagemill.layout.page.elements import PageContent

TRIAL_LINES, TRIAL_LENGTH = 3, 10  # lines, and line heights of each, read to tell which way is up
SCRAPS = 8  # line heights in a trial; a page on its side gives single letters, some legible
CLEARLY_BETTER = 0.15  # in legibility; a picture stays as it came unless a turn gains this
GUESSED = 0.6  # legibility below which no way up is right, as in a script that is not read
BODY_POINTS = (6, 24)  # a common type outside this means that the picture's resolution is wrong


class ScanLayout(NamedTuple):
    view: DeskewedImage
    lines: list[LineImage]
    rest: list[Box]
    rules: list[Box]
    fills: list[Box]
    flat: Pixels  # black on white


class _RotationTrial(NamedTuple):
    length: float  # line heights
    read: float  # how many of them were legible


class RecognizedScan(NamedTuple):
    scan: ScanLayout
    readings: list[LineReading]
    illegible: list[LineReading]
    dpi: float
    strikes: list[Box]
    tick_boxes: list[TickBox]


def read_scan(png: bytes, dpi: float, detector: Detector, reader: LineReader) -> RecognizedScan:
    """Finds and recognizes the lines of a picture. `dpi` holds unless it states its own."""
    picture = Image.open(io.BytesIO(png))
    grey, dpi = np.asarray(to_grey(picture)), picture.info.get("dpi", [dpi])[0]
    view, areas = find_text(grey, detector)
    if not areas:
        return _read(right_way_up(view, reader), None, dpi, detector, reader)
    # The areas show which way the lines run, and a picture is seldom upside down.
    read = _read(_analyse(view, areas), areas, dpi, detector, reader)
    if _is_upside_down(read.readings, reader):
        return _read(_analyse(view.turned(2), areas), areas, dpi, detector, reader)
    return read


def _read(
    scan: ScanLayout, areas: TextAreas | None, dpi: float, detector: Detector, reader: LineReader
) -> RecognizedScan:
    view = scan.view
    strikes, boxes = [], []
    if not (areas and areas.scattered):
        strikes = find_strikes(scan.flat, view.letter)
        boxes = find_tick_boxes(view.grey, scan.flat, view.letter, reader)
    if strikes or boxes:
        view = _erased(view, strikes, boxes)
        scan = _analyse(view, areas)
    first = reader.read(scan.lines)
    places = areas.lines_in(view) if areas else detect_rest(view, first, scan.rest, detector)
    readings, illegible = second_pass(view, first, places, reader)
    readings = with_small_figures(readings, view.letter, reader)
    return RecognizedScan(scan, readings, illegible, dpi, strikes, boxes)


def _erased(view: DeskewedImage, strikes: list[Box], boxes: list[TickBox]) -> DeskewedImage:
    grey = view.grey.copy()
    for strike in strikes:
        erase_strike(grey, strike)
    for box in boxes:
        around = grey[window(grown(box.ink, 4, 4))]
        grey[window(grown(box.ink, 1, 1))] = np.median([*around[0], *around[-1], *around[:, 0]])
    return view._replace(grey=grey)


def to_blocks(read: RecognizedScan) -> list[Block]:
    view = read.scan.view
    return [
        block.moved(lambda place: PageBox(1, view.as_given(place.box)))
        for block in lay_out(_page_content(read))
    ]


def _page_content(read: RecognizedScan) -> PageContent:
    scan, view = read.scan, read.scan.view
    body = view.letter / CAP_HEIGHT
    points = float(np.clip(body * 72 / (read.dpi * view.scale), *BODY_POINTS)) / body
    readings = without_noise(read.readings, view.letter)
    readings += [box.as_reading(view.letter) for box in read.tick_boxes] if readings else []
    readings.sort(key=lambda reading: (reading.line.box.y0, reading.line.box.x0))
    types = measure_type(readings, view.letter)
    runs = [
        (reading.line, to_words(reading, type, points, read.strikes))
        for reading, type in zip(readings, types, strict=True)
    ]

    def in_points(boxes: Sequence[Box]) -> list[Box]:
        return [Box(*(edge * points for edge in box)) for box in boxes]

    height, width = view.grey.shape
    return PageContent(
        width * points,
        height * points,
        [run for line, run in runs if run and line.horizontal],
        rules=in_points(scan.rules),
        fills=in_points(scan.fills),
        measured=True,
        turned=[word for line, run in runs if not line.horizontal for word in run],
    )


def _analyse(view: DeskewedImage, areas: TextAreas | None = None) -> ScanLayout:
    if areas and areas.scattered:
        return ScanLayout(view, [], [], [], [], view.grey)
    flat, fills = remove_background(view.grey, view.letter)
    rules, ruled = find_rules(flat, view.letter)
    lines, rest = find_lines(flat, ruled, view.letter)
    return ScanLayout(view, areas.among(lines, view) if areas else lines, rest, rules, fills, flat)


def right_way_up(view: DeskewedImage, reader: LineReader) -> ScanLayout:
    """Reads a few lines either way up, and sideways too if that makes no sense."""
    scan = _analyse(view)
    trials = {0: _trial(scan.lines, reader)}
    if trials[0].read >= text_lines.SURE * max(trials[0].length, SCRAPS):
        return scan
    trials[2] = _trial(scan.lines, reader, over=True)
    if max(trials[0].read, trials[2].read) < text_lines.LEGIBLE * max(trials[0].length, SCRAPS):
        sideways = _analyse(view.turned(1)).lines
        trials |= {1: _trial(sideways, reader), 3: _trial(sideways, reader, over=True)}
    best = max(trials, key=lambda quarters: trials[quarters].read)
    length = max(trial.length for trial in trials.values())
    if trials[best].read > max(GUESSED * length, trials[0].read + CLEARLY_BETTER * length):
        return _analyse(view.turned(best))
    return scan


def _is_upside_down(readings: list[LineReading], reader: LineReader) -> bool:
    words = [one for one in readings if one.line.horizontal and one.line.length > SCRAP]
    if not (longest := sorted(words, key=lambda one: -one.line.length)[:TRIAL_LINES]):
        return False
    lengths = [min(one.line.length, TRIAL_LENGTH) for one in longest]
    needed = fmean([one.legibility for one in longest], lengths) + CLEARLY_BETTER
    if needed >= 1:
        return False
    over = _trial([one.line for one in longest], reader, over=True)
    return over.read > max(GUESSED, needed) * over.length


def _trial(lines: list[LineImage], reader: LineReader, *, over: bool = False) -> _RotationTrial:
    longest = sorted(lines, key=lambda line: -line.length)[:TRIAL_LINES]
    images = [line.image[:, : TRIAL_LENGTH * len(line.image)] for line in longest]
    samples = [
        LineImage(line.box, cv2.rotate(image, cv2.ROTATE_180) if over else image)
        for line, image in zip(longest, images, strict=True)
    ]
    read = sum(reading.legibility * reading.line.length for reading in reader.read(samples))
    return _RotationTrial(sum(line.length for line in samples), read)
