"""Blocks: the paragraphs, headings, tables and figures that a document is made of."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import pairwise
from typing import Self

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from pagemill.document.inline import Run, Span, text_and_spans, with_struck_marks
from pagemill.document.layout_cues import Cues
from pagemill.document.provenance import CellRange, PageBox
from pagemill.document.styled_text import StyledText

TEXT_LAYER = "text"  # the origin of text that was read from the file itself, by no model
CELL_GAP = " | "  # in a table's text


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    TABLE = "table"
    FIGURE = "figure"
    NOTE = "note"
    COMMENT = "comment"
    CAPTION = "caption"
    FOOTNOTE = "footnote"
    CODE = "code"
    FORMULA = "formula"
    PAGE_HEADER = "page_header"
    PAGE_FOOTER = "page_footer"
    PAGE_NUMBER = "page_number"
    WATERMARK = "watermark"


# Kept in `blocks`, but in no chunk and in neither Markdown nor HTML.
FURNITURE = frozenset({Kind.PAGE_HEADER, Kind.PAGE_FOOTER, Kind.PAGE_NUMBER, Kind.WATERMARK})
# What tells these from the text of the page itself, in chunks and in every rendered format.
LABELS = {Kind.NOTE: "Notes:", Kind.COMMENT: "Comment:"}


class Cell(Struct, frozen=True):
    row: int
    column: int
    text: str
    row_span: int = 1
    column_span: int = 1
    header: bool = False
    runs: tuple[Run, ...] | UnsetType = UNSET  # as a block's

    @property
    def styled(self) -> StyledText:
        return StyledText(self.text, self.runs or ())

    def with_text(self, text: StyledText) -> Self:
        return replace(self, text=text.text, runs=text.runs or UNSET)


class Block(Struct, frozen=True):
    kind: Kind
    text: str
    boxes: tuple[PageBox, ...] = ()  # none in a sheet or in a text that has no pages
    level: int | None = None  # from 1: a heading's rank, a list item's depth
    cells: tuple[Cell, ...] = ()  # none in the later blocks of a long sheet: see `text_rows`
    origin: str = TEXT_LAYER
    confidence: float | None = None
    font_size: float | None = None  # points
    spans: tuple[Span, ...] = ()
    image: str | None = None  # a figure's kept file, from OUT: images/<SHA-256>.png
    hidden: bool = False  # the file holds it, but a person who opens it does not see it
    cell_range: CellRange | None = None  # in a sheet
    box_starts: tuple[int, ...] = ()  # where the text of each box begins, in a joined paragraph
    row_boxes: tuple[PageBox, ...] = ()  # of each row of a table, if they are known
    cues: Cues | UnsetType = UNSET  # unset once the document is assembled
    # They spell `text` if any of it is styled, until assembly turns them into `spans`. Until then,
    # edit `styled` and pass it to `with_text`, which keeps the two in step.
    runs: tuple[Run, ...] | UnsetType = UNSET

    @property
    def styled(self) -> StyledText:
        return StyledText(self.text, self.runs or ())

    def with_text(self, text: StyledText) -> Self:
        return replace(self, text=text.text, runs=text.runs or UNSET)

    def moved(self, move: Callable[[PageBox], PageBox]) -> Self:
        boxes, row_boxes = tuple(map(move, self.boxes)), tuple(map(move, self.row_boxes))
        return replace(self, boxes=boxes, row_boxes=row_boxes)

    @property
    def located_rows(self) -> tuple[PageBox, ...]:
        """`row_boxes`, unless the table has since been given other boxes or rows."""
        if not (self.row_boxes and self.cells):
            return ()
        has_all = len(self.row_boxes) == max(cell.row + cell.row_span for cell in self.cells)
        pages = {place.page: place.box for place in self.boxes}
        lie_inside = all(
            row.page in pages and 2 * row.box.overlap(pages[row.page]) >= row.box.area
            for row in self.row_boxes
        )
        return self.row_boxes if has_all and lie_inside else ()

    def assembled(self) -> Self:
        """Returns the block as it is stored: with spans in place of runs, and without cues."""
        spans = list(_spans(self))
        cells = list(self.cells)
        for index, cell in enumerate(cells):
            if cell.runs:
                spans += _spans(cell, index)
                cells[index] = replace(cell, runs=UNSET)
        return replace(
            self,
            cells=tuple(cells),
            spans=(*self.spans, *spans),
            row_boxes=self.located_rows,
            cues=UNSET,
            runs=UNSET,
        )

    @property
    def page(self) -> int:
        """The page, slide or sheet that it begins on, and 1 in a text that has none."""
        if self.boxes:
            return self.boxes[0].page
        return self.cell_range.sheet if self.cell_range else 1

    @property
    def last_page(self) -> int:
        return self.boxes[-1].page if self.boxes else self.page

    @property
    def in_body(self) -> bool:
        return bool(self.text) and self.kind not in FURNITURE

    @property
    def marked_text(self) -> str:
        """The text of a block that is no table as chunks hold it, with `~~` around struck text."""
        return with_struck_marks(self.text, self.spans)

    @property
    def text_rows(self) -> list[list[str]]:
        """The rows of a sheet's table that has no `cells`, after one with its columns' names.

        A cell takes twenty times the memory of its text, which a million rows cannot afford.
        """
        has_rows = self.kind is Kind.TABLE and self.cell_range and not self.cells
        return [line.split(CELL_GAP) for line in self.text.split("\n")] if has_rows else []

    @property
    def is_break(self) -> bool:
        """Whether this is an untitled slide's empty heading, which only ends a section."""
        return self.kind is Kind.HEADING and not self.text


