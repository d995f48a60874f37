"""Fetches a file and has its format's reader, in a process of its own, open and read it."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

from msgspec.structs import replace

from pagemill.config import Config, Limits
from pagemill.errors import Code, DocumentError, Failure, PagemillError
from pagemill.formats.reader import MEMBER_MARK, PartContent, ReadOptions
from pagemill.formats.sandbox.messages import LocalFile, Opened
from pagemill.formats.sandbox.process import ReaderProcess
from pagemill.inference.registry import configured_model
from pagemill.sources.fetcher import Fetcher, require_size_within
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
        self._limits = config.limits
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

    def plan(self, source: Source, *, split: bool = True) -> list[list[PartRange]]:
        """The ranges of a listed file, and then those of each child document in it."""
        try:
            with self._fetch(source) as file:
                opened = self._process.inspect(file)
                children, ignored = self._plan_children(source, opened, file, split)
        except DocumentError as error:
            return [[PartRange(source, failure=error.failure)]]
        own = self._ranges(source, opened, split)
        return [[replace(r, descendants=len(children), ignored=ignored) for r in own], *children]

    def _plan_children(
        self, root: Source, opened: Opened, file: LocalFile, split: bool
    ) -> tuple[list[list[PartRange]], dict[str, int]]:
        """Also counts the other members. Raises if the file as a whole is over a limit."""
        plans, ignored = [], Counter[str]()
        waiting: list[tuple[Source, int]] = []  # depth first, so that an archive is unpacked once
        count = size = 0

        def add_members(parent: Source, opened: Opened, depth: int) -> None:
            nonlocal count, size
            count += len(opened.children) + sum(opened.ignored.values())
            size += sum(member.size for member in opened.children)
            _require_within(self._limits, count, size)
            ignored.update(opened.ignored)
            waiting.extend((parent.child(m, opened.sha256), depth) for m in opened.children[::-1])

        add_members(root, opened, 1)
        while waiting:
            child, depth = waiting.pop()
            try:
                own = self._inspect_member(child, depth, file)
            except DocumentError as error:
                plans.append([PartRange(child, failure=error.failure)])
            else:
                plans.append(self._ranges(replace(child, version=own.sha256 or ""), own, split))
                add_members(child, own, depth + 1)
        return sorted(plans, key=lambda plan: plan[0].source.relative_path), dict(ignored)

    def _inspect_member(self, child: Source, depth: int, file: LocalFile) -> Opened:
        limits = self._limits
        if depth > limits.depth:
            message = f"it lies inside more than {limits.depth} files (limits.depth)"
            raise DocumentError(Code.TOO_LARGE, message)
        require_size_within(child, limits)
        return self._process.inspect(replace(file, member=_member_path(child)))

    def _ranges(self, source: Source, opened: Opened, split: bool) -> list[PartRange]:
        count, most = opened.part_count, self._limits.pages
        whole = PartRange(source, 1, count, sha256=opened.sha256, part_kind=opened.part_kind)
        if whole.page_count > most:
            message = f"the file has {count:,} pages, and limits.pages is {most:,}"
            return [PartRange(source, failure=Failure(Code.TOO_LARGE, message))]
        weights = opened.weights or [1] * count
        starts = list(_starts(weights, self._range_pages, self._together)) if split else []
        starts = starts or [1]
        whole = replace(whole, range_count=len(starts), reader_version=opened.reader_version)
        return [
            replace(whole, first=first, last=following - 1)
            for first, following in zip(starts, [*starts[1:], count + 1], strict=True)
        ]

    def read(self, range: PartRange, images: ImageFolder | None = None) -> ParsedRange:
        if range.failure or range.cached or not range.numbers:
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
        listed = source.root or source
        with self._fetcher.fetch(listed) as path:
            yield LocalFile(os.fsencode(path), listed.uri, listed.identity, _member_path(source))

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


def _member_path(source: Source) -> str:
    return source.uri.removeprefix(source.root.uri + MEMBER_MARK) if source.root else ""


def _require_within(limits: Limits, members: int, size: int) -> None:
    if members > limits.parts:
        message = f"the file holds more than {limits.parts:,} others (limits.parts)"
        raise DocumentError(Code.TOO_LARGE, message)
    if size > limits.unpacked_mb << 20:
        message = f"its documents unpack to over {limits.unpacked_mb:,} MB (limits.unpacked_mb)"
        raise DocumentError(Code.TOO_LARGE, message)


def _starts(weights: Sequence[int], most: int, together: int) -> Iterator[int]:
    """The first page of each range. Pages that share a request to the model stay together."""
    filled = 0
    for number, weight in enumerate(weights, 1):
        if number == 1 or (filled + weight > most and (number - 1) % together == 0):
            yield number
            filled = 0
        filled += weight
