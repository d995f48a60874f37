"""Puts a filter to an index: by its tags where they can say it, and else by naming documents.

The filter is decided in memory, by the catalog, and every match is checked against that. So an
index only has to leave out none that pass.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count

import numpy as np
import pyarrow as pa

from pagemill.retrieval.catalog import Catalog, Mask
from pagemill.retrieval.databases.protocol import Selection
from pagemill.retrieval.filters import Filter, OneOf, Range

MOST_TAGS = 1000  # of one clause; a range may span a value for each document
MANY_DOCUMENTS = 200  # to name in a query
BROAD = 0.2  # a share of the chunks: asking for more hits is then quicker than naming documents
SPARE = 1.5  # times as many hits as should be enough


class Allowed:
    """The documents that pass a filter."""

    def __init__(self, documents: pa.Table, catalog: Catalog, filter: Filter, closed: bool) -> None:
        self._documents, self._tags = documents, list[list[str]]()
        self._counts = catalog.chunk_counts
        self.mask: Mask = np.full(documents.num_rows, not closed)
        tagged = self.mask.copy()
        for clause in filter.clauses:
            self.mask &= (meeting := catalog.meeting(clause))
            if all(isinstance(c, OneOf | Range) for c in clause) and not meeting.all():
                tags = catalog.tags_for(clause)
                if len(tags) <= MOST_TAGS:
                    self._tags.append(tags)
                    tagged &= meeting
        self.chunks = int(self._counts[self.mask].sum())
        self._tagged_chunks = int(self._counts[tagged].sum())

    @cached_property
    def doc_ids(self) -> list[str]:
        """Of those that have chunks."""
        return list(self._documents["doc_id"].filter(self.mask & (self._counts > 0)).to_pylist())

    def queries(self, limit: int, lacking: Iterable[str]) -> Iterator[tuple[Selection, int]]:
        """Yields what to ask for and how many, for as long as too few of the matches pass."""
        share = self.chunks / self._tagged_chunks
        by_tags = Selection(self._tags, chunks=self._tagged_chunks if self._tags else None)
        if share == 1:
            yield by_tags, limit
            yield by_tags, 4 * limit  # some records were outdated
        elif share >= BROAD and self.mask.sum() > MANY_DOCUMENTS:
            yield by_tags, math.ceil(SPARE * limit / share)
        if doc_ids := list(set(self.doc_ids).difference(lacking)):
            for attempt in count():
                yield Selection(doc_ids=doc_ids, chunks=self.chunks), limit * 4**attempt
