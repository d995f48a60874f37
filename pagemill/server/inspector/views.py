"""Builds the JSON that the inspector shows: the catalog, a document's summary, one page."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.chunking.chunker import Chunk
from pagemill.document import Block, Document, Page, PageBox, PartKind
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.bm25 import best_passages
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import LibraryEntry

ROWS = 100  # of the catalog at a time
PAGES_NAMED = 30  # for each kind of region
SCREEN_CHARACTERS = 100_000  # of a text that has no pages, to show at a time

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


def document_view(opened: LibraryEntry) -> View:
    document = opened.document
    routed: defaultdict[tuple[str, str | None, str], list[int]] = defaultdict(list)
    for region in document.regions:
        routed[region.reason, region.model, region.outcome].append(region.page)
    return {
        "name": document.relative_path,
        "source_uri": document.source_uri,
        "status": document.status,
        "failure": document.failure,
        "part_kind": document.part_kind,
        "pages": max(_screens(document), default=len(document.pages)),
        "chunks": len(opened.chunks),
        "regions": [
            {"reason": reason, "model": model, "outcome": outcome, "count": len(pages)}
            | {"pages": list(dict.fromkeys(pages))[:PAGES_NAMED]}
            for (reason, model, outcome), pages in routed.items()
        ],
    }


def page_view(opened: LibraryEntry, number: int) -> View:
    document = opened.document
    starts: defaultdict[int, list[View]] = defaultdict(list)
    for chunk, position, within in _chunk_starts(opened.chunks):
        starts[position].append({"chunk": chunk.position, "within": within})
    screens = _screens(document)
    places = screens or [block.page for block in document.blocks]
    unboxed = {n for n, b in enumerate(document.blocks) if not b.boxes and places[n] == number}
    return {
        "page": page_of(document, 1 if number in screens else number),
        "blocks": [
            {"position": position, "block": block, "boxes": boxes, "starts": starts[position]}
            for position, block in enumerate(document.blocks)
            if (boxes := _on_page(block.boxes, number)) or position in unboxed
        ],
        "chunks": [
            {"chunk": chunk, "boxes": boxes}
            for chunk in opened.chunks
            if (boxes := _on_page(chunk.boxes, number)) or unboxed & {*chunk.block_positions}
        ],
        "regions": [region for region in document.regions if region.page == number],
    }


def page_of(document: Document, number: int) -> Page:
    if not 1 <= number <= len(document.pages):
        raise HttpError(404, "not_found", f"the document has no page {number}")
    return document.pages[number - 1]


def hit_view(opened: LibraryEntry, position: int, query: str) -> View:
    """Finds the block of a chunk that answers the query best, and its page."""
    if not 0 <= position < len(opened.chunks):
        raise HttpError(404, "not_found", f"the document has no chunk {position}")
    chunk, blocks = opened.chunks[position], opened.document.blocks
    passages = ((own, blocks[own].text) for own in chunk.block_positions)
    best, *_ = best_passages(passages, query_terms(query), 1) or chunk.block_positions
    screens = _screens(opened.document)
    return {"block": best, "page": screens[best] if screens else _page_in(chunk, blocks[best])}


def _screens(document: Document) -> list[int]:
    """Numbers the screen that shows each block of a flowing text, which may be very long."""
    if document.part_kind is not PartKind.FLOW:
        return []
    numbers: list[int] = []
    number, filled = 1, 0
    for block in document.blocks:
        if filled >= SCREEN_CHARACTERS:
            number, filled = number + 1, 0
        numbers.append(number)
        filled += len(block.text)
    return numbers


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
