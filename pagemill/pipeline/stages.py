"""The CPU stages. They only move rows in and out; the work is in `pagemill.steps`."""

from collections.abc import Iterator
from functools import lru_cache

import pyarrow as pa

from pagemill.chunking.chunks import chunk_document
from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.pipeline.messages import Finished, Harvest, from_batch, settle_heap, to_batch
from pagemill.pipeline.packing import pack_ranges
from pagemill.sources.listing import Source
from pagemill.sources.storage import locate, storage_errors
from pagemill.steps.assembling import assemble
from pagemill.steps.images import ImageFolder
from pagemill.steps.parts import Part, Range
from pagemill.steps.reading import SourceReader
from pagemill.steps.report import DocumentDone, RangeDone
from pagemill.store.rows import to_rows
from pagemill.store.scratch import Scratch

# One for each worker process: starting a parser costs more than planning a hundred small files.
_planner = lru_cache(maxsize=1)(SourceReader)


def plan(batch: pa.Table, config: Config, split: bool, rows: int) -> pa.Table:
    sources = from_batch(batch, Source)
    reader = _planner(config)
    ranges = [range for source in sources for range in reader.plan(source, split=split)]
    reader.drop_download()  # Ray ends an idle worker with no chance to clean up
    return to_batch(*pack_ranges(ranges, config.pipeline.range_pages, rows))


class Read:
    def __init__(self, config: Config, out: str | None) -> None:
        settle_heap()
        self._unchecked = out
        self._reader = SourceReader(config, ImageFolder(out) if out else None)

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        if self._unchecked:
            _require_shared(self._unchecked)
            self._unchecked = None
        for ranges in from_batch(batch, list[Range]):
            yield to_batch([self._reader.read(range) for range in ranges])


def _require_shared(out: str) -> None:
    """Or a node would keep its images on its own disk, where nobody looks for them."""
    fs, path = locate(out)
    with storage_errors(f"read {out}"):
        if not fs.exists(f"{path}/pagemill.json"):
            raise PagemillError(f"a node cannot see {out}; to keep images, every node must")


class Assemble:
    """Assembles and chunks. Holds nothing between rows, so a restarted one forgets nothing."""

    def __init__(self, config: Config, scratch: str | None) -> None:
        settle_heap()
        self._config = config
        self._scratch = Scratch(scratch) if scratch else None

    def __call__(self, batch: pa.Table) -> pa.Table:
        parts = [part for row in from_batch(batch, list[Part]) for part in row]
        complete = filter(None, map(self._with_siblings, parts))
        return to_batch(Harvest(list(map(RangeDone.of, parts)), list(map(self._finish, complete))))

    def _with_siblings(self, part: Part) -> list[Part] | None:
        if part.range.siblings == 1:
            return [part]
        assert self._scratch
        return self._scratch.meet(part)

    def _finish(self, parts: list[Part]) -> Finished:
        document = assemble(parts)
        chunks = chunk_document(document, self._config.chunking)
        first = parts[0].range
        rows = to_rows(document, chunks, first.source, first.sha256, self._config)
        tables = {name: batch.serialize().to_pybytes() for name, batch in rows.items()}
        return Finished(DocumentDone.of(document, len(chunks)), tables)
