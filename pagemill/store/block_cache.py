"""The stages' cache: what an OUT holds that spares a file from being read or embedded again."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pagemill.errors import PagemillError
from pagemill.sources.source import Source
from pagemill.stages.context import RunSpec
from pagemill.stages.records import Output, PartRange
from pagemill.store.fingerprints import current_reading_fingerprints
from pagemill.store.reader import Row, load_rows, sql_for_documents
from pagemill.store.rows import is_same_file
from pagemill.store.tables import Store, split_superseded, sql_in

_COLUMNS = (
    *("doc_id", "batch_id", "source_size", "source_version", "content_sha256", "page_count"),
    *("source_uri", "status", "source_ctime", "retryable", "reading_fingerprint"),
)


class BlockCache:
    def __init__(self, out: str, spec: RunSpec) -> None:
        self._out, self._redo, self._rebuilding = out, spec.config.redo, spec.rebuilding
        self._fingerprints = current_reading_fingerprints(spec.config)

    @property
    def _store(self) -> Store:
        return Store(self._out)  # each time, since a worker may outlive its credentials

    def unchanged(self, sources: Sequence[Source]) -> dict[Source, PartRange]:
        rows = {row["doc_id"]: row for row in self._find("doc_id", [s.doc_id for s in sources])}
        return {
            source: _cached_range(source, row)
            for source in sources
            if (row := rows.get(source.doc_id))
            and (self._rebuilding or (_is_surely_same(source, row) and self._is_reusable(row)))
        }

    def recognized(self, plans: Sequence[list[PartRange]]) -> list[list[PartRange]]:
        found = self._find("content_sha256", [plan[0].sha256 for plan in plans if plan[0].sha256])
        rows = [
            row
            for row in found
            if row["status"] == "ok"
            and row["reading_fingerprint"] in self._fingerprints
            and self._is_reusable(row)
        ]
        rows = list({row["content_sha256"]: row for row in rows}.values())
        if not rows:
            return list(plans)
        regions = self._store.read("regions", ["doc_id"], sql_for_documents(rows))
        with_regions = set(regions["doc_id"].to_pylist())
        same_bytes = {row["content_sha256"]: row for row in rows if row["doc_id"] in with_regions}
        return [
            [_cached_range(plan[0].source, same_bytes[plan[0].sha256])]
            if plan[0].sha256 in same_bytes
            else plan
            for plan in plans
        ]

    def load(self, ranges: Sequence[PartRange]) -> Iterator[Output]:
        keys = [{"doc_id": r.cached[0], "batch_id": r.cached[1]} for r in ranges if r.cached]
        rows = self._store.read("documents", None, sql_for_documents(keys))
        loaded = {
            (row["doc_id"], row["batch_id"]): (document, row["reading_fingerprint"])
            for row, document, _ in load_rows(self._store, rows, "blocks")
        }
        for range in ranges:
            source = range.source
            if range.cached is None or range.cached not in loaded:
                raise PagemillError(f"{self._store.name} was changed while it was being read")
            document, fingerprint = loaded[range.cached]
            names = {"source_uri": source.uri, "relative_path": source.relative_path}
            yield Output(range, replace(document, doc_id=source.doc_id, **names), (), fingerprint)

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

    def _find(self, column: str, values: list[str]) -> list[Row]:
        rows = self._store.read("documents", _COLUMNS, sql_in(column, values))
        return list(split_superseded(rows)[0].to_pylist())


def _is_surely_same(source: Source, row: Row) -> bool:
    return bool(source.version) and is_same_file(source, row)


def _cached_range(source: Source, row: Row) -> PartRange:
    stored = row["doc_id"], row["batch_id"]
    return PartRange(source, 1, row["page_count"], 1, row["content_sha256"], cached=stored)
