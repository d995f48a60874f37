"""Reads the text of shapes, charts and diagrams (DrawingML), with styles, formulas and lists."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from pagemill.document import Block, Kind, PageBox, Run, Style, StyledText
from pagemill.formats.flow.numbering import numeral
from pagemill.formats.ooxml.equations import to_latex
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.symbol_fonts import in_font, shifted, with_symbols
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    children,
    content,
    flag,
    name_of,
    number,
    qualified,
)
from pagemill.layout.text import with_figures_apart

DEFAULT_SIZE = 18.0  # points
DEEPEST_LEVEL = 9
_FORMULA: frozenset[Style] = frozenset({"formula"})
_FLAGS: dict[str, Style] = {"b": "bold", "i": "italic"}
_BULLETS = ("{*}buNone", "{*}buAutoNum", "{*}buChar", "{*}buBlip")
# A number stays in its item's text, so it is only looked at. A dash before one may be a minus.
_TYPED_MARK = re.compile(
    r"(?:(?P<bullet>[•●▪■◦‣➢]) ?|[*·] |[-–] (?![$€£]?\d)|(?=\d{1,2}[.)] ))(?=\S)"
)
_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_")  # how Office writes what XML cannot hold

LAST_START = 32767  # the standard's limit


class DrawingParagraph(NamedTuple):
    text: StyledText  # with its number, if it has one
    level: int | None  # a list item's
    size: float  # of its type, in points

    def block(self, place: PageBox) -> Block:
        if self.text.runs == (Run(self.text.text, _FORMULA),):
            return Block(Kind.FORMULA, self.text.text, (place,))
        kind = Kind.LIST_ITEM if self.level else Kind.PARAGRAPH
        return text_block(kind, self.text, place, self.level)


def text_block(
    kind: Kind, text: StyledText, place: PageBox | None = None, level: int | None = None
) -> Block:
    return Block(kind, "", (place,) if place else (), level).with_text(text)


def linked(text: StyledText, target: str | None) -> StyledText:
    """Links the whole text, unless it has links or formulas of its own."""
    if not target or any(run.link or run.styles == _FORMULA for run in text.runs):
        return text
    return StyledText.of(replace(run, link=target) for run in text.all_runs)


def on_one_line(text: StyledText) -> StyledText:
    return text.respelled(text.text.replace("\n", " "))


def paragraphs(
    body: Element | None, part: XmlPart, styles: Sequence[Element] = ()
) -> list[DrawingParagraph]:
    """Reads the paragraphs of a text body that have any text."""
    found = []
    numbering = Numbering()
    for element in children(body, "p"):
        own = child(element, "pPr")
        level = min(max(0, int(number(own, "lvl"))) + 1, DEEPEST_LEVEL)
        line = [e for e in (own, *(child(s, f"lvl{level}pPr") for s in styles)) if e is not None]
        defaults = [font for each in line if (font := child(each, "defRPr")) is not None]
        if not (text := StyledText.of(_runs(element, part, defaults)).cleaned()).text:
            continue
        bullet = next((mark for each in line for mark in each.iterchildren(*_BULLETS)), None)
        kind = "buNone" if bullet is None else name_of(bullet)
        if label := numbering.label(level, bullet if kind == "buAutoNum" else None):
            text = StyledText.join([StyledText(label), text], " ")
        fonts = (child(element, "r", "rPr"), *defaults)
        size = next(filter(None, (number(font, "sz") / 100 for font in fonts)), DEFAULT_SIZE)
        found.append(DrawingParagraph(text, None if kind == "buNone" else level, size))
    return found


def with_typed_lists(found: Sequence[DrawingParagraph]) -> Iterator[DrawingParagraph]:
    """Turns typed bullets and numbers into list items. A lone dash or number is no list."""
    marks = [None if each.level else _typed_mark(each.text) for each in found]
    several = sum(map(bool, marks)) > 1
    for paragraph, mark in zip(found, marks, strict=True):
        if mark and (several or mark["bullet"]):
            yield DrawingParagraph(paragraph.text.since(mark.end()), 1, paragraph.size)
        else:
            yield paragraph


def _typed_mark(text: StyledText) -> re.Match[str] | None:
    """Matches a typed bullet, unless it is a formula's minus or has others on lines below."""
    first, *others = map(_TYPED_MARK.match, text.text.split("\n"))
    is_formula = text.all_runs[0].styles == _FORMULA
    return None if is_formula or any(others) else first


