"""`ingest --watch`: runs a pass whenever SOURCE may have changed, until it is stopped."""

import logging
import math
import os
import time
from contextlib import closing, suppress
from typing import Any

import msgspec
from watchfiles import Change

from pagemill.commands.ingest import Ingestion
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.sources.source import Source
from pagemill.stages.report import Report, RunStats
from pagemill.store.fencing import TakenOverError
from pagemill.store.heartbeat import WatchState, heartbeat
from pagemill.store.retention import Retention
from pagemill.watching.backlog import MOST_SETTLES, Backlog, Retries
from pagemill.watching.events import Events, path_of
from pagemill.watching.health import serving_health
from pagemill.watching.journal import Journal, warnings_once
from pagemill.watching.passes import ManifestChangedError, Pass
from pagemill.watching.writers import is_being_written, is_between_lines

LIST_SECONDS = 10.0  # between listings, at least
LIST_PAUSE = 10  # and this many times as long as a listing takes
MOST_PATHS = 10_000  # in a pass; for more, all of SOURCE is listed
MANIFEST_SETTLES = 2  # half a manifest looks whole, and would withdraw the other half
BACK_OFF_SECONDS = 0.5, 30.0
TIDIES = 4  # in each `retain_seconds`

log = logging.getLogger(__name__)


def watch(ingestion: Ingestion) -> Report:
    """Returns the totals after Ctrl-C or SIGTERM."""
    config = ingestion.config
    if config.dry_run or config.limit:
        flag = "--dry-run" if config.dry_run else "--limit"
        raise UsageError(f"--watch never ends, so it cannot go with {flag}")
    watcher, started = Watcher(ingestion), time.time()
    with (
        suppress(KeyboardInterrupt),
        warnings_once(),
        serving_health(config.watching, watcher.state),
        heartbeat(ingestion.store, watcher.beat),
        closing(watcher),
    ):
        while True:
            watcher.step()
    total = watcher.journal.total or RunStats().report(config.max_failure_rate)
    return msgspec.structs.replace(total, seconds=round(time.time() - started, 3))


