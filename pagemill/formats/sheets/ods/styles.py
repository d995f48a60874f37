"""Reads the styles of an OpenDocument spreadsheet."""

from collections.abc import Iterable
from functools import cache

from pagemill.formats.ooxml.colours import WHITE
from pagemill.formats.ooxml.xml import Element, name_of
from pagemill.formats.sheets.package import attributes
from pagemill.formats.sheets.styles import PLAIN_FONT, CellStyle, Font, font_styles, hex_colour

DEEPEST_PARENT = 16
_SHORT_DATE_PARTS = {"day", "month", "year"}


class Styles:
    def __init__(self, roots: Iterable[Element]) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self._formats: dict[str, Element] = {}
        for root in roots:
            for group in root.iterchildren("{*}styles", "{*}automatic-styles"):
                for style in group:
                    own = attributes(style)
                    if name_of(style) == "style":
                        self._styles[own.get("family", ""), own.get("name", "")] = style
                    elif "name" in own:
                        self._formats[own["name"]] = style
        self.properties, self.cell = cache(self._properties), cache(self._cell)
        self.has_local_date = cache(self._has_local_date)

    def font(self, name: str, around: Font, family: str = "text") -> Font:
        own = self.properties(family, name)
        size, shift = own.get("font-size", ""), own.get("text-position", "0")
        is_lowered = shift.startswith(("sub", "-"))
        line = own.get("text-line-through-type") or own.get("text-line-through-style")
        is_struck = line != "none" if line else "struck" in around.styles
        colour = hex_colour(own["color"]) if "color" in own else around.colour
        return Font(
            None if own.get("use-window-font-color") == "true" else colour,
            float(size[:-2]) if size.endswith("pt") else around.points,
            own.get("font-weight") in ("bold", "600", "700", "800", "900"),
            font_styles(is_struck, not (is_lowered or shift.startswith("0")), is_lowered),
        )

    def _properties(self, family: str, name: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for _ in range(DEEPEST_PARENT):
            if (style := self._styles.get((family, name))) is None:
                break
            for holder in (style, *style):
                found = attributes(holder) | found
            name = attributes(style).get("parent-style-name", "")
        return found

    def _cell(self, name: str) -> CellStyle:
        own = self.properties("table-cell", name)
        background = own.get("background-color", "transparent")
        fill = WHITE if background == "transparent" else hex_colour(background)
        format = self._formats.get(own.get("data-style-name", ""))
        # A condition or a number format may bring another colour.
        colours = () if format is None else format.iterchildren("{*}map", "{*}text-properties")
        font = self.font(name, PLAIN_FONT, "table-cell")
        varies = "condition" in own or any(True for _ in colours)
        return CellStyle(font=font._replace(colour=None) if varies else font, fill=fill)

    def _has_local_date(self, name: str) -> bool:
        """Whether it writes a date in digits, in the order of the system that saved the file."""
        own = self.properties("table-cell", name)
        if (format := self._formats.get(own.get("data-style-name", ""))) is None:
            return False
        parts = [attributes(part) for part in format if name_of(part) in _SHORT_DATE_PARTS]
        is_short = len(parts) == 3 and all(part.get("textual") != "true" for part in parts)
        return is_short and attributes(format).get("automatic-order") == "true"
