"""OUT at one moment: the documents that count now, and their chunks, read as a stream."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

from pagemill.config import StrPath
from pagemill.retrieval.databases.protocol import Description
from pagemill.sources.parquet import parquet_file
from pagemill.sources.storage import storage_errors, with_retries
from pagemill.store.indexes import REQUIRED_KEYS, decoded_keys
from pagemill.store.older_rows import fill_locations
from pagemill.store.reader import sql_for_documents
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store, conformed, scan, scan_batches, split_superseded, sql_in
from pagemill.store.vectors import stored_model

BATCH_ROWS = 1000
RECORD_LAYOUT = 2  # raise it when an index's records or terms change: the next sync rewrites them
ROW_COLUMNS = [name for name in SCHEMAS["chunks"].names if name not in ("batch_id", "embedding")]
_STAMPED = ["doc_id", "batch_id", "run_id", "metadata"]
_COLUMNS = [*_STAMPED, "relative_path", "chunk_count", "source_uri", "status", "title"]
_COLUMNS += ["page_count", "part_kind", "parent_id", "reading_fingerprint"]
_SCHEMA = pa.schema([SCHEMAS["documents"].field(name) for name in _COLUMNS])
_HEAD_BYTES = 1 << 16  # of a file that tells whether OUT has changed

Row = dict[str, Any]


class Version(NamedTuple):
    """One version of a document. Its stamp changes whenever any of its records in an index does."""

    doc_id: str
    batch_id: int
    stamp: str
    chunk_count: int
    relative_path: str
    metadata: str | None

    @property
    def first_stamp(self) -> str:
        """Its stamp in the first layout, whose records lack `details` and the path's terms."""
        return self.stamp.rpartition(".")[0]


