"""Maps the characters of symbol fonts, and raised or lowered digits, to Unicode."""

import re

from pagemill.layout.text import LOWERED, RAISED

_SYMBOL = str.maketrans(
    'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"$-@^~¢£¥«¬\xad®¯°±³´µ¶·¸¹º»ÆÇÈÌÎÑÒÓÔÖ×ÛÜÞåò',
    "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ∀∃−≅⊥∼′≤∞↔←↑→↓°±≥×∝∂•÷≠≡≈∅∩∪⊂∈∇®©™√⋅⇔⇐⇒∑∫",
)
# Those that PowerPoint types for arrows and smileys, and the usual ticks and bullets.
_WINGDINGS = str.maketrans("JKLlnoqu§¨Øßàáâçèéêïðóûüýþ", "☺😐☹●■□❑◆▪◻➢←→↑↓←→↑↓⇦⇨⇔✗✓☒☑")
_FONTS = {"symbol": _SYMBOL, "wingdings": _WINGDINGS}
_DINGBATS = re.compile(r"dings|dingbats|monotype sorts", re.I)  # whose letters are little pictures
_LETTER = re.compile(r"[!-ÿ]")
_PRIVATE = range(0xF020, 0xF100)  # where Office puts a symbol font's codes


def in_font(text: str, font: str) -> str:
    """Maps text that is set wholly in this font."""
    text = text.translate(_FONTS.get(font.lower(), {}))
    return _LETTER.sub("•", text) if _DINGBATS.search(font) else text


def with_symbols(text: str, font: str) -> str:
    """Maps the private-use characters of text by this font. Unknown ones stay."""
    if (table := _FONTS.get(font.lower())) is None:
        return text

    def shown(character: str) -> str:
        code = ord(character) - 0xF000
        if ord(character) not in _PRIVATE:
            return character
        if code in table:
            return chr(code).translate(table)
        return chr(code) if code == 0x20 or (table is _SYMBOL and code < 0x7F) else character

    return "".join(map(shown, text))


def shifted(text: str, baseline: float) -> str:
    """Raises or lowers digits, so that 10⁶ does not read as 106. Letters, as in `2nd`, stay."""
    if not baseline or any(character.isalpha() for character in text):
        return text
    return text.translate(RAISED if baseline > 0 else LOWERED)
