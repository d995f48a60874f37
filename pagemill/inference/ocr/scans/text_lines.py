"""A line's image and its recognized letters. Lengths are in pixels of the deskewed picture."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, Protocol

import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans.morphology import Pixels

SURE = 0.9  # the legibility of a line that needs no second look
LEGIBLE = 0.8  # the legibility below which a line is upside down, or in another script
REACH = 0.5  # line heights to each side of a letter's place within which ink may be its own
INK = 150  # of 255: below it, a pixel of a line's image is ink


@dataclass(frozen=True, eq=False)
class LineImage:
    """The image of words close together on one baseline: a line of a column or a cell."""

    box: Box  # where `image` lies, margins included
    image: Pixels  # black on white, horizontal
    horizontal: bool = True  # False if it was rotated, like the label of a chart's axis

    @cached_property
    def ink(self) -> Pixels:
        return np.asarray(self.image < INK)

    @cached_property
    def columns(self) -> Pixels:
        """Whether each column of pixels holds ink."""
        return np.asarray(self.ink.any(axis=0))

    @property
    def length(self) -> float:
        """The line's length in line heights."""
        return float(self.image.shape[1] / len(self.image))


class Letter(NamedTuple):
    text: str  # a space is one too
    x: float  # roughly its middle, in the line's image
    confidence: float


@dataclass(frozen=True, eq=False)
class LineReading:
    line: LineImage
    letters: tuple[Letter, ...]

    @cached_property
    def text(self) -> str:
        return "".join(letter.text for letter in self.letters).strip()

    @cached_property
    def confidence(self) -> float:
        return confidence_of(self.letters)

    @cached_property
    def legibility(self) -> float:
        """The share of the ink that was read. A network passes over letters that it does not know,
        and is sure of the few that are left."""
        ink = self.line.ink.sum(axis=0)
        read, reach = np.zeros(len(ink)), REACH * len(self.line.image)
        for text, x, confidence in sorted(self.letters, key=lambda letter: letter.confidence):
            if text != " ":
                read[max(0, round(x - reach)) : max(0, round(x + reach))] = confidence
        return min(self.confidence, float((read * ink).sum() / max(1, ink.sum())))


class LineReader(Protocol):
    def read(self, lines: Sequence[LineImage]) -> list[LineReading]: ...


def is_wide(text: str) -> bool:
    return unicodedata.east_asian_width(text[0]) in "WF"


def confidence_of(letters: Sequence[Letter]) -> float:
    return fmean([letter.confidence for letter in letters if letter.text.strip()] or [0])
