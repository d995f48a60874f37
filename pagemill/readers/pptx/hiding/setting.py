"""Roughly where the words of a text body stand. A deck does not say, and brings no fonts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box
from pagemill.readers.pptx.geometry import EMU_PER_POINT
from pagemill.readers.pptx.markup import Element, attribute, child, flag, fraction, number

LEADING = 1.2  # ems
TAB = 72.0  # points
LETTERS = (0.45, 0.85)  # of a line's height, between which its small letters stand
# The width of a face over Arial's, at least and at most.
WIDTHS = {"Calibri": (0.87, 0.94), "Arial": (0.97, 1.04), "Helvetica": (0.97, 1.04)}
ANY_WIDTH = (0.85, 1.15)

PIECE = re.compile(r"\s|[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]+")  # a space, a square letter or a word
_EMS = {
    **dict.fromkeys("ijl'|", 0.22),
    **dict.fromkeys(" ftI.,:;!/[]", 0.28),
    **dict.fromkeys('r()-"', 0.33),
    **dict.fromkeys("cksvxyzJ", 0.5),
    **dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZw&", 0.7),
    **dict.fromkeys("mMW%@", 0.87),
}
_INSETS = {"lIns": 7.2, "tIns": 3.6, "rIns": 7.2, "bIns": 3.6}  # points
_ALIGNED = {"ctr": 0.5, "r": 1.0, "b": 1.0}


class Run(NamedTuple):
    element: Element
    text: str
    size: float  # points
    face: str
    bold: bool


class Paragraph(NamedTuple):
    styles: list[Element]  # its own, then those that it inherits
    runs: list[Run]
    size: float  # of its lines that have no text


class Placed(NamedTuple):
    run: Element
    start: int  # in the run's text
    end: int
    box: Box  # of its small letters, in points from the frame's corner


class Frame(NamedTuple):
    width: float
    height: float
    properties: Sequence[Element]  # each `bodyPr`, the nearest first

    def get(self, name: str, default: str = "") -> str:
        return attribute(having(self.properties, name), name, default)

    def inset(self, name: str) -> float:
        owner = having(self.properties, name)
        return _INSETS[name] if owner is None else number(owner, name) / EMU_PER_POINT

    @property
    def shrinking(self) -> Element | None:
        fits = ("{*}normAutofit", "{*}noAutofit", "{*}spAutoFit")
        fit = next((fit for each in self.properties for fit in each.iterchildren(*fits)), None)
        return fit if fit is not None and fit.tag.endswith("normAutofit") else None


def having(elements: Sequence[Element], name: str) -> Element | None:
    return next((each for each in elements if each.get(name) is not None), None)


def is_plain(frame: Frame, paragraphs: Sequence[Paragraph]) -> bool:
    """Whether its lines run from left to right, in one column."""
    turned = frame.get("vert", "horz") != "horz" or frame.get("rot", "0") != "0"
    reversed_ = any(flag(having(each.styles, "rtl"), "rtl") for each in paragraphs)
    return not (turned or reversed_ or frame.get("numCol", "1") != "1")


def set_words(
    frame: Frame, paragraphs: Sequence[Paragraph], *, wide: bool
) -> tuple[list[Placed], float]:
    """In type at its narrowest or at its widest. With the height that they need."""
    placed: list[Placed] = []
    left, wraps = frame.inset("lIns"), frame.get("wrap") != "none"
    room = frame.width - left - frame.inset("rIns")
    tighter = 1 - fraction(frame.shrinking, "lnSpcReduction")
    y = frame.inset("tIns")
    for position, (styles, runs, blank) in enumerate(paragraphs):
        margin = number(having(styles, "marL"), "marL") / EMU_PER_POINT
        aligned = _ALIGNED.get(attribute(having(styles, "algn"), "algn"), 0.0)
        size = runs[0].size if runs else blank
        y += _spacing(styles, "spcBef", LEADING * size, 0.0) if position else 0.0
        for line in _lines(runs, room - margin if wraps else float("inf"), wide=wide):
            size = max((run.size for run, _, _, _ in line), default=size)
            y += tighter * _spacing(styles, "lnSpc", LEADING * size, LEADING * size)
            words = [piece for piece in line if not piece[1][0].isspace()]
            x = left + margin + aligned * (room - margin - (words[-1][3] if words else 0))
            for run, word, start, end in words:
                top, bottom = (y - (1 - share) * LEADING * run.size for share in LETTERS)
                placed.append(
                    Placed(run.element, *word.span(), Box(x + start, top, x + end, bottom))
                )
        y += _spacing(styles, "spcAft", LEADING * size, 0.0)
    height = y + frame.inset("bIns")
    down = _ALIGNED.get(frame.get("anchor"), 0.0) * (frame.height - height)
    return [
        Placed(*word[:3], word.box._replace(y0=word.box.y0 + down, y1=word.box.y1 + down))
        for word in placed
    ], height


def _lines(
    runs: Sequence[Run], room: float, *, wide: bool
) -> Iterator[list[tuple[Run, re.Match[str], float, float]]]:
    line: list[tuple[Run, re.Match[str], float, float]] = []
    x = 0.0
    for run in runs:
        scale = run.size * WIDTHS.get(run.face, ANY_WIDTH)[wide] * (1.05 if run.bold else 1)
        for piece in PIECE.finditer(run.text):
            text = piece[0]
            if "\u2e80" <= text[0] <= "\ud7ff":
                width = run.size
            else:
                width = (
                    TAB - x % TAB if text == "\t" else scale * sum(_EMS.get(c, 0.56) for c in text)
                )
            if text == "\n" or (line and x + width > room and not text.isspace()):
                yield line
                line, x = [], 0.0
            if text != "\n":
                line.append((run, piece, x, x + width))
                x += width
    yield line


def _spacing(styles: Sequence[Element], name: str, line: float, default: float) -> float:
    for style in styles:
        if (own := child(style, name)) is not None:
            share, points = child(own, "spcPct"), child(own, "spcPts")
            return line * fraction(share, "val") + number(points, "val") / 100
    return default
