"""What the dataset's rows hold, and how much: a task costs as much as reading ten pages.

A row is one message of typed records in a binary column, and a block is one row, because Ray
Data spreads blocks over actors and never the rows of a block.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from msgspec import msgpack

from pagemill.runners.runner import Message
from pagemill.stages.records import PartRange

RANGES_PER_ROW = 4
ROW_SOURCE_BYTES = 8 << 20  # heavy pages are scans, whose images must fit in memory together


T = TypeVar("T")


def to_batch(*messages: Message[Any]) -> pa.Table:
    return pa.table({"message": pa.array(map(msgpack.encode, messages), pa.large_binary())})


def from_batch(batch: pa.Table, kind: type[T]) -> Message[T]:
    """The messages of all the batch's rows as one."""
    whole: Message[T] = Message()
    for cell in batch["message"]:
        message = msgpack.decode(cell.as_buffer(), type=Message[kind])  # type: ignore[valid-type]
        whole.records += message.records
        whole.ranges += message.ranges
        whole.work += message.work
    return whole


def pack_ranges(
    ranges: Sequence[PartRange], range_pages: int, rows: int
) -> Iterator[list[PartRange]]:
    """Groups ranges into rows that are as full as they can be if there are to be `rows` rows."""
    even_share = sum(len(range.numbers) for range in ranges) // rows
    pages = min(max(even_share, range_pages), RANGES_PER_ROW * range_pages)

    def share(range: PartRange) -> float:
        size = range.source.size / range.range_count
        return max(max(1, len(range.numbers)) / pages, size / ROW_SOURCE_BYTES)

    return _pack(ranges, share)


def _pack(items: Iterable[T], share: Callable[[T], float]) -> Iterator[list[T]]:
    """Groups consecutive items so that the shares in a group add up to one at most."""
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
