"""The queue between the listing and a runner."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Self

from pagemill.sources.source import Source, SourceList


class Feed:
    """The files to read. It has no limit, so the listing never waits. It is thread-safe."""

    def __init__(self) -> None:
        self.sources = SourceList()  # all that were ever added
        self.bytes = 0  # of those
        self.is_closed = False
        self._next: deque[Source] = deque()
        self._unpacked = 0  # how many of `sources` have been in `_next`
        self._changed = threading.Condition()

    @classmethod
    def of(cls, sources: Iterable[Source]) -> Self:
        feed = cls()
        feed.add(sources)
        feed.close()
        return feed

    @property
    def waiting(self) -> int:
        with self._changed:
            return len(self.sources) - self._unpacked + len(self._next)

    @property
    def is_done(self) -> bool:
        return self.is_closed and not self.waiting

    def add(self, sources: Iterable[Source]) -> None:
        with self._changed:
            for source in sources:
                self.sources.append(source)
                self.bytes += source.size
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def take(self, files: int, size: int) -> list[Source]:
        """Returns up to `files` files of up to `size` bytes together, or one that is larger."""
        taken: list[Source] = []
        with self._changed:
            while len(taken) < files and self.waiting:
                if not self._next:
                    self._next += self.sources.some_from(self._unpacked)
                    self._unpacked += len(self._next)
                if (size := size - self._next[0].size) < 0 and taken:
                    break
                taken.append(self._next.popleft())
        return taken

    def put_back(self, sources: list[Source]) -> None:
        with self._changed:
            self._next.extendleft(reversed(sources))
