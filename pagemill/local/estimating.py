"""`ingest --dry-run`: what a run would cost, from a sample that is read here."""

import asyncio
import heapq
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.models import configured_model, load_engine
from pagemill.models.dialects.dialect import Task
from pagemill.sources.source import Source, SourceList
from pagemill.steps.asking import EngineSlots
from pagemill.steps.assembling import assemble
from pagemill.steps.reading import SourceReader
from pagemill.steps.report import Estimate

DOCUMENTS = 40
PAGES = 8  # of each, evenly spread
REGIONS = 3  # that a model on the CPU is timed on


class _Sample(NamedTuple):
    """Scaled to its whole document."""

    pages: int
    regions: float
    seconds: float
    images: list[bytes]


def estimate(sources: SourceList, config: Config, relabelled: int, pruned: int) -> Estimate:
    size = sum(source.size for source in sources)
    # The largest hold many of the pages, so they are counted and not left to chance.
    largest = heapq.nlargest(DOCUMENTS // 4, sources, key=lambda source: source.size)
    others = (source for source in sources if source not in largest)
    chosen = heapq.nsmallest(DOCUMENTS - len(largest), others, key=lambda source: source.doc_id)
    weights = [1.0] * len(largest) + [(len(sources) - len(largest)) / len(chosen) for _ in chosen]
    with closing(SourceReader(config)) as reader:
        samples = [_sample(source, reader) for source in (*largest, *chosen)]
    read = [(sample, weight) for sample, weight in zip(samples, weights, strict=True) if sample]
    regions = sum(sample.regions * weight for sample, weight in read)
    cores = config.workers or os.cpu_count() or 1
    each = _seconds_a_region([image for sample, _ in read for image in sample.images], config)
    return Estimate(
        documents=len(sources),
        bytes=size,
        sampled=len(samples),
        failed=round(sum(weights) - sum(weight for _, weight in read)),
        pages=round(sum(sample.pages * weight for sample, weight in read)),
        regions=round(regions),
        cores=cores,
        reading_hours=sum(sample.seconds * weight for sample, weight in read) / cores / 3600,
        model_hours=None if each is None else regions * each / cores / 3600,
        relabelled=relabelled,
        pruned=pruned,
    )


def _sample(source: Source, reader: SourceReader) -> _Sample | None:
    (whole,) = reader.plan(source, split=False)
    if whole.failure:
        return None
    count = min(PAGES, whole.last)
    numbers = [1 + (2 * n + 1) * whole.last // (2 * count) for n in range(count)]
    started = time.monotonic()
    parts = [reader.read(replace(whole, first=number, last=number)) for number in numbers]
    assemble(parts)
    seconds, scale = time.monotonic() - started, whole.last / count
    images = [h.image for part in parts for page in part.pages for h in page.holes if h.image]
    return _Sample(whole.last, len(images) * scale, seconds * scale, images[:1])


def _seconds_a_region(images: Sequence[bytes], config: Config) -> float | None:
    if not images:
        return 0.0
    if configured_model(config).gpu or config.endpoint:
        return None
    engine = EngineSlots(load_engine(config), 1)

    async def timed() -> float:
        started = time.monotonic()
        for image in images[:REGIONS]:
            await engine.ask(Task.PAGE, [image])
        return (time.monotonic() - started) / len(images[:REGIONS])

    with ThreadPoolExecutor(1) as thread:  # the caller may be inside a loop, as in a notebook
        return thread.submit(asyncio.run, timed()).result()
