"""Gives the inspector the documents of an OUT that pass a filter, and follows a run."""

import copy
from functools import lru_cache, partial
from typing import Literal, Self

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.chunking.chunker import Chunk
from pagemill.config import build_config
from pagemill.document import Document, as_tree
from pagemill.exports.writer import encode
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.search import Searcher
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import LibraryEntry, Row
from pagemill.server.inspector.out_catalog import OutCatalog
from pagemill.server.inspector.signs import KEY
from pagemill.store.reader import load_rows, sql_for_documents, was_replaced
from pagemill.store.rows import source_of
from pagemill.store.tables import Store, split_superseded, sql_in

OPEN_DOCUMENTS = 4


class OutLibrary:
    """Shows what its searcher may find, and nothing else."""

    takes_uploads = False

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._store = searcher, searcher.corpus.store
        self._catalog = OutCatalog(searcher.corpus)
        self._entries = lru_cache(OPEN_DOCUMENTS)(partial(_open, self._store))
        self.name = self._store.name

    def narrowed(self, filter: Filter) -> Self:
        """A library that shares this one's caches and models, and shows less."""
        other = copy.copy(self)
        other._searcher = self._searcher.narrowed(filter)
        return other

    def catalog(self, filter: Filter) -> pa.Table:
        view, fixed = self._searcher.corpus.current(), self._searcher.filter
        view.check(filter, fixed)
        return self._catalog.table(view, fixed & filter)

    def relatives(self, doc_id: str) -> pa.Table:
        return self.catalog(Filter())

    def open(self, doc_id: str) -> LibraryEntry:
        (row,) = _row_of(self.catalog(Filter()), doc_id).to_pylist()
        return self._entries(doc_id, row["batch_id"], row["run_id"], row["metadata"])

    def search(self, query: str, filter: Filter, limit: int) -> list[Row]:
        self._searcher.corpus.current().check(filter, self._searcher.filter)
        return self._searcher.narrowed(filter).search(query, limit)

    def download(self, doc_id: str, format: str) -> bytes:
        """What `export` writes. A container gives its documents in turn, or in JSON as children."""
        documents = self.catalog(Filter())
        family = [_row_of(documents, doc_id)]
        while family[-1].num_rows:
            family.append(documents.filter(pc.is_in(documents["parent_id"], family[-1]["doc_id"])))
        keys = pa.concat_tables(family).select(KEY).to_pylist()
        store = Store.existing(self._store.url)  # for the settings of the latest run
        visibility = build_config(store.stored_settings).visibility
        loaded = _loaded(store, keys, "chunks" if format == "chunks" else "blocks", vectors=True)
        if format == "json":
            return encode(format, as_tree([document for _, document, _ in loaded]), (), visibility)
        texts = (
            encode(format, document, chunks, visibility)
            for _, document, chunks in loaded
            if document.has_content or chunks
        )
        return (b"\n" if format == "markdown" else b"").join(texts)

    def close(self) -> None:
        """Ends the background work of this library and of all that were narrowed from it."""
        self._catalog.close()


def _row_of(documents: pa.Table, doc_id: str) -> pa.Table:
    if (index := pc.index(documents["doc_id"], doc_id).as_py()) < 0:
        raise _not_found()
    return documents.slice(index, 1)


def _not_found() -> HttpError:
    return HttpError(404, "not_found", "there is no such document")


def _loaded(
    store: Store, keys: list[Row], *parts: Literal["blocks", "chunks"], vectors: bool = False
) -> list[tuple[Row, Document, list[Chunk]]]:
    rows = split_superseded(store.read("documents", None, sql_for_documents(keys)))[0]
    loaded = list(load_rows(store, rows, *parts, vectors=vectors))
    if len(loaded) < len(keys) or any(
        was_replaced(row, document.blocks if part == "blocks" else chunks)
        for row, document, chunks in loaded
        for part in parts
    ):
        raise HttpError(409, "replaced", "A run has just replaced or removed the document.")
    return loaded


def _open(store: Store, doc_id: str, batch_id: int, *_version: object) -> LibraryEntry:
    key = {"doc_id": doc_id, "batch_id": batch_id}
    ((row, document, chunks),) = _loaded(store, [key], "blocks", "chunks")
    source, sha256 = source_of(row), row["content_sha256"]
    if source.root_id:  # a child is as it was if the file around it is
        roots = store.read("documents", None, sql_in("doc_id", [source.root_id]))
        for root in split_superseded(roots)[0].to_pylist():
            source, sha256 = replace(source, root=source_of(root)), source.root_sha256
            if root["content_sha256"] != sha256:  # a run has not finished with it
                source = replace(source, root=replace(source_of(root), version=""))
    return LibraryEntry(document, chunks, source, sha256)
