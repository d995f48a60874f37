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

from pagemill.chunking.chunks import chunk_document
from pagemill.config import Config
from pagemill.embedding.embedder import load_embedder
from pagemill.models import configured_model, load_engine
from pagemill.models.dialects.dialect import Task
from pagemill.sources.source import Source
from pagemill.steps.asking import EngineSlots
from pagemill.steps.assembling import assemble
from pagemill.steps.reading import SourceReader
from pagemill.steps.report import Estimate
from pagemill.store.copies import Copies
from pagemill.store.selection import Selection
from pagemill.store.tables import Store
from pagemill.store.vectors import stored_model

DOCUMENTS = 40
PAGES = 8  # of each, evenly spread
REGIONS = 3  # that a model on the CPU is timed on
CHUNKS = 16  # likewise


class _Sample(NamedTuple):
    """Scaled to its whole document."""

    pages: int
    regions: float
    seconds: float
    images: list[bytes]
    characters: float  # to embed
    texts: list[str]


def estimate(selection: Selection, store: Store, config: Config, pruned: int) -> Estimate:
    sources = selection.to_read
    size = sum(source.size for source in sources)
    # The largest hold many of the pages, so they are counted and not left to chance.
    largest = heapq.nlargest(DOCUMENTS // 4, sources, key=lambda source: source.size)
    others = (source for source in sources if source not in largest)
    chosen = heapq.nsmallest(DOCUMENTS - len(largest), others, key=lambda source: source.doc_id)
    weights = [1.0] * len(largest) + [(len(sources) - len(largest)) / len(chosen) for _ in chosen]
    picked = [*largest, *chosen]
    stored = Copies(store.url, config).unchanged(picked) if store.exists and picked else {}
    with closing(SourceReader(config)) as reader:
        samples = [_sample(source, reader, config, source in stored) for source in picked]
    read = [(sample, weight) for sample, weight in zip(samples, weights, strict=True) if sample]
    regions = sum(sample.regions * weight for sample, weight in read)
    cores = config.workers or os.cpu_count() or 1
    each = _seconds_a_region([image for sample, _ in read for image in sample.images], config)
    characters = sum(sample.characters * weight for sample, weight in read)
    pace = _seconds_a_character([t for sample, _ in read for t in sample.texts], store, config)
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
        relabelled=len(selection.to_relabel),
        pruned=pruned,
        embedding_hours=None if pace is None else characters * pace / cores / 3600,
    )


def _sample(
    source: Source, reader: SourceReader, config: Config, is_stored: bool
) -> _Sample | None:
    (whole,) = reader.plan(source, split=False)
    if whole.failure:
        return None
    count = min(PAGES, whole.last)
    numbers = [1 + (2 * n + 1) * whole.last // (2 * count) for n in range(count)]
    started = time.monotonic()
    parts = [reader.read(replace(whole, first=number, last=number)) for number in numbers]
    chunks = chunk_document(assemble(parts), config.chunking, None, config.showing)
    texts = [chunk.embed_text for chunk in chunks]
    seconds, scale = time.monotonic() - started, whole.last / count
    images = [h.image for part in parts for page in part.pages for h in page.holes if h.image]
    if is_stored:  # its blocks are taken from OUT
        seconds, images = 0.0, []
    characters = sum(map(len, texts)) * scale
    return _Sample(whole.last, len(images) * scale, seconds * scale, images[:1], characters, texts)


def _seconds_a_character(texts: Sequence[str], store: Store, config: Config) -> float | None:
    """Of one core."""
    if not (config.embed and texts):
        return 0.0
    if config.embedding.gpu or config.embedding.endpoint:
        return None
    embedder = load_embedder(config, stored_model(store))
    embedder.passages(["."])  # loads the weights
    timed, started = texts[:: -(-len(texts) // CHUNKS)], time.process_time()
    embedder.passages(timed)
    return (time.process_time() - started) / sum(map(len, timed))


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
