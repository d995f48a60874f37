"""Moves the text of boxes that lie over a table's cells into those cells."""

from collections.abc import Iterator, Sequence
from math import ceil

from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, StyledText, table_block
from pagemill.formats.ooxml.xml import Element, attribute, child
from pagemill.formats.pptx.reading_order import SlideItem, leaves
from pagemill.formats.reader import OcrRegion
from pagemill.layout.geometry import holds

ON_TABLE = 0.6  # of a box's area; a title or a note only grazes the table
IN_CELL = 0.5  # of a box's area, where the cell has text of its own
ROWS = 2.5  # times a cell's height; a taller box is a callout over the whole table
LETTER, LINE = 0.5, 1.2  # ems
INSETS = (14.4, 7.2)  # points across and down that a box leaves around its text

_SHARE_BEFORE = {"ctr": 0.5, "r": 1.0, "b": 1.0}  # of the spare room, by alignment or anchor

_Placed = tuple[int, SlideItem, Sequence[Block | OcrRegion]]  # a cell, a box, and its text there


def text_frame(
    shape: Element, frame: Box, content: Sequence[Block | OcrRegion], size: float
) -> Box | None:
    """Estimates where a shape's text stands, since a box is often drawn far larger than it."""
    texts = [each.text for each in content if isinstance(each, Block)]
    if not (size and texts and frame.area):
        return None
    widths = [LETTER * size * len(line) + INSETS[0] for text in texts for line in text.split("\n")]
    lines = sum(ceil(width / frame.width) for width in widths)
    width, height = (
        min(frame.width, max(widths)),
        min(frame.height, LINE * size * lines + INSETS[1]),
    )
    body = child(shape, "txBody")
    x = _SHARE_BEFORE.get(attribute(child(body, "p", "pPr"), "algn"), 0) * (frame.width - width)
    y = _SHARE_BEFORE.get(attribute(child(body, "bodyPr"), "anchor"), 0) * (frame.height - height)
    return Box(frame.x0 + x, frame.y0 + y, frame.x0 + x + width, frame.y0 + y + height)


def with_boxes_in_cells(items: Sequence[SlideItem]) -> list[SlideItem]:
    tables = [item for item in leaves(items) if item.cells and _table_of(item)]
    added: dict[int, list[_Placed]] = {}
    for item in leaves(items) if tables else ():
        if _is_text(item):
            for table in reversed(tables):
                if placed := _placed(item, table):
                    added.setdefault(id(table), []).extend(placed)
                    break
    return list(_rebuilt(items, added)) if added else list(items)


def _table_of(item: SlideItem) -> Block | None:
    return next((each for each in item.content if isinstance(each, Block) and each.cells), None)


def _is_text(item: SlideItem) -> bool:
    kinds = (Kind.PARAGRAPH, Kind.LIST_ITEM)
    return all(isinstance(each, Block) and each.kind in kinds for each in item.content)


def _placed(item: SlideItem, table: SlideItem) -> list[_Placed]:
    """A box down a column of empty cells may have a paragraph for each."""
    block, box = _table_of(table), item.frame
    empty = [
        (index, frame)
        for index, (cell, frame) in enumerate(
            zip(block.cells if block else (), table.cells, strict=False)
        )
        if not cell.text
        and box.y0 < (frame.y0 + frame.y1) / 2 < box.y1
        and frame.x0 < (box.x0 + box.x1) / 2 < frame.x1
    ]
    if len(empty) == len(item.content) > 1:
        return [(index, item, [own]) for (index, _), own in zip(empty, item.content, strict=True)]
    index = _cell_under(item.text_frame or box, table)
    # Only an empty cell takes the text of a box that is larger than it.
    if index is None or (block and block.cells[index].text):
        index = _cell_under(box, table)
    return [] if index is None else [(index, item, item.content)]


def _cell_under(box: Box, table: SlideItem) -> int | None:
    block = _table_of(table)
    if not block or table.frame.overlap(box) < ON_TABLE * box.area:
        return None
    for index, (cell, frame) in enumerate(zip(block.cells, table.cells, strict=False)):
        if holds(frame, box) and box.height < ROWS * frame.height:
            return index if not cell.text or frame.overlap(box) > IN_CELL * box.area else None
    return None


def _rebuilt(items: Sequence[SlideItem], added: dict[int, list[_Placed]]) -> Iterator[SlideItem]:
    moved = {id(box) for boxes in added.values() for _, box, _ in boxes}
    for item in items:
        if item.members:
            members = list(_rebuilt(item.members, added))
            yield from [item._replace(members=members)] if len(members) > 1 else members
        elif id(item) in added and (table := _table_of(item)):
            filled = _filled(table, added[id(item)])
            yield item._replace(content=[filled if e is table else e for e in item.content])
        elif id(item) not in moved:
            yield item


def _filled(table: Block, boxes: list[_Placed]) -> Block:
    cells = list(table.cells)
    for index, _, content in sorted(boxes, key=lambda each: (each[1].frame.y0, each[1].frame.x0)):
        texts = [each.styled for each in content if isinstance(each, Block)]
        cells[index] = cells[index].with_text(StyledText.join([cells[index].styled, *texts], "\n"))
    return replace(table_block(cells, table.boxes[0]), row_boxes=table.row_boxes)
