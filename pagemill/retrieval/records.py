"""Turns chunks into an index's records, and a record back into its chunk's row."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

import msgspec

from pagemill.retrieval.bm25 import word_analyzer
from pagemill.retrieval.databases.protocol import FIELDS, IndexEntry, Match
from pagemill.retrieval.paths import nfc, searchable_name
from pagemill.retrieval.snapshot import BATCH_ROWS, ROW_COLUMNS, Row, Snapshot, Version, metadata_of
from pagemill.retrieval.tags import tags_of

_DETAILS = [name for name in ROW_COLUMNS if name not in ("doc_id", "text", "metadata")]


def keyword_text(name: str, embed_text: str) -> str:
    """Returns the text whose terms find a chunk. `name` is its file's `searchable_name`."""
    return f"{name}\n{embed_text}"


def entries(current: Snapshot, versions: Sequence[Version]) -> Iterator[list[IndexEntry]]:
    by_id, batch = {version.doc_id: version for version in versions}, []
    columns = [*ROW_COLUMNS, *["embedding"] * bool(current.embedding)]
    columns.remove("metadata")
    analyze = word_analyzer()

    @lru_cache(64)
    def labels(version: Version) -> tuple[Row, list[str], str]:
        metadata = metadata_of(version.metadata)
        return metadata, tags_of(metadata), searchable_name(version.relative_path)

    for rows in current.chunks(versions, columns):
        for row in current.located(rows.to_pylist()):
            version = by_id[row["doc_id"]]
            metadata, tags, file_name = labels(version)
            details = {name: row[name] for name in _DETAILS} | {"stamp": version.stamp}
            fields = {name: row[name] for name in FIELDS} | {
                "stamp": version.stamp,
                "relative_path": nfc(version.relative_path),
                "details": msgspec.json.encode(details).decode(),
            }
            words = keyword_text(file_name, row["embed_text"]).split()
            terms = list(chain.from_iterable(map(analyze, words)))
            batch.append(IndexEntry(fields, metadata, tags, terms, row.get("embedding")))
            if len(batch) == BATCH_ROWS:
                yield batch
                batch = []
    if batch:
        yield batch


def row_of(match: Match, version: Version) -> Row | None:
    """Returns the chunk's row, if the record is of this version and holds all of it."""
    if match.stamp != version.stamp or not match.details:
        return None
    row: Row = dict.fromkeys(ROW_COLUMNS) | msgspec.json.decode(match.details)
    del row["stamp"]
    row.update(doc_id=version.doc_id, text=match.text)
    return row
