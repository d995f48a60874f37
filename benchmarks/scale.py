"""Speed and memory of real runs over many generated pages, with a FAKE engine.

    pages      a run of --pages, beside one of a tenth as many
    long       one PDF of 10,000 pages, beside one of 1,000
    rerun      a second run over --documents unchanged ones
    committer  the most that the one writer can take

Memory is the peak of the proportional set sizes of all the run's processes, Ray's included.
"""

import argparse
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import pagemill
from benchmarks.commands import family, megabytes
from benchmarks.generated import FULL_PAGE, make_pdf, write_corpus
from benchmarks.local_cluster import ROOT
from pagemill.chunking.chunker import chunk_document
from pagemill.config import Config
from pagemill.sources.listing import list_files
from pagemill.stages.records import Output, PartRange
from pagemill.store.committer import Committer
from pagemill.store.heartbeat import read_heartbeat
from pagemill.store.rows import to_rows, with_constants
from pagemill.store.tables import Store

LOOK_SECONDS = 3.0
PICTURE_EVERY = 100  # pages


class Measured(NamedTuple):
    seconds: float
    startup: float
    megabytes: float
    samples: list[tuple[int, float, float]]  # pages, seconds and CPU seconds so far

    def rates(self, start: float, end: float) -> tuple[float, float]:
        """Pages a second, and a CPU second, between two shares of the pages."""
        pages, seconds, cpu = zip(*self.samples, strict=True)
        marks = [start * pages[-1], end * pages[-1]]
        spans = (np.diff(np.interp(marks, pages, clock))[0] for clock in (seconds, cpu))
        by_wall, by_cpu = ((marks[1] - marks[0]) / span for span in spans)
        return by_wall, by_cpu


def ingest(source: Path, out: Path) -> Measured:
    command = [sys.executable, "-m", "pagemill", "ingest", str(source), "--out", str(out)]
    command += ["--model=benchmarks.fake_engine:NUMBERS_ON_CPU", "--set=pipeline.runner=ray"]
    started, peak, spent = time.monotonic(), 0.0, dict[int, float]()
    samples: list[tuple[int, float, float]] = []
    with (
        tempfile.TemporaryFile("w+") as log,
        psutil.Popen(command, cwd=ROOT, stderr=log) as job,
    ):
        while True:
            with suppress(psutil.TimeoutExpired):
                job.wait(LOOK_SECONDS)
                break
            peak = max(peak, megabytes(job))
            for process in family(job):
                with suppress(psutil.Error):
                    spent[process.pid] = sum(process.cpu_times()[:2])
            pages = (read_heartbeat(Store(out)) or {"pages": 0})["pages"]
            sample = pages, time.monotonic() - started, sum(spent.values())
            if not pages and not any(seen for seen, *_ in samples):
                samples = [sample]  # the clock starts with the first pages
            elif pages > samples[-1][0]:
                samples.append(sample)
        log.seek(0)
        summary = log.read()
    if job.returncode:
        sys.exit(summary)
    startup = re.search(r"first pages after ([\d.]+) s", summary)
    return Measured(time.monotonic() - started, float(startup[1]) if startup else 0, peak, samples)


def many_pages(work: Path, options: argparse.Namespace) -> str:
    runs = []
    for pages in (options.pages // 10, options.pages):
        source = write_corpus(work / f"{pages}", pages, 100, options.lines, PICTURE_EVERY)
        runs.append(run := ingest(source, out := work / f"{pages}-out"))
        stored = pagemill.status(out)
        if stored.pages != pages:
            sys.exit(f"{stored.pages:,} of {pages:,} pages are stored")
        documents = stored.documents["ok"]
        print(
            f"{pages:,} pages, {documents:,} documents: {run.seconds:.0f} s, {run.megabytes:.0f} MB"
        )
    units = ("a second", "a CPU second")
    for unit, first, last in zip(units, run.rates(0, 0.1), run.rates(0.9, 1), strict=True):
        tenths = f"{first:.0f} in the first tenth, {last:.0f} in the last"
        print(f"pages {unit}: {tenths}; {last / first:.2f}")
    return f"{runs[1].megabytes / runs[0].megabytes:.2f} times the memory at ten times the pages"


def long_document(work: Path, options: argparse.Namespace) -> str:
    peaks = []
    for pages in (1000, 10_000):
        (path := work / f"{pages}.pdf").write_bytes(make_pdf(0, pages, FULL_PAGE, PICTURE_EVERY))
        peaks.append(ingest(path, work / f"{pages}-long").megabytes)
        print(f"one PDF of {pages:,} pages: {peaks[-1]:.0f} MB, its text included")
    return f"{peaks[1] / peaks[0]:.2f} times the memory for ten times the length"


def rerun(work: Path, options: argparse.Namespace) -> str:
    source = write_corpus(work / "small", options.documents, 1, options.lines, PICTURE_EVERY)
    first = ingest(source, work / "small-out")
    started = time.monotonic()
    skipped = pagemill.ingest(source, work / "small-out").skipped
    again, working = time.monotonic() - started, first.seconds - first.startup
    print(f"{skipped:,} documents: {working:.0f} s after start-up, and then {again:.1f} s")
    return f"{again / working:.3f} of the first run's time for a rerun"


def committer(work: Path, options: argparse.Namespace) -> str:
    pages, copies = 100, 1000
    (path := work / "full.pdf").write_bytes(make_pdf(0, pages, FULL_PAGE))
    started, config = time.monotonic(), Config()
    document = pagemill.parse(path, workers=1)
    chunks = chunk_document(document, config.chunking)
    rows = to_rows(Output(PartRange(list_files(path)[0]), document, tuple(chunks)), config)
    core = pages / (time.monotonic() - started)
    writer, started = Committer(Store(work / "committed"), config), time.monotonic()
    for number in range(copies):
        writer.add(
            {name: with_constants(batch, doc_id=str(number)) for name, batch in rows.items()}
        )
        writer.commit_if_due()
    writer.commit()
    rate = pages * copies / (time.monotonic() - started)
    return f"{rate:,.0f} full pages a second committed: what {rate / core:.0f} cores read here"


def main() -> None:
    parts = {"committer": committer, "rerun": rerun, "long": long_document, "pages": many_pages}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--lines", type=int, default=3, help="on each page of the many")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--keep", help="a new folder, in which sources and OUTs then stay")
    options = parser.parse_args()
    if options.keep:
        Path(options.keep).mkdir()
    for part in options.only:
        with tempfile.TemporaryDirectory() as work:
            print(parts[part](Path(options.keep or work), options), flush=True)


if __name__ == "__main__":
    main()
