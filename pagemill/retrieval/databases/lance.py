"""LanceDB, embedded: the table `chunks` in OUT/index."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any, TypedDict
from urllib.parse import quote
from uuid import uuid4

import lancedb
import msgspec
import pyarrow as pa
from lancedb.index import FTS, BTree, IvfSq, LabelList

from pagemill.retrieval.bm25 import K1
from pagemill.retrieval.databases.protocol import (
    FIELDS,
    Description,
    IndexEntry,
    Match,
    Selection,
    doc_id_of,
)
from pagemill.sources.storage import is_local
from pagemill.store.indexes import EMBEDDED_FOLDER, EMBEDDED_TABLE
from pagemill.store.s3 import storage_options
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store, sql_in

APPROXIMATE_FROM = 100_000  # vectors; comparing with all of fewer is quick, and exact
REFINE = 4  # times as many approximate hits are ranked again by their true vectors
EXACT_UP_TO = 2000  # vectors that pass a filter
FRAGMENT_ROWS = 100_000  # compaction rewrites only smaller fragments, and not the whole table
CACHED_VERSIONS = 100  # then the caches are dropped, which keep what old versions needed
_METRICS: dict[str, Any] = {"cosine": "cosine", "dot": "dot", "euclidean": "l2"}
_OUR_TERMS = FTS(
    base_tokenizer="whitespace",
    max_token_length=None,
    lower_case=False,
    stem=False,
    remove_stop_words=False,
    ascii_folding=False,
)


class _Key(TypedDict):
    chunk_id: str
    stamp: str


_decoded_key = msgspec.json.Decoder(_Key).decode


class LanceIndex:
    is_exclusive = False

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, _connect(store)

    @cached_property
    def _table(self) -> Any:
        table = self._database.open_table(EMBEDDED_TABLE)
        self._first_version = table.version
        return table

    @cached_property
    def _schema(self) -> pa.Schema:
        return self._table.schema

    def refresh(self) -> None:
        if table := vars(self).get("_table"):
            before = table.version
            table.checkout_latest()
            if not before <= table.version < self._first_version + CACHED_VERSIONS:
                self._reconnect()  # a lower version is of a table that was made anew
            vars(self).pop("_schema", None)

    def description(self) -> Description | None:
        try:
            return Description.decoded((self._schema.metadata or {}).get(b"pagemill"))
        except ValueError:  # there is no such table
            return None

    def create(self, description: Description) -> None:
        fields = [SCHEMAS["chunks"].field(name) for name in FIELDS]
        fields += [("metadata", pa.json_()), ("tags", pa.list_(pa.string()))]
        fields += [(name, pa.string()) for name in ("relative_path", "details", "terms", "stamp")]
        if description.embedding:
            fields.append(("embedding", pa.list_(pa.float32(), description.embedding.dimension)))
        schema = pa.schema(fields, metadata={"pagemill": description.encoded()})
        if self.description():  # a folder that is no table may hold a user's files
            self._database.drop_table(EMBEDDED_TABLE)
        self._database.create_table(EMBEDDED_TABLE, schema=schema)
        self._reconnect()
        self._table.create_index("terms", config=_OUR_TERMS)  # without it, search is an error

    def upgrade(self) -> None:
        if "details" not in self._schema.names and (description := self.description()):
            self.create(description)  # every row is rewritten anyway, and appending is quicker

    def try_writing(self, description: Description) -> None:
        name = f"check-{uuid4().hex}"
        self._database.create_table(name, [{"text": "a row"}])
        self._database.drop_table(name)

    def count(self) -> int:
        return int(self._table.count_rows())

    def stamps(self, doc_ids: Sequence[str] = ()) -> Counter[str]:
        stamps: Counter[str] = Counter()
        query = _filtered(self._table.search(), Selection(doc_ids=doc_ids))
        for batch in query.select(["stamp"]).limit(None).to_batches():
            values, counts = batch["stamp"].value_counts().flatten()
            stamps.update(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))
        return stamps

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        rows = [
            entry.fields
            | {
                "metadata": msgspec.json.encode(entry.metadata).decode(),
                "tags": entry.tags,
                "terms": " ".join(entry.terms),
                "embedding": entry.embedding,
            }
            for entry in entries
        ]
        place = self._schema.get_field_index("metadata")
        schema = self._schema.set(place, pa.field("metadata", pa.string()))
        data = pa.Table.from_pylist(rows, schema)
        # It takes a chunk that is not embedded yet for a bad vector.
        if new:
            self._table.add(data, on_bad_vectors="null")
        else:
            merge = self._table.merge_insert("chunk_id").when_matched_update_all()
            merge.when_not_matched_insert_all().execute(data, on_bad_vectors="null")

    def delete(self, stamps: Sequence[str]) -> None:
        self._table.delete(_stamped(stamps))

    def finish(self, keep: timedelta) -> None:
        options = {"target_rows_per_fragment": FRAGMENT_ROWS}
        self._table.optimize(cleanup_older_than=keep, compaction_options=options)
        wanted: dict[str, Any] = {"terms": _OUR_TERMS, "tags": LabelList()}
        wanted |= {"chunk_id": BTree(), "doc_id": BTree()}
        metric, indexed = self._metric, {i.columns[0] for i in self._table.list_indices()}
        if metric and "embedding" not in indexed and self._has_many_vectors():
            wanted["embedding"] = IvfSq(distance_type=metric)
        for column in wanted.keys() - indexed:
            self._table.create_index(column, config=wanted[column])

    def by_keyword(self, terms: Sequence[str], among: Selection, limit: int) -> list[Match]:
        query = self._table.search(" ".join(terms), query_type="fts")
        matches = self._matches(_filtered(query, among).limit(limit), "_score")
        return [match._replace(score=match.score / (K1 + 1)) for match in matches]  # as the others

    def by_vector(self, vector: list[float], among: Selection, limit: int) -> list[Match]:
        metric = self._metric
        query = self._table.search(vector, "embedding").distance_type(metric)
        is_narrow = among.chunks is not None and among.chunks <= EXACT_UP_TO
        query = query.bypass_vector_index() if is_narrow else query.refine_factor(REFINE)
        return [
            match._replace(
                score=-(max(match.score, 0) ** 0.5) if metric == "l2" else 1 - match.score
            )
            for match in self._matches(_filtered(query, among).limit(limit), "_distance")
        ]

    def by_position(self, stamp: str, first: int, last: int) -> list[Match]:
        wanted = f"{_stamped([stamp])} AND position BETWEEN {first:d} AND {last:d}"
        return self._matches(self._table.search().where(wanted).limit(None))

    def close(self) -> None:
        """Does nothing, as LanceDB holds no connection."""

    def _matches(self, query: Any, score: str | None = None) -> list[Match]:
        def fetch(*names: str) -> Any:
            return query.select([*names, "text", *filter(None, [score])]).to_arrow().to_pylist()

        # Each column takes a tenth of a narrow query's time, and `details` holds these two as well.
        rows = fetch("details") if "details" in self._schema.names else None
        if rows is None or not all(row["details"] for row in rows):
            rows = fetch("chunk_id", "stamp")  # an older pagemill has written some
        else:
            rows = [row | _decoded_key(row["details"]) for row in rows]
        return [Match(score=row.pop(score, 0.0), **row) for row in rows]

    def _has_many_vectors(self) -> bool:
        is_large = self.count() >= APPROXIMATE_FROM  # which is known without reading a column
        return is_large and self._table.count_rows("embedding IS NOT NULL") >= APPROXIMATE_FROM

    def _reconnect(self) -> None:
        self._database = _connect(self._store)
        for name in ("_table", "_schema"):
            vars(self).pop(name, None)

    @property
    def _metric(self) -> Any:
        description = self.description()
        return description and description.embedding and _METRICS[description.embedding.metric]


def connect(target: str, store: Store) -> LanceIndex:
    return LanceIndex(store)


def _connect(store: Store) -> Any:
    if is_local(store.fs):
        return lancedb.connect(f"{store.path}/{EMBEDDED_FOLDER}")
    return lancedb.connect(
        f"s3://{quote(store.path)}/{EMBEDDED_FOLDER}",
        storage_options=storage_options(store.fs, store.path),
    )


def _filtered(query: Any, among: Selection) -> Any:
    conditions = [f"array_has_any(tags, [{', '.join(map(_quoted, own))}])" for own in among.tags]
    conditions += [sql_in("doc_id", among.doc_ids)] if among.doc_ids else []
    return query.where(" AND ".join(conditions), prefilter=True) if conditions else query


def _stamped(stamps: Sequence[str]) -> str:
    """Names the documents too, since their column has an index."""
    return f"{sql_in('doc_id', map(doc_id_of, stamps))} AND {sql_in('stamp', stamps)}"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
