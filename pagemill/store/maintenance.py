"""Deletes the rows that no longer count, and joins small files."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

from pagemill.store.fencing import Writer
from pagemill.store.schema import CONTENT_TABLES, DOCUMENT_TABLES
from pagemill.store.tables import among, scan, split_superseded

FILE_BYTES = 32 << 20  # what compaction aims at; a delete rewrites each file that it touches
SMALL_FILES = 16  # of less than a quarter of that, before a table is compacted


def sweep(writer: Writer) -> None:
    """The rows of batches that were left half written, and of old versions."""
    keys = scan(writer.table("documents"), "documents", ["doc_id", "batch_id"])
    whole = set(pc.unique(keys["batch_id"]).to_pylist())
    for name in CONTENT_TABLES:
        if orphans := distinct(writer.table(name), "batch_id") - whole:
            writer.table(name).delete(among("batch_id", orphans), commit_properties=writer.tag)
    superseded = split_superseded(keys)[1]
    # `documents` last: its old rows are the record of what is left to delete.
    for name in DOCUMENT_TABLES if superseded.num_rows else ():
        delete(writer, name, superseded)


def delete(writer: Writer, name: str, keys: pa.Table) -> None:
    # The list of batches lets Delta pass over the files of all the others.
    batches = among("t.batch_id", pc.unique(keys["batch_id"]).to_pylist())
    writer.table(name).merge(
        keys,
        f"{batches} AND t.batch_id = s.batch_id AND t.doc_id = s.doc_id",
        source_alias="s",
        target_alias="t",
        commit_properties=writer.tag,
    ).when_matched_delete().execute()


def compact(writer: Writer) -> None:
    for name in DOCUMENT_TABLES:
        sizes = pa.table(writer.table(name).get_add_actions())["size_bytes"].to_pylist()
        if sum(size < FILE_BYTES / 4 for size in sizes) >= SMALL_FILES:
            writer.table(name).optimize.compact(
                target_size=FILE_BYTES, max_concurrent_tasks=1, commit_properties=writer.tag
            )
            # Only what has been unused for Delta's seven days: a reader may still be on the rest.
            writer.table(name).vacuum(dry_run=False, commit_properties=writer.tag)


def distinct(table: DeltaTable, column: str) -> set[Any]:
    found: set[Any] = set()
    # Through Arrow, which lets other threads run while it waits for storage.
    for rows in pa.RecordBatchReader.from_stream(table.scan([column])):
        found.update(pc.unique(rows[column]).to_pylist())
    return found
