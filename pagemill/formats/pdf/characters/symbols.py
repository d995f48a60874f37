"""Gives Unicode for the glyphs of Symbol, Wingdings, Webdings and ZapfDingbats.

A file may give such a glyph's code as a Latin letter or as a private-use character, or give only
its name or its number in the font.
"""

import re
from functools import cache, lru_cache

import pymupdf

from pagemill.formats.ooxml.symbol_fonts import OFFICE_CODES, SIGNS
from pagemill.formats.pdf.characters.font_programs import Glyph

SAME_WIDTH = 0.015  # ems
NARROW = 0.72  # ems; Wingdings' pictures are wider, and Symbol's signs are not

_FAMILIES = {
    "symbol": r"^symbol(?:mt|ps|std)?(?![a-z])|^standardsym",
    "opensymbol": "opensymbol",  # LibreOffice's stand-in for all the others
    "wingdings 2": r"wingdings\W?2",
    "wingdings 3": r"wingdings\W?3",
    "wingdings": "wingdings",
    "webdings": "webdings",
    "zapfdingbats": r"zapf\W?dingbats|^dingbats|monotype\W?sorts|d050000l",
}
ICONS = re.compile("awesome|icon", re.IGNORECASE)
# Symbol has these too, so they are more likely mapped rightly than codes for something else.
_IN_SYMBOL = "µ×÷¬©®"
# Where the font has lost its name: boxes, ticks and the usual bullets.
_USUAL_WINGDINGS = "lnoquvx§¨Øûüýþ"
# Office's fonts keep their glyphs' numbers in a subset. Each with its code and its width in ems.
_WINGDINGS_NUMBERS = {
    **{56: ("û", 0.635), 57: ("ü", 0.786), 58: ("ý", 0.891), 59: ("þ", 0.891), 95: ("x", 1.06)},
    **{122: ("l", 0.747), 131: ("§", 0.458), 132: ("n", 0.747), 133: ("¨", 0.891)},
    **{134: ("o", 0.891), 137: ("q", 0.891), 153: ("v", 0.891), 190: ("Ø", 0.794)},
}
_SYMBOL_NUMBERS = {
    # A subset that numbers its glyphs anew uses the lowest numbers, so those prove nothing.
    **{code - 29: code for code in range(0x3C, 0x7F)},
    **{code - 63: code for code in range(0xA1, 0xF0)},
}
# Word's equations map only the usual size of each sign to Unicode.
_CAMBRIA_MATH_NUMBERS = {
    first + offset: sign
    for first, signs in {
        0x0372: "0123456789",
        0x0B34: "0123456789+−=",
        0x0D45: "+−±×",
        0x0D4C: "=≠≈<>≤≥",
        0x0D5B: "{{{{}}}}[[[[]]]](((())))",
        0x0DA5: "√√√√",
        0x123A: "(){}[]()[]{}()[]{}",
    }.items()
    for offset, sign in enumerate(signs)
}
_CAMBRIA_MATH = re.compile(r"cambria\W?math", re.IGNORECASE)


@lru_cache(1024)
def family_of(font: str) -> str | None:
    return next((name for name, own in _FAMILIES.items() if re.search(own, font, re.I)), None)


def by_code(text: str, font: str, width: float) -> str:
    """What a character of a font shows, if its code tells. `width` is in ems."""
    family, code = family_of(font), ord(text)
    if family == "opensymbol":
        is_symbol = code <= 0xFF and text.isalnum() and _has_symbol_width(code, width)
        family = "symbol" if is_symbol else None
    if code in OFFICE_CODES:
        code -= 0xF000
        if not (family := family or _likely_family(code, font, width)):
            return text
    elif not family or not 0x20 < code <= 0xFF or text == "\xa0":
        return text
    elif family == "symbol" and text in _IN_SYMBOL:
        return "→" if text == "®" and _has_symbol_width(code, width) else text
    return _sign(code, family) or text


def by_glyph(glyph: Glyph, font: str, width: float) -> str | None:
    """What a glyph of a symbol font shows, if its name or its number tells."""
    family = family_of(font)
    if _CAMBRIA_MATH.search(font):
        return _CAMBRIA_MATH_NUMBERS.get(glyph.number)
    if family == "zapfdingbats":
        return _dingbat_names().get(glyph.name)
    if family == "wingdings" and glyph.number in _WINGDINGS_NUMBERS:
        code, usual = _WINGDINGS_NUMBERS[glyph.number]
        return _sign(ord(code), family) if abs(width - usual) < SAME_WIDTH else None
    if family == "symbol" and (number := _SYMBOL_NUMBERS.get(glyph.number)):
        return _sign(number, family) if _has_symbol_width(number, width) else None
    return None


def _sign(code: int, family: str) -> str | None:
    if code == 0x20:
        return " "
    if family == "symbol":
        return SIGNS[family].get(code, chr(code) if code < 0x7F else None)
    sign = SIGNS.get(family, {}).get(code, "•")
    return "☐" if family == "wingdings" and chr(code) in "o¨" else sign  # as forms use them


def _likely_family(code: int, font: str, width: float) -> str | None:
    if ICONS.search(font):
        return None
    if _has_symbol_width(code, width) or chr(code) == "·":
        return "symbol"
    if chr(code) in _USUAL_WINGDINGS and (width > NARROW or code > 0x7F or chr(code) in "ox"):
        return "wingdings"
    return "symbol" if width < NARROW else None


def _has_symbol_width(code: int, width: float) -> bool:
    return bool(abs(pymupdf.symbol_glyphs[code][1] - width) < SAME_WIDTH)


@cache
def _dingbat_names() -> dict[str, str]:
    font = pymupdf.Font("zadb")
    return {
        Glyph(font.this, font.has_glyph(code)).name: chr(code) for code in font.valid_codepoints()
    }
