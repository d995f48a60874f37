"""What becomes of stored text when a manifest changes which file has which `id`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.listing import STORAGE_THREADS, has_vanished
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source, address_of, printable
from pagemill.sources.storage import locate
from pagemill.store.committer import BATCHES_PER_RUN
from pagemill.store.reader import Row
from pagemill.store.rows import source_of


class IdChanges:
    """Both kinds are settled after the reading, which mostly leaves nothing to do."""

    def __init__(self, stored: pa.Table, names: Collection[str]) -> None:
        """`names` are the manifest's own, and that of the one which it replaces."""
        self._stored, self._names = stored, names
        self._has_listed_file = pa.repeat(False, stored.num_rows)
        self.reassigned: dict[str, Source] = {}  # by id: listed with another file than is stored

    def saw(self, files: Sequence[Source]) -> None:
        uris = pa.array([file.uri for file in files if file.manifest], pa.string())
        if len(uris):
            found = pc.is_in(self._stored["source_uri"], uris)
            self._has_listed_file = pc.or_(self._has_listed_file, found)

    def unread(self, current: pa.Table) -> Iterator[tuple[Source, Row, bool]]:
        """The reassigned that still hold their old file's text, and whether that may stay.

        It may if the file has moved. It may not if it could be another document's, as when ids are
        row numbers and a row was added.
        """
        ours = pc.field("doc_id").isin(pa.array(self.reassigned, pa.string()))
        shifted = set(self._stored.filter(self._has_listed_file).filter(ours)["doc_id"].to_pylist())
        for row in current.filter(ours & (pc.field("status") != "failed")).to_pylist():
            file = self.reassigned[row["doc_id"]]
            if file.uri != row["source_uri"]:
                is_safe = file.metadata == row["metadata"] or (
                    not shifted and has_vanished(address_of(row["source_uri"]))
                )
                yield file, row, is_safe and row["doc_id"] not in shifted

    def successors(self, current: pa.Table, unlisted: pa.Table) -> Iterator[tuple[Source, Row]]:
        """Each `unlisted` document whose file has a new id, with the `current` row of that id."""
        own = pc.field("manifest").isin(pa.array(self._names, pa.string()))
        own &= ~pc.field("doc_id").isin(unlisted["doc_id"].combine_chunks())
        own &= pc.field("source_uri").isin(unlisted["source_uri"].combine_chunks())
        rows = current.filter(own).sort_by("batch_id").to_pylist()
        rows.sort(key=_has_failed, reverse=True)  # one with text comes last, and wins
        newest = {row["source_uri"]: row for row in rows}
        uris = pa.array(newest, pa.string())
        for row in unlisted.filter(pc.field("source_uri").isin(uris)).to_pylist():
            old, new = source_of(row), newest[row["source_uri"]]
            # Rows that a manifest had side by side for one file are two documents.
            is_earlier = _epoch(row) < _epoch(new) or _has_failed(new)
            is_unnamed = old.doc_id == replace(old, own_id=None).doc_id
            if is_unnamed or (old.manifest in self._names and is_earlier):
                yield old, new


def _has_failed(row: Row) -> bool:
    return bool(row["status"] == "failed")


def _epoch(row: Row) -> int:
    return int(row["batch_id"] // BATCHES_PER_RUN)


class Collisions:
    def __init__(self, config: Config) -> None:
        self._limits = config.limits
        self._replaced = replaced_manifest(config)
        self._listed_by = cache(_ids_in)

    def find(self, stored: Mapping[Source, Row]) -> dict[Source, str]:
        """Those that must not take the place of their stored row, each with the cause."""
        doubtful = [file for file, row in stored.items() if self._is_doubtful(file, row)]
        alike = [file for file in doubtful if file.size == stored[file]["source_size"]]
        hashes = content_hashes(alike, self._limits)
        same = [file for file, own in hashes.items() if own == stored[file]["content_sha256"]]
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            vanished = list(
                pool.map(has_vanished, (address_of(stored[f]["source_uri"]) for f in same))
            )
        moved = {
            file
            for file, is_gone in zip(same, vanished, strict=True)
            if is_gone or not self._would_lose(file, stored[file])
        }
        return {file: _cause(file, stored[file]) for file in doubtful if file not in moved}

    def _is_doubtful(self, file: Source, row: Row) -> bool:
        anothers = row["manifest"] not in (None, file.manifest, self._replaced)
        has_text = row["status"] != "failed"
        return bool(file.manifest) and anothers and has_text and file.uri != row["source_uri"]

    def _would_lose(self, copy: Source, row: Row) -> bool:
        """Whether the other manifest still wants the same bytes under other metadata."""
        if copy.metadata == row["metadata"]:
            return False
        ids = self._listed_by(row["manifest"])
        return ids is None or copy.doc_id in ids


def replaced_manifest(config: Config) -> str | None:
    if not config.replaces:
        return None
    fs, path = locate(config.replaces)
    return printable(fs.unstrip_protocol(path))


def _ids_in(manifest: str) -> set[str] | None:
    """None if it is there but cannot be read."""
    try:
        return Manifest(manifest).given_ids()
    except PagemillError:
        return set() if has_vanished(address_of(manifest)) else None


def _cause(file: Source, row: Row) -> str:
    return (
        f"{file.uri} is left out: {file.manifest} gives it the `id` that {row['manifest']} gave to "
        f"{row['source_uri']}. Give it another id; or, if this manifest takes the place of that "
        f"one, add --set replaces={row['manifest']}"
    )
