"""One pass of `ingest`: list and read at the same time, then remove what is gone."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait

from msgspec.structs import replace

from pagemill.commands.run import IngestRun
from pagemill.config import Config
from pagemill.exports.folder import not_exported
from pagemill.inference.registry import checked_model
from pagemill.retrieval.sync import IndexFollower
from pagemill.runners.feed import Feed
from pagemill.sources.listing import FileListing
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source
from pagemill.sources.storage import in_background
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.report import Activity, Report, RunStats
from pagemill.store.change_detection import ChangeSet
from pagemill.store.child_documents import inherit_metadata, prune_children
from pagemill.store.copies import Copies
from pagemill.store.removals import MoveDetector, RemovalPlan
from pagemill.store.tables import Store
from pagemill.store.updates import update_file_times, update_metadata

log = logging.getLogger(__name__)


class Update:
    def __init__(
        self,
        files: FileListing | Manifest,
        store: Store,
        config: Config,
        stats: RunStats,
        is_ready: Callable[[Source], bool] | None = None,
    ) -> None:
        self._files, self._store, self._config, self._stats = files, store, config, stats
        self._is_ready = is_ready
        self._feed, self._copies, self._stopped = Feed(), Copies(), threading.Event()

    def preview(self) -> Report:
        """`--dry-run`."""
        from pagemill.commands.dry_run import estimate  # late: it imports NumPy

        store, config, stats = self._store, self._config, self._stats
        changes = self._changes()
        changes.compare_all(self._listed())
        self._count(changes)
        RemovalPlan(self._files, changes, store, config, stats).preview()
        guess = estimate(changes, store, config, pruned=len(stats.removed))
        return replace(stats.report(config.max_failure_rate), estimate=guess, pruned=0)

    def apply(self, run: IngestRun, indexes: IndexFollower, *, is_all_here: bool) -> Report:
        run.committer.on_commit = indexes.wake
        with run.recorded(self._files.url):
            changes = self._changes()
            self._stats.relabelled += inherit_metadata(self._store, run.committer, self._config)
            changes.redo.begin()
            self._read(run, changes, is_all_here=is_all_here)
            self._finish(run, changes)
        self._stats.active(Activity("indexing"))
        if self._config.watch:  # it optimizes the indexes when it is idle
            self._stats.problems += indexes.sync()
        else:
            self._stats.indexed, problems = indexes.finish()
            self._stats.problems += problems
        return run.report()

    def _changes(self) -> ChangeSet:
        files = self._files
        return ChangeSet(files.url, self._store, self._config, files.only, self._is_ready)

    def _listed(self) -> Iterator[Source]:
        images = ImageFolder(self._store.url)
        files = not_exported(self._files, self._store.real_url)
        return (file for file in files if not images.holds(file))

    def _read(self, run: IngestRun, changes: ChangeSet, *, is_all_here: bool) -> None:
        """If the listing fails, what it gave is still read, and then its error is raised."""

        def between() -> None:
            if listing.done() and not self._feed.is_closed:
                if not listing.exception():
                    self._after_listing(run, changes)
                self._feed.close()
                self._stats.begin(len(changes.to_read))

        listing = in_background(lambda: self._list(changes))
        try:
            while not (self._feed.waiting or self._feed.is_closed):
                wait([listing], 0.02)
                between()
            if self._feed.waiting and is_all_here:
                checked_model(self._config, here=True)
            if self._feed.waiting:
                run.process(self._feed, changes.have_good_version, changes.were_ok, between=between)
        finally:
            self._stopped.set()
        listing.result()
        if self._copies.held:  # now that OUT has their text
            run.process(Feed.of(self._copies.held), changes.have_good_version, changes.were_ok)

    def _list(self, changes: ChangeSet) -> None:
        moves = MoveDetector(self._store, self._files.url, changes.stored)
        self._stats.listing(0, 0)
        for page in changes.compare(self._listed()):
            if self._stopped.is_set():
                return
            moves.add_new_files(changes.new_among(page))  # before any of them is stored
            moves.save()
            self._feed.add(page if self._config.redo == "all" else self._copies.originals(page))
            self._stats.listing(changes.listed, len(changes.to_read))
        moves.add_new_files(changes.new_among(changes.held))
        moves.save()

    def _after_listing(self, run: IngestRun, changes: ChangeSet) -> None:
        store, committer, stats = self._store, run.committer, self._stats
        self._count(changes)
        if self._files.only is None:
            changes.ignored_cache.save()
        update_file_times(changes.touched, committer)
        if changes.new_metadata:
            changes.redo.clear()  # or the new batches would pass for documents read again
            update_metadata(changes.new_metadata, store, committer)
            stats.relabelled += len(changes.new_metadata)
            stats.relabelled += inherit_metadata(store, committer, self._config)
            changes.redo.begin()
        self._feed.add(changes.held)

    def _count(self, changes: ChangeSet) -> None:
        stats = self._stats
        stats.listed += changes.listed
        stats.ignored += changes.ignored
        stats.skipped, stats.stale = changes.skipped, changes.stale
        for collision in changes.collisions[1:]:
            log.warning("%s", collision)
        stats.problems += changes.collisions[:1]
        if self._config.manifest:
            stats.problems += self._files.errors[:1]

    def _finish(self, run: IngestRun, changes: ChangeSet) -> None:
        store, committer, config, stats = self._store, run.committer, self._config, self._stats
        removals = RemovalPlan(self._files, changes, store, config, stats)
        removals.apply(committer)
        left = prune_children(store, committer, config, run.stored_ids)
        stats.removed = sorted([*stats.removed, *(child.uri for child in left)])
        stats.relabelled += inherit_metadata(store, committer, config)
        if config.redo == "stale" and not config.limit:
            run.rechunk(removals.absent_ids())
        if changes.to_read or changes.new_metadata:
            committer.sweep()
        committer.compact()
        if not changes.is_cut_by_limit:
            changes.redo.clear()
        stats.out_of_date = store.read("documents", ["doc_id"], "out_of_date IS NOT NULL").num_rows
