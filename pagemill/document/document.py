"""A whole document, with a record of each region that needed a model."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document.blocks import LABELS, Block, Kind
from pagemill.document.provenance import Box, Page, PartKind
from pagemill.errors import Failure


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
    """An area of a page that was sent to a model, or left unread."""

    page: int
    box: Box
    reason: Reason
    outcome: Outcome = Outcome.SKIPPED
    model: str | None = None
    attempts: int = 0
    error: str | None = None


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
    part_kind: PartKind | None = None  # none if it has no parts, as when it failed
    parent_id: str | None = None  # of the document that holds this one, such as an archive
    children: tuple["Document", ...] = ()  # only where a file is returned as one Document

    @property
    def has_content(self) -> bool:
        """Whether it has pages or text of its own, as an archive or a failure does not."""
        return bool(self.pages or self.blocks)


def as_tree(documents: Sequence[Document]) -> Document:
    """Returns the first document with the others, which descend from it, as its children."""
    by_parent = defaultdict(list)
    for document in documents[1:]:
        by_parent[document.parent_id].append(document)

    def nested(document: Document) -> Document:
        return replace(document, children=tuple(map(nested, by_parent[document.doc_id])))

    return nested(documents[0])


def title_of(blocks: Sequence[Block]) -> str | None:
    """Returns the text of the most prominent heading of page 1."""
    headings = [b for b in blocks if b.kind is Kind.HEADING and b.page == 1]
    first = min(headings, key=lambda b: (-(b.font_size or 0), b.level or 0), default=None)
    return first.text if first else None


def with_visible_title(document: Document, *, hidden: bool) -> Document:
    """Returns the document with a title that comes from a hidden block only if `hidden`."""
    visible = [block for block in document.blocks if not block.hidden]
    if len(visible) == len(document.blocks):
        return document
    titles = title_of(visible), title_of(document.blocks)
    is_declared = document.title and document.title not in titles  # as in front matter
    return document if is_declared else replace(document, title=titles[hidden])


def visible_content(document: Document, *, hidden: bool, notes: bool) -> Document:
    """Empties the blocks that chunks and renderings leave out, so that positions stay."""
    blocks = [
        Block(Kind.PARAGRAPH, "", block.boxes, cell_range=block.cell_range)
        if (block.hidden and not hidden) or (block.kind in LABELS and not notes)
        else block
        for block in document.blocks
    ]
    return replace(with_visible_title(document, hidden=hidden), blocks=tuple(blocks))
