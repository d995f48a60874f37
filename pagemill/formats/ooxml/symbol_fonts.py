"""Maps the characters of symbol fonts, and raised or lowered digits, to Unicode."""

import re

from pagemill.layout.text import LOWERED, RAISED

OFFICE_CODES = range(0xF020, 0xF100)  # where Office puts a symbol font's codes


def _signs(codes: str, signs: str, *rows: tuple[int, str]) -> dict[int, str]:
    """Each row is a first code, and the signs from there on."""
    following = {code: sign for first, row in rows for code, sign in enumerate(row, first)}
    return following | dict(zip(map(ord, codes), signs, strict=True))


def _stretch(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


_WHITE_NUMBERS, _BLACK_NUMBERS = _stretch("①", "⑩"), _stretch("❶", "❿")
# By the font's name. Of the pictures, those that say something: ticks, boxes, arrows and bullets.
SIGNS = {
    "symbol": _signs(
        "\"$'*-@\\^~àáñò",
        "∀∃∋∗−≅∴⊥∼◊⟨⟩∫",
        (0x41, "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ"),
        (0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ"),
        (0xA1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"),
        (0xE2, "®©™∑"),
    ),
    "wingdings": _signs(
        "(*CDFJKLlmnopqrstuvwx¡¤§¨«Øßàáâçèéêïðñòóûüýþ",
        "☎✉👍👎☞☺😐☹●❍■□□❑❒⬧⧫◆❖⬥☒○◉▪◻★➢←→↑↓←→↑↓⇦⇨⇧⇩⇔✗✓☒☑",
        (0x81, _WHITE_NUMBERS),
        (0x8C, _BLACK_NUMBERS),
    ),
    "wingdings 2": _signs("OPQRSTU£*¢\x98\x99", "✗✓☒☑☒☒⊗☐☐■●○", (0x6A, _WHITE_NUMBERS)),
    "wingdings 3": _signs("fghipqrstu", "←→↑↓▲▼△▽◀▶"),
    "webdings": _signs("3456acgnr", "◀▶▲▼✓☐■●✗"),
    "zapfdingbats": _signs(
        "%*+Hlnstuw¨©ª«ÕÖ×",
        "☎☛☞★●■▲▼◆◗♣♦♥♠→↔↕",
        (0x21, _stretch("✁", "❞")),
        (0xA1, _stretch("❡", "➾")),
        (0xAC, _WHITE_NUMBERS),
    ),
}
SIGNS["zapf dingbats"] = SIGNS["monotype sorts"] = SIGNS["zapfdingbats"]
_DINGBATS = re.compile(r"dings|dingbats|monotype sorts", re.I)  # whose letters are little pictures
_LETTER = re.compile(r"[!-ÿ]")


def in_font(text: str, font: str) -> str:
    """Maps text that is set wholly in this font."""
    text = with_symbols(text.translate(SIGNS.get(font.lower(), {})), font)
    return _LETTER.sub("•", text) if _DINGBATS.search(font) else text


def with_symbols(text: str, font: str) -> str:
    """Maps the private-use characters of text by this font. Unknown ones stay."""
    if (table := SIGNS.get(font.lower())) is None:
        return text

    def shown(character: str) -> str:
        code = ord(character) - 0xF000
        if ord(character) not in OFFICE_CODES:
            return character
        is_ascii = code == 0x20 or (font.lower() == "symbol" and code < 0x7F)
        return table.get(code, chr(code) if is_ascii else character)

    return "".join(map(shown, text))


def shifted(text: str, baseline: float) -> str:
    """Raises or lowers digits, so that 10⁶ does not read as 106. Letters, as in `2nd`, stay."""
    if not baseline or any(character.isalpha() for character in text):
        return text
    return text.translate(RAISED if baseline > 0 else LOWERED)
