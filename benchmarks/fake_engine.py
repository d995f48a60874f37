"""FAKE models for benchmarks: they read no text, and hold a slot for an uneven time.

`MODEL` keeps its own record of each request, so that no figure rests on pagemill's accounting.
"""

import asyncio
import io
import json
import os
import random
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from pagemill.document import WHOLE_PAGE, Block, Kind, PageBox
from pagemill.inference.engine import Engine, Faults, Inputs, ModelSpec, Result

VARIABLE = "FAKE_ENGINE"  # holds `Settings` as JSON; replicas inherit it
SPREAD = 0.6  # sigma of the log-normal latency: the slowest 1% take 4 times the median
SLOW_FACTOR = 100
SLOW_REQUEST = 100  # which request of a replica is the slow one
NUMBER_SECONDS = 0.01


class Settings(NamedTuple):
    folder: str
    slots: int
    mean_seconds: float


class Request(NamedTuple):
    device: str
    started: float
    finished: float


def settings() -> Settings:
    return Settings(*json.loads(os.environ[VARIABLE]))


class FakeOcr(Engine):
    async def recognize(self, image: bytes) -> list[Block]:
        raise NotImplementedError

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        return [Result(tuple(await self.recognize(image))) for image in inputs]


class FakeEngine(FakeOcr):
    def __init__(self) -> None:
        self._settings = settings()
        self._slots = asyncio.Semaphore(self._settings.slots)
        self._device = os.environ["CUDA_VISIBLE_DEVICES"]
        self._log = Path(self._settings.folder, f"{os.getpid()}.log").open("a", buffering=1)  # noqa: SIM115
        self._random = random.Random(self._device)
        self._count = 0

    async def recognize(self, image: bytes) -> list[Block]:
        async with self._slots:
            started = time.time()
            await asyncio.sleep(self._latency())
            print(json.dumps(Request(self._device, started, time.time())), file=self._log)
        return [Block(Kind.PARAGRAPH, "fake text", (PageBox(1, WHOLE_PAGE),))]

    def _latency(self) -> float:
        self._count += 1
        if self._count == SLOW_REQUEST:
            with suppress(FileExistsError):  # one slow reply in all, not one for each replica
                Path(self._settings.folder, "slow").touch(exist_ok=False)
                return SLOW_FACTOR * self._settings.mean_seconds
        return self._settings.mean_seconds * self._random.lognormvariate(-(SPREAD**2) / 2, SPREAD)


class FakeNumberEngine(FakeOcr):
    """Replies with the number that a picture's first two pixels spell."""

    async def recognize(self, image: bytes) -> list[Block]:
        await asyncio.sleep(random.uniform(0, NUMBER_SECONDS))  # replies overtake each other
        digits = Image.open(io.BytesIO(image)).crop((0, 0, 2, 1)).convert("L").tobytes()
        text = f"fake picture {int.from_bytes(digits)}"
        return [Block(Kind.PARAGRAPH, text, (PageBox(1, WHOLE_PAGE),))]


NUMBERS = ModelSpec(load=FakeNumberEngine, gpu=True, slots=8, dpi=100, max_side=1024)
NUMBERS_ON_CPU = ModelSpec(load=FakeNumberEngine, gpu=False, slots=2, dpi=100, max_side=1024)


def take_requests() -> list[Request]:
    """Those since the last call."""
    requests = []
    for log in Path(settings().folder).glob("*.log"):
        requests += [Request(*json.loads(line)) for line in log.read_text().splitlines()]
        log.write_text("")
    return requests


def __getattr__(name: str) -> ModelSpec:
    """`MODEL`, built on use because its slots come from the environment."""
    if name != "MODEL":
        raise AttributeError(name)
    return ModelSpec(load=FakeEngine, gpu=True, slots=settings().slots, dpi=100, max_side=1024)
