"""Nodes with logical GPUs come up from zero under load and go afterwards; one is killed meanwhile.

Ray's own autoscaler with its fake node provider, and a FAKE engine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks import fake_engine
from benchmarks.generated import write_corpus
from benchmarks.local_cluster import autoscaling, kill_tree, node_type
from pagemill import status
from pagemill.store.tables import Store

IDLE_MINUTES = 0.3
GONE_SECONDS = 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    pages = parser.parse_args().pages
    nodes = {"cpu": node_type(0, 2, CPU=2), "gpu": node_type(0, 2, CPU=0, GPU=1)}
    with tempfile.TemporaryDirectory() as work:
        source, out = write_corpus(Path(work, "source"), pages, 40, 5, 2), Path(work, "out")
        engine = {fake_engine.VARIABLE: json.dumps(fake_engine.Settings(work, 4, 0.4))}
        command = [sys.executable, "-m", "pagemill", "ingest", source, "--out", out]
        command += ["--set=pipeline.runner=ray"]
        with autoscaling(IDLE_MINUTES, engine, **nodes) as cluster:
            started, history, killed = time.monotonic(), [(0, 0, 0)], False

            def look() -> tuple[int, int]:
                time.sleep(1)
                now = len(cluster.workers("cpu")), len(cluster.workers("gpu"))
                state = (*now, len(cluster.processes("MapBatches(Read)")))
                if state != history[-1]:
                    history.append(state)
                    line = "{:4.0f} s: {} CPU nodes, {} GPU nodes, {} readers"
                    print(line.format(time.monotonic() - started, *state), flush=True)
                return now

            model = "--model=benchmarks.fake_engine:MODEL"
            with subprocess.Popen([*map(str, command), model], env=cluster.environment) as job:
                while job.poll() is None:
                    look()
                    if not killed and sum(log.read_text().count("\n") for log in logs(work)) > 50:
                        kill_tree(cluster.workers("gpu")[0])
                        killed = True
                        print("killed a GPU node", flush=True)
            ended = time.monotonic()
            while look() != (0, 0) and time.monotonic() - ended < GONE_SECONDS:
                pass
        outcomes = Store(out).read("regions")["outcome"].to_pylist()
        lost = pages - status(out).pages + sum(outcome != "read" for outcome in outcomes)
    most, left = max(state[1] for state in history), sum(history[-1][:2])
    print(f"{most} GPU nodes at most, one killed: {killed}; {left} nodes left (fake engine)")
    print(f"{lost} pages or regions lost")
    sys.exit(bool(job.returncode or lost or left or not killed))


def logs(folder: str) -> list[Path]:
    """One for each replica that has loaded."""
    return list(Path(folder).glob("*.log"))


if __name__ == "__main__":
    main()
