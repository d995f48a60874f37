"""Tells an ActualText that spells out what is drawn from one that says something else."""

import re
import unicodedata

from pagemill.formats.pdf.hiding.painting import Replacement

CLUSTER = 6  # letters that one glyph may stand for, as a ligature or an Indic syllable does
LETTER_AREA = 4.0  # square points, for each letter of a picture that stands for words
WORD = 3  # letters; fewer may be a font's poor guess at a symbol

# Scripts in which a font's own mapping can be believed.
_PLAIN = re.compile(r"[0-9a-z\u0370-\u052f\u1100-\u11ff\u3040-\u30ff\u4e00-\u9fff]+")
_UNMAPPED = re.compile("[\ufffd\ue000-\uf8ff\x00-\x08]")


def is_false(replacement: Replacement) -> bool:
    if not (said := _letters(replacement.text)):
        return False
    glyphs = [glyph.character for text in replacement.texts for glyph in text.glyphs]
    written = "".join(glyphs)
    drawn = _letters(written)
    room = CLUSTER * len(glyphs) + sum(box.area for box in replacement.drawn) / LETTER_AREA
    if len(said) > room and (not glyphs or " " in replacement.text.strip()):
        return True
    if sorted(said) == sorted(drawn) or _UNMAPPED.search(written) or not _PLAIN.fullmatch(drawn):
        return False
    if drawn.isdigit() and said.isdigit():
        return True
    # A word that is broken at a line's end, or begins with a drop cap, is given whole.
    whole_word = said.isalpha() and drawn in said and " " not in replacement.text.strip()
    return len(drawn) >= WORD and not whole_word


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
