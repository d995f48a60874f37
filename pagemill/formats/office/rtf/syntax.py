"""RTF's tokens and groups, and its tables of fonts, colours and styles."""

import re
from collections.abc import Iterator

from pagemill.formats.office.paragraphs import Role
from pagemill.formats.ooxml.colours import Colour

TOKEN = re.compile(
    rb"(?P<open>\{(?:(?P<optional>\s*\\\*\s*)|[\r\n]*))?"
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?"
    rb"|(?P<sign>[{}]|\\[\r\n*])"
    rb"|(?:[^\\{}]+|\\[^a-zA-Z\r\n*])+",
    re.S,
)
_NESTING = re.compile(rb"\\bin(\d{1,10}) ?|\\[\\{}]|(\{)|(\})")
_GROUP = re.compile(rb"\\[\\{}]|\{")
_CONTROL = re.compile(rb"\{\\\*[^{}]*\}|\\[a-zA-Z]+-?\d* ?|[{}\r\n;]")
_FONT = re.compile(rb"\\f(\d{1,10})([^;]*);")
_BYTES = re.compile(rb"\\\\|(?:\\'[0-9a-fA-F]{2})+")
_SYMBOL_FONT = re.compile(r"symbol|.*dings.*", re.I)
_COLOUR = re.compile(rb"\\red(\d{1,3}) ?\\green(\d{1,3}) ?\\blue(\d{1,3})")
_STYLE = re.compile(rb"\\s(\d{1,10})")
_OUTLINE_LEVEL = re.compile(rb"\\outlinelevel([0-8])")


def group_end(data: bytes, inside: int) -> int:
    """Returns the place after the brace that closes the group."""
    depth = 1
    while depth and (found := _NESTING.search(data, inside)):
        inside = found.end() + int(found[1] or 0)
        depth += bool(found[2]) - bool(found[3])
    return len(data) if depth else inside


def symbol_fonts(table: bytes) -> dict[int, str]:
    names = {int(number): _name(entry) for number, entry in _FONT.findall(table)}
    return {number: name for number, name in names.items() if _SYMBOL_FONT.fullmatch(name)}


def western_fonts(table: bytes) -> set[int]:
    return {int(number) for number, entry in _FONT.findall(table) if b"\\fcharset0" in entry}


def with_western_bytes(text: bytes) -> bytes:
    """Spells out each high byte that has no other beside it, and so is no half of a character."""

    def spelled(found: re.Match[bytes]) -> bytes:
        if len(found[0]) > 4 or (byte := int(found[0][2:] or b"0", 16)) < 0x80:
            return found[0]
        return b"{\\uc0\\u%d }" % ord(bytes([byte]).decode("cp1252", "replace"))

    return _BYTES.sub(spelled, text)


def colours(table: bytes) -> dict[int, Colour]:
    """The first is the automatic colour, whatever the table says."""
    entries = enumerate(map(_COLOUR.search, table.split(b";")))
    return {n: (int(c[1]) / 255, int(c[2]) / 255, int(c[3]) / 255) for n, c in entries if n and c}


def style_roles(table: bytes) -> dict[int, Role]:
    roles = {}
    for entry in _groups(table):
        if number := _STYLE.search(entry):
            level = _OUTLINE_LEVEL.search(entry)
            name = _name(entry[1:]).partition(",")[0]  # aliases follow it
            roles[int(number[1])] = Role.of(name, int(level[1]) + 1 if level else None)
    return roles


def _groups(table: bytes) -> Iterator[bytes]:
    place = 1
    while found := _GROUP.search(table, place):
        place = group_end(table, found.end()) if found[0] == b"{" else found.end()
        yield table[found.start() : place]


def _name(entry: bytes) -> str:
    return _CONTROL.sub(b"", entry).decode("latin-1").strip()
