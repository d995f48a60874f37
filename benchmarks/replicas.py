"""The throughput of `ingest` over that of bare engines, on 1 to 8 logical GPUs. The engine is FAKE.

Both are timed over the same requests of each device: from when every replica has filled its slots
to when the first runs dry. The bare engines are called directly, with every request waiting.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from bisect import bisect
from pathlib import Path

from PIL import Image
from ray import serve

sys.path.insert(0, ROOT := str(Path(__file__).resolve().parent.parent))

from benchmarks import fake_engine
from benchmarks.fake_backend import DIALECT, FakeBackend
from benchmarks.saturation import make_corpus
from pagemill.config import build_config
from pagemill.models.dialects.dialect import Options, Task
from pagemill.pipeline.cluster import connected
from pagemill.pipeline.ingesting import run_ingest
from pagemill.pipeline.quiet import quiet_ray
from pagemill.serving.client import model_application

REGIONS_A_PAGE = 0.65
START_SECONDS = 600
Starts = dict[str, list[float]]  # when each of a device's requests began


def through_ingest(gpus: int, pages: int, scratch: Path) -> Starts:
    source = scratch / f"source-{gpus}"
    source.mkdir()
    regions = sum(make_corpus(source, pages))
    settings = {
        "model": "benchmarks.fake_backend:MODEL",
        "serving": {"min_replicas": gpus, "max_replicas": gpus},
    }
    with model_application(build_config(settings), f"replicas-{gpus}") as name:
        deadline = time.monotonic() + START_SECONDS
        while serve.status().applications[name].status != "RUNNING":
            if time.monotonic() > deadline:
                sys.exit(f"{gpus} replicas did not start")
            time.sleep(1)
        run_ingest(source, scratch / f"out-{gpus}", settings | {"serving.application": name}, None)
    logs = list(scratch.glob("*.starts"))
    starts = {log.name.split(".")[0]: list(map(float, log.read_text().split())) for log in logs}
    if not (len(logs) == len(starts) == gpus and all(map(str.isdigit, starts))):
        sys.exit(f"expected {gpus} replicas on a device each, and saw {[p.name for p in logs]}")
    if sum(map(len, starts.values())) != regions:
        sys.exit(f"expected a request for each of {regions} regions")
    for log in logs:
        log.unlink()
    return starts


async def bare(counts: dict[str, int]) -> Starts:
    request = DIALECT.request([Image.new("RGB", (1, 1))], Task.PAGE, Options())
    engines = {device: FakeBackend(fake_engine.settings(), device) for device in counts}
    await asyncio.gather(
        *(engines[device].generate(request) for device in counts for _ in range(counts[device]))
    )
    return {device: engine.starts for device, engine in engines.items()}


def steady_requests(starts: Starts, slots: int) -> dict[str, tuple[int, int]]:
    """The first and the last of each device's."""
    full = max(times[slots] for times in starts.values())
    dry = min(times[-1] for times in starts.values())
    return {name: (bisect(times, full), bisect(times, dry) - 1) for name, times in starts.items()}


def throughput(starts: Starts, requests: dict[str, tuple[int, int]]) -> float:
    return sum(
        (last - first) / (starts[device][last] - starts[device][first])
        for device, (first, last) in requests.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--slots", type=int, default=16, help="of each replica")
    parser.add_argument("--latency", type=float, default=2, help="mean seconds a region")
    parser.add_argument("--seconds", type=float, default=30, help="of work at each size")
    options = parser.parse_args()
    shares = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[fake_engine.VARIABLE] = json.dumps([scratch, options.slots, options.latency])
        os.environ |= {"PYTHONPATH": ROOT, "RAY_ADDRESS": "local"}
        with quiet_ray(), connected(num_gpus=max(options.gpus)):
            for gpus in options.gpus:
                regions = gpus * options.slots * options.seconds / options.latency
                ours = through_ingest(gpus, round(regions / REGIONS_A_PAGE), Path(scratch))
                alone = asyncio.run(bare({device: len(times) for device, times in ours.items()}))
                requests = steady_requests(ours, options.slots)
                rate, bare_rate = throughput(ours, requests), throughput(alone, requests)
                shares.append(rate / bare_rate)
                print(
                    f"devices {','.join(sorted(ours))}: {rate:.1f} regions a second, "
                    f"{bare_rate:.1f} bare, {shares[-1]:.3f}",
                    flush=True,
                )
    print(f"{min(shares):.3f} of the bare engines' throughput at worst (fake engine)")


if __name__ == "__main__":
    main()
