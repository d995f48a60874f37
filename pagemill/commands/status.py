"""`status`: what OUT holds now."""

from collections import Counter
from typing import Any

import msgspec
import pyarrow.compute as pc
from msgspec import Struct

from pagemill.config import StrPath, build_config
from pagemill.stages.report import STATUSES, FileFailure
from pagemill.store.fingerprints import FINGERPRINTS, is_stale
from pagemill.store.heartbeat import WatchState, read_heartbeat
from pagemill.store.indexes import registered_indexes
from pagemill.store.rows import FailedVersion
from pagemill.store.tables import Store

_COLUMNS = ("source_uri", "status", "error_code", "error", "page_count", "chunk_count")


class Status(Struct, frozen=True):
    """See docs/commands.md for each field."""

    documents: dict[str, int]
    stale: int
    pages: int
    chunks: int
    failures: list[FileFailure]
    partial: list[FileFailure]
    settings: dict[str, Any]
    last_run: dict[str, Any] | None
    running: dict[str, Any] | None = None
    out_of_date: list[FileFailure] = []
    indexes: list[str] = []
    watching: WatchState | None = None


def status(out: StrPath) -> Status:
    """Counts what OUT holds. During a run, that is what has been committed so far."""
    return status_with(out, {})


def status_with(out: StrPath, settings: dict[str, Any]) -> Status:
    store = Store.existing(out)
    config = build_config(store.stored_settings, settings)
    documents = store.current_documents([*_COLUMNS, *FINGERPRINTS, "out_of_date"])
    documents = documents.sort_by("source_uri")
    kept = map(FailedVersion.decoded, documents["out_of_date"].drop_null().to_pylist())
    counts = Counter(documents["status"].to_pylist())

    def with_status(wanted: str) -> list[FileFailure]:
        rows = documents.filter(pc.field("status") == wanted).to_pylist()
        return [FileFailure(row["source_uri"], row["error_code"], row["error"]) for row in rows]

    runs = store.read("runs").drop_columns("settings").sort_by("started_at")
    running = read_heartbeat(store) or {}
    watching = msgspec.convert(running.pop("watching", None), WatchState | None)
    return Status(
        documents={name: counts[name] for name in STATUSES},
        stale=documents.filter(is_stale(config)).num_rows,
        pages=pc.sum(documents["page_count"]).as_py() or 0,
        chunks=pc.sum(documents["chunk_count"]).as_py() or 0,
        failures=with_status("failed"),
        partial=with_status("partial"),
        settings=dict(store.stored_settings),
        last_run=runs[-1:].to_pylist()[0] if runs.num_rows else None,
        running=running if running.keys() - {"updated_at"} else None,  # a watch may be idle
        out_of_date=[FileFailure(new.source_uri, new.error_code.value, new.error) for new in kept],
        indexes=[entry.target for entry in registered_indexes(store)],
        watching=watching,
    )
