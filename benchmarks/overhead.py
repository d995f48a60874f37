"""The overhead of `ingest`, on Ray and with the local runner.

    first      README's first `ingest`, beside `parse` of the same files
    start-up   the whole wall time for `examples/report.pdf`, beside `ray.init()` and one task
    steady     the wall time over that of `parse --workers 2`, start-up aside

For the last, the corpus is repeated until `parse` takes a minute. Each copy gets bytes of its own,
so that `ingest` must read it. Loading a model counts as overhead.
"""

import argparse
import math
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import run
from pagemill.runners.ray_cluster.environment import PRIVATE_ENVIRONMENT

ROOT = Path(__file__).resolve().parent.parent
PAGEMILL = [sys.executable, "-m", "pagemill"]
RUNNERS = ("local", "ray")
# With the same care as pagemill takes that Ray reports to no one.
BARE_RAY = """
import os, sys
from pathlib import Path
os.environ.update({variables}, HOME=sys.argv[1], RAY_ADDRESS="local")
Path(sys.argv[1], "ray_bootstrap_config.yaml").write_text("provider: {{type: local}}")
import ray
ray.init(include_dashboard=False)
ray.get(ray.remote(lambda: 1).remote())
"""


def timed(*command: str | Path) -> float:
    started = time.perf_counter()
    run(*command)
    return time.perf_counter() - started


def parse(source: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as to:
        return timed(*PAGEMILL, "parse", source, "--to", to, *options)


def ingest(source: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        return timed(*PAGEMILL, "ingest", source, "--out", out, *options)


def on(runner: str) -> tuple[str, ...]:
    return "--set=workers=2", f"--set=pipeline.runner={runner}"


def bare_ray() -> float:
    with tempfile.TemporaryDirectory() as home:
        return timed(sys.executable, "-c", BARE_RAY.format(variables=PRIVATE_ENVIRONMENT), home)


def repeat(files: list[Path], folder: Path, copies: int) -> Path:
    for copy in range(copies):
        for file in files:
            (folder / f"{copy:03}-{file.name}").write_bytes(file.read_bytes() + b"\n%%%d\n" % copy)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared/corpus/filings")
    parser.add_argument("--seconds", type=float, default=60, help="how long `parse` must last")
    parser.add_argument("--ocr", choices=["auto", "off"], default="auto")
    parser.add_argument("--rounds", type=int, default=3, help="of which it takes the median")
    parser.add_argument("--short", action="store_true", help="leave out the steady part")
    options = parser.parse_args()
    files, ocr = sorted(options.corpus.glob("*.pdf")), f"--ocr={options.ocr}"
    if not (files or options.short):
        parser.error(f"no PDFs in {options.corpus}; name a folder of them with --corpus")

    examples, tiny = ROOT / "examples", ROOT / "examples/report.pdf"
    short: dict[str, Callable[[], float]] = {
        "first parse": lambda: parse(examples),
        "first ingest": lambda: ingest(examples),
        "parse": lambda: parse(tiny, "--workers=2", ocr),
        "bare": bare_ray,
        **{runner: partial(ingest, tiny, *on(runner), ocr) for runner in RUNNERS},
    }
    rounds = [{name: work() for name, work in short.items()} for _ in range(options.rounds)]
    took = {name: median(each[name] for each in rounds) for name in short}
    for label, own, peer, name in (
        ("first", "first ingest", "first parse", "parse"),
        ("start-up, local", "local", "parse", "parse"),
        ("start-up, ray", "ray", "bare", "a bare Ray"),
    ):
        ratio = f"{took[own] / took[peer]:.2f} times the {took[peer]:.1f} s of {name}"
        print(f"{label}: {took[own]:.1f} s, {ratio}", flush=True)
    if options.short:
        return

    with tempfile.TemporaryDirectory() as scratch:
        source, copies = Path(scratch), 1
        while (
            seconds := parse(repeat(files, source, copies), "--workers=2", ocr)
        ) < options.seconds:
            copies = math.ceil(1.15 * copies * options.seconds / seconds)
        print(f"{copies} copies of {len(files)} files, {ocr}: parse takes {seconds:.1f} s")
        long = {"parse": partial(parse, source, "--workers=2", ocr)}
        long |= {runner: partial(ingest, source, *on(runner), ocr) for runner in RUNNERS}
        rounds = [{name: work() for name, work in long.items()} for _ in range(options.rounds)]
    for runner in RUNNERS:
        shares = [(own[runner] - took[runner]) / (own["parse"] - took["parse"]) for own in rounds]
        whole = median(own[runner] / own["parse"] for own in rounds)
        print(
            f"steady, {runner}: {median(own[runner] for own in rounds):.1f} s, "
            f"{median(shares):.2f} times the wall time of parse, start-up aside "
            f"({min(shares):.2f} to {max(shares):.2f}; {whole:.2f} with it)"
        )


if __name__ == "__main__":
    main()
