"""Works out the position, the fill and the text colour of a table's cells, from its style."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from pagemill.document import Cell
from pagemill.errors import DocumentError
from pagemill.formats.ooxml import xml
from pagemill.formats.ooxml.colours import CLEAR, UNKNOWN, Fill, Palette, fill_in
from pagemill.formats.ooxml.geometry import EMU_PER_POINT, Transform
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import Element, attribute, child, children, flag, number
from pagemill.formats.pptx.hidden_text import text_layout
from pagemill.formats.pptx.hidden_text.text_layout import TextBody, TextDefaults, TextFrame
from pagemill.formats.pptx.tables import cells_of

# Office knows its own styles by id, so programs that write decks leave their definitions out.
_PLAIN = ("{2D5ABB26-0587-4C30-8999-92F81FD0307C}", "{5940675A-B579-460E-94D1-54222C63F5DA}")
_MEDIUM_2 = {
    "{073A0DAA-6AF3-43AB-8588-CEC1D06C72B9}": "dk1",
    "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}": "accent1",  # the default
    "{21E4AEA4-8DFA-4A89-87EB-49C32662AFE0}": "accent2",
    "{F5AB1C69-6EDB-4FF4-983F-18BD219EF322}": "accent3",
    "{00A15C55-8517-42AA-B614-E9B94910E393}": "accent4",
    "{7DF18680-E054-41AD-8BC1-D1AEF772440D}": "accent5",
    "{93296810-A885-4BE3-A3E7-6D5BEEA58F35}": "accent6",
}

_MARGINS = {"marL": "lIns", "marT": "tIns", "marR": "rIns", "marB": "bIns", "anchor": "anchor"}


class TableStyle:
    """A style as one table uses it. With no `definition`, nothing is known of its colours."""

    def __init__(self, definition: Element | None, options: Element, palette: Palette) -> None:
        self._definition, self._options, self._palette = definition, options, palette
        self._resolved: dict[tuple[str, ...], tuple[Fill, TextDefaults]] = {}
        behind = child(definition, "tblBg") is not None or fill_in([options]) is not None
        self.behind = UNKNOWN if behind else CLEAR  # what shows through a cell with no fill

    def of(self, cell: Cell, rows: int, columns: int) -> tuple[Fill, TextDefaults]:
        if self._definition is None:
            return UNKNOWN, TextDefaults(UNKNOWN, styled=True)
        if (names := tuple(self._parts(cell, rows, columns))) not in self._resolved:
            self._resolved[names] = self._resolve(names)
        return self._resolved[names]

    def _resolve(self, names: tuple[str, ...]) -> tuple[Fill, TextDefaults]:
        palette = self._palette
        fill, text_colour, bold = CLEAR, palette.named("tx1"), False
        for part in (child(self._definition, name) for name in names):
            text, own = child(part, "tcTxStyle"), fill_in([child(part, "tcStyle", "fill")])
            if own is not None:
                fill = palette.fill(own)
            elif (reference := child(part, "tcStyle", "fillRef")) is not None:
                fill = palette.styled(reference)
            bold = flag(text, "b", bold)
            styles = () if text is None else text
            if colours := [each for each in styles if xml.name_of(each).endswith("Clr")]:
                text_colour = palette.colour_in(colours)
        return fill, TextDefaults(text_colour, styled=True, bold=bold)

    def _parts(self, cell: Cell, rows: int, columns: int) -> Iterator[str]:
        """Yields the parts of the style that apply to a cell; a later one overrides an earlier."""
        options = self._options
        at = {
            "lastCol": cell.column + cell.column_span >= columns,
            "firstCol": not cell.column,
            "lastRow": cell.row + cell.row_span >= rows,
            "firstRow": not cell.row,
        }
        edges = [name for name, is_at in at.items() if is_at and flag(options, name)]
        yield "wholeTbl"
        if flag(options, "bandRow") and not {"firstRow", "lastRow"} & {*edges}:
            yield f"band{(cell.row - flag(options, 'firstRow')) % 2 + 1}H"
        if flag(options, "bandCol") and not {"firstCol", "lastCol"} & {*edges}:
            yield f"band{(cell.column - flag(options, 'firstCol')) % 2 + 1}V"
        yield from edges
        for row, down in (("firstRow", "n"), ("lastRow", "s")):
            for column, across in (("firstCol", "w"), ("lastCol", "e")):
                if row in edges and column in edges:
                    yield f"{down}{across}Cell"


class TableStyles:
    def __init__(self, deck: XmlPart) -> None:
        self._deck = deck

    @cached_property
    def _defined(self) -> dict[str, Element]:
        with suppress(DocumentError):  # their colours are then unknown, and no text is lost
            for part in self._deck.related("tableStyles"):
                return {attribute(style, "styleId").upper(): style for style in part.root}
        return {}

    def of(self, table: Element, palette: Palette) -> TableStyle:
        options = child(table, "tblPr")
        name = xml.content(child(options, "tableStyleId")).strip().upper()
        definition = child(options, "tableStyle")
        if definition is None:
            definition = self._defined.get(name)
        if definition is None and (not name or name in _PLAIN or name in _MEDIUM_2):
            definition = _built_in(_MEDIUM_2.get(name))
        return TableStyle(definition, options, palette)


@cache
def _built_in(accent: str | None) -> Element:
    def part(name: str, font: str, tint: int) -> str:
        text = f'<tcTxStyle b="{int(font == "lt1")}"><schemeClr val="{font}"/></tcTxStyle>'
        colour = f'<schemeClr val="{accent}"><tint val="{tint}%"/></schemeClr>'
        fill = f"<tcStyle><fill><solidFill>{colour}</solidFill></fill></tcStyle>"
        return f"<{name}>{text}{fill}</{name}>"

    parts = [part("wholeTbl", "dk1", 20), part("band1H", "dk1", 40), part("band1V", "dk1", 40)]
    parts += [part(name, "lt1", 100) for name in ("firstRow", "lastRow", "firstCol", "lastCol")]
    return xml.parse_xml(f"<tblStyle>{''.join(parts) if accent else ''}</tblStyle>".encode())


class PlacedCell(NamedTuple):
    body: TextBody
    place: Transform
    fill: Fill


def cells_in(
    table: Element, where: Transform, styles: TableStyles, palette: Palette
) -> list[PlacedCell]:
    widths = [number(c, "w") / EMU_PER_POINT for c in children(child(table, "tblGrid"), "gridCol")]
    heights = [number(row, "h") / EMU_PER_POINT for row in children(table, "tr")]
    across = list(accumulate(widths, initial=0.0))
    style, mirrored = styles.of(table, palette), flag(child(table, "tblPr"), "rtl")
    bodies = []
    for cell, element in cells_of(table):
        own = child(element, "tcPr")
        margins = {new: attribute(own, old) for old, new in _MARGINS.items() if attribute(own, old)}
        columns = cell.column, cell.column + cell.column_span
        left, right = (across[min(n, len(widths))] for n in columns)
        frame = TextFrame(right - left, 0, [etree.Element("bodyPr", margins)])
        fill, fallback = style.of(cell, len(heights), len(widths))
        if (stated := fill_in([own])) is not None:
            fill = palette.fill(stated)
        body = text_layout.body_of(child(element, "txBody"), frame, (), fallback, palette)
        if cell.row_span == 1:  # a row grows to hold its text
            needed = body.lay_out(text_layout.LIKELIEST).height
            heights[cell.row] = max(heights[cell.row], needed)
        left = across[-1] - right if mirrored else left
        bodies.append((cell, style.behind if fill == CLEAR else fill, left, body))
    down = list(accumulate(heights, initial=0.0))
    width, height = (side or 1.0 for side in where.size)
    cells = []
    for cell, fill, left, body in bodies:
        top, bottom = down[cell.row], down[cell.row + cell.row_span]
        frame = body.frame._replace(height=bottom - top)
        inner = Transform(
            frame.width / width, 0, 0, frame.height / height, left / width, top / height
        )
        cells.append(PlacedCell(body._replace(frame=frame), where.after(inner), fill))
    return cells
