"""Ranks the chunks that no index holds, by reading `chunks`. It keeps a modest number in memory."""

import logging
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pagemill.retrieval import bm25
from pagemill.retrieval.databases.protocol import Hit, doc_id_of
from pagemill.retrieval.paths import searchable_name
from pagemill.retrieval.records import keyword_text
from pagemill.retrieval.snapshot import ROW_COLUMNS, Row, Snapshot, Version

log = logging.getLogger(__name__)

KEPT_CHUNKS = 50_000  # about 6 kB each; more are read again for each query
SLOW_SCAN = 20_000  # chunks; reading more takes seconds
MOST_SEGMENTS = 32  # that one query reads; then the small ones are merged
_IDS = ["chunk_id", "doc_id"]

Mask = NDArray[np.bool_]


class _Segment:
    """Chunks that were read together."""

    def __init__(
        self, rows: pa.Table, versions: dict[str, Version], analyze: bm25.Analyzer | None = None
    ) -> None:
        self.rows, self._analyze = rows, analyze
        coded = rows["doc_id"].combine_chunks().dictionary_encode()
        self.versions = [versions[doc_id] for doc_id in coded.dictionary.to_pylist()]
        self._owners = coded.indices.to_numpy()

    def mask(self, stamps: Container[str]) -> Mask:
        wanted = np.array([version.stamp in stamps for version in self.versions], bool)
        return np.asarray(wanted[self._owners])

    def weights(self, terms: Sequence[str]) -> bm25.Weights:
        return np.concatenate([postings.weights(terms) for postings in self._postings])

    def similarities(self, query: NDArray[np.float32], metric: str) -> NDArray[np.float32]:
        """Returns a score for each row, which is NaN if it has no vector."""
        scores, start = np.full(self.rows.num_rows, np.nan, np.float32), 0
        for column in self.rows["embedding"].chunks:
            vectors = column.flatten().to_numpy().reshape(-1, len(query))
            if metric == "euclidean":
                own = -np.linalg.norm(vectors - query, axis=1)
            else:
                own = np.einsum("ij,j->i", vectors, query)
            if metric == "cosine":
                squares = np.einsum("ij,ij->i", vectors, vectors) * (query @ query)
                own /= np.sqrt(squares).clip(min=1e-12)
            scores[start + np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))] = own
            start += len(column)
        return scores

    @cached_property
    def _postings(self) -> list[bm25.Postings]:
        names = [searchable_name(version.relative_path) for version in self.versions]
        analyze, parts = self._analyze or bm25.word_analyzer(), []
        for start in range(0, self.rows.num_rows, bm25.PASSAGES_AT_ONCE):
            own = slice(start, start + bm25.PASSAGES_AT_ONCE)
            pairs = zip(self._owners[own], self.rows["embed_text"][own].to_pylist(), strict=True)
            parts.append(bm25.Postings([keyword_text(names[n], t) for n, t in pairs], analyze))
        return parts


