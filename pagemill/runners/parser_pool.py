"""Plan, Read and Recognize for coroutines, on this machine's cores."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import TypeVar

from pagemill.config import Config
from pagemill.sources.source import Source
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.parse import SourceReader
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange, PartRange

RANGES_IN_FLIGHT = 4  # for each reader: bounds the page images in memory

T = TypeVar("T")


class Readers:
    def __init__(
        self, config: Config, count: int, threads: Executor, images: ImageFolder | None = None
    ) -> None:
        self._threads = threads
        self._new_reader = partial(SourceReader, config, images)
        self._readers = {self._new_reader() for _ in range(count)}
        self._idle = list(self._readers)  # a stack, so that few files start few processes
        self._turns = asyncio.Semaphore(count)
        self._range_pages = config.pipeline.range_pages
        self._free_pages = RANGES_IN_FLIGHT * count * self._range_pages
        self._room = asyncio.Event()

    async def plan(self, source: Source) -> list[PartRange]:
        return await self._with_reader(lambda reader: reader.plan(source))

    async def part(self, range: PartRange, pool: RegionPool) -> ParsedRange:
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
        for reader in list(self._readers):
            reader.interrupt()

    def close(self) -> None:
        """Once the threads have ended."""
        for reader in self._readers:
            reader.close()

    async def _with_reader(self, work: Callable[[SourceReader], T]) -> T:
        async with self._turns:
            reader = self._idle.pop()
            try:
                running = self._threads.submit(work, reader)
                return await asyncio.wrap_future(running)
            except asyncio.CancelledError:
                reader = self._replace(reader, running)
                raise
            finally:
                self._idle.append(reader)

    def _replace(self, reader: SourceReader, running: Future[T]) -> SourceReader:
        """It may be in a page that hangs, for which no one waits any more."""
        reader.interrupt()
        running.add_done_callback(lambda _: reader.close())
        self._readers.remove(reader)
        self._readers.add(new := self._new_reader())
        return new
