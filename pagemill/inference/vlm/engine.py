"""Asks until a reply is good, each time as the adapter says that the last fault calls for."""

import asyncio
import io
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pagemill.document import Block
from pagemill.inference.engine import EngineDownError, Result
from pagemill.inference.vlm.adapter import (
    Adapter,
    BadReplyError,
    Fault,
    FlawedReplyError,
    Options,
    Task,
    VlmRequest,
)
from pagemill.inference.vlm.backends.protocol import (
    Backend,
    RefusedError,
    Transcript,
    probe_request,
)
from pagemill.inference.vlm.replies.checks import is_blank

if TYPE_CHECKING:
    from PIL.Image import Image

REFUSED = "refused"
REFUSALS = 2  # a second try of the same request; other sampling would not change a refusal
FULL_SHARE = 0.9  # of the text that another attempt read; a reply with less has left some out


class RetryingEngine:
    """Pixels and parsing stay in threads, so that no event loop waits for them."""

    def __init__(
        self, adapter: Adapter, options: Options, slots: int, start: Callable[[], Backend]
    ) -> None:
        self._adapter = adapter
        self._options = options
        self._slots = asyncio.Semaphore(slots)
        self._has_replied = False
        # A backend belongs to one loop, and `parse` brings a new one for each call.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

        async def started() -> Backend:
            return start()

        self._backend = asyncio.run_coroutine_threadsafe(started(), self._loop).result()

    def check_health(self) -> None:
        self._backend.check_health()

    async def generate(self, request: VlmRequest) -> Transcript:
        work = asyncio.run_coroutine_threadsafe(self._in_a_slot(request), self._loop)
        return await asyncio.wrap_future(work)

    async def _in_a_slot(self, request: VlmRequest) -> Transcript:
        async with self._slots:
            reply = await self._backend.generate(request)
        self._has_replied = True
        return reply

    async def recognize(self, image: bytes) -> list[Block]:
        (result,) = await self.recognize_as(Task.PAGE, [image])
        if result.error:
            reason = result.flaws[0].reason if result.flaws else result.faults[-1]
            raise ValueError(f"{reason}: {result.error}")
        return list(result.blocks)

    async def recognize_as(self, task: Task, images: Sequence[bytes]) -> list[Result]:
        pictures = await asyncio.to_thread(lambda: list(map(_decoded, images)))
        inked = [picture for picture in pictures if picture]
        results = iter(await self._together(task, inked) if inked else ())
        return [next(results) if picture else Result(attempts=0) for picture in pictures]

    async def _together(self, task: Task, pictures: list["Image"]) -> list[Result]:
        """After a bad reply each page goes alone, or one hard page would cost all the others."""
        if len(pictures) == 1:
            return [await self._alone(task, pictures[0], [])]
        results = await self._attempt(task, pictures, [])
        if not results[0].error:
            return results
        return await asyncio.gather(
            *(self._alone(task, each, [bad]) for each, bad in zip(pictures, results, strict=True))
        )

    async def _alone(self, task: Task, picture: "Image", tries: list[Result]) -> Result:
        faults: list[str] = []
        while len(faults) < self._adapter.attempts and faults.count(REFUSED) < REFUSALS:
            tries += await self._attempt(task, [picture], faults)
            if not _best(tries).error:
                break
            faults += tries[-1].faults or [Fault.MALFORMED]  # it was whole, but left text out
        return replace(
            _best(tries),
            faults=tuple(fault for result in tries for fault in result.faults),
            attempts=len(tries),
            tokens=sum(result.tokens for result in tries),
        )

    async def _attempt(self, task: Task, pictures: list["Image"], past: list[str]) -> list[Result]:
        adapter, faults = self._adapter, [Fault(fault) for fault in past if fault != REFUSED]
        request = await asyncio.to_thread(adapter.request, pictures, task, self._options, faults)
        try:
            transcript = await self.generate(request)
        except RefusedError as error:
            await self._require_working()
            return [Result(error=str(error), faults=(REFUSED,))] * len(pictures)
        tokens = transcript.tokens // len(pictures)
        try:
            pages = await asyncio.to_thread(adapter.parse, transcript.reply, request)
        except FlawedReplyError as error:
            kept = Result(error.blocks, tokens=tokens, flaws=error.flaws)
            if any(flaw.gap for flaw in error.flaws):
                kept = replace(kept, error=error.message, faults=(error.reason.value,))
            return [kept]
        except BadReplyError as error:
            bad = Result(error=error.message, faults=(error.reason.value,), tokens=tokens)
            return [bad] * len(pictures)
        return [Result(tuple(blocks), tokens=tokens) for blocks in pages]

    async def _require_working(self) -> None:
        """Weights or arguments that suit no image would otherwise fail every document."""
        try:
            if not self._has_replied:
                await self.generate(probe_request(self._adapter, self._options))
        except RefusedError as error:
            raise EngineDownError(f"`{self._adapter.name}` takes no request: {error}") from None


def _best(tries: list[Result]) -> Result:
    """The earliest with the fewest losses, of those that hold about as much text as any."""
    usable = [result for result in tries if result.flaws or not result.error]
    enough = FULL_SHARE * max(map(_sound_characters, usable), default=0)
    full = [result for result in usable if sum(len(b.text) for b in result.blocks) >= enough]
    return min(full, key=lambda result: sum(bool(f.gap) for f in result.flaws), default=tries[-1])


def _sound_characters(result: Result) -> int:
    """A block that was cut short does not count: it may have run on with invented text."""
    damaged = {
        at for flaw in result.flaws if flaw.gap for at in range(flaw.gap.start, flaw.gap.end)
    }
    return sum(len(block.text) for at, block in enumerate(result.blocks) if at not in damaged)


def _decoded(png: bytes) -> "Image | None":
    """None if it is blank: a model that is not asked invents nothing."""
    from PIL import Image

    picture = Image.open(io.BytesIO(png))
    picture.load()
    return None if is_blank(picture) else picture
