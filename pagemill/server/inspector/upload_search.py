"""Keyword search over uploads. Each is chunked and indexed once, beside its result on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from heapq import nlargest

import numpy as np
from msgspec import Raw, msgpack
from numpy.typing import NDArray

from pagemill.chunking.chunker import Chunk
from pagemill.retrieval.analyzer import passage_terms, query_terms
from pagemill.retrieval.bm25 import idf, term_weights
from pagemill.retrieval.paths import searchable_name
from pagemill.server.job import Job
from pagemill.stages.records import Output

# A term is its `hash`, which lasts as long as the process, as the files do.
_POSTING = np.dtype([("term", "i8"), ("document", "i4"), ("position", "i4"), ("weight", "f4")])
_EVERY_CHUNK = ""  # a term that each has, so that they can be counted

Place = tuple[Job, int, int]  # an upload, a document in it, and a chunk's position


class UploadIndex:
    def __init__(self, chunker: Callable[[Output], Sequence[Chunk]]) -> None:
        self._chunker = chunker

    def chunks(self, job: Job, document: int) -> list[Chunk]:
        return msgpack.decode(self._packed_chunks(job)[document], type=list[Chunk])

    def chunk(self, job: Job, document: int, position: int) -> Chunk:
        packed = msgpack.decode(self._packed_chunks(job)[document], type=list[Raw])
        return msgpack.decode(packed[position], type=Chunk)

    def best(self, query: str, documents: Mapping[Job, Sequence[int]], limit: int) -> list[Place]:
        """The chunks of the given documents of each upload, by BM25."""
        terms = [_EVERY_CHUNK, *query_terms(query)]
        found = {job: list(self._postings(job, own, terms)) for job, own in documents.items()}
        total, *counts = (sum(len(own[n]) for own in found.values()) for n in range(len(terms)))
        scores: dict[Place, float] = defaultdict(float)
        for job, (_, *by_term) in found.items():
            for postings, count in zip(by_term, counts, strict=True):
                rarity = idf(count, total)
                for _term, document, position, weight in postings.tolist():
                    scores[job, document, position] += weight * rarity
        return nlargest(limit, scores, scores.__getitem__)

    def _postings(
        self, job: Job, documents: Sequence[int], terms: Sequence[str]
    ) -> Iterator[NDArray[np.void]]:
        postings = np.frombuffer(job.cached("postings", partial(self._indexed, job)), _POSTING)
        for term in terms:
            own = postings[postings["term"] == hash(term)]
            yield own[np.isin(own["document"], documents)]

    def _indexed(self, job: Job) -> bytes:
        def postings() -> Iterator[tuple[int, int, int, float]]:
            packed = self._packed_chunks(job)
            for document, output in enumerate(job.outputs()):
                named = passage_terms(searchable_name(output.document.relative_path))
                for chunk in msgpack.decode(packed[document], type=list[Chunk]):
                    weights = term_weights(named + passage_terms(chunk.embed_text))
                    for term, weight in (weights | {_EVERY_CHUNK: 0.0}).items():
                        yield hash(term), document, chunk.position, weight

        return np.fromiter(postings(), _POSTING).tobytes()

    def _packed_chunks(self, job: Job) -> list[Raw]:
        def chunked() -> bytes:
            return msgpack.encode([self._chunker(output) for output in job.outputs()])

        return msgpack.decode(job.cached("chunks", chunked), type=list[Raw])
