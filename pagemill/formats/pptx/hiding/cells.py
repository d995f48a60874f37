"""Where a table's cells lie, with the fill and the text of each."""

from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from pagemill.formats.pptx.geometry import EMU_PER_POINT, Transform
from pagemill.formats.pptx.hiding.bodies import Body, body_of
from pagemill.formats.pptx.hiding.colours import CLEAR, Fill, Palette, fill_in
from pagemill.formats.pptx.hiding.setting import LIKELIEST, Frame, set_words
from pagemill.formats.pptx.hiding.table_styles import TableStyles
from pagemill.formats.pptx.markup import Element, attribute, child, children, flag, number
from pagemill.formats.pptx.tables import cells_of

_MARGINS = {"marL": "lIns", "marT": "tIns", "marR": "rIns", "marB": "bIns", "anchor": "anchor"}


class TableCell(NamedTuple):
    body: Body
    place: Transform
    fill: Fill


def cells_in(
    table: Element, where: Transform, styles: TableStyles, palette: Palette
) -> list[TableCell]:
    widths = [number(c, "w") / EMU_PER_POINT for c in children(child(table, "tblGrid"), "gridCol")]
    heights = [number(row, "h") / EMU_PER_POINT for row in children(table, "tr")]
    across = list(accumulate(widths, initial=0.0))
    style, mirrored = styles.of(table, palette), flag(child(table, "tblPr"), "rtl")
    bodies = []
    for cell, element in cells_of(table):
        own = child(element, "tcPr")
        margins = {new: attribute(own, old) for old, new in _MARGINS.items() if attribute(own, old)}
        left, right = (
            across[min(n, len(widths))] for n in (cell.column, cell.column + cell.column_span)
        )
        frame = Frame(right - left, 0, [etree.Element("bodyPr", margins)])
        fill, usual = style.of(cell, len(heights), len(widths))
        if (stated := fill_in([own])) is not None:
            fill = palette.fill(stated)
        body = body_of(child(element, "txBody"), frame, (), usual, palette)
        if cell.row_span == 1:  # a row grows to hold its text
            needed = set_words(frame, body.paragraphs, LIKELIEST).height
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
        cells.append(TableCell(body._replace(frame=frame), where.after(inner), fill))
    return cells
