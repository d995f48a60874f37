"""Builds the JSON of the inspector's lists: the catalog, a document's relatives, filter choices."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from zlib import crc32

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import Query

from pagemill.retrieval.paths import format_of
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import CATALOG, Row, for_readers
from pagemill.server.inspector.signs import LOW_CONFIDENCE

ROWS = 100  # at a time
CHOICES = 200  # that are offered of each kind, the most common ones
UNFINISHED = ("queued", "running")

Look = Literal["", "unsure", "unread", "hidden", "changed", "gone", "unreachable"]
Order = Literal["", "unsure", "unread", "hidden", "source"]
View = dict[str, Any]

_WORST_FIRST = pa.array(["gone", "changed", "unreachable"])


@dataclass
class Wanted:
    name: str = ""
    status: str = ""
    code: str = ""
    look: Look = ""
    order: Order = ""
    offset: Annotated[int, Query(ge=0)] = 0


def catalog_view(documents: pa.Table, wanted: Wanted) -> View:
    counts = documents.group_by(["status", "error_code"], use_threads=False).aggregate(
        [([], "count_all")]
    )
    # In an order that does not change with the counts, so that the buttons stay in place.
    groups = sorted(
        counts.rename_columns({"count_all": "count"}).to_pylist(),
        key=lambda own: (own["status"] != "ok", own["status"], own["error_code"] or ""),
    )
    looks = {
        "unsure": pc.less(documents["min_confidence"], LOW_CONFIDENCE),
        "unread": pc.greater(documents["unread_regions"], 0),
        "hidden": pc.greater(documents["hidden_blocks"], 0),
        **{state: pc.equal(documents["source_state"], state) for state in _WORST_FIRST.to_pylist()},
    }
    mask = looks.get(wanted.look, pc.is_valid(documents["doc_id"]))
    if name := wanted.name.strip():  # macOS stores Hangul decomposed
        composed, decomposed = (
            pc.match_substring(documents["relative_path"], spelling, ignore_case=True)
            for spelling in (unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        )
        mask = pc.and_(mask, pc.or_(composed, decomposed))
    for column, value in (("status", wanted.status), ("error_code", wanted.code)):
        mask = pc.and_(mask, pc.equal(documents[column], value)) if value else mask
    matching = pc.indices_nonzero(mask.combine_chunks())
    if (keys := _sort_keys(documents, wanted.order or wanted.look)) is not None:
        matching = matching.take(pc.array_sort_indices(keys.take(matching).combine_chunks()))
    offset = _within(wanted.offset, len(matching))
    is_read = pc.is_in(documents["status"], pa.array(["ok", "partial"]))
    return {
        "groups": groups,
        "looks": {look: pc.sum(own).as_py() or 0 for look, own in looks.items()},
        "checking": [
            check
            for check, column in (("content", "unread_regions"), ("sources", "source_state"))
            if pc.any(pc.and_(is_read, pc.is_null(documents[column]))).as_py()
        ],
        "total": documents.num_rows,
        "unfinished": sum(own["count"] for own in groups if own["status"] in UNFINISHED),
        "version": _version(documents),
        "matching": len(matching),
        "offset": offset,
        "size": ROWS,
        "documents": _shown(documents.take(matching[offset : offset + ROWS])),
    }


def _version(documents: pa.Table) -> int:
    """A checksum of what a search can find."""
    is_finished = pc.invert(pc.is_in(documents["status"], pa.array(UNFINISHED)))
    found = documents.select(["doc_id", "batch_id", "metadata"]).filter(is_finished)
    return sum(crc32(batch.serialize()) for batch in found.combine_chunks().to_batches())


def _sort_keys(documents: pa.Table, order: str) -> pa.ChunkedArray | None:
    """The least comes first, and nulls last."""
    if order == "unsure":
        return documents["min_confidence"]
    if order == "source":
        return pc.index_in(documents["source_state"], _WORST_FIRST)
    column = {"unread": "unread_regions", "hidden": "hidden_blocks"}.get(order)
    return pc.negate(documents[column]) if column else None


def relatives_view(documents: pa.Table, doc_id: str, offset: int) -> View:
    def having(column: str, value: str | None) -> pa.Table:
        return documents.filter(pc.equal(documents[column], pa.scalar(value, pa.string())))

    if not (own := _shown(having("doc_id", doc_id))):
        raise HttpError(404, "not_found", "there is no such document")
    parents, children = _shown(having("doc_id", own[0]["parent_id"])), having("parent_id", doc_id)
    offset = _within(offset, children.num_rows)
    return {
        "own": own[0],
        "parent": parents[0] if parents else None,
        "total": children.num_rows,
        "offset": offset,
        "size": ROWS,
        "children": _shown(children.slice(offset, ROWS)),
    }


def choices_view(documents: pa.Table) -> View:
    """The formats, folders, and metadata keys with their values, that a filter can name."""
    paths = documents["relative_path"].to_pylist()
    folders = Counter[str]()
    for folder, count in Counter(path.rpartition("/")[0] for path in paths).items():
        while folder:
            folders[unicodedata.normalize("NFC", folder)] += count
            folder = folder.rpartition("/")[0]
    values = defaultdict[str, Counter[str]](Counter)
    for encoded, count in Counter(documents["metadata"].drop_null().to_pylist()).items():
        for key, value in msgspec.json.decode(encoded).items():
            for item in value if isinstance(value, list) else [value]:
                text = item if isinstance(item, str) else msgspec.json.encode(item).decode()
                values[key][text] += count
    return {
        "formats": _common(Counter(filter(None, map(format_of, paths)))),
        "folders": _common(folders),
        "metadata": [(key, _common(values[key])) for key in sorted(values)[:CHOICES]],
    }


def _common(counts: Counter[str]) -> list[str]:
    return sorted(value for value, _ in counts.most_common(CHOICES))


def _within(offset: int, count: int) -> int:
    """A list may have become shorter than the place in it."""
    return offset if offset < count else max(0, count - 1) // ROWS * ROWS


def _shown(documents: pa.Table) -> list[Row]:
    rows = documents.select([name for name in CATALOG.names if name != "metadata"]).to_pylist()
    for row in rows:
        confidence = row["min_confidence"]
        row["error"] = row["error"] and for_readers(row["error"])
        row["is_unsure"] = confidence is not None and confidence < LOW_CONFIDENCE
    return list(rows)
