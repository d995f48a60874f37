"""Erases old versions while a watch runs, so that OUT and its logs do not grow with time."""

import time
from collections.abc import Iterable
from functools import partial

from deltalake import CommitProperties, DeltaTable

from pagemill.sources.storage import remove_files
from pagemill.store import maintenance
from pagemill.store.fencing import FencedWriter
from pagemill.store.schema import DOCUMENT_TABLES, SCHEMAS


class Retention:
    """A file is erased once it has been seen unused for `seconds`: a reader may still be on it."""

    def __init__(self, writer: FencedWriter, seconds: float) -> None:
        self._writer, self._seconds = writer, seconds
        self._unused_since: dict[str, float] = {}
        self._trimmed: dict[str, int] = {}  # each table's version after its log was trimmed

    @property
    def has_files_to_erase(self) -> bool:
        return bool(self._unused_since)

    def trim_logs(self) -> None:
        """Also compacts `runs`. It commits, so an idle watch does not call it."""
        for name in SCHEMAS:
            self._writer.run(partial(self._trim, name))
        self._writer.reopen()  # the open tables still name the files of their logs

    def erase_files(self) -> None:
        self._writer.reopen()  # or a newer run's files would look unused
        found = self._writer.run(lambda: list(self._unused()))
        now = time.monotonic()
        since = {path: self._unused_since.get(path, now) for path in found}
        expired = [path for path in found if now - since[path] >= self._seconds]
        self._writer.run(partial(remove_files, self._writer.store.fs, expired))
        self._unused_since = {path: since[path] for path in since.keys() - expired}

    def _unused(self) -> Iterable[str]:
        store = self._writer.store
        for name in SCHEMAS:
            yield from maintenance.unused_files(store, name, self._table(name)[0], 0)
        yield from maintenance.unused_images(store, [self._writer.table("blocks")])

    def _trim(self, name: str) -> None:
        table, tag = self._table(name)
        if table.version() != self._trimmed.get(name):
            maintenance.compact_table(table, tag)
            maintenance.trim_log(table, tag, self._seconds, tombstones=True)
            self._trimmed[name] = table.version()

    def _table(self, name: str) -> tuple[DeltaTable, CommitProperties | None]:
        if name in DOCUMENT_TABLES:
            return self._writer.table(name), self._writer.tag
        return self._writer.store.create(name), None
