"""Reads header.xml: the character and paragraph shapes, styles and fills that text refers to."""

import re
from typing import NamedTuple

from pagemill.document import Style
from pagemill.formats.flow.colours import colour_of
from pagemill.formats.flow.items import TINY
from pagemill.formats.ooxml.colours import CLEAR, WHITE, Colour, Fill
from pagemill.formats.ooxml.xml import Element, attribute, child, descendant, name_of, number

PAPER = Fill(WHITE)
UNKNOWN = Fill(None)  # a picture, a gradient, or whatever lies under a floating object

_EMPHASIS: dict[str, Style] = {
    **{"bold": "bold", "italic": "italic"},
    **{"supscript": "raised", "subscript": "lowered"},
}
# 한글 writes "3D" for many a text that it does not strike out.
_NO_LINE = re.compile(r"NONE|.*3D.*")
_HEAVY_FONT = re.compile(r"헤드라인|견고딕|견명조|태고딕|울릉도|bold|black|heavy| E?B$", re.I)
_OUTLINE_STYLE = re.compile(r"(개요|outline|제목|heading) ?(\d\d?)", re.I)


class CharShape(NamedTuple):
    styles: frozenset[Style] = frozenset()
    size: float = 10.0  # points
    colour: Fill = UNKNOWN  # unknown too if an outline or a shadow shows the letters
    shade: Fill = CLEAR
    is_heavy: bool = False  # its font is a bold one

    @property
    def prominence(self) -> float:
        """Headings often differ from their text only by a heavy font, which counts as a point."""
        return self.size + self.is_heavy


class ParaShape(NamedTuple):
    head: str = "NONE"  # or OUTLINE, NUMBER, BULLET
    head_id: str = ""  # of the numbering or the bullet
    level: int = 1
    fill: Fill = CLEAR


class Styles:
    """Each table is by id."""

    def __init__(self, header: Element | None) -> None:
        def listed(name: str) -> list[tuple[str, Element]]:
            found = () if header is None else header.iter(f"{{*}}{name}")
            return [(attribute(each, "id"), each) for each in found]

        self.border_fills = dict(listed("borderFill"))
        self.fills = {key: fill_of(each) for key, each in self.border_fills.items()}
        korean = next((f for _, f in listed("fontface") if f.get("lang") == "HANGUL"), ())
        self._heavy = {f.get("id") for f in korean if _HEAVY_FONT.search(attribute(f, "face"))}
        self.characters = {key: self._char_shape(each) for key, each in listed("charPr")}
        self.paragraphs = {key: self._para_shape(each) for key, each in listed("paraPr")}
        self.numberings = dict(listed("numbering"))
        self.bullets = {key: attribute(each, "char") for key, each in listed("bullet")}
        self._outline_levels: dict[str, int] = {}  # of the styles that are named as headings
        for key, style in listed("style"):
            names = (attribute(style, "name"), attribute(style, "engName"))
            if found := next(filter(None, map(_OUTLINE_STYLE.fullmatch, names)), None):
                self._outline_levels[key] = max(1, int(found[2]))

    def paragraph(self, element: Element) -> ParaShape:
        return self.paragraphs.get(element.get("paraPrIDRef")) or ParaShape()

    def outline_level(self, element: Element) -> int | None:
        shape = self.paragraph(element)
        if shape.head == "OUTLINE":
            return shape.level
        return self._outline_levels.get(element.get("styleIDRef"))

    def fill(self, owner: Element | None) -> Fill:
        return self.fills.get(attribute(owner, "borderFillIDRef"), CLEAR)

    def _char_shape(self, shape: Element) -> CharShape:
        parts = {name_of(each): each for each in shape}
        styles = {style for name, style in _EMPHASIS.items() if name in parts}
        is_struck = not _NO_LINE.fullmatch(attribute(parts.get("strikeout"), "shape", "NONE"))
        if is_struck or attribute(parts.get("underline"), "type") == "CENTER":
            styles.add("struck")
        effects = (attribute(parts.get(name), "type", "NONE") for name in ("outline", "shadow"))
        has_effect = "emboss" in parts or "engrave" in parts or any(e != "NONE" for e in effects)
        shade = _colour(shape, "shadeColor")
        return CharShape(
            frozenset(styles),
            number(shape, "height", 1000) * number(parts.get("relSz"), "hangul", 100) / 10_000,
            UNKNOWN if has_effect else Fill(_colour(shape, "textColor")),
            Fill(shade) if shade and shade != PAPER.colour else _unless_white(self.fill(shape)),
            attribute(parts.get("fontRef"), "hangul") in self._heavy,
        )

    def _para_shape(self, shape: Element) -> ParaShape:
        head = descendant(shape, "heading")  # levels 8 to 10 are in a `switch`
        return ParaShape(
            attribute(head, "type", "NONE"),
            attribute(head, "idRef"),
            max(0, int(number(head, "level"))) + 1,
            _unless_white(self.fill(child(shape, "border"))),
        )


def _unless_white(fill: Fill) -> Fill:
    """Older files give every paragraph a white fill, which 한글 does not paint."""
    return CLEAR if fill == PAPER else fill


def fill_of(owner: Element | None) -> Fill:
    """The fill of a shape or of a `borderFill`."""
    brush = child(owner, "fillBrush")
    plain = child(brush, "winBrush")
    if brush is not None and len(brush) > (plain is not None):
        return UNKNOWN
    if attribute(plain, "hatchStyle") or number(plain, "alpha"):
        return UNKNOWN
    colour = _colour(plain, "faceColor")
    return Fill(colour) if colour else CLEAR


def over(backdrop: Fill, *fills: Fill) -> Fill:
    """What is seen of fills that lie on each other, the last one on top."""
    return next((fill for fill in reversed(fills) if fill.opacity), backdrop)


def is_unseen(shape: CharShape, backdrop: Fill) -> bool:
    if 0 < shape.size < TINY:
        return True
    return not shape.colour.shows_on(over(backdrop, shape.shade).colour)


def _colour(owner: Element | None, name: str) -> Colour | None:
    text = attribute(owner, name)
    return colour_of(text[-6:] if text.startswith("#00") else text)  # it may have an alpha first
