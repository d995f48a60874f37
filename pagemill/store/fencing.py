"""Fencing: only the newest run may write to OUT's tables."""

from collections.abc import Callable, Mapping
from concurrent.futures import wait
from functools import partial
from typing import TypeVar

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction, write_deltalake
from deltalake.exceptions import CommitFailedError

from pagemill.errors import PagemillError
from pagemill.sources.storage import in_background, storage_errors, with_retries
from pagemill.store.schema import CONTENT_TABLES, SCHEMAS
from pagemill.store.tables import Store

APPLICATION = "pagemill"
T = TypeVar("T")


class TakenOverError(PagemillError):
    """A newer run has the right to write."""


class FencedWriter:
    """Tags every commit with the run's epoch.

    An older run that is still alive conflicts with a newer one's first commits, or sees their epoch
    when it opens the tables again.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._failed = False
        with storage_errors(f"write to {store.name}"):
            self._tables = {name: store.create(name) for name in ("documents", *CONTENT_TABLES)}
            self.epoch = 1 + max(map(_epoch, self._tables.values()))
            self.tag = CommitProperties(app_transactions=[Transaction(APPLICATION, self.epoch)])
            try:
                for name in self._tables:
                    self.append(name, SCHEMAS[name].empty_table())
            except CommitFailedError as error:
                raise (self._taken_over() if _is_conflict(error) else error) from None

    def table(self, name: str) -> DeltaTable:
        """Returns a table. Its epoch is checked each time, as Delta may advance a handle."""
        if _epoch(self._tables[name]) > self.epoch:
            raise self._taken_over()
        return self._tables[name]

    def append(self, name: str, rows: pa.Table) -> None:
        write_deltalake(self.table(name), rows, mode="append", commit_properties=self.tag)

    def append_all(self, tables: Mapping[str, pa.Table]) -> None:
        """Appends to several tables at the same time, since each waits for storage."""
        appends = [in_background(partial(self.append, *each)) for each in tables.items()]
        wait(appends)
        for append in appends:
            append.result()

    def run(self, work: Callable[[], T]) -> T:
        """Runs `work` with retries. It must be idempotent: a commit's reply may get lost."""

        def attempt() -> T:
            if self._failed:
                self._open_again()
            self._failed = True
            result = work()
            self._failed = False
            return result

        with storage_errors(f"write to {self.store.name}"):
            try:
                return with_retries(self.store.fs, attempt)
            except CommitFailedError as error:
                raise (self._taken_over() if _is_conflict(error) else error) from None

    def reopen(self) -> None:
        """Looks at the tables as they are now. Raises TakenOverError if a newer run has begun."""
        self._failed = True
        self.run(lambda: None)

    def _open_again(self) -> None:
        self.store.renew_credentials()
        for name, before in self._tables.items():
            if not (table := self.store.open(name)):  # as when its disk is not mounted
                raise PagemillError(f"cannot write to {self.store.name}: `{name}` is gone")
            if table.metadata().id != before.metadata().id:
                raise self._taken_over()
            self._tables[name] = table
            self.table(name)

    def _taken_over(self) -> PagemillError:
        return TakenOverError(f"another run has taken over {self.store.name}, so this one stops")


def _epoch(table: DeltaTable) -> int:
    return table.transaction_version(APPLICATION) or 0


def _is_conflict(error: CommitFailedError) -> bool:
    return "concurrent" in str(error).lower()