def text_of(body: Element | None, part: XmlPart, separator: str = "\n") -> StyledText:
    return StyledText.join((paragraph.text for paragraph in paragraphs(body, part)), separator)


def link_target(properties: Element | None, part: XmlPart) -> str | None:
    """Returns the URL that a click on a run or a shape opens, if there is one."""
    if (click := child(properties, "hlinkClick")) is None:
        return None
    link = part.relationships.get(qualified(click, "id"))
    return link.target.strip() if link and link.external else None


def _runs(paragraph: Element, part: XmlPart, defaults: Sequence[Element]) -> list[Run]:
    runs: list[Run] = []
    for element in paragraph:
        name = name_of(element)
        if name == "br":
            runs.append(Run("\n", _styles(child(element, "rPr"), defaults)))
        elif name in ("r", "fld"):
            text, font = content(child(element, "t")), child(element, "rPr")
            text = _ESCAPED_CONTROL.sub(lambda code: chr(int(code[0][2:6], 16)), text)
            if font is not None and len(font):
                text = in_font(text, attribute(child(font, "latin"), "typeface"))
                text = with_symbols(text, attribute(child(font, "sym"), "typeface"))
            text = shifted(text, number(font, "baseline"))
            runs.append(Run(text, _styles(font, defaults), link_target(font, part)))
        elif name in ("m", "oMath", "oMathPara"):
            before = f"{runs.pop().text} " if runs and runs[-1].styles == _FORMULA else ""
            runs.append(Run(before + to_latex(element), _FORMULA))
    return with_figures_apart(_with_fractions_level(runs)) if len(runs) > 1 else runs


def _with_fractions_level(runs: list[Run]) -> list[Run]:
    """Writes `5¹/₂`, which is typed as a raised and a lowered number, as `5 1/2`."""
    for index in range(len(runs) - 2):
        above, slash, below = parts = runs[index : index + 3]
        if "raised" in above.styles and slash.text in ("/", "⁄") and "lowered" in below.styles:
            texts = [normalize("NFKC", above.text), "/", normalize("NFKC", below.text)]
            if texts[0].isdigit() and texts[2][:1].isdigit():
                texts[0] = " " * (index > 0 and runs[index - 1].text[-1:].isalnum()) + texts[0]
                runs[index : index + 3] = [
                    Run(text, run.styles - {"raised", "lowered"}, run.link)
                    for text, run in zip(texts, parts, strict=True)
                ]
    return runs


def _styles(font: Element | None, defaults: Sequence[Element]) -> frozenset[Style]:
    """Returns a run's styles. What it does not set, it inherits from the nearest default."""
    styles: set[Style] = set()
    for name, style in _FLAGS.items():
        for each in defaults if font is None else (font, *defaults):
            if each.get(name) is not None:
                styles.update([style] if flag(each, name) else ())
                break
    line = (each.get("strike") for each in (defaults if font is None else (font, *defaults)))
    if next(filter(None, line), "noStrike") != "noStrike":
        styles.add("struck")
    if baseline := number(font, "baseline"):
        styles.add("raised" if baseline > 0 else "lowered")
    return frozenset(styles)


class Numbering:
    """Computes the automatic numbers of one text body's list items, which no file stores."""

    def __init__(self) -> None:
        self._open: dict[int, tuple[str, int, int]] = {}  # by level: scheme, start, last number

    def label(self, level: int, automatic: Element | None) -> str:
        """Returns the next number. A paragraph ends deeper counts, and if unnumbered its own."""
        before = self._open.get(level)
        self._open = {above: count for above, count in self._open.items() if above < level}
        if automatic is None:
            return ""
        scheme = attribute(automatic, "type")
        start = min(max(1, int(number(automatic, "startAt", 1))), LAST_START)
        count = before[2] + 1 if before and before[:2] == (scheme, start) else start
        self._open[level] = (scheme, start, count)
        written = _numeral(scheme, count)
        if scheme.endswith("ParenBoth"):
            return f"({written})"
        return f"{written})" if scheme.endswith("ParenR") else f"{written}."


def _numeral(scheme: str, count: int) -> str:
    style = {"alpha": "Letter", "roman": "Roman"}.get(scheme[:5], "")
    return numeral(count, ("upper" if "Uc" in scheme else "lower") + style)
