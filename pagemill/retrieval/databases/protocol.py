"""The interface of a vector database. To add one, write a file and list it in `registry.py`."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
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
    "location",
)
# What the records of the first layout lack. `details` is JSON: a chunk's row without its text, and
# the `stamp`.
ADDED_FIELDS = ("location", "relative_path", "details")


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
    fields: dict[str, Any]  # FIELDS, ADDED_FIELDS and `stamp`, which names a document's version
    metadata: dict[str, Any]
    tags: list[str]
    terms: list[str]
    embedding: list[float] | None


class Hit(NamedTuple):
    chunk_id: str
    doc_id: str
    score: float


class Match(NamedTuple):
    """A record as an index returns it, which may be of an outdated version."""

    chunk_id: str
    stamp: str
    text: str
    details: str | None = None
    score: float = 0.0


class Selection(NamedTuple):
    """The records that have one of each set of `tags`, and one of `doc_ids` if there are any."""

    tags: Sequence[Sequence[str]] = ()
    doc_ids: Sequence[str] = ()
    chunks: int | None = None  # about how many they are; None if they are all


def doc_id_of(stamp: str) -> str:
    return stamp.partition("/")[0]


class Index(Protocol):
    is_exclusive: bool  # while it is open, nobody else can open it

    def description(self) -> Description | None:
        """Returns None if there is no such collection."""

    def create(self, description: Description) -> None:
        """Makes the collection, or adds vectors to one that has none."""

    def upgrade(self) -> None:
        """Makes room for ADDED_FIELDS in a collection that has none."""

    def refresh(self) -> None:
        """Catches up with what other connections have written."""

    def try_writing(self, description: Description) -> None:
        """Raises if a sync would be refused. It leaves the database as it was."""

    def count(self) -> int: ...

    def stamps(self, doc_ids: Sequence[str] = ()) -> Counter[str]:
        """Counts the chunks of these documents, or of all, by their stamp."""

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        """Writes the entries. `new` promises that none of them is there yet."""

    def delete(self, stamps: Sequence[str]) -> None: ...

    def finish(self, keep: timedelta) -> None:
        """Builds and compacts the database's own indexes. Old versions stay for `keep`."""

    def by_keyword(self, terms: Sequence[str], among: Selection, limit: int) -> list[Match]:
        """Ranks by BM25, best first."""

    def by_vector(self, vector: list[float], among: Selection, limit: int) -> list[Match]:
        """Ranks by the cosine, the dot product or the negated distance, best first."""

    def by_position(self, stamp: str, first: int, last: int) -> list[Match]:
        """Returns a version's chunks from `first` to `last`, in no order."""

    def close(self) -> None: ...
