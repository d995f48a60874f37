"""Gives the inspector the documents of an OUT, and follows a run that is writing to it."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Settings, StrPath
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.search import Searcher
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import CATALOG, HITS, LibraryEntry, LibraryHit
from pagemill.sources.storage import storage_errors
from pagemill.store.reader import Row, load_rows, sql_for_documents
from pagemill.store.rows import source_of
from pagemill.store.tables import Store, split_superseded, sql_in

OPEN_DOCUMENTS = 4


class OutLibrary:
    takes_uploads = False

    def __init__(self, out: StrPath, settings: Settings) -> None:
        self._store, self._settings = Store.existing(out), settings
        self.name = self._store.name
        self._lock = threading.Lock()
        self._snapshot = _OutSnapshot(self._store, settings, self._versions())

    def catalog(self, own: Sequence[str]) -> pa.Table:
        return self._current().documents.select(CATALOG.names)

    def relatives(self, doc_id: str) -> pa.Table:
        return self.catalog(())

    def open(self, doc_id: str) -> LibraryEntry:
        return self._current().open(doc_id)

    def search(self, query: str, own: Sequence[str]) -> list[LibraryHit]:
        snapshot = self._current()
        return [
            LibraryHit(
                hit["doc_id"],
                row["relative_path"],
                hit["position"],
                hit["location"],
                hit["headings"],
                hit["text"],
            )
            for hit in snapshot.searcher.search(query, HITS)
            for row in _rows_of(snapshot.documents, hit["doc_id"])
        ]

    def _current(self) -> "_OutSnapshot":
        with self._lock:
            if (versions := self._versions()) != self._snapshot.versions:
                self._snapshot = _OutSnapshot(self._store, self._settings, versions)
            return self._snapshot

    def _versions(self) -> list[tuple[str, int]]:
        with storage_errors(f"read {self.name}"):
            tables = map(self._store.open, ("documents", "chunks"))
            return [(str(table.metadata().id), table.version()) for table in tables if table]


class _OutSnapshot:
    def __init__(self, store: Store, settings: Settings, versions: list[tuple[str, int]]) -> None:
        self._store, self._settings, self.versions = store, settings, versions
        self.documents = store.current_documents(CATALOG.names).sort_by("relative_path")
        # Not a method: the cycle would keep old snapshots until the collector came.
        self.open = lru_cache(OPEN_DOCUMENTS)(partial(_open, store, self.documents))

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher.over(Corpus(self._store.url, self._settings))


def _rows_of(documents: pa.Table, doc_id: str) -> list[Row]:
    return list(documents.filter(pc.field("doc_id") == doc_id).to_pylist())


def _open(store: Store, documents: pa.Table, doc_id: str) -> LibraryEntry:
    rows = store.read("documents", None, sql_for_documents(_rows_of(documents, doc_id)))[:1]
    if not rows.num_rows:
        raise HttpError(404, "not_found", f"{store.name} holds no such document")
    ((row, document, chunks),) = load_rows(store, rows, "blocks", "chunks")
    source, sha256 = source_of(row), row["content_sha256"]
    if source.root_id:  # a child is as it was if the file around it is
        roots = store.read("documents", None, sql_in("doc_id", [source.root_id]))
        for root in split_superseded(roots)[0].to_pylist():
            source, sha256 = replace(source, root=source_of(root)), source.root_sha256
            if root["content_sha256"] != sha256:  # a run has not finished with it
                source = replace(source, root=replace(source_of(root), version=""))
    return LibraryEntry(document, chunks, source, sha256)
