"""Ranks with no index, by reading `chunks`: always current, and it writes nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest

import numpy as np
import pyarrow as pa

from pagemill.indexes.current import Current, metadata_of
from pagemill.indexes.index import Hit
from pagemill.indexes.tags import tags_of
from pagemill.indexes.terms import passage_terms, rarity, weights


class Scan:
    def __init__(self, current: Current) -> None:
        self._current = current

    def by_keyword(self, terms: Sequence[str], tags: Sequence[str], limit: int) -> list[Hit]:
        matches: dict[Hit, dict[str, float]] = {}
        total = 0
        for hits, texts in self._column("embed_text", tags):
            total += len(hits)
            for hit, text in zip(hits, texts.to_pylist(), strict=True):
                held = weights(passage_terms(text))
                if found := {term: held[term] for term in terms if term in held}:
                    matches[hit] = found
        holders = Counter(term for found in matches.values() for term in found)
        rarities = {term: rarity(count, total) for term, count in holders.items()}
        scored = ((sum(rarities[t] * w for t, w in f.items()), hit) for hit, f in matches.items())
        return [hit for _, hit in nlargest(limit, scored)]

    def by_vector(self, vector: list[float], tags: Sequence[str], limit: int) -> list[Hit]:
        assert self._current.embedding
        metric, query = self._current.embedding.metric, np.array(vector, np.float32)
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
        documents = self._current.documents
        if tags:
            held = (tags_of(metadata_of(text)) for text in documents["metadata"].to_pylist())
            documents = documents.filter(pa.array([set(tags) <= set(h) for h in held], pa.bool_()))
        for batch in self._current.chunks(documents, ["chunk_id", name]):
            rows = batch.drop_null()
            ids = (rows[column].to_pylist() for column in Hit._fields)
            yield list(map(Hit, *ids)), rows[name]
