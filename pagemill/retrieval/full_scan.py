"""Ranks with no index, by reading `chunks`: always current, and it writes nothing."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

import numpy as np
import pyarrow as pa

from pagemill.retrieval.bm25 import best_passages
from pagemill.retrieval.databases.protocol import Hit
from pagemill.retrieval.filters import tags_of
from pagemill.retrieval.snapshot import Snapshot, metadata_of


class FullScan:
    def __init__(self, current: Snapshot) -> None:
        self._snapshot = current

    def by_keyword(self, terms: Sequence[str], tags: Sequence[str], limit: int) -> list[Hit]:
        batches = self._column("embed_text", tags)
        passages = (pair for h, texts in batches for pair in zip(h, texts.to_pylist(), strict=True))
        return best_passages(passages, terms, limit)

    def by_vector(self, vector: list[float], tags: Sequence[str], limit: int) -> list[Hit]:
        assert self._snapshot.embedding
        metric, query = self._snapshot.embedding.metric, np.array(vector, np.float32)
        best: list[tuple[float, Hit]] = []
        for hits, column in self._column("embedding", tags):
            rows = column.flatten().to_numpy().reshape(-1, len(query))
            scores = (
                -np.linalg.norm(rows - query, axis=1) if metric == "euclidean" else rows @ query
            )
            if metric == "cosine":
                scores /= np.linalg.norm(rows, axis=1).clip(min=1e-12)
            best = nlargest(limit, [*best, *zip(scores.tolist(), hits, strict=True)])
        return [hit for _, hit in best]

    def _column(self, name: str, tags: Sequence[str]) -> Iterator[tuple[list[Hit], pa.Array]]:
        documents = self._snapshot.documents
        if tags:
            held = (tags_of(metadata_of(text)) for text in documents["metadata"].to_pylist())
            documents = documents.filter(pa.array([set(tags) <= set(h) for h in held], pa.bool_()))
        for batch in self._snapshot.chunks(documents, ["chunk_id", name]):
            rows = batch.drop_null()
            ids = (rows[column].to_pylist() for column in Hit._fields)
            yield list(map(Hit, *ids)), rows[name]
