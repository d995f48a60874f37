"""python last_run.py OUT: prints what the last run added and removed, as JSON Lines.

Use the output to update any database. Run this script after each finished `ingest`, and before
`vacuum`, which erases the old rows that the script reads.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable


def changes(out: str) -> Iterator[dict[str, Any]]:
    """Yields `upsert` for the chunks of new and changed documents, then `delete` for old chunks."""
    now = DeltaTable(f"{out}/chunks")
    before = DeltaTable(f"{out}/chunks", version=version_before_last_run(out, now))
    old, new = (pa.table(t.scan(["chunk_id", "batch_id"])) for t in (before, now))
    newest = pc.max(old["batch_id"]).as_py() or 0  # batch ids always increase
    for batch in now.scan(predicate=f"batch_id > {newest}"):
        yield from ({"upsert": row} for row in pa.record_batch(batch).to_pylist())
    gone = set(old["chunk_id"].to_pylist()) - set(new["chunk_id"].to_pylist())
    yield from ({"delete": chunk_id} for chunk_id in sorted(gone))


def version_before_last_run(out: str, table: DeltaTable) -> int:
    """Returns the version after the previous finished run, so interrupted runs are included."""
    runs = pa.table(DeltaTable(f"{out}/runs").scan(["finished_at"], "completed"))
    ends = sorted(end.timestamp() * 1000 for end in runs["finished_at"].to_pylist())
    since = ends[-2] if len(ends) > 1 else 0
    return max((c["version"] for c in table.history() if c["timestamp"] <= since), default=0)


if __name__ == "__main__":
    for change in changes(sys.argv[1]):
        print(json.dumps(change))
