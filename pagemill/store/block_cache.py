"""Finds blocks in OUT that spare a file from being read, or its regions from a second OCR."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.document import Document
from pagemill.errors import PagemillError
from pagemill.sources.source import Source
from pagemill.stages.records import PartRange
from pagemill.store.fingerprints import current_reading_fingerprints
from pagemill.store.reader import Row, load_rows, sql_for_documents
from pagemill.store.rows import is_same_file
from pagemill.store.tables import Store, split_superseded, sql_in

_COLUMNS = (
    *("doc_id", "batch_id", "source_size", "source_version", "content_sha256", "page_count"),
    *("source_uri", "status", "source_ctime", "retryable", "reading_fingerprint"),
)


class BlockCache:
    def __init__(self, out: str, config: Config, *, rebuilding: bool = False) -> None:
        """In a rebuild every document is taken from `out`, however it was read."""
        self._store = Store(out)
        self._fingerprints = current_reading_fingerprints(config)
        self._redo = config.redo
        self._rebuilding = rebuilding

    def unchanged(self, sources: Sequence[Source]) -> dict[Source, PartRange]:
        """Those that need only be chunked or embedded again."""
        rows = {row["doc_id"]: row for row in self._find("doc_id", [s.doc_id for s in sources])}
        return {
            source: _as_copy(source, row)
            for source in sources
            if (row := rows.get(source.doc_id))
            and (self._rebuilding or (_is_surely_same(source, row) and self._may_stand(row)))
        }

    def recognized(self, plans: Sequence[list[PartRange]]) -> list[list[PartRange]]:
        """Each document's ranges, or one copy if a model has read a file with the same bytes."""
        found = self._find("content_sha256", [plan[0].sha256 for plan in plans if plan[0].sha256])
        rows = [
            row
            for row in found
            if row["status"] == "ok"
            and row["reading_fingerprint"] in self._fingerprints
            and self._may_stand(row)
        ]
        rows = list({row["content_sha256"]: row for row in rows}.values())
        if not rows:
            return list(plans)
        asked = self._store.read("regions", ["doc_id"], sql_for_documents(rows))[
            "doc_id"
        ].to_pylist()
        twins = {row["content_sha256"]: row for row in rows if row["doc_id"] in asked}
        return [
            [_as_copy(plan[0].source, twins[plan[0].sha256])] if plan[0].sha256 in twins else plan
            for plan in plans
        ]

    def load(self, ranges: Sequence[PartRange]) -> Iterator[tuple[PartRange, Document, str]]:
        """Each with its document and the fingerprint of how that was read."""
        keys = [{"doc_id": r.copy_of[0], "batch_id": r.copy_of[1]} for r in ranges if r.copy_of]
        rows = self._store.read("documents", None, sql_for_documents(keys))
        loaded = {
            (row["doc_id"], row["batch_id"]): (document, row["reading_fingerprint"])
            for row, document, _ in load_rows(self._store, rows, "blocks")
        }
        for range in ranges:
            source = range.source
            if range.copy_of is None or range.copy_of not in loaded:
                raise PagemillError(f"{self._store.name} was changed while it was being read")
            document, fingerprint = loaded[range.copy_of]
            names = {"source_uri": source.uri, "relative_path": source.relative_path}
            yield range, replace(document, doc_id=source.doc_id, **names), fingerprint

    def _may_stand(self, row: Row) -> bool:
        stale = self._redo == "stale" and row["reading_fingerprint"] not in self._fingerprints
        asked_again = stale or self._redo in ("all", row["status"])
        return not (asked_again or row["retryable"] or row["status"] == "failed")

    def _find(self, column: str, values: list[str]) -> list[Row]:
        rows = self._store.read("documents", _COLUMNS, sql_in(column, values))
        return list(split_superseded(rows)[0].to_pylist())


def _is_surely_same(source: Source, row: Row) -> bool:
    return bool(source.version) and is_same_file(source, row)


def _as_copy(source: Source, row: Row) -> PartRange:
    stored = row["doc_id"], row["batch_id"]
    return PartRange(source, 1, row["page_count"], 1, row["content_sha256"], copy_of=stored)
