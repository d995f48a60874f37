"""Notices writing that the reader has no letters for, and takes out what it made of it.

The network does not say so. It passes over what it does not know, or writes what looks alike.
"""

from itertools import pairwise

import cv2
import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans.letters import glyphs_of, passed_over, unknown_letters
from pagemill.inference.ocr.scans.records import SURE, Line, Reading
from pagemill.inference.ocr.scans.type import is_wide
from pagemill.inference.ocr.scans.vietnamese import in_vietnamese

SHORTEST = 2.0  # line heights; a shorter line may be an icon
ENOUGH = 8.0  # line heights of unread writing; less is a logo, unless there is little else
ALIKE = 0.75  # correlation of two glyphs that are the same sign
PASSED_OVER = 0.05  # of a line's glyphs; Greek and Vietnamese lose more, in most long lines
LONG = 10  # line heights
GARBLED = 0.06  # unknown letters among the characters of their lines; fewer stand in names


def without_other_scripts(
    readings: list[Reading], illegible: list[Reading]
) -> tuple[list[Reading], bool]:
    """The readings that can be believed, and whether any writing was left unread."""
    foreign = [reading.line for reading in illegible if _is_writing(reading.line)]
    garbled = [*(r.line for r in in_vietnamese(readings)), *_with_letters_missing(readings)]
    unknown = unknown_letters(readings)
    flawed = [reading.line for reading in unknown]
    if garbled or unknown.total() > GARBLED * sum(len(reading.text) for reading in unknown):
        garbled += flawed
    foreign += dict.fromkeys(garbled)
    read = sum(reading.line.length for reading in readings if reading.legibility >= SURE)
    unread = sum(line.length for line in dict.fromkeys(foreign + flawed))
    if unread <= min(ENOUGH, read):
        return readings, False
    if not foreign:
        return readings, True
    if unread > read:  # then a scrap that reads as Latin only looks so
        readings = [reading for reading in readings if reading.line.length > 2 * SHORTEST]
    boxes = [line.box for line in foreign]
    return [r for r in readings if r.legibility >= SURE and not _among(r.line.box, boxes)], True


def _among(box: Box, others: list[Box]) -> bool:
    return any(box.overlap(other) > box.area / 2 for other in others)


def _is_writing(line: Line) -> bool:
    """Not so a row of boxes, stars or dots."""
    glyphs = glyphs_of(line)
    if line.length < SHORTEST or len(glyphs) < 2:
        return False
    small = [
        cv2.resize(line.image[:, start:end], (8, 12), interpolation=cv2.INTER_AREA)
        for start, end in glyphs
    ]
    likeness = [cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED).item() for a, b in pairwise(small)]
    return bool(np.median(likeness) < ALIKE)


def _with_letters_missing(readings: list[Reading]) -> list[Line]:
    """An alphabet that is known in part reads surely, with holes in its words."""
    long = [r for r in readings if r.line.length >= LONG and not any(map(is_wide, r.text))]
    shares = [(reading.line, passed_over(reading)) for reading in long]
    holed = sum(share > PASSED_OVER and _is_writing(line) for line, share in shares)
    return [line for line, share in shares if share] if holed > max(1, len(long) / 2) else []
