"""Runs the stages on uploads, so that a short document never waits behind a long one.

Short and long documents each have a runner of their own, with its own workers and its own share
of the models. No document asks for more than its runner has, so documents take turns.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from pagemill.document import PartKind
from pagemill.formats.registry import is_archive
from pagemill.formats.text_budget import characters_in, too_many_characters
from pagemill.inference.engine import Engine, QueuedEngine
from pagemill.inference.registry import configured_model
from pagemill.inference.retry import RetryingEngine
from pagemill.runners.local import LocalEngine, LocalRunner
from pagemill.sources.source import Source
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import stages_of
from pagemill.stages.records import Output, ParsedRange, PartRange

SHORT_PAGES = 8  # read in a fifth of a second
PAGE_BYTES = 10_000  # of a flowing text, which take about as long as a page

T = TypeVar("T")


@dataclass
class JobProgress:
    pages: int | None = None  # known once the file is open
    pages_done: int = 0


def page_count(outputs: Sequence[Output]) -> int:
    """A measure of work, in which a flowing text counts as the pages that it would fill."""
    return sum(
        output.range.source.size // PAGE_BYTES + 1
        if output.document.part_kind is PartKind.FLOW
        else len(output.document.pages)
        for output in outputs
    )


def _is_long_text(ranges: Sequence[PartRange]) -> bool:
    texts = (range.source for range in ranges if range.part_kind is PartKind.FLOW)
    return sum(source.size for source in texts) > SHORT_PAGES * PAGE_BYTES


class Scheduler:
    def __init__(
        self, spec: RunSpec, ocr: Engine, window: int, embedder: Engine | None = None
    ) -> None:
        """`window` is how many regions the replicas of `ocr` can read at once."""
        ocr = RetryingEngine(ocr, configured_model(spec.config).attempts)

        def runner() -> LocalRunner:
            local = LocalEngine(spec.config, spec.embedding) if spec.embedding else None
            own = RetryingEngine(embedder, attempts=1) if embedder else local
            return LocalRunner(spec, QueuedEngine(ocr, window), window, own)

        self._short, self._long = runner(), runner()
        self._heavy = ThreadPoolExecutor(1)
        self.context, self._job_in_front = self._short.context, asyncio.Lock()
        # A result's format may be chosen later, so the stages that make chunks are run on demand.
        self._assembly = stages_of(replace(spec, chunks=False), "document")
        self._chunking = [s for s in stages_of(spec, "document") if s not in self._assembly]

    async def read(
        self, source: Source, format: str, progress: JobProgress, *, is_job: bool
    ) -> list[Output]:
        """Reads an upload. One job at a time may use the runner for short documents."""
        # Planning an archive opens every member, so it is long work whatever its size.
        in_front = not (is_archive(source.uri) or (is_job and self._job_in_front.locked()))
        async with self._job_in_front if is_job and in_front else nullcontext():
            plans = await (self._short if in_front else self._long).plan(source)
            ranges = [range for own in plans for range in own]
            progress.pages = sum(range.page_count for range in ranges)
            is_short = in_front and progress.pages <= SHORT_PAGES and not _is_long_text(ranges)
            outputs = await self._assembled(self._short, ranges, progress) if is_short else None
        outputs = outputs or await self._assembled(self._long, ranges, progress)
        return await self.chunked(outputs) if format == "chunks" else outputs

    async def chunked(self, outputs: list[Output]) -> list[Output]:
        runner = self._long if page_count(outputs) > SHORT_PAGES else self._short
        return await runner.run(self._chunking, outputs)

    async def compute(self, pages: int, work: Callable[[], T]) -> T:
        """Other work on long documents, like rendering, leaves the usual threads to short ones."""
        threads = self._heavy if pages > SHORT_PAGES else None
        return await asyncio.get_running_loop().run_in_executor(threads, work)

    async def close(self) -> None:
        self._heavy.shutdown(wait=False, cancel_futures=True)
        await asyncio.gather(self._short.close(), self._long.close())

    async def _assembled(
        self, runner: LocalRunner, ranges: Sequence[PartRange], progress: JobProgress
    ) -> list[Output]:
        regions = runner.new_pool()  # so that cancelling this upload cancels no other's region
        waiting = iter(enumerate(ranges))
        parsed: dict[int, ParsedRange] = {}
        characters, most = 0, runner.spec.config.limits.characters

        async def take_turns() -> None:
            nonlocal characters
            for position, range in waiting:
                if characters > most:
                    return
                parsed[position] = await runner.read(range, regions)
                characters += characters_in(parsed[position].parts)
                progress.pages_done += range.page_count

        turns = [asyncio.create_task(take_turns()) for _ in ranges[: runner.workers]]
        try:
            await asyncio.gather(*turns)
        finally:
            for turn in turns:
                turn.cancel()
        if characters > most:  # all the documents of an upload are in memory together
            return [Output.failed(ranges[0].source, too_many_characters(most))]
        return await runner.run(self._assembly, [parsed[position] for position in sorted(parsed)])
