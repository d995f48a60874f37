"""The Recognize stage. It has its own module so that the other stages need not import Serve."""

import asyncio

import pyarrow as pa

from pagemill.config import Config
from pagemill.inference.registry import configured_model
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.runners.ray_data.messages import from_batch, settle_heap, to_batch
from pagemill.runners.ray_data.metrics import MeteredAsk
from pagemill.runners.ray_serve.client import ModelClient
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange

HELD_BYTES = 512 << 20  # of rows, images mostly, that one recognizer has unpacked at a time


class Recognize:
    def __init__(self, config: Config, application: str, window: int) -> None:
        settle_heap()
        model, ask = configured_model(config), MeteredAsk(ModelClient(application, config).ask)
        segmenters = SegmenterPool(config) if model.cut else None  # they end when their pipes close
        self._pool = RegionPool(ask, config.model, window, model.pages, segmenters)
        self._held = 0
        self._room = asyncio.Condition()

    async def __call__(self, batch: pa.Table) -> pa.Table:
        async with self._room:  # until then the row stays in Ray's store, which can spill
            await self._room.wait_for(lambda: self._held < HELD_BYTES)
            self._held += batch.nbytes
        try:
            parts = [part for row in from_batch(batch, list[ParsedRange]) for part in row]
            return to_batch(await asyncio.gather(*map(self._pool.recognize, parts)))
        finally:
            async with self._room:
                self._held -= batch.nbytes
                self._room.notify_all()
