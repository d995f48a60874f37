"""Roughly where the words of a text body stand. A deck does not say."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box
from pagemill.formats.pptx.geometry import EMU_PER_POINT
from pagemill.formats.pptx.hiding.widths import CLOSE, Face
from pagemill.formats.pptx.markup import (
    Element,
    attribute,
    child,
    children,
    flag,
    fraction,
    name_of,
    number,
)

LEADING = 1.2  # ems
TAB = 72.0  # points
LETTERS = (0.45, 0.85)  # of a line's height, between which its small letters stand
NARROWEST, LIKELIEST, WIDEST = -1.0, 0.0, 1.0  # a stretch: how much of a face's doubt is added

PIECE = re.compile(r"\s|[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]+")  # a space, a square letter or a word
_INSETS = {"lIns": 7.2, "tIns": 3.6, "rIns": 7.2, "bIns": 3.6}  # points
_ALIGNED = {"ctr": 0.5, "r": 1.0, "b": 1.0}
_BULLETS = ("{*}buNone", "{*}buAutoNum", "{*}buChar", "{*}buBlip")


class Font(NamedTuple):
    face: Face
    size: float  # points
    scale: float = 1.0  # less if it is raised or lowered
    spacing: float = 0.0  # points after each letter
    capitals: bool = False

    def width(self, text: str, stretch: float) -> float:
        ems = self.face.width(text.upper() if self.capitals else text)
        if text < "\u2e80":  # square letters are as wide in every face
            is_latin = text < "\u0250" or text >= "\u2000"
            ems *= 1 + stretch * (self.face.doubt if is_latin else max(self.face.doubt, 2 * CLOSE))
        return ems * self.size * self.scale + self.spacing * len(text)


class Run(NamedTuple):
    element: Element
    text: str
    font: Font


class Style(NamedTuple):
    """A paragraph's. Lengths are in points."""

    margin: float
    indent: float  # of its first line's text
    alignment: str
    tabs: tuple[tuple[float, float], ...]  # each stop, and the share of its text that is before it
    tab: float  # between the stops after those
    before: tuple[float, float]  # in lines, and in points
    between: tuple[float, float]
    after: tuple[float, float]
    reversed: bool


class Paragraph(NamedTuple):
    style: Style
    runs: list[Run]
    size: float  # of its lines that have no text


class Placed(NamedTuple):
    run: Run
    start: int  # in the run's text
    end: int
    box: Box  # of its small letters, in points from the frame's corner


class Setting(NamedTuple):
    lines: list[list[Placed]]
    height: float  # that they need
    beyond: list[tuple[Run, int]]  # from where on each run is below the limit, and not set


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


class _Piece(NamedTuple):
    run: Run
    found: re.Match[str]
    start: float  # points from the paragraph's margin
    end: float


def having(elements: Sequence[Element], name: str) -> Element | None:
    return next((each for each in elements if each.get(name) is not None), None)


def style_of(styles: Sequence[Element]) -> Style:
    """From a paragraph's own properties, then those that it inherits."""

    def length(name: str) -> float:
        return number(having(styles, name), name) / EMU_PER_POINT

    bullet = next((mark for each in styles for mark in each.iterchildren(*_BULLETS)), None)
    hangs = bullet is not None and name_of(bullet) != "buNone"  # the bullet fills the indent
    stops = next((own for each in styles if (own := child(each, "tabLst")) is not None), None)
    tabs = (
        (number(stop, "pos") / EMU_PER_POINT, _ALIGNED.get(attribute(stop, "algn"), 0.0))
        for stop in children(stops, "tab")
    )
    return Style(
        length("marL"),
        max(length("indent"), 0.0 if hangs else -length("marL")),
        attribute(having(styles, "algn"), "algn"),
        tuple(sorted(tabs)),
        length("defTabSz") or TAB,
        _spacing(styles, "spcBef", 0.0),
        _spacing(styles, "lnSpc", 1.0),
        _spacing(styles, "spcAft", 0.0),
        flag(having(styles, "rtl"), "rtl"),
    )


def is_plain(frame: Frame, paragraphs: Sequence[Paragraph]) -> bool:
    """Whether its lines run from left to right, in one column."""
    turned = frame.get("vert", "horz") != "horz" or frame.get("rot", "0") != "0"
    reversed_ = any(each.style.reversed for each in paragraphs)
    return not (turned or reversed_ or frame.get("numCol", "1") != "1")


