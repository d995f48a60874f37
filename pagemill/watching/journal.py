"""What a watch tells: a line for each pass that changed something, and each problem once."""

import logging
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pagemill.stages.report import STATUSES, Report

REPEAT_SECONDS = 3600.0  # without a warning, before the same one is news again
_NUMBER = re.compile(r"(?<!\S)[\d,]+ ")
_SUMMED = ("processed", "reused", "pages", "unread_pages", "chunks", "relabelled", "pruned")

log = logging.getLogger(__name__)


class Journal:
    def __init__(self) -> None:
        self.total: Report | None = None
        self.problems: list[str] = []
        self.outage: str | None = None
        self._outage_began = 0.0
        self._gone = 0  # every listing counts them all again

    @property
    def documents(self) -> dict[str, int]:
        return self.total.documents if self.total else dict.fromkeys(STATUSES, 0)

    def passed(self, report: Report, problems: list[str], *, is_whole: bool) -> None:
        """Only a whole pass can tell that a problem is over."""
        gone = max(0, report.gone - self._gone) if is_whole else report.gone
        self._gone = report.gone if is_whole else self._gone + report.gone
        counts = {
            "read": report.processed - report.reused - report.documents["failed"],
            "reused": report.reused,
            "failed": report.documents["failed"],
            "moved": len(report.moved),
            "with new metadata": report.relabelled,
            "pruned": report.pruned,
            "gone, and kept without --prune": 0 if problems else gone,
        }
        if told := ", ".join(f"{count:,} {name}" for name, count in counts.items() if count):
            log.info("%s in %.1f s", told, report.seconds)
        for uri in report.removed:  # nothing in OUT will tell of it afterwards
            log.info("pruned %s", uri)
        new = [problem for problem in problems if problem not in self.problems]
        for problem in new:
            log.error("%s", problem)
        kinds = {_NUMBER.sub("", problem) for problem in new}  # a new count replaces the old
        kept = [own for own in self.problems if _NUMBER.sub("", own) not in kinds]
        self.problems = problems if is_whole else [*kept, *new]
        self.count(report)

    def count(self, report: Report) -> None:
        self.total = _summed(self.total, report)

    def set_outage(self, cause: str | None) -> None:
        if cause and not self.outage:
            self._outage_began = time.monotonic()
            log.error("%s. Trying again until it works", cause)
        elif self.outage and not cause:
            log.info("working again after %.0f s", time.monotonic() - self._outage_began)
        self.outage = cause


def _summed(total: Report | None, report: Report) -> Report:
    """Sums the counts and drops the lists, which would grow for as long as the watch lasts."""
    reports = [total, report] if total else [report]
    sums = {name: sum(getattr(each, name) for each in reports) for name in _SUMMED}
    documents = {status: sum(each.documents[status] for each in reports) for status in STATUSES}
    regions = dict(sum((Counter(each.regions) for each in reports), Counter[str]()))
    first = replace(reports[0], failures=[], removed=[], moved={}, problems=[])
    sums["listed"] = sums["processed"] + first.skipped
    return replace(first, documents=documents, regions=regions, **sums)


@contextmanager
def warnings_once() -> Iterator[None]:
    """Every listing would warn of the same broken link."""
    seen: dict[tuple[logging.Handler, str], float] = {}

    class Once(logging.Filter):
        def __init__(self, handler: logging.Handler) -> None:
            self.handler = handler

        def filter(self, record: logging.LogRecord) -> bool:
            if record.levelno != logging.WARNING:
                return True
            while seen and record.created - next(iter(seen.values())) > REPEAT_SECONDS:
                del seen[next(iter(seen))]
            is_new = seen.pop(key := (self.handler, record.getMessage()), None) is None
            seen[key] = record.created
            return is_new

    handlers = logging.getLogger("pagemill").handlers or filter(None, [logging.lastResort])
    filters = [Once(handler) for handler in handlers]
    for each in filters:
        each.handler.addFilter(each)
    try:
        yield
    finally:
        for each in filters:
            each.handler.removeFilter(each)
