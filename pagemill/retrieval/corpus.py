"""What a search reads: an OUT that is kept open, and followed as it changes."""

import threading

from pagemill.config import Settings, StrPath, build_config
from pagemill.retrieval.full_scan import FullScan
from pagemill.retrieval.index_reader import IndexReader
from pagemill.retrieval.snapshot import Row, Snapshot
from pagemill.retrieval.view import View
from pagemill.store.indexes import EMBEDDED

__all__ = ["Corpus", "Row", "View"]


class Corpus:
    """It may be shared by threads."""

    def __init__(self, out: StrPath, settings: Settings) -> None:
        first = Snapshot(out)
        self.store = first.store
        self.config = build_config(self.store.stored_settings, settings)
        self._lock = threading.Lock()
        self._scan = scan = FullScan()
        self._index = IndexReader(
            self.store, self.config.index or EMBEDDED, lambda own: scan.keep_only(own.__contains__)
        )
        self._snapshot, self._view = first, View(first, self._index, scan)

    def current(self) -> View:
        """Returns OUT as it is now. The view is the same object until OUT changes."""
        before = self._snapshot
        if before.is_current():  # outside the lock, so that threads wait for a bucket together
            with self._lock:
                return self._view
        with self._lock:
            if (now := self._snapshot.refreshed()) is not self._snapshot:
                changed = set(now.changed_since(self._snapshot))
                is_same = now.description == self._snapshot.description
                self._scan.keep_only(lambda doc_id: is_same and doc_id not in changed)
                self._snapshot, self._view = now, View(now, self._index, self._scan, self._view)
            return self._view

    def close(self) -> None:
        self._index.close()
        self._scan.keep_only(lambda _: False)
