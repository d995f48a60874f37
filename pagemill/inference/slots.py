"""How a region is put to an engine, in this process or in a replica."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Block
from pagemill.errors import describe
from pagemill.inference.engine import (
    Call,
    Engine,
    EngineDownError,
    PartlyReadError,
    Result,
    TaskEngine,
)
from pagemill.inference.vlm.adapter import Flaw, Task

# Of a TaskEngine's slots: so many more images are decoded, to be ready when a slot comes free.
READY_SHARE = 0.5


class Answer(Struct, frozen=True):
    blocks: tuple[Block, ...] = ()
    error: str | None = None
    call: Call | None = None
    final: bool = False  # the error would come again
    faults: tuple[str, ...] = ()  # the reason of each bad reply, mended or not
    attempts: int = 1
    tokens: int = 0
    flaws: tuple[Flaw, ...] = ()  # of the reply that gave `blocks`, losses first

    @property
    def reason(self) -> str | None:
        """One word for the error, to count by."""
        if not self.error:
            return None
        return self.flaws[0].reason if self.flaws else self.faults[-1] if self.faults else "error"


Ask = Callable[[Task, Sequence[bytes]], Awaitable[list[Answer]]]  # an answer for each image


class EngineSlots:
    """An engine with a queue before it, so that a freed slot is refilled at once."""

    def __init__(self, engine: Engine, slots: int) -> None:
        self._name = uuid4().hex
        self._told = engine if isinstance(engine, TaskEngine) else _Untold(engine)
        self._slots = slots + math.ceil(READY_SHARE * slots) * (self._told is engine)
        self._free = asyncio.Semaphore(self._slots)

    def check_health(self) -> None:
        self._told.check_health()

    async def ask(self, task: Task, images: Sequence[bytes]) -> list[Answer]:
        async with self._free:
            started = time.time()
            try:
                first, *others = map(self._answer, await self._told.recognize_as(task, images))
            except EngineDownError:
                raise
            except PartlyReadError as error:
                first, others = Answer(error.blocks, str(error), None, True, ("unreadable",)), []
            except Exception as error:  # the boundary around a region
                first, *others = [Answer(error=describe(error))] * len(images)
            call = Call(self._name, self._slots, started, time.time())
            return [replace(first, call=call), *others]

    def _answer(self, result: Result) -> Answer:
        return Answer(
            result.blocks,
            result.error,
            None,
            True,
            result.faults,
            result.attempts,
            result.tokens,
            result.flaws,
        )


class _Untold:
    """An engine that reads every image alike."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def recognize_as(self, task: Task, images: Sequence[bytes]) -> list[Result]:
        return [Result(tuple(await self._engine.recognize(image))) for image in images]

    def check_health(self) -> None:
        """It lives as long as its process."""