class Snapshot:
    store: Store
    _table: DeltaTable | None  # `documents`
    _files: dict[str, pa.Table]  # its rows, by the file that holds them
    _chunks: DeltaTable | None

    def __init__(self, out: StrPath, earlier: "Snapshot | None" = None) -> None:
        """Reads only those files of `documents` that `earlier` has not read."""
        self.store = store = earlier.store if earlier else Store.existing(out)
        with self._reading(""):
            self._marks = self._heads(["pagemill.json", REQUIRED_KEYS])  # before they are used
            self.store = store = store.reopened()
            self.embedding, self.required = stored_model(store), decoded_keys(self._marks[1])
            same = earlier if earlier and earlier._log_goes_on() else None
            self._table = documents = self._updated(same._table if same else None, "documents")
            # Second, so that it holds all that the documents count on.
            self._chunks = chunks = self._updated(same._chunks if same else None, "chunks")
            self._commit = documents.version() if documents else -1
            self._marks += self._heads([_commit_file(self._commit)])
            self._files = self._read_files(earlier._files if earlier else {})
        self._has_failed = False
        self.has_missed = False  # some version's chunks, as when a run has replaced it since
        # Delta's own id for the table, which goes with OUT when that is moved.
        out_id = str(chunks.metadata().id) if chunks else store.url
        self.description = Description(out_id, self.embedding)

    def is_current(self) -> bool:
        """Whether OUT is unchanged. It takes one round of small reads."""
        commits = map(_commit_file, (self._commit, self._commit + 1))
        with self._reading(""):
            marks = self._heads(["pagemill.json", REQUIRED_KEYS, *commits])
        is_known = self._commit < 0 or marks[2] is not None
        return marks == [*self._marks, None] and is_known and not self._has_failed

    def refreshed(self) -> "Snapshot":
        return self if self.is_current() else Snapshot(self.store.name, self)

    @cached_property
    def documents(self) -> pa.Table:
        """Each document's newest row, by `doc_id`."""
        return split_superseded(_joined(self._files.values()))[0].combine_chunks()

    @cached_property
    def chunk_count(self) -> int:
        return int(pc.sum(self.documents["chunk_count"]).as_py() or 0)

    def changed_since(self, other: "Snapshot") -> list[str]:
        """Returns the ids of the documents that may differ. It looks only at files that do."""
        if other is self:
            return []
        sides = [
            _joined(rows for name, rows in own.items() if name not in others)
            for own, others in ((self._files, other._files), (other._files, self._files))
        ]
        keys = [_version_keys(rows) for rows in sides]
        changed: set[str] = set()
        for rows, own, others in zip(sides, keys, keys[::-1], strict=True):
            changed.update(rows["doc_id"].filter(pc.invert(pc.is_in(own, others))).to_pylist())
        return sorted(changed)

    def versions(self, doc_ids: Collection[str] | None = None) -> dict[str, Version]:
        """Returns the current versions of these documents, or of all, if they have chunks."""
        if doc_ids is None:
            return self.versions_in(self.documents)
        rows = _joined(self._files.values())
        rows = rows.filter(pc.is_in(rows["doc_id"], pa.array(doc_ids, pa.string())))
        return self.versions_in(split_superseded(rows)[0])

    def versions_in(self, documents: pa.Table) -> dict[str, Version]:
        versions = {}
        for batch in documents.select([*_STAMPED, "relative_path", "chunk_count"]).to_batches(
            BATCH_ROWS
        ):
            for row in batch.to_pylist():
                count, path, doc_id = (
                    row.pop("chunk_count"),
                    row.pop("relative_path"),
                    row["doc_id"],
                )
                if count:
                    content, layout = _digest(row, self.embedding), _digest(RECORD_LAYOUT, path)
                    stamp = f"{doc_id}/{content}.{layout[:6]}"
                    versions[doc_id] = Version(
                        doc_id, row["batch_id"], stamp, count, path, row["metadata"]
                    )
        return versions

    def chunks(
        self, versions: Collection[Version], columns: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        """Yields the chunks of some versions, in no order."""
        if not ((table := self._chunks) and versions):
            return
        names = dict.fromkeys(["doc_id", "batch_id", *columns])
        schema = pa.schema([SCHEMAS["chunks"].field(name) for name in names])
        batch_of = {version.doc_id: version.batch_id for version in versions}
        if len(versions) <= BATCH_ROWS:
            wanted = sql_for_documents([version._asdict() for version in versions])
        else:
            wanted = sql_in("batch_id", batch_of.values())
        unread = sum(version.chunk_count for version in versions)
        with self._reading("/chunks"):
            for rows in scan_batches(table, schema, wanted):
                keys = zip(rows["doc_id"].to_pylist(), rows["batch_id"].to_pylist(), strict=True)
                counted = [batch_of.get(doc_id) == batch_id for doc_id, batch_id in keys]
                rows = rows.filter(pa.array(counted, pa.bool_()))
                unread -= rows.num_rows
                for start in range(0, rows.num_rows, BATCH_ROWS):
                    yield rows.slice(start, BATCH_ROWS)
        if unread > 0:
            self.has_missed = True

    def located(self, chunks: list[Row]) -> list[Row]:
        if any(row["location"] is None for row in chunks):
            fill_locations(self.store, chunks)
        return chunks

    def renew_chunks(self) -> None:
        """A compaction changes no document, but the files that it replaces are soon erased."""
        with self._reading("/chunks"):
            self._chunks = self._updated(self._chunks, "chunks")

    def _updated(self, table: DeltaTable | None, name: str) -> DeltaTable | None:
        if table:
            with suppress(Exception):  # its log was cleaned up, or its credentials have expired
                table.update_incremental()
                return table
            self.store.renew_credentials()
        return self.store.open(name)

    def _log_goes_on(self) -> bool:
        """False if OUT was replaced by another, or its log was cleaned up past this commit."""
        head = self._heads([_commit_file(self._commit)])[0]
        return bool(head) and head == self._marks[2] and not self._has_failed

    def _read_files(self, known: dict[str, pa.Table]) -> dict[str, pa.Table]:
        if not (table := self._table):
            return {}
        if table.protocol().min_reader_version > 1:  # another writer may mark rows as deleted
            return {f"{table.metadata().id}/{self._commit}": scan(table, "documents", _COLUMNS)}
        names = pa.table(table.get_add_actions())["path"].to_pylist()
        return {name: known[name] if name in known else self._read_file(name) for name in names}

    def _read_file(self, name: str) -> pa.Table:
        fs, path = self.store.fs, f"{self.store.path}/documents/{unquote(name)}"
        file = parquet_file(with_retries(fs, lambda: fs.cat_file(path)))
        return conformed(file.read([n for n in _COLUMNS if n in file.schema_arrow.names]), _SCHEMA)

    def _heads(self, names: Sequence[str]) -> list[bytes | None]:
        """Reads the start of each file, at the same time on a bucket. A missing one is None."""
        fs, paths = self.store.fs, [f"{self.store.path}/{name}" for name in names]

        def read() -> list[bytes | None]:
            heads = fs.cat_ranges(paths, [0] * len(paths), [_HEAD_BYTES] * len(paths))
            for head in heads:
                if isinstance(head, FileNotFoundError):
                    head.__traceback__ = None  # its cycle would keep the callers' snapshots alive
                elif isinstance(head, Exception):
                    raise head
            return [head if isinstance(head, bytes) else None for head in heads]

        return with_retries(fs, read)

    @contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        try:
            with storage_errors(f"read {self.store.name}{part}"):
                yield
        except Exception:
            self._has_failed = True  # so the next snapshot opens the tables anew
            raise


def metadata_of(encoded: str | None) -> dict[str, Any]:
    return msgspec.json.decode(encoded or "{}", type=dict[str, Any])


def _commit_file(version: int) -> str:
    return f"documents/_delta_log/{version:020}.json"


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:16]


def _joined(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables([_SCHEMA.empty_table(), *tables])


def _version_keys(rows: pa.Table) -> pa.ChunkedArray:
    columns = [rows[name].cast(pa.string()) for name in (*_STAMPED, "relative_path")]
    return pc.binary_join_element_wise(*columns, "\0", null_handling="replace")