def _spans(holder: Block | Cell, cell: int | None = None) -> tuple[Span, ...]:
    if not holder.runs:
        return ()
    first = holder.runs[0]
    if first.text == holder.text == holder.text.strip() and not first.link:  # as in most cells
        return tuple(
            [Span(style, 0, len(first.text), None, cell) for style in sorted(first.styles)]
        )
    text, spans = text_and_spans(holder.runs, cell)
    assert text == holder.text, "a pass changed a text and not its runs"
    return spans


def table_rows(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Groups cells by the row that they start in. A row wholly merged from above is empty."""
    rows: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda cell: (cell.row, cell.column)):
        rows += [[] for _ in range(cell.row + cell.row_span - len(rows))]
        rows[cell.row].append(cell)
    return rows


def column_names(header: Iterable[Cell], width: int) -> list[str]:
    """Names each column by all the header cells above it, as in `2026 Q1`."""
    names: list[dict[int, str]] = [{} for _ in range(width)]  # by row
    merged = set()  # rows
    for cell in header:
        merged |= {cell.row} if cell.column_span > 1 else set()
        for own in names[cell.column : cell.column + cell.column_span] if cell.text else ():
            own[cell.row] = cell.text.replace("\n", " ")
    # In CSV, the name of a group stands over its first column alone. Groups repeat their columns.
    lowest = Counter(own[max(own)] for own in names if own)
    for left, own in pairwise(names):
        if own and lowest[own[max(own)]] > 1 and max(own) in left:
            own |= {row: text for row, text in left.items() if row < min(own) and row not in merged}
    return [" ".join(own[row] for row in sorted(own)) for own in names]


def table_block(cells: Iterable[Cell], place: PageBox | CellRange | None = None) -> Block:
    """Makes a table, whose text is a line for each row."""
    cells = tuple(cells)
    rows = [row for row in table_rows(cells) if any(cell.text for cell in row)]
    lines = [CELL_GAP.join(cell.text.replace("\n", " ") for cell in row).strip() for row in rows]
    boxes, cell_range = ((place,), None) if isinstance(place, PageBox) else ((), place)
    return Block(Kind.TABLE, "\n".join(lines), boxes, cells=cells, cell_range=cell_range)
