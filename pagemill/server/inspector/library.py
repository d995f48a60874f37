"""The protocol of a set of documents to inspect: an OUT, or the uploads of one browser."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import pyarrow as pa
from msgspec import Struct

from pagemill.chunking.chunker import Chunk
from pagemill.document import Document
from pagemill.server.inspector.screens import Screen, screens_of
from pagemill.sources.source import Source

CATALOG = pa.schema(
    [(name, pa.string()) for name in ("doc_id", "relative_path", "status", "error_code", "error")]
    + [("page_count", pa.int32()), ("part_kind", pa.string()), ("parent_id", pa.string())]
)
HITS = 20


@dataclass(frozen=True)
class LibraryEntry:
    document: Document
    chunks: Sequence[Chunk]
    source: Source
    sha256: str | None

    @cached_property
    def screens(self) -> list[Screen]:
        return screens_of(self.document)


class LibraryHit(Struct, frozen=True):
    doc_id: str
    name: str
    chunk: int  # its position
    location: str
    headings: Sequence[str]
    text: str


class Library(Protocol):
    """Documents to inspect. `own` are the ids of a browser's uploads: it sees no others."""

    name: str
    takes_uploads: bool

    def catalog(self, own: Sequence[str]) -> pa.Table:
        """Lists the documents, with the columns of CATALOG, in the order to show."""

    def relatives(self, doc_id: str) -> pa.Table:
        """Lists, as the catalog does, at least a document, its container and its children."""

    def open(self, doc_id: str) -> LibraryEntry: ...

    def search(self, query: str, own: Sequence[str]) -> list[LibraryHit]: ...
