"""Works out `part_kind` and `location` for rows that were written before those columns were."""

from collections.abc import Sequence
from typing import Any

from pagemill.document import PartKind, page_location
from pagemill.formats.registry import extension
from pagemill.store.tables import Store, sql_in

# What formats 1 and 2 could hold.
_KINDS = dict.fromkeys([".pptx", ".pptm", ".ppsx", ".ppsm", ".potx", ".potm"], PartKind.SLIDE)
_KINDS |= dict.fromkeys([".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff"], PartKind.PAGE)
# A deck's titles have no size of type, and the text of a PDF always has one.
_SLIDE_TITLES = "kind = 'heading' AND origin = 'text' AND font_size IS NULL"

Row = dict[str, Any]


def fill_part_kinds(store: Store, documents: Sequence[Row]) -> None:
    """Sets `part_kind` in the rows of `documents` that have none."""
    kinds = _part_kinds(store, [d for d in documents if d["page_count"] and not d["part_kind"]])
    for row in documents:
        row["part_kind"] = row["part_kind"] or kinds.get(row["doc_id"])


def fill_locations(store: Store, chunks: Sequence[Row]) -> None:
    """Sets `location` in the rows of `chunks` that have none."""
    older = [row for row in chunks if row.get("location") is None]
    kinds = _part_kinds(store, older)
    for row in older:
        row["location"] = page_location(kinds[row["doc_id"]], row["page_start"], row["page_end"])


def _part_kinds(store: Store, rows: Sequence[Row]) -> dict[str, PartKind]:
    """Goes by the file's name, or by its blocks if the name does not tell."""
    uris = {row["doc_id"]: row["source_uri"] for row in rows}
    kinds = {doc_id: _KINDS.get(extension(uri)) for doc_id, uri in uris.items()}
    if unknown := [doc_id for doc_id, kind in kinds.items() if not kind]:
        decks = store.read("blocks", ["doc_id"], f"{sql_in('doc_id', unknown)} AND {_SLIDE_TITLES}")
        kinds |= dict.fromkeys(decks["doc_id"].to_pylist(), PartKind.SLIDE)
    return {doc_id: kind or PartKind.PAGE for doc_id, kind in kinds.items()}
