"""The Ray Data operators that run the stages. They only move records in and out of rows."""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any
from uuid import uuid4

import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from pagemill.config import Config
from pagemill.garbage_collection import tune_collector
from pagemill.inference.engine import Engine, Faults, Inputs, Result
from pagemill.inference.registry import configured_model
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.runners.ray_data.board import Board
from pagemill.runners.ray_data.messages import (
    from_batch,
    pack_ranges,
    to_batch,
)
from pagemill.runners.ray_data.metrics import MeteredEngine
from pagemill.runners.ray_data.node_storage import Probe
from pagemill.runners.runner import DocumentRows, Message
from pagemill.runners.tally import CountedEngine, Tally
from pagemill.stages.cascade import FIRST_PASS, Cascade, first_pass_config
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.parse import FileParser
from pagemill.stages.pipeline import EMBED, PARSE, PLAN, RECOGNIZE, STAGES, Stage, stages_of
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange
from pagemill.stages.report import RangeDone, Work
from pagemill.store.block_cache import BlockCache
from pagemill.store.scratch import Scratch

HAS_IMAGES = "has_images"  # a column, so that Recognize need not unpack a row that has none
HELD_BYTES = 512 << 20  # of rows, images mostly, that one actor has unpacked at a time

# One for each worker process: starting a parser costs more than planning a hundred small files.
_parser = lru_cache(maxsize=1)(FileParser)


class JobSpec(Struct, frozen=True):
    """A run as Ray's workers are told of it."""

    spec: RunSpec
    scratch: str | None = None  # where the ranges of a long document are collected
    probes: Sequence[Probe] = ()  # of SOURCE and OUT
    scratch_probe: Probe = Probe()
    applications: dict[str, str] = {}  # by stage, the Serve application of its model
    window: int = 1  # regions in flight from one actor
    first_pass_window: int = 1  # the same, to the CPU model of a cascade
    board: Board | None = None


class Operator:
    """Runs consecutive stages. It holds nothing between rows, so a restart loses nothing."""

    def __init__(self, job: JobSpec, names: Collection[str], *, is_actor: bool = True) -> None:
        self._job, self._name, self._busy_until = job, uuid4().hex, 0.0
        self._stages = [stage for stage in STAGES if stage.name in names]
        self._tally = job.board.new_tally() if job.board else Tally()
        if is_actor:
            tune_collector()

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        yield self.process(batch)

    def process(self, batch: pa.Table, rows: int = 1) -> pa.Table:
        """Ranges that come out of planning are spread over at least `rows` rows."""
        started, message = time.monotonic(), self._unpack(batch)
        for stage in self._stages:
            message.records = stage.run(message.records, self._context)
        if PARSE in self._stages:
            self._tally.add("pages", sum(RangeDone.of(own).pages for own in message.records))
        if self._stages[-1].unit != "file":
            return self._pack(message, started)
        range_pages = self._job.spec.config.pipeline.range_pages
        return to_batch(*map(Message, pack_ranges(message.records, range_pages, rows)))

    def _unpack(self, batch: pa.Table) -> Message[Any]:
        first = self._stages[0]
        for probe in self._job.probes if first in (PLAN, PARSE) else ():
            probe.require()
        message: Message[Any] = from_batch(batch, first.takes)
        if first.unit == "document" and first.takes is ParsedRange:
            message.ranges += map(RangeDone.of, message.records)
        return message

    def _pack(self, message: Message[Any], started: float) -> pa.Table:
        spec, first = self._job.spec, self._stages[0]
        if self._stages[-1] == stages_of(spec)[-1]:
            message.records = [DocumentRows.of(output, spec.config) for output in message.records]
        if first.unit == "document":  # a range carries the times of its own stages
            # The rows that wait for an embedder together count their time once.
            started, self._busy_until = max(started, self._busy_until), time.monotonic()
            message.work.append(Work(first.name, self._name, self._busy_until - started))
        if self._stages[-1] == PARSE:
            parts = (part for parsed in message.records for part in parsed.parts)
            has_images = any(ocr.image for part in parts for ocr in part.ocr_regions)
            return to_batch(message).append_column(HAS_IMAGES, [[has_images]])
        return to_batch(message)

    @cached_property
    def _context(self) -> Context:
        """The stages' context, made on first use: Ray would restart a failing `__init__`."""
        spec = self._job.spec
        context = Context(spec, _parser(spec.config), collect=self._collect)
        if spec.out:
            context.images, context.cache = ImageFolder(spec.out), BlockCache(spec.out, spec)
        if RECOGNIZE in self._stages:
            config, model = spec.config, configured_model(spec.config)
            retrying = RetryingEngine(
                MeteredEngine(_OnDemand(self._job, RECOGNIZE.name, config)), model.attempts
            )
            engine = CountedEngine(retrying, self._tally, "regions")
            segmenters = SegmenterPool(config)
            context.regions = RegionPool(engine, config.model, model, self._job.window, segmenters)
            if first := first_pass_config(config):
                context.regions = Cascade(self._first_pool(first), context.regions)
        if EMBED in self._stages:
            embedder = RetryingEngine(self._engine(EMBED), attempts=1)
            context.embedder = CountedEngine(embedder, self._tally, "texts")
        return context

    def _first_pool(self, first: Config) -> RegionPool:
        model = configured_model(first)
        engine = RetryingEngine(_OnDemand(self._job, FIRST_PASS, first), model.attempts)
        return RegionPool(engine, first.model, model, self._job.first_pass_window)

    def _engine(self, stage: Stage) -> Engine:
        # Imported late, so that the other stages' workers need not load Serve.
        spec = self._job.spec
        if stage.name in self._job.applications:
            from pagemill.runners.ray_serve.client import ModelClient

            return ModelClient(self._job.applications[stage.name], spec.config, spec.embedding)
        from pagemill.runners.local import LocalEngine

        return LocalEngine(replace(spec.config, workers=1), spec.embedding)

    def _collect(self, parsed: ParsedRange) -> list[ParsedRange] | None:
        assert self._job.scratch
        self._job.scratch_probe.require()
        return Scratch(self._job.scratch).gather(parsed)