class FullScan:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, _Segment] = {}  # by stamp
        self._has_warned = False

    def by_keyword(
        self, current: Snapshot, versions: Sequence[Version], terms: Sequence[str]
    ) -> tuple[pa.Table, bm25.Weights]:
        """Returns the ids of the chunks that hold any of the terms, and their weights."""
        ids = [pa.table(dict.fromkeys(_IDS, pa.array([], pa.string())))]
        tables = [np.zeros((0, len(terms)), np.float32)]
        for segment, mask in self._segments(current, versions, "embed_text"):
            weights = segment.weights(terms)
            mask &= weights.any(axis=1)
            ids.append(segment.rows.select(_IDS).filter(mask))
            tables.append(weights[mask])
        return pa.concat_tables(ids), np.concatenate(tables)

    def by_vector(
        self, current: Snapshot, versions: Sequence[Version], vector: list[float], limit: int
    ) -> list[Hit]:
        assert current.embedding
        query, hits = np.array(vector, np.float32), list[Hit]()
        for segment, mask in self._segments(current, versions, "embedding"):
            scores = segment.similarities(query, current.embedding.metric)
            mask &= ~np.isnan(scores)
            hits += best_hits(segment.rows.select(_IDS).filter(mask), scores[mask], limit)
            hits = nlargest(limit, hits, key=lambda hit: (hit.score, hit.chunk_id))
        return hits

    def rows(
        self, current: Snapshot, versions: Sequence[Version], wanted: Callable[[Any], Any]
    ) -> list[Row]:
        """Returns those chunks of the versions for which `wanted`, given a table, is true."""
        with self._lock:
            kept = {version: self._kept.get(version.stamp) for version in versions}
        unread = [version for version, segment in kept.items() if not segment]
        tables = [rows.filter(wanted(rows)) for rows in _read(current, unread, ROW_COLUMNS)]
        for segment in set(filter(None, kept.values())):
            doc_ids = pa.array([v.doc_id for v, own in kept.items() if own is segment], pa.string())
            rows = segment.rows.select(ROW_COLUMNS)
            tables.append(rows.filter(pc.and_(pc.is_in(rows["doc_id"], doc_ids), wanted(rows))))
        return current.located([row for t in tables for row in t.select(ROW_COLUMNS).to_pylist()])

    def keep_only(self, is_needed: Callable[[str], bool]) -> None:
        """Lets go of the other documents, by id. A segment is freed once half of it is unused."""
        with self._lock:
            gone = {s: own for s, own in self._kept.items() if not is_needed(doc_id_of(s))}
            self._kept = {s: own for s, own in self._kept.items() if s not in gone}
            self._drop(own for own in set(gone.values()) if own.mask(self._kept).mean() < 0.5)

    def _segments(
        self, current: Snapshot, versions: Sequence[Version], column: str
    ) -> Iterator[tuple[_Segment, Mask]]:
        """Yields segments, each with the rows of it that belong to `versions`."""
        count = sum(version.chunk_count for version in versions)
        if count > SLOW_SCAN and not self._has_warned:
            self._has_warned = True
            log.warning("reading %d chunks; after `pagemill index`, search is faster", count)
        if count <= KEPT_CHUNKS:
            for segment, stamps in self._loaded(current, versions).items():
                yield segment, segment.mask(stamps)
            return
        by_id, analyze = {version.doc_id: version for version in versions}, bm25.word_analyzer()
        for rows in _read(current, versions, ["chunk_id", column]):
            yield _Segment(pa.table(rows), by_id, analyze), np.ones(rows.num_rows, bool)

    def _loaded(self, current: Snapshot, versions: Sequence[Version]) -> dict[_Segment, set[str]]:
        with self._lock:
            used = {self._kept[v.stamp] for v in versions if v.stamp in self._kept}
            if len(used) > MOST_SEGMENTS:
                self._drop(
                    sorted(used, key=lambda own: own.rows.num_rows)[: MOST_SEGMENTS * 3 // 4]
                )
            if new := [version for version in versions if version.stamp not in self._kept]:
                held = sum(segment.rows.num_rows for segment in set(self._kept.values()))
                if held + sum(version.chunk_count for version in new) > KEPT_CHUNKS * 1.5:
                    self._kept, new = {}, list(versions)
                columns = [*ROW_COLUMNS, *["embedding"] * bool(current.embedding)]
                if batches := list(_read(current, new, columns)):
                    rows = pa.Table.from_batches(batches)
                    segment = _Segment(rows, {version.doc_id: version for version in new})
                    self._kept |= {version.stamp: segment for version in segment.versions}
            found: dict[_Segment, set[str]] = {}
            for version in versions:
                if own := self._kept.get(version.stamp):
                    found.setdefault(own, set()).add(version.stamp)
            return found

    def _drop(self, segments: Iterable[_Segment]) -> None:
        dropped = set(segments)
        self._kept = {stamp: own for stamp, own in self._kept.items() if own not in dropped}


def _read(
    current: Snapshot, versions: Sequence[Version], columns: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    if versions:
        current.renew_chunks()
        yield from current.chunks(versions, columns)


def best_hits(ids: pa.Table, scores: NDArray[Any], limit: int) -> list[Hit]:
    """Returns the rows with the highest scores. The greater id wins a tie."""
    if len(scores) > limit:
        near = scores >= np.partition(scores, -limit)[-limit]
        ids, scores = ids.filter(near), scores[near]
    scored = ids.append_column("score", pa.array(scores, pa.float64()))
    best = scored.sort_by([("score", "descending"), ("chunk_id", "descending")])[:limit]
    return [Hit(**row) for row in best.to_pylist()]
