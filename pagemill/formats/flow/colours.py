"""Reads the colours of text, and tells whether it stands out from what is behind it."""

import re

from pagemill.formats.ooxml.colours import Colour, Fill

BLACK = (0.0, 0.0, 0.0)

_HEX = re.compile("[0-9a-f]{6}")
_NAMED = {
    **{"black": "000000", "white": "ffffff", "red": "ff0000", "green": "00ff00", "blue": "0000ff"},
    **{"yellow": "ffff00", "cyan": "00ffff", "magenta": "ff00ff", "lightgray": "c0c0c0"},
    **{"darkgray": "808080", "darkred": "800000", "darkgreen": "008000", "darkblue": "000080"},
    **{"darkyellow": "808000", "darkcyan": "008080", "darkmagenta": "800080"},
}


def colour_of(text: str) -> Colour | None:
    text = text.lower().removeprefix("#")
    if not _HEX.fullmatch(text := _NAMED.get(text, text)):
        return None
    red, green, blue = (part / 255 for part in bytes.fromhex(text))
    return red, green, blue


def blends(ink: Colour | None, behind: Colour | None) -> bool:
    """A colour that is not known is taken to show."""
    return not Fill(ink).shows_on(behind)
