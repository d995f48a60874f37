"""The stages. They only move rows in and out; the work is in `pagemill.steps`.

A row is one message of typed records in a binary column, and a block is one row, because Ray
Data spreads blocks over actors and never the rows of a block.
"""

import asyncio
from collections.abc import Iterator
from contextlib import closing
from typing import TypeVar

import pyarrow as pa
from msgspec import Struct, msgpack

from pagemill.chunking.chunks import chunk_document
from pagemill.config import Config
from pagemill.serving.client import ModelClient
from pagemill.sources.listing import Source
from pagemill.steps.assembling import assemble
from pagemill.steps.parts import Part, Range
from pagemill.steps.reading import SourceReader, pack
from pagemill.steps.recognizing import RegionPool
from pagemill.steps.report import DocumentDone, RangeDone
from pagemill.store.rows import Rows, to_rows
from pagemill.store.schema import SCHEMAS
from pagemill.store.scratch import Scratch

HELD_BYTES = 512 << 20  # of rows, images mostly, that one recognizer has unpacked at a time
T = TypeVar("T")


class Finished(Struct, frozen=True):
    done: DocumentDone
    tables: dict[str, bytes]  # Arrow record batches

    def rows(self) -> Rows:
        return {
            name: pa.ipc.read_record_batch(pa.py_buffer(batch), SCHEMAS[name])
            for name, batch in self.tables.items()
        }


class Harvest(Struct, frozen=True):
    """The dataset's last row: the ranges that passed, and the documents that they completed."""

    ranges: list[RangeDone]
    documents: list[Finished]


def to_batch(*messages: object) -> pa.Table:
    return pa.table({"message": pa.array(map(msgpack.encode, messages), pa.large_binary())})


def from_batch(batch: pa.Table, kind: type[T]) -> list[T]:
    return [msgpack.decode(cell.as_buffer(), type=kind) for cell in batch["message"]]


def plan(batch: pa.Table, config: Config, split: bool) -> pa.Table:
    sources = from_batch(batch, Source)
    with closing(SourceReader(config)) as reader:
        ranges = [range for source in sources for range in reader.plan(source, split=split)]
    return to_batch(*pack(ranges, config.pipeline.range_pages))


class Read:
    def __init__(self, config: Config) -> None:
        self._reader = SourceReader(config)

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        for ranges in from_batch(batch, list[Range]):
            yield to_batch([self._reader.read(range) for range in ranges])


class Recognize:
    def __init__(self, config: Config, application: str, window: int) -> None:
        self._pool = RegionPool(ModelClient(application, config).ask, config.model, window)
        self._held = 0
        self._room = asyncio.Condition()

    async def __call__(self, batch: pa.Table) -> pa.Table:
        async with self._room:  # until then the row stays in Ray's store, which can spill
            await self._room.wait_for(lambda: self._held < HELD_BYTES)
            self._held += batch.nbytes
        try:
            parts = [part for row in from_batch(batch, list[Part]) for part in row]
            return to_batch(await asyncio.gather(*map(self._pool.recognize, parts)))
        finally:
            async with self._room:
                self._held -= batch.nbytes
                self._room.notify_all()


class Assemble:
    """Assembles and chunks. Holds nothing between rows, so a restarted one forgets nothing."""

    def __init__(self, config: Config, scratch: str | None) -> None:
        self._config = config
        self._scratch = Scratch(scratch) if scratch else None

    def __call__(self, batch: pa.Table) -> pa.Table:
        parts = [part for row in from_batch(batch, list[Part]) for part in row]
        complete = filter(None, map(self._with_siblings, parts))
        return to_batch(Harvest(list(map(RangeDone.of, parts)), list(map(self._finish, complete))))

    def _with_siblings(self, part: Part) -> list[Part] | None:
        if part.range.siblings == 1:
            return [part]
        assert self._scratch
        return self._scratch.meet(part)

    def _finish(self, parts: list[Part]) -> Finished:
        document = assemble(parts)
        chunks = chunk_document(document, self._config.chunking)
        first = parts[0].range
        rows = to_rows(document, chunks, first.source, first.sha256, self._config)
        tables = {name: batch.serialize().to_pybytes() for name, batch in rows.items()}
        return Finished(DocumentDone.of(document, len(chunks)), tables)
