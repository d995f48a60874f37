"""The time to the first searchable chunk behind a slow listing, beside the listing's time.

The files lie in folders of 1,000 on a FAKE bucket, which answers each listing of a folder after
`--delay` seconds. The run is a process of its own, and is stopped once both times are known.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import pagemill
from benchmarks.fake_bucket import PROTOCOL
from pagemill.retrieval.databases.registry import open_index
from pagemill.store.tables import Store

ROOT = Path(__file__).resolve().parent.parent
LOOK_SECONDS = 0.5


def is_found(out: Path) -> bool:
    with suppress(pagemill.PagemillError):
        return bool(pagemill.search(out, "buoy", k=1))
    return False


def is_indexed(out: Path) -> bool:
    with suppress(pagemill.PagemillError), open_index("lancedb", Store(out), "read") as index:
        return bool(index.description() and index.stamps())
    return False


def installed(folder: Path) -> str:
    """Makes the fake bucket known to fsspec in every process. Returns their PYTHONPATH."""
    (info := folder / "fake_bucket-0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: fake-bucket\nVersion: 0\n")
    entry = f"[fsspec.specs]\n{PROTOCOL} = benchmarks.fake_bucket:FakeBucket\n"
    (info / "entry_points.txt").write_text(entry)
    return os.pathsep.join([str(folder), str(ROOT)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--delay", type=float, default=1.0)
    parser.add_argument("--runner", choices=["auto", "local", "ray"], default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out, end = Path(scratch, "out"), Path(scratch, "listed")
        command = [sys.executable, "-m", "pagemill", "ingest", f"{PROTOCOL}://docs", f"--out={out}"]
        command += ["--index=lancedb", f"--set=pipeline.runner={options.runner}"]
        variables = os.environ | {
            "PYTHONPATH": installed(Path(scratch)),
            "FAKE_BUCKET": f"{options.files} {options.delay} {end}",
        }
        waiting, times = {"searchable": is_found, "in the index": is_indexed}, {}
        started = time.time()
        with subprocess.Popen(command, env=variables) as job:
            try:
                while waiting or not end.exists():
                    has_ended = job.poll() is not None
                    for name in [name for name, look in waiting.items() if look(out)]:
                        times[name] = time.time() - started
                        del waiting[name]
                    if has_ended and (waiting or not end.exists()):
                        sys.exit("the run ended too early")
                    time.sleep(LOOK_SECONDS)
            finally:
                job.terminate()
        listing = float(end.read_text())
    print(f"{options.files:,} files are listed in {listing:.1f} s")
    for name, seconds in times.items():
        print(f"the first chunk is {name} after {seconds:.1f} s: {seconds / listing:.2f} of that")


if __name__ == "__main__":
    main()
