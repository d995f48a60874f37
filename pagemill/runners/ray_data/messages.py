"""What the dataset's rows hold.

A row is one message of typed records in a binary column, and a block is one row, because Ray
Data spreads blocks over actors and never the rows of a block.
"""

from typing import Any, Generic, Self, TypeVar

import pyarrow as pa
from msgspec import Struct, msgpack

from pagemill.config import Config
from pagemill.stages.records import Output
from pagemill.stages.report import DocumentDone, RangeDone, Work
from pagemill.store.rows import Rows, to_rows
from pagemill.store.schema import SCHEMAS

T = TypeVar("T")


class Message(Struct, Generic[T]):
    """A stage's records, and the progress that the driver is yet to hear of."""

    records: list[T] = []
    ranges: list[RangeDone] = []
    work: list[Work] = []


class DocumentRows(Struct, frozen=True):
    """A finished document as table rows: the record of the dataset's last messages."""

    done: DocumentDone
    tables: dict[str, bytes]  # Arrow record batches

    @classmethod
    def of(cls, output: Output, config: Config) -> Self:
        rows = to_rows(output, config).items()
        tables = {name: batch.serialize().to_pybytes() for name, batch in rows}
        return cls(DocumentDone.of(output.document, len(output.chunks)), tables)

    def rows(self) -> Rows:
        return {
            name: pa.ipc.read_record_batch(pa.py_buffer(batch), SCHEMAS[name])
            for name, batch in self.tables.items()
        }


def to_batch(*messages: Message[Any]) -> pa.Table:
    return pa.table({"message": pa.array(map(msgpack.encode, messages), pa.large_binary())})


def from_batch(batch: pa.Table, kind: type[T]) -> Message[T]:
    """The messages of all the batch's rows as one."""
    whole: Message[T] = Message()
    for cell in batch["message"]:
        message = msgpack.decode(cell.as_buffer(), type=Message[kind])  # type: ignore[valid-type]
        whole.records += message.records
        whole.ranges += message.ranges
        whole.work += message.work
    return whole
