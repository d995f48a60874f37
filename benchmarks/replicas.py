"""Serve replicas' throughput over that of bare engines, on 1 to 8 logical GPUs. The engine is FAKE.

Both are timed over the same requests of each device: from when every replica has filled its slots
to when the first runs dry. The bare engines are called directly, with every request waiting.
The pages are read beforehand, or a small machine would measure its readers.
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
from benchmarks.fake_backend import ADAPTER, FakeBackend
from benchmarks.saturation import picture
from pagemill.config import Config, EngineSettings, build_config
from pagemill.document import WHOLE_PAGE, Page, Reason, Region
from pagemill.formats.reader import OcrRegion, PartContent
from pagemill.inference.registry import configured_model
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.ray_cluster.connection import connected
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_serve.client import ModelClient, model_application
from pagemill.runners.ray_serve.sizing import QUEUE_DEPTH, most_replicas
from pagemill.sources.source import Source
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange, PartRange

START_SECONDS = 600
Starts = dict[str, list[float]]  # when each of a device's requests began


async def recognize(application: str, config: Config, parts: list[ParsedRange]) -> None:
    window = most_replicas(config) * fake_engine.settings().slots * QUEUE_DEPTH
    pool = RegionPool(
        ModelClient(application, config), config.model, configured_model(config), window
    )
    await asyncio.gather(*map(pool.recognize, parts))


def page_of(number: int) -> ParsedRange:
    ocr_region = OcrRegion(Region(1, WHOLE_PAGE, Reason.SCAN), 0, picture(f"page {number}"))
    source = Source(f"file:///{number}", str(number), 0, "", b"")
    return ParsedRange(
        PartRange(source, 1, 1), "reader", (PartContent(Page(1, 1, 1), ocr_regions=(ocr_region,)),)
    )


def through_replicas(gpus: int, regions: int, scratch: Path) -> Starts:
    replicas = {"min_replicas": gpus, "max_replicas": gpus}
    config = build_config({"model": "benchmarks.fake_backend:MODEL", "serving": replicas})
    with model_application(config, f"replicas-{gpus}") as name:
        deadline = time.monotonic() + START_SECONDS
        while serve.status().applications[name].status != "RUNNING":
            if time.monotonic() > deadline:
                sys.exit(f"{gpus} replicas did not start")
            time.sleep(1)
        asyncio.run(recognize(name, config, list(map(page_of, range(regions)))))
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
    request = ADAPTER.request([Image.new("RGB", (1, 1))], Task.PAGE, EngineSettings())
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
    parser.add_argument("--latency", type=float, default=5, help="mean seconds a region")
    parser.add_argument("--seconds", type=float, default=35, help="of work at each size")
    options = parser.parse_args()
    shares = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[fake_engine.VARIABLE] = json.dumps([scratch, options.slots, options.latency])
        os.environ |= {"PYTHONPATH": ROOT, "RAY_ADDRESS": "local"}
        with quiet_ray(), connected(num_gpus=max(options.gpus)):
            for gpus in options.gpus:
                regions = gpus * options.slots * options.seconds / options.latency
                ours = through_replicas(gpus, round(regions), Path(scratch))
                alone = asyncio.run(bare({device: len(times) for device, times in ours.items()}))
                requests = steady_requests(ours, options.slots)
                rate, bare_rate = throughput(ours, requests), throughput(alone, requests)
                shares.append(rate / bare_rate)
                print(
                    f"devices {','.join(sorted(ours))}: {rate:.1f} regions a second, "
                    f"{bare_rate:.1f} bare, {shares[-1]:.3f}",
                    flush=True,
                )
            serve.shutdown()  # or the routers outlive the cluster
    print(f"{min(shares):.3f} of the bare engines' throughput at worst (fake engine)")


if __name__ == "__main__":
    main()
