"""Reads stored rows back into the document model."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

import msgspec
import pyarrow as pa
from deltalake import DeltaTable

from pagemill.chunking.chunker import Chunk
from pagemill.document import Document
from pagemill.sources.storage import storage_errors
from pagemill.store.older_rows import fill_locations, fill_part_kinds
from pagemill.store.schema import CONTENT_TABLES, SCHEMAS
from pagemill.store.tables import Store, scan, sql_in

PAGES_AT_ONCE = 2000  # a scan for each document is slow, and one for all does not fit in memory
PAGE_CHUNKS = 4  # count as a page, since a flowing text is one page however long it is

Row = dict[str, Any]


class PinnedStore(Store):
    """OUT as it is now, whatever runs replace later."""

    def pin(self) -> Self:
        with storage_errors(f"read {self.name}"):
            self._tables = {name: Store.open(self, name) for name in ("documents", *CONTENT_TABLES)}
            # A document's old rows are deleted only after `documents` has changed.
            while (documents := self._tables["documents"]) and _has_moved_on(documents):
                for name in CONTENT_TABLES:
                    if table := self._tables[name]:
                        table.update_incremental()
        return self

    def open(self, name: str) -> DeltaTable | None:
        return self._tables[name]


def _has_moved_on(table: DeltaTable) -> bool:
    before = table.version()
    table.update_incremental()
    return table.version() != before


def was_replaced(row: Row, blocks_or_chunks: Sequence[object]) -> bool:
    """Whether a run had deleted them, with that version, before they were loaded."""
    return bool(row["chunk_count"]) and not blocks_or_chunks


def load_rows(
    store: Store, documents: pa.Table, *parts: Literal["blocks", "chunks"], vectors: bool = False
) -> Iterator[tuple[Row, Document, list[Chunk]]]:
    """Yields each row with its document and chunks, by path. Only `parts` are loaded."""
    names = ("regions", *parts)
    with storage_errors(f"read {store.name}"):
        tables = {name: store.open(name) for name in names}
        for group in in_groups(documents):
            content = {
                name: _rows_by_document(tables[name], name, group, vectors) for name in names
            }
            fill_part_kinds(store, group)
            fill_locations(store, [c for own in content.get("chunks", {}).values() for c in own])
            for row in group:
                own = {name: rows[row["doc_id"], row["batch_id"]] for name, rows in content.items()}
                yield row, _document(row | own), list(map(_chunk, own.get("chunks", ())))


def sql_for_documents(documents: Sequence[Row]) -> str:
    """Returns a predicate for their rows. It may also match other versions of them."""
    columns = ("batch_id", "doc_id")
    return " AND ".join(sql_in(name, [row[name] for row in documents]) for name in columns)


def in_groups(documents: pa.Table) -> Iterator[list[Row]]:
    ordered = documents.sort_by([("relative_path", "ascending"), ("source_uri", "ascending")])
    start = pages = 0
    sizes = zip(ordered["page_count"].to_pylist(), ordered["chunk_count"].to_pylist(), strict=True)
    for end, (page_count, chunk_count) in enumerate(sizes, 1):
        pages += max(page_count, chunk_count // PAGE_CHUNKS, 1)
        if pages >= PAGES_AT_ONCE or end == ordered.num_rows:
            yield ordered[start:end].to_pylist()
            start, pages = end, 0


def _rows_by_document(
    table: DeltaTable | None, name: str, documents: list[Row], vectors: bool
) -> defaultdict[tuple[str, int], list[Row]]:
    columns = [column for column in SCHEMAS[name].names if vectors or column != "embedding"]
    found = scan(table, name, columns, sql_for_documents(documents))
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
    if "embedding" in row:
        row["embedding"] = array("f", row["embedding"]).tobytes()
    return msgspec.convert(row | {"metadata": msgspec.json.decode(row["metadata"])}, Chunk)
