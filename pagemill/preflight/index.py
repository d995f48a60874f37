"""Checks that the index can be reached, belongs to this OUT, and can be written."""

from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.retrieval.databases.protocol import Description
from pagemill.retrieval.databases.registry import open_index, shown
from pagemill.retrieval.snapshot import Snapshot
from pagemill.retrieval.sync import refuse_another
from pagemill.store.indexes import EMBEDDED
from pagemill.store.tables import Store


def check_index(target: str, store: Store, trial: str, model: EmbeddingRecord | None) -> str:
    """`trial` is a folder in OUT that is removed afterwards."""
    stored = Snapshot(store.url).description if store.exists else Description(trial, None)
    wanted = Description(stored.out_id, model or stored.embedding)
    home = Store(trial) if target == EMBEDDED else store
    with open_index(target, home, "use") as index:
        if found := index.description():
            refuse_another(found, wanted, store.name, target)
        index.try_writing(wanted)
    return f"{shown(target)} can be {'updated' if found else 'written'}"
