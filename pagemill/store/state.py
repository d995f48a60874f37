"""`status`: what OUT holds now."""

from collections import Counter
from typing import Any

import pyarrow.compute as pc
from msgspec import Struct

from pagemill.config import Config, StrPath, build_config
from pagemill.steps.report import STATUSES, FileFailure
from pagemill.store.heartbeat import read_heartbeat
from pagemill.store.tables import Store

FINGERPRINTS = ("reading_fingerprint", "chunking_fingerprint", "embedding_fingerprint")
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


def status(out: StrPath) -> Status:
    """Works during a run too, and counts what is committed so far."""
    return status_with(out, {})


def status_with(out: StrPath, settings: dict[str, Any]) -> Status:
    store = Store.existing(out)
    config = build_config(store.remembered_settings, settings)
    documents = store.current_documents([*_COLUMNS, *FINGERPRINTS]).sort_by("source_uri")
    counts = Counter(documents["status"].to_pylist())

    def with_status(wanted: str) -> list[FileFailure]:
        rows = documents.filter(pc.field("status") == wanted).to_pylist()
        return [FileFailure(row["source_uri"], row["error_code"], row["error"]) for row in rows]

    runs = store.read("runs").drop_columns("settings").sort_by("started_at")
    return Status(
        documents={name: counts[name] for name in STATUSES},
        stale=documents.filter(is_stale(config)).num_rows,
        pages=pc.sum(documents["page_count"]).as_py() or 0,
        chunks=pc.sum(documents["chunk_count"]).as_py() or 0,
        failures=with_status("failed"),
        partial=with_status("partial"),
        settings=dict(store.remembered_settings),
        last_run=runs[-1:].to_pylist()[0] if runs.num_rows else None,
        running=read_heartbeat(store),
    )


def is_stale(config: Config) -> pc.Expression:
    read_otherwise = pc.field("reading_fingerprint") != config.reading_fingerprint
    chunked_otherwise = pc.field("chunking_fingerprint") != config.chunking_fingerprint
    return (pc.field("status") != "failed") & (read_otherwise | chunked_otherwise)
