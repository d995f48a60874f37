"""The protocol of a set of documents to inspect: an OUT, or the uploads of one browser."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa
from msgspec import Struct

from pagemill.chunking.chunker import Chunk
from pagemill.document import Document
from pagemill.sources.source import Source

CATALOG = pa.schema(
    [(name, pa.string()) for name in ("doc_id", "relative_path", "status", "error_code", "error")]
    + [("page_count", pa.int32())]
)
HITS = 20


class LibraryEntry(NamedTuple):
    document: Document
    chunks: Sequence[Chunk]
    source: Source
    sha256: str | None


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

    def open(self, doc_id: str) -> LibraryEntry: ...

    def search(self, query: str, own: Sequence[str]) -> list[LibraryHit]: ...
