"""Table maintenance: deletes replaced rows, compacts small files, and erases unused ones."""

import math
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import DeltaError

from pagemill.errors import PagemillError
from pagemill.formats.reader import IMAGES
from pagemill.sources.storage import TEMP_NAME, find_files, is_local, remove_files, storage_errors
from pagemill.stages.image_folder import is_kept_image
from pagemill.store.fencing import FencedWriter
from pagemill.store.heartbeat import is_being_written
from pagemill.store.schema import CONTENT_TABLES, DOCUMENT_TABLES, SCHEMAS
from pagemill.store.scratch import clear_scratch
from pagemill.store.tables import Store, scan, split_superseded, sql_in

FILE_BYTES = 32 << 20  # what compaction aims at; a delete rewrites each file that it touches
SMALL_FILES = 16  # of less than a quarter of that, before a table is compacted
_LOG_RETENTION = "delta.logRetentionDuration"
_RETENTIONS = {  # Delta's defaults
    _LOG_RETENTION: "interval 30 days",
    "delta.deletedFileRetentionDuration": "interval 7 days",
}
_PART = r"part-\d[\w.-]*\.parquet"


def sweep(writer: FencedWriter) -> None:
    """Deletes the rows of half-written batches and of documents' old versions."""
    keys = scan(writer.table("documents"), "documents", ["doc_id", "batch_id"])
    whole = set(pc.unique(keys["batch_id"]).to_pylist())
    for name in CONTENT_TABLES:
        if orphans := distinct(writer.table(name), "batch_id") - whole:
            writer.table(name).delete(sql_in("batch_id", orphans), commit_properties=writer.tag)
    superseded = split_superseded(keys)[1]
    # `documents` last: its old rows are the record of what is left to delete.
    for name in DOCUMENT_TABLES if superseded.num_rows else ():
        delete(writer, name, superseded)


def delete(writer: FencedWriter, name: str, keys: pa.Table) -> None:
    # The list of batches lets Delta pass over the files of all the others.
    batches = sql_in("t.batch_id", pc.unique(keys["batch_id"]).to_pylist())
    writer.table(name).merge(
        keys,
        f"{batches} AND t.batch_id = s.batch_id AND t.doc_id = s.doc_id",
        source_alias="s",
        target_alias="t",
        commit_properties=writer.tag,
    ).when_matched_delete().execute()


def compact(writer: FencedWriter) -> None:
    for name in DOCUMENT_TABLES:
        compact_table(writer.table(name), writer.tag)


def compact_table(table: DeltaTable, tag: CommitProperties | None) -> None:
    sizes = pa.table(table.get_add_actions())["size_bytes"].to_pylist()
    if sum(size < FILE_BYTES / 4 for size in sizes) >= SMALL_FILES:
        table.optimize.compact(
            target_size=FILE_BYTES, max_concurrent_tasks=1, commit_properties=tag
        )
        # Only what has been unused for Delta's seven days: a reader may still be on the rest.
        table.vacuum(dry_run=False, commit_properties=tag)


def trim_log(
    table: DeltaTable, tag: CommitProperties | None, seconds: float, *, tombstones: bool = False
) -> None:
    """Erases the log's older entries and, with `tombstones`, its record of removed files."""
    defaults = _RETENTIONS if tombstones else {_LOG_RETENTION: _RETENTIONS[_LOG_RETENTION]}
    stored = table.metadata().configuration
    # One in seconds was left by a call that was killed.
    usual = defaults | {k: v for k, v in stored.items() if k in defaults and "seconds" not in v}
    short = dict.fromkeys(defaults, f"interval {math.ceil(seconds)} seconds")
    table.alter.set_table_properties(short, commit_properties=tag)
    table.create_checkpoint()
    table.cleanup_metadata()
    table.alter.set_table_properties(usual, commit_properties=tag)


def distinct(table: DeltaTable, column: str) -> set[Any]:
    found: set[Any] = set()
    # Through Arrow, which lets other threads run while it waits for storage.
    for rows in pa.RecordBatchReader.from_stream(table.scan([column])):
        found.update(pc.unique(rows[column]).to_pylist())
    return found


