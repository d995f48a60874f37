"""The models that read and embed uploads."""

import asyncio
import io
from collections.abc import Callable

import numpy as np  # noqa: F401  # its import can fail if two threads begin it at once
from PIL import Image

from pagemill.config import Config
from pagemill.inference.engine import Engine
from pagemill.inference.registry import embedding_record
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.local import LocalEngine
from pagemill.server.scheduler import Scheduler
from pagemill.stages.context import RunSpec
from pagemill.stages.embed import embed_texts


class UploadModels:
    def __init__(
        self, scheduler: Scheduler, ocr: Engine, probe: list[bytes], are_up: Callable[[], bool]
    ) -> None:
        """Asking `ocr` about the images of `probe` loads it."""
        self.scheduler, self._ocr, self._probe, self._are_up = scheduler, ocr, probe, are_up
        self._loading = False

    async def load(self) -> None:
        """Returns when the models have loaded, and raises if one could not."""
        self._loading, context = True, self.scheduler.context
        if context.spec.needs_ocr:
            await self._ocr.infer(Task.PAGE, self._probe)
        if context.embedder:
            await embed_texts(["."], context)
        self._loading = False

    async def is_ready(self) -> bool:
        return not self._loading and await asyncio.to_thread(self._are_up)


def local_models(config: Config) -> UploadModels:
    """Models in this process, which load on first use."""
    ocr, spec = LocalEngine(config), RunSpec(config, embedding_record(config))
    Image.new("RGB", (64, 64), "white").save(blank := io.BytesIO(), "PNG")
    return UploadModels(Scheduler(spec, ocr, ocr.slots), ocr, [blank.getvalue()], lambda: True)
