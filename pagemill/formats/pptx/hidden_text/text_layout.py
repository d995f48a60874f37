"""Resolves the fonts of a text body and estimates where its words stand, which no deck stores."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from pagemill.document import Box
from pagemill.formats.ooxml import xml
from pagemill.formats.ooxml.colours import CLEAR, UNKNOWN, Fill, Palette, fill_in
from pagemill.formats.ooxml.geometry import EMU_PER_POINT, Point
from pagemill.formats.ooxml.text import DEEPEST_LEVEL, DEFAULT_SIZE
from pagemill.formats.ooxml.xml import Element, attribute, child, children, flag, number
from pagemill.formats.pptx.hidden_text.font_metrics import CLOSE, FontMetrics, metrics_of

LEADING = 1.2  # ems
TAB = 72.0  # points
LETTERS = (0.45, 0.85)  # of a line's height, between which its small letters stand
NARROWEST, LIKELIEST, WIDEST = -1.0, 0.0, 1.0  # stretches: shares of a font's width error

_TOKEN = re.compile(r"\s|[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]+")  # a space, a CJK character or a word
_INSETS = {"lIns": 7.2, "tIns": 3.6, "rIns": 7.2, "bIns": 3.6}  # points
_ALIGNED = {"ctr": 0.5, "r": 1.0, "b": 1.0}
_BULLETS = ("{*}buNone", "{*}buAutoNum", "{*}buChar", "{*}buBlip")

RAISED = 2 / 3  # the size of a superscript or a subscript


class RunFont(NamedTuple):
    face: FontMetrics
    size: float  # points
    scale: float = 1.0  # less if it is raised or lowered
    spacing: float = 0.0  # points after each letter
    capitals: bool = False

    def width(self, text: str, stretch: float) -> float:
        ems = self.face.width(text.upper() if self.capitals else text)
        if text < "\u2e80":  # CJK characters are as wide in every face
            is_latin = text < "\u0250" or text >= "\u2000"
            ems *= 1 + stretch * (self.face.error if is_latin else max(self.face.error, 2 * CLOSE))
        return ems * self.size * self.scale + self.spacing * len(text)


class FontRun(NamedTuple):
    element: Element
    text: str
    font: RunFont


class ParagraphStyle(NamedTuple):
    """The indents, tabs and spacing of a paragraph. Lengths are in points."""

    margin: float
    indent: float  # of its first line's text
    alignment: str
    tabs: tuple[tuple[float, float], ...]  # each stop, and the share of its text that is before it
    tab: float  # between the stops after those
    before: tuple[float, float]  # in lines, and in points
    between: tuple[float, float]
    after: tuple[float, float]
    reversed: bool


class BodyParagraph(NamedTuple):
    style: ParagraphStyle
    runs: list[FontRun]
    size: float  # of its lines that have no text


class PlacedWord(NamedTuple):
    run: FontRun
    start: int  # in the run's text
    end: int
    box: Box  # of its small letters, in points from the frame's corner


class TextLayout(NamedTuple):
    lines: list[list[PlacedWord]]
    height: float  # that the lines need
    beyond: list[tuple[FontRun, int]]  # the runs below the limit, each with its first such offset


class TextFrame(NamedTuple):
    width: float
    height: float
    properties: Sequence[Element]  # each `bodyPr`, the nearest first

    def get(self, name: str, default: str = "") -> str:
        return attribute(first_with(self.properties, name), name, default)

    def inset(self, name: str) -> float:
        owner = first_with(self.properties, name)
        return _INSETS[name] if owner is None else number(owner, name) / EMU_PER_POINT

    @property
    def shrinking(self) -> Element | None:
        fits = ("{*}normAutofit", "{*}noAutofit", "{*}spAutoFit")
        fit = next((fit for each in self.properties for fit in each.iterchildren(*fits)), None)
        return fit if fit is not None and fit.tag.endswith("normAutofit") else None


class _Token(NamedTuple):
    run: FontRun
    found: re.Match[str]
    start: float  # points from the paragraph's margin
    end: float


def first_with(elements: Sequence[Element], name: str) -> Element | None:
    return next((each for each in elements if each.get(name) is not None), None)


def style_of(styles: Sequence[Element]) -> ParagraphStyle:
    """Builds a style from a paragraph's own properties, followed by those that it inherits."""

    def length(name: str) -> float:
        return number(first_with(styles, name), name) / EMU_PER_POINT

    bullet = next((mark for each in styles for mark in each.iterchildren(*_BULLETS)), None)
    hangs = bullet is not None and xml.name_of(bullet) != "buNone"  # the bullet fills the indent
    stops = next((own for each in styles if (own := child(each, "tabLst")) is not None), None)
    tabs = (
        (number(stop, "pos") / EMU_PER_POINT, _ALIGNED.get(attribute(stop, "algn"), 0.0))
        for stop in children(stops, "tab")
    )
    return ParagraphStyle(
        length("marL"),
        max(length("indent"), 0.0 if hangs else -length("marL")),
        attribute(first_with(styles, "algn"), "algn"),
        tuple(sorted(tabs)),
        length("defTabSz") or TAB,
        _spacing(styles, "spcBef", 0.0),
        _spacing(styles, "lnSpc", 1.0),
        _spacing(styles, "spcAft", 0.0),
        flag(first_with(styles, "rtl"), "rtl"),
    )


