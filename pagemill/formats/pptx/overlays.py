"""Moves the text of boxes that lie over a table's cells into those cells."""

from collections.abc import Iterator, Sequence

from pagemill.document import Block, Box, Kind, StyledText, table_block
from pagemill.formats.pptx.reading_order import SlideItem, leaves
from pagemill.layout.geometry import holds

ON_TABLE = 0.6  # of a box's area; a title or a note only grazes the table
IN_CELL = 0.5  # of a box's area, where the cell has text of its own
ROWS = 2.5  # times a cell's height; a taller box is a callout over the whole table


def with_boxes_in_cells(items: Sequence[SlideItem]) -> list[SlideItem]:
    tables = [item for item in leaves(items) if item.cells and _table_of(item)]
    added: dict[int, list[tuple[int, SlideItem]]] = {}
    for item in leaves(items) if tables else ():
        if _is_text(item):
            for table in reversed(tables):
                if (index := _cell_under(item.frame, table)) is not None:
                    added.setdefault(id(table), []).append((index, item))
                    break
    return list(_rebuilt(items, added)) if added else list(items)


def _table_of(item: SlideItem) -> Block | None:
    return next((each for each in item.content if isinstance(each, Block) and each.cells), None)


def _is_text(item: SlideItem) -> bool:
    kinds = (Kind.PARAGRAPH, Kind.LIST_ITEM)
    return all(isinstance(each, Block) and each.kind in kinds for each in item.content)


def _cell_under(box: Box, table: SlideItem) -> int | None:
    block = _table_of(table)
    if not block or table.frame.overlap(box) < ON_TABLE * box.area:
        return None
    for index, (cell, frame) in enumerate(zip(block.cells, table.cells, strict=False)):
        if holds(frame, box) and box.height < ROWS * frame.height:
            return index if not cell.text or frame.overlap(box) > IN_CELL * box.area else None
    return None


def _rebuilt(
    items: Sequence[SlideItem], added: dict[int, list[tuple[int, SlideItem]]]
) -> Iterator[SlideItem]:
    moved = {id(box) for boxes in added.values() for _, box in boxes}
    for item in items:
        if item.members:
            members = list(_rebuilt(item.members, added))
            yield from [item._replace(members=members)] if len(members) > 1 else members
        elif id(item) in added and (table := _table_of(item)):
            filled = _filled(table, added[id(item)])
            yield item._replace(content=[filled if e is table else e for e in item.content])
        elif id(item) not in moved:
            yield item


def _filled(table: Block, boxes: list[tuple[int, SlideItem]]) -> Block:
    cells = list(table.cells)
    for index, box in sorted(boxes, key=lambda each: (each[1].frame.y0, each[1].frame.x0)):
        texts = [each.styled for each in box.content if isinstance(each, Block)]
        cells[index] = cells[index].with_text(StyledText.join([cells[index].styled, *texts], "\n"))
    return table_block(cells, table.boxes[0])
