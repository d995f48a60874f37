"""Counts work as it is done, for the progress line: a document's rows come only at its end."""

from collections import Counter
from collections.abc import Callable

from pagemill.inference.engine import Engine, Faults, Inputs, Result


class Tally:
    """The keys are the fields of `Activity`."""

    def __init__(self, changed: Callable[[str], None] = lambda key: None) -> None:
        self.counts, self._changed = Counter[str](), changed

    def add(self, key: str, count: int) -> None:
        self.counts[key] += count
        self._changed(key)


class CountedEngine(Engine):
    """Counts an engine's inputs as `KEY_sent`, and its answers as `KEY`."""

    def __init__(self, engine: Engine, tally: Tally, key: str) -> None:
        self._engine, self._tally, self._key = engine, tally, key

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        self._tally.add(f"{self._key}_sent", len(inputs))
        results = await self._engine.infer(task, inputs, faults)
        self._tally.add(self._key, len(inputs))
        return results
