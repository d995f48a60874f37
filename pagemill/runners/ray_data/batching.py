"""How much goes into one Ray task. A task costs about as much as reading ten pages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from pagemill.sources.source import Source
from pagemill.stages.records import PartRange

# A Plan task yields nothing until it has opened all of its files.
PLAN_FILES = 128
PLAN_BYTES = 32 << 20
RANGES_PER_ROW = 4
ROW_SOURCE_BYTES = 8 << 20  # heavy pages are scans, whose images must fit in memory together

T = TypeVar("T")


def pack_sources(sources: Iterable[Source]) -> Iterator[list[Source]]:
    return _pack(sources, lambda source: max(1 / PLAN_FILES, source.size / PLAN_BYTES))


def pack_ranges(
    ranges: Sequence[PartRange], range_pages: int, rows: int
) -> Iterator[list[PartRange]]:
    """Rows as full as they can be while there are still `rows` of them to spread."""
    even_share = sum(len(range.numbers) for range in ranges) // rows
    pages = min(max(even_share, range_pages), RANGES_PER_ROW * range_pages)

    def share(range: PartRange) -> float:
        size = range.source.size / range.range_count
        return max(max(1, len(range.numbers)) / pages, size / ROW_SOURCE_BYTES)

    return _pack(ranges, share)


def _pack(items: Iterable[T], share: Callable[[T], float]) -> Iterator[list[T]]:
    """Runs of items whose shares add up to one at most."""
    group: list[T] = []
    filled = 0.0
    for item in items:
        if group and filled + share(item) > 1 + 1e-9:
            yield group
            group, filled = [], 0.0
        group.append(item)
        filled += share(item)
    if group:
        yield group
