"""Counts the items of a list with several levels, and writes their numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from pagemill.formats.flow.numbering import numeral


class Level(NamedTuple):
    style: str = ""  # one of `numeral`'s; empty if the level shows no number of its own
    pattern: tuple[str | int, ...] = ()  # text, and the levels whose numbers stand there
    start: int = 1
    is_legal: bool = False  # all its numbers are in digits
    restarts_below: int = 99  # an item of a level above this one starts it again


class Count:
    def __init__(self) -> None:
        self._values: dict[int, int] = {}

    def label(self, levels: Sequence[Level], depth: int, restart: int | None = None) -> str:
        """Counts an item. `depth` is from 0."""
        depth, values = min(depth, len(levels) - 1), self._values
        level = levels[depth]
        for above in range(depth):  # a level that was skipped counts as begun
            values.setdefault(above, levels[above].start)
        values[depth] = values.get(depth, level.start - 1) + 1 if restart is None else restart
        for below in range(depth + 1, len(levels)):
            if depth < levels[below].restarts_below:
                values.pop(below, None)

        def number(of: int) -> str:
            if of > depth or not levels[of].style:
                return ""
            is_digits = level.is_legal and levels[of].style != "decimalZero"
            return numeral(values[of], "decimal" if is_digits else levels[of].style)

        return "".join(p if isinstance(p, str) else number(p) for p in level.pattern).strip()
