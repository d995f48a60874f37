"""Runs the stages on this machine's cores, for every command that needs no cluster."""

import asyncio
import gc
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import chain, groupby
from typing import Any, Self, TypeVar

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.engine import Engine, EngineDownError, Faults, Inputs, QueuedEngine, Result
from pagemill.inference.registry import checked_model, configured_model, engine_config, load_engine
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.runners.tally import CountedEngine, Tally
from pagemill.sources.source import Source
from pagemill.stages.cascade import Cascade, first_pass_config
from pagemill.stages.context import Cache, Context, RunSpec
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.parse import FileParser
from pagemill.stages.pipeline import Stage, stages_of
from pagemill.stages.recognize import RegionFiller, RegionPool
from pagemill.stages.records import Output, ParsedRange, PartRange
from pagemill.stages.report import RangeDone

RANGES_IN_FLIGHT = 4  # for each worker: bounds the page images in memory
DOCUMENTS_AHEAD = 8  # for each worker: one slow document must not stall those behind it

T = TypeVar("T")
U = TypeVar("U")
_load_engine = cache(load_engine)  # for programs that call `parse` in a loop


def unload_models() -> None:
    _load_engine.cache_clear()
    gc.collect()


class NotHereError(PagemillError):
    """A region needs a model that this process is not to load."""


class _AbsentEngine(Engine):
    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        raise NotHereError


class LocalEngine(Engine):
    """A model in this process, loaded when it is first needed."""

    def __init__(self, config: Config, embedding: EmbeddingRecord | None = None) -> None:
        model = configured_model(config, embedding)
        self.slots = model.slots if model.gpu or model.single else config.worker_count
        self._queue = self.slots + model.prefetch
        self._load = partial(_load_engine, engine_config(config, embedding), embedding)
        self._engine: asyncio.Task[Engine] | None = None
        self._seconds = 0.0

    def take_seconds(self) -> float:
        """The time for which each slot was busy, on average, since the last call."""
        seconds, self._seconds = self._seconds, 0.0
        return seconds

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        self._engine = self._engine or asyncio.create_task(self._loaded())
        try:
            results = await (await asyncio.shield(self._engine)).infer(task, inputs, faults)
        except EngineDownError:
            _load_engine.cache_clear()  # the next `parse` starts afresh
            raise
        calls = (call for result in results for call in result.calls)
        self._seconds += sum((call.finished - call.started) / call.slots for call in calls)
        return results

    async def _loaded(self) -> Engine:
        return QueuedEngine(await asyncio.to_thread(self._load), self._queue)


def _first_pass(config: Config) -> Callable[[], RegionPool] | None:
    """Makes the pools of a cascade's CPU model, which runs on the cores of the readers."""
    if not (first := first_pass_config(config)):
        return None
    model, engine = checked_model(first, here=True), LocalEngine(first)
    retrying = RetryingEngine(engine, model.attempts)
    return partial(RegionPool, retrying, first.model, model, 2 * engine.slots)


