"""BM25: its weights, and a ranking of passages that no index holds."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import compress, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pagemill.retrieval.analyzer import passage_terms

K1, B = 1.2, 0.75
AVERAGE_TERMS = 200  # of a chunk; a true average would change every stored weight with each run
PASSAGES_AT_ONCE = 4000

K = TypeVar("K")
N = TypeVar("N", float, NDArray[np.float64])


def term_weights(terms: list[str]) -> dict[str, float]:
    """Returns a passage's term weights. Its score is their sum, each times the term's `idf`."""
    return {term: round(weight(n, len(terms)), 4) for term, n in Counter(terms).items()}


def weight(count: N, length: N) -> N:
    damping = K1 * (1 - B + B * length / AVERAGE_TERMS)
    return count / (count + damping)


def idf(frequency: int, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def best_passages(passages: Iterable[tuple[K, str]], terms: Sequence[str], limit: int) -> list[K]:
    """Returns the keys of the passages that hold any of the terms, best first."""
    return [key for _, key in scored_passages(passages, terms, limit)]


def scored_passages(
    passages: Iterable[tuple[K, str]], terms: Sequence[str], limit: int
) -> list[tuple[float, K]]:
    @lru_cache(1 << 17)
    def stats(word: str) -> tuple[int, ...]:
        held = passage_terms(word)
        return len(held), *map(held.count, terms)

    matching: list[K] = []
    tables, total, rest = [], 0, iter(passages)
    while terms and (batch := list(islice(rest, PASSAGES_AT_ONCE))):
        keys, texts = zip(*batch, strict=True)
        sums = _sums(texts, stats)
        holds = sums[:, 1:].sum(axis=1) > 0
        matching += compress(keys, holds)
        tables.append(weight(sums[holds, 1:], sums[holds, :1]).round(4))
        total += len(batch)
    if not matching:
        return []
    table = np.concatenate(tables)
    idfs = [idf(frequency, total) for frequency in (table > 0).sum(axis=0)]
    scored = zip((table * idfs).sum(axis=1).tolist(), matching, strict=True)
    return nlargest(limit, scored)


def _sums(texts: Sequence[str], stats: Callable[[str], tuple[int, ...]]) -> NDArray[np.float64]:
    """Sums `stats` over each text's words. No term spans a space, and few words are new."""
    words = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
    coded, owners = words.flatten().dictionary_encode(), words.value_parent_indices().to_numpy()
    per_word = np.array([stats(word) for word in coded.dictionary.to_pylist()], np.float64)
    indices = coded.indices.to_numpy()
    return np.column_stack([np.bincount(owners, own[indices], len(texts)) for own in per_word.T])
