"""Resolves the properties of paragraphs and characters through their styles."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from pagemill.document import Kind, Style
from pagemill.formats.flow.colours import BLACK, blends, colour_of
from pagemill.formats.office.doc.file import Table, WordFile
from pagemill.formats.office.office_art import integer
from pagemill.formats.office.paragraphs import LEAST_SHIFT, Look, Role
from pagemill.formats.ooxml.colours import WHITE

DEFAULT_SIZE = 20  # half points
_NO_STYLE = 0xFFF
_LONGEST_CHAIN = 32  # styles that are based on one another
_PARAGRAPH_STYLE = 1
# Built-in styles go by number, since their names are in the language of Word's menus.
_BUILT_IN = {**{n: f"heading {n}" for n in range(1, 10)}, 34: "caption", 62: "title"}
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)


class Sprm(IntEnum):
    DELETED = 0x0800
    IS_OBJECT = 0x080A
    IS_FORM_DATA = 0x0806
    HIDDEN = 0x083C
    PICTURE = 0x6A03
    SYMBOL = 0x6A09
    CHARACTER_STYLE = 0x4A30
    PALETTE_COLOUR = 0x2A42
    HIGHLIGHT = 0x2A0C
    SIZE = 0x4A43
    POSITION = 0x4845
    SCRIPT = 0x2A48
    FONT = 0x4A4F
    COLOUR = 0x6870
    LIST_DEPTH = 0x260A
    LIST = 0x460B
    IN_TABLE = 0x2416
    ENDS_ROW = 0x2417
    OUTLINE_LEVEL = 0x2640
    STORED_APART = 0x6646
    TABLE_DEPTH = 0x6649
    ENDS_NESTED_CELL = 0x244B
    ENDS_NESTED_ROW = 0x244C
    ROW = 0xD608


# White text shows on the shading of characters or paragraphs, and with an outline or a shadow.
_SHADINGS = (0x4866, 0xCA71, 0x442D, 0xC64D, 0x0838, 0x0839, 0x0854, 0x0858)
_SHORT_MODIFIERS = {
    0x0C: Sprm.LIST_DEPTH,
    0x18: Sprm.IN_TABLE,
    0x19: Sprm.ENDS_ROW,
    0x41: Sprm.DELETED,
    0x5C: Sprm.HIDDEN,
    0x68: Sprm.SCRIPT,
    0x78: Sprm.OUTLINE_LEVEL,
}
_SCRIPTS: dict[int, Style] = {1: "raised", 2: "lowered"}
_PALETTE = {1: BLACK, 8: WHITE}


class Properties(dict[int, bytes]):
    def number(self, sprm: Sprm, default: int = 0) -> int:
        return int.from_bytes(self[sprm], "little") if sprm in self else default

    def changed(self, modifiers: bytes) -> "Properties":
        changed = Properties(self)
        for sprm, operand in _sprms(modifiers):
            if sprm in (Sprm.HIDDEN, Sprm.DELETED) and integer(operand) >= 0x80:
                operand = bytes([self.number(Sprm(sprm)) ^ operand[0] & 1])  # as before, or not
            if sprm == Sprm.PALETTE_COLOUR:
                changed.pop(Sprm.COLOUR, None)
            changed[sprm] = operand
        return changed

    @property
    def row_edges(self) -> tuple[int, ...]:
        row = self.get(Sprm.ROW, b"")
        count = min(integer(row, 0, 1), (len(row) - 3) // 2)
        return struct.unpack_from(f"<{count}h", row, 3) if count > 0 else ()


class _Style(NamedTuple):
    name: str = ""
    base: int = _NO_STYLE
    modifiers: bytes = b""


class Formatting:
    def __init__(self, file: WordFile) -> None:
        self._file = file
        self._styles = dict(enumerate(_styles(file.table(Table.STYLES))))
        self.fonts = dict(enumerate(_font_names(file.table(Table.FONTS))))
        self.paragraph = cache(self._paragraph)
        self.characters = cache(self._characters)

    def _paragraph(self, stored: bytes, modifier: int) -> tuple[Properties, Role]:
        chain, properties = self._chain(integer(stored, 0, 2)), Properties()
        for modifiers in (*(style.modifiers for style in chain), stored[2:]):
            properties = properties.changed(modifiers)
        if Sprm.STORED_APART in properties:
            data, place = self._file.data, properties.number(Sprm.STORED_APART)
            properties = properties.changed(data[place + 2 : place + 2 + integer(data, place, 2)])
        properties = properties.changed(self._modifiers(modifier))
        level = properties.number(Sprm.OUTLINE_LEVEL, 9) + 1
        roles = [Role.of(style.name, level if level < 10 else None) for style in reversed(chain)]
        if roles[1:] and roles[0] == Role() and roles[1].kind in (Kind.CAPTION, Kind.CODE):
            return properties, roles[1]
        return properties, roles[0] if roles else Role()

    def _characters(
        self, paragraph: tuple[bytes, int], stored: bytes, modifier: int, is_bare: bool
    ) -> tuple[Properties, Look]:
        """`is_bare` is false where a drawing may lie behind the text."""
        properties, _ = self.paragraph(*paragraph)
        own = stored + self._modifiers(modifier)
        for style in self._chain(Properties().changed(own).number(Sprm.CHARACTER_STYLE, _NO_STYLE)):
            properties = properties.changed(style.modifiers)
        properties = properties.changed(own)
        rise = int.from_bytes(properties.get(Sprm.POSITION, b""), "little", signed=True)
        moved = (rise >= LEAST_SHIFT) + 2 * (rise <= -LEAST_SHIFT)
        script = _SCRIPTS.get(properties.number(Sprm.SCRIPT) or moved)
        font = self.fonts.get(properties.number(Sprm.FONT, -1), "")
        return properties, Look(
            frozenset([script] if script else []),
            properties.number(Sprm.SIZE, DEFAULT_SIZE) / 2,
            font if font == "Symbol" or "dings" in font else "",
            bool(properties.number(Sprm.HIDDEN)),
            blends_in(properties, is_bare),
        )

    def _chain(self, number: int) -> list[_Style]:
        """The style after those that it is based on."""
        chain: list[_Style] = []
        while (style := self._styles.get(number)) and len(chain) < _LONGEST_CHAIN:
            chain.insert(0, style)
            number = style.base
        return chain

    def _modifiers(self, modifier: int) -> bytes:
        if modifier & 1:
            return b"".join(self._file.modifiers[modifier >> 1 :][:1])
        sprm = _SHORT_MODIFIERS.get(modifier >> 1 & 0x7F)
        return struct.pack("<HB", sprm, modifier >> 8) if sprm else b""


def blends_in(properties: Properties, is_bare: bool) -> bool:
    # No colour, white, and no pattern are written with these bytes only.
    is_shaded = any(set(properties.get(sprm, b"")) - {0, 0xFF} for sprm in _SHADINGS)
    paper = WHITE if is_bare and not (is_shaded or properties.number(Sprm.IN_TABLE)) else None
    ink = _PALETTE.get(properties.number(Sprm.PALETTE_COLOUR))
    if own := properties.get(Sprm.COLOUR):
        ink = colour_of(own[:3].hex()) if own[3:] == b"\0" else None
    elif properties.number(Sprm.PALETTE_COLOUR) not in (0, *_PALETTE):
        return False
    highlight = properties.number(Sprm.HIGHLIGHT)
    # The automatic colour turns white on a dark fill, but not on a highlight.
    return blends(ink or (paper and BLACK), _PALETTE.get(highlight) if highlight else paper)


def _sprms(modifiers: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place + 2 < len(modifiers):
        sprm, place = integer(modifiers, place, 2), place + 2
        size = _OPERAND_BYTES[sprm >> 13]
        if sprm == Sprm.ROW:
            size, place = max(0, integer(modifiers, place, 2) - 1), place + 2
        elif not size:
            size, place = modifiers[place], place + 1
        yield sprm, modifiers[place : place + size]
        place += size


def _styles(table: bytes) -> Iterator[_Style]:
    place, fixed = 2 + integer(table, 0, 2), integer(table, 4, 2)
    for _ in range(min(integer(table, 2, 2), _NO_STYLE)):
        entry = table[place + 2 : place + 2 + integer(table, place, 2)]
        place += 2 + len(entry) + len(entry) % 2
        end = fixed + 2 + 2 * integer(entry, fixed, 2)
        name = entry[fixed + 2 : end].decode("utf-16-le", "replace").partition(",")[0]
        size = integer(entry, end + 2, 2)
        modifiers = entry[end + 4 : end + 4 + size]
        if integer(entry, 2, 2) & 15 == _PARAGRAPH_STYLE:  # its characters' properties follow
            end += 4 + size + size % 2
            modifiers = modifiers[2:] + entry[end + 2 : end + 2 + integer(entry, end, 2)]
        base = integer(entry, 2, 2) >> 4 if entry else _NO_STYLE
        yield _Style(_BUILT_IN.get(integer(entry, 0, 2) & 0xFFF, name), base, modifiers)


def _font_names(table: bytes) -> Iterator[str]:
    place = 4
    while place < len(table):
        end = place + 1 + table[place]
        yield table[place + 40 : end].decode("utf-16-le", "replace").partition("\0")[0]
        place = end