def set_words(
    frame: Frame, paragraphs: Sequence[Paragraph], stretch: float, limit: float = math.inf
) -> Setting:
    """`limit` is for text that is anchored at the top: how far down it is worth setting."""
    lines: list[list[Placed]] = []
    left, wraps = frame.inset("lIns"), frame.get("wrap") != "none"
    width = frame.width - left - frame.inset("rIns")
    tighter = 1 - fraction(frame.shrinking, "lnSpcReduction")
    y = frame.inset("tIns")
    for position, (style, runs, blank) in enumerate(paragraphs):
        room, size = width - style.margin, runs[0].font.size if runs else blank
        y += _points(style.before, size) if position else 0.0
        for line, is_full in _lines(runs, style, room if wraps else math.inf, stretch):
            if y > limit and line:
                return Setting(lines, y, _rest(paragraphs[position:], line[0]))
            size = max((piece.run.font.size for piece in line), default=size)
            y += tighter * _points(style.between, size)
            lines.append(list(_placed(line, style, left + style.margin, y, room, is_full=is_full)))
        y += _points(style.after, size)
    height = y + frame.inset("bIns")
    if down := _ALIGNED.get(frame.get("anchor"), 0.0) * (frame.height - height):
        lines = [[_lowered(word, down) for word in line] for line in lines]
    return Setting(lines, height, [])


def _rest(paragraphs: Sequence[Paragraph], first: _Piece) -> list[tuple[Run, int]]:
    runs = [run for paragraph in paragraphs for run in paragraph.runs]
    return [(first.run, first.found.start()), *((r, 0) for r in runs[runs.index(first.run) + 1 :])]


def _placed(
    line: Sequence[_Piece], style: Style, x: float, y: float, room: float, *, is_full: bool
) -> Iterator[Placed]:
    while line and line[-1].found[0].isspace():
        line = line[:-1]
    spare = room - (line[-1].end if line else 0.0)
    x += _ALIGNED.get(style.alignment, 0.0) * spare
    gaps = sum(piece.found[0] == " " for piece in line) if style.alignment == "just" else 0
    for run, found, start, end in line:
        if not found[0].isspace():
            height = LEADING * run.font.size
            top, bottom = y - (1 - LETTERS[0]) * height, y - (1 - LETTERS[1]) * height
            yield Placed(run, *found.span(), Box(x + start, top, x + end, bottom))
        elif gaps and is_full and found[0] == " ":
            x += spare / gaps


def _lowered(word: Placed, by: float) -> Placed:
    x0, y0, x1, y1 = word.box
    return Placed(word.run, word.start, word.end, Box(x0, y0 + by, x1, y1 + by))


def _lines(
    runs: Sequence[Run], style: Style, room: float, stretch: float
) -> Iterator[tuple[list[_Piece], bool]]:
    """Each with whether it ended for want of room."""
    line: list[_Piece] = []
    x = style.indent
    for run in runs:
        for found in PIECE.finditer(run.text):
            text = found[0]
            width = _tab(found, run, style, x) if text == "\t" else run.font.width(text, stretch)
            if text == "\n" or (line and x + width > room and not text.isspace()):
                yield line, text != "\n"
                line, x = [], 0.0
            if text != "\n":
                line.append(_Piece(run, found, x, x + width))
                x += width
    yield line, False


def _tab(found: re.Match[str], run: Run, style: Style, x: float) -> float:
    x += style.margin
    for stop, share in style.tabs:
        if stop > x:
            end = run.text.find("\t", found.end())
            text = run.text[found.end() : end if end > 0 else None] if share else ""
            return max(0.0, stop - x - share * run.font.width(text, LIKELIEST))
    return style.margin - x if x < style.margin else style.tab - x % style.tab


def _spacing(styles: Sequence[Element], name: str, lines: float) -> tuple[float, float]:
    for style in styles:
        if (own := child(style, name)) is not None:
            return fraction(child(own, "spcPct"), "val"), number(child(own, "spcPts"), "val") / 100
    return lines, 0.0


def _points(spacing: tuple[float, float], size: float) -> float:
    return spacing[0] * LEADING * size + spacing[1]
