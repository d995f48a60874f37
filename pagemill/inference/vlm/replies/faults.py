"""The faults that a model's reply may have, and the exceptions that report them."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from pagemill.document import Block, Box

QUOTED_CHARACTERS = 40  # of a reply, in an error


class Fault(StrEnum):
    TRUNCATED = "truncated"
    LOOP = "loop"
    MALFORMED = "malformed"
    BOX = "box"
    INVENTED = "invented"


class BadReplyError(Exception):
    def __init__(self, reason: Fault, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class Gap(Struct, frozen=True):
    """Where text is missing among an image's blocks. `blocks[start:end]` is what is left of it."""

    start: int
    end: int
    box: Box | None = None  # None if it may be wherever no block is


class Flaw(Struct, frozen=True):
    """A fault in one part of a reply."""

    reason: Fault
    message: str
    gap: Gap | None = None  # None if it was repaired and nothing is lost


class FlawedReplyError(BadReplyError):
    """The reply to one image breaks the grammar in places, and the rest of it is good."""

    def __init__(self, flaws: Sequence[Flaw], blocks: Sequence[Block]) -> None:
        self.flaws = tuple(sorted(flaws, key=lambda flaw: not flaw.gap))  # losses first
        self.blocks = tuple(blocks)
        super().__init__(self.flaws[0].reason, self.flaws[0].message)


def malformed(problem: str, text: str) -> BadReplyError:
    return BadReplyError(Fault.MALFORMED, f"{problem}: {text.strip()[:QUOTED_CHARACTERS]!r}")
