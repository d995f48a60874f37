"""Commits documents' rows to OUT's tables. A run has one committer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any
from uuid import uuid4

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import write_deltalake

from pagemill.config import Config
from pagemill.sources.storage import storage_errors
from pagemill.stages.report import Report
from pagemill.store import maintenance
from pagemill.store.fencing import FencedWriter
from pagemill.store.rows import Rows, with_constants
from pagemill.store.schema import DOCUMENT_TABLES, SCHEMAS
from pagemill.store.tables import Store, scan, sql_in

BATCHES_PER_RUN = 10**9  # a run's batch ids start at its epoch times this


class Committer:
    """Appends batches by size and on a timer, and deletes the replaced rows later, in `sweep`.

    Deleting for each batch would make a run quadratic.
    """

    def __init__(
        self, store: Store, config: Config, embedding: dict[str, Any] | None = None
    ) -> None:
        self._store, self._config, self._needs_sweep = store, config, True
        self._begin(embedding)
        with storage_errors(f"write to {store.name}"):
            store.create("runs")
        self._writer = FencedWriter(store)
        self._batch_id = self._writer.epoch * BATCHES_PER_RUN
        self.sweep()

    def next_run(self, embedding: dict[str, Any] | None) -> None:
        """Begins another run in the same epoch. Raises TakenOverError if a newer one has begun."""
        self._writer.reopen()
        self._begin(embedding)
        if self._needs_sweep:
            self.sweep()

    def _begin(self, embedding: dict[str, Any] | None) -> None:
        self._pending: dict[str, Rows] = {}  # by document, so that each is there whole and once
        self._pending_bytes = 0
        self._pending_since = 0.0
        self._is_streaming = self.has_written = False
        self._started_at = datetime.now(UTC)
        self.run_id = f"{self._started_at:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
        with storage_errors(f"write to {self._store.name}"):
            self._store.describe(self._config.stored_settings, embedding)

    @contextmanager
    def streaming(self) -> Iterator[None]:
        """Puts off sweeping, since documents on their way may be made of the replaced rows."""
        self._is_streaming = True
        try:
            yield
        finally:
            self._is_streaming = False

    def add(self, rows: Rows) -> None:
        if not self._pending:
            self._pending_since = time.monotonic()
        self._pending[rows["documents"]["doc_id"][0].as_py()] = rows
        self._pending_bytes += sum(batch.nbytes for batch in rows.values())

    def commit_if_due(self) -> None:
        full = self._pending_bytes >= self._config.pipeline.commit_mb << 20
        if full or time.monotonic() - self._pending_since >= self._config.pipeline.commit_seconds:
            self.commit()

    def commit(self) -> None:
        """Writes the pending rows. They stay pending until then, so Ctrl-C loses none."""
        if self._pending:
            self._writer.run(self._write_batch)
            self._pending, self._pending_bytes = {}, 0
            if self._batch_id % maintenance.SMALL_FILES == 0:
                self.compact()

    def sweep(self) -> None:
        if not self._is_streaming:
            self._writer.run(lambda: maintenance.sweep(self._writer))
            self._needs_sweep = False

    def compact(self) -> None:
        self._writer.run(lambda: maintenance.compact(self._writer))

    def delete_documents(self, doc_ids: list[str]) -> None:
        """Deletes from `documents` the given documents, which have no rows in other tables."""

        def delete() -> None:
            keys = scan(self._writer.table("documents"), "documents", ["doc_id", "batch_id"])
            own = keys.filter(pc.is_in(keys["doc_id"], pa.array(doc_ids, pa.string())))
            if own.num_rows:
                maintenance.delete(self._writer, "documents", own)

        self._writer.run(delete)

    def update(self, changes: pa.Table) -> None:
        """Sets columns of `documents` in place, by `doc_id`."""
        columns = {name: f"s.{name}" for name in changes.column_names if name != "doc_id"}

        def merge() -> None:
            self._writer.table("documents").merge(
                changes,
                "t.doc_id = s.doc_id",
                source_alias="s",
                target_alias="t",
                commit_properties=self._writer.tag,
            ).when_matched_update(columns).execute()

        self._writer.run(merge)

    def committed_ids(self) -> list[str]:
        """Returns the ids of this run's documents, read back from the table."""
        ours = sql_in("run_id", [self.run_id])
        table = partial(self._writer.table, "documents")
        rows = self._writer.run(lambda: scan(table(), "documents", ["doc_id"], ours))
        return list(rows["doc_id"].to_pylist())

    def record_run(self, source: str, report: Report, config: Config, *, completed: bool) -> None:
        row = msgspec.structs.asdict(report) | report.documents
        row |= {
            "run_id": self.run_id,
            "source": source,
            "started_at": self._started_at,
            "finished_at": datetime.now(UTC),
            "completed": completed,
            "settings": msgspec.json.encode(config.without_secrets).decode(),
            "regions": sum(report.regions.values()),
        }
        store, rows = self._writer.store, pa.Table.from_pylist([row], SCHEMAS["runs"])
        with storage_errors(f"write to {store.name}"):
            write_deltalake(store.create("runs"), rows, mode="append")

    def _write_batch(self) -> None:
        self._needs_sweep = self.has_written = True
        self._batch_id += 1  # on each attempt: the sweep takes what an earlier one wrote
        for name in DOCUMENT_TABLES:
            rows = pa.Table.from_batches(each[name] for each in self._pending.values())
            rows = with_constants(rows.combine_chunks(), batch_id=self._batch_id)
            if name == "documents":
                rows = with_constants(rows, run_id=self.run_id)
            if rows.num_rows:
                self._writer.append(name, rows)
