"""What a run asks of a runner, and the messages that it gets back."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Generic, Protocol, Self, TypeVar

import pyarrow as pa
from msgspec import Struct

from pagemill.config import Config
from pagemill.runners.feed import Feed
from pagemill.stages.context import RunSpec
from pagemill.stages.records import Output
from pagemill.stages.report import Activity, DocumentDone, RangeDone, Work
from pagemill.store.rows import Rows, to_rows
from pagemill.store.schema import SCHEMAS
from pagemill.store.scratch import Scratch

TICK_SECONDS = 0.25  # the longest that a runner keeps the driver waiting for a message

T = TypeVar("T")


class Message(Struct, Generic[T]):
    """A stage's records, and the progress that the driver is yet to hear of."""

    records: list[T] = []
    ranges: list[RangeDone] = []
    work: list[Work] = []
    activity: Activity | None = None


class DocumentRows(Struct, frozen=True):
    """A finished document as table rows: the record of a runner's last messages."""

    done: DocumentDone
    tables: dict[str, bytes]  # Arrow record batches

    @classmethod
    def of(cls, output: Output, config: Config) -> Self:
        rows = to_rows(output, config).items()
        tables = {name: batch.serialize().to_pybytes() for name, batch in rows}
        done = DocumentDone.of(output.document, len(output.chunks))
        return cls(done.in_family(output.range), tables)

    def rows(self) -> Rows:
        return {
            name: pa.ipc.read_record_batch(pa.py_buffer(batch), SCHEMAS[name])
            for name, batch in self.tables.items()
        }


Messages = Iterator[Message[DocumentRows]]


class Runner(Protocol):
    def running(
        self, feed: Feed, spec: RunSpec, scratch: Scratch
    ) -> AbstractContextManager[Messages]:
        """Runs the stages on the feed's files, until it is closed and all of them are done.

        Documents come in any order, and one may come twice. Empty messages come in between, so
        that the driver's timers keep running. The work is stopped only when the context ends, so
        an interrupted driver can commit first.
        """

    def release(self) -> None:
        """Stops the models and processes that are kept for the next call."""
