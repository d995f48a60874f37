"""Qdrant: `qdrant://HOST:PORT/COLLECTION`, or `qdrant:///FOLDER/COLLECTION` with no server."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from qdrant_client import QdrantClient, models

from pagemill.errors import UsageError
from pagemill.indexes.index import Description, Entry, Hit
from pagemill.indexes.terms import weights
from pagemill.store.tables import Store

KEY_VARIABLE = "QDRANT_API_KEY"
POINTS_AT_ONCE = 200  # a server takes 32 MB a request
STAMPS_AT_ONCE = 10_000
REQUEST_SECONDS = 120
_URL = re.compile(r"qdrant(?:\+https)?://(?:[^/@?#]+|(/.+))/([\w.-]+)/?")
_DISTANCES = {
    "cosine": models.Distance.COSINE,
    "dot": models.Distance.DOT,
    "euclidean": models.Distance.EUCLID,
}


class QdrantIndex:
    def __init__(self, target: str) -> None:
        self._folder, self._name = check(target)
        if self._folder:
            self._client = QdrantClient(path=self._folder)
        else:
            parts = urlsplit(target)
            self._client = QdrantClient(
                url=f"{'https' if parts.scheme.endswith('https') else 'http'}://{parts.netloc}",
                api_key=os.environ.get(KEY_VARIABLE),
                timeout=REQUEST_SECONDS,
                check_compatibility=False,
            )

    def description(self) -> Description | None:
        if not self._client.collection_exists(self._name):
            return None
        metadata = self._client.get_collection(self._name).config.metadata
        return Description.decoded((metadata or {}).get("pagemill"))

    def create(self, description: Description) -> None:
        vectors = {}
        if record := description.embedding:
            distance = _DISTANCES[record.metric]
            vectors["embedding"] = models.VectorParams(size=record.dimension, distance=distance)
        if self._client.collection_exists(self._name):  # its kinds of vector are fixed
            self._client.delete_collection(self._name)
        self._client.create_collection(
            self._name,
            vectors_config=vectors,
            sparse_vectors_config={
                "terms": models.SparseVectorParams(modifier=models.Modifier.IDF)
            },
            metadata={"pagemill": description.encoded()},
        )
        self.finish()  # before the points, so that their graph is built for these filters

    def count(self) -> int:
        return self._client.count(self._name).count

    def stamps(self) -> Counter[str]:
        stamps: Counter[str] = Counter()
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._name, limit=STAMPS_AT_ONCE, offset=offset, with_payload=["stamp"]
            )
            stamps.update(p.payload["stamp"] for p in points if p.payload and "stamp" in p.payload)
            if offset is None:
                return stamps

    def upsert(self, entries: Sequence[Entry], *, new: bool) -> None:
        for start in range(0, len(entries), POINTS_AT_ONCE):
            points = [_point(entry) for entry in entries[start : start + POINTS_AT_ONCE]]
            self._client.upsert(self._name, points)

    def delete(self, stamps: Sequence[str]) -> None:
        stamped = models.FieldCondition(key="stamp", match=models.MatchAny(any=list(stamps)))
        self._client.delete(self._name, models.Filter(must=[stamped]))

    def finish(self) -> None:
        if not self._folder:  # with no server there are no indexes
            indexed = self._client.get_collection(self._name).payload_schema
            for field in {"stamp", "tags", "doc_id"} - indexed.keys():
                self._client.create_payload_index(
                    self._name, field, models.PayloadSchemaType.KEYWORD
                )

    def by_keyword(self, terms: Sequence[str], tags: Sequence[str], limit: int) -> list[Hit]:
        return self._hits(_sparse(dict.fromkeys(terms, 1.0)), "terms", tags, limit)

    def by_vector(self, vector: list[float], tags: Sequence[str], limit: int) -> list[Hit]:
        return self._hits(vector, "embedding", tags, limit)

    def close(self) -> None:
        self._client.close()

    def _hits(self, query: Any, using: str, tags: Sequence[str], limit: int) -> list[Hit]:
        tagged = [models.FieldCondition(key="tags", match=models.MatchValue(value=t)) for t in tags]
        found = self._client.query_points(
            self._name,
            query,
            using,
            query_filter=models.Filter(must=[*tagged]),
            limit=limit,
            with_payload=["doc_id"],
        )
        return [Hit(str(p.id), (p.payload or {}).get("doc_id", "")) for p in found.points]


def check(target: str) -> tuple[str | None, str]:
    if not (found := _URL.fullmatch(target)):
        raise UsageError(
            "give a Qdrant index as qdrant://HOST:6333/COLLECTION, qdrant+https://… or "
            f"qdrant:///FOLDER/COLLECTION, and its key in {KEY_VARIABLE}"
        )
    return found[1], found[2]


def connect(target: str, store: Store) -> QdrantIndex:
    return QdrantIndex(target)


def _point(entry: Entry) -> models.PointStruct:
    vectors: dict[str, Any] = {"terms": _sparse(weights(entry.terms))}
    if entry.embedding:
        vectors["embedding"] = entry.embedding
    payload = entry.fields | {"metadata": entry.metadata, "tags": entry.tags}
    return models.PointStruct(id=entry.fields["chunk_id"], vector=vectors, payload=payload)


def _sparse(by_term: dict[str, float]) -> models.SparseVector:
    by_number = {crc32(term.encode()): weight for term, weight in by_term.items()}
    return models.SparseVector(indices=list(by_number), values=list(by_number.values()))
