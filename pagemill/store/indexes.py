"""The search indexes that each run keeps in sync with OUT, and the keys that a search needs."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct

from pagemill.errors import PagemillError, UsageError
from pagemill.sources.storage import (
    find_files,
    remove_empty_folders,
    remove_files,
    storage_errors,
    with_retries,
    write_atomically,
)
from pagemill.store.tables import INDEXES, Store

EMBEDDED = "lancedb"
EMBEDDED_FOLDER, EMBEDDED_TABLE = "index", "chunks"
# Not in pagemill.json, which a run that began earlier would write over.
REQUIRED_KEYS = f"{INDEXES}/required-keys.json"
_ENTRY_FILE = re.compile(r"/[0-9a-f]{16}\.json$")
# Lance's files, and their temporary forms.
_CONTENT = (
    r"data/[0-9a-f-]{32,}\.lance(#\d+)?|(data|_transactions|_deletions)/\.tmp\w+"
    r"|_transactions/\d+-[0-9a-f-]{36}\.txn(#\d+)?|_deletions/\d+-\d+-\d+\.(arrow|bin)(#\d+)?"
    r"|_indices/[0-9a-f-]{36}/.+"
)
_VERSION = r"(d?\d+\.manifest[\w#-]*|latest_version_hint\.json(#\d+)?|\.tmp\w+)"


class RegisteredIndex(Struct, frozen=True):
    target: str  # with no secret, here and below
    out: str  # where OUT was: a copy that is made for a trial must not write to this index


def registered_indexes(store: Store) -> list[RegisteredIndex]:
    def read() -> list[RegisteredIndex]:
        found = [RegisteredIndex(EMBEDDED, store.real_url)] if has_embedded(store) else []
        with suppress(FileNotFoundError):
            paths = sorted(store.fs.ls(f"{store.path}/{INDEXES}", detail=False))
            files = [store.fs.cat_file(path) for path in paths if _ENTRY_FILE.search(path)]
            found += [msgspec.json.decode(file, type=RegisteredIndex) for file in files]
        return found

    with storage_errors(f"read {store.name}/{INDEXES}"):
        return with_retries(store.fs, read)


def register_index(store: Store, target: str) -> None:
    entry = RegisteredIndex(target, store.real_url)
    if target != EMBEDDED and entry not in registered_indexes(store):
        with storage_errors(f"note the index in {store.name}"):
            write_atomically(store.fs, _path(store, target), msgspec.json.encode(entry) + b"\n")


def unregister_index(store: Store, target: str) -> None:
    """Stops syncing an index. The embedded one is part of OUT, and is deleted too."""
    known = [entry.target for entry in registered_indexes(store)]
    if target not in known:
        raise UsageError(f"{store.name} has no such index; it has {', '.join(known) or 'none'}")
    with storage_errors(f"write to {store.name}"):
        if target == EMBEDDED:
            erase_embedded(store)
        else:
            store.fs.rm_file(_path(store, target))


def required_keys(store: Store) -> list[str]:
    path = f"{store.path}/{REQUIRED_KEYS}"
    with storage_errors(f"read {store.name}/{REQUIRED_KEYS}"), suppress(FileNotFoundError):
        return decoded_keys(with_retries(store.fs, lambda: store.fs.cat_file(path)))
    return []


def decoded_keys(encoded: bytes | None) -> list[str]:
    try:
        return [] if encoded is None else msgspec.json.decode(encoded, type=list[str])
    except msgspec.DecodeError:
        raise PagemillError(f"OUT's {REQUIRED_KEYS} is not a JSON list of keys") from None


def save_required_keys(store: Store, keys: Iterable[str]) -> list[str]:
    ordered, path = sorted(set(keys)), f"{store.path}/{REQUIRED_KEYS}"
    with storage_errors(f"write to {store.name}"):
        write_atomically(store.fs, path, msgspec.json.encode(ordered) + b"\n")
    return ordered


def copy_required_keys(old: Store, new: Store) -> None:
    if keys := required_keys(old):
        save_required_keys(new, [*keys, *required_keys(new)])


def has_embedded(store: Store) -> bool:
    return bool(find_files(store.fs, f"{_embedded_table(store)}/_versions", _VERSION))


def erase_embedded(store: Store) -> None:
    """Deletes the Lance table, its versions last, so that a stopped attempt can be finished."""
    table = _embedded_table(store)
    for pattern in (_CONTENT, f"_versions/{_VERSION}"):
        remove_files(store.fs, find_files(store.fs, table, pattern))
    remove_empty_folders(store.fs, table)


def _embedded_table(store: Store) -> str:
    return f"{store.path}/{EMBEDDED_FOLDER}/{EMBEDDED_TABLE}.lance"


def _path(store: Store, target: str) -> str:
    """Each index has its own file, so that two commands cannot overwrite each other's entry."""
    name = hashlib.sha256(target.encode()).hexdigest()[:16]
    return f"{store.path}/{INDEXES}/{name}.json"
