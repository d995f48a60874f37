"""Decides which listed files a run must read, by comparing the listing with OUT."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from posixpath import basename
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace
from pyarrow.dataset import dataset

from pagemill.config import Config
from pagemill.formats.registry import REGISTRY_VERSION
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.listing import STORAGE_THREADS
from pagemill.sources.selection import Selection
from pagemill.sources.source import Source, SourceList
from pagemill.store.checkpoint import IgnoredCache, RedoCheckpoint
from pagemill.store.child_documents import IS_CHILD, IS_OF_OTHER_VERSION, with_root_columns
from pagemill.store.fingerprints import FINGERPRINTS, has_stale_blocks, is_stale, predates_formats
from pagemill.store.id_changes import IdChanges, IdCollisions
from pagemill.store.reader import Row
from pagemill.store.rows import SOURCE_COLUMNS, FailedVersion, is_same_file, source_of
from pagemill.store.stored_files import (
    at_or_under,
    redo_filter,
    replaced_manifest,
    unchanged_files,
    with_given_ids,
)
from pagemill.store.tables import Store

FILES_AT_ONCE = 10_000
PAGE_SECONDS = 1.0  # after which fewer are compared, so that reading need not wait for them
_COLUMNS = (
    *SOURCE_COLUMNS,
    "content_sha256",
    "status",
    "retryable",
    "error_code",
    "page_count",
    "run_id",
    *FINGERPRINTS,
)


class ChangeSet(Selection):
    """A selection that leaves out the documents which OUT holds as they are."""

    def __init__(
        self,
        url: str,
        store: Store,
        config: Config,
        only: Collection[str] | None = None,
        is_ready: Callable[[Source], bool] | None = None,
    ) -> None:
        """`only` are the URIs to which the listing is confined."""
        super().__init__(config.limit)
        self._only, self._is_ready = only, is_ready
        self.held = SourceList()  # the files in `to_read` whose stored rows must be updated first
        self._ready: list[Source] = []  # the others, of one page
        self.new_metadata: dict[str, Source] = {}  # by id
        self.touched = SourceList()  # files with the stored bytes and a new time
        self.collisions: list[str] = []  # a message for each file that is left out
        self.have_good_version: set[str] = set()  # ids in `to_read` that have stored text
        self.were_ok: set[str] = set()  # ids among them that are `ok`, with a changed file
        self.skipped = 0
        self.is_cut_by_limit = False  # the limit left a stored document for a later run
        self.stale = 0  # among the skipped
        self.ignored_cache = IgnoredCache(store, url)
        self.redo = RedoCheckpoint(store, url, config)
        self._config, self._url, self._replaced = config, url, replaced_manifest(config)
        self._refused: set[str] = set()
        self._id_collisions = IdCollisions(config.limits, self._replaced)
        self._unchanged: set[str] = set()  # ids in `to_read` whose files have not changed
        self._retries: list[tuple[Source, Row]] = []
        stored = store.current_documents(_COLUMNS)
        self._manifests = set(stored["manifest"].unique().to_pylist())
        again = (
            pc.field("retryable") | predates_formats() | redo_filter(config, self.redo.after_batch)
        )
        flags = {
            "stale": is_stale(config),
            "again": again,
            "stale_blocks": has_stale_blocks(config),
        }
        columns = {name: pc.field(name) for name in stored.column_names}
        stored = dataset(stored).to_table(columns=columns | flags)
        # Files are compared with their own rows. A child only asks for its root to be read.
        self._children = with_root_columns(stored, ["content_sha256"])
        self.stored = self._with_needs_of_children(stored.filter(~IS_CHILD))
        self._skipped_roots: list[str] = []
        self.id_changes = IdChanges(self.stored, list(filter(None, (url, self._replaced))))

    def compare(self, files: Iterable[Source]) -> Iterator[list[Source]]:
        """Yields the files that may be read at once, as the listing goes on."""
        stored, folders = self.stored, set(self._only or ())
        listed = pa.repeat(False, stored.num_rows)
        for page in _pages(files):
            page = with_given_ids(page, stored)
            ids = {file: file.doc_id for file in page}
            found = pc.is_in(stored["doc_id"], pa.array(ids.values()))
            listed = pc.or_(listed, found)
            rows = {row["doc_id"]: row for row in stored.filter(found).to_pylist()}
            folders.difference_update(file.uri for file in page)
            self._ready = []
            self._classify(self._without_waiting(ids, rows), rows)
            self._protect_children(self._ready)
            yield self._ready
        for file, row in sorted(self._retries, key=lambda retry: retry[1]["batch_id"]):
            self._schedule(file, row, hold=True)
        self._protect_children(self.held)
        self._unseen = self.unlisted = stored.filter(pc.invert(listed))
        if self._only is not None:
            self.unlisted = at_or_under(self.unlisted, folders)
        self._failed = stored.filter(listed).filter(pc.field("status") == "failed")
        if self._config.manifest and self._replaced not in (None, self._url):
            # This manifest inherits the replaced one's other documents, to count and prune them.
            for row in self.unlisted.filter(pc.field("manifest") == self._replaced).to_pylist():
                self.new_metadata[row["doc_id"]] = replace(source_of(row), manifest=self._url)
        self.known = stored.num_rows - self.unlisted.num_rows  # in OUT, and not known to be gone
        skipped = self._children_of(self._skipped_roots)  # with their roots
        self.listed += skipped.num_rows
        self.skipped += skipped.num_rows
        self.stale += skipped.filter(pc.field("stale")).num_rows

    def compare_all(self, files: Iterable[Source]) -> Self:
        for _ in self.compare(files):
            pass
        return self

    def new_content(self) -> Iterator[Source]:
        """Yields the files in `to_read` that are new or changed."""
        return self.new_among(self.to_read)

    def new_among(self, sources: Iterable[Source]) -> Iterator[Source]:
        return (source for source in sources if source.doc_id not in self._unchanged)

    def absent(self, missing: set[str]) -> pa.Table:
        """Returns the rows of the documents that are not listed, or are listed but `missing`."""
        return pa.concat_tables([self._unseen, self._rows_of(missing)])

    def stored_text_of(self, missing: set[str]) -> list[Source]:
        rows = self._rows_of(missing).filter(pc.field("status") != "failed").to_pylist()
        return list(map(source_of, rows))

    def _rows_of(self, missing: set[str]) -> pa.Table:
        ids = pa.array(missing - self._refused, pa.string())
        return self.stored.filter(pc.field("doc_id").isin(ids))

    def dropped(
        self, has_dropped: Callable[[str, str | None], bool], missing: set[str]
    ) -> list[Source]:
        """Returns the stored documents that have left SOURCE, except any that get a new id."""
        sources = [source_of(r) for rows in self.unlisted.to_batches() for r in rows.to_pylist()]
        uris, settled = {source.uri for source in sources}, self.have_good_version | missing
        coming = {new.uri for new in self.to_read if new.uri in uris and new.doc_id not in settled}
        if self._config.manifest:
            is_there = ~pc.field("doc_id").isin(pa.array(missing, pa.string()))
            coming.update(self._failed.filter(is_there)["source_uri"].to_pylist())
        sources = [
            replace(source, manifest=self._url) if source.doc_id in self.new_metadata else source
            for source in sources
            if source.uri not in coming
        ]
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            verdicts = pool.map(lambda source: has_dropped(source.uri, source.manifest), sources)
            return [source for source, gone in zip(sources, verdicts, strict=True) if gone]

    def child_uris(self, roots: Iterable[Source]) -> list[str]:
        """Returns the URIs of the stored children of these files, at any depth."""
        return list(self._children_of({root.doc_id for root in roots})["source_uri"].to_pylist())

    def _children_of(self, ids: Collection[str]) -> pa.Table:
        return self._children.filter(pc.field("root_id").isin(pa.array(ids, pa.string())))

    def _with_needs_of_children(self, roots: pa.Table) -> pa.Table:
        is_redone = pc.field("out_of_date").is_valid() & (self._config.redo == "failed")
        in_need = self._children.filter(pc.field("again") | IS_OF_OTHER_VERSION | is_redone)
        is_faulty = (pc.field("status") != "ok") | pc.field("out_of_date").is_valid()
        is_needed, has_children, has_faulty = (
            pc.is_in(roots["doc_id"], rows["root_id"].combine_chunks())
            for rows in (in_need, self._children, in_need.filter(is_faulty))
        )
        again = pc.or_kleene(roots["again"], is_needed)
        roots = roots.drop_columns("again").append_column("again", again)
        roots = roots.append_column("has_children", has_children)
        return roots.append_column("has_child_to_retry", has_faulty)

    def _protect_children(self, roots: Iterable[Source]) -> None:
        """Children keep their last good text as files do."""
        if not self._children.num_rows:
            return
        if ids := self.have_good_version.intersection(root.doc_id for root in roots):
            rows = self._children_of(ids - self._other_files(ids)).select(["doc_id", "status"])
            statuses = {row["doc_id"]: row["status"] for row in rows.to_pylist()}
            self.have_good_version.update(id for id in statuses if statuses[id] != "failed")
            self.were_ok.update(id for id in statuses if statuses[id] == "ok")

    def _other_files(self, ids: set[str]) -> set[str]:
        """Ids that a manifest has given to other bytes. Their children must not keep old text."""
        reassigned = self.id_changes.reassigned
        rows = (
            self._children_of(ids & reassigned.keys())
            .select(["root_id", "root_sha256"])
            .to_pylist()
        )
        stored = {row["root_id"]: row["root_sha256"] for row in rows}
        hashes = content_hashes([reassigned[root] for root in stored], self._config.limits)
        return {root for root in stored if hashes.get(reassigned[root]) != stored[root]}

    def _without_waiting(self, ids: dict[Source, str], rows: dict[str, Row]) -> dict[Source, str]:
        """A file that is being written waits. Its metadata, which may be a permission, does not."""
        waiting = {file for file in ids if self._is_ready and not self._is_ready(file)}
        for file in waiting:
            row = rows.get(ids[file])
            is_own = row and (file.uri, file.manifest) == (row["source_uri"], row["manifest"])
            if row and is_own and file.manifest and file.metadata != row["metadata"]:
                self.new_metadata[row["doc_id"]] = replace(source_of(row), metadata=file.metadata)
        waiting -= self._as_stored_elsewhere([file for file in waiting if ids[file] not in rows])
        return {file: id for file, id in ids.items() if file not in waiting}

    def _as_stored_elsewhere(self, files: list[Source]) -> set[Source]:
        """As a file is whose folder was renamed while a program held it open."""
        if not files:
            return set()
        is_alike = pc.field("source_version").isin([file.version for file in files])
        rows = self.stored.filter(is_alike & (pc.field("status") != "failed")).to_pylist()
        keys = {(basename(own.uri), own.size, own.version) for own in map(source_of, rows)}
        return {file for file in files if (basename(file.uri), file.size, file.version) in keys}

    def _classify(self, ids: dict[Source, str], rows: dict[str, Row]) -> None:
        keys = {
            f: f"{id} {f.size} {f.version} {f.ctime} {REGISTRY_VERSION}" for f, id in ids.items()
        }
        known = {file for file, id in ids.items() if id in rows or file.uri == self._url}
        others = {file for file, key in keys.items() if key in self.ignored_cache.before}
        # A manifest names files and who may read them, which is not for every searcher to see.
        manifests = {file for file in ids if file.uri in self._manifests}
        documents = self.documents_among(list(ids), known, others | manifests)
        self.ignored_cache.now.update(keys[file] for file in ids.keys() - documents - manifests)
        stored = {file: rows[ids[file]] for file in documents if ids[file] in rows}
        refused = self._id_collisions.find(stored)
        self.collisions += refused.values()
        self._refused.update(ids[file] for file in refused)
        self.listed -= len(refused)
        self.id_changes.add_listed(documents)
        same = unchanged_files({f: r for f, r in stored.items() if f not in refused}, self._config)
        for file in documents:
            if file not in stored:
                self._schedule(file, None)
            elif file not in refused:
                self._classify_stored(file, stored[file], is_same=file in same)

    def _classify_stored(self, file: Source, row: Row, *, is_same: bool) -> None:
        if not file.manifest:  # only a manifest may change a document's metadata
            file = replace(file, metadata=row["metadata"], manifest=row["manifest"])
        elif file.uri != row["source_uri"] and row["status"] != "failed":
            self.id_changes.reassigned[row["doc_id"]] = file
        elif (file.metadata, file.manifest) != (row["metadata"], row["manifest"]):
            self.new_metadata[row["doc_id"]] = file  # even if it is read again, which may fail
        is_touched = is_same and bool(row["out_of_date"] or not is_same_file(file, row))
        if is_touched:
            self.touched.append(file)
        elif not is_same and self._would_fail_again(file, row):
            # The stored version stands in for it, and can be chunked or embedded again.
            labels = self.new_metadata.get(row["doc_id"], source_of(row))
            file = replace(source_of(row), metadata=labels.metadata, manifest=labels.manifest)
            is_same = True
        if is_same and not row["again"]:
            self.skipped += 1
            self.stale += row["stale"]
            self._skipped_roots += [row["doc_id"]] if row["has_children"] else []
            return
        if is_same and row["status"] != "failed":
            self._unchanged.add(row["doc_id"])
        is_faulty = row["status"] != "ok" or row["has_child_to_retry"]
        is_retry = (is_same and is_faulty) or (row["out_of_date"] and not is_same)
        if is_retry and self._config.limit:
            self._retries.append((file, row))  # last, or they could fill every run's limit
        else:
            is_relabelled = (file.metadata, file.manifest) != (row["metadata"], row["manifest"])
            self._schedule(
                file, row, hold=is_touched or is_relabelled or file.uri != row["source_uri"]
            )

    def _would_fail_again(self, file: Source, row: Row) -> bool:
        redo, note = self._config.redo, row["out_of_date"]
        is_redone = redo in ("all", "failed", row["status"]) or (
            redo == "stale" and row["stale_blocks"]
        )
        return bool(note) and not is_redone and FailedVersion.decoded(note).would_fail_again(file)

    def _schedule(self, file: Source, row: Row | None, *, hold: bool = False) -> None:
        if self.take(file):
            (self.held if hold else self._ready).append(file)
            if row and row["status"] != "failed":
                self.have_good_version.add(row["doc_id"])
            if row and row["status"] == "ok" and row["doc_id"] not in self._unchanged:
                self.were_ok.add(row["doc_id"])
        elif row:
            self.is_cut_by_limit = True


def _pages(files: Iterable[Source]) -> Iterator[list[Source]]:
    """Small pages first, so that reading starts at once. Each costs a pass over `documents`."""
    page, size, since = list[Source](), 16, time.monotonic()
    for file in files:
        page.append(file)
        if len(page) == size or time.monotonic() - since > PAGE_SECONDS:
            yield page
            page, size, since = [], min(2 * size, FILES_AT_ONCE), time.monotonic()
    if page:
        yield page
