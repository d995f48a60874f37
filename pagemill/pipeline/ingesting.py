"""`ingest`: list, skip what is done, stream the rest through the dataset, commit."""

from contextlib import closing, nullcontext, suppress
from typing import Any

from pagemill.config import Config, Settings, StrPath, build_config, given_settings
from pagemill.errors import Code, Failure, PagemillError
from pagemill.models import checked_model
from pagemill.pipeline.cluster import connected, will_start_cluster
from pagemill.pipeline.dataset import harvests
from pagemill.pipeline.environment import private_environment
from pagemill.pipeline.quiet import quiet_ray
from pagemill.pipeline.stream import stream
from pagemill.sources.listing import list_files, printable
from pagemill.sources.storage import locate
from pagemill.steps.assembling import failed_document
from pagemill.steps.images import ImageFolder
from pagemill.steps.report import DocumentDone, Report, Tally, Watcher
from pagemill.store.committer import Committer
from pagemill.store.rows import Rows, to_rows
from pagemill.store.scratch import Scratch
from pagemill.store.selection import Selection, select
from pagemill.store.tables import OWN_NAMES, SCRATCH, Store


def ingest(
    source: StrPath, out: StrPath, *, config: StrPath | None = None, **settings: Any
) -> Report:
    """Reads what is new or changed under `source` into the tables at `out`."""
    return run_ingest(source, out, given_settings(config, settings), None)


def run_ingest(
    source: StrPath, out: StrPath, settings: Settings, watcher: Watcher | None
) -> Report:
    build_config(settings)  # a typing mistake should not wait for storage
    tally = Tally(watcher)
    with private_environment() if will_start_cluster() else nullcontext():
        store = Store(out)
        config = build_config(store.remembered_settings, settings)
        checked_model(config)
        files = list_files(source, exclude=[f"{store.url}/{name}" for name in OWN_NAMES])
        images = ImageFolder(store.url)
        files = [file for file in files if not images.holds(file)]
        fs, path = locate(source)
        source_url = printable(fs.unstrip_protocol(path))

        committer = Committer(store, config)
        selection = select(files, source_url, store, config)
        tally.listed, tally.skipped = selection.listed, selection.skipped
        tally.stale = selection.stale
        tally.begin(len(selection.to_read), selection.ignored)
        run = _Run(store, config, committer, selection, tally)
        try:
            run.execute()
        except BaseException:
            with suppress(PagemillError):  # keep what is finished, and report the first error
                committer.commit()
                committer.record_run(source_url, run.report(), completed=False)
            raise
        report = run.report()
        committer.record_run(source_url, report, completed=True)
        return report


class _Run:
    def __init__(
        self, store: Store, config: Config, committer: Committer, selection: Selection, tally: Tally
    ) -> None:
        self._config = config
        self._committer = committer
        self._selection = selection
        self._tally = tally
        self._out = store.url
        self._own_scratch = f"{store.url}/{SCRATCH}"
        self._kept: set[str] = set()  # documents whose last good version stays

    def execute(self) -> None:
        Scratch(self._own_scratch).clear()  # what a dead run left
        if self._selection.to_read:
            self._stream()
            self._committer.commit()
            lost = self._account()
            self._committer.sweep()
            if lost:
                raise PagemillError(f"{lost} documents were lost on the way; run again for them")

    def report(self) -> Report:
        return self._tally.report(self._config.max_failure_rate)

    def _stream(self) -> None:
        run_id = self._committer.run_id
        scratch = Scratch(f"{self._config.pipeline.scratch or self._own_scratch}/{run_id}")
        sources, name = self._selection.to_read, f"pagemill-{run_id}"
        with (
            quiet_ray(),
            connected(),
            harvests(sources, self._config, scratch, name, self._out) as rows,
            closing(stream(rows)) as results,
        ):
            for harvest in results:
                for range in harvest.ranges:
                    self._tally.range_done(range)
                for finished in harvest.documents:
                    self._accept(finished.done, finished.rows())
                self._committer.commit_if_due()
        scratch.clear()

    def _accept(self, done: DocumentDone, rows: Rows) -> None:
        may_pass = done.failure is not None and done.failure.code.retryable
        if may_pass and done.doc_id in self._selection.have_good_version:
            self._kept.add(done.doc_id)
        else:
            self._committer.add(rows)
        self._tally.document_done(done)

    def _account(self) -> int:
        """Checks what was listed against what the table holds; returns how many are missing."""
        arrived = self._kept.union(self._committer.committed_ids())
        lost = [source for source in self._selection.to_read if source.doc_id not in arrived]
        failure = Failure(Code.LOST, "it never came out of the pipeline; run again to retry it")
        for source in lost:
            document = failed_document(source, failure)
            rows = to_rows(document, [], source, None, self._config)
            self._accept(DocumentDone.of(document, 0), rows)
        self._committer.commit()
        return len(lost)
