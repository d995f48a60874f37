"""Joins a paragraph or a table with its continuation in the next column or on the next page."""

from collections.abc import Sequence

from msgspec.structs import replace

from pagemill.document import FURNITURE, Block, Cell, Kind, PageBox, table_block
from pagemill.layout.page.paragraphs import SAME_MEASURED_SIZE
from pagemill.layout.structure.continuation_notices import is_notice
from pagemill.layout.structure.page_edges import MARGIN, em_of
from pagemill.layout.text import ends_sentence, is_caseless, join_lines

LOW = 0.6  # of the page's height; a table that ends higher had space to go on
SAME_EDGE = 0.08  # of the page's width, between a table's widths on two pages
SAME_SIZE = 0.06  # of the size of the type
FLOATS = 3  # tables, figures and captions that may interrupt a sentence
SIDEBAR = 24  # blocks that may stand beside a paragraph
NEXT_LINE = 1.25  # ems from a line to the next, double spacing included
FLUSH = 0.01  # of the page's width
NARROWER = 0.75  # of a paragraph's width, where it runs beside a picture
TITLE_REACH = 500  # blocks; how far back the title may be that a notice repeats
HEADER_CHARACTERS = 80  # longer text in a margin is the body's

_ASIDES = FURNITURE | {Kind.FOOTNOTE, Kind.COMMENT}
_FLOATS = (Kind.TABLE, Kind.FIGURE, Kind.CAPTION)


def join_continued(blocks: Sequence[Block]) -> list[Block]:
    """Joins continued blocks. What lay between the two parts follows the whole."""
    joined: list[Block] = []
    flow: list[int] = []  # the places of the blocks that are no asides
    for block in blocks:
        if block.kind not in _ASIDES and block.text and not block.hidden:
            if block.cues and (_join_below(joined, flow, block) or _join(joined, flow, block)):
                continue
            flow.append(len(joined))
        joined.append(block)
    return joined


def _join(joined: list[Block], flow: list[int], block: Block) -> bool:
    for skipped, place in enumerate(reversed(flow[-FLOATS - 1 :])):
        above = joined[place]
        if above.cues and above.origin == block.origin:
            if above.kind is block.kind is Kind.TABLE:
                whole = _joined_table(above, block)
                joined[place] = whole or above
                return whole is not None
            if _goes_on(above, block, interrupted=skipped > 0):
                joined[place] = _joined_paragraph(above, block)
                return True
        earlier = (joined[n] for n in reversed(range(max(0, place - TITLE_REACH), place)))
        if not (is_notice(above.text, earlier) if block.kind is Kind.TABLE else _floats(above)):
            break
    return False


def _join_below(joined: list[Block], flow: list[int], block: Block) -> bool:
    """Joins the parts of a paragraph that narrows or widens around a picture or a sidebar."""
    if block.kind is not Kind.PARAGRAPH:
        return False
    start, em = block.boxes[0], em_of(block)
    for place in reversed(flow[-SIDEBAR:]):
        above = joined[place]
        if not above.boxes or above.boxes[-1].page != start.page:
            break
        gap = start.box.y0 - above.boxes[-1].box.y1
        if -em / 4 < gap < NEXT_LINE * em and _goes_on_below(above, block, gap / em):
            joined[place] = _joined_paragraph(above, block)
            flow.append(place)
            return True
    return False


def _goes_on_below(above: Block, below: Block, gap: float) -> bool:
    if not (above.cues and below.cues and above.kind in (Kind.PARAGRAPH, Kind.LIST_ITEM)):
        return False
    end, start = above.boxes[-1].box, below.boxes[0].box
    if not (above.cues.open_end and _is_alike(above, below)):
        return False
    left, right = abs(start.x0 - end.x0) < FLUSH, abs(start.x1 - end.x1) < FLUSH
    if not (left or right) or ends_sentence(above.text) or above.cues.bold != below.cues.bold:
        return False
    narrow, wide = sorted((end.width, start.width))
    wraps = below.cues.lines > 1 and narrow < NARROWER * wide and gap < NEXT_LINE / 2
    return not below.cues.model_task and (wraps or below.text[0].islower())


