"""What becomes of stored text when a manifest changes which file has which `id`."""

from collections.abc import Collection, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.sources.listing import has_vanished
from pagemill.sources.source import Source, address_of
from pagemill.store.committer import BATCHES_PER_RUN
from pagemill.store.loading import Row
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
