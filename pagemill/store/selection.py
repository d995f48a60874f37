"""Which listed files a run must read, decided from the listing and OUT alone."""

import hashlib
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import Config
from pagemill.sources.listing import Source, sort_out
from pagemill.sources.storage import storage_errors, write_whole
from pagemill.store.state import is_stale
from pagemill.store.tables import CACHE, Store

_COLUMNS = (
    "source_size",
    "source_version",
    "status",
    "retryable",
    "reading_fingerprint",
    "chunking_fingerprint",
)


class Selection(NamedTuple):
    to_read: list[Source]
    listed: int
    skipped: int
    stale: int  # among the skipped
    ignored: list[Source]
    have_good_version: set[str]  # the ids, among `to_read`, that OUT holds a readable version of


def select(files: list[Source], source_url: str, store: Store, config: Config) -> Selection:
    stored = store.current_documents(_COLUMNS)
    known = _stamps(stored)
    done = _stamps(stored.filter(~(pc.field("retryable") | _asked_again(config))))
    stale = _stamps(stored.filter(is_stale(config)))
    stamps = {file: _stamp(file.doc_id, file.size, file.version) for file in files}

    memo = _IgnoredMemo(store, source_url)
    listing = sort_out(
        files,
        known_documents={file for file in files if stamps[file] in known},
        known_others={file for file in files if stamps[file] in memo.stamps},
    )
    memo.save({stamps[file] for file in listing.ignored})

    skipped = [file for file in listing.documents if stamps[file] in done]
    to_read = [file for file in listing.documents if stamps[file] not in done][: config.limit]
    good = set(stored.filter(pc.field("status") != "failed")["doc_id"].to_pylist())
    return Selection(
        to_read,
        listed=len(listing.documents),
        skipped=len(skipped),
        stale=sum(stamps[file] in stale for file in skipped),
        ignored=listing.ignored,
        have_good_version=good.intersection(file.doc_id for file in to_read),
    )


def _asked_again(config: Config) -> pc.Expression:
    if config.redo == "stale":
        return is_stale(config)
    if config.redo in ("failed", "partial"):
        return pc.field("status") == config.redo
    return pc.scalar(config.redo == "all")


def _stamp(doc_id: str, size: int, version: str) -> str:
    return f"{doc_id} {size} {version}"


def _stamps(documents: pa.Table) -> set[str]:
    columns = (documents[name].to_pylist() for name in ("doc_id", "source_size", "source_version"))
    return set(map(_stamp, *columns))


class _IgnoredMemo:
    """Spares the next run a look into each file that is no document. Safe to delete."""

    def __init__(self, store: Store, source_url: str) -> None:
        self._store = store
        self._path = (
            f"{store.path}/{CACHE}/ignored-{hashlib.sha256(source_url.encode()).hexdigest()}"
        )
        self.stamps: set[str] = set()
        with storage_errors(f"read {store.name}"), suppress(FileNotFoundError):
            self.stamps = set(store.fs.cat_file(self._path).decode().splitlines())

    def save(self, stamps: set[str]) -> None:
        if stamps != self.stamps:
            with storage_errors(f"write to {self._store.name}"):
                write_whole(self._store.fs, self._path, "\n".join(sorted(stamps)).encode())
