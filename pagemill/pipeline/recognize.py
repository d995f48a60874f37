"""The Recognize stage. It has its own module so that the other stages need not import Serve."""

import asyncio

import pyarrow as pa

from pagemill.config import Config
from pagemill.models import configured_model
from pagemill.pipeline.messages import from_batch, settle_heap, to_batch
from pagemill.pipeline.metrics import MeteredAsk
from pagemill.serving.client import ModelClient
from pagemill.steps.cutting.cutters import Cutters
from pagemill.steps.parts import Part
from pagemill.steps.recognizing import RegionPool

HELD_BYTES = 512 << 20  # of rows, images mostly, that one recognizer has unpacked at a time


class Recognize:
    def __init__(self, config: Config, application: str, window: int) -> None:
        settle_heap()
        model, ask = configured_model(config), MeteredAsk(ModelClient(application, config).ask)
        cutters = Cutters(config) if model.cut else None  # they end when their pipes close
        self._pool = RegionPool(ask, config.model, window, model.pages, cutters)
        self._held = 0
        self._room = asyncio.Condition()

    async def __call__(self, batch: pa.Table) -> pa.Table:
        async with self._room:  # until then the row stays in Ray's store, which can spill
            await self._room.wait_for(lambda: self._held < HELD_BYTES)
            self._held += batch.nbytes
        try:
            parts = [part for row in from_batch(batch, list[Part]) for part in row]
            return to_batch(await asyncio.gather(*map(self._pool.recognize, parts)))
        finally:
            async with self._room:
                self._held -= batch.nbytes
                self._room.notify_all()
