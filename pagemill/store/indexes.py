"""The indexes that follow an OUT. Each run syncs them all, or a withdrawn permission would stay."""

import hashlib
import os
import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from pagemill.errors import UsageError
from pagemill.sources.storage import is_local, storage_errors, with_retries, write_whole
from pagemill.store.own_files import own_files, remove_empty_folders, remove_files
from pagemill.store.tables import INDEXES, Store

EMBEDDED = "lancedb"
EMBEDDED_FOLDER, EMBEDDED_TABLE = "index", "chunks"
_NOTE = re.compile(r"/[0-9a-f]{16}\.json$")
# Lance's files, and its drafts of them.
_CONTENT = (
    r"data/[0-9a-f-]{32,}\.lance(#\d+)?|(data|_transactions|_deletions)/\.tmp\w+"
    r"|_transactions/\d+-[0-9a-f-]{36}\.txn(#\d+)?|_deletions/\d+-\d+-\d+\.(arrow|bin)(#\d+)?"
    r"|_indices/[0-9a-f-]{36}/.+"
)
_VERSIONS = r"_versions/(d?\d+\.manifest[\w#-]*|latest_version_hint\.json(#\d+)?|\.tmp\w+)"


class Remembered(Struct, frozen=True):
    target: str  # with no secret, here and below
    out: str  # where OUT was: a copy that is made for a trial must not write to this index


def remembered(store: Store) -> list[Remembered]:
    def read() -> list[Remembered]:
        found = [Remembered(EMBEDDED, place_of(store))] if has_embedded(store) else []
        with suppress(FileNotFoundError):
            paths = sorted(store.fs.ls(f"{store.path}/{INDEXES}", detail=False))
            files = [store.fs.cat_file(path) for path in paths if _NOTE.search(path)]
            found += [msgspec.json.decode(file, type=Remembered) for file in files]
        return found

    with storage_errors(f"read {store.name}/{INDEXES}"):
        return with_retries(store.fs, read)


def remember(store: Store, target: str) -> None:
    entry = Remembered(target, place_of(store))
    if target != EMBEDDED and entry not in remembered(store):
        with storage_errors(f"note the index in {store.name}"):
            write_whole(store.fs, _path(store, target), msgspec.json.encode(entry) + b"\n")


def forget(store: Store, target: str) -> None:
    """Another database keeps what it has. The embedded one is part of OUT, and is deleted."""
    known = [entry.target for entry in remembered(store)]
    if target not in known:
        raise UsageError(f"{store.name} has no such index; it has {', '.join(known) or 'none'}")
    with storage_errors(f"write to {store.name}"):
        if target == EMBEDDED:
            erase_embedded(store)
        else:
            store.fs.rm_file(_path(store, target))


def has_embedded(store: Store) -> bool:
    return bool(own_files(store.fs, _embedded_table(store), _VERSIONS))


def erase_embedded(store: Store) -> None:
    """The versions go last, so that the next attempt finishes one that was stopped."""
    table = _embedded_table(store)
    for pattern in (_CONTENT, _VERSIONS):
        remove_files(store.fs, own_files(store.fs, table, pattern))
    remove_empty_folders(store.fs, table)


def place_of(store: Store) -> str:
    return os.path.realpath(store.path) if is_local(store.fs) else store.url


def _embedded_table(store: Store) -> str:
    return f"{store.path}/{EMBEDDED_FOLDER}/{EMBEDDED_TABLE}.lance"


def _path(store: Store, target: str) -> str:
    """A file each, so that two commands cannot undo each other's note."""
    name = hashlib.sha256(target.encode()).hexdigest()[:16]
    return f"{store.path}/{INDEXES}/{name}.json"
