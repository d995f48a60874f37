"""`ingest --dry-run`: what a run would cost, from a sample that goes through the stages here."""

import heapq
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.formats.reader import OcrRegion
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.inference.registry import configured_model
from pagemill.runners.local import BlockingRunner
from pagemill.sources.source import Source
from pagemill.stages.context import RunSpec
from pagemill.stages.embed import embed_texts
from pagemill.stages.pipeline import RECOGNIZE, Stage, Unit, stages_of
from pagemill.stages.records import Output, ParsedRange, PartRange
from pagemill.stages.report import Estimate
from pagemill.store.block_cache import BlockCache
from pagemill.store.change_detection import ChangeSet
from pagemill.store.tables import Store
from pagemill.store.vectors import stored_model

DOCUMENTS = 40
PAGES = 8  # of each file, evenly spread
REGIONS = 3  # that a model on the CPU is timed on
CHUNKS = 16  # that an embedder on the CPU is timed on
PAGE_CHARACTERS = 2500  # taken for a scan, where the model cannot be tried here
_PROSE = "The committee met in March to review the budget, and agreed on a plan for the year. " * 16


class _Sample(NamedTuple):
    """Some pages of one file, after every stage that calls no model."""

    pages: int  # in the whole file
    failed: int  # documents in it that do not open
    scale: float  # from the sample to the whole file
    seconds: float
    parsed: list[ParsedRange]
    outputs: list[Output]

    @property
    def regions(self) -> list[OcrRegion]:
        parts = (part for parsed in self.parsed for part in parsed.parts)
        return [ocr for part in parts for ocr in part.ocr_regions if ocr.image]

    @property
    def texts(self) -> list[str]:
        return [chunk.embed_text for output in self.outputs for chunk in output.chunks]

    def characters(self, density: float) -> float:
        """The characters to embed, if the model finds `density` of them in a page's area."""
        unread = sum(_area(ocr) for ocr in self.regions if not ocr.blocks)
        return sum(map(len, self.texts)) + unread * density


class _Trial(NamedTuple):
    """How the OCR model did on a few regions."""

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
    timed = config.embed and config.embedding.on_cpu
    embedding = load_embedder(config, stored_model(store)).record if timed else None
    spec, cores = RunSpec(replace(config, workers=1), embedding), config.worker_count
    cache = BlockCache(store.url, spec) if store.exists else None
    with BlockingRunner(spec, cache=cache) as runner:
        weighted = [(_sample(s, runner, spec), w) for s, w in zip(picked, weights, strict=True)]
        read = [(sample, weight * sample.scale) for sample, weight in weighted]
        trial = _try_model([sample for sample, _ in read if sample.regions], runner, config)
        texts = [text for sample, _ in read for text in sample.texts] + trial.texts
        pace = None if config.embed and texts else 0.0
        if timed and texts:
            pace = _seconds_a_character(texts, runner)
    regions = sum(len(sample.regions) * weight for sample, weight in read)
    characters = sum(sample.characters(trial.density) * weight for sample, weight in read)
    relabelled = selection.new_metadata.values()
    return Estimate(
        documents=len(sources),
        bytes=size,
        sampled=len(picked),
        failed=round(sum(sample.failed * weight for sample, weight in weighted)),
        pages=round(sum(sample.pages * weight for sample, weight in weighted)),
        regions=round(regions),
        cores=cores,
        reading_hours=sum(sample.seconds * weight for sample, weight in read) / cores / 3600,
        model_hours=None if trial.seconds is None else regions * trial.seconds / cores / 3600,
        relabelled=len(relabelled) + len(selection.child_uris(relabelled)),
        pruned=pruned,
        embedding_hours=None if pace is None else characters * pace / cores / 3600,
    )


def _sample(source: Source, runner: BlockingRunner, spec: RunSpec) -> _Sample:
    planned: list[PartRange] = runner.run(stages_of(spec, "file"), [source])
    every = [(own, number) for own in planned if not own.cached for number in own.numbers]
    count = min(PAGES, len(every))
    chosen = [every[(2 * n + 1) * len(every) // (2 * count)] for n in range(count)]
    counts = Counter(own.source for own, _ in chosen)
    ranges = [replace(r, first=n, last=n, range_count=counts[r.source]) for r, n in chosen]
    started = time.monotonic()
    # With nothing to parse, the stored blocks go through whole.
    parsed = runner.run(_without_models(spec, "range"), ranges or planned)
    outputs = runner.run(_without_models(spec, "document"), parsed)
    scale, seconds = (len(every) / count, time.monotonic() - started) if every else (1, 0)
    pages, failed = sum(own.page_count for own in planned), sum(bool(r.failure) for r in planned)
    return _Sample(pages, failed, scale, seconds, parsed, outputs)


def _without_models(spec: RunSpec, unit: Unit) -> list[Stage]:
    return [stage for stage in stages_of(spec, unit) if not stage.calls_model]


def _area(ocr: OcrRegion) -> float:
    return ocr.region.box.area


def _try_model(samples: Sequence[_Sample], runner: BlockingRunner, config: Config) -> _Trial:
    """Times the model on a few regions, and takes sample text from the largest ones."""
    if not samples:
        return _Trial(0.0, 0.0, [])
    if configured_model(config).gpu or config.endpoint:
        return _Trial(None, PAGE_CHARACTERS, [_PROSE])
    some = next(parsed for parsed in samples[0].parsed if parsed.parts)

    def recognized(regions: list[OcrRegion]) -> ParsedRange:
        part = replace(some.parts[0], ocr_regions=tuple(replace(r, blocks=()) for r in regions))
        parsed: ParsedRange = runner.run([RECOGNIZE], [replace(some, parts=(part,))])[0]
        return parsed

    first = [sample.regions[0] for sample in samples[:REGIONS]]
    seconds = sum(call.finished - call.started for call in recognized(first).calls)
    seconds /= len({ocr.image for ocr in first})
    each_largest = (max(sample.regions, key=_area) for sample in samples)
    largest = heapq.nlargest(REGIONS if config.embed else 0, each_largest, key=_area)
    read = recognized(largest).parts[0].ocr_regions
    texts = ["\n".join(block.text for block in ocr.blocks) for ocr in read]
    density = sum(map(len, texts)) / (sum(map(_area, largest)) or 1)
    # No longer than a chunk, or the embedder would cut it short and seem faster.
    return _Trial(seconds, density, [text[: config.chunking.max_tokens] for text in texts if text])


def _seconds_a_character(texts: Sequence[str], runner: BlockingRunner) -> float:
    """The time that one core takes to embed a character."""
    runner.wait(embed_texts(["."], runner.context))  # loads the weights
    timed, started = list(dict.fromkeys(texts[:: -(-len(texts) // CHUNKS)])), time.process_time()
    runner.wait(embed_texts(timed, runner.context))
    return (time.process_time() - started) / sum(map(len, timed))
