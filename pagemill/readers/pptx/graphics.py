"""Tables, charts and SmartArt: what a slide holds in graphic frames."""

from collections.abc import Iterator
from typing import Any

from pptx.oxml import parse_xml

from pagemill.document import Block, Cell, Kind, PageBox, clean_text, table_block
from pagemill.readers.pptx.text import paragraph_texts, text_of

_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


def graphic_blocks(shape: Any, place: PageBox) -> list[Block]:
    blocks: list[Block] = []
    if getattr(shape, "has_table", False):
        blocks = [table_block(_table_cells(shape.table), place)]
    elif getattr(shape, "has_chart", False):
        chart = parse_xml(shape.chart_part.blob)
        blocks = [Block(Kind.PARAGRAPH, text, (place,)) for _, text in paragraph_texts(chart)]
        blocks.append(table_block(_chart_cells(chart), place))
    elif (diagram := shape.element.find(".//{*}relIds")) is not None:
        data = parse_xml(shape.part.related_part(diagram.get(f"{_RELATIONSHIP}dm")).blob)
        texts = [text for _, text in paragraph_texts(data)]
        blocks = [Block(Kind.LIST_ITEM, text, (place,), level=1) for text in texts]
    return [block for block in blocks if block.text]


def _table_cells(table: Any) -> Iterator[Cell]:
    for row, cells in enumerate(table.rows):
        for column, cell in enumerate(cells.cells):
            if not cell.is_spanned:
                text = text_of(cell._tc)
                header = row == 0 and table.first_row
                yield Cell(row, column, text, cell.span_height, cell.span_width, header)


def _chart_cells(chart: Any) -> Iterator[Cell]:
    """A column for each series, from the values that the chart keeps of its workbook."""
    series = chart.findall(".//{*}ser")
    if not series:
        return
    columns = [("", _points(series[0], "cat") or _points(series[0], "xVal"))]
    for one in series:
        name = clean_text(one.findtext("{*}tx//{*}v") or "")
        columns.append((name, _points(one, "val") or _points(one, "yVal")))
    indexes = sorted({index for _, points in columns for index in points})
    for column, (name, points) in enumerate(columns):
        yield Cell(0, column, name, header=True)
        for row, index in enumerate(indexes, 1):
            yield Cell(row, column, points.get(index, ""))


def _points(series: Any, role: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for point in series.iterfind(f"{{*}}{role}//{{*}}pt"):
        index = int(point.get("idx"))
        # Categories of several levels list the innermost first.
        points[index] = clean_text(f"{point.findtext('{*}v') or ''} {points.get(index, '')}")
    return points
