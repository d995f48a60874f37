"""PostgreSQL with pgvector: `postgresql://USER@HOST/DATABASE?table=NAME`."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property, partial
from typing import Any, LiteralString
from urllib.parse import unquote

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from pagemill.errors import UsageError
from pagemill.retrieval.bm25 import idf, term_weights
from pagemill.retrieval.databases.protocol import (
    ADDED_FIELDS,
    FIELDS,
    Description,
    IndexEntry,
    Match,
    Selection,
)
from pagemill.store.tables import Store

DEFAULT_TABLE = "pagemill_chunks"
CONNECT_SECONDS = 15
MOST_SEARCHES = 8  # at once, each on its own connection
MOST_INDEXED_DIMENSIONS = 2000  # pgvector's limit; longer vectors are compared one by one
LONGEST_NAME = 63  # bytes; PostgreSQL cuts a longer one short
EXACT_UP_TO = 20_000  # vectors that pass a filter
# The operator, its class, and what its distance is taken from to give a similarity.
_METRICS = {"cosine": ("<=>", "cosine", 1), "dot": ("<#>", "ip", 0), "euclidean": ("<->", "l2", 0)}
_TABLE = """
CREATE TABLE {table} (
    chunk_id uuid PRIMARY KEY, doc_id uuid NOT NULL, position integer, source_uri text,
    page_start integer, page_end integer, headings text[], text text,
    location text, relative_path text, details text,
    metadata jsonb, tags text[], terms jsonb, stamp text NOT NULL
);
CREATE INDEX ON {table} (stamp);
CREATE INDEX ON {table} (doc_id);
CREATE INDEX ON {table} USING gin (metadata jsonb_path_ops);
CREATE INDEX ON {table} USING gin (tags);
CREATE INDEX ON {table} USING gin (terms);
"""


class PostgresIndex:
    is_exclusive = False

    def __init__(self, target: str) -> None:
        url, name = check(target)
        self._table = sql.Identifier(*name)
        seconds = psycopg.conninfo.conninfo_to_dict(url).get("connect_timeout", CONNECT_SECONDS)
        self._connect = partial(psycopg.connect, url, autocommit=True, connect_timeout=seconds)
        self._connection = self._connect()
        self._idle: list[psycopg.Connection] = []
        self._searches = threading.Semaphore(MOST_SEARCHES)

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
        self.refresh()

    def upgrade(self) -> None:
        for name in ADDED_FIELDS:
            if name not in self._columns:  # asking alone would lock the table
                self._run(
                    "ALTER TABLE {table} ADD IF NOT EXISTS {name} text", name=sql.Identifier(name)
                )
                self.refresh()

    def refresh(self) -> None:
        for name in ("_columns", "_metric", "_total"):
            vars(self).pop(name, None)

    def try_writing(self, description: Description) -> None:
        with self._connection.transaction(force_rollback=True):
            if not (found := self.description()):
                self.create(description)
            elif description.embedding and not found.embedding:  # a new column would lock it
                self._run("CREATE EXTENSION IF NOT EXISTS vector")
            self.upsert([], new=True)
            self.delete([])
        self.refresh()

    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM {table}")[0][0])

    def stamps(self, doc_ids: Sequence[str] = ()) -> Counter[str]:
        counts = "SELECT stamp, count(*) FROM {table} WHERE {among} GROUP BY stamp"
        return Counter(dict(self._run(counts, among=_condition(Selection(doc_ids=doc_ids)))))

    def upsert(self, entries: Sequence[IndexEntry], *, new: bool) -> None:
        rows = [
            entry.fields
            | {"metadata": entry.metadata, "tags": entry.tags, "terms": term_weights(entry.terms)}
            | {"embedding": entry.embedding and str(entry.embedding)}
            for entry in entries
        ]
        ours = {*FIELDS, *ADDED_FIELDS, "stamp", "metadata", "tags", "terms", "embedding"}
        names = [name for name in self._columns if name in ours]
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

    def finish(self, keep: timedelta) -> None:
        self._run("ANALYZE {table}")

    def by_keyword(self, terms: Sequence[str], among: Selection, limit: int) -> list[Match]:
        """Ranks by BM25, because PostgreSQL's own ranking has no IDF."""
        frequencies = self._search(
            "SELECT term, (SELECT count(*) FROM {table} WHERE terms ? term) "
            "FROM unnest({terms}::text[]) term",
            terms=list(terms),
        )
        total = max([self._total, *(frequency for _, frequency in frequencies)])
        return self._matches(
            "(SELECT sum((terms ->> key)::float * value::float) FROM jsonb_each_text({idfs})) "
            "AS score FROM {table} WHERE terms ?| {terms}::text[] AND {among} "
            "ORDER BY score DESC, chunk_id DESC LIMIT {limit}",
            idfs=Jsonb({term: idf(frequency, total) for term, frequency in frequencies}),
            terms=list(terms),
            among=_condition(among),
            limit=limit,
        )

    def by_vector(self, vector: list[float], among: Selection, limit: int) -> list[Match]:
        assert self._metric
        operator, _, offset = _METRICS[self._metric]
        distance = sql.SQL("(embedding {} {}::vector)").format(sql.SQL(operator), str(vector))

        def nearest(*, exactly: bool) -> list[Match]:
            return self._matches(
                "{offset} - {distance} FROM {table} WHERE embedding IS NOT NULL AND {among} "
                "ORDER BY {distance} {exactly} LIMIT {limit}",
                "" if exactly else "SET hnsw.iterative_scan = strict_order",  # or it stops at 40
                offset=offset,
                distance=distance,
                among=_condition(among),
                exactly=sql.SQL("+ 0" if exactly else ""),  # which HNSW cannot order by
                limit=limit,
            )

        is_broad = among.chunks is None or among.chunks > EXACT_UP_TO
        # HNSW gives up after 20,000 vectors, of which the filter may pass too few.
        if is_broad and len(matches := nearest(exactly=False)) == limit:
            return matches
        return nearest(exactly=True)

    def by_position(self, stamp: str, first: int, last: int) -> list[Match]:
        return self._matches(
            "0 FROM {table} WHERE stamp = {stamp} AND position BETWEEN {first} AND {last}",
            stamp=stamp,
            first=first,
            last=last,
        )

    def close(self) -> None:
        self._connection.close()
        while connection := self._take_idle():
            connection.close()

    def _matches(
        self, rest: LiteralString, first: LiteralString = "", /, **parts: Any
    ) -> list[Match]:
        """`rest` goes on from the score."""
        details = sql.SQL("details" if "details" in self._columns else "NULL")
        statement = "SELECT chunk_id::text, stamp, text, {details}, " + rest
        return [Match(*row) for row in self._search(statement, first, details=details, **parts)]

    def _search(
        self, statement: LiteralString, first: LiteralString = "", /, **parts: Any
    ) -> list[Any]:
        query = sql.SQL(statement).format(table=self._table, **parts)
        with self._borrowed() as connection:
            if first:
                connection.execute(first, prepare=False)
            return connection.execute(query, prepare=False).fetchall()

    @contextmanager
    def _borrowed(self) -> Iterator[psycopg.Connection]:
        """A connection runs one statement at a time. psycopg_pool would hide why one fails."""
        with self._searches:
            connection = self._take_idle() or self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
                if self._connection.closed:
                    self.close()

    def _take_idle(self) -> psycopg.Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    @cached_property
    def _total(self) -> int:
        """Counting reads the whole table, so it is done once after each `refresh`."""
        return self.count()

    @cached_property
    def _columns(self) -> list[str]:
        names = (
            "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND NOT attisdropped"
        )
        return [name for (name,) in self._run(names, self._table.as_string())]

    @cached_property
    def _metric(self) -> str | None:
        description = self.description()
        return description.embedding.metric if description and description.embedding else None

    def _run(self, statement: LiteralString, *values: Any, **parts: Any) -> list[Any]:
        query = sql.SQL(statement).format(table=self._table, **parts)
        cursor = self._connection.execute(query, values or None, prepare=False)
        return cursor.fetchall() if cursor.description else []


def _condition(among: Selection) -> sql.Composable:
    parts = [sql.SQL("tags && {}::text[]").format(list(tags)) for tags in among.tags]
    if among.doc_ids:
        parts.append(sql.SQL("doc_id = ANY({}::uuid[])").format(list(among.doc_ids)))
    return sql.SQL(" AND ").join(parts) if parts else sql.SQL("true")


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
