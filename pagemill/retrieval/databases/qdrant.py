"""Qdrant: `qdrant://HOST:PORT/COLLECTION`, or `qdrant:///FOLDER/COLLECTION` with no server."""

import os
import re
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from zlib import crc32

import httpx
from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.retry_after import asked_pause
from pagemill.retrieval.bm25 import term_weights
from pagemill.retrieval.databases.protocol import Description, Hit, IndexEntry
from pagemill.retrieval.snapshot import Snapshot
from pagemill.store.tables import Store

POINTS_AT_ONCE = 200  # a server takes 32 MB a request
STAMPS_AT_ONCE = 10_000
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
KEY_VARIABLE = "QDRANT_API_KEY"
OLDEST = (1, 10)  # the first with the Query API and with IDF
PORTS = {"qdrant": 6333, "qdrant+https": 443}
FIRST_CONTACT_SECONDS = 15  # a firewall drops what goes to a wrong port, and never answers
REQUEST_SECONDS = 120
BUSY = (429, 503)
BUSY_SECONDS = 600  # of pauses for one request
SHORTEST_PAUSE = 1  # seconds
QUOTED_CHARACTERS = 200


class QdrantIndex:
    def __init__(self, target: str, store: Store) -> None:
        self._folder, self._name = check(target)
        self._target, self._store = target, store
        self._server = None if self._folder else QdrantServer(target)
        self._description: Description | None = None

    @cached_property
    def _client(self) -> QdrantClient:
        return self._server.connect() if self._server else QdrantClient(path=self._folder)

    def description(self) -> Description | None:
        if self._folder and not Path(self._folder, LOCAL_CATALOG).exists():
            return None  # opening the client would write there
        with self._server.explained() if self._server else nullcontext():
            if not self._client.collection_exists(self._name):
                return None
            info = self._client.get_collection(self._name)
        if (kept := _kept_description(info)) or not (self._server and _has_our_vectors(info)):
            return Description.decoded(kept)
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
                wanted = set(current.stamps.values())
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
        self.finish()  # before the points, so that their graph is built for these filters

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

    def stamps(self) -> Counter[str]:
        return Counter(self._each_stamp())

    def _each_stamp(self) -> Iterator[str]:
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._name, limit=STAMPS_AT_ONCE, offset=offset, with_payload=["stamp"]
            )
            yield from (p.payload["stamp"] for p in points if p.payload and "stamp" in p.payload)
            if offset is None:
                return

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        for start in range(0, len(entries), POINTS_AT_ONCE):
            points = [_point(entry) for entry in entries[start : start + POINTS_AT_ONCE]]
            self._client.upsert(self._name, points)

    def delete(self, stamps: Sequence[str]) -> None:
        stamped = models.FieldCondition(key="stamp", match=models.MatchAny(any=list(stamps)))
        self._client.delete(self._name, models.Filter(must=[stamped]))

    def finish(self) -> None:
        if not self._server:  # with no server there are no indexes
            return
        info = self._client.get_collection(self._name)
        fields = [name for name in ("stamp", "tags", "doc_id") if name not in info.payload_schema]
        if self._description and not _kept_description(info):
            encoded = urlsafe_b64encode(self._description.encoded().encode()).decode()
            fields.insert(0, DESCRIPTION_FIELD + encoded.rstrip("="))  # a field's name takes no `=`
        for field in fields:
            self._client.create_payload_index(self._name, field, models.PayloadSchemaType.KEYWORD)

    def by_keyword(
        self, terms: Sequence[str], stamps: Sequence[str] | None, limit: int
    ) -> list[Hit]:
        return self._hits(_sparse(dict.fromkeys(terms, 1.0)), "terms", stamps, limit)

    def by_vector(self, vector: list[float], stamps: Sequence[str] | None, limit: int) -> list[Hit]:
        return self._hits(vector, "embedding", stamps, limit)

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def _hits(self, query: Any, using: str, stamps: Sequence[str] | None, limit: int) -> list[Hit]:
        tagged = (
            [models.FieldCondition(key="stamp", match=models.MatchAny(any=list(stamps)))]
            if stamps
            else []
        )
        found = self._client.query_points(
            self._name,
            query,
            using,
            query_filter=models.Filter(must=[*tagged]),
            limit=limit,
            with_payload=["doc_id"],
        )
        return [Hit(str(p.id), (p.payload or {}).get("doc_id", ""), p.score) for p in found.points]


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


