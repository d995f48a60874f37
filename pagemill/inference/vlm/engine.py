"""Runs a vision-language model: its adapter builds each request, and a backend answers it."""

import asyncio
import io
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pagemill.config import EngineSettings
from pagemill.inference.engine import REFUSED, Engine, EngineDownError, Result
from pagemill.inference.vlm.adapter import Adapter, Task, VlmRequest
from pagemill.inference.vlm.backends import protocol
from pagemill.inference.vlm.backends.protocol import RefusedError, Transcript, VlmBackend
from pagemill.inference.vlm.images import is_blank
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, FlawedReplyError

if TYPE_CHECKING:
    from PIL.Image import Image


class VlmEngine(Engine):
    """Reads images with a model. It decodes and parses in threads, to keep event loops free."""

    def __init__(
        self,
        adapter: Adapter,
        settings: EngineSettings,
        slots: int,
        start: Callable[[], VlmBackend],
    ) -> None:
        self._adapter, self._settings = adapter, settings
        self._slots = asyncio.Semaphore(slots)
        self._has_replied = False
        # A backend belongs to one loop, and `parse` brings a new one for each call.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

        async def started() -> VlmBackend:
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
        request = await asyncio.to_thread(adapter.request, pictures, task, self._settings, faults)
        try:
            reply = await self.generate(request)
        except RefusedError as error:
            await self._require_working()
            return [Result(error=str(error), faults=(REFUSED,))] * len(pictures)
        tokens = reply.tokens // len(pictures)
        try:
            pages = await asyncio.to_thread(adapter.parse, reply.text, reply.finish, request)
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
        """Stops the run if even a plain image is refused, since every document would fail."""
        try:
            if not self._has_replied:
                await self.generate(protocol.probe_request(self._adapter, self._settings))
        except RefusedError as error:
            raise EngineDownError(f"`{self._adapter.name}` takes no request: {error}") from None


def _decoded(png: bytes) -> "Image | None":
    """Returns the image, or None if it is blank: a model that is not asked invents nothing."""
    from PIL import Image

    picture = Image.open(io.BytesIO(png))
    picture.load()
    return None if is_blank(picture) else picture
