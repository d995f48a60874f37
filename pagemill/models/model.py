"""What the rest of pagemill knows about a model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct

from pagemill.document import Block, Reason


class PartlyReadError(Exception):
    """The image holds text that this model cannot read, so asking again is of no use."""

    def __init__(self, message: str, blocks: Sequence[Block]) -> None:
        super().__init__(message)
        self.blocks = tuple(blocks)  # what it could read


class Engine(Protocol):
    async def recognize(self, image: bytes) -> list[Block]:
        """The text of a PNG, boxed as if the image were page 1. Raising is a bad reply."""


class Model(Struct, frozen=True):
    load: Callable[[], Engine]  # called once in each replica
    gpu: bool
    slots: int  # regions that one engine works on at once; without a GPU, each takes a core
    dpi: int
    max_side: int  # pixels
    reads: frozenset[Reason] = frozenset()  # of tables, formulas, charts and seals
    load_for: Callable[[Sequence[str]], Engine] | None = None  # in place of `load`, given `lang`
    check: Callable[[Sequence[str]], None] | None = None  # raises UsageError if it cannot read them
