"""LanceDB, embedded: the table `chunks` in OUT/index."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import lancedb
import msgspec
import pyarrow as pa
from lancedb.index import FTS, BTree, IvfSq, LabelList

from pagemill.retrieval.databases.protocol import FIELDS, Description, Hit, IndexEntry
from pagemill.sources.storage import is_local
from pagemill.store.indexes import EMBEDDED_FOLDER, EMBEDDED_TABLE
from pagemill.store.s3 import storage_options
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store

APPROXIMATE_FROM = 100_000  # vectors; comparing with all of fewer is quick, and exact
REFINE = 4  # times as many approximate hits are ranked again by their true vectors
READERS_NEED = timedelta(minutes=10)  # an old version's files stay so long
_METRICS: dict[str, Any] = {"cosine": "cosine", "dot": "dot", "euclidean": "l2"}
_OUR_TERMS = FTS(
    base_tokenizer="whitespace",
    max_token_length=None,
    lower_case=False,
    stem=False,
    remove_stop_words=False,
    ascii_folding=False,
)


class LanceIndex:
    def __init__(self, store: Store) -> None:
        if is_local(store.fs):
            self._database: Any = lancedb.connect(f"{store.path}/{EMBEDDED_FOLDER}")
        else:
            self._database = lancedb.connect(
                f"s3://{quote(store.path)}/{EMBEDDED_FOLDER}",
                storage_options=storage_options(store.fs, store.path),
            )

    @cached_property
    def _table(self) -> Any:
        return self._database.open_table(EMBEDDED_TABLE)

    def description(self) -> Description | None:
        try:
            return Description.decoded((self._table.schema.metadata or {}).get(b"pagemill"))
        except ValueError:  # there is no such table
            return None

    def create(self, description: Description) -> None:
        fields = [SCHEMAS["chunks"].field(name) for name in FIELDS]
        fields += [("metadata", pa.json_()), ("tags", pa.list_(pa.string()))]
        fields += [("terms", pa.string()), ("stamp", pa.string())]
        if description.embedding:
            fields.append(("embedding", pa.list_(pa.float32(), description.embedding.dimension)))
        schema = pa.schema(fields, metadata={"pagemill": description.encoded()})
        if self.description():  # a folder that is no table may hold a user's files
            self._database.drop_table(EMBEDDED_TABLE)
        self._table = self._database.create_table(EMBEDDED_TABLE, schema=schema)
        self._table.create_index("terms", config=_OUR_TERMS)  # without it, search is an error

    def try_writing(self, description: Description) -> None:
        name = f"check-{uuid4().hex}"
        self._database.create_table(name, [{"text": "a row"}])
        self._database.drop_table(name)

    def count(self) -> int:
        return int(self._table.count_rows())

    def stamps(self) -> Counter[str]:
        stamps: Counter[str] = Counter()
        for batch in self._table.search().select(["stamp"]).limit(None).to_batches():
            stamps.update(batch["stamp"].to_pylist())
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
        schema = self._table.schema
        schema = schema.set(schema.get_field_index("metadata"), pa.field("metadata", pa.string()))
        data = pa.Table.from_pylist(rows, schema)
        # It takes a chunk that is not embedded yet for a bad vector.
        if new:
            self._table.add(data, on_bad_vectors="null")
        else:
            merge = self._table.merge_insert("chunk_id").when_matched_update_all()
            merge.when_not_matched_insert_all().execute(data, on_bad_vectors="null")

    def delete(self, stamps: Sequence[str]) -> None:
        self._table.delete(f"stamp IN ({_sql_list(stamps)})")

    def finish(self) -> None:
        self._table.optimize(cleanup_older_than=READERS_NEED)
        wanted: dict[str, Any] = {"terms": _OUR_TERMS, "tags": LabelList(), "chunk_id": BTree()}
        metric = self._metric
        if metric and self._table.count_rows("embedding IS NOT NULL") >= APPROXIMATE_FROM:
            wanted["embedding"] = IvfSq(distance_type=metric)
        for column in wanted.keys() - self._indexed:
            self._table.create_index(column, config=wanted[column])

    def by_keyword(
        self, terms: Sequence[str], stamps: Sequence[str] | None, limit: int
    ) -> list[Hit]:
        return _hits(self._table.search(" ".join(terms), query_type="fts"), "_score", stamps, limit)

    def by_vector(self, vector: list[float], stamps: Sequence[str] | None, limit: int) -> list[Hit]:
        query = self._table.search(vector, "embedding").distance_type(self._metric)
        # The few clusters that are probed may hold none of what a filter lets through.
        query = query.bypass_vector_index() if stamps else query.refine_factor(REFINE)
        hits = _hits(query, "_distance", stamps, limit)
        is_l2 = self._metric == "l2"
        return [h._replace(score=-(h.score**0.5) if is_l2 else 1 - h.score) for h in hits]

    def close(self) -> None:
        """Does nothing, as LanceDB holds no connection."""

    @property
    def _indexed(self) -> set[str]:
        return {index.columns[0] for index in self._table.list_indices()}

    @property
    def _metric(self) -> Any:
        description = self.description()
        return description and description.embedding and _METRICS[description.embedding.metric]


def connect(target: str, store: Store) -> LanceIndex:
    return LanceIndex(store)


def _hits(query: Any, score: str, stamps: Sequence[str] | None, limit: int) -> list[Hit]:
    if stamps:
        query = query.where(f"stamp IN ({_sql_list(stamps)})", prefilter=True)
    rows = query.select(["chunk_id", "doc_id", score]).limit(limit).to_list()
    return [Hit(row["chunk_id"], row["doc_id"], row[score]) for row in rows]


def _sql_list(texts: Sequence[str]) -> str:
    return ", ".join("'" + text.replace("'", "''") + "'" for text in texts)