class Watcher:
    def __init__(self, ingestion: Ingestion) -> None:
        self._ingestion, self._settings = ingestion, ingestion.config.watching
        source, manifest = os.fspath(ingestion.source), ingestion.config.manifest
        self._events = Events(source, ingestion.store, manifest=manifest)
        self._backlog, self._retries = Backlog(self._settings.settle_seconds), Retries()
        self.journal = Journal()
        self._pass: Pass | None = None
        self._retention: Retention | None = None
        self._version = -1  # of `documents`, after the last pass
        self._is_failing = False  # SOURCE or OUT, and not only an index
        self._alive_at = time.monotonic()
        self._behind_since: float | None = time.time()
        self._failing_since = 0.0
        self._put_off_at = math.inf  # since when a listing that is due has waited
        self._growing_since = math.inf  # the manifest, with no pause
        # When each thing is due, by the monotonic clock.
        self._list_at = self._trim_at = 0.0
        self._retry_at = self._release_at = self._erase_at = math.inf

    def step(self) -> None:
        """Does whatever is due, or else waits a moment for events."""
        self._alive_at = time.monotonic()
        try:
            self._note_events()
            if self._is_failing and time.monotonic() < self._retry_at:
                return
            self._pass_if_due()
            if time.monotonic() >= self._erase_at:
                self._erase()
        except TakenOverError:
            raise
        except ManifestChangedError:
            self._list_at = 0.0
        except Exception as error:  # storage clients have no common base
            if isinstance(error, UsageError) and not self._ingestion.writer:
                raise
            self._is_failing, self._list_at = True, 0.0
            self._back_off(str(error) if isinstance(error, PagemillError) else describe(error))
        finally:
            self._pass = None
            if time.monotonic() >= self._release_at:
                self._release_at = math.inf
                self._ingestion.release()

    def close(self) -> None:
        self._events.close()

    def state(self) -> WatchState:
        """Other threads call it."""
        running, now = self._pass, time.time()
        alive_at = max(self._alive_at, running.alive_at if running else 0.0)
        times = filter(None, [self._behind_since, self._backlog.oldest, self._events.missed_since])
        return WatchState(
            source=os.fspath(self._ingestion.source),
            healthy=time.monotonic() - alive_at < self._settings.stall_seconds,
            lag_seconds=round(max(0.0, now - min(times, default=now)), 1),
            waiting=len(self._backlog.waiting),
            events=self._events.is_on,
            outage=self.journal.outage,
            problems=self.journal.problems,
            documents=self.journal.documents,
        )

    def beat(self) -> dict[str, Any]:
        progress = self._ingestion.progress() if self._pass else {}
        return progress | {"watching": self.state()}

    def _note_events(self) -> None:
        for change, path in self._events.wait():
            self._backlog.add(path, deleted=change is Change.deleted)

    def _pass_if_due(self) -> None:
        manifest, settle = self._events.manifest, self._settings.settle_seconds
        if manifest and is_being_written(manifest, MANIFEST_SETTLES * settle):
            self._behind_since = self._behind_since or time.time()
            self._follow_growing(manifest)
            return
        self._growing_since = math.inf
        # After a failure the listing goes first: one of these paths may have caused it.
        oldest, paths = self._backlog.oldest, [] if self._is_failing else self._backlog.take_due()
        is_whole = len(paths) > MOST_PATHS or bool(paths and self._ingestion.config.manifest)
        if paths and not is_whole:
            self._run(paths, oldest)
        is_time = time.monotonic() >= self._list_at or self._events.missed_since
        if is_whole or (is_time and (paths or not self._lets_deletions_go_first())):
            self._put_off_at = math.inf
            self._events.subscribe(anew=self._is_failing)
            since, self._events.missed_since = self._events.missed_since, None
            self._run(None, oldest if is_whole else since)
            self._events.subscribe()  # to the folders that a manifest has just named
        elif not is_time and time.monotonic() >= self._retry_at:
            self._run([], None)

    def _follow_growing(self, manifest: str) -> None:
        """One that never rests is read between two writes. It may be half, so it drops no row."""
        now = time.monotonic()
        self._growing_since = min(self._growing_since, now)
        is_overdue = now - self._growing_since > MOST_SETTLES * self._settings.settle_seconds
        if is_overdue and is_between_lines(manifest):
            self._growing_since = math.inf
            self._run(None, None, may_be_half=True)
            self._list_at = 0.0

    def _lets_deletions_go_first(self) -> bool:
        """A listing cannot tell a deletion from an unmounted disk. But on a busy drive deletions
        never pause, and after a failure they wait for the listing."""
        now = time.monotonic()
        self._put_off_at = min(self._put_off_at, now)
        is_overdue = now - self._put_off_at > MOST_SETTLES * self._settings.settle_seconds
        return self._backlog.has_deletions and not (is_overdue or self._is_failing)

    def _run(
        self, paths: list[str] | None, since: float | None, *, may_be_half: bool = False
    ) -> None:
        ingestion, is_first = self._ingestion, self._retention is None
        self._behind_since = self._behind_since or since or time.time()
        if paths is None:
            self._events.forget_files()
        self._pass = running = Pass(self._is_ready, self._retries.failed, self._events.manifest)
        try:
            report = ingestion.run(running, paths, running.is_ready, may_be_half=may_be_half)
        except BaseException:
            self._backlog.put_back_deletions(paths or ())
            if running.has_read:
                self.journal.count(ingestion.report())
            raise
        finally:
            if running.has_read or is_first:
                self._release_at = time.monotonic() + self._settings.warm_seconds
        self._retries.end_pass(is_whole=paths is None)
        problems = [own for own in report.problems if own not in ingestion.index_problems]
        self.journal.passed(report, problems, is_whole=paths is None)
        self._is_failing = False
        if ingestion.index_problems:
            self._back_off(ingestion.index_problems[0])
        else:
            self._behind_since, self._retry_at = None, math.inf
            self.journal.set_outage(None)
        if paths is None:
            usual = max(LIST_SECONDS, LIST_PAUSE * running.listing_seconds)
            self._list_at = time.monotonic() + (self._settings.list_seconds or usual)
        if is_first:
            how = "file-system events and listings" if self._events.is_on else "listings"
            log.info("watching %s, by %s; Ctrl-C stops", ingestion.source, how)
        self._tidy_if_changed()

    def _is_ready(self, file: Source) -> bool:
        if path := path_of(file):
            self._events.add_file(path)
        return not (path and self._backlog.waits_for(path)) and self._retries.allows(file)

    def _back_off(self, cause: str) -> None:
        now = time.monotonic()
        self._failing_since = self._failing_since if self.journal.outage else now
        least, most = BACK_OFF_SECONDS
        self._retry_at = now + min(most, max(least, (now - self._failing_since) / 2))
        self._behind_since = self._behind_since or time.time()
        self.journal.set_outage(cause)

    def _tidy_if_changed(self) -> None:
        writer, seconds = self._ingestion.writer, self._settings.retain_seconds
        assert writer
        if writer.table("documents").version() == self._version:
            return
        soon = time.monotonic() + seconds / TIDIES
        self._erase_at = min(self._erase_at, soon)
        if not self._retention:
            self._retention, self._trim_at = Retention(writer, seconds), soon
        elif time.monotonic() >= self._trim_at:
            self._trim_at = soon
            self._retention.trim_logs()
        self._version = writer.table("documents").version()

    def _erase(self) -> None:
        assert self._retention
        seconds = self._settings.retain_seconds
        self._retention.erase_files()
        has_more = self._retention.has_files_to_erase
        self._erase_at = time.monotonic() + seconds / TIDIES if has_more else math.inf
