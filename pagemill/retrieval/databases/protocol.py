"""What a database must do to be an index. To add one, write a file and list it in `targets`."""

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
    """Kept with a collection from the moment that it is made."""

    out_id: str  # of the OUT that it follows
    embedding: EmbeddingRecord | None

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def decoded(cls, text: str | bytes | None) -> "Description":
        """A collection that another program made follows no OUT."""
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


class Ranker(Protocol):
    """Each gives the best of the chunks that have all of `tags`, best first."""

    def by_keyword(self, terms: Sequence[str], tags: Sequence[str], limit: int) -> list[Hit]: ...

    def by_vector(self, vector: list[float], tags: Sequence[str], limit: int) -> list[Hit]: ...


class Index(Ranker, Protocol):
    def description(self) -> Description | None:
        """None if there is no such collection."""

    def create(self, description: Description) -> None:
        """Makes the collection, or makes room for vectors in one that has none."""

    def try_writing(self, description: Description) -> None:
        """Raises if a sync would be refused. It leaves the database as it was."""

    def count(self) -> int: ...

    def stamps(self) -> Counter[str]:
        """How many chunks bear each."""

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        """`new` promises that none of them is there yet."""

    def delete(self, stamps: Sequence[str]) -> None: ...

    def finish(self) -> None:
        """Builds whichever of the database's own indexes are missing or behind."""

    def close(self) -> None: ...
