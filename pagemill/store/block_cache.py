"""The stages' cache: what an OUT holds that spares a file from being read or embedded again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace
from pyarrow.dataset import dataset

from pagemill.errors import Code, PagemillError
from pagemill.sources.source import Source
from pagemill.sources.storage import storage_errors, with_retries
from pagemill.stages.context import RunSpec
from pagemill.stages.records import Output, PartRange
from pagemill.store.batch_index import batches_with
from pagemill.store.fingerprints import (
    current_reading_fingerprints,
    predates_formats,
    reading_fingerprint,
)
from pagemill.store.reader import Row, load_rows, sql_for_documents, was_replaced
from pagemill.store.rows import SOURCE_COLUMNS, is_same_file, source_of
from pagemill.store.tables import Store, scan, split_superseded, sql_in

_COLUMNS = (
    *("doc_id", "batch_id", "content_sha256", "page_count", "status", "retryable"),
    *("reading_fingerprint", "embedding_fingerprint", "error_code", *SOURCE_COLUMNS),
)
_BY_CHANCE = (Code.TIMEOUT, Code.CRASHED, Code.TOO_LARGE)  # another reading may lose no page


class BlockCache:
    def __init__(self, out: str, spec: RunSpec) -> None:
        self._out, self._redo, self._rebuilding = out, spec.config.redo, spec.rebuilding
        self._fingerprints = current_reading_fingerprints(spec.config)
        self._config = spec.config

    @property
    def _store(self) -> Store:
        return Store(self._out)  # each time, since a worker may outlive its credentials

    def unchanged(self, sources: Sequence[Source]) -> dict[Source, list[PartRange]]:
        rows = self._unchanged_rows(sources)
        children = defaultdict(list)
        if not self._rebuilding:
            for child in self._find("root_id", [source.doc_id for source in rows]):
                children[child["root_id"]].append(child)
        found = {}
        for source, row in rows.items():
            own = children[source.doc_id]
            if not any(map(partial(self._needs_its_root, root=row), own)):
                labels = {"metadata": source.metadata, "manifest": source.manifest}
                ranges = [
                    _cached(PartRange(replace(source_of(child), **labels)), child)
                    for child in own
                    if child["status"] != "failed"
                ]
                found[source] = [_cached(PartRange(source, descendants=len(ranges)), row), *ranges]
        return found

    def known(self, plans: Sequence[list[PartRange]]) -> list[list[PartRange]]:
        """A child is used again if it is unchanged, and any file if OUT holds a twin of it.

        The files have been opened, so their passwords, limits and members are today's.
        """
        firsts = [plan[0] for plan in plans]
        unchanged = self._unchanged_rows([own.source for own in firsts if own.source.root_id])
        twins = self._twins([own.sha256 for own in firsts if own.sha256])
        rows = (unchanged.get(own.source) or twins.get(self._twin_key(own)) for own in firsts)
        return [[_cached(p[0], row)] if row else p for p, row in zip(plans, rows, strict=True)]

    def _unchanged_rows(self, sources: Sequence[Source]) -> dict[Source, Row]:
        rows = {row["doc_id"]: row for row in self._find("doc_id", [s.doc_id for s in sources])}
        return {
            source: row
            for source in sources
            if (row := rows.get(source.doc_id))
            and (self._rebuilding or (_is_surely_same(source, row) and self._is_reusable(row)))
        }

    def _twins(self, hashes: list[str]) -> dict[tuple[str | None, str], Row]:
        """Finds the stored documents with these bytes, by `_twin_key`."""
        rows = [
            row
            for row in self._find("content_sha256", hashes)
            if self._is_reusable(row) and row["error_code"] not in _BY_CHANCE
        ]
        rows.sort(key=lambda row: (row["status"] == "ok", bool(row["embedding_fingerprint"])))
        return {(row["content_sha256"], row["reading_fingerprint"]): row for row in rows}

    def _twin_key(self, range: PartRange) -> tuple[str | None, str]:
        """A twin has the same reader too, since a name may make the same bytes another format."""
        return range.sha256, reading_fingerprint(self._config, range.reader_version)

    def load(self, ranges: Sequence[PartRange]) -> Iterator[Output]:
        keys = [{"doc_id": r.cached[0], "batch_id": r.cached[1]} for r in ranges if r.cached]
        rows = self._store.read("documents", None, sql_for_documents(keys))
        loaded = {
            (row["doc_id"], row["batch_id"]): (document, row["reading_fingerprint"])
            for row, document, _ in load_rows(self._store, rows, "blocks")
            if not was_replaced(row, document.blocks)
        }
        for range in ranges:
            source = range.source
            if range.cached is None or range.cached not in loaded:
                raise PagemillError(f"{self._store.name} was changed while it was being read")
            document, fingerprint = loaded[range.cached]
            names = {"source_uri": source.uri, "relative_path": source.relative_path}
            document = replace(document, doc_id=source.doc_id, parent_id=source.parent_id, **names)
            yield Output(range, document, (), fingerprint)

    def vectors(self, doc_ids: Sequence[str]) -> dict[str, bytes]:
        if not (documents := self._find("doc_id", list(doc_ids))):
            return {}
        rows = self._store.read("chunks", ["embed_text", "embedding"], sql_for_documents(documents))
        rows = rows.drop_null()
        vectors = (each.tobytes() for each in rows["embedding"].to_numpy(zero_copy_only=False))
        return dict(zip(rows["embed_text"].to_pylist(), vectors, strict=True))

    def _is_reusable(self, row: Row) -> bool:
        stale = self._redo == "stale" and row["reading_fingerprint"] not in self._fingerprints
        is_redone = stale or self._redo in ("all", row["status"])
        return not (is_redone or row["retryable"] or row["status"] == "failed")

    def _needs_its_root(self, child: Row, root: Row) -> bool:
        """Whether a child's stored row will not do, so that its root must be opened."""
        is_redone = self._redo == "failed" and (child["status"] == "failed" or child["out_of_date"])
        has_failed_for_good = child["status"] == "failed" and not child["retryable"]
        is_current = self._is_reusable(child) or has_failed_for_good
        return bool(is_redone) or not is_current or child["root_sha256"] != root["content_sha256"]

    def _find(self, column: str, values: list[str]) -> list[Row]:
        if not values:
            return []
        store = self._store

        def read() -> pa.Table:
            table = store.open("documents")
            if not (table and (batches := batches_with(table, column, values))):
                return scan(None, "documents", _COLUMNS)
            wanted = f"{sql_in('batch_id', batches)} AND {sql_in(column, values)}"
            return scan(table, "documents", _COLUMNS, wanted)

        with storage_errors(f"read {store.name}/documents"):
            if not (rows := with_retries(store.fs, read)).num_rows:
                return []
        columns = {name: pc.field(name) for name in _COLUMNS}
        columns["retryable"] |= predates_formats()
        return list(dataset(split_superseded(rows)[0]).to_table(columns=columns).to_pylist())


def _is_surely_same(source: Source, row: Row) -> bool:
    return bool(source.version) and is_same_file(source, row)


def _cached(range: PartRange, row: Row) -> PartRange:
    """One range for the whole document, whose blocks are those of the stored `row`."""
    stored, sha256 = (row["doc_id"], row["batch_id"]), row["content_sha256"]
    return replace(range, last=row["page_count"], range_count=1, sha256=sha256, cached=stored)
