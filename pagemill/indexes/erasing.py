"""`vacuum`, which the embedded index is part of."""

from pagemill.config import StrPath
from pagemill.indexes.syncing import sync_index
from pagemill.indexes.targets import EMBEDDED_FOLDER, EMBEDDED_TABLE
from pagemill.sources.storage import remove_tree, storage_errors
from pagemill.store.tables import Store
from pagemill.store.vacuuming import erase_unused


def vacuum(out: StrPath, retain_hours: int, scratch: str | None = None) -> int:
    """Returns the number of files erased from the tables and images."""
    store = Store.existing(out)
    erased = erase_unused(store, retain_hours, scratch)
    table = f"{store.path}/{EMBEDDED_FOLDER}/{EMBEDDED_TABLE}.lance"
    with storage_errors(f"write to {store.name}/{EMBEDDED_FOLDER}"):
        if not store.fs.exists(table):
            return erased
        remove_tree(store.fs, table)  # Lance only marks rows as deleted, and their words stay
    sync_index(out)
    return erased
