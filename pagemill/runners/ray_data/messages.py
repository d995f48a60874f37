"""What the dataset's rows hold.

A row is one message of typed records in a binary column, and a block is one row, because Ray
Data spreads blocks over actors and never the rows of a block.
"""

import gc
from typing import TypeVar

import pyarrow as pa
from msgspec import Struct, msgpack

from pagemill.stages.report import DocumentDone, RangeDone, Work
from pagemill.store.rows import Rows
from pagemill.store.schema import SCHEMAS

YOUNG_OBJECTS = 100_000  # allocated between collections; Python's default is 700
T = TypeVar("T")


class Finished(Struct, frozen=True):
    done: DocumentDone
    tables: dict[str, bytes]  # Arrow record batches

    @classmethod
    def of(cls, done: DocumentDone, rows: Rows) -> "Finished":
        return cls(done, {name: batch.serialize().to_pybytes() for name, batch in rows.items()})

    def rows(self) -> Rows:
        return {
            name: pa.ipc.read_record_batch(pa.py_buffer(batch), SCHEMAS[name])
            for name, batch in self.tables.items()
        }


class Harvest(Struct, frozen=True):
    """The dataset's last row: the ranges that passed, and the documents that they completed."""

    ranges: list[RangeDone]
    documents: list[Finished]
    work: list[Work] = []


def to_batch(*messages: object) -> pa.Table:
    return pa.table({"message": pa.array(map(msgpack.encode, messages), pa.large_binary())})


def from_batch(batch: pa.Table, kind: type[T]) -> list[T]:
    return [msgpack.decode(cell.as_buffer(), type=kind) for cell in batch["message"]]


def settle_heap() -> None:
    """Messages are many small objects, and each collection that they set off would otherwise
    walk all of Ray's modules too."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
