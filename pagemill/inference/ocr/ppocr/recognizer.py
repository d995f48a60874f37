"""Reads lines of Latin, Greek, Chinese and Japanese print. Its cost is the lines' area."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from pagemill.inference.ocr.ppocr.graph import RecognizerGraph
from pagemill.inference.ocr.ppocr.runtime import as_planes
from pagemill.inference.ocr.scans.records import Letter, Line, Pixels, Reading, stretches

# Pixels. The network is exported for lines of 48, but reads plain print at a third of the cost.
QUICK, CAREFUL = 24, 32
FRAME = 8  # pixels across a line that end as one score for each character
PER_GLYPH = 2.0  # frames: narrow type gets more than its width, wide type fewer
NARROWEST, WIDEST = 1.1, 2.0  # of a line's true shape
CROWDED = 0.7  # letters a frame; the network needs spare frames, or it drops doubled letters
UNSURE = 0.97  # the legibility below which a line is read again, with care
UNSURE_CJK = 0.9  # likewise for a single character: they have more strokes to lose
ROOMY = 0.45  # letters a frame, for a second reading
BATCH = 80  # frames; a table's short cells, read one by one, cost twice as much
FIRST_CJK = "\u2e80"  # nine tenths of the alphabet lie from here on
PLAIN = 15.0  # logit; where a Chinese character stands, no other one scores as much


class Recognizer:
    def __init__(self) -> None:
        graph = RecognizerGraph()
        self._alphabet = graph.alphabet
        self._is_cjk = np.array([character >= FIRST_CJK for character in graph.alphabet])
        self._common = np.flatnonzero(~self._is_cjk)
        self._bodies = {height: graph.body(height) for height in (QUICK, CAREFUL)}
        self._common_head = graph.head(self._common.tolist())
        self._whole_head = graph.head(list(range(len(graph.alphabet))))

    def read(self, lines: Sequence[Line]) -> list[Reading]:
        widths = [_frames_for(line, QUICK) for line in lines]
        readings = self._read_in(lines, widths, QUICK)
        again = {
            index: max(_frames_for(reading.line, CAREFUL), round(len(reading.letters) / ROOMY))
            for index, reading in enumerate(readings)
            if _needs_care(reading, widths[index])
        }
        careful = self._read_in([lines[index] for index in again], [*again.values()], CAREFUL)
        for index, reading in zip(again, careful, strict=True):
            readings[index] = reading
        return readings

    def _read_in(self, lines: Sequence[Line], widths: list[int], height: int) -> list[Reading]:
        """Only lines of one width share a batch: padding would cost what it saves."""
        by_width: defaultdict[int, list[int]] = defaultdict(list)
        for index, frames in enumerate(widths):
            by_width[frames].append(index)
        readings = {}
        for frames, indices in by_width.items():
            step = max(1, BATCH // frames)
            for batch in (indices[start : start + step] for start in range(0, len(indices), step)):
                images = [_fitted(lines[index].image, frames, height) for index in batch]
                found = self._bodies[height](as_planes(np.stack(images)))
                for index, features in zip(batch, found, strict=True):
                    readings[index] = self._spell(lines[index], features)
        return [readings[index] for index in range(len(lines))]

    def _spell(self, line: Line, features: Pixels) -> Reading:
        logits, best = self._scores(features)
        frame = line.image.shape[1] / len(best)
        starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
        chances = np.zeros(len(best))
        written = logits[best > 0]  # the others are blanks
        chances[best > 0] = 1 / np.exp(written - written.max(axis=1, keepdims=True)).sum(axis=1)
        surest = np.maximum.reduceat(chances, starts).tolist()
        letters = [
            Letter(self._alphabet[best[start]], (start + end) / 2 * frame, chance)
            for (start, end), chance in zip(pairwise([*starts, len(best)]), surest, strict=True)
            if best[start]
        ]
        return Reading(line, tuple(letters))

    def _scores(self, features: Pixels) -> tuple[Pixels, Pixels]:
        """The logits and the best character of each frame. Chinese is a fifth of a line's cost, so
        it is scored only on a line whose doubtful frames show some."""
        logits = self._common_head(features)
        doubtful = features[logits.max(axis=1) < PLAIN]
        if len(doubtful) and self._is_cjk[self._whole_head(doubtful).argmax(axis=1)].any():
            logits = self._whole_head(features)
            return logits, logits.argmax(axis=1)
        return logits, self._common[logits.argmax(axis=1)]


def _needs_care(reading: Reading, frames: int) -> bool:
    return (
        len(reading.letters) > CROWDED * frames
        or reading.legibility < UNSURE
        or any(text >= FIRST_CJK and chance < UNSURE_CJK for text, _, chance in reading.letters)
    )


def _frames_for(line: Line, height: int) -> int:
    glyphs = len(stretches(line.columns))
    natural = line.image.shape[1] * height / len(line.image) / FRAME
    return max(2, round(min(max(glyphs * PER_GLYPH, natural * NARROWEST), natural * WIDEST)))


def _fitted(image: Pixels, frames: int, height: int) -> Pixels:
    how = cv2.INTER_AREA if len(image) > height else cv2.INTER_CUBIC
    return cv2.resize(image, (frames * FRAME, height), interpolation=how)
