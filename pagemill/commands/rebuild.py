"""`rebuild`: chunks and embeds the blocks of one OUT into another, with no source and no OCR."""

from contextlib import ExitStack

import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.commands.run import IngestRun
from pagemill.config import Settings, StrPath, build_config
from pagemill.errors import UsageError
from pagemill.formats.reader import IMAGES
from pagemill.retrieval.sync import IndexFollower
from pagemill.runners.choice import AutoRunner
from pagemill.runners.feed import Feed
from pagemill.runners.ray_cluster.environment import private_environment, will_start_cluster
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.report import Observer, Report, RunStats
from pagemill.store.indexes import copy_required_keys
from pagemill.store.rebuild_diff import rebuild_diff
from pagemill.store.tables import Store
from pagemill.store.updates import prune
from pagemill.store.vectors import stored_model


def run_rebuild(
    out: StrPath, new: StrPath, settings: Settings, observer: Observer | None
) -> Report:
    """A second call does only the documents that `new` does not yet have."""
    stats = RunStats(observer)
    with ExitStack() as resources:
        if will_start_cluster():
            resources.enter_context(private_environment())
        old, store = Store.existing(out), Store(new)
        if old.url == store.url:
            raise UsageError("--out must be a new place; `ingest --redo stale` works in place")
        inherited = dict(old.stored_settings)
        if "embed_model" in settings or store.exists:  # the old model's prefixes are its own
            inherited.pop("embedding", None)
        elif model := stored_model(old):  # so that its vectors can be used again
            inherited["embedding.precision"] = model.precision
        config = build_config(inherited, store.stored_settings, settings)
        if config.reading_fingerprint != build_config(old.stored_settings).reading_fingerprint:
            raise UsageError("`rebuild` reads nothing, so it cannot change how files are read")
        run = IngestRun(store, config, stats, resources.enter_context(AutoRunner()))
        copy_required_keys(old, store)
        indexes = resources.enter_context(IndexFollower(store, config.index))
        run.committer.on_commit = indexes.wake
        sources, gone, stats.listed = rebuild_diff(store, old, config)
        stats.skipped = stats.listed - len(sources)
        stats.begin(len(sources))
        with run.recorded(old.url):
            if gone:
                prune(gone, run.committer, config)
                stats.removed = sorted(source.uri for source in gone)
            _copy_images(old, store, stats)
            if sources:
                run.process(Feed.of(sources), old=old)
                run.committer.sweep()
            run.committer.compact()
        stats.indexed, left_behind = indexes.finish()
        stats.problems += left_behind
        # A document that failed to be read is the failure of the run that read it.
        return replace(run.report(), too_many_failures=False)


def _copy_images(old: Store, store: Store, stats: RunStats) -> None:
    if not old.fs.exists(f"{old.path}/{IMAGES}"):
        return
    paths = old.read("blocks", ["image"])["image"]
    source, target = ImageFolder(old.url), ImageFolder(store.url)
    for path in pc.unique(paths).drop_null().to_pylist():
        try:
            target.copy(path, source)
        except FileNotFoundError:
            stats.problems.append(f"{old.name} lacks its image {path}")