def _rest(paragraphs: Sequence[BodyParagraph], first: _Token) -> list[tuple[FontRun, int]]:
    runs = [run for paragraph in paragraphs for run in paragraph.runs]
    return [(first.run, first.found.start()), *((r, 0) for r in runs[runs.index(first.run) + 1 :])]


def _placed(
    line: Sequence[_Token], style: ParagraphStyle, origin: Point, width: float, *, is_full: bool
) -> Iterator[PlacedWord]:
    x, y = origin
    while line and line[-1].found[0].isspace():
        line = line[:-1]
    spare = width - (line[-1].end if line else 0.0)
    x += _ALIGNED.get(style.alignment, 0.0) * spare
    gaps = sum(token.found[0] == " " for token in line) if style.alignment == "just" else 0
    for run, found, start, end in line:
        if not found[0].isspace():
            height = LEADING * run.font.size
            top, bottom = y - (1 - LETTERS[0]) * height, y - (1 - LETTERS[1]) * height
            yield PlacedWord(run, *found.span(), Box(x + start, top, x + end, bottom))
        elif gaps and is_full and found[0] == " ":
            x += spare / gaps


def _lowered(word: PlacedWord, by: float) -> PlacedWord:
    x0, y0, x1, y1 = word.box
    return PlacedWord(word.run, word.start, word.end, Box(x0, y0 + by, x1, y1 + by))


def _lines(
    runs: Sequence[FontRun], style: ParagraphStyle, line_width: float, stretch: float
) -> Iterator[tuple[list[_Token], bool]]:
    """Yields each line, and whether it ended by wrapping."""
    line: list[_Token] = []
    x = style.indent
    for run in runs:
        for found in _TOKEN.finditer(run.text):
            text = found[0]
            width = _tab(found, run, style, x) if text == "\t" else run.font.width(text, stretch)
            if text == "\n" or (line and x + width > line_width and not text.isspace()):
                yield line, text != "\n"
                line, x = [], 0.0
            if text != "\n":
                line.append(_Token(run, found, x, x + width))
                x += width
    yield line, False


def _tab(found: re.Match[str], run: FontRun, style: ParagraphStyle, x: float) -> float:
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
            share, points = child(own, "spcPct"), child(own, "spcPts")
            return xml.fraction(share, "val"), number(points, "val") / 100
    return lines, 0.0


def _points(spacing: tuple[float, float], size: float) -> float:
    return spacing[0] * LEADING * size + spacing[1]


class TextBody(NamedTuple):
    paragraphs: list[BodyParagraph]
    fills: dict[Element, Fill]  # of each run
    frame: TextFrame

    @property
    def is_plain(self) -> bool:
        """Whether the lines run from left to right, in one column."""
        turned = self.frame.get("vert", "horz") != "horz" or self.frame.get("rot", "0") != "0"
        reversed_ = any(each.style.reversed for each in self.paragraphs)
        return not (turned or reversed_ or self.frame.get("numCol", "1") != "1")

    def lay_out(self, stretch: float, limit: float = math.inf) -> TextLayout:
        """Places each word in the frame. Lines more than `limit` below its top are left out."""
        frame = self.frame
        lines: list[list[PlacedWord]] = []
        left, wraps = frame.inset("lIns"), frame.get("wrap") != "none"
        inner = frame.width - left - frame.inset("rIns")
        tighter = 1 - xml.fraction(frame.shrinking, "lnSpcReduction")
        y = frame.inset("tIns")
        for position, (style, runs, blank) in enumerate(self.paragraphs):
            width, size = inner - style.margin, runs[0].font.size if runs else blank
            y += _points(style.before, size) if position else 0.0
            for line, is_full in _lines(runs, style, width if wraps else math.inf, stretch):
                if y > limit and line:
                    return TextLayout(lines, y, _rest(self.paragraphs[position:], line[0]))
                size = max((token.run.font.size for token in line), default=size)
                y += tighter * _points(style.between, size)
                origin = left + style.margin, y
                lines.append(list(_placed(line, style, origin, width, is_full=is_full)))
            y += _points(style.after, size)
        height = y + frame.inset("bIns")
        if down := _ALIGNED.get(frame.get("anchor"), 0.0) * (frame.height - height):
            lines = [[_lowered(word, down) for word in line] for line in lines]
        return TextLayout(lines, height, [])