class LocalRunner:
    """Runs stages on an event loop, with a thread and a parser process for each worker."""

    def __init__(
        self,
        spec: RunSpec,
        ocr: Engine,
        window: int,
        embedder: Engine | None = None,
        images: ImageFolder | None = None,
        cache: Cache | None = None,
    ) -> None:
        """`window` is how many requests may be with `ocr` at once."""
        config, self.spec, self.workers = spec.config, spec, spec.config.worker_count
        self.threads, self._segmenters = ThreadPoolExecutor(self.workers), SegmenterPool(config)
        model, self.tally = configured_model(config), Tally()
        ocr = CountedEngine(ocr, self.tally, "regions")
        embedder = embedder and CountedEngine(embedder, self.tally, "texts")
        self._new_pool = partial(RegionPool, ocr, config.model, model, window, self._segmenters)
        self._new_first_pool = _first_pass(config)
        self._parsers = {FileParser(config) for _ in range(self.workers)}
        self._idle = list(self._parsers)  # a stack, so that few files start few processes
        self._turns = asyncio.Semaphore(self.workers)
        self.context = Context(spec, self._idle[0], self.new_pool(), embedder, images, cache)
        self._free_parts = RANGES_IN_FLIGHT * self.workers * config.pipeline.range_pages
        self._freed = asyncio.Event()

    def new_pool(self) -> RegionFiller:
        pool = self._new_pool()
        return Cascade(self._new_first_pool(), pool) if self._new_first_pool else pool

    async def run(
        self,
        stages: Iterable[Stage],
        records: list[Any],
        regions: RegionFiller | None = None,
        took: Callable[[Stage, float], None] = lambda *_: None,
    ) -> list[Any]:
        """Passes records through stages. `regions` is used in place of the runner's own pool.
        `took` is told the seconds for which a stage held a worker."""
        context = replace(self.context, regions=regions) if regions else self.context
        for stage in stages:
            work = stage.run if stage.calls_model else partial(self._in_worker, stage, took)
            records = await work(records, context)
        return records

    async def plan(self, source: Source) -> list[list[PartRange]]:
        """The ranges of each document in a file."""
        ranges = await self.run(stages_of(self.spec, "file"), [source])
        return [list(own) for _, own in groupby(ranges, lambda range: range.source)]

    async def read(self, range: PartRange, regions: RegionFiller | None = None) -> ParsedRange:
        parsing, *recognizing = stages_of(self.spec, "range")
        async with self._memory_for(range):
            parsed: list[ParsedRange] = await self.run([parsing], [range])
            self.tally.add("pages", RangeDone.of(parsed[0]).pages)
            parsed = await self.run(recognizing, parsed, regions)
        return parsed[0]

    async def close(self) -> None:
        for parser in list(self._parsers):
            parser.interrupt()
        await self._segmenters.close()
        with ThreadPoolExecutor(1) as thread:  # `to_thread` may be these very threads
            await asyncio.wrap_future(thread.submit(self.threads.shutdown, cancel_futures=True))
        for parser in self._parsers:
            parser.close()

    @asynccontextmanager
    async def _memory_for(self, range: PartRange) -> AsyncIterator[None]:
        # A long file's range is full, even if it is so with a few heavy slides.
        full = self.spec.config.pipeline.range_pages
        parts = full if range.range_count > 1 else len(range.numbers)
        while self._free_parts <= 0:
            self._freed.clear()
            await self._freed.wait()
        self._free_parts -= parts
        try:
            yield
        finally:
            self._free_parts += parts
            self._freed.set()

    async def _in_worker(
        self,
        stage: Stage,
        took: Callable[[Stage, float], None],
        records: list[Any],
        context: Context,
    ) -> Any:
        def timed(parser: FileParser) -> Any:
            started = time.monotonic()  # in the thread, which a model may have held until now
            try:
                return stage.run(records, replace(context, parser=parser))
            finally:
                took(stage, time.monotonic() - started)

        async with self._turns:
            running = self.threads.submit(timed, parser := self._idle.pop())
            try:
                return await asyncio.wrap_future(running)
            except asyncio.CancelledError:
                # The parser may be in a page that hangs, for which no one waits any more.
                (stuck := parser).interrupt()
                running.add_done_callback(lambda _: stuck.close())
                self._parsers ^= {stuck, parser := FileParser(self.spec.config)}
                raise
            finally:
                self._idle.append(parser)


class BlockingRunner:
    """A LocalRunner with its models in this process, for a caller that is no coroutine."""

    def __init__(
        self,
        spec: RunSpec,
        images: ImageFolder | None = None,
        cache: Cache | None = None,
        *,
        gpu: bool = True,
    ) -> None:
        ocr = LocalEngine(spec.config)
        self.embedder = LocalEngine(spec.config, spec.embedding) if spec.embedding else None
        model = configured_model(spec.config)
        retrying = RetryingEngine(ocr, model.attempts) if gpu or not model.gpu else _AbsentEngine()
        self.stages = LocalRunner(spec, retrying, 2 * ocr.slots, self.embedder, images, cache)
        self.context = self.stages.context
        # One-page files, too, must fill the slots of a model that batches.
        self.ahead = max(DOCUMENTS_AHEAD * self.stages.workers, 2 * ocr.slots)
        # A loop of our own, in a thread: the caller may be inside one, as in a notebook.
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(self.stages.threads)  # so models share the same cores
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        self.wait(self.stages.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, stages: Iterable[Stage], records: list[Any]) -> list[Any]:
        return self.wait(self.stages.run(stages, records))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return self.submit(work).result()

    def outputs(
        self, sources: Iterable[Source], on_range: Callable[[ParsedRange], None] = lambda _: None
    ) -> Iterator[Output]:
        """Runs all the stages, and gives the documents in the order of `sources`."""

        async def read(range: PartRange) -> ParsedRange:
            on_range(parsed := await self.stages.read(range))
            return parsed

        async def process(ranges: list[PartRange]) -> list[Output]:
            parsed = await asyncio.gather(*map(read, ranges))
            return await self.stages.run(stages_of(self.stages.spec, "document"), parsed)

        return self._flat_map(process, self._flat_map(self.stages.plan, sources))

    def _flat_map(
        self, work: Callable[[T], Coroutine[Any, Any, list[U]]], items: Iterable[T]
    ) -> Iterator[U]:
        pending: deque[Future[list[U]]] = deque()
        for item in items:
            pending.append(self.submit(work(item)))
            if len(pending) > self.ahead:
                yield from pending.popleft().result()
        yield from chain.from_iterable(future.result() for future in pending)

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def cancel(self) -> None:
        """Stops all the work that was submitted."""
        self.wait(self._cancel())

    async def _cancel(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
