"""Maps what Word inserts from symbol fonts, as forms do for their boxes, to Unicode."""

import re
from collections.abc import Mapping

from pagemill.formats.ooxml.symbol_fonts import in_font

_SYMBOL_FONT = re.compile(r"^symbol$|dings|dingbats|monotype sorts", re.I)
_PRIVATE = {0xF000 + code: code for code in range(0x20, 0x100)}  # where Office puts their codes
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"
_FURTHER_SIGNS: dict[str, Mapping[int, str | int]] = {
    "symbol": str.maketrans("\\¼ÅÄÉÊÍÏÐÕØÙÚÝß¨§©ª²", "∴…⊕⊗⊃⊇⊆∉∠∏¬∧∨⇑⇓♦♣♥♠″"),
    "wingdings": {
        **dict(enumerate(_CIRCLED, 0x81)),
        **dict(enumerate("❶❷❸❹❺❻❼❽❾❿", 0x8C)),
        **str.maketrans("(*prx¡¤", "☎✉□□☒○◉"),
    },
    "wingdings 2": {**dict(enumerate(_CIRCLED, 0x6A)), **str.maketrans("OPQRST£*", "✗✓☒☑☒☒☐☐")},
}


def is_symbol_font(typeface: str) -> bool:
    return _SYMBOL_FONT.search(typeface) is not None


def in_symbol_font(text: str, typeface: str) -> str:
    signs = _FURTHER_SIGNS.get(typeface.lower(), {})
    return in_font(text.translate(_PRIVATE).translate(signs), typeface)


def symbol(code: int, typeface: str) -> str:
    if not 0 < code < 0x110000:
        return ""
    return in_symbol_font(chr(code), typeface) if is_symbol_font(typeface) else chr(code)
