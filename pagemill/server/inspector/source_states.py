"""Tells whether the files that documents were read from are as they were, changed or gone."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain, takewhile
from threading import Event
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from fsspec import AbstractFileSystem
from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.errors import PagemillError, UsageError
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.listing import STORAGE_THREADS, FileListing
from pagemill.sources.source import Source, address_of
from pagemill.sources.storage import ctime_of, is_bucket, is_gone, is_local, locate, version_of
from pagemill.store.tables import Store

State = Literal["same", "changed", "gone", "unreachable"]
Found = Source | Literal["gone", "unreachable"]

# A request lists 1,000 files, so a listing beats asking for each until so many are not ours.
LISTED_PER_FILE = 200
FILES_AT_ONCE = 2000
HASHES_KEPT = 1 << 18
_FILE = ["source_uri", "source_size", "source_version", "source_ctime", "content_sha256"]


class SourceChecker:
    def __init__(self, limits: Limits) -> None:
        self._hash = lru_cache(HASHES_KEPT)(lambda file: content_hashes([file], limits).get(file))

    def state(self, was: Source, now: Found, sha256: str | None) -> State:
        if isinstance(now, str):
            return now
        if now.size != was.size:
            return "changed"
        # A file that was only touched, or copied back, has other times and the same bytes.
        if now.version == was.version and (was.ctime in (None, now.ctime) or not sha256):
            return "same"
        if not sha256:
            return "changed"
        return "same" if self._hash(now) == sha256 else "changed"

    def stored_states(self, store: Store, stopping: Event) -> pa.Table:
        """Returns `doc_id`, `batch_id` and `source_state`. A child has the state of its root."""
        documents = store.current_documents([*_FILE, "root_id"])
        roots = documents.filter(pc.field("root_id").is_null())
        files = [
            Source(uri, "", size, version, address_of(uri), ctime=ctime)
            for uri, size, version, ctime in zip(*roots.select(_FILE[:4]).to_pydict().values())  # noqa: B905
        ]
        hashes, states = roots["content_sha256"].to_pylist(), ["same"] * len(files)
        for number, now in takewhile(lambda _: not stopping.is_set(), _find_all(files, stopping)):
            states[number] = self.state(files[number], now, hashes[number])
        root_ids = pc.coalesce(documents["root_id"], documents["doc_id"])
        own = pa.array(states, pa.string()).take(pc.index_in(root_ids, roots["doc_id"]))
        return documents.select(["doc_id", "batch_id"]).append_column("source_state", own)


def find(was: Source) -> Found:
    """Returns the file as it is now."""
    try:
        return _ask(*was.locate(), was)
    except UsageError:
        return "unreachable"


def _ask(fs: AbstractFileSystem, path: str, was: Source) -> Found:
    try:
        info = fs.info(path)
    except Exception as error:  # each storage client has its own
        return "gone" if is_gone(fs, error) else "unreachable"
    if info["type"] == "directory":
        return "gone"
    return replace(was, size=info["size"] or 0, version=version_of(info), ctime=ctime_of(fs, path))


def _find_all(files: Sequence[Source], stopping: Event) -> Iterator[tuple[int, Found]]:
    by_host = defaultdict[str, dict[int, Source]](dict)
    for number, file in enumerate(files):
        by_host["/".join(file.uri.split("/", 3)[:3])][number] = file
    return chain.from_iterable(_find_on_host(own, stopping) for own in by_host.values())


def _find_on_host(files: dict[int, Source], stopping: Event) -> Iterator[tuple[int, Found]]:
    try:
        fs, _ = locate(next(iter(files.values())).uri)
        listed, rest_is_gone = (
            _listed(list(files.values()), stopping) if is_bucket(fs) else ({}, False)
        )
    except PagemillError:
        yield from ((number, "unreachable") for number in files)
        return
    rest = []
    for number, was in files.items():
        if is_local(fs):  # on a disk, a listing would ask for each file too
            yield number, _ask(fs, os.fsdecode(was.address).removeprefix("file://"), was)
        elif was.uri in listed or rest_is_gone:
            yield number, listed.get(was.uri, "gone")
        else:
            rest.append(number)

    def ask(number: int) -> Found:
        return "unreachable" if stopping.is_set() else find(files[number])

    with ThreadPoolExecutor(STORAGE_THREADS) as pool:
        for start in range(0, len(rest), FILES_AT_ONCE):
            some = rest[start : start + FILES_AT_ONCE]
            yield from zip(some, pool.map(ask, some), strict=True)


def _listed(files: Sequence[Source], stopping: Event) -> tuple[dict[str, Source], bool]:
    """Lists the folder that holds these files. Says too if the rest count as gone, unasked."""
    uris, found = {file.uri for file in files}, dict[str, Source]()
    folder = posixpath.dirname(os.path.commonprefix(list(uris)))  # noqa: RUF071
    try:
        for count, file in enumerate(FileListing(folder)):
            if count > LISTED_PER_FILE * len(uris) or stopping.is_set():
                return found, False
            if file.uri in uris:
                found[file.uri] = file
    except UsageError:  # there is no such folder
        return found, True
    except PagemillError:
        # A role may read files and not list them. If it cannot read one either, storage is away.
        if find(files[0]) == "unreachable":
            raise
        return found, False
    return found, len(uris) - len(found) > FILES_AT_ONCE
