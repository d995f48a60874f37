"""Reads the text of shapes, charts and diagrams (DrawingML), with links, formulas and lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Kind, PageBox, Span, clean_text
from pagemill.formats.ooxml.equations import to_latex
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.symbol_fonts import in_font, shifted, with_symbols
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    children,
    content,
    name_of,
    number,
    qualified,
)

DEFAULT_SIZE = 18.0  # points
DEEPEST_LEVEL = 9
_BULLETS = ("{*}buNone", "{*}buAutoNum", "{*}buChar", "{*}buBlip")
# A number stays in its item's text, so it is only looked at. A dash before one may be a minus.
_TYPED_MARK = re.compile(
    r"(?:(?P<bullet>[•●▪■◦‣➢]) ?|[*·] |[-–] (?![$€£]?\d)|(?=\d{1,2}[.)] ))(?=\S)"
)
_MARK = "\ufdd0"  # a non-character, which holds the ends of spans while the text is cleaned
_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_")  # how Office writes what XML cannot hold

LAST_START = 32767  # the standard's limit
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


class DrawingText(NamedTuple):
    text: str
    spans: tuple[Span, ...] = ()

    def block(self, kind: Kind, place: PageBox, level: int | None = None) -> Block:
        return Block(kind, self.text, (place,), level, spans=self.spans)

    def since(self, start: int) -> "DrawingText":
        kept = (span for span in self.spans if span.end > start)
        spans = (replace(s, start=max(0, s.start - start), end=s.end - start) for s in kept)
        return DrawingText(self.text[start:], tuple(spans))

    def linked(self, target: str | None) -> "DrawingText":
        """Links the whole text, unless it has spans of its own."""
        if not (target and self.text) or self.spans:
            return self
        return DrawingText(self.text, (Span("link", 0, len(self.text), target),))


class DrawingParagraph(NamedTuple):
    text: DrawingText  # with its number, if it has one
    level: int | None  # a list item's
    size: float  # of its type, in points

    def block(self, place: PageBox) -> Block:
        text, spans = self.text
        if spans == (Span("formula", 0, len(text)),):
            return Block(Kind.FORMULA, text, (place,))
        return self.text.block(Kind.LIST_ITEM if self.level else Kind.PARAGRAPH, place, self.level)


class _DrawingRun(NamedTuple):
    text: str
    span: Span | None = None  # with no place yet


def paragraphs(
    body: Element | None, part: XmlPart, styles: Sequence[Element] = ()
) -> list[DrawingParagraph]:
    """Reads the paragraphs of a text body that have any text."""
    found = []
    numbering = Numbering()
    for element in children(body, "p"):
        if not (text := _cleaned(_runs(element, part))).text:
            continue
        own = child(element, "pPr")
        level = min(max(0, int(number(own, "lvl"))) + 1, DEEPEST_LEVEL)
        line = [e for e in (own, *(child(s, f"lvl{level}pPr") for s in styles)) if e is not None]
        bullet = next((mark for each in line for mark in each.iterchildren(*_BULLETS)), None)
        kind = "buNone" if bullet is None else name_of(bullet)
        if label := numbering.label(level, bullet if kind == "buAutoNum" else None):
            text = joined([DrawingText(label), text], " ")
        fonts = (child(element, "r", "rPr"), *(child(each, "defRPr") for each in line))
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


def _typed_mark(text: DrawingText) -> re.Match[str] | None:
    """Matches a typed bullet, unless it is a formula's minus or has others on lines below."""
    first, *others = map(_TYPED_MARK.match, text.text.split("\n"))
    is_formula = any(span.kind == "formula" and not span.start for span in text.spans)
    return None if is_formula or any(others) else first


def text_of(body: Element | None, part: XmlPart, separator: str = "\n") -> DrawingText:
    return joined((paragraph.text for paragraph in paragraphs(body, part)), separator)


def joined(texts: Iterable[DrawingText], separator: str) -> DrawingText:
    whole = ""
    spans: list[Span] = []
    for text, own in texts:
        whole += separator if whole and text else ""
        spans += [replace(s, start=s.start + len(whole), end=s.end + len(whole)) for s in own]
        whole += text
    return DrawingText(whole, tuple(spans))


def link_target(properties: Element | None, part: XmlPart) -> str | None:
    """Returns the URL that a click on a run or a shape opens, if there is one."""
    if (click := child(properties, "hlinkClick")) is None:
        return None
    link = part.relationships.get(qualified(click, "id"))
    return link.target.strip() if link and link.external else None


def _runs(paragraph: Element, part: XmlPart) -> Iterator[_DrawingRun]:
    for element in paragraph:
        name = name_of(element)
        if name == "br":
            yield _DrawingRun("\n")
        elif name in ("r", "fld"):
            text, font = content(child(element, "t")), child(element, "rPr")
            text = _ESCAPED_CONTROL.sub(lambda code: chr(int(code[0][2:6], 16)), text)
            if font is not None and len(font):
                text = in_font(text, attribute(child(font, "latin"), "typeface"))
                text = with_symbols(text, attribute(child(font, "sym"), "typeface"))
            target = link_target(font, part)
            text = shifted(text, number(font, "baseline"))
            yield _DrawingRun(text, Span("link", 0, 0, target) if target else None)
        elif name in ("m", "oMath", "oMathPara"):
            yield _DrawingRun(to_latex(element), Span("formula", 0, 0))


def _cleaned(runs: Iterable[_DrawingRun]) -> DrawingText:
    marked = ""
    wanted: list[Span] = []
    for span, group in groupby(runs, key=lambda run: run.span):
        gap = " " if span and span.kind == "formula" else ""
        text = gap.join(run.text for run in group).replace(_MARK, "")
        if span and (core := clean_text(text)):
            before, after = text[: -len(text.lstrip())], text[len(text.rstrip()) :]
            text = f"{before}{_MARK}{core}{_MARK}{after}"
            wanted.append(span)
        marked += text
    pieces = clean_text(marked).split(_MARK)
    texts = [DrawingText(piece) for piece in pieces]
    for index, span in zip(range(1, len(pieces), 2), wanted, strict=True):
        texts[index] = DrawingText(pieces[index], (replace(span, end=len(pieces[index])),))
    return joined(texts, "")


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
        numeral = _numeral(scheme, count)
        if scheme.endswith("ParenBoth"):
            return f"({numeral})"
        return f"{numeral})" if scheme.endswith("ParenR") else f"{numeral}."


def _numeral(scheme: str, count: int) -> str:
    if scheme.startswith("alpha"):
        rounds, letter = divmod(count - 1, 26)
        numeral = chr(ord("a") + letter) * (rounds + 1)
    elif scheme.startswith("roman"):
        numeral = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            numeral += letters * times
    else:
        numeral = str(count)
    return numeral.upper() if "Uc" in scheme else numeral
