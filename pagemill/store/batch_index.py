"""Tells which batches of `documents` hold an id or a hash, so that a lookup reads only those.

Ids and hashes are random, so Delta's statistics cannot skip a file for them. A scan of the whole
table for every few files would make a run quadratic.
"""

import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable
from numpy.typing import NDArray

from pagemill.store.tables import scan

COLUMNS = ("doc_id", "content_sha256", "root_id")
KEY_BYTES = 8  # of a value; two values with one key only cost a read that finds nothing
SPARE_ROWS = 10_000
Numbers = NDArray[np.int64]


class BatchIndex:
    """Takes 16 bytes for each value, and reads only the batches that are new to it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._clear()

    def batches(self, table: DeltaTable, column: str, values: Sequence[str]) -> set[int]:
        """Returns every batch that has one of the values, and perhaps others."""
        with self._lock:
            self._follow(table)
            keys, batches = self._sorted[column]
        wanted = _keys(pa.chunked_array([values], pa.string()))
        spans = zip(keys.searchsorted(wanted), keys.searchsorted(wanted, "right"), strict=True)
        return {batch for start, end in spans for batch in batches[start:end].tolist()}

    def _clear(self) -> None:
        empty: Numbers = np.empty(0, np.int64)
        self._sorted = dict.fromkeys(COLUMNS, (empty, empty))
        self._version = self._newest = -1
        self._most_rows = 0

    def _follow(self, table: DeltaTable) -> None:
        if table.version() == self._version:
            return
        # Deleted rows stay in the index, so it starts again whenever it has doubled.
        if table.version() < self._version or len(self._sorted["doc_id"][0]) > self._most_rows:
            self._clear()
        rows = scan(table, "documents", ["batch_id", *COLUMNS], f"batch_id > {self._newest}")
        for column, (keys, batches) in self._sorted.items():
            own = rows.select([column, "batch_id"]).drop_null()
            order = (new := _keys(own[column])).argsort()
            places = keys.searchsorted(new[order])
            self._sorted[column] = (
                np.insert(keys, places, new[order]),
                np.insert(batches, places, own["batch_id"].to_numpy()[order]),
            )
        self._most_rows = self._most_rows or 2 * rows.num_rows + SPARE_ROWS
        self._version = table.version()
        self._newest = pc.max(rows["batch_id"]).as_py() or self._newest


def batches_with(table: DeltaTable, column: str, values: Sequence[str]) -> set[int]:
    return _index_of(table.table_uri, table.metadata().id).batches(table, column, values)


@lru_cache(maxsize=2)
def _index_of(uri: str, table_id: str) -> BatchIndex:
    """One for each process, since a Ray task does not outlive its few files."""
    return BatchIndex()


def _keys(values: pa.ChunkedArray) -> Numbers:
    if not len(values):
        return np.empty(0, np.int64)
    heads = pc.binary_slice(pc.ascii_rpad(values, KEY_BYTES).cast(pa.binary()), 0, KEY_BYTES)
    packed = heads.cast(pa.binary(KEY_BYTES)).combine_chunks()
    return np.frombuffer(packed.buffers()[1], np.int64, len(packed), packed.offset * KEY_BYTES)
