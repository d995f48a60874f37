"""Maps what Word inserts from symbol fonts, as forms do for their boxes, to Unicode."""

import re

from pagemill.formats.ooxml.symbol_fonts import in_font

_SYMBOL_FONT = re.compile(r"^symbol$|dings|dingbats|monotype sorts", re.I)
_PRIVATE = {0xF000 + code: code for code in range(0x20, 0x100)}  # where Office puts their codes


def is_symbol_font(typeface: str) -> bool:
    return _SYMBOL_FONT.search(typeface) is not None


def in_symbol_font(text: str, typeface: str) -> str:
    return in_font(text.translate(_PRIVATE), typeface)


def symbol(code: int, typeface: str) -> str:
    if not 0 < code < 0x110000:
        return ""
    return in_symbol_font(chr(code), typeface) if is_symbol_font(typeface) else chr(code)
