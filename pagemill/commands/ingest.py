"""`ingest`: reads what is new under SOURCE into OUT, once or again and again."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import Any, Self

from msgspec.structs import replace

from pagemill.commands.run import IngestRun
from pagemill.commands.update import Update
from pagemill.config import Settings, StrPath, build_config, given_settings
from pagemill.errors import UsageError
from pagemill.inference.registry import checked_model
from pagemill.retrieval.databases.registry import check_target
from pagemill.retrieval.sync import IndexFollower
from pagemill.runners.choice import AutoRunner
from pagemill.runners.ray_cluster.environment import private_environment, will_start_cluster
from pagemill.sources.manifest import Manifest
from pagemill.sources.selection import open_source
from pagemill.sources.source import Source
from pagemill.stages.report import Observer, Report, RunStats, raise_problems
from pagemill.store.fencing import FencedWriter
from pagemill.store.tables import OWN_NAMES, Store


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
    with Ingestion(source, out, settings) as ingestion:
        if ingestion.config.watch:
            from pagemill.commands.watch import watch  # late: it imports this module

            return watch(ingestion)
        return ingestion.run(observer)


class Ingestion:
    """One SOURCE and one OUT. Models, parser processes and any cluster last from pass to pass."""

    def __init__(self, source: StrPath, out: StrPath, settings: Settings) -> None:
        asked = build_config(settings)  # a typing mistake should not wait for storage
        if asked.prune and asked.limit:
            raise UsageError("--prune needs a whole run, so it cannot go with --limit")
        if asked.index:
            check_target(asked.index)
        self.source, self._runner = source, AutoRunner()
        self._run: IngestRun | None = None
        self._indexes: IndexFollower | None = None
        with ExitStack() as resources:
            if is_alone := will_start_cluster():
                resources.enter_context(private_environment())
            self.store = Store(out)
            self.config = build_config(self.store.stored_settings, settings)
            self._is_all_here = is_alone or self.config.pipeline.runner == "local"
            checked_model(self.config)
            resources.enter_context(self._runner)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def run(
        self,
        observer: Observer | None = None,
        paths: Collection[StrPath] | None = None,
        is_ready: Callable[[Source], bool] | None = None,
        *,
        may_be_half: bool = False,
    ) -> Report:
        """One pass: over all of SOURCE, or only over what is or was at or under `paths`.

        A file that is not ready is left for a later pass. If a manifest `may_be_half`, a row that
        it lacks means nothing.
        """
        store, config, stats = self.store, self.config, RunStats(observer)
        own = [f"{store.url}/{name}" for name in OWN_NAMES]
        files = open_source(self.source, config, exclude=own, only=paths)
        if may_be_half and isinstance(files, Manifest):
            files.only = []
        update = Update(files, store, config, stats, is_ready)
        if config.dry_run:
            return update.preview()
        if self._is_all_here and config.model != store.stored_settings.get("model"):
            checked_model(config, here=True)  # even with nothing to read: OUT would remember it
        # Before OUT is looked at, so that no older run adds to it afterwards.
        self._run = IngestRun(store, config, stats, self._runner, after=self._run)
        if not (self._indexes and config.watch):
            self._indexes = self._resources.enter_context(IndexFollower(store, config.index))
        report = update.apply(self._run, self._indexes, is_all_here=self._is_all_here)
        if files.only is None:
            self.config = replace(config, redo=None)
        return report

    @property
    def index_problems(self) -> list[str]:
        return self._indexes.problems if self._indexes else []

    @property
    def writer(self) -> FencedWriter | None:
        return self._run.committer.writer if self._run else None

    def progress(self) -> dict[str, Any]:
        """The heartbeat's account of the latest pass."""
        return self._run.progress() if self._run else {}

    def report(self) -> Report:
        """Of the latest pass, even if it raised."""
        assert self._run
        return self._run.report()

    def release(self) -> None:
        """Stops the models, the parser processes and any cluster. The next pass starts them."""
        self._runner.release()
