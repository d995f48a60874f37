"""Reads a chart as its titles and a table of the values that it caches from its workbook."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from pagemill.document import Block, Cell, Kind, PageBox, clean_text, table_block
from pagemill.errors import Code, DocumentError
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.text import text_of
from pagemill.formats.ooxml.xml import (
    Element,
    attribute,
    child,
    children,
    content,
    descendant,
    flag,
    name_of,
    number,
)

EXCEL_DIGITS = 15  # beyond these, 4.4 is stored as 4.4000000000000004
DAY_ZERO = {False: datetime(1899, 12, 30), True: datetime(1904, 1, 1)}  # by `date1904`
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|General', re.I)  # in a number format

Points = dict[int, str]


class _Series(NamedTuple):
    categories: list[Points]  # a column for each level, the outermost first
    values: list[tuple[str, Points]]  # named columns


def read_chart(part: XmlPart, place: PageBox | None = None) -> list[Block]:
    boxes = (place,) if place else ()
    chart = child(part.root, "chart")
    dates = child(part.root, "date1904")
    day_zero = DAY_ZERO[dates is not None and flag(dates, "val", True)]
    series = [*_series(part.root, day_zero), *_extended_series(part.root, day_zero)]
    if series and not any(points for each in series for _, points in each.values):
        hint = f"open and save the {part.package.noun} in {part.package.application}"
        raise DocumentError(Code.DAMAGED, f"the chart {part.name} keeps no values; {hint}")
    blocks = [Block(Kind.CAPTION, _title(child(chart, "title"), part), boxes)]
    # Series that are plotted against the same categories share a table.
    for categories, group in groupby(series, key=lambda each: each.categories):
        columns = [("", level) for level in categories]
        columns += [column for each in group for column in each.values]
        blocks.append(table_block(_cells(columns), place))
    blocks += [Block(Kind.PARAGRAPH, text, boxes) for text in _labels(chart, part)]
    return [block for block in blocks if block.text]


def _title(title: Element | None, part: XmlPart) -> str:
    source = child(title, "tx")
    rich = text_of(child(source, "rich"), part, " ").text
    return rich or clean_text(content(descendant(source, "v")))


def _labels(chart: Element | None, part: XmlPart) -> Iterator[str]:
    """Yields axis titles and units, labels that were typed over, and text boxes on the chart."""
    plot = child(chart, "plotArea")
    for title in () if plot is None else plot.iter("{*}title", "{*}dispUnitsLbl", "{*}dLbl"):
        if descendant(title, "fld") is None:  # a field stands for a value that the table has
            yield _title(title, part)
    for drawing in part.related("chartUserShapes"):
        yield from (text_of(body, drawing).text for body in drawing.root.iter("{*}txBody"))


def _series(root: Element, day_zero: datetime) -> Iterator[_Series]:
    for series in root.iter("{*}ser"):
        if name_of(series.getparent()).startswith("filtered"):  # switched off in the chart
            continue
        data = {name_of(each): each for each in series}
        name = clean_text(" ".join(map(content, data["tx"].iter("{*}v")))) if "tx" in data else ""
        values = [(name, data.get("val", data.get("yVal")))]
        values += [(f"{name} size".strip(), data["bubbleSize"])] if "bubbleSize" in data else []
        yield _Series(
            _levels(data.get("cat", data.get("xVal")), day_zero),
            [(label, level) for label, each in values for level in _levels(each, day_zero) or [{}]],
        )


def _extended_series(root: Element, day_zero: datetime) -> Iterator[_Series]:
    """Yields the series of Office 2016 charts (waterfall, treemap), which store data apart."""
    sets = {attribute(data, "id"): data for data in children(child(root, "chartData"), "data")}
    for series in root.iter("{*}series"):
        if (data := sets.get(attribute(child(series, "dataId"), "val"))) is not None:
            name = clean_text(content(descendant(child(series, "tx"), "v")))
            levels = [(attribute(d, "type"), each) for d in data for each in _levels(d, day_zero)]
            categories = [level for type, level in levels if type == "cat"]
            yield _Series(categories, [(name, level) for type, level in levels if type != "cat"])


def _levels(data: Element | None, day_zero: datetime) -> list[Points]:
    if data is None:
        return []
    code = content(descendant(data, "formatCode"))
    levels = []
    for level in reversed(list(data.iter("{*}lvl")) or [data]):  # stored innermost first
        points = {}
        for point in level.iter("{*}pt"):
            text = clean_text(content(child(point, "v")) or content(point))
            if name_of(point.getparent()).startswith("num") or name_of(data) == "numDim":
                own = attribute(point, "formatCode") or attribute(level, "formatCode") or code
                text = _format_number(text, own, day_zero)
            points[int(number(point, "idx"))] = text
        levels += [points] if points else []
    return levels


def _format_number(text: str, code: str, day_zero: datetime) -> str:
    """Writes a number in full, unless its format makes it a date, a time or a percentage."""
    code = _LITERAL.sub("", code).lower()
    try:
        value = float(text)
        if re.search("[ydhsm]", code) and not re.search(r"(?<!s\.)(?<!0)[0#]", code):  # 0 km
            moment = day_zero + timedelta(seconds=round(value * 24 * 3600))
            has_time = re.search("[hs]", code)
            date = f"{moment:%Y-%m-%d}" if re.search("[yd]", code) or not has_time else ""
            return f"{date} {moment:%H:%M:%S}".strip() if has_time else date
    except (ValueError, OverflowError):
        return text
    return f"{value * 100:.{EXCEL_DIGITS}g}%" if "%" in code else f"{value:.{EXCEL_DIGITS}g}"


def _cells(columns: list[tuple[str, Points]]) -> Iterator[Cell]:
    indexes = sorted({index for _, points in columns for index in points})
    head = any(name for name, _ in columns)
    for column, (name, _) in enumerate(columns if head else ()):
        yield Cell(0, column, name, header=True)
    for row, index in enumerate(indexes, head):
        for column, (_, points) in enumerate(columns):
            yield Cell(row, column, points.get(index, ""))
