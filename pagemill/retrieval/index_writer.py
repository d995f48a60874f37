"""Brings one index in line with OUT.

No log of changes is kept. Every record bears its document's stamp, so comparing the two sides
finds all that is left to do, however the last attempt ended.
"""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.databases.protocol import Description, Index, doc_id_of
from pagemill.retrieval.databases.registry import Connection, masked, without_secrets
from pagemill.retrieval.records import entries
from pagemill.retrieval.snapshot import BATCH_ROWS, Snapshot, Version
from pagemill.store.indexes import EMBEDDED, register_index
from pagemill.store.tables import Store

READERS_NEED = 600  # seconds that the files of an old version stay, at most
OPTIMIZE_SYNCS, OPTIMIZE_SECONDS = 25, 60  # it is due after so many syncs that wrote, or so long
OPTIMIZE_SHARE = 0.1  # of the time, at most


class Changes(NamedTuple):
    written: int = 0  # chunks
    documents_written: int = 0
    documents_removed: int = 0


class OutChangedError(PagemillError):
    """A run deleted chunks between the opening of two tables."""


class StoppedError(PagemillError):
    """The sync was asked to stop."""


class IndexWriter:
    def __init__(self, store: Store, target: str, stop: threading.Event | None = None) -> None:
        self._connection, self._stop = Connection(target, store), stop or threading.Event()
        self._synced: Snapshot | None = None
        self._writes = 0  # since it was optimized
        self._optimized_at, self._optimizing_took = time.monotonic(), 0.0

    def sync(self, current: Snapshot) -> Changes:
        """After a first call that went well, it compares only the documents that have changed."""
        synced, self._synced = self._synced, None
        changed = None
        if synced and synced.description == current.description:
            changed = current.changed_since(synced)
        changes = Changes()
        if changed != []:
            with self._connection.using("update") as index:
                index.refresh()
                if changed and index.description() == current.description:  # it was not dropped
                    versions, held = current.versions(changed), stamps_of(index, changed)
                else:
                    self._prepare(index, current)
                    versions, held = current.versions(), index.stamps()
                changes = self._write(index, current, versions, held)
            self._writes += any(changes) or not changed  # an earlier run may have been killed
        self._synced = current
        return changes

    @property
    def is_optimized(self) -> bool:
        return not self._writes

    @property
    def is_due(self) -> bool:
        """Whether to optimize now. A large index takes longer, and so is done less often."""
        since = time.monotonic() - self._optimized_at
        is_needed = self._writes >= OPTIMIZE_SYNCS or (self._writes and since >= OPTIMIZE_SECONDS)
        return bool(is_needed) and since * OPTIMIZE_SHARE >= self._optimizing_took

    def optimize(self, *, often: bool = False) -> None:
        """With `often`, it keeps only the versions since the last time, so that disk stays flat."""
        start = time.monotonic()
        keep = min(start - self._optimized_at + 1, READERS_NEED) if often else READERS_NEED
        with self._connection.using("update") as index:
            index.refresh()
            index.finish(timedelta(seconds=keep))
            if self._synced and index.count() != self._synced.chunk_count:
                self._synced = None  # another program has written to it
        self._writes, self._optimized_at = 0, time.monotonic()
        self._optimizing_took = self._optimized_at - start

    def close(self) -> None:
        self._connection.close()

    def _prepare(self, index: Index, current: Snapshot) -> None:
        found, target = index.description(), self._connection.target
        if found and (target != EMBEDDED or not found.out_id):  # OUT's own is made anew
            require_same_out(found, current.description, current.store.name, target)
        register_index(current.store, without_secrets(target))  # before it can fall behind
        if found != current.description:
            index.create(current.description)
        index.upgrade()

    def _write(
        self, index: Index, current: Snapshot, versions: dict[str, Version], held: Counter[str]
    ) -> Changes:
        wanted = Counter({own.stamp: own.chunk_count for own in versions.values()})
        missing = [own for own in versions.values() if held[own.stamp] != own.chunk_count]
        known = set(map(doc_id_of, held))
        removed = known - versions.keys()
        # What must not be found goes first; an old version stays until the new one is there.
        _delete(index, [s for s in held if doc_id_of(s) in removed or 0 < wanted[s] < held[s]])
        written = 0
        for part in _newest_last(missing):
            for batch in entries(current, part):
                if self._stop.is_set():
                    raise StoppedError("the sync was stopped")
                index.upsert(batch, new=all(e.fields["doc_id"] not in known for e in batch))
                written += len(batch)
        if written != sum(own.chunk_count for own in missing):
            raise OutChangedError(
                f"{current.store.name} changed while it was indexed; run `pagemill index` again"
            )
        _delete(index, [s for s in held if s not in wanted and doc_id_of(s) not in removed])
        return Changes(written, len(missing), len(removed))


def stamps_of(index: Index, doc_ids: Sequence[str]) -> Counter[str]:
    held: Counter[str] = Counter()
    for start in range(0, len(doc_ids), BATCH_ROWS):
        held.update(index.stamps(doc_ids[start : start + BATCH_ROWS]))
    return held


def require_same_out(found: Description, wanted: Description, out: str, target: str) -> None:
    if not found.out_id:
        problem = "was not made by pagemill"
    elif found.embedding and found.embedding != wanted.embedding:
        problem = f"holds vectors of {found.embedding}, and OUT of {wanted.embedding or 'none'}"
    elif found.out_id != wanted.out_id:
        problem = f"follows another OUT than {out}"
    else:
        return
    raise UsageError(f"{masked(target)} {problem}; name another collection, or drop that one")


def _newest_last(versions: list[Version]) -> list[list[Version]]:
    """So a search that finds the newest batch in a large index need not list all its stamps."""
    if sum(own.chunk_count for own in versions) <= BATCH_ROWS:
        return [versions]
    newest = max(own.batch_id for own in versions)
    return [[own for own in versions if (own.batch_id == newest) == last] for last in (False, True)]


def _delete(index: Index, stamps: Sequence[str]) -> None:
    for start in range(0, len(stamps), BATCH_ROWS):
        index.delete(stamps[start : start + BATCH_ROWS])
