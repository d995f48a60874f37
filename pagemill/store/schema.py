"""The columns of every stored table. What a release wrote must open in every later one.

A new column is declared here, filled in `rows.py` and read back in `reader.py`.
"""

import pyarrow as pa

# Each version only adds columns, which are null in the rows written before it.
# 2: `spans`, `image` and `hidden` in `blocks`, `embedding` in `chunks`, `manifest` in `documents`.
# 3: `source_ctime`, `out_of_date`, `part_kind`, `parent_id`, `root_id` and `root_sha256` in
#    `documents`, `cell_range` in `blocks`, `location` in `chunks`.
# 4: `box_starts` and `row_boxes` in `blocks`, `places` in `chunks`.
FORMAT_VERSION = 4

_BOX = pa.list_(pa.float64())
_BOXES = pa.list_(pa.struct([("page", pa.int32()), ("box", _BOX)]))
_CELL = pa.struct(
    [
        ("row", pa.int32()),
        ("column", pa.int32()),
        ("text", pa.string()),
        ("row_span", pa.int32()),
        ("column_span", pa.int32()),
        ("header", pa.bool_()),
    ]
)
_SPAN = pa.struct(
    [
        ("kind", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("target", pa.string()),
        ("cell", pa.int32()),
    ]
)
_CELLS = pa.struct([("sheet", pa.int32()), ("sheet_name", pa.string()), ("cells", pa.string())])
_PAGE = pa.struct([("number", pa.int32()), ("width", pa.float64()), ("height", pa.float64())])
_TIME = pa.timestamp("us", tz="UTC")
_KEY = [("doc_id", pa.string()), ("batch_id", pa.int64())]

SCHEMAS = {
    "documents": pa.schema(
        [
            *_KEY,
            ("source_uri", pa.string()),
            ("relative_path", pa.string()),
            ("source_size", pa.int64()),
            ("source_version", pa.string()),
            ("content_sha256", pa.string()),
            ("status", pa.string()),
            ("error_code", pa.string()),
            ("error", pa.string()),
            ("retryable", pa.bool_()),
            ("page_count", pa.int32()),
            ("chunk_count", pa.int32()),
            ("title", pa.string()),
            ("pages", pa.list_(_PAGE)),
            ("metadata", pa.string()),
            ("run_id", pa.string()),
            ("reading_fingerprint", pa.string()),
            ("chunking_fingerprint", pa.string()),
            ("embedding_fingerprint", pa.string()),
            ("manifest", pa.string()),
            ("source_ctime", pa.string()),
            ("out_of_date", pa.string()),
            ("part_kind", pa.string()),
            ("parent_id", pa.string()),
            ("root_id", pa.string()),
            ("root_sha256", pa.string()),
        ]
    ),
    "blocks": pa.schema(
        [
            *_KEY,
            ("position", pa.int32()),
            ("boxes", _BOXES),
            ("kind", pa.string()),
            ("level", pa.int32()),
            ("text", pa.string()),
            ("cells", pa.list_(_CELL)),
            ("origin", pa.string()),
            ("confidence", pa.float64()),
            ("font_size", pa.float64()),
            ("spans", pa.list_(_SPAN)),
            ("image", pa.string()),
            ("hidden", pa.bool_()),
            ("cell_range", _CELLS),
            ("box_starts", pa.list_(pa.int32())),
            ("row_boxes", _BOXES),
        ]
    ),
    "regions": pa.schema(
        [
            *_KEY,
            ("position", pa.int32()),
            ("page", pa.int32()),
            ("box", _BOX),
            ("reason", pa.string()),
            ("model", pa.string()),
            ("outcome", pa.string()),
            ("attempts", pa.int32()),
            ("error", pa.string()),
        ]
    ),
    "chunks": pa.schema(
        [
            *_KEY,
            ("chunk_id", pa.string()),
            ("position", pa.int32()),
            ("source_uri", pa.string()),
            ("page_start", pa.int32()),
            ("page_end", pa.int32()),
            ("headings", pa.list_(pa.string())),
            ("boxes", _BOXES),
            ("block_positions", pa.list_(pa.int32())),
            ("text", pa.string()),
            ("embed_text", pa.string()),
            ("token_count", pa.int32()),
            ("metadata", pa.string()),
            ("embedding", pa.list_(pa.float32())),
            ("location", pa.string()),
            ("places", pa.string()),
        ]
    ),
    "runs": pa.schema(
        [
            ("run_id", pa.string()),
            ("source", pa.string()),
            ("started_at", _TIME),
            ("finished_at", _TIME),
            ("seconds", pa.float64()),
            ("completed", pa.bool_()),
            ("settings", pa.string()),
            ("listed", pa.int64()),
            ("processed", pa.int64()),
            ("skipped", pa.int64()),
            ("ignored", pa.int64()),
            ("ok", pa.int64()),
            ("partial", pa.int64()),
            ("failed", pa.int64()),
            ("pages", pa.int64()),
            ("regions", pa.int64()),
            ("chunks", pa.int64()),
        ]
    ),
}
CONTENT_TABLES = ("blocks", "regions", "chunks")
# In the order of writing: a row of `documents` commits the document's other rows.
DOCUMENT_TABLES = (*CONTENT_TABLES, "documents")
