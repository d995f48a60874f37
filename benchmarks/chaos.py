"""Seeded kills and storage faults in runs on a real Ray cluster and a real S3 server.

The cluster has a head and two nodes, which its autoscaler replaces. The engine is a FAKE. A run
that is killed is started again, and each finished OUT is compared with an undisturbed one.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import fsspec

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.faulty_proxy import FAULTS, FaultyProxy, faulty_proxy
from benchmarks.generated import make_pdf
from benchmarks.local_cluster import LocalCluster, autoscaling, kill_tree, node_type
from pagemill.store.heartbeat import read_heartbeat
from pagemill.store.tables import Store
from tests import s3_server

VICTIMS = {
    "reader": "MapBatches(Read)",
    "parser": "pagemill.formats.sandbox.worker",
    "recognizer": "MapBatches(Recognize)",
    "assembler": "MapBatches(Assemble)",
    "replica": "ServeReplica",
}
KINDS = ("driver", "node", *VICTIMS, *FAULTS)
TABLES = ("documents", "blocks", "regions", "chunks")
SOURCE = f"s3://{s3_server.BUCKET}/문서 #1 100%"
SETTINGS = ("pipeline.range_pages=8", "pipeline.commit_seconds=2", "workers=2")


class Chaos:
    def __init__(self, cluster: LocalCluster, proxy: FaultyProxy, seed: int) -> None:
        self._cluster, self._proxy, self._random = cluster, proxy, random.Random(seed)
        self.injected: Counter[str] = Counter()
        self.unprovoked: list[str] = []  # the last words of runs that stopped by themselves

    def schedule(self, count: int) -> list[str]:
        """Every kind once before any comes again."""
        rounds = (self._random.sample(KINDS, len(KINDS)) for _ in range(count))
        return [kind for kinds in rounds for kind in kinds][:count]

    def finish(self, out: str, faults: list[str]) -> None:
        """Takes faults off the list for as long as the job lasts."""
        command = [sys.executable, "-m", "pagemill", "ingest", SOURCE, "--out", out]
        command += [
            "--model=benchmarks.fake_engine:NUMBERS_ON_CPU",
            "--set=pipeline.runner=ray",
            *(f"--set={s}" for s in SETTINGS),
        ]
        while True:
            with (
                tempfile.TemporaryFile("w+") as log,
                subprocess.Popen(command, env=self._cluster.environment, stderr=log) as driver,
            ):
                for _ in self._progress(out, driver):
                    if faults and self._inject(faults[0], driver):
                        self.injected[faults[0]] += 1
                        print(f"  {faults.pop(0)}", flush=True)
                if driver.wait() == 0:
                    return
                if driver.returncode > 0:
                    log.seek(0)
                    self.unprovoked.append(log.read().strip().splitlines()[-1])
                    print(f"  stopped: {self.unprovoked[-1]}", flush=True)
                if len(self.unprovoked) > len(KINDS):
                    sys.exit("the job does not finish")

    def _progress(self, out: str, driver: subprocess.Popen[bytes]) -> Iterator[None]:
        """A moment at random after each time that the run is seen to move."""
        seen = 0
        while driver.poll() is None:
            time.sleep(0.5)
            state = read_heartbeat(Store(out)) or {"pages": 0}
            if state["pages"] not in (0, seen):
                seen = state["pages"]
                time.sleep(self._random.uniform(0, 2))
                yield

    def _inject(self, kind: str, driver: subprocess.Popen[bytes]) -> bool:
        if driver.poll() is not None:
            return False
        if kind in FAULTS:
            before, seconds = self._proxy.spoilt[kind], self._random.uniform(4, 12)
            self._proxy.fail(kind, seconds)
            time.sleep(seconds)
            return self._proxy.spoilt[kind] > before
        if kind == "driver":
            driver.kill()
            return True
        cluster = self._cluster
        found = cluster.workers() if kind == "node" else cluster.processes(VICTIMS[kind])
        if found:
            kill_tree(self._random.choice(found))
        return bool(found)


def rows(out: str, name: str) -> Counter[str]:
    table = Store(out).read(name)
    kept = table.select([c for c in table.column_names if c not in ("batch_id", "run_id")])
    return Counter(json.dumps(row) for row in kept.to_pylist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=22)
    parser.add_argument("--documents", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, help="these, in place of --faults")
    options = parser.parse_args()
    if not (weed := s3_server.find_weed()):
        parser.error("SeaweedFS is not installed; see docs/development.md")
    os.environ.update(s3_server.ENVIRONMENT, AWS_EC2_METADATA_DISABLED="true")
    lost, doubled = Counter[str](), Counter[str]()
    with (
        tempfile.TemporaryDirectory() as folder,
        s3_server.running(weed, Path(folder)),
        faulty_proxy(s3_server.PORT) as proxy,
    ):
        fs, draw = fsspec.filesystem("s3", use_listings_cache=False), random.Random(options.seed)
        s3_server.make_bucket(fs)
        for number in range(options.documents):
            pages = draw.choice([1, 3, 8, 20, 60])
            fs.pipe_file(f"{SOURCE}/[{number}] 보고?.pdf", make_pdf(number, pages, 10, 10))
        nodes = {"cpu": node_type(2, 2, CPU=2)}
        with autoscaling(60, {"AWS_ENDPOINT_URL": proxy.url}, **nodes) as cluster:
            chaos, calm = Chaos(cluster, proxy, options.seed), f"s3://{s3_server.BUCKET}/calm"
            chaos.finish(calm, [])
            expected = {name: rows(calm, name) for name in TABLES}
            faults, jobs = options.kinds or chaos.schedule(options.faults), 0
            while faults:
                jobs += 1
                print(f"job {jobs}", flush=True)
                chaos.finish(out := f"s3://{s3_server.BUCKET}/job-{jobs}", faults)
                for name in TABLES:
                    found = rows(out, name)
                    lost[name] += (expected[name] - found).total()
                    doubled[name] += (found - expected[name]).total()
    print(f"{chaos.injected.total()} faults in {jobs} jobs (fake engine): {dict(chaos.injected)}")
    print(f"{len(chaos.unprovoked)} runs stopped by themselves and were started again")
    for name in TABLES:
        print(
            f"{name:<10}{expected[name].total():>7} rows, {lost[name]} lost, {doubled[name]} more"
        )
    print(f"{lost['chunks'] + doubled['chunks']} chunks lost or doubled")
    sys.exit(bool(lost.total() + doubled.total()))


if __name__ == "__main__":
    main()
