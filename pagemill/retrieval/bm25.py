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
RIDGE, LEAST_IDF = 0.001, 0.001

K = TypeVar("K")
N = TypeVar("N", float, NDArray[np.float64])
Analyzer = Callable[[str], list[str]]
Weights = NDArray[np.float32]  # a row for each passage, and a column for each term of a query


def term_weights(terms: list[str]) -> dict[str, float]:
    """Returns a passage's term weights. Its score is their sum, each times the term's `idf`."""
    return {term: round(weight(n, len(terms)), 4) for term, n in Counter(terms).items()}


def weight(count: N, length: N) -> N:
    damping = K1 * (1 - B + B * length / AVERAGE_TERMS)
    return count / (count + damping)


def idf(frequency: int, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def scores(weights: Weights, total: int) -> NDArray[np.float64]:
    """Scores passages out of `total`, of which the others hold none of the terms."""
    return np.asarray((weights * _idfs(weights, total)).sum(axis=1))


def scores_beside(
    weights: Weights, known: Weights, given: NDArray[np.float64], total: int
) -> NDArray[np.float64]:
    """Scores passages as an index would, which gave the `known` passages their `given` scores.

    Not every index tells a term's IDF. A score is linear in them, so a ridge regression finds
    them. A term that none of the known passages holds is taken to be as rare as it looks.
    """
    idfs = _idfs(np.concatenate([weights, known]), total)
    normal = known.T @ known + RIDGE * np.eye(len(idfs))
    fitted = idfs + np.linalg.solve(normal, known.T @ (given - known @ idfs))
    return np.asarray((weights * fitted.clip(LEAST_IDF, 2 * idfs + LEAST_IDF)).sum(axis=1))


def _idfs(weights: Weights, total: int) -> NDArray[np.float64]:
    return np.array([idf(frequency, total) for frequency in np.count_nonzero(weights, axis=0)])


def word_analyzer() -> Analyzer:
    """No term spans a space, and few words are new."""
    return lru_cache(1 << 17)(passage_terms)


class Postings:
    """An inverted index of some passages."""

    def __init__(self, texts: Sequence[str], analyze: Analyzer = passage_terms) -> None:
        self._size = size = len(texts)
        words = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
        coded = words.flatten().dictionary_encode()
        per_word = pa.array(map(analyze, coded.dictionary.to_pylist()), pa.list_(pa.string()))
        terms = per_word.flatten().dictionary_encode()
        found = pa.ListArray.from_arrays(per_word.offsets, terms.indices).take(coded.indices)
        owners = words.value_parent_indices().take(found.value_parent_indices()).to_numpy()
        keys = found.flatten().to_numpy().astype(np.int64) * size + owners
        keys, counts = np.unique(keys, return_counts=True)
        self._terms = terms.dictionary
        self._starts = np.searchsorted(keys, np.arange(len(self._terms) + 1) * size)
        self._owners = (keys % max(size, 1)).astype(np.int32)
        lengths = np.bincount(owners, minlength=size)[self._owners].astype(np.float64)
        self._weights = weight(counts.astype(np.float64), lengths).round(4).astype(np.float32)

    def weights(self, terms: Sequence[str]) -> Weights:
        table = np.zeros((self._size, len(terms)), np.float32)
        columns = pc.index_in(self._terms, pa.array(terms, pa.string())).fill_null(-1).to_numpy()
        for code in np.flatnonzero(columns >= 0):
            own = slice(self._starts[code], self._starts[code + 1])
            table[self._owners[own], columns[code]] = self._weights[own]
        return table


def best_passages(passages: Iterable[tuple[K, str]], terms: Sequence[str], limit: int) -> list[K]:
    """Returns the keys of the passages that hold any of the terms, best first."""
    matching: list[K] = []
    tables, total, rest, analyze = [], 0, iter(passages), word_analyzer()
    while terms and (batch := list(islice(rest, PASSAGES_AT_ONCE))):
        keys, texts = zip(*batch, strict=True)
        weights = Postings(texts, analyze).weights(terms)
        holds = np.asarray(weights.any(axis=1))
        matching += compress(keys, holds)
        tables.append(weights[holds])
        total += len(batch)
    if not matching:
        return []
    scored = zip(scores(np.concatenate(tables), total).tolist(), matching, strict=True)
    return [key for _, key in nlargest(limit, scored)]
