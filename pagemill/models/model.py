"""What the rest of pagemill knows about a model."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from pagemill.document import Block


class Engine(Protocol):
    async def recognize(self, image: bytes) -> list[Block]:
        """The text of a PNG, boxed as if the image were page 1. Raising is a bad reply."""


class Model(Struct, frozen=True):
    load: Callable[[], Engine]  # called once in each replica
    gpu: bool
    slots: int  # regions that one engine works on at once; without a GPU, each takes a core
    dpi: int
    max_side: int  # pixels
