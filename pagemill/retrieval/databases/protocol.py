"""The interface of a vector database. To add one, write a file and list it in `registry.py`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import Struct

from pagemill.inference.embedding.record import EmbeddingRecord

# The columns of `chunks` that an index holds beside `metadata` and `embedding`.
FIELDS = (
    "chunk_id",
    "doc_id",
    "position",
    "source_uri",
    "page_start",
    "page_end",
    "headings",
    "text",
)


class Description(Struct, frozen=True):
    """Which OUT and embedding model a collection is for. It is stored with the collection."""

    out_id: str  # of the OUT that it follows
    embedding: EmbeddingRecord | None

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def decoded(cls, text: str | bytes | None) -> "Description":
        """Parses a description. Another program's collection gets an empty `out_id`."""
        try:
            return msgspec.json.decode(text or "", type=cls)
        except msgspec.DecodeError:
            return cls("", None)


class IndexEntry(NamedTuple):
    fields: dict[str, Any]  # FIELDS, and `stamp`, which names one version of one document
    metadata: dict[str, Any]
    tags: list[str]
    terms: list[str]
    embedding: list[float] | None


class Hit(NamedTuple):
    chunk_id: str
    doc_id: str
    score: float


class Ranker(Protocol):
    """Ranks the chunks that have one of `stamps`, best first."""

    def by_keyword(
        self, terms: Sequence[str], stamps: Sequence[str] | None, limit: int
    ) -> list[Hit]: ...

    def by_vector(
        self, vector: list[float], stamps: Sequence[str] | None, limit: int
    ) -> list[Hit]: ...


class Index(Ranker, Protocol):
    def description(self) -> Description | None:
        """Returns None if there is no such collection."""

    def create(self, description: Description) -> None:
        """Makes the collection, or adds vectors to one that has none."""

    def try_writing(self, description: Description) -> None:
        """Raises if a sync would be refused. It leaves the database as it was."""

    def count(self) -> int: ...

    def stamps(self) -> Counter[str]:
        """Counts the chunks by their stamp."""

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        """Writes the entries. `new` promises that none of them is there yet."""

    def delete(self, stamps: Sequence[str]) -> None: ...

    def finish(self) -> None:
        """Builds whichever of the database's own indexes are missing or behind."""

    def close(self) -> None: ...
