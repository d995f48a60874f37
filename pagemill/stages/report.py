"""What a run did, counted as it goes."""

import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from pagemill.config.settings import CPU_MODELS
from pagemill.document import Document, Outcome, Region
from pagemill.errors import Failure, PagemillError
from pagemill.inference.doubt import DOUBTFUL
from pagemill.inference.engine import Call
from pagemill.stages.cascade import FIRST_PASS
from pagemill.stages.records import ParsedRange, PartRange

STATUSES = ("ok", "partial", "failed")
_REASON = re.compile(r"[a-z_]+(?=: )")  # with which a bad reply's error begins


class FileFailure(Struct, frozen=True):
    source_uri: str
    code: str
    message: str


class Estimate(Struct, frozen=True):
    """What a dry run expects of the documents that a run would read."""

    documents: int
    bytes: int
    sampled: int
    failed: int
    pages: int
    regions: int
    cores: int
    reading_hours: float
    model_hours: float | None  # None if the model cannot be timed here
    relabelled: int
    pruned: int
    embedding_hours: float | None = 0.0  # None as above


class Report(Struct, frozen=True):
    """What a run did. docs/python.md describes each field."""

    listed: int
    processed: int
    skipped: int
    stale: int
    ignored: int
    ignored_by_extension: dict[str, int]
    documents: dict[str, int]
    pages: int
    unread_pages: int
    regions: dict[str, int]
    chunks: int
    failures: list[FileFailure]
    seconds: float
    startup_seconds: float
    readers: int
    replicas: int
    replicas_busy: float | None
    too_many_failures: bool
    relabelled: int = 0
    pruned: int = 0
    indexed: int | None = None
    model_failures: dict[str, int] = {}
    stages_busy: dict[str, float] = {}
    limited_by: str | None = None
    problems: list[str] = []
    estimate: Estimate | None = None
    with_hidden_text: int = 0
    removed: list[str] = []
    moved: dict[str, str] = {}
    gone: int = 0
    out_of_date: int = 0
    passed_on: int | None = None
    reused: int = 0


def raise_problems(report: Report) -> None:
    if report.problems:
        raise PagemillError("; ".join(report.problems))


class Work(Struct, frozen=True):
    """The time that one worker of a stage spent on something."""

    stage: str
    worker: str
    seconds: float


class RangeDone(Struct, frozen=True):
    doc_id: str
    pages: int
    reader: str
    calls: tuple[Call, ...]
    seconds: float = 0.0

    @classmethod
    def of(cls, parsed: ParsedRange) -> "RangeDone":
        pages = 0 if parsed.failure else parsed.range.page_count
        return cls(parsed.range.source.doc_id, pages, parsed.parser, parsed.calls, parsed.seconds)

    @property
    def work(self) -> list[Work]:
        return [Work("read", self.reader, self.seconds), *map(_work_of, self.calls)]


def _work_of(call: Call) -> Work:
    stage = FIRST_PASS if call.first_pass else "recognize"
    return Work(stage, call.replica, (call.finished - call.started) / call.slots)


class DocumentDone(Struct, frozen=True):
    doc_id: str
    source_uri: str
    status: str
    failure: Failure | None
    pages: int
    unread_pages: int
    regions: dict[str, int]
    chunks: int
    model_failures: dict[str, int] = {}  # pages, by reason
    has_hidden_text: bool = False
    root_id: str | None = None  # this and the next two are as in Source and PartRange
    descendants: int = 0
    ignored: dict[str, int] = {}
    vlm_regions: int = 0  # that went to another model than the CPU's
    is_reused: bool = False  # its blocks came from OUT

    def in_family(self, range: PartRange) -> "DocumentDone":
        """Returns a copy that has the `root_id`, or the count of children, of `range`."""
        known = {"descendants": range.descendants, "ignored": range.ignored}
        return replace(self, root_id=range.source.root_id, is_reused=bool(range.cached), **known)

    @classmethod
    def of(cls, document: Document, chunks: int) -> "DocumentDone":
        failed = [r for r in document.regions if r.outcome is Outcome.FAILED and r.model]
        reasons = {(region.page, _reason(region.error or "")) for region in failed}
        return cls(
            document.doc_id,
            document.source_uri,
            document.status,
            document.failure,
            pages=len(document.pages),
            unread_pages=len({page for page, reason in reasons if reason != DOUBTFUL}),
            regions=dict(Counter(map(_outcome, document.regions))),
            chunks=chunks,
            model_failures=dict(Counter(reason for _, reason in reasons)),
            has_hidden_text=any(block.hidden and block.in_body for block in document.blocks),
            vlm_regions=sum(r.model not in (None, *CPU_MODELS) for r in document.regions),
        )


def _outcome(region: Region) -> str:
    """A region that was read has an `error` only if its reply was mended."""
    return "mended" if region.outcome is Outcome.READ and region.error else region.outcome.value


def _reason(error: str) -> str:
    return found[0] if (found := _REASON.match(error)) else "error"


class Activity(Struct, frozen=True):
    """What a run is doing, and the work done so far, also on documents that are not finished."""

    step: str | None = None  # such as "starting Ray"
    pages: int = 0
    regions_sent: int = 0
    regions: int = 0
    texts_sent: int = 0  # to the embedding model
    texts: int = 0