class TextDefaults(NamedTuple):
    """The look of text that states no colour or weight of its own."""

    text_fill: Fill
    styled: bool  # by the style of its shape or table, which goes before the deck's defaults
    bold: bool = False


class _Level(NamedTuple):
    """What the paragraphs with the same properties share."""

    style: ParagraphStyle
    defaults: list[Element]
    blank: float
    formats: dict[bytes, tuple[RunFont, Fill]]  # by a run's own properties


def body_of(
    text: Element | None,
    frame: TextFrame,
    lists: Sequence[Element],
    fallback: TextDefaults,
    palette: Palette,
) -> TextBody:
    paragraphs, fills = [], {}
    scale = xml.fraction(frame.shrinking, "fontScale") or 1.0
    levels: dict[bytes, _Level] = {}
    for paragraph in children(text, "p"):
        own = child(paragraph, "pPr")
        if (key := _key(own)) not in levels:
            levels[key] = _level(own, lists)
        style, defaults, blank, formats = levels[key]
        runs = []
        for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
            if (key := _key(font := child(run, "rPr"))) not in formats:
                direct = [] if font is None else [font]
                coloured = [e for e in defaults if not fallback.styled or _is_in_text_body(e)]
                formats[key] = (
                    _font([*direct, *defaults], scale, fallback, palette),
                    _text_fill([*direct, *coloured], fallback.text_fill, palette),
                )
            words = "\n" if xml.name_of(run) == "br" else xml.content(child(run, "t"))
            runs.append(FontRun(run, words, formats[key][0]))
            fills[run] = formats[key][1]
        blank = number(child(paragraph, "endParaRPr"), "sz") / 100 or blank
        paragraphs.append(BodyParagraph(style, runs, scale * blank))
    return TextBody(paragraphs, fills, frame)


def _key(properties: Element | None) -> bytes:
    return b"" if properties is None else etree.tostring(properties)


def _level(own: Element | None, lists: Sequence[Element]) -> _Level:
    level = f"lvl{min(max(0, int(number(own, 'lvl'))) + 1, DEEPEST_LEVEL)}pPr"
    styles = [e for e in (own, *(child(each, level) for each in lists)) if e is not None]
    defaults = [e for style in styles if (e := child(style, "defRPr")) is not None]
    return _Level(style_of(styles), defaults, _size(defaults), {})


def _font(
    fonts: Sequence[Element], scale: float, fallback: TextDefaults, palette: Palette
) -> RunFont:
    faces = (attribute(child(font, "latin"), "typeface") for font in fonts)
    name = palette.typeface(next(filter(None, faces), "+mn-lt"))
    return RunFont(
        metrics_of(name, bold=flag(first_with(fonts, "b"), "b", fallback.bold)),
        scale * _size(fonts),
        RAISED if number(first_with(fonts, "baseline"), "baseline") else 1.0,
        number(first_with(fonts, "spc"), "spc") / 100,
        attribute(first_with(fonts, "cap"), "cap") == "all",
    )


def _is_in_text_body(font: Element) -> bool:
    return next(font.iterancestors("{*}txBody"), None) is not None


def _size(fonts: Sequence[Element]) -> float:
    return number(first_with(fonts, "sz"), "sz") / 100 or DEFAULT_SIZE


def _text_fill(fonts: Sequence[Element], fallback: Fill, palette: Palette) -> Fill:
    """Returns a run's fill: UNKNOWN, and so visible, if it has an outline, effect or link."""
    for font in filter(len, fonts):
        edge, effects = fill_in([child(font, "ln")]), child(font, "effectLst")
        outlined = edge is not None and xml.name_of(edge) != "noFill"
        if outlined or (effects is not None and len(effects)):
            return UNKNOWN
    fill = fill_in(fonts)
    text_fill = fallback if fill is None else palette.fill(fill)
    if text_fill.opacity and fonts and child(fonts[0], "hlinkClick") is not None:
        return UNKNOWN
    if fonts and (marked := child(fonts[0], "highlight")) is not None:
        return UNKNOWN if text_fill.shows_on(palette.colour_in(marked).colour) else CLEAR
    return text_fill
