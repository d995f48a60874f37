"""From the document model to Arrow rows. The committer fills in `batch_id` and `run_id`."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa
from msgspec import Struct

from pagemill.chunking.chunks import Chunk
from pagemill.config import Config
from pagemill.document import Document
from pagemill.sources.listing import Source
from pagemill.store.schema import SCHEMAS

Rows = dict[str, pa.RecordBatch]  # by the name of the table that they go to


def to_rows(
    document: Document, chunks: Sequence[Chunk], source: Source, sha256: str | None, config: Config
) -> Rows:
    failure = document.failure
    row = {
        "doc_id": document.doc_id,
        "source_uri": source.uri,
        "relative_path": source.relative_path,
        "source_size": source.size,
        "source_version": source.version,
        "content_sha256": sha256,
        "status": document.status,
        "error_code": failure.code.value if failure else None,
        "error": failure.message if failure else None,
        "retryable": failure is not None and failure.code.retryable,
        "page_count": len(document.pages),
        "chunk_count": len(chunks),
        "title": document.title,
        "pages": msgspec.to_builtins(document.pages),
        "metadata": "{}",
        "reading_fingerprint": config.reading_fingerprint,
        "chunking_fingerprint": config.chunking_fingerprint,
    }
    records = {
        "documents": [row],
        "blocks": _numbered(document.doc_id, document.blocks),
        "regions": _numbered(document.doc_id, document.regions),
        "chunks": [
            chunk | {"metadata": msgspec.json.encode(chunk["metadata"]).decode()}
            for chunk in msgspec.to_builtins(chunks)
        ],
    }
    return {name: pa.RecordBatch.from_pylist(rows, SCHEMAS[name]) for name, rows in records.items()}


def _numbered(doc_id: str, records: Sequence[Struct]) -> list[dict[str, Any]]:
    return [
        row | {"doc_id": doc_id, "position": position}
        for position, row in enumerate(msgspec.to_builtins(records))
    ]
