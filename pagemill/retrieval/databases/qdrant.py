"""Qdrant: `qdrant://HOST:PORT/COLLECTION`, or `qdrant:///FOLDER/COLLECTION` with no server."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from zlib import crc32

import tenacity
from qdrant_client import QdrantClient, models

from pagemill.errors import UsageError
from pagemill.retrieval.bm25 import term_weights
from pagemill.retrieval.databases.protocol import Description, IndexEntry, Match, Selection
from pagemill.retrieval.databases.qdrant_server import KEY_VARIABLE, QdrantServer
from pagemill.retrieval.snapshot import Snapshot
from pagemill.store.tables import Store

POINTS_AT_ONCE = 200  # a server takes 32 MB a request
STAMPS_AT_ONCE = 10_000
LOCK_SECONDS = 20  # of waiting for another process to close a folder
_MATCH_FIELDS = ["stamp", "text", "details"]
_INDEXED = dict.fromkeys(["stamp", "tags", "doc_id"], "keyword") | {"position": "integer"}
# Before 1.16 a server drops a collection's metadata. The description then goes into the name of a
# payload index that no point has a value for: that is in no search, count or scroll, and it is
# saved, restored and dropped with its collection.
DESCRIPTION_FIELD = "pagemill_description_"
LOCAL_CATALOG = "meta.json"  # in every folder that the client's local mode has opened
_URL = re.compile(r"qdrant(?:\+https)?://(?:[^/@?#]+(?:/[\w.~%-]+)*|(/.+))/([\w.-]+)/?")
_DISTANCES = {
    "cosine": models.Distance.COSINE,
    "dot": models.Distance.DOT,
    "euclidean": models.Distance.EUCLID,
}


class QdrantIndex:
    def __init__(self, target: str, store: Store) -> None:
        self._folder, self._name = check(target)
        self._target, self._store = target, store
        self._server = None if self._folder else QdrantServer(target)
        self._description: Description | None = None
        self.is_exclusive = bool(self._folder)

    @cached_property
    def _client(self) -> QdrantClient:
        if self._server:
            return self._server.connect()
        waiting = tenacity.Retrying(
            retry=tenacity.retry_if_exception_message(match=".*already accessed"),
            wait=tenacity.wait_fixed(0.1),
            stop=tenacity.stop_after_delay(LOCK_SECONDS),
            reraise=True,
        )
        return waiting(QdrantClient, path=self._folder)

    def description(self) -> Description | None:
        if self._folder and not Path(self._folder, LOCAL_CATALOG).exists():
            return None  # opening the client would write there
        with self._server.explained() if self._server else nullcontext():
            if not self._client.collection_exists(self._name):
                return None
            info = self._client.get_collection(self._name)
        if (kept := _kept_description(info)) or not (self._server and _has_our_vectors(info)):
            self._description = Description.decoded(kept)
        else:
            self._description = self._inferred_description(info)
        return self._description

    def _inferred_description(self, info: models.CollectionInfo) -> Description:
        """Infers the description of pagemill's own collection, if a server dropped it.

        A stamp is a digest of the run and the model, so one in common shows that it is this
        OUT's.
        """
        if self._store.exists:
            current = Snapshot(self._store.url)
            if self.count():
                wanted = {s for v in current.versions().values() for s in (v.stamp, v.first_stamp)}
                is_ours = any(stamp in wanted for stamp in self._each_stamp())
            else:
                is_ours = _shapes(info.config.params.vectors) == _shapes(
                    _dense(current.description)
                )
            if is_ours:
                return current.description
        raise UsageError(
            f"{self._target} does not say which OUT it follows, and holds no current chunk of "
            f"{self._store.name}; name another collection, or drop that one"
        )

    def create(self, description: Description) -> None:
        if self._client.collection_exists(self._name):  # its kinds of vector are fixed
            self._client.delete_collection(self._name)
        self._client.create_collection(
            self._name,
            vectors_config=_dense(description),
            sparse_vectors_config={
                "terms": models.SparseVectorParams(modifier=models.Modifier.IDF)
            },
            metadata={"pagemill": description.encoded()},
        )
        self._description = description
        self.upgrade()  # before the points, so that their graph is built for these filters

    def upgrade(self) -> None:
        if not self._server:  # with no server there are no indexes
            return
        info, fields = self._client.get_collection(self._name), _INDEXED
        if self._description and not _kept_description(info):
            encoded = urlsafe_b64encode(self._description.encoded().encode()).decode()
            # A field's name takes no `=`.
            fields = {DESCRIPTION_FIELD + encoded.rstrip("="): "keyword"} | fields
        for field, kind in fields.items():
            if field not in info.payload_schema:
                self._client.create_payload_index(self._name, field, models.PayloadSchemaType(kind))

    def refresh(self) -> None:
        """Does nothing, as each request sees all that is written."""

    def try_writing(self, description: Description) -> None:
        if self._folder:  # opening the client would make it
            nearest = next(filter(Path.exists, Path(self._folder, self._name).parents))
            TemporaryFile(dir=nearest).close()
            return
        assert self._server
        with self._server.explained():
            if self._client.collection_exists(self._name):
                self.delete([uuid4().hex])  # a stamp that no point has
                return
            name = f"pagemill-check-{uuid4().hex}"
            self._client.create_collection(name, vectors_config=_dense(description))
            self._client.delete_collection(name)

    def count(self) -> int:
        return self._client.count(self._name).count

    def stamps(self, doc_ids: Sequence[str] = ()) -> Counter[str]:
        return Counter(self._each_stamp(doc_ids))

    def _each_stamp(self, doc_ids: Sequence[str] = ()) -> Iterator[str]:
        points = self._scroll(_filter(Selection(doc_ids=doc_ids)), ["stamp"], STAMPS_AT_ONCE)
        return (p.payload["stamp"] for p in points if p.payload and "stamp" in p.payload)

    def _scroll(
        self, among: models.Filter | None, fields: list[str], at_once: int
    ) -> Iterator[models.Record]:
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._name, among, limit=at_once, offset=offset, with_payload=fields
            )
            yield from points
            if offset is None:
                return

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        for start in range(0, len(entries), POINTS_AT_ONCE):
            points = [_point(entry) for entry in entries[start : start + POINTS_AT_ONCE]]
            self._client.upsert(self._name, points)

    def delete(self, stamps: Sequence[str]) -> None:
        self._client.delete(self._name, models.Filter(must=[_one_of("stamp", stamps)]))

    def finish(self, keep: timedelta) -> None:
        """Does nothing, as Qdrant optimizes by itself."""

    def by_keyword(self, terms: Sequence[str], among: Selection, limit: int) -> list[Match]:
        return self._matches(_sparse(dict.fromkeys(terms, 1.0)), "terms", among, limit)

    def by_vector(self, vector: list[float], among: Selection, limit: int) -> list[Match]:
        matches = self._matches(vector, "embedding", among, limit)
        found = self._description or self.description()
        if found and found.embedding and found.embedding.metric == "euclidean":
            return [match._replace(score=-match.score) for match in matches]
        return matches

    def by_position(self, stamp: str, first: int, last: int) -> list[Match]:
        between = models.FieldCondition(key="position", range=models.Range(gte=first, lte=last))
        among = models.Filter(must=[_one_of("stamp", [stamp]), between])
        points = self._scroll(among, _MATCH_FIELDS, POINTS_AT_ONCE)
        return [Match(str(point.id), **point.payload or {}) for point in points]

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def _matches(self, query: Any, using: str, among: Selection, limit: int) -> list[Match]:
        found = self._client.query_points(
            self._name,
            query,
            using,
            query_filter=_filter(among),
            limit=limit,
            with_payload=_MATCH_FIELDS,
        )
        blank: dict[str, Any] = {"stamp": "", "text": ""}  # for a point of the user's own
        return [Match(str(p.id), score=p.score, **blank | (p.payload or {})) for p in found.points]


def check(target: str) -> tuple[str | None, str]:
    if not ((found := _URL.fullmatch(target)) and _has_usable_port(target)):
        raise UsageError(
            "give a Qdrant index as qdrant://HOST:6333/COLLECTION, qdrant+https://… or "
            f"qdrant:///FOLDER/COLLECTION, and its key in {KEY_VARIABLE}"
        )
    return found[1], found[2]


def connect(target: str, store: Store) -> QdrantIndex:
    return QdrantIndex(target, store)


def _has_usable_port(target: str) -> bool:
    try:
        parts = urlsplit(target)
        return parts.port != 0 and not parts.netloc.endswith(":")
    except ValueError:
        return False


def _kept_description(info: models.CollectionInfo) -> str | bytes | None:
    for field in info.payload_schema:
        if field.startswith(DESCRIPTION_FIELD):
            with suppress(ValueError):
                return urlsafe_b64decode(field.removeprefix(DESCRIPTION_FIELD) + "==")
    return (info.config.metadata or {}).get("pagemill")


def _dense(description: Description) -> dict[str, models.VectorParams]:
    if not (record := description.embedding):
        return {}
    distance = _DISTANCES[record.metric]
    return {"embedding": models.VectorParams(size=record.dimension, distance=distance)}


def _shapes(vectors: models.VectorsConfig | None) -> dict[str, tuple[int, models.Distance]]:
    named = {"": vectors} if isinstance(vectors, models.VectorParams) else vectors or {}
    return {name: (own.size, own.distance) for name, own in named.items()}


def _has_our_vectors(info: models.CollectionInfo) -> bool:
    params = info.config.params
    sparse = {name: own.modifier for name, own in (params.sparse_vectors or {}).items()}
    return sparse == {"terms": models.Modifier.IDF} and set(_shapes(params.vectors)) <= {
        "embedding"
    }


def _filter(among: Selection) -> models.Filter | None:
    conditions = [_one_of("tags", tags) for tags in among.tags]
    conditions += [_one_of("doc_id", among.doc_ids)] if among.doc_ids else []
    return models.Filter(must=[*conditions]) if conditions else None


def _one_of(key: str, values: Sequence[str]) -> models.FieldCondition:
    return models.FieldCondition(key=key, match=models.MatchAny(any=list(values)))


def _point(entry: IndexEntry) -> models.PointStruct:
    vectors: dict[str, Any] = {"terms": _sparse(term_weights(entry.terms))}
    if entry.embedding:
        vectors["embedding"] = entry.embedding
    payload = entry.fields | {"metadata": entry.metadata, "tags": entry.tags}
    return models.PointStruct(id=entry.fields["chunk_id"], vector=vectors, payload=payload)


def _sparse(by_term: dict[str, float]) -> models.SparseVector:
    by_number = {crc32(term.encode()): weight for term, weight in by_term.items()}
    return models.SparseVector(indices=list(by_number), values=list(by_number.values()))
