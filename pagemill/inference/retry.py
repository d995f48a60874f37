"""The one place where a failed request to a model is tried again."""

import asyncio
from collections import Counter
from contextlib import nullcontext

from msgspec.structs import replace

from pagemill.inference.engine import (
    CRASHED,
    ERROR,
    REFUSED,
    UNREADABLE,
    Engine,
    Faults,
    Inputs,
    Result,
)
from pagemill.inference.vlm.replies.faults import Fault

# An input is given up after so many faults of one kind, which other sampling would not change.
MAX_FAULTS = {UNREADABLE: 1, ERROR: 2, REFUSED: 2, CRASHED: 3}
FULL_SHARE = 0.9  # of the text that another attempt read; a reply with less has left some out


class RetryingEngine(Engine):
    """Gives the best of up to `attempts` results. The death of a replica is not counted as one.

    A runner makes one for each model, which all its requests share.
    """

    def __init__(self, engine: Engine, attempts: int) -> None:
        self._engine, self._attempts = engine, attempts
        self._one_at_a_time = asyncio.Lock()

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        results = await self._engine.infer(task, inputs, faults)
        if len(inputs) == 1:
            return [await self._retry(task, inputs[0], results, _faults_of(results[0]))]
        # Each input starts afresh and alone, or one hard page would cost all the others.
        pairs = zip(inputs, results, strict=True)
        return await asyncio.gather(*(self._retry(task, one, [first], []) for one, first in pairs))

    async def _retry(
        self, task: str, input: bytes, tries: list[Result], faults: list[str]
    ) -> Result:
        while _best(tries).error and self._may_retry(Counter(faults)):
            # A crash takes every request in the replica with it. The last chances are taken one
            # at a time, so that only the input that causes the crash fails.
            is_last_chance = faults.count(CRASHED) == MAX_FAULTS[CRASHED] - 1
            async with self._one_at_a_time if is_last_chance else nullcontext():
                tries += await self._engine.infer(task, [input], faults)
            faults = faults + _faults_of(tries[-1])
        return replace(
            _best(tries),
            faults=tuple(fault for result in tries for fault in result.faults),
            attempts=sum(result.attempts for result in tries),
            tokens=sum(result.tokens for result in tries),
            calls=tuple(call for result in tries for call in result.calls),
        )

    def _may_retry(self, faults: Counter[str]) -> bool:
        within_limits = all(faults[fault] < most for fault, most in MAX_FAULTS.items())
        return within_limits and faults.total() - faults[CRASHED] < self._attempts


def _faults_of(result: Result) -> list[str]:
    """A result with no fault is tried again only if it left out text that an earlier one had."""
    return list(result.faults or [Fault.MALFORMED])


def _best(tries: list[Result]) -> Result:
    """The earliest result with the fewest losses, of those that hold about as much text as any."""
    usable = [result for result in tries if result.flaws or not result.error]
    enough = FULL_SHARE * max(map(_intact_characters, usable), default=0)
    full = [result for result in usable if sum(len(b.text) for b in result.blocks) >= enough]
    return min(full, key=lambda result: sum(bool(f.gap) for f in result.flaws), default=tries[-1])


def _intact_characters(result: Result) -> int:
    """A block that was cut short does not count: it may have run on with invented text."""
    damaged = {
        at for flaw in result.flaws if flaw.gap for at in range(flaw.gap.start, flaw.gap.end)
    }
    return sum(len(block.text) for at, block in enumerate(result.blocks) if at not in damaged)
