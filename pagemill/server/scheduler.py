"""Reads uploads so that a short one never waits behind a long one.

Short and long documents each have a lane: readers, and places at the model, of their own. Within
a lane, no document asks for more than the lane holds, so they take turns.
"""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from pagemill.config import Config
from pagemill.document import Document
from pagemill.inference.registry import configured_model
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.inference.slots import Answer, Ask
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.parser_pool import Readers
from pagemill.sources.source import Source
from pagemill.stages.assemble import assemble
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange, PartRange

SHORT_PAGES = 8  # read in a fifth of a second

T = TypeVar("T")


@dataclass
class Progress:
    pages: int | None = None  # known once the file is open
    pages_done: int = 0


class Scheduler:
    def __init__(self, config: Config, ask: Ask, window: int) -> None:
        """`window` is how many regions the model's replicas can read at once."""
        self._short, self._long = _Lane(config, ask, window), _Lane(config, ask, window)
        self._job_in_front = asyncio.Lock()
        self._heavy = ThreadPoolExecutor(1)

    async def read(self, source: Source, progress: Progress, *, is_job: bool) -> Document:
        """One job at a time may use the short lane, which is for those who wait."""
        in_front = not (is_job and self._job_in_front.locked())
        async with self._job_in_front if is_job and in_front else nullcontext():
            ranges = await (self._short if in_front else self._long).readers.plan(source)
            progress.pages = ranges[-1].last
            is_short = in_front and progress.pages <= SHORT_PAGES
            parts = await self._short.parts(ranges, progress) if is_short else None
        parts = parts or await self._long.parts(ranges, progress)
        return await self.compute(progress.pages, partial(assemble, parts))

    async def compute(self, pages: int, work: Callable[[], T]) -> T:
        """Work on long documents takes turns, and leaves the usual threads to short ones."""
        threads = self._heavy if pages > SHORT_PAGES else None
        return await asyncio.get_running_loop().run_in_executor(threads, work)

    async def close(self) -> None:
        self._heavy.shutdown(wait=False, cancel_futures=True)
        for lane in (self._short, self._long):
            await lane.close()


class _Lane:
    def __init__(self, config: Config, ask: Ask, window: int) -> None:
        self._workers = config.workers or os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(self._workers)
        self.readers = Readers(config, self._workers, self._threads)
        self._name, self._model = config.model, configured_model(config)
        self._segmenters = SegmenterPool(config) if self._model.cut else None
        self._ask_model, self._window = ask, window
        self._places = asyncio.Semaphore(window)

    async def parts(self, ranges: Sequence[PartRange], progress: Progress) -> list[ParsedRange]:
        # A pool of its own: cancelling it cancels no one else's region.
        pool = RegionPool(self._ask, self._name, self._window, self._model.pages, self._segmenters)
        waiting, parts = iter(ranges), []

        async def take_turns() -> None:
            for range in waiting:
                parts.append(await self.readers.part(range, pool))
                progress.pages_done += len(range.pages)

        turns = [asyncio.create_task(take_turns()) for _ in ranges[: self._workers]]
        try:
            await asyncio.gather(*turns)
        finally:
            for turn in turns:
                turn.cancel()
        return parts

    async def close(self) -> None:
        self.readers.interrupt()
        if self._segmenters:
            await self._segmenters.close()
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)
        self.readers.close()

    async def _ask(self, task: Task, images: Sequence[bytes]) -> list[Answer]:
        async with self._places:
            return await self._ask_model(task, images)
