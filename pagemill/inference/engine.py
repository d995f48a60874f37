"""The one protocol through which every model is called, and the facts that describe a model."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Protocol
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Block, Reason
from pagemill.errors import PagemillError, describe
from pagemill.inference.vlm.replies.faults import Flaw

# Why an attempt failed, besides the faults that a VLM's adapter finds in a reply.
ERROR = "error"  # the engine raised an exception
REFUSED = "refused"  # the engine works, but gave no reply to this input
UNREADABLE = "unreadable"  # the image holds a script that the model cannot read
CRASHED = "crashed"  # the replica died

Inputs = Sequence[bytes]  # PNG images, or texts in UTF-8
Faults = Sequence[str]  # why the earlier attempts at them failed


class EngineDownError(PagemillError):
    """The engine can process no input at all, which stops the run."""


class EngineDiedError(EngineDownError):
    """The engine is dead for good, but a new one may work."""


class Call(Struct, frozen=True):
    """The time for which one request held one slot of a replica."""

    replica: str
    slots: int
    started: float
    finished: float
    first_pass: bool = False  # to the CPU model of a cascade


class Result(Struct, frozen=True):
    """A model's output for one input: blocks for an image, or a vector for a text."""

    blocks: tuple[Block, ...] = ()  # boxed as if the image were page 1
    error: str | None = None  # why the output is incomplete or missing
    faults: tuple[str, ...] = ()  # why each attempt failed, in order
    attempts: int = 1
    tokens: int = 0  # generated, in all attempts
    flaws: tuple[Flaw, ...] = ()  # of the reply that gave `blocks`, losses first
    calls: tuple[Call, ...] = ()
    vector: bytes = b""  # 32-bit floats

    @property
    def reason(self) -> str | None:
        """One word for the error, by which reports count failures."""
        if not self.error:
            return None
        return self.flaws[0].reason if self.flaws else self.faults[-1] if self.faults else ERROR


class Engine(Protocol):
    """A model in this process or behind Ray Serve. It tries once; `RetryingEngine` tries again."""

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        """A result for each input. `task` says what the inputs hold."""

    def check_health(self) -> None:
        """Raises EngineDiedError if the engine has died. Most live as long as their process."""
        return


class BlockingEngine(Engine):
    """The base of an OCR engine that reads one image at a time, in a thread."""

    def read(self, image: bytes) -> Result:
        raise NotImplementedError

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        return [await asyncio.to_thread(self.read, image) for image in inputs]


class QueuedEngine(Engine):
    """Lets `slots` requests into an engine at once, times them, and makes an exception a result."""

    def __init__(self, engine: Engine, slots: int) -> None:
        self._engine, self._slots, self._name = engine, slots, uuid4().hex
        self._free = asyncio.Semaphore(slots)

    def check_health(self) -> None:
        self._engine.check_health()

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        async with self._free:
            started = time.time()
            try:
                first, *others = await self._engine.infer(task, inputs, faults)
            except PagemillError:
                raise
            except Exception as error:  # one bad input must not stop the run
                first, *others = [Result(error=describe(error), faults=(ERROR,))] * len(inputs)
            call = Call(self._name, self._slots, started, time.time())
            return [replace(first, calls=(call,)), *others]


class ModelSpec(Struct, frozen=True):
    """What the runners need to know of a model without loading it."""

    load: Callable[[], Engine]  # called once in each replica
    gpu: bool
    slots: int  # requests that one engine works on at once; without a GPU, each takes a core
    dpi: int = 0  # at which its images are rendered
    max_side: int = 0  # of its images, in pixels
    reads: frozenset[Reason] = frozenset()  # of tables, formulas, charts and seals
    load_for: Callable[[Sequence[str]], Engine] | None = None  # in place of `load`, given `lang`
    check: Callable[[Sequence[str]], None] | None = None  # raises UsageError for a wrong `lang`
    pages: int = 1  # whole pages in one request
    segmented: bool = False  # a layout model must split a page for it
    single: bool = False  # one replica serves all its slots, and more would gain nothing
    attempts: int = 2
    prefetch: int = 0  # further requests that the engine prepares while its slots are taken
