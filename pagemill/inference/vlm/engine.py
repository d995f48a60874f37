"""The engine of every vision-language model: an adapter's requests, sent to a backend."""

import asyncio
import io
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pagemill.inference.engine import REFUSED, Engine, EngineDownError, Result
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


class VlmEngine(Engine):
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

    async def infer(
        self, task: str, inputs: Sequence[bytes], faults: Sequence[str] = ()
    ) -> list[Result]:
        pictures = await asyncio.to_thread(lambda: list(map(_decoded, inputs)))
        inked = [picture for picture in pictures if picture]
        past = [Fault(fault) for fault in faults if fault in tuple(Fault)]
        results = iter(await self._read(Task(task), inked, past) if inked else ())
        return [next(results) if picture else Result(attempts=0) for picture in pictures]

    async def _read(self, task: Task, pictures: list["Image"], faults: list[Fault]) -> list[Result]:
        adapter = self._adapter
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


def _decoded(png: bytes) -> "Image | None":
    """None if it is blank: a model that is not asked invents nothing."""
    from PIL import Image

    picture = Image.open(io.BytesIO(png))
    picture.load()
    return None if is_blank(picture) else picture
