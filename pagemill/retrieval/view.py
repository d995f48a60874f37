"""OUT at one moment, behind a filter. It merges the index's hits with those of a scan."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from heapq import nlargest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pagemill.errors import UsageError
from pagemill.retrieval import bm25
from pagemill.retrieval.catalog import KEPT_FILTERS, Catalog
from pagemill.retrieval.databases.protocol import Hit, Index, Match, Selection, doc_id_of
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.full_scan import FullScan, best_hits
from pagemill.retrieval.index_reader import IndexReader, Lacking
from pagemill.retrieval.paths import searchable_name
from pagemill.retrieval.recent import Recent
from pagemill.retrieval.records import keyword_text, row_of
from pagemill.retrieval.selection import Allowed
from pagemill.retrieval.snapshot import Row, Snapshot, Version, metadata_of

KEPT_MATCHES = 5000
NO_FILTER = Filter()

Rank = Callable[[Index, Selection, int], list[Match]]


class View:
    def __init__(
        self, current: Snapshot, index: IndexReader, scan: FullScan, earlier: "View | None" = None
    ) -> None:
        self.embedding, self.required = current.embedding, current.required
        self._snapshot, self._index, self._scan = current, index, scan
        self._catalog: Catalog = Catalog(current.documents, earlier._catalog if earlier else None)
        self._filters = Recent[Filter, Allowed](KEPT_FILTERS)
        self._deciding = threading.Lock()
        self._matches = Recent[str, Match](KEPT_MATCHES)  # so that `rows` need read nothing
        self._known: dict[str, Version] = {}

    @property
    def has_missed(self) -> bool:
        """Whether an answer may have lacked a document, of which it met another version."""
        return self._snapshot.has_missed

    def check(self, filter: Filter, fixed: Filter = NO_FILTER) -> None:
        """Raises for a required key that both filters leave open, and for an unknown key."""
        if missing := (fixed & filter).unconstrained(self.required):
            raise UsageError(
                f"this OUT requires a filter on `{'` and `'.join(missing)}`; name it in `where`, "
                "or in an `any` that has only required keys"
            )
        self.check_keys(filter, fixed)

    def check_keys(self, filter: Filter, fixed: Filter = NO_FILTER) -> None:
        """Raises for a key that no document has, of those that pass `fixed`."""
        self._catalog.check(filter, fixed, self.required)

    def documents(self, filter: Filter) -> pa.Table:
        return self._snapshot.documents.filter(self._allowed(filter).mask)

    def by_keyword(self, terms: Sequence[str], filter: Filter, limit: int) -> list[Hit]:
        terms, allowed = list(dict.fromkeys(terms)), self._allowed(filter)
        if not (terms and allowed.chunks and limit > 0):
            return []
        matches, unindexed = self._ask(lambda i, *how: i.by_keyword(terms, *how), allowed, limit)
        hits = list(map(_hit, matches))
        if unindexed:
            ids, weights = self._scan.by_keyword(self._snapshot, unindexed, terms)
            if matches and len(weights):
                known = bm25.Postings(list(map(self._keyword_text, matches))).weights(terms)
                given = np.array([match.score for match in matches])
                scores = bm25.scores_beside(weights, known, given, self._snapshot.chunk_count)
            else:
                scores = bm25.scores(weights, allowed.chunks)
            hits += best_hits(ids, scores, limit)
        return nlargest(limit, hits, key=lambda hit: hit.score)

    def by_vector(self, vector: list[float], filter: Filter, limit: int) -> list[Hit]:
        allowed = self._allowed(filter)
        if not (self.embedding and allowed.chunks and limit > 0):
            return []
        matches, unindexed = self._ask(lambda i, *how: i.by_vector(vector, *how), allowed, limit)
        scanned = self._scan.by_vector(self._snapshot, unindexed, vector, limit)
        return nlargest(limit, [*map(_hit, matches), *scanned], key=lambda hit: hit.score)

    def rows(self, hits: Sequence[Hit], filter: Filter) -> dict[str, Row]:
        """Maps the ids of those hits that are current, and pass the filter, to their rows."""
        versions = self._versions((hit.doc_id for hit in hits), self._allowed(filter))
        rows, unread = [], []
        for hit in {hit.chunk_id: hit for hit in hits if hit.doc_id in versions}.values():
            match = self._matches.get(hit.chunk_id)
            if row := match and row_of(match, versions[hit.doc_id]):
                rows.append(row)
            else:
                unread.append(hit)
        if unread:
            ids = pa.array([hit.chunk_id for hit in unread])
            owners = list({versions[hit.doc_id] for hit in unread})
            rows += self._scan.rows(self._snapshot, owners, lambda t: pc.is_in(t["chunk_id"], ids))
        return {row["chunk_id"]: _labelled(row, versions[row["doc_id"]]) for row in rows}

    def chunks(
        self, doc_id: str, filter: Filter, first: int = 0, last: int | None = None
    ) -> list[Row]:
        """Returns a document's rows from position `first` to `last`, both included."""
        if not (version := self._versions([doc_id], self._allowed(filter)).get(doc_id)):
            return []
        start, end = max(first, 0), version.chunk_count - 1
        if start > (end := end if last is None else min(last, end)):
            return []
        matches = self._index.read(
            self._snapshot,
            lambda i, lacking: (
                [] if doc_id in lacking else i.by_position(version.stamp, start, end)
            ),
        )
        rows = [row for match in matches or () if (row := row_of(match, version))]
        if sorted(row["position"] for row in rows) != list(range(start, end + 1)):
            positions = pa.array(range(start, end + 1), pa.int32())
            rows = self._scan.rows(
                self._snapshot, [version], lambda t: pc.is_in(t["position"], positions)
            )
        return sorted((_labelled(row, version) for row in rows), key=lambda row: row["position"])

    def _ask(self, rank: Rank, allowed: Allowed, limit: int) -> tuple[list[Match], list[Version]]:
        """Returns the index's best current matches, and the versions that are left to a scan."""

        def ask(index: Index, lacking: Lacking) -> tuple[list[Match], list[Version]]:
            kept: dict[str, Match] = {}
            for among, asked in allowed.queries(limit, lacking):
                matches = rank(index, among, asked)
                doc_ids = {doc_id_of(match.stamp) for match in matches}
                versions = self._versions((d for d in doc_ids if d not in lacking), allowed)
                stamps = {s for own in versions.values() for s in (own.stamp, own.first_stamp)}
                kept = {match.chunk_id: match for match in matches if match.stamp in stamps}
                if any(doc_id_of(m.stamp) in versions for m in matches if m.stamp not in stamps):
                    self._snapshot.has_missed = True
                if len(kept) >= limit or len(matches) < asked:
                    break
            best = [self._matches.put(*pair) for pair in list(kept.items())[:limit]]
            return best, [own for d, own in lacking.items() if allowed.mask[self._places[d]]]

        found = self._index.read(self._snapshot, ask)
        return found or ([], list(self._versions(allowed.doc_ids, allowed).values()))

    def _allowed(self, filter: Filter) -> Allowed:
        with self._deciding:  # a query's keyword and vector threads ask at the same moment
            if allowed := self._filters.get(filter):
                return allowed
            closed = bool(filter.unconstrained(self.required))
            return self._filters.put(
                filter, Allowed(self._snapshot.documents, self._catalog, filter, closed)
            )

    def _versions(self, doc_ids: Iterable[str], allowed: Allowed) -> dict[str, Version]:
        places, known = self._places, self._known
        passing = [d for d in doc_ids if d in places and allowed.mask[places[d]]]
        if new := [places[doc_id] for doc_id in set(passing) if doc_id not in known]:
            known |= self._snapshot.versions_in(self._snapshot.documents.take(new))
        return {doc_id: known[doc_id] for doc_id in passing if doc_id in known}

    def _keyword_text(self, match: Match) -> str:
        version = self._known[doc_id_of(match.stamp)]
        row = row_of(match, version)
        name = searchable_name(version.relative_path)
        return keyword_text(name, row["embed_text"] if row else match.text)

    @cached_property
    def _places(self) -> dict[str, int]:
        doc_ids = self._snapshot.documents["doc_id"].to_pylist()
        return dict(zip(doc_ids, range(len(doc_ids)), strict=True))


def _hit(match: Match) -> Hit:
    return Hit(match.chunk_id, doc_id_of(match.stamp), match.score)


def _labelled(row: Row, version: Version) -> Row:
    return row | {"metadata": metadata_of(version.metadata), "relative_path": version.relative_path}
