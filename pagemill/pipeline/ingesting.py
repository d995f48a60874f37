"""`ingest`: list, skip what is done, stream the rest through the dataset, commit."""

from contextlib import nullcontext
from typing import Any

from msgspec.structs import replace

from pagemill.config import Config, Settings, StrPath, build_config, given_settings
from pagemill.errors import PagemillError, UsageError
from pagemill.indexes.syncing import sync_index
from pagemill.indexes.targets import check_target
from pagemill.local.estimating import estimate
from pagemill.models import checked_model
from pagemill.pipeline.cluster import will_start_cluster
from pagemill.pipeline.environment import private_environment
from pagemill.pipeline.running import Run
from pagemill.sources.listing import Files
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source
from pagemill.steps.images import ImageFolder
from pagemill.steps.report import Report, Tally, Watcher, raise_problems
from pagemill.store.amending import prune, relabel
from pagemill.store.selection import Selection
from pagemill.store.tables import OWN_NAMES, Store


def ingest(
    source: StrPath, out: StrPath, *, config: StrPath | None = None, **settings: Any
) -> Report:
    """Reads what is new or changed under `source` into the tables at `out`."""
    report = run_ingest(source, out, given_settings(config, settings), None)
    raise_problems(report)
    return report


def run_ingest(
    source: StrPath, out: StrPath, settings: Settings, watcher: Watcher | None
) -> Report:
    asked = build_config(settings)  # a typing mistake should not wait for storage
    if asked.prune and asked.limit:
        raise UsageError("--prune needs a whole run, so it cannot go with --limit")
    if asked.index:
        check_target(asked.index)
    tally = Tally(watcher)
    with private_environment() if will_start_cluster() else nullcontext():
        store = Store(out)
        config = build_config(store.remembered_settings, settings)
        checked_model(config)
        own = [f"{store.url}/{name}" for name in OWN_NAMES]
        files = Manifest(source) if config.manifest else Files(source, exclude=own)
        if config.dry_run:
            selection, gone = _select(files, store, config, tally)
            guess = estimate(selection, store, config, pruned=len(gone))
            return replace(tally.report(config.max_failure_rate), estimate=guess)
        # Before OUT is looked at, so that no older run adds to it afterwards.
        run = Run(store, config, tally)
        with run.recorded(files.url):
            selection, gone = _select(files, store, config, tally)
            if selection.to_read and will_start_cluster():
                checked_model(config, here=True)  # a missing GPU need not wait for Ray to start
            selection.memo.save()
            tally.begin(len(selection.to_read))
            if selection.to_relabel:
                selection.redo.forget()  # or the new batches would pass for documents read again
                relabel(selection.to_relabel, store, run.committer)
                tally.relabelled = len(selection.to_relabel)
            selection.redo.begin()
            if selection.to_read:
                run.process(selection.to_read, selection.have_good_version)
            if removed := {*gone, *selection.renamed()}:
                prune(removed, run.committer, config)
                tally.pruned = len(gone)
            elif selection.to_read or selection.to_relabel:
                run.committer.sweep()
            run.committer.compact()
            if not selection.leaves_stored:
                selection.redo.forget()
        if config.index:
            try:
                tally.indexed = sync_index(store.url, config.index).written
            except PagemillError as error:
                tally.problems.append(f"{error}; OUT is whole, and `pagemill index` catches up")
        return run.report()


def _select(
    files: Files | Manifest, store: Store, config: Config, tally: Tally
) -> tuple[Selection, list[Source]]:
    """And what is to be pruned."""
    images = ImageFolder(store.url)
    selection = Selection((f for f in files if not images.holds(f)), files.url, store, config)
    tally.listed, tally.skipped = selection.listed, selection.skipped
    tally.stale, tally.ignored = selection.stale, selection.ignored
    if config.manifest:
        tally.problems += files.faults[:1]
    return selection, _to_prune(files, selection, config, tally) if config.prune else []


def _to_prune(
    files: Files | Manifest, selection: Selection, config: Config, tally: Tally
) -> list[Source]:
    if causes := files.faults + files.doubts:
        tally.problems.append(f"nothing was pruned, since the listing failed: {causes[0]}")
        return []
    missing = files.missing
    dropped = selection.dropped(files.has_dropped, missing)
    gone = len(dropped) + len(missing & selection.have_good_version)
    stored = len(dropped) + selection.known
    if gone > config.max_prune_share * stored:
        tally.problems.append(
            f"nothing was pruned: {gone:,} of {stored:,} documents are gone from {files.url}; "
            "if that is right, add --set max_prune_share=1"
        )
        return []
    selection.have_good_version -= missing  # still listed, so they become failed documents
    return dropped
