"""Fetches a file and has its format's reader, in a process of its own, open and read it."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.errors import Code, DocumentError, Failure, PagemillError
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.sandbox.messages import LocalFile
from pagemill.formats.sandbox.process import ReaderProcess
from pagemill.inference.registry import configured_model
from pagemill.sources.fetcher import Fetcher
from pagemill.sources.source import Source
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.records import ParsedRange, PartRange


class FileParser:
    """Plans and parses on one core. A bad file gives a failure as a value, and raises nothing."""

    def __init__(self, config: Config) -> None:
        model = configured_model(config)
        self._name = uuid4().hex
        self._range_pages = config.pipeline.range_pages
        self._together = model.pages
        self._fetcher = Fetcher(config.limits)
        self._most_pages = config.limits.pages
        options = ReadOptions(
            config.ocr,
            model.dpi,
            model.max_side,
            model.reads,
            config.images,
            config.password,
            config.limits,
        )
        self._process = ReaderProcess(options, config.limits)

    def plan(self, source: Source, *, split: bool = True) -> list[PartRange]:
        try:
            with self._fetch(source) as file:
                opened = self._process.inspect(file)
        except DocumentError as error:
            return [PartRange(source, failure=error.failure)]
        count = opened.part_count
        whole = PartRange(source, 1, count, sha256=opened.sha256, part_kind=opened.part_kind)
        if whole.page_count > self._most_pages:
            message = f"the file has {count:,} pages, and limits.pages is {self._most_pages:,}"
            return [PartRange(source, failure=Failure(Code.TOO_LARGE, message))]
        weights = opened.weights or [1] * count
        starts = list(_starts(weights, self._range_pages, self._together)) if split else [1]
        whole = replace(whole, range_count=len(starts), reader_version=opened.reader_version)
        return [
            replace(whole, first=first, last=following - 1)
            for first, following in zip(starts, [*starts[1:], count + 1], strict=True)
        ]

    def read(self, range: PartRange, images: ImageFolder | None = None) -> ParsedRange:
        if range.failure or range.cached:
            return ParsedRange(range, self._name, failure=range.failure)
        started = time.monotonic()
        try:
            with self._fetch(range.source) as file:
                parts = tuple(
                    self._keep(p, images) for p in self._process.read(file, range.numbers)
                )
        except DocumentError as error:
            return ParsedRange(range, self._name, failure=error.failure)
        return ParsedRange(range, self._name, parts, seconds=time.monotonic() - started)

    @contextmanager
    def _fetch(self, source: Source) -> Iterator[LocalFile]:
        with self._fetcher.fetch(source) as path:
            yield LocalFile(os.fsencode(path), source.uri, source.identity)

    def _keep(self, page: PartContent, images: ImageFolder | None) -> PartContent:
        if not images:  # the figures stay, so that blocks are numbered as in OUT
            blocks = [replace(block, image=None) if block.image else block for block in page.blocks]
            return replace(page, blocks=tuple(blocks), files=())
        try:
            return images.keep(page)
        except PagemillError:
            self._process.close()  # or the rest of this range would answer the next request
            raise

    def interrupt(self) -> None:
        self._process.interrupt()

    def close(self) -> None:
        self._process.close()
        self._fetcher.close()


def _starts(weights: Sequence[int], most: int, together: int) -> Iterator[int]:
    """The first page of each range. Pages that share a request to the model stay together."""
    filled = 0
    for number, weight in enumerate(weights, 1):
        if number == 1 or (filled + weight > most and (number - 1) % together == 0):
            yield number
            filled = 0
        filled += weight