def _point(entry: IndexEntry) -> models.PointStruct:
    vectors: dict[str, Any] = {"terms": _sparse(term_weights(entry.terms))}
    if entry.embedding:
        vectors["embedding"] = entry.embedding
    payload = entry.fields | {"metadata": entry.metadata, "tags": entry.tags}
    return models.PointStruct(id=entry.fields["chunk_id"], vector=vectors, payload=payload)


def _sparse(by_term: dict[str, float]) -> models.SparseVector:
    by_number = {crc32(term.encode()): weight for term, weight in by_term.items()}
    return models.SparseVector(indices=list(by_number), values=list(by_number.values()))


class QdrantServer:
    """Connects to a server. In `target`, any path before the collection is an ingress's prefix."""

    def __init__(self, target: str) -> None:
        parts = urlsplit(target)
        prefix, _, name = parts.path.rstrip("/").rpartition("/")
        scheme = "https" if parts.scheme.endswith("https") else "http"
        place = parts.netloc if parts.port else f"{parts.netloc}:{PORTS[parts.scheme]}"
        self.url = f"{scheme}://{place}{prefix}"
        self._example = f"{parts.scheme}://HOST:6333{prefix}/{name}"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds characters that no key has")

    def connect(self) -> QdrantClient:
        with closing(self._client(FIRST_CONTACT_SECONDS)) as client, self.explained():
            version = _version(client)
        numbers = tuple(map(int, re.findall("[0-9]+", version)[:2]))
        if numbers and numbers < OLDEST:
            raise PagemillError(
                f"the server at {self.url} is Qdrant {version}; upgrade it to "
                f"{OLDEST[0]}.{OLDEST[1]} or later, which pagemill's searches need"
            )
        return self._client(REQUEST_SECONDS)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Explains a failure of the first requests, most likely a wrong address or key."""
        try:
            yield
        except UnexpectedResponse as error:
            said = error.content.decode(errors="replace")
            said = said.replace(self._key, f"${KEY_VARIABLE}") if self._key else said
            cause = f"HTTP {error.status_code} {' '.join(said.split())[:QUOTED_CHARACTERS]}".strip()
            if error.status_code in (401, 403):
                problem = "refuses the key" if self._key else "needs a key"
                raise PagemillError(
                    f"Qdrant at {self.url} {problem} ({cause}); set {KEY_VARIABLE} to a key that "
                    "may use this collection"
                ) from None
            raise self._absent(cause) from None
        except ResponseHandlingException as error:
            raise self._absent(describe(error.source)[:QUOTED_CHARACTERS]) from None
        except ValueError as error:  # a web page in place of JSON
            raise self._absent(describe(error)[:QUOTED_CHARACTERS]) from None

    def _absent(self, cause: str) -> PagemillError:
        return PagemillError(
            f"no Qdrant answers at {self.url} ({cause}); see that it runs, and name its port as in "
            f"{self._example}. With no port, qdrant:// goes to 6333 and qdrant+https:// to 443"
        )

    def _client(self, seconds: int) -> QdrantClient:
        client = QdrantClient(
            url=self.url, api_key=self._key or None, timeout=seconds, check_compatibility=False
        )
        client.http.client.add_middleware(self._with_pauses)
        return client

    def _with_pauses(
        self, request: httpx.Request, send: Callable[[httpx.Request], httpx.Response]
    ) -> httpx.Response:
        """Sends a request, obeying the `Retry-After` of a rate limit."""
        left: float = BUSY_SECONDS
        while (response := send(request)).status_code in BUSY and "Retry-After" in response.headers:
            pause = max(asked_pause(response), SHORTEST_PAUSE)
            if pause > left:
                raise PagemillError(
                    f"Qdrant at {self.url} is busy for over {BUSY_SECONDS} s (HTTP "
                    f"{response.status_code}); raise its rate limit, or try again later"
                )
            time.sleep(pause)
            left -= pause
        return response


def _version(client: QdrantClient) -> str:
    """Returns the version, or "" behind an ingress that passes on only collections' paths."""
    with suppress(UnexpectedResponse, ValueError):
        try:
            return client.info().version
        except ResponseHandlingException as error:
            if isinstance(error.source, httpx.HTTPError):
                raise
    return ""
