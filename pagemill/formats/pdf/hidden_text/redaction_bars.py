"""Finds rows of solid glyphs such as █, which hide what they are typed over as a box does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.candidates import TOUCHED
from pagemill.formats.pdf.hidden_text.display_list import DisplayList
from pagemill.formats.pdf.hidden_text.text_objects import Raw, TextObject
from pagemill.layout.geometry import BoxIndex, holds

# A square or a disc alone is a bullet. A symbol font has its own codes for them.
_BAR = re.compile(r"[▅-▋▓]+|([■◼⬛▮▬●⬤\uf067\uf06c\uf06e])\1+")
_SOLID = re.compile(r"[▅-⬤\uf067-\uf06e]")  # holds all of those, and is quick to look for
_SYMBOL_FONT = re.compile("dings|dingbat", re.IGNORECASE)
_SYMBOL_BAR = re.compile(r"(\S)\1+")
_NONE: frozenset[str] = frozenset()


class TypedBar(NamedTuple):
    """A stretch of the page's text that has a bar in it."""

    box: Box
    characters: frozenset[str]


def typed_bars(blocks: Iterable[Raw]) -> list[TypedBar]:
    """Finds the bars in MuPDF's text blocks, which costs less than to look at every glyph."""
    return [
        TypedBar(Box(*span["bbox"]), characters)
        for block in blocks
        for line in block.get("lines", ())
        for span in line["spans"]
        if _SOLID.search(span["text"]) or _is_symbol_font(span["font"])
        if (characters := _solid(span["text"], span["font"]))
    ]


def find_bars(display: DisplayList, typed: Sequence[TypedBar]) -> dict[TextObject, set[int]]:
    bars: dict[TextObject, set[int]] = {}
    index = BoxIndex((each.box for each in typed), *display.page_box[2:])
    for text in display.texts:
        if text.invisible:
            continue
        if text.annotation:
            own = _solid("".join([glyph.character for glyph in text.glyphs]), "")
            numbers = {glyph.number for glyph in text.glyphs if glyph.character in own}
        elif typed and index.at(text.box):
            numbers = {
                glyph.number
                for glyph in text.glyphs
                for each in (typed[n] for n in index.at(glyph.box))
                if glyph.character in each.characters and holds(each.box, glyph.box)
            }
        else:
            continue
        if numbers:
            bars[text] = numbers
    return bars


def touching(display: DisplayList, bars: dict[TextObject, set[int]]) -> dict[TextObject, set[int]]:
    """The other glyphs that lie under a bar, or on one."""
    boxes = [text.glyphs[number].box for text, numbers in bars.items() for number in numbers]
    index = BoxIndex(boxes, *display.page_box[2:])
    found: dict[TextObject, set[int]] = defaultdict(set)
    for text in display.texts:
        for glyph in text.glyphs if not text.invisible and index.at(text.box) else ():
            covered = sum(boxes[n].overlap(glyph.box) for n in index.at(glyph.box))
            if covered > TOUCHED * glyph.box.area and glyph.number not in bars.get(text, ()):
                found[text].add(glyph.number)
    return found


def _solid(text: str, font: str) -> frozenset[str]:
    pattern = _SYMBOL_BAR if _is_symbol_font(font) else None if text.isascii() else _BAR
    return frozenset("".join([m[0] for m in pattern.finditer(text)])) if pattern else _NONE


@lru_cache(256)
def _is_symbol_font(font: str) -> bool:
    return bool(_SYMBOL_FONT.search(font))
