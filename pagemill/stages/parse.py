"""The parse stage: has each format's reader, in a process of its own, read ranges of parts."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from uuid import uuid4

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.config.settings import CPU_MODELS
from pagemill.errors import DocumentError, PagemillError
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.sandbox.messages import LocalFile, Opened
from pagemill.formats.sandbox.process import ReaderProcess
from pagemill.inference.registry import configured_model
from pagemill.sources.fetcher import Fetcher
from pagemill.sources.source import Source
from pagemill.stages.cascade import first_pass_config
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.records import ParsedRange, PartRange
from pagemill.stages.wordless_pictures import WordlessPictures, wants_only_text

if TYPE_CHECKING:
    from pagemill.stages.context import Context

IDLE_SECONDS = 5.0  # then a watch closes its files, which would keep a disk from being unmounted


def parse(ranges: list[PartRange], context: "Context") -> list[ParsedRange]:
    return [context.parser.read(range, context.images) for range in ranges]


class FileParser:
    """Fetches files and runs their readers, on one core."""

    def __init__(self, config: Config) -> None:
        # One image serves both models of a cascade, and each scales it down for itself.
        models = [configured_model(own) for own in (config, first_pass_config(config)) if own]
        self._name = uuid4().hex
        self._fetcher = Fetcher(config.limits)
        options = ReadOptions(
            config.ocr,
            max(model.dpi for model in models),
            max(model.max_side for model in models),
            models[0].reads,
            config.images,
            config.password,
            config.limits,
            grey=config.model in CPU_MODELS,
        )
        self._wordless = WordlessPictures() if wants_only_text(config) else None
        self._process = ReaderProcess(options, config.limits, IDLE_SECONDS * config.watch)

    def open(self, file: LocalFile) -> Opened:
        """Tells what a file holds, without reading its parts. Raises DocumentError."""
        return self._process.inspect(file)

    def read(self, range: PartRange, images: ImageFolder | None = None) -> ParsedRange:
        """Reads a range. A bad file gives a failure as a value, and raises nothing."""
        if range.failure or range.cached or not range.numbers:
            return ParsedRange(range, self._name, failure=range.failure)
        started = time.monotonic()
        try:
            with self.fetch(range.source) as file:
                parts = tuple(
                    self._keep(p, images) for p in self._process.read(file, range.numbers)
                )
        except DocumentError as error:
            return ParsedRange(range, self._name, failure=error.failure)
        if self._wordless:
            parts = tuple(map(self._wordless.marked_in, parts))
        return ParsedRange(range, self._name, parts, seconds=time.monotonic() - started)

    @contextmanager
    def fetch(self, source: Source) -> Iterator[LocalFile]:
        listed = source.root or source
        with self._fetcher.fetch(listed) as path:
            yield LocalFile(os.fsencode(path), listed.uri, listed.identity, source.member)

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
