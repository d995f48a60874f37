"""The CPU stages. They only move rows in and out; the work is in `pagemill.stages`."""

import time
from collections.abc import Iterator
from functools import cached_property, lru_cache
from uuid import uuid4

import pyarrow as pa

from pagemill.chunking.chunker import chunk_document
from pagemill.document import Document
from pagemill.inference.embedding.embedder import Embedder, load_embedder
from pagemill.runners.ray_data.batching import pack_ranges
from pagemill.runners.ray_data.job import Job, Probe
from pagemill.runners.ray_data.messages import Finished, Harvest, from_batch, settle_heap, to_batch
from pagemill.sources.source import Source
from pagemill.stages.assemble import assemble
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.parse import SourceReader
from pagemill.stages.records import ParsedRange, PartRange
from pagemill.stages.report import DocumentDone, RangeDone, Work
from pagemill.store.rows import to_rows, with_constants
from pagemill.store.scratch import Scratch

# One for each worker process: starting a parser costs more than planning a hundred small files.
_planner = lru_cache(maxsize=1)(SourceReader)


def plan(batch: pa.Table, job: Job, probes: list[Probe], rows: int) -> pa.Table:
    for probe in probes:
        probe.require()
    sources, copies = from_batch(batch, Source), job.copies()
    kept = copies.unchanged(sources) if copies else {}
    reader, split = _planner(job.config), job.scratch is not None
    plans = [reader.plan(source, split=split) for source in sources if source not in kept]
    if copies and plans and job.config.ocr != "off":
        plans = copies.recognized(plans)
    ranges = [*kept.values(), *(range for own in plans for range in own)]
    return to_batch(*pack_ranges(ranges, job.config.pipeline.range_pages, rows))


class Read:
    def __init__(self, job: Job, probes: list[Probe]) -> None:
        settle_heap()
        self._probes = probes
        self._reader = SourceReader(job.config, ImageFolder(job.out) if job.out else None)

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        for probe in self._probes:  # not in `__init__`, whose errors Ray answers with a restart
            probe.require()
        for ranges in from_batch(batch, list[PartRange]):
            yield to_batch([self._reader.read(range) for range in ranges])


class Assemble:
    """Assembles and chunks. Holds nothing between rows, so a restarted one forgets nothing."""

    def __init__(self, job: Job, scratch_probe: Probe) -> None:
        settle_heap()
        self._job, self._scratch_probe, self._name = job, scratch_probe, uuid4().hex
        self._scratch = Scratch(job.scratch) if job.scratch else None

    def __call__(self, batch: pa.Table) -> pa.Table:
        started = time.monotonic()
        parts = [part for row in from_batch(batch, list[ParsedRange]) for part in row]
        complete = filter(None, (self._with_siblings(p) for p in parts if not p.range.copy_of))
        finished = [self._finish(own[0].range, assemble(own)) for own in complete]
        stored = [part.range for part in parts if part.range.copy_of]
        if stored and (copies := self._job.copies()):
            finished += [self._finish(*copy) for copy in copies.load(stored)]
        work = Work("assemble", self._name, time.monotonic() - started)
        return to_batch(Harvest(list(map(RangeDone.of, parts)), finished, [work]))

    @cached_property
    def _tokens(self) -> Embedder | None:
        job = self._job
        return load_embedder(job.config, job.embedding) if job.embedding else None

    def _with_siblings(self, part: ParsedRange) -> list[ParsedRange] | None:
        if part.range.siblings == 1:
            return [part]
        assert self._scratch
        self._scratch_probe.require()
        return self._scratch.gather(part)

    def _finish(
        self, range: PartRange, document: Document, as_stored: str | None = None
    ) -> Finished:
        """Blocks that are used again keep the reading fingerprint that they were stored with."""
        config = self._job.config
        chunks = chunk_document(document, config.chunking, self._tokens, config.visibility)
        rows = to_rows(document, chunks, range.source, range.sha256, config, range.reader_version)
        if as_stored:
            rows["documents"] = with_constants(rows["documents"], reading_fingerprint=as_stored)
        return Finished.of(DocumentDone.of(document, len(chunks)), rows)
