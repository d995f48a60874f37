"""What a search reads: OUT's current chunks, through an index or a scan, behind a filter."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from pagemill.config import Settings, StrPath, build_config
from pagemill.errors import PagemillError
from pagemill.retrieval.catalog import Catalog
from pagemill.retrieval.databases.protocol import Hit, Ranker
from pagemill.retrieval.databases.registry import masked, open_index
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.full_scan import FullScan
from pagemill.retrieval.snapshot import Snapshot, metadata_of
from pagemill.retrieval.sync import require_same_out
from pagemill.store.indexes import EMBEDDED, EMBEDDED_FOLDER
from pagemill.store.older_rows import fill_locations
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store

log = logging.getLogger(__name__)

SLOW_SCAN = 20_000  # chunks; reading more takes seconds
_COLUMNS = [name for name in SCHEMAS["chunks"].names if name not in ("batch_id", "embedding")]
EVERYTHING = Filter()

Row = dict[str, Any]


class Corpus:
    def __init__(self, out: StrPath, settings: Settings) -> None:
        self.store = Store.existing(out)
        self.config = build_config(self.store.stored_settings, settings)
        self._lock = threading.Lock()
        self._view: View | None = None
        self._versions: Any = None

    def current(self) -> "View":
        with self._lock:
            table = self.store.open("documents")
            versions = table and (table.metadata().id, table.version())
            if not self._view or versions != self._versions:
                self._view = View(Snapshot(self.store.name), self.config.index or EMBEDDED)
                self._versions = versions
            return self._view

    def close(self) -> None:
        self._view = None


class View:
    def __init__(self, snapshot: Snapshot, target: str) -> None:
        self._snapshot, self._target = snapshot, target
        self._catalog = Catalog(snapshot.documents)
        self._is_in_sync = False
        self.embedding = snapshot.embedding

    def check(self, filter: Filter, fixed: Filter = EVERYTHING) -> None:
        self._catalog.check(filter, fixed)

    def documents(self, filter: Filter) -> pa.Table:
        return self._snapshot.documents.filter(self._catalog.passing(filter))

    def by_keyword(self, terms: Sequence[str], filter: Filter, limit: int) -> list[Hit]:
        if not terms or (stamps := self._stamps(filter)) == []:
            return []
        with self._ranker() as ranker:
            return ranker.by_keyword(terms, stamps, limit)

    def by_vector(self, vector: list[float], filter: Filter, limit: int) -> list[Hit]:
        if not self.embedding or (stamps := self._stamps(filter)) == []:
            return []
        with self._ranker() as ranker:
            return ranker.by_vector(vector, stamps, limit)

    def rows(self, hits: Sequence[Hit], filter: Filter) -> dict[str, Row]:
        wanted = {hit.chunk_id for hit in hits}
        rows = self._read([hit.doc_id for hit in hits], filter)
        return {row["chunk_id"]: row for row in rows if row["chunk_id"] in wanted}

    def chunks(
        self, doc_id: str, filter: Filter, first: int = 0, last: int | None = None
    ) -> list[Row]:
        rows = sorted(self._read([doc_id], filter), key=lambda row: row["position"])
        return [
            r for r in rows if first <= r["position"] and (last is None or r["position"] <= last)
        ]

    def _read(self, doc_ids: Sequence[str], filter: Filter) -> list[Row]:
        documents = self.documents(filter)
        documents = documents.filter(
            pa.compute.is_in(documents["doc_id"], pa.array(doc_ids, pa.string()))
        )
        paths = {d["doc_id"]: d["relative_path"] for d in documents.to_pylist()}
        rows = [
            row | {"metadata": metadata_of(row["metadata"]), "relative_path": paths[row["doc_id"]]}
            for batch in self._snapshot.chunks(documents, _COLUMNS)
            for row in batch.select(_COLUMNS).to_pylist()
        ]
        fill_locations(self._snapshot.store, rows)
        return rows

    def _stamps(self, filter: Filter) -> list[str] | None:
        if not filter:
            return None
        return [self._snapshot.stamps[d] for d in self.documents(filter)["doc_id"].to_pylist()]

    @contextmanager
    def _ranker(self) -> Iterator[Ranker]:
        current, target = self._snapshot, self._target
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
