"""BM25 over passages that no index holds."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import compress, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pagemill.retrieval.analyzer import idf, passage_terms, weight

PASSAGES_AT_ONCE = 4000

K = TypeVar("K")


def best_passages(passages: Iterable[tuple[K, str]], terms: Sequence[str], limit: int) -> list[K]:
    """The keys of those that hold any of the terms, best first."""

    @lru_cache(1 << 17)
    def stats(word: str) -> tuple[int, ...]:
        held = passage_terms(word)
        return len(held), *map(held.count, terms)

    matching: list[K] = []
    weights, total, rest = [], 0, iter(passages)
    while terms and (batch := list(islice(rest, PASSAGES_AT_ONCE))):
        keys, texts = zip(*batch, strict=True)
        sums = _sums(texts, stats)
        holds = sums[:, 1:].sum(axis=1) > 0
        matching += compress(keys, holds)
        weights.append(weight(sums[holds, 1:], sums[holds, :1]).round(4))
        total += len(batch)
    if not matching:
        return []
    table = np.concatenate(weights)
    idfs = [idf(holders, total) for holders in (table > 0).sum(axis=0)]
    scored = zip((table * idfs).sum(axis=1).tolist(), matching, strict=True)
    return [key for _, key in nlargest(limit, scored)]


def _sums(texts: Sequence[str], stats: Callable[[str], tuple[int, ...]]) -> NDArray[np.float64]:
    """For each text, of its words' tallies. No term spans a space, and few words are new."""
    words = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
    coded, owners = words.flatten().dictionary_encode(), words.value_parent_indices().to_numpy()
    tallies = np.array([stats(word) for word in coded.dictionary.to_pylist()], np.float64)
    indices = coded.indices.to_numpy()
    return np.column_stack([np.bincount(owners, own[indices], len(texts)) for own in tallies.T])
