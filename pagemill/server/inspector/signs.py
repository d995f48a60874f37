"""Signs that a document needs a look: low OCR confidence, unread regions and hidden text."""

from collections.abc import Iterable
from threading import Event
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.document import Block, Document, Kind, Outcome
from pagemill.document.blocks import FURNITURE
from pagemill.sources.storage import storage_errors
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store, scan_batches, sql_in

LOW_CONFIDENCE = 0.9  # clean print scores about 0.99, and legible handwriting 0.9 to 0.97
UNREAD = (Outcome.FAILED, Outcome.UNDECODABLE, Outcome.SKIPPED)
SIGNS = pa.schema(
    [
        ("min_confidence", pa.float64()),
        ("unread_regions", pa.int64()),
        ("hidden_blocks", pa.int64()),
    ]
)
KEY = ["doc_id", "batch_id"]
VERSION = [*KEY, "run_id"]  # an OUT that is made anew numbers its batches from the start

_NO_TEXT = FURNITURE | {Kind.FIGURE}  # by kind, so that a scan need not read the texts


def is_unsure(block: Block) -> bool:
    return block.confidence is not None and block.confidence < LOW_CONFIDENCE


def is_hidden_text(block: Block) -> bool:
    return block.hidden and block.kind not in _NO_TEXT


def signs_of(document: Document) -> dict[str, Any]:
    confidences = (block.confidence for block in document.blocks if block.confidence is not None)
    return {
        "min_confidence": min(confidences, default=None),
        "unread_regions": sum(region.outcome in UNREAD for region in document.regions),
        "hidden_blocks": sum(map(is_hidden_text, document.blocks)),
    }


def stored_signs(
    store: Store, documents: pa.Table, known: pa.Table | None, stopping: Event
) -> pa.Table:
    """Returns each document's VERSION and SIGNS. Only those that are not `known` are read."""
    new, kept = documents.select(VERSION), []
    if known is not None:
        kept = [known.join(new, VERSION, join_type="left semi")]
        new = new.join(known.select(VERSION), VERSION, join_type="left anti")
    batches = sql_in("batch_id", new["batch_id"].unique().to_pylist())

    def aggregate(name: str, predicate: str, column: str, function: str) -> pa.ChunkedArray:
        schema = pa.schema([SCHEMAS[name].field(own) for own in (*KEY, column)])
        parts = [_grouped(schema.empty_table(), column, function)]
        with storage_errors(f"read {store.name}/{name}"):
            table = store.open(name) if new.num_rows and store.has_column(name, column) else None
            for rows in scan_batches(table, schema, f"{batches} AND {predicate}") if table else ():
                if stopping.is_set():
                    break
                parts.append(_grouped(pa.table(rows), column, function))
        whole = _grouped(pa.concat_tables(parts), column, "sum" if function == "count" else "min")
        return looked_up(new, whole, column)

    is_text = f"NOT ({sql_in('kind', _values(_NO_TEXT))})"
    columns = (
        aggregate("blocks", "confidence IS NOT NULL", "confidence", "min"),
        aggregate("regions", sql_in("outcome", _values(UNREAD)), "outcome", "count").fill_null(0),
        aggregate("blocks", f"hidden AND {is_text}", "hidden", "count").fill_null(0),
    )
    for field, values in zip(SIGNS, columns, strict=True):
        new = new.append_column(field, values)
    return pa.concat_tables([*kept, new])


def looked_up(documents: pa.Table, rows: pa.Table, column: str) -> pa.ChunkedArray:
    """Gives each document the value in the row with its KEY, or null."""
    return rows[column].take(pc.index_in(_keys(documents), _keys(rows).combine_chunks()))


def _keys(rows: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(rows["doc_id"], rows["batch_id"].cast(pa.string()), " ")


def _grouped(rows: pa.Table, column: str, function: str) -> pa.Table:
    groups = rows.group_by(KEY, use_threads=False).aggregate([(column, function)])
    return groups.rename_columns({f"{column}_{function}": column})


def _values(members: Iterable[Kind | Outcome]) -> list[str]:
    return [member.value for member in members]
