"""PostgreSQL with pgvector: `postgresql://USER@HOST/DATABASE?table=NAME`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, LiteralString
from urllib.parse import unquote

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from pagemill.errors import UsageError
from pagemill.retrieval.bm25 import idf, term_weights
from pagemill.retrieval.databases.protocol import FIELDS, Description, Hit, IndexEntry
from pagemill.store.tables import Store

DEFAULT_TABLE = "pagemill_chunks"
CONNECT_SECONDS = 15
MOST_INDEXED_DIMENSIONS = 2000  # pgvector's limit; longer vectors are compared one by one
LONGEST_NAME = 63  # bytes; PostgreSQL cuts a longer one short
_METRICS = {"cosine": ("<=>", "cosine"), "dot": ("<#>", "ip"), "euclidean": ("<->", "l2")}
_TABLE = """
CREATE TABLE {table} (
    chunk_id uuid PRIMARY KEY, doc_id uuid NOT NULL, position integer, source_uri text,
    page_start integer, page_end integer, headings text[], text text,
    metadata jsonb, tags text[], terms jsonb, stamp text NOT NULL
);
CREATE INDEX ON {table} (stamp);
CREATE INDEX ON {table} (doc_id);
CREATE INDEX ON {table} USING gin (metadata jsonb_path_ops);
CREATE INDEX ON {table} USING gin (tags);
CREATE INDEX ON {table} USING gin (terms);
"""


class PostgresIndex:
    def __init__(self, target: str) -> None:
        url, name = check(target)
        self._table = sql.Identifier(*name)
        seconds = psycopg.conninfo.conninfo_to_dict(url).get("connect_timeout", CONNECT_SECONDS)
        self._connection = psycopg.connect(url, autocommit=True, connect_timeout=seconds)

    def description(self) -> Description | None:
        ((exists, comment),) = self._run(
            "SELECT t IS NOT NULL, obj_description(t, 'pg_class') FROM to_regclass(%s) t",
            self._table.as_string(),
        )
        return Description.decoded(comment) if exists else None

    def create(self, description: Description) -> None:
        with self._connection.transaction():
            if not self.description():
                self._run(_TABLE)
            if record := description.embedding:
                self._run("CREATE EXTENSION IF NOT EXISTS vector")
                self._run("ALTER TABLE {table} ADD embedding vector({size})", size=record.dimension)
                if record.dimension <= MOST_INDEXED_DIMENSIONS:
                    kind = sql.Identifier(f"vector_{_METRICS[record.metric][1]}_ops")
                    self._run("CREATE INDEX ON {table} USING hnsw (embedding {kind})", kind=kind)
            self._run("COMMENT ON TABLE {table} IS {text}", text=description.encoded())

    def try_writing(self, description: Description) -> None:
        with self._connection.transaction(force_rollback=True):
            if not (found := self.description()):
                self.create(description)
            elif description.embedding and not found.embedding:  # a new column would lock it
                self._run("CREATE EXTENSION IF NOT EXISTS vector")
            self.upsert([], new=True)
            self.delete([])

    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM {table}")[0][0])

    def stamps(self) -> Counter[str]:
        return Counter(dict(self._run("SELECT stamp, count(*) FROM {table} GROUP BY stamp")))

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        rows = [
            entry.fields
            | {"metadata": entry.metadata, "tags": entry.tags, "terms": term_weights(entry.terms)}
            | {"embedding": entry.embedding and str(entry.embedding)}
            for entry in entries
        ]
        names = [*FIELDS, "stamp", "metadata", "tags", "terms", *["embedding"] * bool(self._metric)]
        columns = [sql.Identifier(name) for name in names]
        self._run(
            "INSERT INTO {table} ({columns}) "
            "SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, %s) "
            "ON CONFLICT (chunk_id) DO UPDATE SET ({columns}) = ({values})",
            Jsonb(rows),
            columns=sql.SQL(", ").join(columns),
            values=sql.SQL(", ").join(sql.Identifier("excluded", name) for name in names),
        )

    def delete(self, stamps: Sequence[str]) -> None:
        self._run("DELETE FROM {table} WHERE stamp = ANY(%s)", list(stamps))

    def finish(self) -> None:
        self._run("ANALYZE {table}")

    def by_keyword(
        self, terms: Sequence[str], stamps: Sequence[str] | None, limit: int
    ) -> list[Hit]:
        """Ranks by BM25, because PostgreSQL's own ranking has no IDF."""
        frequencies = self._run(
            "SELECT term, (SELECT count(*) FROM {table} WHERE terms ? term) "
            "FROM unnest(%s::text[]) term",
            list(terms),
        )
        total = self.count()
        rows = self._run(
            "SELECT chunk_id::text, doc_id::text, "
            "(SELECT sum((terms ->> key)::float * value::float) FROM jsonb_each_text(%s)) "
            "FROM {table} WHERE terms ?| %s::text[] AND (%s OR stamp = ANY(%s)) ORDER BY 3 DESC, "
            "chunk_id DESC LIMIT %s",
            Jsonb({t: idf(n, total) for t, n in frequencies}),
            *(list(terms), not stamps, list(stamps or ()), limit),
        )
        return [Hit(*row) for row in rows]

    def by_vector(self, vector: list[float], stamps: Sequence[str] | None, limit: int) -> list[Hit]:
        assert self._metric
        self._run("SET hnsw.iterative_scan = strict_order")  # or it stops at 40 hits
        rows = self._run(
            "SELECT chunk_id::text, doc_id::text, 1 - (embedding {distance} %s::vector) "
            "FROM {table} "
            "WHERE embedding IS NOT NULL AND (%s OR stamp = ANY(%s)) "
            "ORDER BY (embedding {distance} %s::vector) {exactly} LIMIT %s",
            *(str(vector), not stamps, list(stamps or ()), str(vector), limit),
            distance=sql.SQL(_METRICS[self._metric][0]),
            exactly=sql.SQL("+ 0" if stamps else ""),  # HNSW would filter after its own cut
        )
        return [Hit(*row) for row in rows]

    def close(self) -> None:
        self._connection.close()

    @property
    def _metric(self) -> str | None:
        description = self.description()
        return description.embedding.metric if description and description.embedding else None

    def _run(self, statement: LiteralString, *values: Any, **parts: Any) -> list[Any]:
        query = sql.SQL(statement).format(table=self._table, **parts)
        cursor = self._connection.execute(query, values or None, prepare=False)
        return cursor.fetchall() if cursor.description else []


def check(target: str) -> tuple[str, list[str]]:
    """Parses a target into libpq's URL and the table's name, with its schema if it has one."""
    address, _, query = target.partition("?")
    pairs = [pair for pair in query.split("&") if pair]
    tables = [unquote(pair.partition("=")[2]) for pair in pairs if pair.startswith("table=")]
    name = tables[-1] if tables else DEFAULT_TABLE
    parts = name.split(".")
    if not re.fullmatch(r"([\w-]+\.)?[\w-]+", name) or len(parts[-1].encode()) > LONGEST_NAME:
        raise UsageError("`table=` takes a NAME or SCHEMA.NAME of letters, digits, _ and -")
    if address.count("@") > 1:
        raise UsageError("write an @ in a user's name as %40, and put the password in PGPASSWORD")
    others = "&".join(pair for pair in pairs if not pair.startswith("table="))
    url = f"{address}?{others}" if others else address
    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its message may quote a password
        raise UsageError(
            "give a PostgreSQL index as postgresql://USER@HOST:5432/DATABASE?table=NAME, "
            "and its password in PGPASSWORD"
        ) from None
    return url, parts


def connect(target: str, store: Store) -> PostgresIndex:
    return PostgresIndex(target)
