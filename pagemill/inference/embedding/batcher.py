"""Gathers the texts of many documents into requests, and embeds a repeated text once."""

import asyncio
import hashlib
from collections import OrderedDict, deque
from collections.abc import Sequence

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.inference.embedding.threaded import ENDPOINT_SLOTS, GPU_SLOTS
from pagemill.inference.engine import Engine

# Texts in a request, unless `embedding.batch_size` says otherwise. A CPU gains nothing by a batch,
# and small requests spread one document over all the cores.
CPU_TEXTS, ENDPOINT_TEXTS, GPU_TEXTS = 2, 32, 64
GPU_REQUESTS = 2 * GPU_SLOTS  # from one worker: they fill a replica, and make Serve add the next
REMEMBERED_BYTES = 32 << 20  # 20,000 vectors of the default model
ENTRY_BYTES = 200  # what Python takes to keep one, besides its numbers


class Batcher:
    """It belongs to one engine and one event loop. No text waits for a batch to fill: batches
    grow while all the requests that may be in flight are."""

    def __init__(self, config: Config) -> None:
        settings = config.embedding
        if settings.is_served:
            size, self._window = GPU_TEXTS, GPU_REQUESTS
        elif settings.endpoint:
            size, self._window = ENDPOINT_TEXTS, ENDPOINT_SLOTS
        else:
            size, self._window = CPU_TEXTS, config.worker_count + 1
        self._size = settings.batch_size or size
        self._recent: OrderedDict[bytes, bytes] = OrderedDict()  # by the text's digest
        self._asked: dict[bytes, asyncio.Future[bytes]] = {}  # waiting or in flight, by text
        self._waiting: deque[bytes] = deque()
        self._requests: dict[asyncio.Task[None], list[bytes]] = {}

    async def vectors(self, engine: Engine, texts: Sequence[str]) -> list[bytes]:
        turns = asyncio.Semaphore(self._window + 1)  # or one document would fill the queue

        async def part(start: int) -> list[bytes]:
            async with turns:
                futures = [self._ask(text.encode()) for text in texts[start : start + self._size]]
                asyncio.get_running_loop().call_soon(self._send, engine)
                return await asyncio.gather(*map(asyncio.shield, futures))  # others may share them

        parts = [asyncio.ensure_future(part(n)) for n in range(0, len(texts), self._size)]
        try:
            return [vector for own in await asyncio.gather(*parts) for vector in own]
        finally:
            for own in parts:  # after an error, the rest must not be sent
                own.cancel()

    def _ask(self, text: bytes) -> asyncio.Future[bytes]:
        if text in self._asked:
            return self._asked[text]
        future: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        if (key := _digest(text)) in self._recent:
            self._recent.move_to_end(key)
            future.set_result(self._recent[key])
        else:
            self._asked[text] = future
            self._waiting.append(text)
        return future

    def _send(self, engine: Engine) -> None:
        def done(request: asyncio.Task[None]) -> None:
            futures = [self._asked.pop(text) for text in self._requests.pop(request)]
            if request.cancelled():  # the runner is stopping all its work
                while self._waiting:
                    futures.append(self._asked.pop(self._waiting.popleft()))
                for future in futures:
                    future.cancel()
            elif error := request.exception():
                for future in futures:
                    future.set_exception(error)
                    future.exception()  # or asyncio would log it, if its document has gone
            self._send(engine)

        while self._waiting and len(self._requests) < self._window:
            batch = [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
            request = asyncio.create_task(self._request(engine, batch))
            self._requests[request] = batch
            request.add_done_callback(done)

    async def _request(self, engine: Engine, batch: list[bytes]) -> None:
        results = await engine.infer("passage", batch)
        if errors := [result.error for result in results if result.error]:
            raise PagemillError(f"cannot embed: {errors[0]}")
        for text, result in list(zip(batch, results, strict=True)):
            self._asked[text].set_result(result.vector)
            self._recent[_digest(text)] = result.vector
        while len(self._recent) * (len(results[0].vector) + ENTRY_BYTES) > REMEMBERED_BYTES:
            self._recent.popitem(last=False)


def _digest(text: bytes) -> bytes:
    return hashlib.blake2b(text, digest_size=16).digest()
