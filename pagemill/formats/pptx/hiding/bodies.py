"""A text body with the font and the colour of each run, as it inherits them."""

from collections.abc import Sequence
from typing import NamedTuple

from lxml import etree

from pagemill.formats.pptx.hiding.colours import CLEAR, UNKNOWN, Fill, Palette, fill_in
from pagemill.formats.pptx.hiding.setting import (
    Font,
    Frame,
    Paragraph,
    Run,
    Style,
    having,
    style_of,
)
from pagemill.formats.pptx.hiding.widths import face_named
from pagemill.formats.pptx.markup import (
    Element,
    attribute,
    child,
    children,
    content,
    flag,
    fraction,
    name_of,
    number,
)
from pagemill.formats.pptx.text import DEEPEST_LEVEL, DEFAULT_SIZE

RAISED = 2 / 3  # the size of a superscript or a subscript


class Body(NamedTuple):
    paragraphs: list[Paragraph]
    inks: dict[Element, Fill]  # of each run
    frame: Frame


class Usual(NamedTuple):
    """How text looks that says nothing of it."""

    ink: Fill
    styled: bool  # by the style of its shape or table, which goes before the deck's defaults
    bold: bool = False


class _Level(NamedTuple):
    """What the paragraphs with the same properties share."""

    style: Style
    defaults: list[Element]
    blank: float
    looks: dict[bytes, tuple[Font, Fill]]  # by a run's own properties


def body_of(
    text: Element | None, frame: Frame, lists: Sequence[Element], usual: Usual, palette: Palette
) -> Body:
    paragraphs, inks = [], {}
    scale = fraction(frame.shrinking, "fontScale") or 1.0
    levels: dict[bytes, _Level] = {}
    for paragraph in children(text, "p"):
        own = child(paragraph, "pPr")
        if (key := _key(own)) not in levels:
            levels[key] = _level(own, lists)
        style, defaults, blank, looks = levels[key]
        runs = []
        for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
            if (key := _key(font := child(run, "rPr"))) not in looks:
                direct = [] if font is None else [font]
                inked = [e for e in defaults if not usual.styled or _is_a_shapes(e)]
                looks[key] = (
                    _font([*direct, *defaults], scale, usual, palette),
                    _ink([*direct, *inked], usual.ink, palette),
                )
            words = "\n" if name_of(run) == "br" else content(child(run, "t"))
            runs.append(Run(run, words, looks[key][0]))
            inks[run] = looks[key][1]
        blank = number(child(paragraph, "endParaRPr"), "sz") / 100 or blank
        paragraphs.append(Paragraph(style, runs, scale * blank))
    return Body(paragraphs, inks, frame)


def _key(properties: Element | None) -> bytes:
    return b"" if properties is None else etree.tostring(properties)


def _level(own: Element | None, lists: Sequence[Element]) -> _Level:
    level = f"lvl{min(max(0, int(number(own, 'lvl'))) + 1, DEEPEST_LEVEL)}pPr"
    styles = [e for e in (own, *(child(each, level) for each in lists)) if e is not None]
    defaults = [e for style in styles if (e := child(style, "defRPr")) is not None]
    return _Level(style_of(styles), defaults, _size(defaults), {})


def _font(fonts: Sequence[Element], scale: float, usual: Usual, palette: Palette) -> Font:
    faces = (attribute(child(font, "latin"), "typeface") for font in fonts)
    name = palette.typeface(next(filter(None, faces), "+mn-lt"))
    return Font(
        face_named(name, bold=flag(having(fonts, "b"), "b", usual.bold)),
        scale * _size(fonts),
        RAISED if number(having(fonts, "baseline"), "baseline") else 1.0,
        number(having(fonts, "spc"), "spc") / 100,
        attribute(having(fonts, "cap"), "cap") == "all",
    )


def _is_a_shapes(font: Element) -> bool:
    return next(font.iterancestors("{*}txBody"), None) is not None


def _size(fonts: Sequence[Element]) -> float:
    return number(having(fonts, "sz"), "sz") / 100 or DEFAULT_SIZE


def _ink(fonts: Sequence[Element], usual: Fill, palette: Palette) -> Fill:
    """Unknown, and so seen, if more than its fill draws it."""
    for font in filter(len, fonts):
        edge, effects = fill_in([child(font, "ln")]), child(font, "effectLst")
        outlined = edge is not None and name_of(edge) != "noFill"
        if outlined or (effects is not None and len(effects)):
            return UNKNOWN
    fill = fill_in(fonts)
    ink = usual if fill is None else palette.fill(fill)
    if ink.opacity and fonts and child(fonts[0], "hlinkClick") is not None:
        return UNKNOWN
    if fonts and (marked := child(fonts[0], "highlight")) is not None:
        return UNKNOWN if ink.shows_on(palette.colour_in(marked).colour) else CLEAR
    return ink
