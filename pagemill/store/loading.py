"""From stored rows back to the document model."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
import pyarrow as pa
from deltalake import DeltaTable

from pagemill.chunking.chunks import Chunk
from pagemill.document import Document
from pagemill.sources.storage import storage_errors
from pagemill.store.tables import Store, scan

PAGES_AT_ONCE = 2000  # a scan for each document is slow, and one for all does not fit in memory

Row = dict[str, Any]


def load_documents(
    store: Store, documents: pa.Table, *, with_chunks: bool
) -> Iterator[tuple[Document, list[Chunk]]]:
    """By relative path. With chunks, the blocks are left out."""
    names = ("regions", "chunks" if with_chunks else "blocks")
    with storage_errors(f"read {store.name}"):
        tables = {name: store.open(name) for name in names}
        for group in _groups(documents):
            content = {name: _rows_by_document(tables[name], name, group) for name in names}
            for row in group:
                own = {name: rows[row["doc_id"], row["batch_id"]] for name, rows in content.items()}
                yield _document(row | own), [_chunk(chunk) for chunk in own.get("chunks", ())]


def _groups(documents: pa.Table) -> Iterator[list[Row]]:
    ordered = documents.sort_by([("relative_path", "ascending"), ("source_uri", "ascending")])
    start = pages = 0
    for end, count in enumerate(ordered["page_count"].to_pylist(), 1):
        pages += count
        if pages >= PAGES_AT_ONCE or end == ordered.num_rows:
            yield ordered[start:end].to_pylist()
            start, pages = end, 0


def _rows_by_document(
    table: DeltaTable | None, name: str, documents: list[Row]
) -> defaultdict[tuple[str, int], list[Row]]:
    batches = ", ".join({str(row["batch_id"]) for row in documents})
    ids = ", ".join(f"'{row['doc_id']}'" for row in documents)
    found = scan(table, name, predicate=f"batch_id IN ({batches}) AND doc_id IN ({ids})")
    grouped = defaultdict(list)
    for row in found.sort_by("position").to_pylist():
        # A null leaves the field at its default, which is all that an older format could mean.
        fields = {column: value for column, value in row.items() if value is not None}
        grouped[row["doc_id"], row["batch_id"]].append(fields)
    return grouped


def _document(row: Row) -> Document:
    failure = {"code": row["error_code"], "message": row["error"]} if row["error_code"] else None
    return msgspec.convert(row | {"failure": failure}, Document)


def _chunk(row: Row) -> Chunk:
    return msgspec.convert(row | {"metadata": msgspec.json.decode(row["metadata"])}, Chunk)
