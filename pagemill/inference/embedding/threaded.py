"""The embedder and the reranker as engines, and how many requests each takes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pagemill.config.embedding import EncoderSettings
from pagemill.inference.engine import Engine, Faults, Inputs, ModelSpec, Result

GPU_SLOTS = 8  # requests; of 64 texts each, they are twice what vLLM runs in one step
ENDPOINT_SLOTS = 4  # from each worker


class ThreadedEngine(Engine):
    def __init__(self, settings: EncoderSettings) -> None:
        # The loop's own threads stand for cores, and waiting for a GPU or a server takes none.
        is_remote = settings.gpu or settings.endpoint
        self._threads = ThreadPoolExecutor(GPU_SLOTS) if is_remote else None

    def answer(self, task: str, inputs: Inputs) -> list[Result]:
        raise NotImplementedError

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self.answer, task, inputs)


def encoder_model(load: Callable[[], Engine], settings: EncoderSettings) -> ModelSpec:
    if settings.endpoint:
        return ModelSpec(load, gpu=False, slots=ENDPOINT_SLOTS, single=True)
    return ModelSpec(load, gpu=settings.gpu, slots=GPU_SLOTS if settings.gpu else 1)
