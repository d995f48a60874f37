"""Reads the syllables of a letter-spaced label together: alone, they are often misread."""

from collections.abc import Sequence

import numpy as np

from pagemill.inference.ocr.korean.syllables import is_hangul
from pagemill.inference.ocr.scans.morphology import true_runs
from pagemill.inference.ocr.scans.text_lines import LineImage, LineReader, LineReading

# In line heights.
ONE_SYLLABLE = (1.0, 1.75)  # the length of its line, margins included
APART = 8  # between two syllables of a label, at most
BETWEEN = 0.06  # of white to each side of a syllable, once they are set together


def read_in_context(lines: Sequence[LineImage], reader: LineReader) -> list[LineReading]:
    labels = _labels(lines)
    readings = reader.read([*lines, *map(_set_together, labels)])
    found = dict(zip(lines, readings, strict=False))
    for label, reading in zip(labels, readings[len(lines) :], strict=True):
        letters = [letter for letter in reading.letters if letter.text != " "]
        if len(letters) == len(label) and all(is_hangul(letter.text) for letter in letters):
            for line, letter in zip(label, letters, strict=True):
                found[line] = LineReading(line, (letter._replace(x=line.image.shape[1] / 2),))
    return [found[line] for line in lines]


def _labels(lines: Sequence[LineImage]) -> list[list[LineImage]]:
    """Returns the rows of lines that are each one syllable long."""
    lone = [
        one for one in lines if ONE_SYLLABLE[0] < one.length < ONE_SYLLABLE[1] and one.ink.any()
    ]
    rows: list[list[LineImage]] = []
    for line in sorted(lone, key=lambda line: line.box.x0):
        box, middle = line.box, (line.box.y0 + line.box.y1) / 2
        for row in rows:
            last = row[-1].box
            level = abs(middle - (last.y0 + last.y1) / 2) < box.height / 4
            if level and last.x0 < box.x0 < last.x1 + APART * box.height:
                row.append(line)
                break
        else:
            rows.append([line])
    return [row for row in rows if len(row) > 1]


def _set_together(label: Sequence[LineImage]) -> LineImage:
    top = min(line.box.y0 for line in label)
    tops = [round(line.box.y0 - top) for line in label]
    height = max(above + len(line.image) for above, line in zip(tops, label, strict=True))
    parts = []
    for above, line in zip(tops, label, strict=True):
        inked = true_runs(line.columns)
        margins = (above, height - above - len(line.image)), (round(BETWEEN * height),) * 2
        parts.append(
            np.pad(line.image[:, inked[0][0] : inked[-1][1]], margins, constant_values=255)
        )
    return LineImage(label[0].box, np.hstack(parts))
