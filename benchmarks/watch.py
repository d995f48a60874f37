"""`ingest --watch`: the time from saving a file to finding it, and a run of random changes."""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

import lancedb
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import pagemill
from benchmarks.busy_drive import Drive
from benchmarks.commands import family, megabytes, run
from benchmarks.generated import FULL_PAGE, make_pdf
from pagemill.store.heartbeat import read_heartbeat
from pagemill.store.schema import DOCUMENT_TABLES
from pagemill.store.tables import Store

OUTAGES = ("source", "out", "index")
PATIENCE = 600  # seconds


class Watch:
    def __init__(self, source: Path, out: Path, *flags: str) -> None:
        self.out, self.log = out, out.with_suffix(".log")
        self._command = [sys.executable, "-m", "pagemill", "ingest", str(source), "--out", str(out)]
        self._command += ["--watch", "--index=lancedb", *flags]
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, stderr=log)

    def catch_up(self) -> None:
        """Waits for two beats in a row with no lag, since events may gather during a pass."""
        since, calm = time.time(), set[float]()

        def has_caught_up() -> bool:
            beat = read_heartbeat(Store(self.out))
            if not beat or beat["updated_at"] < since or beat["watching"]["lag_seconds"]:
                calm.clear()
            else:
                calm.add(beat["updated_at"])
            return len(calm) > 1

        self.until(has_caught_up, every=1)

    def until(self, holds: Callable[[], object], every: float = 0.1) -> None:
        deadline = time.monotonic() + PATIENCE
        while not holds():
            if self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the watch has stopped, or does not get there:\n{self.log.read_text()}")
            time.sleep(every)

    def cpu_seconds(self) -> float:
        return sum(sum(own.cpu_times()[:2]) for own in family(psutil.Process(self.process.pid)))

    def stop(self) -> None:
        self.process.send_signal(signal.SIGTERM)
        if self.process.wait(PATIENCE):
            sys.exit(f"it exited with {self.process.returncode}:\n{self.log.read_text()}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def latency(folder: Path, saves: int, flags: list[str]) -> None:
    source, out, seconds = folder / "in", folder / "out", []
    source.mkdir()
    (source / "0.pdf").write_bytes(make_pdf(0, 10, FULL_PAGE))
    with closing(Watch(source, out, *flags)) as watch:
        watch.catch_up()
        searcher, draw = pagemill.Searcher(out, rerank=False), random.Random(0)
        searcher.search("harbour")
        before = watch.cpu_seconds()
        for seed in range(1001, 1001 + saves):
            time.sleep(draw.uniform(0.5, 1))
            data, name, started = make_pdf(seed, 10, FULL_PAGE), f"{seed}.pdf", time.monotonic()
            (source / name).write_bytes(data)

            def is_found(seed: int = seed, name: str = name) -> bool:
                return any(hit["relative_path"] == name for hit in searcher.search(str(seed)))

            watch.until(is_found, every=0.2)
            seconds.append(time.monotonic() - started)
        cpu = (watch.cpu_seconds() - before) / saves
        watch.stop()
    started = time.monotonic()
    run(sys.executable, "-m", "pagemill", "parse", source / name, "--format=chunks", *flags)
    p95, peer = quantiles(seconds, n=20, method="inclusive")[-1], time.monotonic() - started
    print(
        f"{' '.join(flags) or 'no vectors'}: found after {median(seconds):.1f} s (median), "
        f"{p95:.1f} s (P95), of {saves} saves, with {cpu:.1f} CPU s each; "
        f"a `parse` of one file takes {peer:.1f} s"
    )


@contextmanager
def unreachable(link: Path) -> Iterator[None]:
    """As a dead network mount is: nothing can be read there, or made."""
    target = link.readlink()
    for points_at in (link / "nowhere", target):
        link.with_suffix(".new").symlink_to(points_at)
        link.with_suffix(".new").replace(link)
        if points_at != target:
            yield


def linked(link: Path, target: Path) -> Path:
    target.mkdir()
    link.symlink_to(target)
    return link


def contents(out: Path) -> dict[str, list[Any]]:
    """Without the values that tell when a row was written."""
    tables = {name: Store(out).read(name) for name in DOCUMENT_TABLES}
    tables["index"] = lancedb.connect(out / "index").open_table("chunks").to_arrow()
    when = {"batch_id", "run_id"}
    rows = {n: t.drop_columns([*when & {*t.column_names}]).to_pylist() for n, t in tables.items()}
    for record in rows["index"]:
        record["details"] = json.loads(record["details"])
        record["stamps_agree"] = record.pop("stamp") == record["details"].pop("stamp")
    return {name: sorted(own, key=repr) for name, own in rows.items()}


def disk_megabytes(folder: Path) -> float:
    used = subprocess.run(["du", "-sLb", folder], capture_output=True, text=True)
    return int(used.stdout.split()[0]) / 1e6


def churn(folder: Path, files: int, changes: int, faults: int, rate: float, seed: int) -> None:
    """Two watches follow one SOURCE. One is killed; the other never, so its memory tells."""
    source, draw = linked(folder / "in", folder / "in-disk"), random.Random(seed)
    drive = Drive(folder / "in-disk", files, seed)
    settings = ("max_prune_share=1", "watching.retain_seconds=10", "workers=1")
    flags = ["--prune", "--ocr=off", *(f"--set={each}" for each in settings)]
    kinds = [kind for _ in range(faults) for kind in draw.sample(["kill", *OUTAGES], 4)][:faults]
    plan = dict(zip(sorted(draw.sample(range(1, changes), faults)), kinds, strict=True))
    samples: list[tuple[float, float, float]] = []
    with ExitStack() as stack:
        outs = [linked(folder / name, folder / f"{name}-disk") for name in ("steady", "killed")]
        indexes = [linked(out / "index", folder / f"{out.name}-index") for out in outs]
        steady, killed = (stack.enter_context(closing(Watch(source, o, *flags))) for o in outs)
        for watch in (steady, killed):
            watch.catch_up()
        away, until = stack.enter_context(ExitStack()), 0
        process, links = psutil.Process(steady.process.pid), {"out": outs, "index": indexes}
        for number in range(changes):
            drive.change()
            time.sleep(draw.expovariate(rate))
            if number == until or number in plan:
                away.close()
            if plan.get(number) == "kill":
                killed.close()
            elif number in plan:
                for link in links.get(plan[number], [source]):
                    away.enter_context(unreachable(link))
                until = number + round(rate * draw.uniform(2, 4))
            # It ends by itself too, if it starts during an outage.
            if number > until and killed.process.poll() is not None:
                killed.start()
            if number % 10 == 0:
                disk = disk_megabytes(folder / "steady-disk") if number > until else 0
                samples.append((megabytes(process), disk, sum(process.cpu_times()[:2])))
        away.close()
        killed.close()
        killed.start()
        for watch in (steady, killed):
            watch.catch_up()
            watch.stop()
    pagemill.ingest(source, folder / "fresh", ocr="off", index="lancedb")
    fresh = contents(folder / "fresh")
    wrong = [f"{o.name}/{n}" for o in outs for n, rows in contents(o).items() if rows != fresh[n]]
    print(f"{changes:,} changes: {dict(drive.done)}\nfaults: {dict(Counter(kinds))}")
    print(f"outages that the steady watch outlasted: {steady.log.read_text().count('again after')}")
    first, last = samples[: len(samples) // 3], samples[-(len(samples) // 3) :]
    for at, name in enumerate(("memory", "disk")):
        before, after = (fmean([s[at] for s in own if s[at]] or [1]) for own in (first, last))
        print(f"{name}: {before:.1f} MB in the first third, {after:.1f} MB in the last", end="")
        print(f" ({after / before:.2f}x)")
    before, after = (own[-1][2] - own[0][2] for own in (first, last))
    print(f"CPU: {before:.0f} s in the first third, {after:.0f} s in the last")
    if wrong:
        sys.exit(f"these differ from a fresh ingest's: {', '.join(wrong)}")
    print("the tables and the index equal a fresh ingest's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["latency", "churn"])
    parser.add_argument("--saves", type=int, default=40)
    parser.add_argument("--embed", action="store_true")
    parser.add_argument("--embed-model")
    parser.add_argument("--files", type=int, default=60, help="in SOURCE, about")
    parser.add_argument("--changes", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=24)
    parser.add_argument("--rate", type=float, default=8, help="changes a second")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder for SOURCE, OUT and the logs")
    given = parser.parse_args()
    os.environ.pop("RAY_ADDRESS", None)
    with tempfile.TemporaryDirectory() as temp:
        folder = Path(given.keep or temp).resolve()
        folder.mkdir(exist_ok=True)
        if given.what == "churn":
            churn(folder, given.files, given.changes, given.faults, given.rate, given.seed)
        else:
            flags = [f"--embed-model={given.embed_model}"] if given.embed_model else []
            latency(folder, given.saves, ["--embed"] * given.embed + flags)


if __name__ == "__main__":
    main()
