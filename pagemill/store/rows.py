"""Converts the document model to Arrow rows. The committer adds `batch_id` and `run_id`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from pagemill.config import Config
from pagemill.document import with_visible_title
from pagemill.errors import Code, Failure
from pagemill.sources.source import Source, address_of
from pagemill.stages.records import Output
from pagemill.store.fingerprints import chunking_fingerprint, reading_fingerprint
from pagemill.store.schema import SCHEMAS

Rows = dict[str, pa.RecordBatch]  # by the name of the table that they go to
SOURCE_COLUMNS = (
    "source_uri",
    "relative_path",
    "source_size",
    "source_version",
    "metadata",
    "manifest",
    "source_ctime",
    "out_of_date",
    "parent_id",
    "root_id",
    "root_sha256",
)
Tabular = TypeVar("Tabular", pa.Table, pa.RecordBatch)


def to_rows(output: Output, config: Config) -> Rows:
    document, chunks, source = output.document, output.chunks, output.range.source
    fingerprint = reading_fingerprint(config, output.range.reader_version)
    failure = document.failure
    row = {
        "doc_id": document.doc_id,
        "source_uri": source.uri,
        "relative_path": source.relative_path,
        "source_size": source.size,
        "source_version": source.version,
        "content_sha256": output.range.sha256,
        "status": document.status,
        "error_code": failure.code.value if failure else None,
        "error": failure.message if failure else None,
        "retryable": failure is not None and failure.code.retryable,
        "page_count": len(document.pages),
        "chunk_count": len(chunks),
        "title": with_visible_title(document, hidden=config.hidden).title,
        "pages": msgspec.to_builtins(document.pages),
        "part_kind": document.part_kind and document.part_kind.value,
        "metadata": source.metadata,
        "manifest": source.manifest,
        "source_ctime": source.ctime,
        "out_of_date": source.out_of_date,
        "parent_id": source.parent_id,
        "root_id": source.root_id,
        "root_sha256": source.root_sha256,
        "reading_fingerprint": output.reading_fingerprint or fingerprint,
        "chunking_fingerprint": chunking_fingerprint(config),
        "embedding_fingerprint": config.embedding_fingerprint,
    }
    metadata = [source.metadata] * len(chunks)
    vectors = [np.frombuffer(c.embedding, np.float32) if c.embedding else None for c in chunks]
    return {
        "documents": pa.RecordBatch.from_pylist([row], SCHEMAS["documents"]),
        "blocks": _batch("blocks", document.doc_id, document.blocks),
        "regions": _batch("regions", document.doc_id, document.regions),
        "chunks": _batch("chunks", document.doc_id, chunks, metadata=metadata, embedding=vectors),
    }


def source_of(row: Mapping[str, Any]) -> Source:
    """Returns the source that a row of `documents` was read from."""
    uri, size, version = row["source_uri"], row["source_size"], row["source_version"]
    labels = row["doc_id"], row["metadata"], row["manifest"]
    notes = row["source_ctime"], row["out_of_date"]
    family = row["parent_id"], row["root_id"], row["root_sha256"]
    path, address = row["relative_path"], address_of(uri)
    return Source(uri, path, size, version, address, *labels, *notes, *family)


def is_same_file(source: Source, row: Mapping[str, Any]) -> bool:
    """Whether a file is the stored one, as far as can be told without reading it."""
    stored = row["source_uri"], row["source_size"], row["source_version"], row["source_ctime"]
    return (source.uri, source.size, source.version, source.ctime) == stored


def with_constants(rows: Tabular, **values: object) -> Tabular:
    """Returns `rows` with each named column set to one value."""
    for column, value in values.items():
        field = rows.schema.field(column)
        repeated = pa.repeat(pa.scalar(value, field.type), rows.num_rows)
        rows = rows.set_column(rows.schema.get_field_index(column), field, repeated)
    return rows


def _batch(table: str, doc_id: str, records: Sequence[Struct], **given: Any) -> pa.RecordBatch:
    """Builds a table's rows. Each column that is not `given` is the field of the same name."""
    count = len(records)
    columns = given | {
        "doc_id": [doc_id] * count,
        "batch_id": [None] * count,
        "position": range(count),
    }
    for name in SCHEMAS[table].names:
        if name not in columns:
            columns[name] = msgspec.to_builtins([getattr(record, name) for record in records])
    return pa.RecordBatch.from_pydict(columns, SCHEMAS[table])


class FailedVersion(Struct, frozen=True):
    """A newer version of a file that failed, so that the document keeps its older text.

    `documents.out_of_date` holds it as JSON.
    """

    source_uri: str
    source_size: int
    source_version: str
    source_ctime: str | None
    error_code: Code
    error: str

    @classmethod
    def of(cls, source: Source, failure: Failure) -> Self:
        file = source.uri, source.size, source.version, source.ctime
        return cls(*file, failure.code, failure.message)

    @classmethod
    def decoded(cls, text: str) -> Self:
        return msgspec.json.decode(text, type=cls)

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    def would_fail_again(self, source: Source) -> bool:
        is_same = self == self.of(source, Failure(self.error_code, self.error))
        return is_same and bool(source.version) and not self.error_code.retryable
