"""Lets a `--redo all` that was stopped, or had a limit, go on where it was."""

import hashlib
from contextlib import suppress

import msgspec
import pyarrow.compute as pc

from pagemill.config import Config
from pagemill.sources.storage import storage_errors, write_atomically
from pagemill.store.tables import CACHE, Store


class _Note(msgspec.Struct):
    asked: str
    after_batch: int


class RedoCheckpoint:
    """It lasts from the start of such a run to its end, or to the start of any other run.
    Without it the run starts over, so it is safe to delete."""

    def __init__(self, store: Store, source_url: str, config: Config) -> None:
        self._store, self._path = store, f"{store.path}/{CACHE}/redo.json"
        self._is_wanted = config.redo == "all"
        server = (config.endpoint or "").rpartition("@")[2].partition("?")[0]  # with no secret
        asked = source_url, config.stored_settings, config.limits, server, bool(config.password)
        self._asked = hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()
        self.after_batch: int | None = None  # the documents of later ones have been read again
        with storage_errors(f"read {store.name}"), suppress(FileNotFoundError, msgspec.DecodeError):
            note = msgspec.json.decode(store.fs.cat_file(self._path), type=_Note)
            if self._is_wanted and note.asked == self._asked:
                self.after_batch = note.after_batch

    def begin(self) -> None:
        if not self._is_wanted:
            self.clear()
        elif self.after_batch is None:
            batches = self._store.read("documents", ["batch_id"])["batch_id"]
            note = _Note(self._asked, pc.max(batches).as_py() or 0)
            with storage_errors(f"write to {self._store.name}"):
                write_atomically(self._store.fs, self._path, msgspec.json.encode(note))

    def clear(self) -> None:
        self.after_batch = None
        with storage_errors(f"write to {self._store.name}"):
            if self._store.fs.exists(self._path):
                self._store.fs.rm_file(self._path)
