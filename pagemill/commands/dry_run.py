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

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Config
from pagemill.formats.reader import OcrRegion
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.inference.registry import configured_model, load_engine
from pagemill.inference.slots import EngineSlots
from pagemill.inference.vlm.adapter import Task
from pagemill.sources.source import Source
from pagemill.stages.assemble import assemble
from pagemill.stages.parse import SourceReader
from pagemill.stages.report import Estimate
from pagemill.store.block_cache import BlockCache
from pagemill.store.change_detection import ChangeSet
from pagemill.store.reader import load_rows
from pagemill.store.tables import Store, split_superseded, sql_in
from pagemill.store.vectors import stored_model

DOCUMENTS = 40
PAGES = 8  # of each, evenly spread
REGIONS = 3  # that a model on the CPU is timed on
CHUNKS = 16  # likewise
PAGE_CHARACTERS = 2500  # taken for a scan, where the model cannot be tried here
_PROSE = "The committee met in March to review the budget, and agreed on a plan for the year. " * 16


class _Sample(NamedTuple):
    """Scaled to its whole document."""

    pages: int
    regions: float
    seconds: float
    ocr_regions: list[OcrRegion]  # its first and its largest
    unread: float  # the area, in pages, whose text only the model will give
    characters: float  # to embed
    texts: list[str]


class _Trial(NamedTuple):
    seconds: float | None  # for a region; None if the model cannot be timed here
    density: float  # characters in a page's area
    texts: list[str]


def estimate(selection: ChangeSet, store: Store, config: Config, pruned: int) -> Estimate:
    sources = selection.to_read
    size = sum(source.size for source in sources)
    # The largest hold many of the pages, so they are counted and not left to chance.
    largest = heapq.nlargest(DOCUMENTS // 4, sources, key=lambda source: source.size)
    others = (source for source in sources if source not in largest)
    chosen = heapq.nsmallest(DOCUMENTS - len(largest), others, key=lambda source: source.doc_id)
    weights = [1.0] * len(largest) + [(len(sources) - len(largest)) / len(chosen) for _ in chosen]
    picked = [*largest, *chosen]
    stored = BlockCache(store.url, config).unchanged(picked) if store.exists and picked else {}
    with closing(SourceReader(config)) as reader:
        samples = [_sample(source, reader, config, source in stored) for source in picked]
    texts = _stored_texts([s.doc_id for s in stored], store, config) if config.embed else {}
    for place, (source, sample) in enumerate(zip(picked, samples, strict=True)):
        if sample and (own := texts.get(source.doc_id)):  # they have what the model read
            samples[place] = sample._replace(characters=sum(map(len, own)), texts=own[:CHUNKS])
    read = [(sample, weight) for sample, weight in zip(samples, weights, strict=True) if sample]
    regions = sum(sample.regions * weight for sample, weight in read)
    cores = config.workers or os.cpu_count() or 1
    trial = _try_model([sample.ocr_regions for sample, _ in read if sample.ocr_regions], config)
    each = trial.seconds
    characters = sum((s.characters + s.unread * trial.density) * weight for s, weight in read)
    passages = [text for sample, _ in read for text in sample.texts] + trial.texts
    pace = _seconds_a_character(passages, store, config)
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
        relabelled=len(selection.new_metadata),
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
    chunks = chunk_document(assemble(parts), config.chunking, None, config.visibility)
    texts = [chunk.embed_text for chunk in chunks]
    seconds, scale = time.monotonic() - started, whole.last / count
    ocr_regions = [
        ocr_region
        for part in parts
        for page in part.pages
        for ocr_region in page.ocr_regions
        if ocr_region.image
    ]
    if is_stored:  # its blocks are taken from OUT
        seconds, ocr_regions = 0.0, []
    tried = [ocr_regions[0], max(ocr_regions, key=_area)] if ocr_regions else []
    unread = sum(_area(ocr_region) for ocr_region in ocr_regions if not ocr_region.blocks) * scale
    characters = sum(map(len, texts)) * scale
    regions = len(ocr_regions) * scale
    return _Sample(whole.last, regions, seconds * scale, tried, unread, characters, texts)


def _area(ocr_region: OcrRegion) -> float:
    return ocr_region.region.box.area


def _stored_texts(ids: Sequence[str], store: Store, config: Config) -> dict[str, list[str]]:
    if not ids:
        return {}
    rows = split_superseded(store.read("documents", None, sql_in("doc_id", ids)))[0]
    return {
        document.doc_id: [
            chunk.embed_text
            for chunk in chunk_document(document, config.chunking, None, config.visibility)
        ]
        for _, document, _ in load_rows(store, rows, "blocks")
    }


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


def _try_model(ocr_regions: Sequence[Sequence[OcrRegion]], config: Config) -> _Trial:
    """Timed on the first regions. The text is that of the largest, as the first may be logos."""
    if not ocr_regions:
        return _Trial(0.0, 0.0, [])
    if configured_model(config).gpu or config.endpoint:
        return _Trial(None, PAGE_CHARACTERS, [_PROSE])
    engine = EngineSlots(load_engine(config), 1)
    first = [own[0] for own in ocr_regions[:REGIONS]]
    largest = heapq.nlargest(
        REGIONS if config.embed else 0, (own[1] for own in ocr_regions), key=_area
    )

    async def text_of(ocr_region: OcrRegion) -> str:
        (answer,) = await engine.ask(Task.PAGE, [ocr_region.image or b""])
        return "\n".join(block.text for block in answer.blocks)

    async def tried() -> _Trial:
        started = time.monotonic()
        known = {id(ocr_region): await text_of(ocr_region) for ocr_region in first}
        seconds = (time.monotonic() - started) / len(first)
        texts = [
            known[id(ocr_region)] if id(ocr_region) in known else await text_of(ocr_region)
            for ocr_region in largest
        ]
        density = sum(map(len, texts)) / (sum(map(_area, largest)) or 1)
        # No longer than a chunk, or the embedder would cut it short and seem faster.
        return _Trial(
            seconds, density, [text[: config.chunking.max_tokens] for text in texts if text]
        )

    with ThreadPoolExecutor(1) as thread:  # the caller may be inside a loop, as in a notebook
        return thread.submit(asyncio.run, tried()).result()
