"""`ingest`: list, skip what is done, stream the rest through the dataset, commit."""

import logging
from contextlib import nullcontext
from typing import Any

from msgspec.structs import replace

from pagemill.commands.dry_run import estimate
from pagemill.commands.run import IngestRun
from pagemill.config import Config, Settings, StrPath, build_config, given_settings
from pagemill.errors import UsageError
from pagemill.exports.folder import not_exported
from pagemill.inference.registry import checked_model
from pagemill.retrieval.databases.registry import check_target
from pagemill.retrieval.sync import sync_all
from pagemill.runners.ray_cluster.connection import will_start_cluster
from pagemill.runners.ray_cluster.environment import private_environment
from pagemill.sources.listing import FileListing
from pagemill.sources.manifest import Manifest
from pagemill.sources.selection import open_source
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.report import Observer, Report, RunStats, raise_problems
from pagemill.store.change_detection import ChangeSet
from pagemill.store.child_documents import inherit_metadata, prune_children
from pagemill.store.removals import RemovalPlan
from pagemill.store.tables import OWN_NAMES, Store
from pagemill.store.updates import update_file_times, update_metadata

log = logging.getLogger(__name__)


def ingest(
    source: StrPath, out: StrPath, *, config: StrPath | None = None, **settings: Any
) -> Report:
    """Reads what is new or changed under `source` into the tables at `out`."""
    report = run_ingest(source, out, given_settings(config, settings, "ingest"), None)
    raise_problems(report)
    return report


def run_ingest(
    source: StrPath, out: StrPath, settings: Settings, observer: Observer | None
) -> Report:
    asked = build_config(settings)  # a typing mistake should not wait for storage
    if asked.prune and asked.limit:
        raise UsageError("--prune needs a whole run, so it cannot go with --limit")
    if asked.index:
        check_target(asked.index)
    stats = RunStats(observer)
    with private_environment() if will_start_cluster() else nullcontext():
        store = Store(out)
        config = build_config(store.stored_settings, settings)
        checked_model(config)
        own = [f"{store.url}/{name}" for name in OWN_NAMES]
        files = open_source(source, config, exclude=own)
        if config.dry_run:
            selection, removals = _select(files, store, config, stats)
            removals.preview()
            guess = estimate(selection, store, config, pruned=len(stats.removed))
            return replace(stats.report(config.max_failure_rate), estimate=guess, pruned=0)
        if will_start_cluster() and config.model != store.stored_settings.get("model"):
            checked_model(config, here=True)  # even with nothing to read: OUT would remember it
        # Before OUT is looked at, so that no older run adds to it afterwards.
        run = IngestRun(store, config, stats)
        with run.recorded(files.url):
            _update(run, files, store, config, stats)
        stats.indexed, left_behind = sync_all(store, config.index)
        stats.problems += left_behind
        return run.report()


def _update(
    run: IngestRun, files: FileListing | Manifest, store: Store, config: Config, stats: RunStats
) -> None:
    selection, removals = _select(files, store, config, stats)
    if selection.to_read and will_start_cluster():
        checked_model(config, here=True)  # a missing GPU need not wait for Ray to start
    selection.ignored_cache.save()
    removals.moves.save()
    stats.begin(len(selection.to_read))
    update_file_times(selection.touched, run.committer)
    if selection.new_metadata:
        selection.redo.clear()  # or the new batches would pass for documents read again
        update_metadata(selection.new_metadata, store, run.committer)
    stats.relabelled = len(selection.new_metadata) + inherit_metadata(store, run.committer, config)
    if stats.relabelled and selection.to_read:
        # A withdrawn permission must not wait for hours of reading.
        sync_all(store, None)  # what fails is tried again, and told, at the end
    selection.redo.begin()
    if selection.to_read:
        run.process(selection.to_read, selection.have_good_version, selection.were_ok)
    removals.apply(run.committer)
    left = prune_children(store, run.committer, config, run.stored_ids)
    stats.removed = sorted([*stats.removed, *(child.uri for child in left)])
    stats.relabelled += inherit_metadata(store, run.committer, config)
    if config.redo == "stale" and not config.limit:
        run.rechunk(removals.absent_ids())
    if selection.to_read or selection.new_metadata:
        run.committer.sweep()
    run.committer.compact()
    if not selection.is_cut_by_limit:
        selection.redo.clear()
    stats.out_of_date = store.read("documents", ["doc_id"], "out_of_date IS NOT NULL").num_rows


def _select(
    files: FileListing | Manifest, store: Store, config: Config, stats: RunStats
) -> tuple[ChangeSet, RemovalPlan]:
    images = ImageFolder(store.url)
    listed = (file for file in not_exported(files, store.real_url) if not images.holds(file))
    selection = ChangeSet(listed, files.url, store, config)
    stats.listed, stats.skipped = selection.listed, selection.skipped
    stats.stale, stats.ignored = selection.stale, selection.ignored
    for collision in selection.collisions[1:]:
        log.warning("%s", collision)
    stats.problems += selection.collisions[:1]
    if config.manifest:
        stats.problems += files.errors[:1]
    return selection, RemovalPlan(files, selection, store, config, stats)
