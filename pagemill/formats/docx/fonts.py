"""Resolves how a run looks, and whether it can be seen, from its properties and its styles."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pagemill.document import Style
from pagemill.formats.docx.backdrops import Backdrop, Paint, shading_paint, text_paint
from pagemill.formats.docx.markup import VAL, W14, W, find, integer, is_on, points
from pagemill.formats.docx.styles import Styles
from pagemill.formats.docx.symbols import is_symbol_font
from pagemill.formats.flow.colours import BLACK
from pagemill.formats.flow.items import TINY
from pagemill.formats.ooxml.colours import CLEAR, UNKNOWN, WHITE, Fill, Palette
from pagemill.formats.ooxml.xml import Element, child, descendant

DEFAULT_SIZE = 10.0  # points, if not even the document's defaults give one
NARROWEST = 5  # percent of its width; type that is squeezed further is a line
_MONOSPACED = re.compile(
    r"courier|consolas|menlo|monaco|lucida console|d2coding|inconsolata|\b(?:mono|code)\b", re.I
)
_SCRIPTS: dict[str | None, Style] = {"superscript": "raised", "subscript": "lowered"}
_TOGGLES = ("bold", "italic", "struck", "vanished")  # set by two kinds of style, they are off


class Font(NamedTuple):
    """A run's properties. None is what it leaves to its styles."""

    style: str | None = None
    bold: bool | None = None
    italic: bool | None = None
    struck: bool | None = None
    struck_twice: bool | None = None
    vanished: bool | None = None
    script: str | None = None
    size: float | None = None
    complex_size: float | None = None  # for Arabic, Hebrew, Thai and the like
    is_complex: bool | None = None
    width: int | None = None  # percent
    typeface: str | None = None
    colour: Paint | None = None
    highlight: str | None = None
    shading: Paint | None = None
    fill: Fill | None = None  # an effect that takes the place of the colour
    outlined: bool | None = None  # or has a shadow or a glow, which shows in any colour


class Look(NamedTuple):
    styles: frozenset[Style]
    size: float
    vanished: bool  # it takes no room, and the pictures and notes in it are hidden too
    hidden: bool
    monospaced: bool
    symbol_font: str  # empty for a font with letters


def _text_fill(fill: Element) -> Fill | None:
    if child(fill, "noFill") is not None:
        return CLEAR
    is_plain = child(fill, "solidFill") is not None and descendant(fill, "alpha") is None
    return None if is_plain else UNKNOWN


def _typeface(fonts: Element) -> str | None:
    return "" if fonts.get(f"{W}asciiTheme") else fonts.get(f"{W}ascii")


def _has_effect(effect: Element) -> bool | None:
    return (len(effect) > 0 and child(effect, "noFill") is None) or None


_PROPERTIES: dict[str, tuple[str, Callable[[Element], Any]]] = {
    f"{W}rStyle": ("style", lambda each: each.get(VAL)),
    f"{W}b": ("bold", is_on),
    f"{W}i": ("italic", is_on),
    f"{W}strike": ("struck", is_on),
    f"{W}dstrike": ("struck_twice", is_on),
    f"{W}vanish": ("vanished", is_on),
    f"{W}vertAlign": ("script", lambda each: each.get(VAL)),
    f"{W}sz": ("size", lambda each: points(each.get(VAL), 0.5) or None),
    f"{W}szCs": ("complex_size", lambda each: points(each.get(VAL), 0.5) or None),
    f"{W}w": ("width", lambda each: integer(each.get(VAL)) or None),
    f"{W}rFonts": ("typeface", _typeface),
    f"{W}color": ("colour", text_paint),
    f"{W}highlight": ("highlight", lambda each: each.get(VAL)),
    f"{W}shd": ("shading", shading_paint),
    f"{W14}textFill": ("fill", _text_fill),
    **dict.fromkeys((f"{W}rtl", f"{W}cs"), ("is_complex", is_on)),
    **{
        W + name: ("outlined", lambda each: is_on(each) or None)
        for name in ("outline", "shadow", "emboss", "imprint")
    },
    **{W14 + name: ("outlined", _has_effect) for name in ("textOutline", "shadow", "glow")},
}
_Settings = tuple[tuple[str, Any], ...]


