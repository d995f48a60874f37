"""OUT as an index sees it: the chunks that count now, read as a stream."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import StrPath
from pagemill.retrieval.databases.protocol import Description
from pagemill.sources.storage import storage_errors
from pagemill.store.reader import sql_for_documents
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store, scan_batches, sql_in
from pagemill.store.vectors import stored_model

BATCH_ROWS = 1000
_VERSION_COLUMNS = ("doc_id", "batch_id", "run_id", "metadata")


class Snapshot:
    def __init__(self, out: StrPath) -> None:
        self.store = store = Store.existing(out)
        with storage_errors(f"read {store.name}"):
            self.embedding = stored_model(store)
            documents = store.current_documents(
                [n for n in SCHEMAS["documents"].names if n != "pages"]
            )
            self.documents = documents.filter(pc.field("chunk_count") > 0)
            self._chunks = store.open("chunks")  # second, so that it holds all that they count on
        # Delta's own id for the table, which goes with OUT when that is moved.
        self.description = Description(
            str(self._chunks.metadata().id) if self._chunks else store.url, self.embedding
        )

    @cached_property
    def stamps(self) -> dict[str, str]:
        """Maps each document to its stamp, which changes whenever any of its chunks does."""
        stamps = {}
        for batch in self.documents.select(_VERSION_COLUMNS).to_batches(BATCH_ROWS):
            for row in batch.to_pylist():
                digest = hashlib.sha256(msgspec.json.encode([row, self.embedding])).hexdigest()
                stamps[row["doc_id"]] = f"{row['doc_id']}/{digest[:16]}"
        return stamps

    @property
    def counts(self) -> Counter[str]:
        """What `Index.stamps` returns when the index is in sync."""
        counts = self.documents["chunk_count"].to_pylist()
        return Counter(dict(zip(self.stamps.values(), counts, strict=True)))

    @property
    def chunk_count(self) -> int:
        return int(pc.sum(self.documents["chunk_count"]).as_py() or 0)

    def rows_of(self, doc_ids: Sequence[str]) -> pa.Table:
        wanted = pa.array(doc_ids, pa.string())
        return self.documents.filter(pc.is_in(self.documents["doc_id"], wanted))

    def chunks(self, documents: pa.Table, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yields the chunks of some rows of `self.documents`, in no order."""
        if not (self._chunks and documents.num_rows):
            return
        names = dict.fromkeys(["doc_id", "batch_id", *columns])
        schema = pa.schema([SCHEMAS["chunks"].field(name) for name in names])
        batch_of = dict(
            zip(*documents.select(["doc_id", "batch_id"]).to_pydict().values(), strict=True)
        )
        if documents.num_rows <= BATCH_ROWS:
            wanted = sql_for_documents(documents.select(["doc_id", "batch_id"]).to_pylist())
        else:
            wanted = sql_in("batch_id", batch_of.values())
        with storage_errors(f"read {self.store.name}/chunks"):
            for rows in scan_batches(self._chunks, schema, wanted):
                keys = zip(rows["doc_id"].to_pylist(), rows["batch_id"].to_pylist(), strict=True)
                counted = [batch_of.get(doc_id) == batch_id for doc_id, batch_id in keys]
                rows = rows.filter(pa.array(counted, pa.bool_()))
                for start in range(0, rows.num_rows, BATCH_ROWS):
                    yield rows.slice(start, BATCH_ROWS)


def metadata_of(encoded: str | None) -> dict[str, Any]:
    return msgspec.json.decode(encoded or "{}", type=dict[str, Any])
