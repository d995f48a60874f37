"""A FAKE of what stands behind the engine seam, under granite-docling's real adapter and retries.

Each device replies after its own fixed series of uneven times, and logs when each request began.
"""

import asyncio
import os
import random
import time
from functools import partial

from benchmarks.fake_engine import SPREAD, Settings, settings
from pagemill.config import EngineSettings
from pagemill.inference.engine import ModelSpec
from pagemill.inference.vlm.adapter import VlmRequest
from pagemill.inference.vlm.backends.protocol import Transcript
from pagemill.inference.vlm.engine import VlmEngine
from pagemill.inference.vlm.models import find_adapter

ADAPTER = find_adapter("granite-docling")
REPLY = "<doctag><text><loc_0><loc_0><loc_500><loc_500>fake text</text></doctag>"


class FakeBackend:
    def __init__(self, settings: Settings, device: str) -> None:
        self.starts: list[float] = []
        self._mean = settings.mean_seconds
        self._slots = asyncio.Semaphore(settings.slots)
        self._random = random.Random(device)

    def check_health(self) -> None:
        """It cannot die."""

    async def generate(self, request: VlmRequest) -> Transcript:
        async with self._slots:
            self._began()
            await asyncio.sleep(self._mean * self._random.lognormvariate(-(SPREAD**2) / 2, SPREAD))
        transcript = Transcript()
        transcript.add(REPLY, 1, "stop")
        return transcript

    def _began(self) -> None:
        self.starts.append(time.time())


class LoggingFakeBackend(FakeBackend):
    """Its log is named for the devices that its process sees."""

    def __init__(self) -> None:
        devices = os.environ["CUDA_VISIBLE_DEVICES"]
        super().__init__(settings(), devices)
        self._log = open(f"{settings().folder}/{devices}.{os.getpid()}.starts", "a", buffering=1)  # noqa: PTH123, SIM115

    def _began(self) -> None:
        print(time.time(), file=self._log)


def __getattr__(name: str) -> ModelSpec:
    """`MODEL`, built on use because its slots come from the environment."""
    if name != "MODEL":
        raise AttributeError(name)
    load = partial(VlmEngine, ADAPTER, EngineSettings(), settings().slots, LoggingFakeBackend)
    slots = settings().slots
    return ModelSpec(load, True, slots, dpi=100, max_side=1024, prefetch=-(-slots // 2))
