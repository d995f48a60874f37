"""The pipeline's steps on this machine's cores."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, Self, TypeVar

from pagemill.config import Config
from pagemill.document import Document
from pagemill.inference.engine import EngineDownError
from pagemill.inference.registry import checked_model, engine_config, load_engine
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.inference.slots import Answer, EngineSlots
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.parser_pool import Readers
from pagemill.sources.source import Source
from pagemill.stages.assemble import assemble
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange, PartRange
from pagemill.stages.report import RangeDone, RunStats

DOCUMENTS_AHEAD = 8  # for each worker: one slow document must not stall those behind it

T = TypeVar("T")
_load_engine = cache(load_engine)  # for programs that call `parse` in a loop


class LocalWorkers:
    """Reading and OCR share one thread pool, so together they use `workers` cores."""

    def __init__(self, config: Config, stats: RunStats, images: ImageFolder | None = None) -> None:
        self._workers = config.workers or os.cpu_count() or 1
        self._engine_config = engine_config(config)
        model = checked_model(config, here=True)
        self._slots = model.slots if model.gpu or model.single else self._workers
        self._stats = stats
        threads = ThreadPoolExecutor(self._workers)
        self._readers = Readers(config, self._workers, threads, images)
        # One-page files, too, must fill the slots of a model that batches.
        self._ahead = max(DOCUMENTS_AHEAD * self._workers, 2 * self._slots)
        self._engine: asyncio.Task[EngineSlots] | None = None
        self._segmenters = SegmenterPool(config) if model.cut else None
        self._pool = RegionPool(
            self._ask, config.model, 2 * self._slots, model.pages, self._segmenters
        )
        # A loop of our own, in a thread: the caller may be inside one, as in a notebook.
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(threads)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._submit(self._stop()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._readers.close()

    def documents(self, sources: Iterable[Source]) -> Iterator[Document]:
        """In the order of `sources`."""
        pending: deque[Future[Document]] = deque()
        for source in sources:
            pending.append(self._submit(self._document(source)))
            if len(pending) > self._ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _document(self, source: Source) -> Document:
        ranges = await self._readers.plan(source)
        return assemble(await asyncio.gather(*map(self._part, ranges)))

    async def _part(self, range: PartRange) -> ParsedRange:
        part = await self._readers.part(range, self._pool)
        self._stats.range_done(RangeDone.of(part))
        return part

    async def _ask(self, task: Task, images: Sequence[bytes]) -> list[Answer]:
        self._engine = self._engine or asyncio.create_task(self._load())
        try:
            return await (await self._engine).ask(task, images)
        except EngineDownError:
            _load_engine.cache_clear()  # the next `parse` starts afresh
            raise

    async def _load(self) -> EngineSlots:
        return EngineSlots(await asyncio.to_thread(_load_engine, self._engine_config), self._slots)

    async def _stop(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        self._readers.interrupt()
        if self._segmenters:
            await self._segmenters.close()
        await self._loop.shutdown_default_executor()
