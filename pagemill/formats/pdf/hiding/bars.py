"""Glyphs that are all ink, as █ is. A row of them hides what it is typed over, as a box does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pagemill.document import Box
from pagemill.formats.pdf.hiding.painting import Painting
from pagemill.formats.pdf.hiding.suspects import TOUCHED
from pagemill.formats.pdf.hiding.texts import Raw, Text
from pagemill.layout.page.finding import BoxIndex
from pagemill.layout.page.lines import holds

# A square or a disc alone is a bullet. A symbol font has its own codes for them.
_BAR = re.compile(r"[▅-▋▓]+|([■◼⬛▮▬●⬤\uf067\uf06c\uf06e])\1+")
_SYMBOL_FONT = re.compile("dings|dingbat", re.IGNORECASE)
_SYMBOL_BAR = re.compile(r"(\S)\1+")
_NONE: frozenset[str] = frozenset()


class Typed(NamedTuple):
    """A stretch of the page's text that has a bar in it."""

    box: Box
    characters: frozenset[str]


def typed_bars(blocks: Iterable[Raw]) -> list[Typed]:
    """From the blocks of MuPDF's text, since to look at every glyph of every page is dear."""
    return [
        Typed(Box(*span["bbox"]), characters)
        for block in blocks
        for line in block.get("lines", ())
        for span in line["spans"]
        if (characters := _solid(span["text"], span["font"]))
    ]


def find_bars(painting: Painting, typed: Sequence[Typed]) -> dict[Text, set[int]]:
    bars: dict[Text, set[int]] = {}
    index = BoxIndex((each.box for each in typed), *painting.page_box[2:])
    for text in painting.texts:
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


def touching(painting: Painting, bars: dict[Text, set[int]]) -> dict[Text, set[int]]:
    """The other glyphs that lie under a bar, or on one."""
    boxes = [text.glyphs[number].box for text, numbers in bars.items() for number in numbers]
    index = BoxIndex(boxes, *painting.page_box[2:])
    found: dict[Text, set[int]] = defaultdict(set)
    for text in painting.texts:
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
