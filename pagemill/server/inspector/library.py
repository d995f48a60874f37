"""The protocol of a set of documents to inspect: an OUT, or the uploads of one browser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import pyarrow as pa

from pagemill.chunking.chunker import Chunk
from pagemill.document import Document
from pagemill.retrieval.filters import Filter
from pagemill.server.inspector.screens import Screen, screens_of
from pagemill.server.inspector.signs import SIGNS, signs_of
from pagemill.sources.source import Source

CATALOG = pa.schema(
    [(name, pa.string()) for name in ("doc_id", "relative_path", "status", "error_code", "error")]
    + [("page_count", pa.int32()), ("part_kind", pa.string()), ("parent_id", pa.string())]
    + [("batch_id", pa.int64()), ("metadata", pa.string())]
    # The counts and the source's state are null until they have been looked into.
    + [*SIGNS, ("source_state", pa.string())]
)

Row = dict[str, Any]


@dataclass(frozen=True)
class LibraryEntry:
    document: Document
    chunks: Sequence[Chunk]
    source: Source
    sha256: str | None

    @cached_property
    def screens(self) -> list[Screen]:
        return screens_of(self.document)


class Library(Protocol):
    """The documents that one request may see. Any other is a 404, as if it did not exist."""

    name: str
    takes_uploads: bool

    def catalog(self, filter: Filter) -> pa.Table:
        """Lists the documents, with the columns of CATALOG, in the order to show."""

    def relatives(self, doc_id: str) -> pa.Table:
        """Lists, as the catalog does, at least a document, its container and its children."""

    def open(self, doc_id: str) -> LibraryEntry: ...

    def search(self, query: str, filter: Filter, limit: int) -> list[Row]:
        """Returns rows of chunks with their `relative_path` and `citation`, best first."""

    def download(self, doc_id: str, format: str) -> bytes:
        """Encodes a document, with those inside it."""


def for_readers(reason: str) -> str:
    """Leaves out advice that names an environment variable, which no one can set in a browser."""
    return re.sub(r"[:;] set [A-Z]+_[A-Z_]+\b.*", "", reason, flags=re.S)


def catalog_row(doc_id: str, document: Document) -> Row:
    """The row of a document whose source the server keeps."""
    failure = document.failure
    return signs_of(document) | {
        "doc_id": doc_id,
        "relative_path": document.relative_path,
        "status": document.status,
        "error_code": failure.code if failure else None,
        "error": failure.message if failure else None,
        "page_count": len(document.pages),
        "part_kind": document.part_kind,
        "source_state": "same",
    }
