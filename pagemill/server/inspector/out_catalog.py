"""Lists the documents of an OUT. What needs a look is found in the background, and joins later."""

import logging
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.errors import PagemillError, describe
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.view import View
from pagemill.server.inspector.library import CATALOG
from pagemill.server.inspector.signs import KEY, SIGNS, looked_up, stored_signs
from pagemill.server.inspector.source_states import SourceChecker
from pagemill.store.tables import Store

log = logging.getLogger(__name__)

FILTERS_KEPT = 16
WAIT_SECONDS = 0.3  # for a first result, so that a small OUT's first list is whole
DISK_SECONDS, REMOTE_SECONDS = 3, 60  # between checks of the sources, at least
REST = 20  # times as long as a check took passes before the next
RETRY_SECONDS = 30
STOP_SECONDS = 3


class OutCatalog:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._checker = corpus, SourceChecker(corpus.config.limits)
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._signs, self._sources = _Background(), _Background()
        self._view: View | None = None
        self._signed: View | None = None
        self._joined: list[object] = []

    def table(self, view: View, filter: Filter) -> pa.Table:
        """The documents that pass, with the columns of CATALOG and `run_id`, by path."""
        with self._lock:
            if view is not self._view:
                self._documents = _documents(view, self._corpus.store)
                on_disk = pc.all(pc.starts_with(self._documents["source_uri"], "file://")).as_py()
                self._view, self._pause = view, DISK_SECONDS if on_disk else REMOTE_SECONDS
            self._look_into(view)
            signs, sources = self._signs.value, self._sources.value
            parts: list[object] = [self._documents, signs, sources]
            if list(map(id, parts)) != list(map(id, self._joined)):
                whole = _joined(self._documents, signs, sources)
                self._passing = lru_cache(FILTERS_KEPT)(partial(_passing, view, whole))
                self._joined = parts
            passing = self._passing
        return passing(filter)

    def close(self) -> None:
        self._stopping.set()
        for work in (self._signs, self._sources):
            work.wait(STOP_SECONDS)

    def _look_into(self, view: View) -> None:
        """Only while someone asks, so that an idle server sends storage no requests."""
        store, signs, sources = self._corpus.store, self._signs, self._sources
        if signs.has_rested(0) and (view is not self._signed or signs.has_failed):
            self._signed = view
            signs.start(partial(stored_signs, store, self._documents, signs.value, self._stopping))
        if sources.has_rested(max(self._pause, REST * sources.seconds)):
            sources.start(partial(self._checker.stored_states, store, self._stopping))


class _Background:
    """A table that a thread works out, again and again."""

    def __init__(self) -> None:
        self.value: pa.Table | None = None
        self.seconds, self.has_failed = 0.0, False
        self._thread: threading.Thread | None = None
        self._ended = -float("inf")

    def has_rested(self, seconds: float) -> bool:
        if self._thread and self._thread.is_alive():
            return False
        return time.monotonic() - self._ended >= max(seconds, RETRY_SECONDS * self.has_failed)

    def start(self, work: Callable[[], pa.Table]) -> None:
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()
        self.wait(WAIT_SECONDS if self.value is None else 0)

    def wait(self, seconds: float) -> None:
        if self._thread:
            self._thread.join(seconds)

    def _run(self, work: Callable[[], pa.Table]) -> None:
        started = time.monotonic()
        try:
            value, self.has_failed = work(), False
            if self.value is None or not value.equals(self.value):
                self.value = value
        except Exception as error:  # the boundary around a thread
            self.has_failed = True
            cause = str(error) if isinstance(error, PagemillError) else describe(error)
            log.warning("cannot tell yet what needs a look: %s", cause)
        self._ended = time.monotonic()
        self.seconds = self._ended - started


def _documents(view: View, store: Store) -> pa.Table:
    own = [name for name in CATALOG.names if name not in (*SIGNS.names, "source_state")]
    reasons = ["error_code", "error"]
    kept = [name for name in (*own, "run_id", "source_uri") if name not in reasons]
    documents = view.documents(Filter.owner()).select(kept).sort_by("relative_path")
    failures = store.read("documents", [*KEY, *reasons], "error_code IS NOT NULL")
    for name in reasons:
        documents = documents.append_column(name, looked_up(documents, failures, name))
    return documents


def _joined(documents: pa.Table, signs: pa.Table | None, sources: pa.Table | None) -> pa.Table:
    for field in SIGNS:
        nulls = pa.nulls(documents.num_rows, field.type)
        own = nulls if signs is None else looked_up(documents, signs, field.name)
        documents = documents.append_column(field, own)
    states = pa.nulls(documents.num_rows, pa.string())
    if sources is not None:  # a document that is newer than the check has only just been read
        states = looked_up(documents, sources, "source_state").fill_null("same")
    return documents.append_column("source_state", states).select([*CATALOG.names, "run_id"])


def _passing(view: View, whole: pa.Table, filter: Filter) -> pa.Table:
    if filter == Filter.owner():
        return whole
    return whole.filter(pc.is_in(whole["doc_id"], view.documents(filter)["doc_id"]))
