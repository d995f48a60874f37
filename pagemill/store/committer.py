"""Commits documents' rows to OUT's tables. A run has one committer."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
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
from pagemill.errors import PagemillError
from pagemill.sources.storage import in_background, storage_errors
from pagemill.stages.report import Report
from pagemill.store import maintenance
from pagemill.store.fencing import FencedWriter
from pagemill.store.rows import Rows, with_constants
from pagemill.store.schema import DOCUMENT_TABLES, SCHEMAS
from pagemill.store.tables import Store, scan, sql_in

BATCHES_PER_RUN = 10**9  # a run's batch ids start at its epoch times this
FIRST_COMMIT_SECONDS = 1.0  # then each waits as long as all before it, up to `commit_seconds`


class Committer:
    """Appends batches by size and on a timer, and deletes the replaced rows later, in `sweep`.

    Deleting for each batch would make a run quadratic.
    """

    def __init__(
        self, store: Store, config: Config, embedding: dict[str, Any] | None = None
    ) -> None:
        self._config, self._needs_sweep = config, True
        self.on_commit: Callable[[], None] = lambda: None
        self._begin()
        with storage_errors(f"write to {store.name}"):
            store.describe(config.stored_settings, embedding)
            store.create("runs")
        self.writer = FencedWriter(store)
        self._batch_id = self.writer.epoch * BATCHES_PER_RUN
        self.sweep()

    def next_run(self, embedding: dict[str, Any] | None) -> None:
        """Begins another run in the same epoch. Raises TakenOverError if a newer one has begun."""
        self.writer.reopen()
        store, settings = self.writer.store, self._config.stored_settings
        if store.stored_settings != settings or (embedding and not store.embedding):
            with storage_errors(f"write to {store.name}"):  # a run that failed has undone them
                store.describe(settings, embedding)
        self._begin()
        if self._needs_sweep:
            self.sweep()

    def _begin(self) -> None:
        self._pending: dict[str, Rows] = {}  # by document, so that each is there whole and once
        self._pending_bytes = 0
        self._pending_since = self._first_added = 0.0
        self._writing: Future[None] | None = None
        self._is_streaming = self.has_written = False
        self._started_at = datetime.now(UTC)
        self.run_id = f"{self._started_at:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"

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
            self._first_added = self._first_added or self._pending_since
        self._pending[rows["documents"]["doc_id"][0].as_py()] = rows
        self._pending_bytes += sum(batch.nbytes for batch in rows.values())

    def commit_if_due(self) -> None:
        settings, since = self._config.pipeline, self._pending_since
        delay = min(max(since - self._first_added, FIRST_COMMIT_SECONDS), settings.commit_seconds)
        if self._pending_bytes >= settings.commit_mb << 20 or time.monotonic() - since >= delay:
            self.commit()

    def commit(self) -> None:
        """Writes the pending rows. Ctrl-C does not stop that, and the next call waits for it."""
        if not (self._pending or self._writing):
            return
        self._writing = writing = self._writing or in_background(self._write_pending)
        wait([writing])
        self._writing = None
        writing.result()
        self.on_commit()
        if self._batch_id % maintenance.SMALL_FILES == 0:
            self.compact()

    def sweep(self) -> None:
        if not self._is_streaming:
            self.writer.run(lambda: maintenance.sweep(self.writer))
            self._needs_sweep = False

    def compact(self) -> None:
        self.writer.run(lambda: maintenance.compact(self.writer))

    def delete_documents(self, doc_ids: list[str]) -> None:
        """Deletes from `documents` the given documents, which have no rows in other tables."""

        def delete() -> None:
            keys = scan(self.writer.table("documents"), "documents", ["doc_id", "batch_id"])
            own = keys.filter(pc.is_in(keys["doc_id"], pa.array(doc_ids, pa.string())))
            if own.num_rows:
                maintenance.delete(self.writer, "documents", own)

        self.writer.run(delete)

    def update(self, changes: pa.Table) -> None:
        """Sets columns of `documents` in place, by `doc_id`."""
        columns = {name: f"s.{name}" for name in changes.column_names if name != "doc_id"}

        def merge() -> None:
            self.writer.table("documents").merge(
                changes,
                "t.doc_id = s.doc_id",
                source_alias="s",
                target_alias="t",
                commit_properties=self.writer.tag,
            ).when_matched_update(columns).execute()

        self.writer.run(merge)

    def committed_ids(self) -> list[str]:
        """Returns the ids of this run's documents, read back from the table."""
        ours = sql_in("run_id", [self.run_id])
        table = partial(self.writer.table, "documents")
        rows = self.writer.run(lambda: scan(table(), "documents", ["doc_id"], ours))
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
        store, rows = self.writer.store, pa.Table.from_pylist([row], SCHEMAS["runs"])
        with storage_errors(f"write to {store.name}"):
            if not (table := store.open("runs")):  # as when its disk is not mounted
                raise PagemillError(f"cannot write to {store.name}: `runs` is gone")
            write_deltalake(table, rows, mode="append")

    def _write_pending(self) -> None:
        self._needs_sweep = self.has_written = True
        self.writer.run(self._write_batch)
        self._pending, self._pending_bytes = {}, 0

    def _write_batch(self) -> None:
        self._batch_id += 1  # on each attempt: the sweep takes what an earlier one wrote
        tables = {}
        for name in DOCUMENT_TABLES:
            rows = pa.Table.from_batches(each[name] for each in self._pending.values())
            tables[name] = with_constants(rows.combine_chunks(), batch_id=self._batch_id)
        documents = with_constants(tables.pop("documents"), run_id=self.run_id)
        self.writer.append_all({name: rows for name, rows in tables.items() if rows.num_rows})
        self.writer.append("documents", documents)  # last, which makes the batch count
