"""Plan, Read and Recognize for coroutines, on this machine's cores."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from queue import LifoQueue
from typing import TypeVar

from pagemill.config import Config
from pagemill.sources.source import Source
from pagemill.steps.images import ImageFolder
from pagemill.steps.parts import Part, Range
from pagemill.steps.reading import SourceReader
from pagemill.steps.recognizing import RegionPool

RANGES_IN_FLIGHT = 4  # for each reader: bounds the page images in memory

T = TypeVar("T")


class Readers:
    def __init__(
        self, config: Config, count: int, threads: Executor, images: ImageFolder | None = None
    ) -> None:
        self._threads = threads
        self._readers = [SourceReader(config, images) for _ in range(count)]
        self._idle: LifoQueue[SourceReader] = LifoQueue()  # so that few files start few processes
        for reader in self._readers:
            self._idle.put(reader)
        self._range_pages = config.pipeline.range_pages
        self._free_pages = RANGES_IN_FLIGHT * count * self._range_pages
        self._room = asyncio.Event()

    async def plan(self, source: Source) -> list[Range]:
        return await self._with_reader(lambda reader: reader.plan(source))

    async def part(self, range: Range, pool: RegionPool) -> Part:
        # A long file's range is full, even if it is so with a few heavy slides.
        pages = self._range_pages if range.siblings > 1 else len(range.pages)
        while self._free_pages <= 0:
            self._room.clear()
            await self._room.wait()
        self._free_pages -= pages
        try:
            return await pool.recognize(await self._with_reader(lambda reader: reader.read(range)))
        finally:
            self._free_pages += pages
            self._room.set()

    def interrupt(self) -> None:
        for reader in self._readers:
            reader.interrupt()

    def close(self) -> None:
        """Once the threads have ended."""
        for reader in self._readers:
            reader.close()

    async def _with_reader(self, work: Callable[[SourceReader], T]) -> T:
        def borrowing() -> T:
            reader = self._idle.get()
            try:
                return work(reader)
            finally:
                self._idle.put(reader)

        return await asyncio.get_running_loop().run_in_executor(self._threads, borrowing)
