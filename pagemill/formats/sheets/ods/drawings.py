"""Reads the text boxes, pictures and charts of an OpenDocument spreadsheet."""

from collections.abc import Iterator
from functools import partial

from pagemill.document import Block, Cell, Kind, clean_text, table_block
from pagemill.formats.flow.items import Item, Picture
from pagemill.formats.ooxml.xml import Element, child, content, name_of
from pagemill.formats.pictures.content import ONLY_A_LINK, authored_alt_text, read_picture
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import Anchored, Sheet
from pagemill.formats.sheets.number_formats.format import signed_general
from pagemill.formats.sheets.ods.text import plain_text
from pagemill.formats.sheets.package import StreamingPackage, attributes

_SHAPES = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}*"


def read_shapes(
    holder: Element,
    sheet: Sheet,
    cell: tuple[int, int],
    package: StreamingPackage,
    options: ReadOptions,
) -> None:
    for shape in holder.iterchildren(_SHAPES):
        with sheet.isolating_damage():
            sheet.anchored.append(Anchored(*cell, list(_items(shape, package, options))))


def _items(shape: Element, package: StreamingPackage, options: ReadOptions) -> Iterator[Item]:
    yield from _paragraphs(shape)
    for inner in shape.iterchildren(_SHAPES):
        kind, name = name_of(inner), attributes(inner).get("href", "").removeprefix("./")
        if kind == "object" and (part := f"{name.rstrip('/')}/content.xml") in package:
            if (chart := child(package.xml(part), "body", "chart", "chart")) is not None:
                yield from _chart(chart)
                return  # what follows is a picture of it
        elif kind == "image":
            alts = (authored_alt_text(content(child(shape, own))) for own in ("desc", "title"))
            load = partial(read_picture, name, partial(package.read, name), options)
            yield Picture(
                load if name in package else lambda: ONLY_A_LINK, next(filter(None, alts), "")
            )
            return  # and any other is a copy in another format
        else:
            yield from _items(inner, package, options)


def _paragraphs(holder: Element, kind: Kind = Kind.PARAGRAPH) -> Iterator[Block]:
    yield from (Block(kind, line) for line in clean_text(plain_text(holder)).splitlines())


def _chart(chart: Element) -> Iterator[Block]:
    for title in chart.iterchildren("{*}title", "{*}subtitle"):
        yield from _paragraphs(title, Kind.CAPTION if name_of(title) == "title" else Kind.PARAGRAPH)
    cells = [
        Cell(y, x, _value(cell), header=name_of(row.getparent()) == "table-header-rows")
        for y, row in enumerate(chart.iter("{*}table-row"))
        for x, cell in enumerate(row)
    ]
    if (table := table_block(cells)).text:
        yield table
    for title in chart.iterfind("{*}plot-area/{*}axis/{*}title"):
        yield from _paragraphs(title)


def _value(cell: Element) -> str:
    if stored := attributes(cell).get("value"):
        return "" if stored == "NaN" else signed_general(float(stored))
    return clean_text(plain_text(cell))
