"""Gives Unicode for 한글's own characters: private-use ones, and those set over each other."""

import re
import unicodedata

from pagemill.formats.ooxml.symbol_fonts import with_symbols

_PRIVATE = re.compile("[\ue000-\uf8ff\U000f0000-\U000fffff]")
_CIRCLED = {
    unicodedata.normalize("NFKC", chr(code)): chr(code)
    for first, last in ("①⑳", "Ⓐ⓪", "㉑㉻", "㊀㊿")
    for code in range(ord(first), ord(last) + 1)
}
_EQUALS: dict[int, str] = {
    0xF53A: "\u1112\u119e\u11ab",  # the first syllable of the program's name
    **{0xF003B: "↓", 0xF00DA: "▸", 0xF012B: "(인)", 0xF02EF: "·", 0xF03C5: "□", 0xF080F: "━"},
    **{0xF081C: " ", 0xF0827: "■", 0xF0854: "《", 0xF0855: "》"},
    # Numbers in a square, white and black. Unicode has them only in a circle.
    **{first + n: _CIRCLED[str(n + 1)] for first in (0xF02B1, 0xF02CE) for n in range(20)},
    # Wingdings, beyond what Office types.
    **{0xF06D: "❍", 0xF070: "□", 0xF072: "❒", 0xF073: "⬧", 0xF074: "⧫", 0xF076: "❖", 0xF077: "⬥"},
    **{0xF046: "☞", 0xF09E: "·", 0xF09F: "•", 0xF0A0: "▪", 0xF0A1: "○", 0xF0A4: "◉", 0xF0AB: "★"},
    **{first + n: _CIRCLED[str(n + 1)] for first in (0xF081, 0xF08C) for n in range(10)},
}
# The halves of a number of two digits in a frame.
_HALVES = {0xF0289 + n: str(n + 1) for n in range(9)} | {0xF0292 + n: str(n) for n in range(10)}
_HALVES |= {0xF02BA + n: str(n + 1) for n in range(9)} | {0xF02C3 + n: str(n) for n in range(10)}
_FRAMES = "○◯●□■△▲◇◆▢\u3000"


def in_unicode(text: str) -> str:
    """A private-use character that has no known equal stays."""
    if text.isascii() or not _PRIVATE.search(text):
        return text
    return with_symbols(text.translate(_EQUALS), "wingdings")


def bullet(character: str) -> str:
    shown = in_unicode(character[:1]).strip()
    return shown if shown and not _PRIVATE.match(shown) else "•"


def overlapped(text: str, frame: str) -> str:
    """글자 겹치기: a number or a letter in a frame becomes its circled form, or gets brackets."""
    is_framed = frame not in ("", "CHAR")
    if len(text) > 1 and text[0] in _FRAMES:
        text, is_framed = text[1:], is_framed or not text[0].isspace()
    if len(text) > 1 and all(ord(each) in _HALVES for each in text):
        text, is_framed = text.translate(_HALVES), True
    text = in_unicode(text).strip()
    if not is_framed or not text or text in _CIRCLED.values():
        return text
    return _CIRCLED.get(text, f"({text})")
