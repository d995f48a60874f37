"""Builds the JSON that the inspector shows: the catalog, a document's summary, one page."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.chunking.chunker import Chunk
from pagemill.document import Block, Document, Page, PageBox
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.bm25 import best_passages
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import LibraryEntry
from pagemill.server.inspector.page_images import has_images
from pagemill.server.inspector.screens import Piece
from pagemill.server.inspector.tables import Table, is_table

ROWS = 100  # of the catalog at a time
PAGES_NAMED = 30  # for each kind of region

View = dict[str, Any]


def catalog_view(documents: pa.Table, name: str, status: str, code: str, offset: int) -> View:
    counts = documents.group_by(["status", "error_code"]).aggregate([([], "count_all")])
    groups = counts.rename_columns({"count_all": "count"}).sort_by([("count", "descending")])
    wanted = pc.scalar(True)
    if name:  # macOS stores Hangul decomposed
        composed, decomposed = (
            pc.match_substring(pc.field("relative_path"), spelling, ignore_case=True)
            for spelling in (unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        )
        wanted &= composed | decomposed
    for column, value in (("status", status), ("error_code", code)):
        wanted &= pc.field(column) == value if value else pc.scalar(True)
    matching = documents.filter(wanted)
    return {
        "groups": groups.to_pylist(),
        "total": documents.num_rows,
        "matching": matching.num_rows,
        "documents": matching.slice(min(offset, matching.num_rows), ROWS).to_pylist(),
    }


def relatives_view(documents: pa.Table, doc_id: str, offset: int) -> View:
    parent_ids = documents.filter(pc.field("doc_id") == doc_id)["parent_id"].combine_chunks()
    parents = documents.filter(pc.field("doc_id").isin(parent_ids)).to_pylist()
    children = documents.filter(pc.field("parent_id") == doc_id)
    return {
        "parent": parents[0] if parents else None,
        "total": children.num_rows,
        "children": children.slice(min(offset, children.num_rows), ROWS).to_pylist(),
    }


def document_view(opened: LibraryEntry) -> View:
    """`pages` are screens, here and in the other views, if the document has those."""
    document = opened.document
    firsts = {screen.page: n for n, screen in reversed(list(enumerate(opened.screens, 1)))}
    routed: defaultdict[tuple[str, str | None, str], list[int]] = defaultdict(list)
    for region in document.regions:
        page = firsts.get(region.page, region.page)
        routed[region.reason, region.model, region.outcome].append(page)
    return {
        "name": document.relative_path,
        "source_uri": document.source_uri,
        "status": document.status,
        "failure": document.failure,
        "has_images": has_images(document),
        "pages": len(opened.screens or document.pages),
        "sheets": _sheets(document, firsts),
        "chunks": len(opened.chunks),
        "regions": [
            {"reason": reason, "model": model, "outcome": outcome, "count": len(pages)}
            | {"pages": list(dict.fromkeys(pages))[:PAGES_NAMED]}
            for (reason, model, outcome), pages in routed.items()
        ],
    }


def _sheets(document: Document, firsts: dict[int, int]) -> list[View]:
    """A sheet's first block is its name, and is hidden if the sheet is."""
    tops = {block.page: block for block in reversed(document.blocks) if block.cell_range}
    return [
        {"name": top.cell_range.sheet_name, "page": firsts[sheet], "hidden": top.hidden}
        for sheet, top in sorted(tops.items())
        if top.cell_range and top.cell_range.sheet_name and sheet in firsts
    ]


