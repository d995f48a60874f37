"""One run: streams documents from a runner into the committer, and accounts for each."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Config, Settings
from pagemill.errors import Code, Failure, PagemillError
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.registry import with_revision
from pagemill.runners.feed import Feed
from pagemill.runners.runner import DocumentRows, Message, Runner
from pagemill.sources.source import Source, SourceList
from pagemill.sources.storage import storage_errors
from pagemill.stages.context import RunSpec
from pagemill.stages.records import Output
from pagemill.stages.report import Activity, DocumentDone, Report, RunStats, Work
from pagemill.store.child_documents import Families, Family, keep_children
from pagemill.store.committer import Committer
from pagemill.store.fencing import TakenOverError
from pagemill.store.fingerprints import FINGERPRINTS, has_stale_chunks
from pagemill.store.heartbeat import heartbeat
from pagemill.store.rows import SOURCE_COLUMNS, Rows, source_of, to_rows
from pagemill.store.scratch import clear_scratch, scratch_of
from pagemill.store.tables import Store
from pagemill.store.updates import mark_out_of_date
from pagemill.store.vectors import embedding_model_for, has_same_embedding_settings, stored_model

MODEL_SETTINGS = ("model", "lang", "recognizer", "engine", "cascade", "layout_model")
DAMAGE = (Code.DAMAGED, Code.TRUNCATED, Code.CRASHED, Code.TIMEOUT)


class IngestRun:
    def __init__(
        self,
        store: Store,
        config: Config,
        stats: RunStats,
        runner: Runner,
        after: "IngestRun | None" = None,
    ) -> None:
        """A run that comes `after` another goes on with its right to write to OUT."""
        self._embedding: EmbeddingRecord | None
        self.committer: Committer
        self._before = None if after else (store.stored_settings, store.embedding)
        if after:
            self._embedding, self.committer = after._embedding, after.committer
            self.committer.next_run(msgspec.to_builtins(self._embedding))
        else:
            if config.embed:
                stats.active(Activity("loading the embedding model"))
            self._embedding = embedding_model_for(store, config)
            self.committer = Committer(store, config, msgspec.to_builtins(self._embedding))
            stats.active(Activity())
        self._store, self._config, self._stats, self._runner = store, config, stats, runner
        self.stored_ids: set[str] = set()  # the documents that were read and committed
        self._arrived: set[str] = set()
        self._kept: dict[str, Failure] = {}  # by document: its last good version stays
        self._protected: Collection[str] = ()
        self._whole: Collection[str] = ()
        self._families = Families()
        self._kept_children: dict[Source, Failure] = {}  # of the roots that were stored
        self._feed, self._others = Feed(), 0  # children, and the files of earlier feeds
        self._used = config  # with the commit of the weights, once a model is needed

    @contextmanager
    def recorded(self, source: str) -> Iterator[None]:
        """Writes the run's row in `runs` when the context ends, even on an error."""
        watching = self._config.watch  # which has a heartbeat of its own, and many idle runs
        try:
            with nullcontext() if watching else heartbeat(self._store, self.progress):
                clear_scratch(self._store, self._config.pipeline.scratch)
                yield
        except BaseException as error:
            with suppress(PagemillError):  # the first error is the one to report
                is_refused = isinstance(error, PagemillError)
                if self._before and is_refused and not isinstance(error, TakenOverError):
                    self._restore_settings(*self._before)
                self.committer.record_run(source, self.report(), self._used, completed=False)
            raise
        if not watching or self.committer.has_written or self._stats.documents:
            self.committer.record_run(source, self.report(), self._used, completed=True)

    def process(
        self,
        feed: Feed,
        protected: Collection[str] = (),
        whole: Collection[str] = (),
        old: Store | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> None:
        """Stored documents whose ids are in `protected` are not replaced by a failure, and those
        in `whole` not by a damaged version either. With `old`, it rebuilds from that OUT.
        `between` is called between messages, and may use the committer."""
        self._others += len(self._feed.sources)
        self._protected, self._whole, self._feed = protected, whole, feed
        self._families = Families(wait=not old)  # a rebuild is given each child by itself
        run_id, config = self.committer.run_id, self._config
        scratch = scratch_of(self._store, config.pipeline.scratch).within(run_id)
        self._used = config if old else with_revision(config)
        held, model = old or self._store, self._embedding
        same_model = stored_model(held) == model and has_same_embedding_settings(held, config)
        spec = RunSpec(config, model, out=held.url, rebuilding=bool(old), reuses_vectors=same_model)
        with self.committer.streaming(), self._runner.running(feed, spec, scratch) as messages:
            try:
                for message in messages:
                    self._take(message)
                    between()
            except BaseException:
                # Before anything is shut down: `ray job stop` allows three seconds.
                with suppress(PagemillError):
                    self.committer.commit()
                raise
            self.committer.commit()
        self._stats.active(Activity("finishing"))
        scratch.clear()
        self._account(sources := feed.sources)
        if not old:
            self.stored_ids = self._arrived - self._kept.keys()
            if self._kept_children:
                keep_children(self._kept_children, self._store, self.committer)
        kept = {own: self._kept[own.doc_id] for own in sources if own.doc_id in self._kept}
        mark_out_of_date(kept, self._store, self.committer)

    def rechunk(self, others: Collection[str]) -> None:
        """Brings the chunks of what could not be read again, and of `others`, up to date from the
        stored blocks. They were counted already, or are not part of the run."""
        rows = self._store.current_documents([*SOURCE_COLUMNS, "status", *FINGERPRINTS])
        ids = pa.array({*self._kept, *others}, pa.string())
        unread = pc.field("doc_id").isin(ids) | pc.field("root_id").isin(ids)
        sources = SourceList()
        for row in rows.filter(unread & has_stale_chunks(self._config)).to_pylist():
            sources.append(source_of(row))
        if sources:
            stats, used, self._stats = self._stats, self._used, RunStats(None)
            own = {source.doc_id for source in sources}
            self._arrived, self._kept = self._arrived - own, {}
            try:
                self.process(Feed.of(sources), own, old=self._store)
            finally:
                stats.problems += self._stats.problems
                self._stats, self._used = stats, used
            self.committer.sweep()

    def report(self) -> Report:
        return self._stats.report(self._config.max_failure_rate)

    def _take(self, message: Message[DocumentRows]) -> None:
        started = time.monotonic()
        if message.activity:
            self._stats.active(message.activity)
        for range in message.ranges:
            self._stats.range_done(range)
        for finished in message.records:
            if finished.done.doc_id not in self._arrived:  # a lost node's rows are made again
                self._accept(finished.done, finished.rows())
        self.committer.commit_if_due()
        # In the message, which the runner then counts in its metrics.
        message.work.append(Work("commit", "driver", time.monotonic() - started))
        for work in message.work:
            self._stats.worked(work)

    def _accept(self, done: DocumentDone, rows: Rows) -> None:
        self._arrived.add(done.doc_id)
        self._others += done.descendants
        is_kept = not done.descendants and self._store_or_keep(done, rows)
        if family := self._families.add(done, rows, is_kept=is_kept):
            self._finish_root(family)

    def _finish_root(self, family: Family) -> None:
        """A root is stored after its children, so that its row means that they all are."""
        assert family.root
        done, rows = family.root
        if failure := next((own for own in family.kept.values() if own.code.retryable), None):
            done = replace(done, status="failed", failure=failure)  # the next run reads it again
        else:
            self._kept_children |= family.kept
        self._store_or_keep(done, rows)

    def _store_or_keep(self, done: DocumentDone, rows: Rows) -> bool:
        """Returns whether the stored version stays, because the new one is worse."""
        failure = done.failure
        is_worse = failure and (done.status == "failed" or failure.code.retryable)
        is_damaged = failure and failure.code in DAMAGE and done.doc_id in self._whole
        if failure and (is_worse or is_damaged) and done.doc_id in self._protected:
            self._kept[done.doc_id] = failure
        else:
            self.committer.add(rows)
        self._stats.document_done(done)
        return done.doc_id in self._kept

    def _account(self, sources: SourceList) -> None:
        """Stores a failure for each listed document that the table does not hold."""
        self._arrived = {*self._kept, *self.committer.committed_ids()}
        lost = [source for source in sources if source.doc_id not in self._arrived]
        failure = Failure(Code.LOST, "it never came out of the pipeline; run again to retry it")
        for source in lost:
            output = Output.failed(source, failure)
            self._accept(DocumentDone.of(output.document, 0), to_rows(output, self._config))
        self.committer.commit()
        if lost:
            self._stats.problems.append(f"{len(lost)} documents were lost on the way; run again")

    def _restore_settings(self, settings: Settings, embedding: dict[str, Any] | None) -> None:
        """Forgets new settings that have not worked, or they would stop the next run too."""
        if self._arrived:  # stored with the other settings, and with these vectors
            if self._stats.replicas:
                return
            others = self._store.stored_settings.items()
            settings = {key: value for key, value in settings.items() if key in MODEL_SETTINGS}
            settings |= {key: value for key, value in others if key not in MODEL_SETTINGS}
            embedding = self._store.embedding
        with storage_errors(f"write to {self._store.name}"):
            self._store.save_description(settings, embedding)

    def progress(self) -> dict[str, Any]:
        return {
            "run_id": self.committer.run_id,
            "seconds": round(time.time() - self._stats.started, 1),
            "to_read": len(self._feed.sources) + self._others,
            "processed": len(self._arrived),
            "failed": len(self._stats.failures),
            "pages": self._stats.pages,
        }
