"""`vacuum`, which the embedded index is part of."""

from contextlib import suppress

from pagemill.config import StrPath
from pagemill.errors import PagemillError
from pagemill.indexes.syncing import sync_index
from pagemill.indexes.targets import open_index
from pagemill.sources.storage import storage_errors
from pagemill.store.indexes import EMBEDDED_FOLDER, EMBEDDED_TABLE
from pagemill.store.own_files import own_files, remove_empty_folders, remove_files
from pagemill.store.tables import Store
from pagemill.store.vacuuming import erase_unused

# Lance's files, and its drafts of them.
_CONTENT = (
    r"data/[0-9a-f-]{32,}\.lance(#\d+)?|(data|_transactions|_deletions)/\.tmp\w+"
    r"|_transactions/\d+-[0-9a-f-]{36}\.txn(#\d+)?|_deletions/\d+-\d+-\d+\.(arrow|bin)(#\d+)?"
    r"|_indices/[0-9a-f-]{36}/.+"
)
_VERSIONS = r"_versions/(d?\d+\.manifest[\w#-]*|latest_version_hint\.json(#\d+)?|\.tmp\w+)"


def vacuum(out: StrPath, retain_hours: int, scratch: str | None = None) -> int:
    """Returns the number of files erased from the tables and images."""
    store = Store.existing(out)
    erased = erase_unused(store, retain_hours, scratch)
    table = f"{store.path}/{EMBEDDED_FOLDER}/{EMBEDDED_TABLE}.lance"
    with storage_errors(f"write to {store.name}/{EMBEDDED_FOLDER}"):
        if not own_files(store.fs, table, _VERSIONS) or _is_foreign(store):
            return erased
        # Lance only marks rows as deleted, and their words stay. The versions go last, so that
        # the next vacuum finishes one that was stopped.
        for pattern in (_CONTENT, _VERSIONS):
            remove_files(store.fs, own_files(store.fs, table, pattern))
        remove_empty_folders(store.fs, table)
    sync_index(out)
    return erased


def _is_foreign(store: Store) -> bool:
    """A damaged table is taken for pagemill's, and made anew."""
    with suppress(PagemillError), open_index("lancedb", store, "read") as index:
        found = index.description()
        return bool(found and not found.out_id)
    return False
