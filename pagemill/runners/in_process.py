"""The runner of `ingest` and `rebuild` that needs no cluster."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from queue import Empty, SimpleQueue

from pagemill.runners.feed import Feed
from pagemill.runners.local import BlockingRunner, unload_models
from pagemill.runners.runner import TICK_SECONDS, DocumentRows, Message, Messages, Runner
from pagemill.sources.source import Source
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.pipeline import ASSEMBLE, EMBED, Stage, stages_of
from pagemill.stages.records import Output, ParsedRange, PartRange
from pagemill.stages.report import Activity, RangeDone, Work
from pagemill.store.block_cache import BlockCache
from pagemill.store.scratch import Scratch

PLAN_FILES = 32  # planned together, since each call asks OUT what it holds
PLAN_BYTES = 8 << 20
STORED_PAGES = 128  # loaded together, for the same reason
BUFFERED_MESSAGES = 512  # that may wait while the driver commits
POLL_SECONDS = 0.02


class InProcessRunner(Runner):
    """Keeps its parser processes and models from one call to the next."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._runner: BlockingRunner | None = None
        self._stream: _Stream | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._stream and self._stream.unfinished)

    @contextmanager
    def running(
        self, feed: Feed, spec: RunSpec, scratch: Scratch, *, gpu: bool = True
    ) -> Iterator[Messages]:
        """If it ends early, it puts the unfinished files back in the feed. Without `gpu`, the
        first region for a GPU model ends it with NotHereError."""
        assert spec.out
        if not self._runner or self._runner.context.spec.config != spec.config:
            self._resources.close()
            self._runner = self._resources.enter_context(BlockingRunner(spec, gpu=gpu))
        runner, stages = self._runner, self._runner.stages
        images, cache, regions = (
            ImageFolder(spec.out),
            BlockCache(spec.out, spec),
            stages.new_pool(),
        )
        stages.spec = spec
        stages.context = replace(
            stages.context, spec=spec, regions=regions, images=images, cache=cache
        )
        stages.tally.counts.clear()
        self._stream = stream = _Stream(feed, runner)
        try:
            yield stream.messages(runner.submit(stream.run()))
        except BaseException:
            self._runner = None  # its models may have failed, or be half loaded
            raise
        finally:
            runner.cancel()  # an error too leaves requests to the model behind
            feed.put_back(list(stream.unfinished))

    def release(self) -> None:
        self._runner = None
        self._resources.close()
        unload_models()


class _Stream:
    """One call's work, on the runner's event loop."""

    def __init__(self, feed: Feed, runner: BlockingRunner) -> None:
        # With each message, the files of which it holds the last documents.
        self._queue: SimpleQueue[tuple[Message[DocumentRows], list[Source]] | None] = SimpleQueue()
        self.unfinished: dict[Source, None] = {}  # taken from the feed, in its order
        self._feed, self._stages, self._spec = feed, runner.stages, runner.stages.context.spec
        self._room, self._embedder = asyncio.Semaphore(runner.ahead), runner.embedder

    def messages(self, running: Future[None]) -> Messages:
        """For the driver's thread."""
        running.add_done_callback(lambda _: self._queue.put(None))
        while True:
            try:
                item = self._queue.get(timeout=TICK_SECONDS)
            except Empty:
                item = Message(), []
            if not item:
                break
            for source in item[1]:
                self.unfinished.pop(source, None)
            item[0].activity = Activity(None, **dict(self._stages.tally.counts))
            yield item[0]
        running.result()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(self._stages.workers):
                    tasks.create_task(self._plan(tasks))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _plan(self, tasks: asyncio.TaskGroup) -> None:
        while not self._feed.is_done:
            share = max(1, min(PLAN_FILES, self._feed.waiting // self._stages.workers))
            if not (files := self._feed.take(share, PLAN_BYTES)):
                await asyncio.sleep(POLL_SECONDS)
                continue
            self.unfinished.update(dict.fromkeys(files))
            family = _Files(files, await self._stages.run(stages_of(self._spec, "file"), files))
            for ranges in _units(family.ranges):
                await self._room.acquire()
                tasks.create_task(self._process(ranges, family))

    async def _process(self, ranges: list[PartRange], files: "_Files") -> None:
        message: Message[DocumentRows] = Message()

        def took(stage: Stage, seconds: float) -> None:
            message.work.append(Work(ASSEMBLE.name, "local", seconds / self._stages.workers))

        records = await asyncio.gather(*map(self._read, ranges))
        message.records = await self._stages.run(
            [*stages_of(self._spec, "document"), _TO_ROWS], records, took=took
        )
        if self._embedder:
            message.work.append(Work(EMBED.name, "local", self._embedder.take_seconds()))
        while self._queue.qsize() > BUFFERED_MESSAGES:
            await asyncio.sleep(POLL_SECONDS)
        self._queue.put((message, files.completed_by(ranges)))
        self._room.release()

    async def _read(self, range: PartRange) -> ParsedRange:
        parsed = await self._stages.read(range)
        self._queue.put((Message(ranges=[RangeDone.of(parsed)]), []))
        return parsed


class _Files:
    """Files that were planned together. One is complete with its last range, or its children's."""

    def __init__(self, files: list[Source], ranges: list[PartRange]) -> None:
        self.ranges, self._by_id = ranges, {file.doc_id: file for file in files}
        self._left = Counter(map(self._file_of, ranges))

    def completed_by(self, ranges: list[PartRange]) -> list[Source]:
        done = Counter(map(self._file_of, ranges))
        self._left.subtract(done)
        return [file for file in done if not self._left[file]]

    def _file_of(self, range: PartRange) -> Source:
        return self._by_id.get(range.source.doc_id) or self._by_id[range.source.root_id or ""]


def _units(ranges: list[PartRange]) -> Iterator[list[PartRange]]:
    """The ranges of each document, but stored documents several at a time."""
    own: list[PartRange] = []
    stored: list[PartRange] = []
    for range in ranges:
        (stored if range.cached else own).append(range)
        if own and len(own) == own[0].range_count:
            yield own
            own = []
        if sum(len(each.numbers) or 1 for each in stored) >= STORED_PAGES:
            yield stored
            stored = []
    if stored:
        yield stored


def _to_rows(outputs: list[Output], context: Context) -> list[DocumentRows]:
    return [DocumentRows.of(output, context.spec.config) for output in outputs]


_TO_ROWS = Stage("rows", _to_rows, Output, "document")
