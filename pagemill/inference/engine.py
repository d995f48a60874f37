"""What the rest of pagemill knows about a model."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from msgspec import Struct

from pagemill.document import Block, Reason
from pagemill.errors import PagemillError
from pagemill.inference.vlm.adapter import Flaw, Task


class PartlyReadError(Exception):
    """The image holds text that this model cannot read, so asking again is of no use."""

    def __init__(self, message: str, blocks: Sequence[Block]) -> None:
        super().__init__(message)
        self.blocks = tuple(blocks)  # what it could read


class EngineDownError(PagemillError):
    """No image is at fault, and none will be read: this stops the run."""


class EngineDiedError(EngineDownError):
    """The engine is dead for good, but a new one may do."""


class Engine(Protocol):
    async def recognize(self, image: bytes) -> list[Block]:
        """The text of a PNG, boxed as if the image were page 1. Raising is a bad reply."""


class Call(Struct, frozen=True):
    """The time for which one region held one slot of a replica."""

    replica: str
    slots: int
    started: float
    finished: float


class Result(Struct, frozen=True):
    """What came of one image."""

    blocks: tuple[Block, ...] = ()
    error: str | None = None  # why no reply was whole; `blocks` is then the best that one gave
    faults: tuple[str, ...] = ()  # the reason of each bad reply, in order
    attempts: int = 1
    tokens: int = 0  # generated, in all attempts
    flaws: tuple[Flaw, ...] = ()  # of the reply that gave `blocks`, losses first


@runtime_checkable
class TaskEngine(Engine, Protocol):
    """An engine that is told what its images hold, keeps to its slots and tries again by itself."""

    async def recognize_as(self, task: Task, images: Sequence[bytes]) -> list[Result]:
        """A result for each PNG. There is more than one only if `Model.pages` allows it."""

    def check_health(self) -> None:
        """Raises EngineDiedError."""


class ModelSpec(Struct, frozen=True):
    load: Callable[[], Engine]  # called once in each replica
    gpu: bool
    slots: int  # regions that one engine works on at once; without a GPU, each takes a core
    dpi: int
    max_side: int  # pixels
    reads: frozenset[Reason] = frozenset()  # of tables, formulas, charts and seals
    load_for: Callable[[Sequence[str]], Engine] | None = None  # in place of `load`, given `lang`
    check: Callable[[Sequence[str]], None] | None = None  # raises UsageError if it cannot read them
    pages: int = 1  # whole pages in one request
    cut: bool = False  # it wants a page cut into regions first
    single: bool = False  # one replica serves all its slots, and more would gain nothing
