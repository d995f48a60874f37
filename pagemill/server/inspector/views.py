"""Builds the JSON of an open document: its summary, and one page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from pagemill.chunking.chunker import Chunk
from pagemill.document import Block, Document, Page, PageBox, PartKind
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import LibraryEntry, for_readers
from pagemill.server.inspector.page_images import has_images
from pagemill.server.inspector.screens import Piece
from pagemill.server.inspector.signs import UNREAD, is_hidden_text, is_unsure
from pagemill.server.inspector.tables import Table, is_table

PAGES_NAMED = 30  # for each kind of region
PAGES_SIGNED = 12  # for each sign

View = dict[str, Any]


def document_view(opened: LibraryEntry) -> View:
    """`pages` are screens, here and in the other views, if the document has those."""
    document = opened.document
    firsts = {screen.page: n for n, screen in reversed(list(enumerate(opened.screens, 1)))}
    routed: defaultdict[tuple[str, str | None, str], list[int]] = defaultdict(list)
    for region in document.regions:
        page = firsts.get(region.page, region.page)
        routed[region.reason, region.model, region.outcome].append(page)
    screen_of = {p.position: n for n, s in enumerate(opened.screens, 1) for p in s.pieces}
    placed = [(screen_of.get(n, block.page), block) for n, block in enumerate(document.blocks)]
    signs = {
        "unsure": {page for page, block in placed if is_unsure(block)},
        "unread": {firsts.get(r.page, r.page) for r in document.regions if r.outcome in UNREAD},
        "hidden": {page for page, block in placed if is_hidden_text(block)},
    }
    failure = document.failure
    return {
        "name": document.relative_path,
        "source_uri": document.source_uri,
        "status": document.status,
        "failure": failure and replace(failure, message=for_readers(failure.message)),
        "has_images": has_images(document),
        "is_deck": document.part_kind is PartKind.SLIDE,
        "signs": {
            sign: {"pages": sorted(pages)[:PAGES_SIGNED], "more": max(0, len(pages) - PAGES_SIGNED)}
            for sign, pages in signs.items()
        },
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
        return any(row in rows for row in tables[position].rows_in(chunk, position))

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
        "number": number,
        "page": page_of(document, page),
        "blocks": [
            {"position": own, "boxes": _on_page(blocks[own].boxes, page), "starts": starts[own]}
            | {"signs": {"unsure": is_unsure(blocks[own]), "hidden": is_hidden_text(blocks[own])}}
            | (
                _table_view(tables[own], rows, blocks[own], page)
                if own in tables
                else {"block": blocks[own]}
            )
            for own, rows in pieces
        ],
        "chunks": list(chunks.values()),
        "regions": [
            {"region": region, "signs": {"unread": region.outcome in UNREAD}}
            for region in document.regions
            if region.page == page
        ],
    }


def _table_view(table: Table, rows: range | None, whole: Block, page: int) -> View:
    """Of a table that runs over pages, gives the rows that are known to be on this one."""
    block, shown = table.cut(rows or table.rows_on(page))
    if whole.boxes:  # its box may show it
        block = replace(block, text="\n".join(map(table.text_of, shown)))
    return {
        "block": block,
        "rows": [{"row": row, "number": table.numbers.get(row)} for row in shown],
    }


def page_of(document: Document, number: int) -> Page:
    if not 1 <= number <= len(document.pages):
        raise HttpError(404, "not_found", f"the document has no page {number}")
    return document.pages[number - 1]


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
