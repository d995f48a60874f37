"""Sets the metadata keys that every search of an OUT must filter on."""

from collections.abc import Iterable

from pagemill.config import StrPath
from pagemill.errors import UsageError
from pagemill.retrieval.catalog import Catalog
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.paths import nfc
from pagemill.retrieval.snapshot import Snapshot
from pagemill.store.indexes import required_keys, save_required_keys
from pagemill.store.tables import Store


def require_keys(out: StrPath, keys: Iterable[str]) -> list[str]:
    """Adds keys, and returns all that are required now."""
    current, added = Snapshot(out), [nfc(key.strip()) for key in keys]
    if not all(added):
        raise UsageError("a required key may not be empty")
    Catalog(current.documents).check(Filter.of(dict.fromkeys(added, "")), Filter())
    return save_required_keys(current.store, [*current.required, *added])


def release_keys(out: StrPath, keys: Iterable[str]) -> list[str]:
    """Stops requiring keys, and returns those that are left."""
    store, released = Store.existing(out), {nfc(key.strip()) for key in keys}
    required = required_keys(store)
    if unknown := sorted(released.difference(required)):
        raise UsageError(
            f"{store.name} does not require `{unknown[0]}`; it requires "
            f"{', '.join(required) or 'no key'}"
        )
    return save_required_keys(store, set(required) - released)
