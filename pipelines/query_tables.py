"""python query_tables.py OUT: counts each file's chunks and tokens, with DuckDB and Polars.

Both queries join on `doc_id` and the newest `batch_id`, so they are also correct during a run.
"""

import sys

import duckdb
import polars as pl
from deltalake import DeltaTable


def with_duckdb(out: str) -> list[tuple[str, int, int]]:
    database = duckdb.connect()
    for name in ("documents", "chunks"):
        database.register(name, DeltaTable(f"{out}/{name}").to_pyarrow_dataset())
    return database.sql("""
        SELECT relative_path, count(*), sum(token_count)
        FROM (FROM documents QUALIFY batch_id = max(batch_id) OVER (PARTITION BY doc_id))
        JOIN chunks USING (doc_id, batch_id)
        GROUP BY ALL ORDER BY relative_path
    """).fetchall()


def with_polars(out: str) -> pl.DataFrame:
    newest = pl.col("batch_id") == pl.col("batch_id").max().over("doc_id")
    return (
        pl.scan_delta(f"{out}/documents")
        .filter(newest)
        .join(pl.scan_delta(f"{out}/chunks"), on=["doc_id", "batch_id"])
        .group_by("relative_path")
        .agg(chunks=pl.len(), tokens=pl.sum("token_count"))
        .sort("relative_path")
        .collect()
    )


if __name__ == "__main__":
    print(with_duckdb(sys.argv[1]))
    print(with_polars(sys.argv[1]))
