"""Processes for the layout model, which takes a core a second a page and is not thread-safe."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from msgspec import Struct, msgpack
from msgspec.structs import replace

from pagemill.config import Config
from pagemill.document import Block, Box, Kind, PageBox
from pagemill.errors import PagemillError, UsageError
from pagemill.formats.sandbox.messages import LENGTH_BYTES, child_environment, framed
from pagemill.inference.registry import configured_model
from pagemill.inference.vlm.adapter import Task

MAX_PROCESSES = 8  # for one pool of regions; each holds 0.4 GB


class PageImage(Struct, frozen=True):
    image: bytes


class Segment(Struct, frozen=True):
    box: Box  # in the page's image
    task: Task
    image: bytes  # upright
    kind: Kind | None = None  # of its plain text, which cannot tell that it is a heading
    level: int | None = None

    def placed(self, block: Block) -> Block:
        if self.kind and block.kind is Kind.PARAGRAPH:
            text = block.text.replace("\n", " ") if self.kind is Kind.HEADING else block.text
            block = replace(block, kind=self.kind, level=self.level, text=text)
        boxes = tuple(PageBox(1, place.box.inside(self.box)) for place in block.boxes)
        return replace(block, boxes=boxes)


class Segmentation(Struct, frozen=True):
    segments: tuple[Segment, ...] = ()  # in reading order; none if no line of text was found
    error: str | None = None


class SegmenterPool:
    """Segments pages in child processes, which start on first use and again after they die."""

    def __init__(self, config: Config) -> None:
        if config.layout_model and config.ocr != "off" and not configured_model(config).segmented:
            raise UsageError("`layout_model` is only for --model paddleocr-vl in its `layout` mode")
        self._seconds = config.limits.page_seconds
        self._model, self._load_seconds = config.layout_model, config.serving.wait_seconds
        self._idle: asyncio.LifoQueue[Process | None] = asyncio.LifoQueue()
        for _ in range(min(config.worker_count, MAX_PROCESSES)):
            self._idle.put_nowait(None)

    async def segment(self, image: bytes) -> Segmentation:
        child, kept = await self._idle.get(), None
        try:
            if not child:
                child = await _start(self._model)
                await self._wait_until_loaded(child)
            result = await asyncio.wait_for(_exchange(child, image), self._seconds)
            kept = child
        except TimeoutError:
            result = Segmentation(
                error=f"segmenting the page took over {self._seconds:g} s (limits.page_seconds)"
            )
        except (asyncio.IncompleteReadError, ConnectionError):
            result = Segmentation(error="the layout model crashed")
        finally:
            self._idle.put_nowait(kept)
            if child and not kept:
                await _end(child)
        return result

    async def _wait_until_loaded(self, child: Process) -> None:
        """A model that does not load stops the run, since no page is to blame."""
        try:
            error = (await asyncio.wait_for(_reply(child), self._load_seconds)).error
        except TimeoutError:
            error = f"it took over {self._load_seconds:g} s (serving.wait_seconds)"
        if error:
            name = f" `{self._model}`" if self._model else ""
            raise PagemillError(f"the layout model{name} did not load: {error}")

    async def close(self) -> None:
        while not self._idle.empty():
            if child := self._idle.get_nowait():
                await _end(child)


async def _start(model: str | None) -> Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "pagemill.inference.segmentation.worker"),
        *([model] if model else []),
        stdin=PIPE,
        stdout=PIPE,
        env=child_environment() | {"ORT_DISABLE_TELEMETRY": "1"},
    )


async def _exchange(child: Process, image: bytes) -> Segmentation:
    assert child.stdin
    child.stdin.write(framed(PageImage(image)))
    await child.stdin.drain()
    return await _reply(child)


async def _reply(child: Process) -> Segmentation:
    assert child.stdout
    length = int.from_bytes(await child.stdout.readexactly(LENGTH_BYTES))
    return msgpack.decode(await child.stdout.readexactly(length), type=Segmentation)


async def _end(child: Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
    await child.communicate()