def page_view(opened: LibraryEntry, number: int) -> View:
    document, blocks = opened.document, opened.document.blocks
    if 1 <= number <= len(opened.screens):
        page, pieces = opened.screens[number - 1]
    else:
        page = page_of(document, number).number
        pieces = [
            Piece(position)
            for position, block in enumerate(blocks)
            if _on_page(block.boxes, page) or (not block.boxes and block.page == page)
        ]
    tables = {own: Table(blocks[own]) for own, _ in pieces if is_table(blocks[own])}
    unboxed = {own: rows for own, rows in pieces if not blocks[own].boxes}

    def is_shown(chunk: Chunk, position: int) -> bool:
        if (rows := unboxed.get(position)) is None:
            return position in unboxed
        return any(row in rows for row in tables[position].rows_in(chunk))

    chunks = {
        chunk.position: {"chunk": chunk, "boxes": boxes}
        for chunk in opened.chunks
        if (boxes := _on_page(chunk.boxes, page))
        or any(is_shown(chunk, own) for own in chunk.block_positions)
    }
    starts: defaultdict[int, list[View]] = defaultdict(list)
    for chunk, position, within in _chunk_starts(opened.chunks):
        if chunk.position in chunks or not unboxed.get(position):
            starts[position].append({"chunk": chunk.position, "within": within})
    return {
        "page": page_of(document, page),
        "blocks": [
            {"position": own, "boxes": _on_page(blocks[own].boxes, page), "starts": starts[own]}
            | (
                _table_view(tables[own], rows, blocks[own])
                if own in tables
                else {"block": blocks[own]}
            )
            for own, rows in pieces
        ],
        "chunks": list(chunks.values()),
        "regions": [region for region in document.regions if region.page == page],
    }


def _table_view(table: Table, rows: range | None, whole: Block) -> View:
    block, shown = table.cut(rows)
    return {
        "block": replace(block, text=whole.text) if whole.boxes else block,  # its box may show it
        "rows": [{"row": row, "number": table.numbers.get(row)} for row in shown],
    }


def page_of(document: Document, number: int) -> Page:
    if not 1 <= number <= len(document.pages):
        raise HttpError(404, "not_found", f"the document has no page {number}")
    return document.pages[number - 1]


def hit_view(opened: LibraryEntry, position: int, query: str) -> View:
    """Gives a chunk's blocks and rows, and the place of the one that answers the query best."""
    if not 0 <= position < len(opened.chunks):
        raise HttpError(404, "not_found", f"the document has no chunk {position}")
    chunk, blocks = opened.chunks[position], opened.document.blocks
    tables = {own: Table(blocks[own]) for own in chunk.block_positions if is_table(blocks[own])}
    rows = {own: table.rows_in(chunk) for own, table in tables.items()}
    passages: dict[tuple[int, int | None], str] = {}
    for own in chunk.block_positions:
        if rows.get(own):
            passages |= {(own, row): tables[own].text_of(row) for row in rows[own]}
        else:
            passages[own, None] = blocks[own].text
    (best, row), *_ = best_passages(passages.items(), query_terms(query), 1) or passages
    screens = (
        number
        for number, screen in enumerate(opened.screens, 1)
        for piece in screen.pieces
        if piece.position == best and (row is None or piece.rows is None or row in piece.rows)
    )
    return {
        "page": next(screens, None) or _page_in(chunk, blocks[best]),
        "block": best,
        "row": row,
        "blocks": chunk.block_positions,
        "rows": rows,
        "location": chunk.location,
    }


def _page_in(chunk: Chunk, block: Block) -> int:
    """A table of many pages is one block, and a chunk holds a few of its rows."""
    shared = {box.page for box in block.boxes} & {box.page for box in chunk.boxes}
    return min(shared, default=block.page)


def _chunk_starts(chunks: Sequence[Chunk]) -> Iterator[tuple[Chunk, int, bool]]:
    """Yields each chunk, its first new block, and whether the chunk before shares that block."""
    last = -1
    for chunk in chunks:
        # Those before `last` are repeated, as a long table's caption is.
        first = min((own for own in chunk.block_positions if own >= last), default=last)
        yield chunk, first, first == last
        last = max(last, *chunk.block_positions)


def _on_page(boxes: Sequence[PageBox], number: int) -> list[Any]:
    return [place.box for place in boxes if place.page == number]
