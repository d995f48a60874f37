"""The one document model: readers and models produce it, renderers and the chunker consume it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple, Self

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from pagemill.cues import Cues
from pagemill.errors import Failure

TEXT_LAYER = "text"  # the origin of text that was read from the file itself, by no model
BOX_DIGITS = 4  # a tenth of a point on an A4 page


class Box(NamedTuple):
    """Fractions of the page as displayed, from the top left."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def on_page(cls, corners: Iterable[float], width: float, height: float) -> Self:
        x0, y0, x1, y1 = corners
        fractions = (x0 / width, y0 / height, x1 / width, y1 / height)
        return cls(*[round(min(1.0, max(0.0, part)), BOX_DIGITS) for part in fractions])

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> Self:
        x0, y0, x1, y1 = zip(*boxes, strict=True)
        return cls(min(x0), min(y0), max(x1), max(y1))

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    def overlap(self, other: "Box") -> float:
        """The area that both cover."""
        width = min(self.x1, other.x1) - max(self.x0, other.x0)
        height = min(self.y1, other.y1) - max(self.y0, other.y0)
        return max(0.0, width) * max(0.0, height)

    def inside(self, frame: "Box") -> "Box":
        """From fractions of `frame` to fractions of the page that holds the frame."""
        xs = [frame.x0 + x * frame.width for x in (self.x0, self.x1)]
        ys = [frame.y0 + y * frame.height for y in (self.y0, self.y1)]
        return Box.on_page((xs[0], ys[0], xs[1], ys[1]), 1, 1)


WHOLE_PAGE = Box(0.0, 0.0, 1.0, 1.0)


class PageBox(Struct, frozen=True):
    page: int
    box: Box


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


class Span(Struct, frozen=True):
    """A stretch of a block's text that is a link, or LaTeX. Spans are in order and apart."""

    kind: Literal["link", "formula"]
    start: int  # in characters
    end: int
    target: str | None = None  # a link's, as the document gives it
    cell: int | None = None  # in a table, which of `cells` holds the text


class Block(Struct, frozen=True):
    kind: Kind
    text: str
    boxes: tuple[PageBox, ...]
    level: int | None = None  # from 1: a heading's rank, a list item's depth
    cells: tuple[Cell, ...] = ()
    origin: str = TEXT_LAYER
    confidence: float | None = None
    font_size: float | None = None  # points
    spans: tuple[Span, ...] = ()
    image: str | None = None  # a figure's kept file, from OUT: images/<SHA-256>.png
    hidden: bool = False  # the file holds it, but a person who opens it does not see it
    cues: Cues | UnsetType = UNSET  # unset once the document is assembled

    @property
    def in_body(self) -> bool:
        return bool(self.text) and self.kind not in FURNITURE

    @property
    def is_break(self) -> bool:
        """The title of a slide that has none: it ends the section before and names no new one."""
        return self.kind is Kind.HEADING and not self.text


class Reason(StrEnum):
    """Why a region's text could not be taken from the file."""

    SCAN = "scan"
    GARBLED = "garbled"
    OUTLINED = "outlined"
    PICTURE = "picture"
    TABLE = "table"
    FORMULA = "formula"
    CHART = "chart"
    SEAL = "seal"
    FORCED = "forced"
    UNPARSED = "unparsed"


class Outcome(StrEnum):
    READ = "read"
    EMPTY = "empty"
    FAILED = "failed"
    UNDECODABLE = "undecodable"
    SKIPPED = "skipped"


class Region(Struct, frozen=True):
    """Something sent to a model, or left unread."""

    page: int
    box: Box
    reason: Reason
    outcome: Outcome = Outcome.SKIPPED
    model: str | None = None
    attempts: int = 0
    error: str | None = None


class Page(Struct, frozen=True):
    number: int
    width: float  # points
    height: float


class Document(Struct, frozen=True):
    doc_id: str
    source_uri: str
    relative_path: str
    status: Literal["ok", "partial", "failed"]
    failure: Failure | None = None
    title: str | None = None
    pages: tuple[Page, ...] = ()
    blocks: tuple[Block, ...] = ()
    regions: tuple[Region, ...] = ()


def title_of(blocks: Sequence[Block]) -> str | None:
    """The highest heading of page 1."""
    headings = [b for b in blocks if b.kind is Kind.HEADING and b.boxes[0].page == 1]
    first = min(headings, key=lambda b: (-(b.font_size or 0), b.level or 0), default=None)
    return first.text if first else None


def titled(document: Document, *, hidden: bool) -> Document:
    """With a title that comes from a hidden block only if `hidden` is set."""
    if not any(block.hidden for block in document.blocks):
        return document
    return replace(document, title=title_of([b for b in document.blocks if hidden or not b.hidden]))


def shown(document: Document, *, hidden: bool, notes: bool) -> Document:
    """As chunks and renderings have it. A block that is left out is emptied, so that the others
    keep their positions."""
    blocks = [
        Block(Kind.PARAGRAPH, "", block.boxes)
        if (block.hidden and not hidden) or (block.kind in LABELS and not notes)
        else block
        for block in document.blocks
    ]
    return replace(titled(document, hidden=hidden), blocks=tuple(blocks))


def table_rows(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Cells by the row that they start in. A row that is wholly merged from above is empty."""
    rows: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda cell: (cell.row, cell.column)):
        rows += [[] for _ in range(cell.row + cell.row_span - len(rows))]
        rows[cell.row].append(cell)
    return rows


def table_block(cells: Iterable[Cell], place: PageBox) -> Block:
    """A table's text is a line for each row."""
    cells = tuple(cells)
    rows = [row for row in table_rows(cells) if any(cell.text for cell in row)]
    lines = [" | ".join(cell.text.replace("\n", " ") for cell in row).strip() for row in rows]
    return Block(Kind.TABLE, "\n".join(lines), (place,), cells=cells)


# Controls that are not white space, and lone surrogates, which no store or terminal takes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")


def has_right_to_left(text: str) -> bool:
    return _RIGHT_TO_LEFT.search(text) is not None


def clean_text(text: str) -> str:
    """Text as blocks hold it: composed, with single spaces and no empty lines."""
    text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
