"""Finds the stored documents whose files have moved: the same bytes, new here and gone there."""

import hashlib
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import Limits
from pagemill.sources.hashing import content_hashes
from pagemill.sources.listing import LOOKS_AT_ONCE, has_vanished
from pagemill.sources.source import Source
from pagemill.sources.storage import storage_errors, with_retries, write_whole
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import CACHE, Store


class Moves:
    """A new file's id is noted in OUT until its move is settled, since the run may be stopped
    after storing it, and the next would not take it for new."""

    def __init__(self, store: Store, source_url: str, absent: pa.Table) -> None:
        """`absent` has the rows of `documents` whose files this run's listing did not find."""
        self._store, self._absent = store, absent.filter(pc.field("content_sha256").is_valid())
        name = hashlib.sha256(source_url.encode()).hexdigest()
        self._path = f"{store.path}/{CACHE}/arrivals-{name}"
        self._arrivals: list[Source] = []
        self._noted: set[str] = set()
        with storage_errors(f"read {store.name}"), suppress(FileNotFoundError):
            self._noted = set(
                with_retries(store.fs, lambda: store.fs.cat_file(self._path)).decode().split()
            )

    def consider(self, new: Iterable[Source]) -> None:
        sizes = set(pc.unique(self._absent["source_size"]).to_pylist())
        self._arrivals = [source for source in new if source.size in sizes] if sizes else []

    def note(self) -> None:
        if self._arrivals:
            self._noted.update(source.doc_id for source in self._arrivals)
            with storage_errors(f"write to {self._store.name}"):
                write_whole(self._store.fs, self._path, "\n".join(self._noted).encode())

    def forget(self) -> None:
        if self._noted:
            with storage_errors(f"write to {self._store.name}"), suppress(FileNotFoundError):
                with_retries(self._store.fs, lambda: self._store.fs.rm_file(self._path))

    def settled(self, dropped: Collection[Source]) -> dict[Source, str]:
        """Each old document, and the URI under which OUT now holds its bytes."""
        if not self._noted:
            return {}
        rows = self._store.current_documents([*SOURCE_COLUMNS, "status", "content_sha256"])
        holds_text = (pc.field("status") != "failed") & pc.field("out_of_date").is_null()
        rows = rows.filter(holds_text & pc.field("doc_id").isin(self._noted))
        rows = rows.filter(~pc.field("doc_id").isin(self._absent["doc_id"].combine_chunks()))
        columns = rows["content_sha256"].to_pylist(), rows["source_uri"].to_pylist()
        return self._matched(dict(zip(*columns, strict=True)), dropped)

    def foreseen(self, dropped: Collection[Source], limits: Limits) -> dict[Source, str]:
        """For a dry run, which has stored none of the new files."""
        hashes = content_hashes(self._arrivals, limits)
        found = self._matched({own: source.uri for source, own in hashes.items()}, dropped)
        return found | self.settled(dropped)

    def _matched(self, uris: dict[str, str], dropped: Collection[Source]) -> dict[Source, str]:
        """One of another SOURCE is gone if its storage says so."""
        rows = self._absent.filter(pc.field("content_sha256").isin(pa.array(uris, pa.string())))
        twins = {source_of(row): uris[row["content_sha256"]] for row in rows.to_pylist()}
        known = {source.doc_id for source in dropped}
        with ThreadPoolExecutor(LOOKS_AT_ONCE) as pool:
            verdicts = pool.map(lambda old: old.doc_id in known or has_vanished(old.address), twins)
            gone = [old for old, is_gone in zip(twins, verdicts, strict=True) if is_gone]
        return {old: twins[old] for old in gone if old.uri != twins[old]}