def _settings(properties: Element | None) -> _Settings:
    if properties is None:
        return ()
    found = []
    for each in properties:
        if (known := _PROPERTIES.get(each.tag)) and (setting := known[1](each)) is not None:
            found.append((known[0], setting))
    return tuple(found)


def _over(*fonts: Font) -> Font:
    """Takes each property from the first font that sets it."""
    return Font._make(
        next((each for each in values if each is not None), None)
        for values in zip(*fonts, strict=True)
    )


class Fonts:
    def __init__(self, styles: Styles, palette: Palette) -> None:
        self._styles, self._palette = styles, palette
        self._default = Font(**dict(_settings(find(styles.defaults, "rPrDefault", "rPr"))))
        self._of_styles: dict[tuple[str | None, str], Font] = {}
        self._looks: dict[tuple[_Settings, str | None, Backdrop], Look] = {}

    def look(self, properties: Element | None, style: str | None, backdrop: Backdrop) -> Look:
        """`style` is the paragraph's."""
        key = (_settings(properties), style, backdrop)
        if (look := self._looks.get(key)) is None:
            look = self._looks[key] = self._look(Font(**dict(key[0])), style, backdrop)
        return look

    def _of_style(self, id: str | None, type: str) -> Font:
        if (id, type) not in self._of_styles:
            settings = (_settings(find(style, "rPr")) for style in self._styles.chain(id, type))
            self._of_styles[id, type] = _over(Font(), *(Font(**dict(each)) for each in settings))
        return self._of_styles[id, type]

    def _look(self, own: Font, style: str | None, backdrop: Backdrop) -> Look:
        character, paragraph = self._of_style(own.style, ""), self._of_style(style, "paragraph")
        toggled: dict[str, Any] = {
            name: bool(getattr(character, name)) != bool(getattr(paragraph, name))
            for name in _TOGGLES
            if getattr(character, name) is not None
        }
        font = _over(own, character._replace(**toggled), paragraph, self._default)
        if backdrop.recoloured and not (own.colour or character.colour):
            font = font._replace(colour=Paint(""))
        marks: dict[Style, object] = {
            "bold": font.bold,
            "italic": font.italic,
            "struck": font.struck or font.struck_twice,
            "code": self._styles.is_code(own.style),
            _SCRIPTS.get(font.script, "raised"): font.script in _SCRIPTS,
        }
        size = (font.complex_size if font.is_complex else font.size) or DEFAULT_SIZE
        is_tiny = size < TINY or (font.width or 100) < NARROWEST
        typeface = font.typeface or ""
        return Look(
            frozenset(mark for mark, is_set in marks.items() if is_set),
            size,
            bool(font.vanished),
            font.vanished or is_tiny or not self._shows(font, backdrop),
            _MONOSPACED.search(typeface) is not None,
            typeface if is_symbol_font(typeface) else "",
        )

    def _shows(self, font: Font, backdrop: Backdrop) -> bool:
        if font.outlined or font.fill:
            return font.outlined or font.fill != CLEAR
        if font.shading:
            backdrop = backdrop.under(font.shading.fill(self._palette))
        ink = font.colour.fill(self._palette) if font.colour else CLEAR
        if ink == CLEAR:  # the automatic colour turns white on a dark fill, but not on a highlight
            ink = Fill(BLACK) if backdrop.colour == WHITE else UNKNOWN
        if font.highlight not in (None, "none"):
            backdrop = backdrop.under(Paint(font.highlight or "").fill(self._palette))
        return ink.shows_on(backdrop.colour)
