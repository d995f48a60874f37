"""Syncs indexes with OUT: once, or on a thread while a run commits."""

import threading
import time
from contextlib import closing, suppress
from typing import Self

from msgspec import Struct
from msgspec.structs import astuple

from pagemill.config import StrPath
from pagemill.errors import PagemillError, describe
from pagemill.retrieval.databases.registry import without_secrets
from pagemill.retrieval.index_writer import OPTIMIZE_SECONDS, IndexWriter, OutChangedError
from pagemill.retrieval.snapshot import Snapshot
from pagemill.store.indexes import EMBEDDED, registered_indexes
from pagemill.store.tables import Store

LONGEST_PAUSE = 30  # seconds between two attempts during an outage
STOP_SECONDS = 2  # of waiting for a write, when a run is stopped


class IndexReport(Struct, frozen=True):
    chunks: int  # that the index holds now
    written: int  # chunks
    documents_written: int
    documents_removed: int


def sync_index(out: StrPath, target: str = EMBEDDED) -> IndexReport:
    current = Snapshot(out)
    with closing(IndexWriter(current.store, target)) as writer:
        changes = writer.sync(current)
        writer.optimize()
    return IndexReport(current.chunk_count, *changes)


def sync_all(store: Store, given: str | None) -> tuple[int | None, list[str]]:
    """Syncs `given` and every registered index. Returns the chunks written and the problems."""
    return IndexFollower(store, given).finish()


class IndexFollower:
    """Keeps `given` and every registered index in sync. In a `with` block, it has a thread."""

    def __init__(self, store: Store, given: str | None) -> None:
        self.problems: list[str] = []  # of the last round
        self.behind_since: float | None = None  # the time of the oldest wake that is not synced
        self._store, self._given = store, given
        self._current: Snapshot | None = None
        self._writers: dict[str, IndexWriter] = {}
        self._written: int | None = None
        self._has_failed = False
        self._next_wake: float | None = None  # the oldest that no round has begun on
        self._round, self._times = threading.Lock(), threading.Lock()
        self._woken, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._follow, name="index-sync", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wake(self) -> None:
        """Says that OUT has changed. It returns at once."""
        with self._times:
            self._next_wake = self._next_wake or time.time()
            self.behind_since = self.behind_since or self._next_wake
        self._woken.set()

    def sync(self, *, last: bool = False) -> list[str]:
        """Catches up, and returns the problems."""
        with self._round:
            with self._times:
                self._next_wake = None
            self._has_failed = False
            try:
                self.problems = self._sync_each(last)
            except PagemillError as error:  # of OUT itself
                self.problems, self._has_failed = [f"{error}; `pagemill index` catches up"], True
            if not self._has_failed:
                with self._times:
                    self.behind_since = self._next_wake
            return self.problems

    def finish(self) -> tuple[int | None, list[str]]:
        """Catches up, optimizes and stops. Returns all the chunks written, and the problems."""
        try:
            problems = self.sync(last=True)
        finally:
            self.close()
        return self._written, problems

    def close(self) -> None:
        self._stop.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(STOP_SECONDS)
        if not self._thread.is_alive():
            for writer in self._writers.values():
                writer.close()

    def _follow(self) -> None:
        pause = 0.0
        while not self._stop.wait(pause):
            if not pause:
                is_idle = all(writer.is_optimized for writer in list(self._writers.values()))
                self._woken.wait(None if is_idle else OPTIMIZE_SECONDS)
            self._woken.clear()
            if self._stop.is_set():
                return
            try:
                self.sync()
            except Exception as error:  # or the thread would end, and nobody be told
                self.problems, self._has_failed = [f"cannot sync: {describe(error)}"], True
            pause = min(max(2 * pause, 1), LONGEST_PAUSE) if self._has_failed else 0

    def _sync_each(self, last: bool) -> list[str]:
        targets, problems = self._targets()
        for target in self._writers.keys() - targets:  # it was forgotten
            self._writers.pop(target).close()
        if targets:
            self._current = (
                self._current.refreshed() if self._current else Snapshot(self._store.url)
            )
        for target in targets:
            try:
                self._sync_one(target, last)
            except PagemillError as error:
                self._has_failed = True
                way_out = "" if target == self._given else ", or with --forget lets that index go"
                problems.append(f"{error}; OUT is whole, and `pagemill index` catches up{way_out}")
        return problems

    def _sync_one(self, target: str, last: bool) -> None:
        assert self._current
        if not (writer := self._writers.get(target)):
            writer = self._writers[target] = IndexWriter(self._store, target, self._stop)
        changes = None
        with suppress(OutChangedError):
            changes = writer.sync(self._current)
        if changes is None:
            self._current = self._current.refreshed()
            changes = writer.sync(self._current)
        self._written = (self._written or 0) + changes.written
        if not writer.is_optimized and (last or writer.is_due):
            writer.optimize(often=not last)
            self._written += writer.sync(self._current).written  # if it found records amiss

    def _targets(self) -> tuple[list[str], list[str]]:
        targets, problems = [self._given] if self._given else [], []
        for target, out in map(astuple, registered_indexes(self._store)):
            if self._given and target == without_secrets(self._given):
                continue
            if out == self._store.real_url:
                targets.append(target)
            else:
                problems.append(
                    f"the index {target} was left behind: it followed {out}, and this OUT is a "
                    "copy or has moved. Name it with --index once, or `pagemill index --forget` it"
                )
        return targets, problems
