"""`search`: ranks chunks by keyword and by vector, and fuses the two rankings."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import Settings, StrPath, build_config, given_settings
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.databases.protocol import Hit, Ranker
from pagemill.retrieval.databases.registry import masked, open_index
from pagemill.retrieval.filters import tags_of
from pagemill.retrieval.full_scan import FullScan
from pagemill.retrieval.snapshot import Snapshot, metadata_of
from pagemill.retrieval.sync import require_same_out
from pagemill.store.indexes import EMBEDDED, EMBEDDED_FOLDER
from pagemill.store.older_rows import fill_locations
from pagemill.store.schema import SCHEMAS

log = logging.getLogger(__name__)

CANDIDATES = 50  # from each ranking, at least
RANK_OFFSET = 60  # reciprocal rank fusion's usual constant
SLOW_SCAN = 20_000  # chunks; reading more takes seconds
_COLUMNS = [name for name in SCHEMAS["chunks"].names if name not in ("batch_id", "embedding")]

Row = dict[str, Any]
Where = Mapping[str, Any] | Iterable[tuple[str, Any]]
Mode = Literal["both", "keyword", "vector"]


def search(
    out: StrPath,
    query: str,
    k: int = 5,
    where: Where = (),
    index: str | None = None,
    *,
    config: StrPath | None = None,
    **settings: Any,
) -> list[Row]:
    """Returns rows of `chunks` with a `score`, best first. Every pair in `where` must hold."""
    given = given_settings(config, settings | ({"index": index} if index else {}), "search")
    return Searcher(out, given).search(query, k, where)


class Searcher:
    """Answers many queries over one snapshot of OUT, loading the model once."""

    def __init__(self, out: StrPath, settings: Settings) -> None:
        self._snapshot = Snapshot(out)
        self._config = build_config(self._snapshot.store.stored_settings, settings)
        self._embedder: Any = None
        self._is_in_sync = False  # OUT's own index; finding that out reads all its stamps

    def search(self, query: str, k: int, where: Where = (), mode: Mode = "both") -> list[Row]:
        query = query.encode(errors="replace").decode().strip()
        if not query:
            raise UsageError("the query is empty")
        if k < 1:
            raise UsageError(f"-k must be 1 or more, not {k}")
        pairs = where.items() if isinstance(where, Mapping) else where
        wanted = [tags_of({key: value}) for key, value in pairs]
        if not all(wanted):  # or a user with no groups would see every group's documents
            raise UsageError("each key of `where` needs a value, and a list may not be empty")
        tags = [tag for own in wanted for tag in own]
        terms = query_terms(query) if mode != "vector" else []
        vector = self._vector(query) if mode != "keyword" else None
        limit = max(k, CANDIDATES)
        with self._ranker() as ranker:
            rankings = [ranker.by_keyword(terms, tags, limit)] if terms else []
            rankings += [ranker.by_vector(vector, tags, limit)] if vector else []
        return self._rows(_fused(rankings), tags)[:k]

    def _vector(self, query: str) -> list[float] | None:
        if not self._snapshot.embedding:
            return None
        from pagemill.inference.embedding.embedder import load_embedder

        self._embedder = self._embedder or load_embedder(self._config, self._snapshot.embedding)
        return list(self._embedder.query(query).tolist())

    @contextmanager
    def _ranker(self) -> Iterator[Ranker]:
        current, target = self._snapshot, self._config.index or EMBEDDED
        if target != EMBEDDED:
            with open_index(target, current.store, "search") as index:
                if found := index.description():
                    require_same_out(found, current.description, current.store.name, target)
                if found != current.description:
                    raise PagemillError(f"{masked(target)} is not filled yet; run `pagemill index`")
                if index.count() != current.chunk_count:
                    log.warning("%s is behind OUT; `pagemill index` catches up", masked(target))
                yield index
            return
        if current.store.fs.exists(f"{current.store.path}/{EMBEDDED_FOLDER}"):
            with open_index(target, current.store, "search") as index:
                self._is_in_sync = index.description() == current.description and (
                    self._is_in_sync or index.stamps() == current.counts
                )
                if self._is_in_sync:
                    yield index
                    return
        if current.chunk_count > SLOW_SCAN:
            log.warning("reading all the chunks; after `pagemill index`, search is faster")
        yield FullScan(current)

    def _rows(self, scores: dict[Hit, float], tags: Sequence[str]) -> list[Row]:
        """Reads the hits from OUT, so that a lagging index cannot show deleted or restricted
        text."""
        documents = self._snapshot.rows_of([hit.doc_id for hit in scores])
        ids = pa.array([hit.chunk_id for hit in scores], pa.string())
        rows = {}
        for batch in self._snapshot.chunks(documents, _COLUMNS):
            for row in batch.filter(pc.is_in(batch["chunk_id"], ids)).select(_COLUMNS).to_pylist():
                row["metadata"] = metadata_of(row["metadata"])
                if set(tags) <= set(tags_of(row["metadata"])):
                    rows[row["chunk_id"]] = row
        fill_locations(self._snapshot.store, list(rows.values()))
        return [rows[h.chunk_id] | {"score": s} for h, s in scores.items() if h.chunk_id in rows]


def _fused(rankings: Sequence[Sequence[Hit]]) -> dict[Hit, float]:
    """Fuses by reciprocal rank. A chunk that leads every ranking scores 1; keywords win a tie."""
    scores: dict[Hit, float] = defaultdict(float)
    for ranking in rankings:
        for rank, hit in enumerate(ranking):
            scores[hit] += RANK_OFFSET / (RANK_OFFSET + rank) / len(rankings)
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))
