"""Which documents of one OUT a rebuild must bring into another, or take out of it."""

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import Config
from pagemill.sources.source import Source, SourceList
from pagemill.store.fingerprints import chunking_fingerprint
from pagemill.store.loading import Row
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import Store, among

_READ = ("reading_fingerprint", "status", *SOURCE_COLUMNS)
_MADE = ("chunking_fingerprint", "embedding_fingerprint")


def missing_documents(new: Store, old: Store, config: Config) -> tuple[SourceList, int]:
    """And how many `old` holds."""
    made = chunking_fingerprint(config), config.embedding_fingerprint
    rebuilds = set(_rebuilds(new, old).to_pylist())

    def is_held(row: Row) -> bool:
        if row["new run_id"] is None:
            return False
        is_current = _started(row["new run_id"]) >= _started(row["run_id"])
        if any(row[name] != row[f"new {name}"] for name in _READ):
            return is_current and row["new run_id"] not in rebuilds  # an ingest has moved on
        return is_current and tuple(row[f"new {name}"] for name in _MADE) == made

    held = new.current_documents([*_READ, *_MADE, "run_id"])
    held = held.rename_columns([f"new {name}" for name in held.column_names])
    rows = old.current_documents([*_READ, "run_id"]).join(held, "doc_id", "new doc_id")
    sources = SourceList()
    # In the order of their batches, so that a worker's documents lie in few files.
    for batch in rows.sort_by("batch_id").to_batches(1024):
        for row in batch.to_pylist():
            if not is_held(row):
                sources.append(source_of(row))
    return sources, rows.num_rows


def extra_documents(new: Store, old: Store) -> list[Source]:
    """Those that a rebuild brought, and that `old` has since pruned or replaced."""
    is_gone = ~pc.field("doc_id").isin(old.current_documents(["status"])["doc_id"].combine_chunks())
    rows = new.current_documents([*SOURCE_COLUMNS, "run_id"])
    rows = rows.filter(is_gone & pc.field("run_id").isin(_rebuilds(new, old)))
    return list(map(source_of, rows.to_pylist()))


def _rebuilds(new: Store, old: Store) -> pa.Array:
    return new.read("runs", ["run_id"], among("source", [old.url]))["run_id"].combine_chunks()


def _started(run_id: str) -> str:
    """A run's id begins with its time."""
    return run_id.rpartition("-")[0]
