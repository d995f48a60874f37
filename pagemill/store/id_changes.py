"""Handles stored text when manifests change which file has which `id`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.errors import PagemillError
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.listing import STORAGE_THREADS, has_vanished
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source, address_of
from pagemill.store.reader import Row
from pagemill.store.rows import source_of


class IdResolution(NamedTuple):
    new_metadata: dict[str, Source]  # by id
    withdrawn: dict[Source, str]  # files whose id holds another file's text, and that file's URI
    renamed: list[Source]  # documents whose text is now stored under a new id


class IdChanges:
    """Tracks the ids that now name another file, and the files that now have another id."""

    def __init__(self, stored: pa.Table, names: Collection[str]) -> None:
        """`names` are the URLs of the manifest and of the one that it replaces."""
        self._stored, self._names = stored, names
        self._has_listed_file = pa.repeat(False, stored.num_rows)
        self.reassigned: dict[str, Source] = {}  # by id: the file that it now names

    def add_listed(self, files: Sequence[Source]) -> None:
        uris = pa.array([file.uri for file in files if file.manifest], pa.string())
        if len(uris):
            found = pc.is_in(self._stored["source_uri"], uris)
            self._has_listed_file = pc.or_(self._has_listed_file, found)

    def resolve(self, current: pa.Table, unlisted: pa.Table) -> IdResolution:
        """Decides what is left to do once the run has read its files into `current`."""
        found = IdResolution({}, {}, [])
        for file, row, may_stay in self._unread(current):
            if not may_stay:
                found.withdrawn[file] = row["source_uri"]
            elif (file.metadata, file.manifest) != (row["metadata"], row["manifest"]):
                found.new_metadata[file.doc_id] = file
        for old, new in self._successors(current, unlisted):
            if not _has_failed(new):
                found.renamed.append(old)
            elif old.metadata != new["metadata"]:  # its last good text, under the newest metadata
                found.new_metadata[old.doc_id] = source_of(new)
        return found

    def _unread(self, current: pa.Table) -> Iterator[tuple[Source, Row, bool]]:
        """Yields each reassigned id that still holds its old file's text, and whether that stays.

        The text stays if the file has moved. It goes if it could be another document's, as when ids
        are row numbers and a row was added.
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

    def _successors(self, current: pa.Table, unlisted: pa.Table) -> Iterator[tuple[Source, Row]]:
        """Yields each `unlisted` document whose file has a new id, with the row of that id."""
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
            is_earlier = row["batch_id"] < new["batch_id"] and row["run_id"] != new["run_id"]
            is_unnamed = old.doc_id == replace(old, own_id=None).doc_id
            if is_unnamed or (old.manifest in self._names and (is_earlier or _has_failed(new))):
                yield old, new


def _has_failed(row: Row) -> bool:
    return bool(row["status"] == "failed")


class IdCollisions:
    """Tells a document that moved to another manifest from a different one with the same `id`."""

    def __init__(self, limits: Limits, replaced_manifest: str | None) -> None:
        self._limits, self._replaced = limits, replaced_manifest
        self._listed_by = cache(_ids_in)

    def find(self, stored: Mapping[Source, Row]) -> dict[Source, str]:
        """Returns the files that must not replace their stored row, each with a message."""
        suspects = [file for file, row in stored.items() if self._may_collide(file, row)]
        same_size = [file for file in suspects if file.size == stored[file]["source_size"]]
        hashes = content_hashes(same_size, self._limits)
        same = [file for file, own in hashes.items() if own == stored[file]["content_sha256"]]
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            vanished = list(
                pool.map(has_vanished, (address_of(stored[f]["source_uri"]) for f in same))
            )
        moved = {
            file
            for file, is_gone in zip(same, vanished, strict=True)
            if is_gone or not self._is_still_wanted(file, stored[file])
        }
        return {
            file: _collision_message(file, stored[file]) for file in suspects if file not in moved
        }

    def _may_collide(self, file: Source, row: Row) -> bool:
        is_foreign = row["manifest"] not in (None, file.manifest, self._replaced)
        has_text = row["status"] != "failed"
        return bool(file.manifest) and is_foreign and has_text and file.uri != row["source_uri"]

    def _is_still_wanted(self, copy: Source, row: Row) -> bool:
        """Whether the other manifest still wants the same bytes under other metadata."""
        if copy.metadata == row["metadata"]:
            return False
        ids = self._listed_by(row["manifest"])
        return ids is None or copy.doc_id in ids


def _ids_in(manifest: str) -> set[str] | None:
    """Returns a manifest's ids, or None if it exists but cannot be read."""
    try:
        return Manifest(manifest).given_ids()
    except PagemillError:
        return set() if has_vanished(address_of(manifest)) else None


def _collision_message(file: Source, row: Row) -> str:
    return (
        f"{file.uri} is left out: {file.manifest} gives it the `id` that {row['manifest']} gave to "
        f"{row['source_uri']}. Give it another id; or, if this manifest takes the place of that "
        f"one, add --set replaces={row['manifest']}"
    )
