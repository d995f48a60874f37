"""Publishes the progress of a run in OUT, for `status` and `vacuum`."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from pagemill.sources.storage import storage_errors, write_atomically
from pagemill.store.tables import CACHE, Store

BEAT_SECONDS = 3.0
SILENT_SECONDS = 15.0  # then the run is taken for dead

State = dict[str, Any]


class WatchState(msgspec.Struct, frozen=True):
    """What `ingest --watch` publishes. See docs/watch.md for each field."""

    source: str
    healthy: bool
    lag_seconds: float
    waiting: int
    events: bool
    outage: str | None
    problems: list[str]
    documents: dict[str, int]


@contextmanager
def heartbeat(store: Store, state: Callable[[], State]) -> Iterator[None]:
    """Writes `state()` every few seconds. Errors are ignored: the next commit reports them."""
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.is_set():
            with suppress(Exception):
                encoded = msgspec.json.encode(state() | {"updated_at": time.time()})
                if store.fs.exists(f"{store.path}/pagemill.json"):  # or it would make the folder
                    write_atomically(store.fs, _path(store), encoded)
            stopped.wait(BEAT_SECONDS)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(BEAT_SECONDS)
        with suppress(Exception):
            store.fs.rm_file(_path(store))


def read_heartbeat(store: Store) -> State | None:
    with storage_errors(f"read {store.name}"), suppress(FileNotFoundError):
        state = msgspec.json.decode(store.fs.cat_file(_path(store)), type=State)
        return state if time.time() - state["updated_at"] < SILENT_SECONDS else None
    return None


def is_being_written(store: Store) -> bool:
    """Whether a run is alive. Waits for its next beat, or for its last one to expire."""
    first = latest = read_heartbeat(store)
    while latest and latest == first:
        time.sleep(BEAT_SECONDS / 3)
        latest = read_heartbeat(store)
    return latest is not None


def _path(store: Store) -> str:
    return f"{store.path}/{CACHE}/running.json"
