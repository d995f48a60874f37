"""The indexes that follow an OUT. Each run syncs them all, or a withdrawn permission would stay."""

import hashlib
import os
import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from pagemill.errors import UsageError
from pagemill.sources.storage import is_local, patiently, remove_tree, storage_errors, write_whole
from pagemill.store.tables import INDEXES, Store

EMBEDDED = "lancedb"
EMBEDDED_FOLDER, EMBEDDED_TABLE = "index", "chunks"
_NOTE = re.compile(r"/[0-9a-f]{16}\.json$")


class Remembered(Struct, frozen=True):
    target: str  # with no secret, here and below
    out: str  # where OUT was: a copy that is made for a trial must not write to this index


def remembered(store: Store) -> list[Remembered]:
    def read() -> list[Remembered]:
        has_embedded = store.fs.exists(_embedded_table(store))
        found = [Remembered(EMBEDDED, place_of(store))] if has_embedded else []
        with suppress(FileNotFoundError):
            paths = sorted(store.fs.ls(f"{store.path}/{INDEXES}", detail=False))
            files = [store.fs.cat_file(path) for path in paths if _NOTE.search(path)]
            found += [msgspec.json.decode(file, type=Remembered) for file in files]
        return found

    with storage_errors(f"read {store.name}/{INDEXES}"):
        return patiently(store.fs, read)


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
            remove_tree(store.fs, _embedded_table(store))
        else:
            store.fs.rm_file(_path(store, target))


def place_of(store: Store) -> str:
    return os.path.realpath(store.path) if is_local(store.fs) else store.url


def _embedded_table(store: Store) -> str:
    return f"{store.path}/{EMBEDDED_FOLDER}/{EMBEDDED_TABLE}.lance"


def _path(store: Store, target: str) -> str:
    """A file each, so that two commands cannot undo each other's note."""
    name = hashlib.sha256(target.encode()).hexdigest()[:16]
    return f"{store.path}/{INDEXES}/{name}.json"
