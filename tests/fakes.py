"""FAKE models. They read no text: an image's reply is its size."""

import asyncio
import io
import os
import random
import signal
import tempfile
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.inference.engine import Engine, EngineDiedError, ModelSpec, Result
from pagemill.inference.retry import RetryingEngine

REFUSED_WIDTH = 666


def reply(text):
    return [Block(Kind.PARAGRAPH, text, (PageBox(1, Box(0.0, 0.0, 0.5, 0.5)),), confidence=0.9)]


class FakeAnswers(Engine):
    """An engine from a coroutine function of the task and the images."""

    def __init__(self, answer):
        self._answer = answer

    async def infer(self, task, inputs, faults=()):
        return await self._answer(task, inputs)


def singly(answer):
    """What `FakeAnswers` takes, from a coroutine function of one image."""

    async def each(task, images):
        return [await answer(image) for image in images]

    return each


def pool(answer, window, segmenters=None, **facts):
    from pagemill.stages.recognize import RegionPool

    model = replace(FAKE, segmented=bool(segmenters), **facts)
    return RegionPool(
        RetryingEngine(FakeAnswers(answer), model.attempts), "fake", model, window, segmenters
    )


class FakeOcr(Engine):
    async def infer(self, task, inputs, faults=()):
        return [Result(tuple(await self.recognize(image))) for image in inputs]


class FakeEngine(FakeOcr):
    async def recognize(self, image):
        await asyncio.sleep(random.uniform(0, 0.02))  # replies overtake each other
        width, height = Image.open(io.BytesIO(image)).size
        if width == REFUSED_WIDTH:
            raise ValueError("the fake refuses this width")
        return reply(f"fake {width}x{height}")


class FakeGpuEngine(FakeOcr):
    """Replies with the devices that it sees and how often its process has loaded it."""

    loads = 0

    def __init__(self):
        FakeGpuEngine.loads += 1

    async def recognize(self, image):
        await asyncio.sleep(0.05)
        if image.startswith(b"die once "):
            marker = Path(tempfile.gettempdir(), image.decode().removeprefix("die once "))
            if not marker.exists():
                marker.touch()
                os._exit(1)
        return reply(f"{os.environ['CUDA_VISIBLE_DEVICES']} {FakeGpuEngine.loads}")


class FakePolyglotEngine(FakeOcr):
    """Replies with the languages that it was loaded for."""

    def __init__(self, languages):
        self._languages = languages

    async def recognize(self, image):
        return reply("+".join(self._languages))


class FakeMortalEngine(Engine):
    """Dies for good of a poisoned image, as vLLM's core does, while its process lives on."""

    def __init__(self):
        self._dead = False

    async def infer(self, task, images, faults=()):
        self._dead = self._dead or b"poison" in images
        await asyncio.sleep(0.2)
        self.check_health()
        return [Result(tuple(reply(f"{task} {os.getpid()}"))) for _ in images]

    def check_health(self):
        if self._dead:
            raise EngineDiedError("the fake died")


def _fail_to_load():
    raise OSError("the fake has no weights")


FAKE = ModelSpec(load=FakeEngine, gpu=False, slots=2, dpi=72, max_side=1000)
FAKE_GPU = replace(FAKE, load=FakeGpuEngine, gpu=True)
FAKE_MORTAL = replace(FAKE, load=FakeMortalEngine, slots=4, single=True)
FAKE_BROKEN = replace(FAKE, load=_fail_to_load)
FAKE_CRASHING = replace(FAKE, load=lambda: os.kill(os.getpid(), signal.SIGKILL))
FAKE_POLYGLOT = replace(FAKE, load_for=FakePolyglotEngine)
