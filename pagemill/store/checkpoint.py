"""State that one run leaves for the next in OUT/_cache. All of it is safe to delete."""

import hashlib
from contextlib import suppress
from functools import partial

import msgspec
import pyarrow.compute as pc

from pagemill.config import Config
from pagemill.sources.storage import storage_errors, with_retries, write_atomically
from pagemill.store.tables import CACHE, Store


class CacheFile:
    def __init__(self, store: Store, name: str, source_url: str = "") -> None:
        """With `source_url`, each SOURCE of the OUT has a file of its own."""
        suffix = source_url and f"-{hashlib.sha256(source_url.encode()).hexdigest()}"
        self._fs, self._out = store.fs, store.name
        self._path = f"{store.path}/{CACHE}/{name}{suffix}"

    def read(self) -> bytes:
        with storage_errors(f"read {self._out}"), suppress(FileNotFoundError):
            return bytes(with_retries(self._fs, partial(self._fs.cat_file, self._path)))
        return b""

    def write(self, data: bytes) -> None:
        with storage_errors(f"write to {self._out}"):
            write_atomically(self._fs, self._path, data)

    def delete(self) -> None:
        with storage_errors(f"write to {self._out}"), suppress(FileNotFoundError):
            if self._fs.exists(self._path):
                with_retries(self._fs, partial(self._fs.rm_file, self._path))


class IgnoredCache:
    """Lists the files that are not documents, so that the next run need not open them."""

    def __init__(self, store: Store, source_url: str) -> None:
        self._file = CacheFile(store, "ignored", source_url)
        self.before = set(self._file.read().decode().splitlines())
        self.now: set[str] = set()

    def save(self) -> None:
        if self.now != self.before:
            self._file.write("\n".join(sorted(self.now)).encode())


class _RedoState(msgspec.Struct):
    asked: str  # a digest of the run's SOURCE and settings
    after_batch: int


class RedoCheckpoint:
    """Lets a `--redo all` that was stopped, or had a limit, resume. Any other run clears it."""

    def __init__(self, store: Store, source_url: str, config: Config) -> None:
        self._store, self._file = store, CacheFile(store, "redo.json")
        self._is_wanted = config.redo == "all"
        server = (config.endpoint or "").rpartition("@")[2].partition("?")[0]  # with no secret
        asked = source_url, config.stored_settings, config.limits, server, bool(config.password)
        self._asked = hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()
        self.after_batch: int | None = None  # later batches were read again
        with suppress(msgspec.DecodeError):
            state = msgspec.json.decode(self._file.read(), type=_RedoState)
            if self._is_wanted and state.asked == self._asked:
                self.after_batch = state.after_batch

    def begin(self) -> None:
        if not self._is_wanted:
            self.clear()
        elif self.after_batch is None:
            batches = self._store.read("documents", ["batch_id"])["batch_id"]
            state = _RedoState(self._asked, pc.max(batches).as_py() or 0)
            self._file.write(msgspec.json.encode(state))

    def clear(self) -> None:
        self.after_batch = None
        self._file.delete()
