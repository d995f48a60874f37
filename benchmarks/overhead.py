"""Ray's overhead: the wall time of `ingest` over that of `parse --workers 2`, start-up aside.

The corpus is repeated under other names until `parse` takes a minute. A command's start-up is its
whole wall time on `examples/report.pdf`, which needs no model: loading one counts as overhead.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import run

ROOT = Path(__file__).resolve().parent.parent
PAGEMILL = [sys.executable, "-m", "pagemill"]


def timed(*arguments: str | Path) -> float:
    started = time.perf_counter()
    run(*PAGEMILL, *arguments)
    return time.perf_counter() - started


def parse(source: Path, ocr: str) -> float:
    return timed("parse", source, "--to", f"{source}-parsed", "--workers", "2", "--ocr", ocr)


def ingest(source: Path, ocr: str) -> float:
    return timed("ingest", source, "--out", f"{source}-out", "--set", "workers=2", "--ocr", ocr)


def repeat(files: list[Path], folder: Path, copies: int) -> Path:
    folder.mkdir(exist_ok=True)
    for copy in range(copies):
        for file in files:
            shutil.copyfile(file, folder / f"{copy:03}-{file.name}")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared/corpus/filings")
    parser.add_argument("--seconds", type=float, default=60, help="how long `parse` must last")
    parser.add_argument("--ocr", choices=["auto", "off"], default="auto")
    options = parser.parse_args()
    files = sorted(options.corpus.glob("*.pdf"))
    if not files:
        parser.error(f"no PDFs in {options.corpus}; name a folder of them with --corpus")

    with tempfile.TemporaryDirectory() as scratch:
        tiny = repeat([ROOT / "examples/report.pdf"], Path(scratch, "tiny"), 1)
        parse_startup, ingest_startup = parse(tiny, options.ocr), ingest(tiny, options.ocr)

        source, copies = Path(scratch, "corpus"), 1
        while (parse_time := parse(repeat(files, source, copies), options.ocr)) < options.seconds:
            copies = math.ceil(1.15 * copies * options.seconds / parse_time)
        ingest_time = ingest(source, options.ocr)
        status = subprocess.check_output([*PAGEMILL, "status", f"{source}-out", "--json"])

    pages = json.loads(status)["pages"]
    print(f"{copies} copies of {len(files)} files, {pages:,} pages, --ocr {options.ocr}")
    rows = (("parse", parse_time, parse_startup), ("ingest", ingest_time, ingest_startup))
    for name, seconds, startup in rows:
        rate = pages / (seconds - startup)
        print(f"{name:<7}{seconds:6.1f} s, of which start-up {startup:4.1f} s; {rate:.0f} pages/s")
    ratio = (ingest_time - ingest_startup) / (parse_time - parse_startup)
    print(
        f"{ratio:.2f} times the wall time of parse, start-up aside "
        f"({ingest_time / parse_time:.2f} with it)"
    )


if __name__ == "__main__":
    main()
