"""Builds the JSON of a search hit: its row in the list, and its place in the open document."""

import re
from itertools import takewhile
from operator import eq
from typing import Any

from pagemill.chunking.chunker import Chunk
from pagemill.document import Block, page_location
from pagemill.retrieval.analyzer import passage_terms, query_terms
from pagemill.retrieval.bm25 import best_passages
from pagemill.retrieval.citations import cite_chunk
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import LibraryEntry, Row
from pagemill.server.inspector.tables import Table, is_table

EXCERPT, LEAD = 180, 50  # characters: in all, and before the first word that matched
_WORD = re.compile(r"\w+")

View = dict[str, Any]


def hit_row(row: Row, query: str) -> View:
    citation = row["citation"]
    text = row["text"][citation["start"] :]
    if citation["row"] is not None:
        text = text.partition("\n")[0]
    text = " ".join(text.replace("|", " | ").split())
    words = _matching_words(text[: citation["end"] - citation["start"] + EXCERPT], query)
    first = next((found.start() for found in _WORD.finditer(text) if found[0] in words), 0)
    start = 0 if first < EXCERPT - LEAD else text.find(" ", first - LEAD, first) + 1 or first
    end = start + EXCERPT
    return {
        "doc_id": row["doc_id"],
        "chunk_id": row["chunk_id"],
        "name": row["relative_path"],
        "location": row["location"],
        "page": citation["page"],
        "headings": row["headings"],
        "excerpt": "…" * bool(start) + text[start:end] + "…" * (end < len(text)),
        "words": words,
        "score": row.get("score"),
        "copies": [
            {name: own[name] for name in ("doc_id", "chunk_id", "relative_path")}
            for own in row.get("duplicates", ())
        ],
    }


def hit_view(opened: LibraryEntry, name: str, query: str) -> View:
    """Gives a chunk's blocks and rows, and the place in them that `cite` names for the query."""
    chunk, document = _chunk(opened, name), opened.document
    blocks, cited = document.blocks, cite_chunk(chunk, document.relative_path, query)
    citation, location = cited["citation"], cited["location"]
    tables = {own: Table(blocks[own]) for own in chunk.block_positions if is_table(blocks[own])}
    rows = {own: table.rows_in(chunk, own) for own, table in tables.items()}
    best, row, page = citation["block"], citation["row"], citation["page"]
    boxes = citation["boxes"] if citation["text"] else []
    if not chunk.places:
        best, row = _best_place(chunk, blocks, tables, rows, query)
        own = (row is not None and tables[best].boxes_of(row)) or blocks[best].boxes
        boxes = [box for box in own if chunk.page_start <= box.page <= chunk.page_end]
        page = boxes[0].page if boxes else blocks[best].page
        if len({box.page for box in boxes}) == 1:
            location = page_location(document.part_kind, page, page)
    elif not citation["text"] and rows.get(best):
        row = rows[best][0]
    elif best in tables and row is not None and row not in rows[best]:
        named = ((own, tables[best].text_of(own)) for own in tables[best].header_from(row))
        row, *_ = best_passages(named, query_terms(query), 1) or [row]
    is_prose = best not in tables and citation["block"] is not None and citation["text"]
    screens = (
        number
        for number, screen in enumerate(opened.screens, 1)
        for piece in screen.pieces
        if piece.position == best and (row is None or piece.rows is None or row in piece.rows)
    )
    is_open = not opened.screens and not (citation["text"] and page)
    return {
        "page": next(screens, None) or page or chunk.page_start,
        # Those that a link may name instead, as the query does not tell.
        "pages": list(range(chunk.page_start, chunk.page_end + 1)) if is_open else [],
        "position": chunk.position,
        "block": best,
        "row": row,
        "passage": _passage(blocks[best].text, chunk.text, citation) if is_prose else None,
        "boxes": boxes,
        "blocks": chunk.block_positions,
        "rows": rows,
        "location": location,
        "words": _matching_words(chunk.text, query),
    }


def _chunk(opened: LibraryEntry, name: str) -> Chunk:
    """A link names a chunk by its id or by its position."""
    for chunk in opened.chunks:
        if name in (chunk.chunk_id, str(chunk.position)):
            return chunk
    raise HttpError(404, "not_found", "the document has no such chunk")


def _passage(block: str, chunk: str, citation: Row) -> tuple[int, int] | None:
    """Where the cited text is in its block, which lacks the chunk's bullets and struck marks.

    Of equal lines, it is the one with the chunk's text around it.
    """
    before, after = chunk[: citation["start"]].rstrip()[::-1], chunk[citation["end"] :].lstrip()
    cited = citation["text"].replace("~~", "").strip().removeprefix("- ")

    def in_common(span: tuple[int, int]) -> int:
        above = block[max(0, span[0] - len(chunk)) : span[0]].rstrip()[::-1]
        below = block[span[1] : span[1] + len(chunk)].lstrip()
        pairs = (above, before), (below, after)
        return sum(sum(takewhile(bool, map(eq, *pair))) for pair in pairs)

    spans = (found.span() for found in re.finditer(re.escape(cited), block))
    return max(spans, key=in_common, default=None)


def _best_place(
    chunk: Chunk,
    blocks: tuple[Block, ...],
    tables: dict[int, Table],
    rows: dict[int, list[int]],
    query: str,
) -> tuple[int, int | None]:
    """A chunk that was stored before format 4 has no places, so its blocks are searched."""
    passages: dict[tuple[int, int | None], str] = {}
    for own in chunk.block_positions:
        if rows.get(own):
            passages |= {(own, row): tables[own].text_of(row) for row in rows[own]}
        else:
            passages[own, None] = blocks[own].text
    best, *_ = best_passages(passages.items(), query_terms(query), 1) or passages
    return best


def _matching_words(text: str, query: str) -> list[str]:
    """The words as the text spells them, with their endings and particles."""
    terms, words = set(query_terms(query)), dict.fromkeys(_WORD.findall(text))
    held = set(passage_terms(text))
    for whole, *parts in map(passage_terms, re.findall(r"[0-9A-Za-z]+", query)):
        if whole in held:  # where `B34` stands, a `34` is not what was sought
            terms -= set(parts).difference(query.casefold().split())

    def matches(word: str) -> bool:
        own = passage_terms(word)  # `B34` is also `b` and `34`, for which `B35` gets no mark
        return not terms.isdisjoint(own[:1] if word.isascii() else own)

    return list(filter(matches, words))
