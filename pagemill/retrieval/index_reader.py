"""Keeps an index open for search, and knows which of OUT's documents it lacks."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TypeVar

import pyarrow.compute as pc

from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.databases.protocol import Index
from pagemill.retrieval.databases.registry import Connection, masked
from pagemill.retrieval.index_writer import require_same_out, stamps_of
from pagemill.retrieval.snapshot import Snapshot, Version
from pagemill.sources.storage import storage_errors
from pagemill.store.indexes import EMBEDDED, EMBEDDED_FOLDER
from pagemill.store.tables import Store

log = logging.getLogger(__name__)

BEHIND_SECONDS, IN_SYNC_SECONDS = 1, 10  # between two looks at the index, if OUT is unchanged
LISTED_UP_TO = 50_000  # chunks; listing the stamps of more takes a server seconds

T = TypeVar("T")
Lacking = Mapping[str, Version]


class IndexReader:
    def __init__(self, store: Store, target: str, on_change: Callable[[Lacking], None]) -> None:
        self._connection, self._on_change = Connection(target, store), on_change
        self._lock = threading.Lock()
        self._seen: Snapshot | None = None
        self._lacking: Lacking | None = None  # as of `_seen`; None if there is no index to use
        self._next_look = -math.inf
        self._last_problem = ""

    def read(self, current: Snapshot, work: Callable[[Index, Lacking], T]) -> T | None:
        """Calls `work` with the index and what it lacks. Returns None if OUT has no index."""
        was_open = self._connection.is_open
        try:
            try:
                return self._read(current, work)
            except PagemillError:
                self._next_look = -math.inf
                if not was_open:
                    raise
            return self._read(current, work)  # the server was restarted, or Lance's files replaced
        except PagemillError as error:
            if self._connection.target != EMBEDDED or isinstance(error, UsageError):
                raise
            if str(error) != self._last_problem:
                log.warning("%s; reading the chunks instead", error)
            self._last_problem = str(error)
            with self._lock:
                self._note(current, None)
            return None

    def close(self) -> None:
        self._connection.close()

    def _read(self, current: Snapshot, work: Callable[[Index, Lacking], T]) -> T | None:
        with self._lock:
            if current is not self._seen or time.monotonic() >= self._next_look:
                self._note(current, self._look(current))
            lacking = self._lacking
        if lacking is None:
            return None
        with self._connection.using("search") as index:
            return work(index, lacking)

    def _note(self, current: Snapshot, lacking: Lacking | None) -> None:
        self._seen, self._lacking = current, lacking
        self._next_look = time.monotonic() + (IN_SYNC_SECONDS if lacking == {} else BEHIND_SECONDS)
        if lacking is not None:
            self._on_change(lacking)

    def _look(self, current: Snapshot) -> Lacking | None:
        store, target = current.store, self._connection.target
        with storage_errors(f"read {store.name}/{EMBEDDED_FOLDER}"):
            if target == EMBEDDED and not store.fs.exists(f"{store.path}/{EMBEDDED_FOLDER}"):
                self.close()
                return None  # connecting would make the folder
        with self._connection.using("search") as index:
            index.refresh()
            if (found := index.description()) == current.description:
                return self._find_lacking(index, current)
        if target == EMBEDDED:
            return None
        if found:
            require_same_out(found, current.description, store.name, target)
        raise PagemillError(f"{masked(target)} is not filled yet; run `pagemill index`")

    def _find_lacking(self, index: Index, current: Snapshot) -> Lacking:
        count, seen, target = index.count(), self._seen, self._connection.target
        if seen and self._lacking is not None and seen.description == current.description:
            doubtful = self._lacking
            if changed := set(current.changed_since(seen)):
                unchanged = {key: own for key, own in doubtful.items() if key not in changed}
                doubtful = unchanged | current.versions(changed)
            lacking = _lacking(doubtful, stamps_of(index, list(doubtful)))
            if count >= current.chunk_count - sum(own.chunk_count for own in lacking.values()):
                return lacking  # or else it has lost some
        elif target != EMBEDDED and count == current.chunk_count > LISTED_UP_TO:
            # A sync writes the newest batch last.
            batches = current.documents.filter(pc.field("chunk_count") > 0)
            newest = batches.filter(pc.field("batch_id") == pc.max(batches["batch_id"]))
            versions = current.versions_in(newest)
            if not _lacking(versions, stamps_of(index, list(versions))):
                return {}
        lacking = _lacking(current.versions(), index.stamps())
        if lacking and target != EMBEDDED and not seen:
            log.warning("%s is behind OUT; `pagemill index` catches up", masked(target))
        return lacking


def _lacking(versions: Lacking, held: Counter[str]) -> Lacking:
    return {
        doc_id: own
        for doc_id, own in versions.items()
        if held[own.stamp] + held[own.first_stamp] < own.chunk_count
    }
