"""Works out the lists, table grids and hidden stretches that Markdown and HTML both write."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from pagemill.document import Block, Cell, Document, Kind, Span, table_rows
from pagemill.layout.text import DEEPEST_HEADING

HIDDEN_START, HIDDEN_END = "<details>\n<summary>Hidden</summary>", "</details>"
_NUMBER = re.compile(r"([0-9]{1,9})([.)]) +(?=\S)")  # CommonMark takes nine digits at most


class ListItem(NamedTuple):
    block: Block
    depth: int  # from 1, and never more than one deeper than the item before
    number: str  # empty for a bullet
    delimiter: str
    start: int  # of the text after the number


def sections(
    document: Document,
    write_block: Callable[[Block, Document], str],
    write_list: Callable[[Iterable[ListItem]], Iterable[str]],
) -> Iterator[str]:
    """Yields each list and each other block as text. A hidden stretch ends with its page."""
    rendered = _rendered_blocks(document.blocks)
    for hidden, blocks in groupby(rendered, key=lambda block: block.hidden and block.page):
        if hidden:
            yield HIDDEN_START
        for is_list, run in groupby(blocks, key=lambda block: block.kind is Kind.LIST_ITEM):
            if is_list:
                yield "\n".join(write_list(_list_items(run)))
            else:
                yield from (write_block(block, document) for block in run)
        if hidden:
            yield HIDDEN_END


def _rendered_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """A break only stands between two things: at the top, `---` would open front matter."""
    pending, started = None, False
    for block in blocks:
        if block.is_break:
            pending = block if started else None
        elif block.in_body or (block.image and block.kind is Kind.FIGURE):
            if pending and pending.page == block.page:
                yield pending
            yield block
            pending, started = None, True


def _list_items(blocks: Iterable[Block]) -> Iterator[ListItem]:
    open_levels: list[int] = []
    for block in blocks:
        level = block.level or 1
        open_levels = [above for above in open_levels if above < level] + [level]
        if number := _NUMBER.match(block.text):
            yield ListItem(block, len(open_levels), number[1], number[2], number.end())
        else:
            yield ListItem(block, len(open_levels), "", "", 0)


def heading_level(block: Block) -> int:
    return min(block.level or 1, DEEPEST_HEADING)


def image_url(image: str, document: Document) -> str:
    """Returns an image's URL from the rendered file, which lies as deep as its source did."""
    return "../" * document.relative_path.count("/") + quote(image)


class Grid(NamedTuple):
    rows: list[list[Cell]]  # with an empty cell wherever the table has none
    head: int  # rows
    spans: dict[Cell, list[Span]]


def grid_of(table: Block) -> Grid:
    spans = defaultdict(list)
    for span in table.spans:
        spans[table.cells[span.cell or 0]].append(span)
    given = table_rows(table.cells)
    head = _head_rows(given)
    covered = {
        (cell.row + down, cell.column + across)
        for cell in table.cells
        for down in range(cell.row_span)
        for across in range(cell.column_span)
    }
    columns = range(max((column + 1 for _, column in covered), default=0))
    gaps = [
        Cell(row, column, "", header=row < head)
        for row in range(len(given))
        for column in columns
        if (row, column) not in covered
    ]
    return Grid(table_rows([*table.cells, *gaps]), head, spans)


def _head_rows(rows: list[list[Cell]]) -> int:
    """Counts the leading rows of header cells, so far as no cell reaches down out of them."""
    head = reach = 0
    for count, row in enumerate(rows, 1):
        if any(cell.text and not cell.header for cell in row):
            break
        if count > reach and not any(cell.header for cell in row):
            break
        reach = max([reach, *(cell.row + cell.row_span for cell in row)])
        if reach <= count:
            head = count
    return head
