"""Finds the documents that `rebuild` must copy into the new OUT, or remove from it."""

from typing import NamedTuple

import pyarrow.compute as pc

from pagemill.config import Config
from pagemill.sources.source import Source, SourceList
from pagemill.store.fingerprints import chunking_fingerprint
from pagemill.store.reader import Row
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import Store, sql_in

_READ = ("reading_fingerprint", "status", *SOURCE_COLUMNS)
_MADE = ("chunking_fingerprint", "embedding_fingerprint")


class RebuildDiff(NamedTuple):
    missing: SourceList  # in the old OUT, and absent or outdated in the new one
    extra: list[Source]  # copied by an earlier rebuild, and since removed from the old OUT
    total: int  # the documents of the old OUT


def rebuild_diff(new: Store, old: Store, config: Config) -> RebuildDiff:
    made = chunking_fingerprint(config), config.embedding_fingerprint
    runs = new.read("runs", ["run_id"], sql_in("source", [old.url]))["run_id"].combine_chunks()
    rebuilds = set(runs.to_pylist())

    def is_up_to_date(row: Row) -> bool:
        if row["new run_id"] is None:
            return False
        is_current = _started(row["new run_id"]) >= _started(row["run_id"])
        if any(row[name] != row[f"new {name}"] for name in _READ):
            return is_current and row["new run_id"] not in rebuilds  # an ingest has moved on
        return is_current and tuple(row[f"new {name}"] for name in _MADE) == made

    rebuilt = new.current_documents([*_READ, *_MADE, "run_id"])
    rows = old.current_documents([*_READ, "run_id"])
    is_gone = ~pc.field("doc_id").isin(rows["doc_id"].combine_chunks())
    extra = rebuilt.filter(is_gone & pc.field("run_id").isin(runs)).to_pylist()
    rebuilt = rebuilt.rename_columns([f"new {name}" for name in rebuilt.column_names])
    rows = rows.join(rebuilt, "doc_id", "new doc_id")
    sources = SourceList()
    # In the order of their batches, so that a worker's documents lie in few files.
    for batch in rows.sort_by("batch_id").to_batches(1024):
        for row in batch.to_pylist():
            if not is_up_to_date(row):
                sources.append(source_of(row))
    return RebuildDiff(sources, list(map(source_of, extra)), rows.num_rows)


def _started(run_id: str) -> str:
    """Returns the start time with which a run's id begins."""
    return run_id.rpartition("-")[0]
