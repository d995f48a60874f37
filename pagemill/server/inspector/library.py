"""What the inspector looks into: an OUT, or the uploads of one browser."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa
from msgspec import Struct

from pagemill.chunking.chunks import Chunk
from pagemill.document import Document
from pagemill.sources.source import Source

CATALOG = pa.schema(
    [(name, pa.string()) for name in ("doc_id", "relative_path", "status", "error_code", "error")]
    + [("page_count", pa.int32())]
)
HITS = 20


class Opened(NamedTuple):
    document: Document
    chunks: Sequence[Chunk]
    source: Source
    sha256: str | None


class Found(Struct, frozen=True):
    doc_id: str
    name: str
    chunk: int  # its position
    page: int
    headings: Sequence[str]
    text: str


class Library(Protocol):
    """`own` are the ids of a browser's uploads: no one is shown another's."""

    name: str
    takes_uploads: bool

    def catalog(self, own: Sequence[str]) -> pa.Table:
        """With the columns of CATALOG, in the order to show."""

    def open(self, doc_id: str) -> Opened: ...

    def search(self, query: str, own: Sequence[str]) -> list[Found]: ...
