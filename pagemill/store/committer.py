"""Commit: the one writer of OUT's tables."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from uuid import uuid4

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import CommitProperties, Transaction, write_deltalake
from deltalake.exceptions import CommitFailedError

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.sources.storage import storage_errors
from pagemill.steps.report import Report
from pagemill.store.rows import Rows
from pagemill.store.schema import CONTENT_TABLES, SCHEMAS
from pagemill.store.tables import Store, scan, split_superseded

APPLICATION = "pagemill"
BATCHES_PER_RUN = 10**9  # a run's batch ids start at its epoch times this


class Committer:
    """Appends by size and on a timer. Deleting for each batch would make a run quadratic."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._config = config
        self._held: dict[str, Rows] = {}  # by document, so that each is there whole and once
        self._held_bytes = 0
        self._held_since = 0.0
        self._started_at = datetime.now(UTC)
        self.run_id = f"{self._started_at:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
        with self._writing():
            store.describe(config.remembered)
            self._tables = {name: store.create(name) for name in ("documents", *CONTENT_TABLES)}
            self._runs = store.create("runs")
            epoch = 1 + max(t.transaction_version(APPLICATION) or 0 for t in self._tables.values())
            self._batch_id = epoch * BATCHES_PER_RUN
            # The fence. Every commit carries the epoch and the handles are never refreshed, so
            # an older run that is still alive conflicts with these commits on its next one.
            self._tag = CommitProperties(app_transactions=[Transaction(APPLICATION, epoch)])
            for name in self._tables:
                self._append(name, SCHEMAS[name].empty_table())
        self.sweep()

    def add(self, rows: Rows) -> None:
        if not self._held:
            self._held_since = time.monotonic()
        self._held[rows["documents"]["doc_id"][0].as_py()] = rows
        self._held_bytes += sum(batch.nbytes for batch in rows.values())

    def commit_if_due(self) -> None:
        full = self._held_bytes >= self._config.pipeline.commit_mb << 20
        if full or time.monotonic() - self._held_since >= self._config.pipeline.commit_seconds:
            self.commit()

    def commit(self) -> None:
        held, self._held, self._held_bytes = self._held, {}, 0
        if not held:
            return
        self._batch_id += 1
        with self._writing():
            for name in (*CONTENT_TABLES, "documents"):  # `documents` last: it makes the rest count
                rows = pa.Table.from_batches(each[name] for each in held.values())
                rows = rows.combine_chunks()
                if name == "documents":
                    rows = _filled(rows, "run_id", self.run_id)
                if rows.num_rows:
                    self._append(name, _filled(rows, "batch_id", self._batch_id))

    def sweep(self) -> None:
        """Deletes the rows of a batch that a dead run left half written, and of old versions."""
        with self._writing():
            keys = scan(self._tables["documents"], "documents", ["doc_id", "batch_id"])
            # Every run sweeps before it appends, so only the newest batch can be an orphan.
            orphaned = f"batch_id > {pc.max(keys['batch_id']).as_py() or 0}"
            for name in CONTENT_TABLES:
                if scan(self._tables[name], name, ["batch_id"], orphaned).num_rows:
                    self._tables[name].delete(orphaned, commit_properties=self._tag)
            superseded = split_superseded(keys)[1]
            # `documents` last again: its old rows are the record of what is left to delete.
            for name in (*CONTENT_TABLES, "documents") if superseded.num_rows else ():
                self._delete(name, superseded)

    def committed_ids(self) -> list[str]:
        """The documents of this run, read back from the table."""
        with self._writing():
            ours = f"run_id = '{self.run_id}'"
            rows = scan(self._tables["documents"], "documents", ["doc_id"], ours)
        return list(rows["doc_id"].to_pylist())

    def record_run(self, source: str, report: Report, *, completed: bool) -> None:
        row = msgspec.structs.asdict(report) | report.documents
        row |= {
            "run_id": self.run_id,
            "source": source,
            "started_at": self._started_at,
            "finished_at": datetime.now(UTC),
            "completed": completed,
            "settings": msgspec.json.encode(self._config.without_secrets).decode(),
            "regions": sum(report.regions.values()),
        }
        with self._writing():
            write_deltalake(self._runs, pa.Table.from_pylist([row], SCHEMAS["runs"]), mode="append")

    def _append(self, name: str, rows: pa.Table) -> None:
        write_deltalake(self._tables[name], rows, mode="append", commit_properties=self._tag)

    def _delete(self, name: str, keys: pa.Table) -> None:
        # The list of batches lets Delta pass over the files of all the others.
        batches = ", ".join(map(str, pc.unique(keys["batch_id"]).to_pylist()))
        self._tables[name].merge(
            keys,
            f"t.batch_id IN ({batches}) AND t.batch_id = s.batch_id AND t.doc_id = s.doc_id",
            source_alias="s",
            target_alias="t",
            commit_properties=self._tag,
        ).when_matched_delete().execute()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with storage_errors(f"write to {self._store.name}"):
            try:
                yield
            except CommitFailedError as error:
                if "concurrent" not in str(error).lower():
                    raise
                raise PagemillError(
                    f"another run has taken over {self._store.name}, so this one stops"
                ) from None


def _filled(rows: pa.Table, column: str, value: object) -> pa.Table:
    field = rows.schema.field(column)
    values = pa.repeat(pa.scalar(value, field.type), rows.num_rows)
    return rows.set_column(rows.schema.get_field_index(column), field, values)
