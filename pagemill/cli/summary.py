"""Formats reports and findings as lines for people."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from pagemill.errors import Code
from pagemill.stages.report import Estimate, Report

if TYPE_CHECKING:
    from pagemill.commands.status import Status
    from pagemill.preflight.findings import Finding
    from pagemill.retrieval.sync import IndexReport

FILES_SHOWN = 20
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Escapes line breaks and terminal codes, which a file's name may hold."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def summary_lines(report: Report, skipped: str) -> Iterator[str]:
    yield _line("documents", _total(report.documents))
    if report.skipped:
        stale = f" ({report.stale:,} stale: --redo stale reads them again)" if report.stale else ""
        yield _line("skipped", f"{report.skipped:,} {skipped}{stale}")
    if left := report.listed - report.processed - report.skipped:
        yield _line("left", f"{left:,} beyond the limit")
    if report.reused:
        yield _line("reused", f"{report.reused:,} from stored text, not parsed again")
    if report.relabelled:
        yield _line("metadata", f"{report.relabelled:,} changed")
    yield from _removal_lines(report, "pruned")
    if report.out_of_date:
        kept = "out of date: their files fail, so their last good text stays; `status` names them"
        yield _line("kept", f"{report.out_of_date:,} {kept}")
    if report.ignored:
        yield _line("ignored", _total(report.ignored_by_extension))
    if count := report.with_hidden_text:
        yield _line(
            "hidden", f"{count:,} {'document' if count == 1 else 'documents'} with hidden text"
        )
    if report.failures:
        yield _line("failures", _total(Counter(failure.code for failure in report.failures)))
    if any(failure.code == Code.ENCRYPTED for failure in report.failures):
        yield _line("", "for a PDF or ZIP with a password, set PAGEMILL_PASSWORD")
    unread = f" ({report.unread_pages:,} the model could not read)" if report.unread_pages else ""
    yield _line("pages", f"{report.pages:,}{unread}")
    yield _line("regions", _total(report.regions))
    if report.passed_on is not None:
        yield _line("cascade", f"{report.passed_on:,} passed on to the GPU model")
    if report.model_failures:
        yield _line("unread", _counts(report.model_failures))
    if report.chunks:
        yield _line("chunks", f"{report.chunks:,}")
    if report.indexed is not None:
        yield _line("index", f"{report.indexed:,} chunks written")
    if report.replicas_busy is not None:
        yield _line("replicas", f"{report.replicas}, {report.replicas_busy:.0%} busy")
    if report.limited_by:
        shares = ", ".join(f"{stage} {share:.0%}" for stage, share in report.stages_busy.items())
        yield _line("limited by", f"{report.limited_by} (busy: {shares})")
    timing = f"{report.seconds:.1f} s, {report.pages / max(report.seconds, 0.001):,.1f} pages/s"
    if report.startup_seconds >= 1:
        timing += f" (first pages after {report.startup_seconds:.1f} s)"
    yield _line("time", timing)


def estimate_lines(report: Report, estimate: Estimate) -> Iterator[str]:
    size = f"{estimate.bytes / 1e6:,.1f} MB"
    yield _line("documents", f"{estimate.documents:,} to read ({size}), {estimate.sampled} sampled")
    others = {"already done": report.skipped, "ignored": report.ignored}
    others |= {"with new metadata": estimate.relabelled}
    if besides := _counts(others):
        yield _line("besides", besides)
    yield from _removal_lines(report, "to prune")
    if estimate.failed:
        yield _line("failures", f"about {estimate.failed:,}")
    yield _line("pages", f"about {estimate.pages:,}")
    yield _line("regions", f"about {estimate.regions:,}")
    models = {"the model's": estimate.model_hours, "the embedder's": estimate.embedding_hours}
    hours = estimate.reading_hours + sum(filter(None, models.values()))
    unknown = [name for name, its_hours in models.items() if its_hours is None]
    untimed = "".join(f", and {name}, which is not timed here" for name in unknown)
    about = f"{hours:,.1f}" if hours > 1 else f"{hours:.2g}"
    yield _line("hours", f"about {about} on {estimate.cores} cores{untimed}")


def _removal_lines(report: Report, pruned: str) -> Iterator[str]:
    """Every pruned file is named, since nothing in OUT will tell of it afterwards."""
    if report.moved:
        yield _line("moved", f"{len(report.moved):,}")
        for old, new in islice(report.moved.items(), FILES_SHOWN):
            yield _line("", f"{old} -> {new}")
        if len(report.moved) > FILES_SHOWN:
            yield _line("", f"and {len(report.moved) - FILES_SHOWN:,} more")
    if report.removed:
        yield _line(pruned, f"{len(report.removed):,}")
        yield from (_line("", uri) for uri in report.removed)
    if report.gone:
        yield _line("gone", f"{report.gone:,} from SOURCE, and in OUT until --prune removes them")


def status_lines(status: "Status") -> Iterator[str]:
    yield _line("documents", _total(status.documents))
    yield _line("stale", f"{status.stale:,}")
    yield _line("pages", f"{status.pages:,}")
    yield _line("chunks", f"{status.chunks:,}")
    if watch := status.watching:
        state = f"lag {watch.lag_seconds:,.1f} s" if watch.healthy else "stalled"
        waiting = f", {watch.waiting:,} being written" if watch.waiting else ""
        yield _line("watching", f"{watch.source}: {state}{waiting}")
        yield from (_line("problem", own) for own in filter(None, [watch.outage, *watch.problems]))
    if now := status.running:
        done = f"{now['processed']:,} of {now['to_read']:,} documents, {now['pages']:,} pages"
        yield _line("running", f"for {now['seconds']:,.0f} s: {done}, {now['failed']:,} failed")
    if run := status.last_run:
        counts = {key: run[key] for key in ("listed", "processed", "failed", "skipped", "ignored")}
        ending = "took" if run["completed"] else "stopped after"
        when = f"{run['started_at']:%Y-%m-%d %H:%M} UTC, {ending} {run['seconds']:.1f} s"
        yield _line("last run", f"{when}: {_counts(counts) or 'no files'}")
    yield from (_line("index", target) for target in status.indexes)
    lists = {
        "failed": status.failures,
        "partial": status.partial,
        "out of date": status.out_of_date,
    }
    for label, files in lists.items():
        for file in files[:FILES_SHOWN]:
            yield _line(label, f"{file.source_uri}: {file.message} [{file.code}]")
        if len(files) > FILES_SHOWN:
            yield _line(label, f"and {len(files) - FILES_SHOWN:,} more; --json lists them all")


def finding_line(finding: "Finding") -> str:
    remedy = f". Remedy: {finding.remedy}" if finding.remedy else ""
    text = f"{finding.place}: {finding.text.rstrip('.')}{remedy}"
    return f"{finding.outcome:<4}  {finding.subject:<8}  {plain(text)}"


def index_line(report: "IndexReport") -> str:
    return (
        f"index      {report.chunks:,} chunks ({report.written:,} written); "
        f"documents: {report.documents_written:,} written, {report.documents_removed:,} removed"
    )


def _line(label: str, text: str) -> str:
    return f"{label:<10} {plain(text)}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _total(counts: Mapping[str, int]) -> str:
    total = sum(counts.values())
    return f"{total:,} ({_counts(counts)})" if total else "0"