class Observer:
    """Follows a run, as a progress bar does."""

    def listing(self, listed: int, to_read: int) -> None:
        """The documents found so far. Reading may begin before the listing ends."""

    def begin(self, documents: int) -> None:
        """The listing has ended, with so many documents to read."""

    def active(self, activity: Activity) -> None: ...
    def range_done(self, done: RangeDone) -> None: ...
    def document_done(self, done: DocumentDone) -> None: ...


@dataclass
class _ReplicaTime:
    slots: int
    first: float
    last: float
    busy: float = 0.0


@dataclass
class RunStats:
    observer: Observer | None = None
    started: float = field(default_factory=time.time)
    first_result: float | None = None
    listed: int = 0
    skipped: int = 0
    stale: int = 0
    pages: int = 0
    unread_pages: int = 0
    vlm_regions: int = 0
    chunks: int = 0
    with_hidden_text: int = 0
    reused: int = 0
    relabelled: int = 0
    removed: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    gone: int = 0
    out_of_date: int = 0
    indexed: int | None = None
    problems: list[str] = field(default_factory=list)
    model_failures: Counter[str] = field(default_factory=Counter)
    work: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    ignored: Counter[str] = field(default_factory=Counter)
    documents: Counter[str] = field(default_factory=Counter)
    regions: Counter[str] = field(default_factory=Counter)
    failures: list[FileFailure] = field(default_factory=list)
    readers: set[str] = field(default_factory=set)
    replicas: dict[str, _ReplicaTime] = field(default_factory=dict)

    def listing(self, listed: int, to_read: int) -> None:
        if self.observer:
            self.observer.listing(listed, to_read)

    def begin(self, documents: int) -> None:
        if self.observer:
            self.observer.begin(documents)

    def active(self, activity: Activity) -> None:
        if self.observer:
            self.observer.active(activity)

    def worked(self, work: Work) -> None:
        workers = self.work[work.stage]
        workers[work.worker] = workers.get(work.worker, 0) + work.seconds

    def range_done(self, done: RangeDone) -> None:
        for work in done.work:
            self.worked(work)
        self.first_result = self.first_result or time.time()
        self.readers.add(done.reader)
        for call in (call for call in done.calls if not call.first_pass):
            fresh = _ReplicaTime(call.slots, call.started, call.finished)
            replica = self.replicas.setdefault(call.replica, fresh)
            replica.first = min(replica.first, call.started)
            replica.last = max(replica.last, call.finished)
            replica.busy += call.finished - call.started
        if self.observer:
            self.observer.range_done(done)

    def document_done(self, done: DocumentDone) -> None:
        self.documents[done.status] += 1
        self.listed += done.descendants
        self.ignored.update(done.ignored)
        self.regions.update(done.regions)
        self.pages += done.pages
        self.unread_pages += done.unread_pages
        self.vlm_regions += done.vlm_regions
        self.chunks += done.chunks
        self.with_hidden_text += done.has_hidden_text
        self.reused += done.is_reused
        self.model_failures.update(done.model_failures)
        if done.status == "failed" and done.failure:
            code, message = done.failure.code.value, done.failure.message
            self.failures.append(FileFailure(done.source_uri, code, message))
        if self.observer:
            self.observer.document_done(done)

    def report(self, max_failure_rate: float) -> Report:
        processed = self.documents.total()
        offered = sum(r.slots * (r.last - r.first) for r in self.replicas.values())
        busy = sum(replica.busy for replica in self.replicas.values())
        seconds = max(time.time() - self.started, 0.001)
        stages = {stage: fmean(own.values()) / seconds for stage, own in self.work.items()}
        return Report(
            listed=self.listed,
            processed=processed,
            skipped=self.skipped,
            stale=self.stale,
            ignored=self.ignored.total(),
            ignored_by_extension=dict(self.ignored.most_common()),
            documents={status: self.documents[status] for status in STATUSES},
            pages=self.pages,
            unread_pages=self.unread_pages,
            regions=dict(self.regions.most_common()),
            chunks=self.chunks,
            failures=sorted(self.failures, key=lambda failure: failure.source_uri),
            seconds=round(seconds, 3),
            startup_seconds=round((self.first_result or self.started) - self.started, 3),
            readers=len(self.readers),
            replicas=len(self.replicas),
            replicas_busy=round(busy / offered, 3) if offered else None,
            too_many_failures=(
                self.documents["failed"] / max(processed, 1) > max_failure_rate
                or self.unread_pages / max(self.pages, 1) > max_failure_rate
            ),
            relabelled=self.relabelled,
            pruned=len(self.removed),
            indexed=self.indexed,
            model_failures=dict(self.model_failures.most_common()),
            stages_busy={stage: round(share, 3) for stage, share in stages.items()},
            limited_by=max(stages, key=stages.__getitem__, default=None),
            problems=self.problems,
            with_hidden_text=self.with_hidden_text,
            removed=self.removed,
            moved=self.moved,
            gone=self.gone,
            reused=self.reused,
            out_of_date=self.out_of_date,
            passed_on=self.vlm_regions if FIRST_PASS in self.work else None,
        )
