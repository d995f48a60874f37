"""`vacuum`: erases deleted text from OUT's tables, images and embedded index."""

from contextlib import suppress

from pagemill.config import StrPath
from pagemill.errors import PagemillError
from pagemill.retrieval.databases.registry import open_index
from pagemill.retrieval.sync import sync_index
from pagemill.sources.storage import storage_errors
from pagemill.store.indexes import EMBEDDED_FOLDER, erase_embedded, has_embedded
from pagemill.store.maintenance import erase_unused
from pagemill.store.tables import Store


def vacuum(out: StrPath, retain_hours: int, scratch: str | None = None) -> int:
    """Returns the number of files erased from the tables and images."""
    store = Store.existing(out)
    erased = erase_unused(store, retain_hours, scratch)
    with storage_errors(f"write to {store.name}/{EMBEDDED_FOLDER}"):
        if not has_embedded(store) or _is_foreign(store):
            return erased
        erase_embedded(store)  # Lance only marks rows as deleted, and their words stay
    sync_index(out)
    return erased


def _is_foreign(store: Store) -> bool:
    """A damaged table is taken for pagemill's, and made anew."""
    with suppress(PagemillError), open_index("lancedb", store, "read") as index:
        found = index.description()
        return bool(found and not found.out_id)
    return False