class _OnDemand(Engine):
    """A served OCR model. The first region has the driver start it, unless it has already."""

    def __init__(self, job: JobSpec, stage: str, config: Config) -> None:
        self._job, self._stage, self._config = job, stage, config
        self._client: Engine | None = None
        self._connecting = asyncio.Lock()

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        async with self._connecting:
            self._client = self._client or await self._connect()
        return await self._client.infer(task, inputs, faults)

    async def _connect(self) -> Engine:
        if not (application := self._job.applications.get(self._stage)):
            assert self._job.board
            application = await self._job.board.application(self._stage)
        from pagemill.runners.ray_serve.client import ModelClient  # late: it imports Serve

        return ModelClient(application, self._config)


class AsyncOperator(Operator):
    """Runs a stage that calls a model, on many rows at once."""

    def __init__(self, job: JobSpec, names: Collection[str]) -> None:
        super().__init__(job, names)
        self._held, self._freed = 0, asyncio.Condition()

    async def __call__(self, batch: pa.Table) -> pa.Table:  # type: ignore[override]
        if self._stages == [RECOGNIZE] and not any(batch[HAS_IMAGES].to_pylist()):
            return batch.select(["message"])
        async with self._freed:  # until then the row stays in Ray's store, which can spill
            await self._freed.wait_for(lambda: self._held < HELD_BYTES)
            self._held += batch.nbytes
        try:
            started, message = time.monotonic(), self._unpack(batch)
            for stage in self._stages:
                records = stage.run(message.records, self._context)
                message.records = await records if stage.calls_model else records
            return self._pack(message, started)
        finally:
            async with self._freed:
                self._held -= batch.nbytes
                self._freed.notify_all()


def plan(batch: pa.Table, job: JobSpec) -> pa.Table:
    """Planning is done in tasks, which hold no cores once it is over."""
    names = [stage.name for stage in stages_of(job.spec, "file")]
    return Operator(job, names, is_actor=False).process(batch, batch["rows"][0].as_py())
