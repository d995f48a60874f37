"""Opens OUT, on disk or on S3, and reads its Delta tables."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, Schema
from deltalake.exceptions import TableNotFoundError

from pagemill.config import Settings, StrPath
from pagemill.errors import PagemillError, UsageError
from pagemill.sources.storage import (
    is_local,
    is_s3,
    locate,
    storage_errors,
    with_retries,
    write_atomically,
)
from pagemill.store.s3 import storage_options
from pagemill.store.schema import FORMAT_VERSION, SCHEMAS

SCRATCH, CACHE, INDEXES = "_scratch", "_cache", "_indexes"
OWN_NAMES = (*SCHEMAS, SCRATCH, CACHE, INDEXES, "pagemill.json")
# Delta would copy the least and greatest text of each file into its log.
PROPERTIES = {"delta.dataSkippingStatsColumns": "doc_id,batch_id"}
_BEYOND_DELTA = re.compile(r"[\[\]|^]|%[0-9A-Fa-f]{2}")  # it panics on these, or decodes them

Tabular = TypeVar("Tabular", pa.Table, pa.RecordBatch)


class Store:
    def __init__(self, out: StrPath) -> None:
        self.fs, self.path = locate(out)
        if not is_local(self.fs) and not is_s3(self.fs):
            raise UsageError(f"OUT must be a folder or an s3:// URL, not {out}")
        if found := _BEYOND_DELTA.search(self.path):
            raise UsageError(f"Delta Lake cannot use a path that holds `{found[0]}`: {self.path}")
        self.name = os.fspath(out)
        self.url = self.fs.unstrip_protocol(self.path)
        self._description = self._read_description()

    @classmethod
    def existing(cls, out: StrPath) -> Self:
        store = cls(out)
        if not store._description:
            raise UsageError(f"{out} is not the output of `pagemill ingest`: no pagemill.json")
        return store

    def reopened(self) -> Self:
        """Returns the same OUT as it is described now, even if the working folder has changed."""
        store = copy(self)
        store.renew_credentials()
        if not (description := store._read_description()):
            raise PagemillError(f"{self.name} is gone: it has no pagemill.json")
        store._description = description
        return store

    @property
    def stored_settings(self) -> Settings:
        return dict(self._description.get("settings", {}))

    @property
    def real_url(self) -> str:
        """Where OUT is, with links resolved, so that it is the same however it was typed."""
        return os.path.realpath(self.path) if is_local(self.fs) else str(self.url)

    @property
    def exists(self) -> bool:
        return bool(self._description)

    @property
    def embedding(self) -> dict[str, Any] | None:
        """The record of the model that made OUT's vectors."""
        return self._description.get("embedding")

    def describe(self, settings: Settings, embedding: dict[str, Any] | None = None) -> None:
        """Writes `pagemill.json`, which makes a folder an OUT."""
        if not self._description:
            self.refuse_foreign_files()
        self.save_description(settings, embedding or self.embedding)

    def save_description(self, settings: Settings, embedding: dict[str, Any] | None) -> None:
        self._description = {
            "format_version": FORMAT_VERSION,
            "settings": settings,
            "embedding": embedding,
        }
        encoded = msgspec.json.format(msgspec.json.encode(self._description)) + b"\n"
        write_atomically(self.fs, f"{self.path}/pagemill.json", encoded)

    def create(self, name: str) -> DeltaTable:
        """Opens a table, first creating it or adding the columns that it lacks."""
        if is_local(self.fs):
            Path(self.path, name).mkdir(exist_ok=True)
        table = self.open(name) or DeltaTable.create(
            self._table_uri(name),
            SCHEMAS[name],
            "ignore",
            configuration=None if name == "runs" else PROPERTIES,
            storage_options=self._storage_options,
        )
        if missing := _missing_fields(table, SCHEMAS[name]):
            table.alter.add_columns(Schema.from_arrow(pa.schema(missing)).fields)
        return table

    def open(self, name: str) -> DeltaTable | None:
        if is_local(self.fs) and not Path(self.path, name).exists():
            return None
        try:
            return DeltaTable(self._table_uri(name), storage_options=self._storage_options)
        except TableNotFoundError:
            return None

    def read(
        self, name: str, columns: Sequence[str] | None = None, predicate: str | None = None
    ) -> pa.Table:
        with storage_errors(f"read {self.name}/{name}"):
            return with_retries(self.fs, lambda: scan(self.open(name), name, columns, predicate))

    def has_column(self, name: str, column: str) -> bool:
        """A table of an older format has only that format's columns until a run writes to it."""
        with storage_errors(f"read {self.name}/{name}"):
            table = with_retries(self.fs, lambda: self.open(name))
        return table is not None and any(field.name == column for field in table.schema().fields)

    def current_documents(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Reads each document's newest row. During or after a killed run it may have older ones."""
        wanted = columns and list(dict.fromkeys(["doc_id", "batch_id", *columns]))
        return split_superseded(self.read("documents", wanted))[0]

    def _read_description(self) -> dict[str, Any]:
        with storage_errors(f"read {self.name}/pagemill.json"):
            try:
                encoded = self.fs.cat_file(f"{self.path}/pagemill.json")
            except FileNotFoundError:
                return {}
            except NotADirectoryError:
                raise UsageError(f"OUT must be a folder, and {self.name} is a file") from None
            description = msgspec.json.decode(encoded, type=dict[str, Any])
        if (version := description.get("format_version")) not in range(1, FORMAT_VERSION + 1):
            raise PagemillError(
                f"{self.name} has format version {version}, and this pagemill reads "
                f"up to {FORMAT_VERSION}; upgrade pagemill"
            )
        return description

    def refuse_foreign_files(self) -> None:
        for name in OWN_NAMES:
            if self.fs.exists(f"{self.path}/{name}"):
                raise UsageError(
                    f"{self.name} already holds `{name}`, which pagemill did not write; "
                    "choose another OUT"
                )

    def _table_uri(self, name: str) -> str:
        if is_local(self.fs):
            return Path(self.path, name).as_uri()
        return f"s3://{quote(self.path)}/{name}"

    def renew_credentials(self) -> None:
        self.__dict__.pop("_storage_options", None)

    @cached_property
    def _storage_options(self) -> dict[str, str] | None:
        return None if is_local(self.fs) else storage_options(self.fs, self.path)


def scan(
    table: DeltaTable | None,
    name: str,
    columns: Sequence[str] | None = None,
    predicate: str | None = None,
) -> pa.Table:
    schema = pa.schema([SCHEMAS[name].field(column) for column in columns or SCHEMAS[name].names])
    if table is None:
        return schema.empty_table()
    return pa.Table.from_batches(scan_batches(table, schema, predicate), schema)


def scan_batches(
    table: DeltaTable, schema: pa.Schema, predicate: str | None
) -> Iterator[pa.RecordBatch]:
    """Streams the columns of `schema`. One that an older table does not have is null."""
    missing = _missing_fields(table, schema)
    stream = table.scan([f.name for f in schema if f not in missing], predicate)
    # Through Arrow, which lets other threads run while it waits for storage.
    for rows in pa.RecordBatchReader.from_stream(stream):
        yield conformed(rows, schema)


def conformed(rows: Tabular, schema: pa.Schema) -> Tabular:
    """Returns the columns of `schema`. One that older rows do not have is null."""
    for field in schema:
        if field.name not in rows.schema.names:
            rows = rows.append_column(field, pa.nulls(rows.num_rows, field.type))
    return rows.select(schema.names).cast(schema)


def sql_in(column: str, values: Iterable[str | int]) -> str:
    """Returns the SQL predicate `column IN (values)`, for `scan`."""
    quoted = {str(v) if isinstance(v, int) else "'" + v.replace("'", "''") + "'" for v in values}
    return f"{column} IN ({', '.join(sorted(quoted))})" if quoted else "false"


def _missing_fields(table: DeltaTable, schema: pa.Schema) -> list[pa.Field]:
    """Returns the columns that were added after the table's format version."""
    stored = {field.name for field in table.schema().fields}
    return [field for field in schema if field.name not in stored]


def split_superseded(documents: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Splits rows of `documents` into each document's newest, and all the others."""
    ordered = documents.sort_by([("doc_id", "ascending"), ("batch_id", "descending")])
    if not ordered.num_rows:
        return ordered, ordered
    ids = ordered["doc_id"].combine_chunks()
    repeats = pa.concat_arrays([pa.array([False]), pc.equal(ids[1:], ids[:-1])])
    return ordered.filter(pc.invert(repeats)), ordered.filter(repeats)
