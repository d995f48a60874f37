"""Reads a workbook's fonts, fills and number formats."""

import colorsys
import re

from pagemill.formats.flow.colours import BLACK
from pagemill.formats.ooxml.colours import WHITE, Colour, Palette
from pagemill.formats.ooxml.xml import Element, attribute, child, children, flag, name_of, number
from pagemill.formats.sheets.number_formats.codes import Language, built_in_code
from pagemill.formats.sheets.number_formats.format import number_format
from pagemill.formats.sheets.styles import (
    CHARSETS,
    CellStyle,
    Font,
    font_styles,
    hex_colour,
)

_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_INDEXED = {0: BLACK, 1: WHITE, 8: BLACK, 9: WHITE}  # of the standard palette
_HANGUL = re.compile("[가-힣]")


class Styles(dict[str | None, CellStyle]):
    """Each cell format by a cell's `s`. Most are never used, so each is read when it first is."""

    def __init__(self, root: Element | None, theme: Element | None, date1904: bool) -> None:
        self._palette, self.date1904 = Palette(theme, None), date1904
        self._formats = children(child(root, "cellXfs"), "xf")
        self._fonts = children(child(root, "fonts"), "font")
        self._fills = children(child(root, "fills"), "fill")
        self._indexed = children(child(root, "colors", "indexedColors"), "rgbColor")
        self._codes = {
            int(number(each, "numFmtId")): attribute(each, "formatCode")
            for each in children(child(root, "numFmts"), "numFmt")
        }
        self._language = _language(self._fonts[:20])
        self._read_fonts: dict[int, Font] = {}
        self._read_fills: dict[int, Colour | None] = {}

    def __missing__(self, key: str | None) -> CellStyle:
        own = _item(self._formats, int(key) if key and key.isdecimal() else 0)
        format, font, fill = (int(number(own, name)) for name in ("numFmtId", "fontId", "fillId"))
        code = self._codes.get(format) or built_in_code(format, self._language)
        if font not in self._read_fonts:
            self._read_fonts[font] = self.font(_item(self._fonts, font))
        if fill not in self._read_fills:
            self._read_fills[fill] = self._fill(_item(self._fills, fill))
        written = number_format(code, self._language, self.date1904)
        self[key] = CellStyle(written, self._read_fonts[font], self._read_fills[fill])
        return self[key]

    def font(self, element: Element | None) -> Font:
        """Reads a cell format's `font`, or a run's `rPr`."""
        own = {name_of(each): each for each in (() if element is None else element)}
        bold, struck = (name in own and flag(own[name], "val", True) for name in ("b", "strike"))
        shift = attribute(own.get("vertAlign"), "val")
        styles = font_styles(struck, shift == "superscript", shift == "subscript")
        return Font(self._colour(own.get("color")), number(own.get("sz"), "val", 11), bold, styles)

    def _fill(self, element: Element | None) -> Colour | None:
        pattern = child(element, "patternFill")
        kind = attribute(pattern, "patternType", "none")
        if kind == "none":
            return WHITE if child(element, "gradientFill") is None else None
        return self._colour(child(pattern, "fgColor")) if kind == "solid" else None

    def _colour(self, element: Element | None) -> Colour | None:
        if element is None or flag(element, "auto"):
            return None
        if 0 <= (theme := int(number(element, "theme", -1))) < len(_THEME):
            colour = self._palette.named(_THEME[theme]).colour
        elif rgb := attribute(element, "rgb"):
            colour = hex_colour(rgb)
        else:
            index = int(number(element, "indexed", -1))
            own = _item(self._indexed, index) if index < 64 else None
            colour = _INDEXED.get(index) if own is None else hex_colour(attribute(own, "rgb"))
        if not (colour and (tint := number(element, "tint"))):
            return colour
        hue, light, saturation = colorsys.rgb_to_hls(*colour)
        return colorsys.hls_to_rgb(hue, light * (1 - abs(tint)) + max(0.0, tint), saturation)


def _item(elements: list[Element], index: int) -> Element | None:
    return elements[index] if 0 <= index < len(elements) else None


def _language(fonts: list[Element]) -> Language:
    """A workbook does not say which edition of Excel numbered its formats, but its fonts do."""
    for font in fonts:
        if _HANGUL.search(attribute(child(font, "name"), "val")):
            return "ko"
        if language := CHARSETS.get(int(number(child(font, "charset"), "val"))):
            return language
    return ""
