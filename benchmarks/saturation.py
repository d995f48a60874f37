"""How busy `ingest` keeps the replicas' slots, beside a pool for each page. The engine is FAKE.

Two replicas on logical GPUs; 0.65 regions a page; one long document among many short ones; one
reply a hundred times slower than the mean. The share is measured from the moment that both
replicas have had a request (the end of ramp-up) to the start of the last one (the drain).
"""

import argparse
import asyncio
import io
import json
import os
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pymupdf
from PIL import Image, ImageDraw
from ray import serve

sys.path.insert(0, ROOT := str(Path(__file__).resolve().parent.parent))

from benchmarks import fake_engine
from pagemill.commands.ingest import run_ingest
from pagemill.config import Config, build_config
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.ray_cluster.connection import connected
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_serve.client import ModelClient, model_application
from pagemill.stages.report import DocumentDone, Observer, RangeDone

REPLICAS = READERS = 2
REGION_COUNTS, REGION_WEIGHTS = (0, 1, 2, 3), (0.55, 0.30, 0.10, 0.05)  # 0.65 a page
LONG_SHARE = 0.4  # of all pages
BASELINE_PAGES = 300


def make_corpus(folder: Path, pages: int) -> list[int]:
    """Returns the number of regions on each page."""
    chance = random.Random(0)
    counts = chance.choices(REGION_COUNTS, REGION_WEIGHTS, k=pages)
    lengths: list[int] = []
    short_pages = pages - int(pages * LONG_SHARE)
    while (left := short_pages - sum(lengths)) > 0:
        lengths.append(min(left, chance.randint(1, 12)))
    lengths.insert(len(lengths) // 2, pages - short_pages)
    remaining = iter(enumerate(counts))
    for number, length in enumerate(lengths):
        document = pymupdf.open()
        for _ in range(length):
            serial, regions = next(remaining)
            page = document.new_page()
            page.insert_text((60, 60), [f"Line {line} of page {serial}." for line in range(12)])
            for slot in range(regions):
                place = (60, 300 + 150 * slot, 300, 400 + 150 * slot)
                page.insert_image(place, stream=picture(f"picture {serial}-{slot}"))
        document.save(folder / f"{number:05}.pdf", deflate=True)
    return counts


def picture(text: str) -> bytes:
    """Each is distinct, so that the cache spares none."""
    image = Image.new("L", (240, 100), "white")
    ImageDraw.Draw(image).text((10, 40), text)
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()


class ReadersByDocument(Observer):
    def __init__(self) -> None:
        self._readers: defaultdict[str, set[str]] = defaultdict(set)
        self.longest = (0, 0)  # pages, readers

    def begin(self, documents: int) -> None:
        print(f"ingesting {documents:,} documents", flush=True)

    def range_done(self, done: RangeDone) -> None:
        self._readers[done.doc_id].add(done.reader)

    def document_done(self, done: DocumentDone) -> None:
        self.longest = max(self.longest, (done.pages, len(self._readers[done.doc_id])))


async def pool_per_page(application: str, config: Config, counts: list[int]) -> None:
    """Each reader sends one page's regions together and waits for them. Reading costs nothing."""
    client = ModelClient(application, config)
    image = picture("any")
    pages = iter(counts)

    async def reader() -> None:
        for regions in pages:
            await asyncio.gather(*(client.infer(Task.PAGE, [image]) for _ in range(regions)))

    await asyncio.gather(*(reader() for _ in range(READERS)))


def busy_share(requests: list[fake_engine.Request], slots: int) -> tuple[float, float]:
    """The share, and the seconds that it is measured over."""
    devices = {request.device for request in requests}
    if len(devices) != REPLICAS:
        sys.exit(f"expected {REPLICAS} replicas on a GPU each, and saw the devices {devices}")
    start = max(min(r.started for r in requests if r.device == device) for device in devices)
    end = max(request.started for request in requests)
    busy = sum(max(0, min(r.finished, end) - max(r.started, start)) for r in requests)
    return busy / ((end - start) * slots * REPLICAS), end - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--slots", type=int, default=8, help="of each replica")
    parser.add_argument("--latency", type=float, default=0.3, help="mean seconds a region")
    options = parser.parse_args()
    settings = {
        "model": "benchmarks.fake_engine:MODEL",
        "workers": READERS,
        "serving": {"min_replicas": REPLICAS, "max_replicas": REPLICAS},
    }
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        source.mkdir()
        counts = make_corpus(source, options.pages)
        os.environ[fake_engine.VARIABLE] = json.dumps([scratch, options.slots, options.latency])
        os.environ |= {"PYTHONPATH": ROOT, "RAY_ADDRESS": "local"}
        with quiet_ray(), connected(num_gpus=REPLICAS):
            readers = ReadersByDocument()
            report = run_ingest(source, Path(scratch, "out"), settings, readers)
            flattened = fake_engine.take_requests()
            config = build_config(settings)
            with model_application(config, "baseline") as application:
                asyncio.run(pool_per_page(application, config, counts[:BASELINE_PAGES]))
            per_page = fake_engine.take_requests()
            serve.shutdown()  # or the baseline's router outlives the cluster

    if report.pages != options.pages or len(flattened) != sum(counts) or readers.longest[1] < 2:
        sys.exit(f"the run is not valid: {len(flattened)} requests, {readers.longest}, {report}")
    share, seconds = busy_share(flattened, options.slots)
    slowest = max(request.finished - request.started for request in flattened)
    print(f"{report.pages:,} pages, {len(flattened) / report.pages:.2f} regions a page")
    print(f"{REPLICAS} replicas of {options.slots} slots, mean latency {options.latency} s")
    print(f"the slowest reply took {slowest:.1f} s")
    print("the longest document, of {:,} pages, went to {} readers".format(*readers.longest))
    print(f"pool per page: {busy_share(per_page, options.slots)[0]:.3f} of slots busy")
    print(f"{share:.3f} of slots busy with the flattened pool, over {seconds:.0f} s (fake engine)")


if __name__ == "__main__":
    main()
