"""The records that pass from stage to stage."""

from typing import Self

from msgspec import Struct

from pagemill.chunking.chunker import Chunk
from pagemill.document import Document, PartKind
from pagemill.errors import Failure
from pagemill.formats.reader import PartContent
from pagemill.inference.engine import Call
from pagemill.sources.source import Source


class PartRange(Struct, frozen=True):
    """Consecutive parts of one document. A file that does not open is one empty range."""

    source: Source
    first: int = 1
    last: int = 0
    range_count: int = 1  # of the whole document
    sha256: str | None = None
    failure: Failure | None = None
    cached: tuple[str, int] | None = None  # the stored document and batch that has its blocks
    reader_version: str | None = None
    part_kind: PartKind = PartKind.PAGE
    # Of a listed file with members: the child documents planned with it, at any depth, and the
    # members that are no documents, by extension.
    descendants: int = 0
    ignored: dict[str, int] = {}

    @property
    def numbers(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def page_count(self) -> int:
        """The parts of a flowing text count as one page, which lies in its first range."""
        return int(1 in self.numbers) if self.part_kind is PartKind.FLOW else len(self.numbers)


class ParsedRange(Struct, frozen=True):
    """The content of a range's parts."""

    range: PartRange
    parser: str  # the name of the worker that parsed it
    parts: tuple[PartContent, ...] = ()
    failure: Failure | None = None  # of the whole document
    calls: tuple[Call, ...] = ()  # to the OCR model
    seconds: float = 0.0  # that parsing took


class Output(Struct, frozen=True):
    """An assembled document, and its chunks once it has been chunked."""

    range: PartRange  # any of its ranges, since each knows the file
    document: Document
    chunks: tuple[Chunk, ...] = ()
    reading_fingerprint: str | None = None  # of blocks that came from the cache

    @classmethod
    def failed(cls, source: Source, failure: Failure) -> Self:
        return cls(PartRange(source), failed_document(source, failure))


def failed_document(source: Source, failure: Failure) -> Document:
    names = source.doc_id, source.uri, source.relative_path
    return Document(*names, "failed", failure, parent_id=source.parent_id)