def erase_unused(store: Store, retain_hours: int, scratch: str | None = None) -> int:
    """Erases the files that no table uses any more, and returns their number."""
    if is_being_written(store):
        raise PagemillError(f"a run is writing to {store.name}; vacuum it when that has ended")
    with storage_errors(f"write to {store.name}"):
        store.describe(store.stored_settings)  # the tables gain today's columns
    writer = FencedWriter(store)
    writer.run(lambda: sweep(writer))
    writer.run(lambda: compact(writer))
    clear_scratch(store, scratch)
    erased = writer.run(partial(_erase_images, writer, retain_hours))
    for name in DOCUMENT_TABLES:
        erased += writer.run(partial(_erase_files, writer, name, retain_hours))
    return erased + _erase_temp_files(store)


def _erase_temp_files(store: Store) -> int:
    """Erases a killed run's temporary files, which Delta's vacuum ignores."""
    if not is_local(store.fs):
        return 0
    patterns = dict.fromkeys(DOCUMENT_TABLES, rf"{_PART}#\d+") | {IMAGES: TEMP_NAME}
    with storage_errors(f"write to {store.name}"):
        found = (
            find_files(store.fs, f"{store.path}/{name}", own) for name, own in patterns.items()
        )
        temps = list(chain.from_iterable(found))
        remove_files(store.fs, temps)
    return len(temps)


def unused_files(store: Store, name: str, table: DeltaTable, hours: int) -> list[str]:
    """Lists a table's unused files. Delta's full vacuum would take a user's files too."""
    fs, folder, key = store.fs, f"{store.path}/{name}", {*SCHEMAS[name].names[:2]}
    replaced = partial(table.vacuum, dry_run=True, enforce_retention_duration=False)
    expired, known = (
        set(replaced(hours)),
        {*replaced(0), *map(posixpath.basename, table.file_uris())},
    )
    since = datetime.now(UTC) - timedelta(hours=hours)

    def is_orphan(file: str) -> bool:
        """Whether pagemill wrote a file that the log does not know, as a killed run may."""
        if file in known or not re.fullmatch(_PART, file):
            return False
        if hours and fs.modified(f"{folder}/{file}") > since:
            return False
        with fs.open(f"{folder}/{file}", "rb") as stream, suppress(pa.ArrowInvalid):
            about = pq.read_metadata(stream)
            return "delta-rs" in about.created_by and key <= {*about.schema.names}
        return False

    paths = (file["name"] for file in fs.ls(folder, detail=True) if file["type"] == "file")
    files = map(posixpath.basename, paths)
    return [f"{folder}/{file}" for file in files if file in expired or is_orphan(file)]


def _erase_files(writer: FencedWriter, name: str, hours: int) -> int:
    erased = unused_files(writer.store, name, writer.table(name), hours)
    remove_files(writer.store.fs, erased)
    # The log of a table of format 1 holds the least and greatest text of each file.
    trim_log(writer.table(name), writer.tag, hours * 3600)
    return len(erased)


def _erase_images(writer: FencedWriter, hours: int) -> int:
    """Erases the images that no version within the retention period names."""

    def versions() -> Iterator[DeltaTable]:
        yield (blocks := writer.table("blocks"))
        since = (datetime.now(UTC) - timedelta(hours=hours)).timestamp()
        for commit in blocks.history():
            if commit.get("operation") in ("MERGE", "DELETE") and commit["timestamp"] / 1e3 > since:
                table = writer.store.create("blocks")
                with suppress(DeltaError):  # a watch has erased that version
                    table.load_as_version(commit["version"] - 1)
                    if all(map(writer.store.fs.exists, _paths(writer.store, table))):
                        yield table

    unused = unused_images(writer.store, versions())
    remove_files(writer.store.fs, unused)
    return len(unused)


def _paths(store: Store, blocks: DeltaTable) -> list[str]:
    return [f"{store.path}/blocks/{posixpath.basename(uri)}" for uri in blocks.file_uris()]


def unused_images(store: Store, versions: Iterable[DeltaTable]) -> list[str]:
    """Lists the kept images that none of these versions of `blocks` names."""
    fs, folder = store.fs, f"{store.path}/{IMAGES}"
    if not fs.exists(folder):
        return []
    used = {image for table in versions for image in distinct(table, "image")}
    files = (file["name"] for file in fs.ls(folder, detail=True) if file["type"] == "file")
    names = (f"{IMAGES}/{posixpath.basename(path)}" for path in files)
    paths = (f"{store.path}/{n}" for n in names if is_kept_image(n) and n not in used)
    return [path for path in paths if sha256(fs.cat_file(path)).hexdigest() in path]