def _is_alike(above: Block, below: Block) -> bool:
    size = above.font_size or 0
    tolerance = SAME_MEASURED_SIZE if above.cues and above.cues.measured else SAME_SIZE
    return above.origin == below.origin and abs(size - (below.font_size or 0)) <= tolerance * size


def _joined_paragraph(above: Block, below: Block) -> Block:
    assert above.cues and below.cues
    text = join_lines([above.styled, below.styled])
    cues = replace(above.cues, open_end=below.cues.open_end)
    boxes, start = above.boxes + below.boxes, len(text.text) - len(below.text.rstrip())
    starts = (*(above.box_starts or [0]), start)
    known = starts if len(starts) == len(boxes) else ()
    return replace(above.with_text(text), boxes=boxes, box_starts=known, cues=cues)


def _floats(block: Block) -> bool:
    """Whether a block may interrupt a sentence: a table, a figure or an undetected header."""
    box = block.boxes[0].box
    in_margin = box.y1 < MARGIN or box.y0 > 1 - MARGIN
    return block.kind in _FLOATS or (in_margin and len(block.text) < HEADER_CHARACTERS)


def _goes_on(above: Block, below: Block, *, interrupted: bool) -> bool:
    assert above.cues and below.cues
    if above.kind not in (Kind.PARAGRAPH, Kind.LIST_ITEM) or below.kind is not Kind.PARAGRAPH:
        return False
    end, start = above.boxes[-1], below.boxes[0]
    next_column = (
        start.page == end.page
        and start.box.y0 < end.box.y1
        and (start.box.x0 > end.box.x1 or start.box.x1 < end.box.x0)
    )
    if not (next_column or start.page == end.page + 1) or below.cues.model_task:
        return False
    if ends_sentence(above.text) or not _is_alike(above, below):
        return False
    if below.text[0].islower():
        return above.cues.open_end or above.cues.lines > 1 or above.text[-1] == "-"
    plain = above.cues.open_end and not (interrupted or below.cues.indented or below.cues.centred)
    running = ends_sentence(below.text) or below.cues.lines > 1
    wrapped = above.cues.lines > 1 or is_caseless(below.text)
    return plain and running and wrapped and above.cues.bold == below.cues.bold


def _joined_table(above: Block, below: Block) -> Block | None:
    assert above.cues and below.cues
    end, start = above.boxes[-1], below.boxes[0]
    if start.page != end.page + 1 or _width(above.cells) != _width(below.cells):
        return None
    if end.box.y1 < LOW or abs(end.box.width - start.box.width) > SAME_EDGE:
        return None
    header, repeat = _header(above.cells), _header(below.cells)
    rest = [cell for cell in below.cells if not cell.header]
    if repeat and repeat != header:
        # Any first row that is ruled off passes for a header, but only the real one is bold.
        if below.cues.bold or (header and not above.cues.bold):
            return None
        rest = [replace(cell, header=False) for cell in below.cells]
    first = min((cell.row for cell in rest), default=None)
    upper = above.row_boxes if len(above.boxes) > 1 else _row_boxes(above)
    lower = () if first is None else _row_boxes(below)[first:]
    shift = len(upper) - (first or 0)
    cells = (*above.cells, *(replace(cell, row=cell.row + shift) for cell in rest))
    text = f"{above.text}\n\n{table_block(rest, start).text}".rstrip()
    boxes = above.boxes + below.boxes
    return replace(above, text=text, cells=cells, boxes=boxes, row_boxes=upper + lower)


def _row_boxes(table: Block) -> tuple[PageBox, ...]:
    """A row whose own box is not known has its table's."""
    return table.located_rows or table.boxes[-1:] * max(c.row + c.row_span for c in table.cells)


def _width(cells: Sequence[Cell]) -> int:
    return max(cell.column + cell.column_span for cell in cells)


def _header(cells: Sequence[Cell]) -> list[str]:
    return ["".join(cell.text.split()) for cell in cells if cell.header and cell.text]
