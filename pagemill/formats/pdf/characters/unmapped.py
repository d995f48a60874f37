"""Spells the glyphs that a file maps to nothing, to private use, or to a symbol font's codes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from pymupdf import mupdf

from pagemill.formats.pdf.characters import symbols
from pagemill.formats.pdf.characters.font_programs import DrawnGlyphs, Glyph
from pagemill.formats.pdf.characters.page_text import PageText
from pagemill.formats.pdf.coordinates import Json, PageFrame

MOST_UNMAPPED = 0.3  # of a page's characters; with more, the whole font is garbled
MOST_SHAPES = 24  # glyphs of a page that are compared with ligatures, at some 10 ms each

_LOST = "\ufffd\ue000-\uf8ff\U000f0000-\U0010ffff\x00-\x08\x0b-\x1f\x7f-\x9f"
_MISTAKEN = "ƟƩŌƫƞ"  # Windows gives Calibri's ligatures the characters with their glyphs' numbers
_SUSPECT = re.compile(f"[{_LOST}{_MISTAKEN}]")
_PRIVATE_WORD = re.compile("[\uf041-\uf07a]{3}")  # a font of letters may have those codes too
_INDENT_MARK = "\x07"  # InDesign's, which is not drawn
_NAME_SUFFIX = re.compile(r"\..*")
# Where TeX's two encodings keep them. Its bitmap fonts have no names and no Unicode.
_TEX_LIGATURES = dict(
    zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True)
)
# Linotype's numbers, which name the signs in many journals' fonts.
_PI_NAMES = {
    **{"H11001": "+", "H11002": "−", "H11003": "×", "H11005": "=", "H11006": "±", "H11011": "∼"},
    **{"H11021": "<", "H11022": ">", "H11032": "′", "H11034": "°", "H11349": "≤", "H11350": "≥"},
    **{"H9251": "α", "H9252": "β", "H9253": "γ", "H9254": "δ", "H9262": "μ", "H9004": "Δ"},
}

_Suspect = tuple[Json, Json, Json, float]  # a line, a span, a character and its width in ems


def spell_unmapped(text: PageText, frame: PageFrame | None) -> None:
    """With no `frame` to draw again, only the characters' codes are looked at."""
    odd = len(_SUSPECT.findall(text.text.replace(_INDENT_MARK, "")))
    if not odd and not any(map(symbols.family_of, {span["font"] for span in text.spans})):
        return
    doubts = []
    for line, span, char, width in list(_suspects(text)):
        # MuPDF takes the number in the name of a dingbat, `a19`, for its code.
        by_name = symbols.family_of(span["font"]) == "zapfdingbats" and char["c"] <= "\xff"
        is_text = not symbols.family_of(span["font"]) and _PRIVATE_WORD.search(span["text"])
        spelled = char["c"] if is_text else symbols.by_code(char["c"], span["font"], width)
        if by_name or (_SUSPECT.match(spelled) and _is_worth_finding(span)):
            doubts.append((line, span, char, width))
        if spelled != char["c"]:
            char["c"], line["edited"] = spelled, True
    if doubts and frame and odd < MOST_SHAPES + MOST_UNMAPPED * len(text.text):
        _spell_by_glyph(doubts, DrawnGlyphs(frame, {span["font"] for _, span, _, _ in doubts}))
    for line in text.lines:
        if "edited" in line:
            text.respell(line)


def _spell_by_glyph(doubts: list[_Suspect], glyphs: DrawnGlyphs) -> None:
    unnamed: defaultdict[Glyph, list[tuple[Json, Json, str]]] = defaultdict(list)
    for line, span, char, width in doubts:
        if char["synthetic"] or not (glyph := glyphs.of(char, span)):
            continue
        if found := symbols.by_glyph(glyph, span["font"], width) or _by_name(glyph.name):
            char["c"], line["edited"] = found, True
        elif not symbols.family_of(span["font"]):
            unnamed[glyph].append((line, char, _neighbours(char, span)))
    in_words = {glyph: uses for glyph, uses in unnamed.items() if _is_in_words(uses)}
    for glyph, uses in islice(in_words.items(), MOST_SHAPES):
        from pagemill.formats.pdf.characters.ligatures import ligature_letters  # late: NumPy

        own_letter = partial(glyphs.letter, beside=glyph)
        found = ligature_letters(glyph, own_letter, [around for _, _, around in uses])
        if not found and glyph.font.m_internal.t3procs:
            found = _TEX_LIGATURES.get(uses[0][1]["c"])
        if found:
            for line, char, _ in uses:
                char["c"], line["edited"] = found, True


def _neighbours(char: Json, span: Json) -> str:
    """Such as `i_c`. At the start of a span it is `-_c`, since the word may have begun before."""
    index = next(n for n, own in enumerate(span["chars"]) if own is char)
    before, after = (
        letter if letter.isalnum() else "e" if _SUSPECT.match(letter) else " "
        for letter in f" {span['text']} "[index : index + 3 : 2]
    )
    return f"{before if index else '-'}_{after}"


def _is_in_words(uses: list[tuple[Json, Json, str]]) -> bool:
    around = "".join(neighbours for _, _, neighbours in uses)
    return any(map(str.islower, around)) and not any(map(str.isdigit, around))


def _suspects(text: PageText) -> Iterator[_Suspect]:
    """The characters that may not be what they show."""
    for line in text.lines:
        for span in line["spans"]:
            family = symbols.family_of(span["font"])
            if family and span["text"].strip(" •"):
                chars = text.chars(span)
            elif _SUSPECT.search(span["text"].replace(_INDENT_MARK, "")):
                chars = [char for char in text.chars(span) if _SUSPECT.match(char["c"])]
            else:
                continue
            for char in chars:
                x0, y0, x1, y1 = char["bbox"]
                length = x1 - x0 if abs(line["dir"][0]) > abs(line["dir"][1]) else y1 - y0
                yield line, span, char, length / (span["size"] or 1)


def _is_worth_finding(span: Json) -> bool:
    """Finding a glyph means drawing the page again, and TeX's large brackets have no letters."""
    return bool(span["alpha"]) and "cmex" not in span["font"].lower()


def _by_name(name: str) -> str | None:
    """Reads a name such as `f_i`, `uni0074_uni0069.liga` or `greaterequal`."""
    if name in _PI_NAMES:
        return _PI_NAMES[name]
    codes = [
        int(part[3:], 16)
        if re.fullmatch("uni[0-9A-F]{4}", part)
        else mupdf.fz_unicode_from_glyph_name_strict(part)
        for part in _NAME_SUFFIX.sub("", name).split("_")
    ]
    spelled = "".join(map(chr, codes))
    # A font of pictures names its glyphs after the keys that type them.
    is_key = len(spelled) == 1 and spelled <= "\xff" and spelled not in "±°×÷µ"
    if is_key or _SUSPECT.search(spelled) or not spelled.isprintable():
        return None
    return unicodedata.normalize("NFKC", spelled) if "ﬀ" <= spelled <= "ﬆ" else spelled
