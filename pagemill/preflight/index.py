"""Checks that the index can be reached, belongs to this OUT, and can be written."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pagemill.embedding.record import EmbeddingRecord
from pagemill.indexes.current import Current
from pagemill.indexes.index import Description
from pagemill.indexes.syncing import refuse_another
from pagemill.indexes.targets import EMBEDDED, open_index, shown
from pagemill.preflight.storage import without_new_parents
from pagemill.store.tables import Store

QDRANT_FOLDER = "qdrant:///"


def check_index(target: str, store: Store, trial: str, model: EmbeddingRecord | None) -> str:
    """`trial` is a folder in OUT that is removed afterwards."""
    current = Current(store.url) if store.exists else None
    wanted = Description(
        current.description.out_id if current else trial, model or (current and current.embedding)
    )
    home = Store(trial) if target == EMBEDDED else store
    with _no_folder_left(target), open_index(target, home, "use") as index:
        if found := index.description():
            refuse_another(found, wanted, store.name, target)
        index.try_writing(wanted)
    return f"{shown(target)} can be {'updated' if found else 'written'}"


@contextmanager
def _no_folder_left(target: str) -> Iterator[None]:
    """With no server, Qdrant's client makes its folder as it connects."""
    folder = Path("/", target.removeprefix(QDRANT_FOLDER)).parent
    if not target.startswith(QDRANT_FOLDER) or folder.exists():
        yield
        return
    with without_new_parents(folder):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
