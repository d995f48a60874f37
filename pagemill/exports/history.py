"""Reads the past versions of OUT's documents, to recognize exported files that have no mark."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from deltalake import DeltaTable

from pagemill.document import Document
from pagemill.errors import PagemillError
from pagemill.sources.storage import storage_errors
from pagemill.store.reader import load_rows
from pagemill.store.tables import Store


class _PastStore(Store):
    def __init__(self, out: str, milliseconds: int) -> None:
        super().__init__(out)
        self._time = milliseconds

    def open(self, name: str) -> DeltaTable | None:
        if table := super().open(name):
            before = (c["version"] for c in table.history() if c["timestamp"] <= self._time)
            table.load_as_version(max(before, default=0))
        return table


def document_versions(
    store: Store, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[int, Document]]:
    """Yields every version, newest first and with its batch, of the documents wanted by path."""
    with storage_errors(f"read {store.name}"):
        commits = list(table.history()) if (table := store.open("documents")) else []
    deletes = {c["version"] for c in commits if c.get("operation") in ("MERGE", "DELETE")}
    earlier = (
        _PastStore(store.url, c["timestamp"]) for c in commits if c["version"] + 1 in deletes
    )
    seen: set[tuple[str, int]] = set()
    for state in (store, *earlier):
        with suppress(PagemillError):  # `vacuum` has erased it
            rows = state.read("documents")
            columns = ("doc_id", "batch_id", "relative_path")
            keys = list(zip(*(rows[name].to_pylist() for name in columns), strict=True))
            wanted = [key[:2] not in seen and is_wanted(key[2]) for key in keys]
            if any(wanted):
                for row, document, _ in load_rows(state, rows.filter(wanted), "blocks"):
                    seen.add((row["doc_id"], row["batch_id"]))
                    yield row["batch_id"], document
