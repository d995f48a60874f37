"""What a cell's format does to its text: how a value is written, and whether it is seen."""

from collections.abc import Iterable
from typing import NamedTuple

from pagemill.document import Run, Style, StyledText
from pagemill.formats.ooxml.colours import WHITE, Colour, Fill
from pagemill.formats.sheets.model import Row, cell_text, styled_text
from pagemill.formats.sheets.number_formats.codes import Language
from pagemill.formats.sheets.number_formats.format import (
    NumberFormat,
    number_format,
    signed_general,
)
from pagemill.formats.sheets.overlays import Overlays

TINY_POINTS = 2  # smaller type cannot be read
CHARSETS: dict[int, Language] = {128: "ja", 129: "ko", 130: "ko", 134: "zh", 136: "zh-TW"}
STRUCK: frozenset[Style] = frozenset({"struck"})


class Font(NamedTuple):
    colour: Colour | None = None  # none if it is automatic or not understood
    points: float = 11.0
    bold: bool = False
    styles: frozenset[Style] = frozenset()

    def shows_on(self, fill: Colour | None) -> bool:
        return not 0 < self.points < TINY_POINTS and Fill(self.colour).shows_on(fill)


PLAIN_FONT = Font()
RichText = tuple[tuple[str, Font | None], ...]  # with no font, a run has its cell's


class CellStyle:
    def __init__(
        self,
        format: NumberFormat | None = None,
        font: Font = PLAIN_FONT,
        fill: Colour | None = WHITE,
    ) -> None:
        """`fill` is none if it has a pattern or a colour that is not known."""
        self.format, self.font = format or number_format(""), font
        self.fill = None if self.format.has_colours else fill  # they replace the font's
        self.is_marked = font.bold or fill != WHITE
        self.is_seen = font.shows_on(self.fill)
        self.is_struck = "struck" in font.styles
        self.is_plain = self.is_seen and not self.is_struck

    def put(self, row: Row, column: int, value: float | str | RichText, overlays: Overlays) -> None:
        if self.is_marked:
            row.marked.add(column)
        if isinstance(value, tuple):
            self._put_runs(row, column, value, None if overlays.paints(row, column) else self.fill)
            return
        if isinstance(value, str):
            text = value and self.format.text(value)
        else:
            text = self.format.number(value)
        if text and self.is_plain:
            row.texts[column] = text
        elif not text:
            if value:  # a zero that is left blank is no secret
                row.concealed[column] = value if isinstance(value, str) else signed_general(value)
        elif not (self.is_seen or (self.font.shows_on(None) and overlays.paints(row, column))):
            row.concealed[column] = text
        elif self.is_struck:
            row.put(column, StyledText.of([Run(text, STRUCK)]))
        else:
            row.texts[column] = text

    def _put_runs(self, row: Row, column: int, runs: RichText, fill: Colour | None) -> None:
        seen, unseen = [], []
        for text, own in runs:
            font = own or self.font
            if font.shows_on(fill) and self.format.text("x"):
                seen.append(Run(text, font.styles))
            else:
                seen.append(Run(" " * text.isspace()))
                unseen.append(text)
        row.put(column, styled_text(seen))
        if text := cell_text(" ".join(unseen)):
            row.concealed[column] = text


def font_styles(struck: bool, raised: bool = False, lowered: bool = False) -> frozenset[Style]:
    named: Iterable[tuple[Style, bool]]
    named = ("struck", struck), ("raised", raised), ("lowered", lowered)
    return frozenset(style for style, is_set in named if is_set)


def hex_colour(text: str) -> Colour | None:
    """Reads `#RRGGBB` or `AARRGGBB`."""
    try:
        red, green, blue = (part / 255 for part in bytes.fromhex(text[-6:]))
    except ValueError:
        return None
    return red, green, blue
