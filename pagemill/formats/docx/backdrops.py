"""Works out the colour behind text: of its shading, cell, shape or page. Unsure is None."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pagemill.formats.docx.markup import VAL, W, find, is_on, tags
from pagemill.formats.flow.colours import colour_of
from pagemill.formats.ooxml.colours import CLEAR, SOLID, UNKNOWN, WHITE, Colour, Fill, Palette
from pagemill.formats.ooxml.xml import Element, child, flag

_THEME_NAMES = {
    **{"background1": "bg1", "background2": "bg2", "text1": "tx1", "text2": "tx2"},
    **{"light1": "lt1", "light2": "lt2", "dark1": "dk1", "dark2": "dk2"},
    **{"hyperlink": "hlink", "followedHyperlink": "folHlink"},
}
_FLOATING = ("{*}anchor", f"{W}pict", f"{W}object")


class Backdrop(NamedTuple):
    colour: Colour | None = None
    recoloured: bool = False  # a table's or a shape's style may give the text another colour

    def under(self, fill: Fill) -> "Backdrop":
        if fill == CLEAR:
            return self
        return Backdrop(fill.colour if fill.opacity >= SOLID else None, self.recoloured)


class Paint(NamedTuple):
    """A colour as it is stored."""

    value: str
    theme: str | None = None  # its name in the theme, unless it is a tint or a shade of that

    def fill(self, palette: Palette) -> Fill:
        if self.value == "auto":
            return UNKNOWN if self.theme else CLEAR
        if (colour := colour_of(self.value)) is None:
            return UNKNOWN
        # Programs differ on which of the two they show.
        themed = self.theme and palette.named(_THEME_NAMES.get(self.theme, self.theme)).colour
        return UNKNOWN if themed and Fill(colour).shows_on(themed) else Fill(colour)


def text_paint(colour: Element) -> Paint:
    is_changed = colour.get(f"{W}themeTint") or colour.get(f"{W}themeShade")
    return Paint(colour.get(VAL, "auto"), None if is_changed else colour.get(f"{W}themeColor"))


def shading_paint(shading: Element | None) -> Paint:
    if shading is None or (pattern := shading.get(VAL, "clear")) == "nil":
        return Paint("auto")
    if pattern != "clear":
        return Paint(shading.get(f"{W}color", "").replace("auto", "") if pattern == "solid" else "")
    fill, theme = shading.get(f"{W}fill", "auto"), shading.get(f"{W}themeFill")
    is_changed = shading.get(f"{W}themeFillTint") or shading.get(f"{W}themeFillShade")
    return Paint(fill, None if is_changed and fill != "auto" else theme)


class TableShading:
    """The fills of a table's style. Which rows are banded is not worked out."""

    def __init__(self, chain: list[Element], palette: Palette) -> None:
        self._recolours = any(next(s.iter(f"{W}color"), None) is not None for s in chain)
        self._fills: dict[str, set[Fill]] = {}  # by region, such as `firstRow`
        for shading in (each for style in chain for each in style.iter(f"{W}shd")):
            region = shading.getparent().getparent().get(f"{W}type", "")
            self._fills.setdefault(region, set()).add(shading_paint(shading).fill(palette))

    def behind(self, outer: Backdrop, *, on_edge_row: bool, on_edge_column: bool) -> Backdrop:
        colours = {outer.colour}
        for region, fills in self._fills.items():
            needs_row, needs_column = region.endswith(("Row", "Cell")), region.endswith("Col")
            if (on_edge_row or not needs_row) and (on_edge_column or not needs_column):
                colours.update(outer.under(fill).colour for fill in fills)
        colour = outer.colour if len(colours) == 1 else None
        return Backdrop(colour, outer.recoloured or self._recolours)


def page_colour(
    document: Element, settings: Element | None, margins: Iterable[Element]
) -> Colour | None:
    """`margins` are the headers and footers, whose drawings may lie behind every page."""
    if any(_may_lie_under_text(each) for root in margins for each in root.iter(*_FLOATING)):
        return None
    if (background := find(document, "background")) is None:
        return WHITE
    if next(background.iter("{*}fill"), None) is not None:  # a picture or a gradient
        return None
    colour = colour_of(background.get(f"{W}color", "white").replace("auto", "white"))
    return colour if colour == WHITE or is_on(find(settings, "displayBackgroundShape")) else None


def over_drawings(body: Element) -> set[Element]:
    """Returns the paragraphs and tables that may share a page with a drawing under the text."""
    anchors = {_top(each, body) for each in body.iter(*_FLOATING) if _may_lie_under_text(each)}
    if not anchors:
        return set()
    # A break that Word also recorded as rendered counts twice, which only leaves a page empty.
    marks = body.iter(*tags("br lastRenderedPageBreak"))
    breaks = Counter(
        _top(mark, body) for mark in marks if mark.tag != f"{W}br" or mark.get(f"{W}type") == "page"
    )
    pages, page = {}, 0
    for block in body:
        pages[block] = range(page, page + breaks[block] + 1)
        page += breaks[block]
    drawn = {number for anchor in anchors for number in pages[anchor]}
    return {block for block, numbers in pages.items() if not drawn.isdisjoint(numbers)}


def _top(element: Element, body: Element) -> Element:
    while (parent := element.getparent()) is not body:
        element = parent
    return element


def _may_lie_under_text(drawing: Element) -> bool:
    if drawing.tag.endswith("}anchor"):
        return flag(drawing, "behindDoc") or child(drawing, "wrapNone") is not None
    is_watermark = next(drawing.iter("{*}textpath"), None) is not None
    return not is_watermark and any("absolute" in shape.get("style", "") for shape in drawing)
