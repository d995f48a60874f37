"""Ranks with no index, by reading `chunks`: always current, and it writes nothing."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import Any

import numpy as np
import pyarrow as pa

from pagemill.retrieval.bm25 import scored_passages
from pagemill.retrieval.databases.protocol import Hit
from pagemill.retrieval.snapshot import Snapshot


class FullScan:
    def __init__(self, current: Snapshot) -> None:
        self._snapshot = current

    def by_keyword(
        self, terms: Sequence[str], stamps: Sequence[str] | None, limit: int
    ) -> list[Hit]:
        batches = self._column("embed_text", stamps)
        passages = (pair for h, texts in batches for pair in zip(h, texts.to_pylist(), strict=True))
        return [Hit(*ids, score) for score, ids in scored_passages(passages, terms, limit)]

    def by_vector(self, vector: list[float], stamps: Sequence[str] | None, limit: int) -> list[Hit]:
        assert self._snapshot.embedding
        metric, query = self._snapshot.embedding.metric, np.array(vector, np.float32)
        best: list[tuple[float, Any]] = []
        for hits, column in self._column("embedding", stamps):
            rows = column.flatten().to_numpy().reshape(-1, len(query))
            scores = (
                -np.linalg.norm(rows - query, axis=1) if metric == "euclidean" else rows @ query
            )
            if metric == "cosine":
                scores /= np.linalg.norm(rows, axis=1).clip(min=1e-12)
            best = nlargest(limit, [*best, *zip(scores.tolist(), hits, strict=True)])
        return [Hit(*ids, score) for score, ids in best]

    def _column(
        self, name: str, stamps: Sequence[str] | None
    ) -> Iterator[tuple[list[Any], pa.Array]]:
        documents = self._snapshot.documents
        if stamps:
            documents = self._snapshot.rows_of([stamp.partition("/")[0] for stamp in stamps])
        for batch in self._snapshot.chunks(documents, ["chunk_id", name]):
            rows = batch.drop_null()
            ids = (rows[column].to_pylist() for column in ("chunk_id", "doc_id"))
            yield list(zip(*ids, strict=True)), rows[name]
