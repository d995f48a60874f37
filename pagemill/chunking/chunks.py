"""A document's chunks: its outline, cut into pieces that fit, packed and given ids."""

from collections import Counter
from typing import Any
from uuid import UUID, uuid5

from msgspec import Struct

from pagemill.chunking.outline import outline
from pagemill.chunking.packing import pack
from pagemill.chunking.pieces import cut_pieces
from pagemill.chunking.tokens import TokenCounter, estimate_tokens
from pagemill.chunking.wording import Piece, Wording, shared_headings
from pagemill.config import AS_SEEN, Chunking, Visibility
from pagemill.document import Document, PageBox, shown

CHUNKER_VERSION = 2  # raise it when some blocks give other chunks, and stored ones become stale
NEAR_ROWS = 40  # about a page of a table


class Chunk(Struct, frozen=True):
    chunk_id: str
    doc_id: str
    position: int
    source_uri: str
    page_start: int
    page_end: int
    headings: tuple[str, ...]
    boxes: tuple[PageBox, ...]
    block_positions: tuple[int, ...]
    text: str
    embed_text: str
    token_count: int
    metadata: dict[str, Any]


def chunk_document(
    document: Document,
    settings: Chunking,
    tokens: TokenCounter | None = None,
    visibility: Visibility = AS_SEEN,
) -> list[Chunk]:
    """With `tokens`, such as an embedder, lengths are its own, and its limit holds too."""
    document = shown(document, hidden=visibility.hidden, notes=visibility.notes)
    if tokens:
        limit = min(settings.max_tokens, tokens.max_tokens)
        wording = Wording(document, tokens.count_tokens, limit)
    else:
        wording = Wording(document, estimate_tokens, settings.max_tokens)
    chunks: list[Chunk] = []
    seen: Counter[str] = Counter()
    every = cut_pieces(outline(document.blocks), wording)
    for start, end in pack(every, wording):
        pieces = every[start:end]
        headings, text = shared_headings(pieces), wording.text(pieces)
        embed_text = wording.enriched(pieces, _other_rows(every, start, end))
        positions = {*pieces[0].repeat.positions, *(piece.position for piece in pieces)}
        boxes = tuple(dict.fromkeys(box for piece in pieces for box in piece.boxes))
        # From the content and not the position, so that an edit elsewhere leaves the id alone.
        content = "\n".join((*headings, text))
        seen[content] += 1
        chunks.append(
            Chunk(
                chunk_id=str(uuid5(UUID(document.doc_id), f"{seen[content]}\n{content}")),
                doc_id=document.doc_id,
                position=len(chunks),
                source_uri=document.source_uri,
                page_start=min(box.page for box in boxes),
                page_end=max(box.page for box in boxes),
                headings=headings,
                boxes=boxes,
                block_positions=tuple(sorted(positions)),
                text=text,
                embed_text=embed_text,
                token_count=wording.count(embed_text),
                metadata={},
            )
        )
    return chunks


def _other_rows(pieces: list[Piece], start: int, end: int) -> list[str]:
    """Where a run holds only part of a table, the labels of the rows around it."""
    above = [
        p for p in pieces[max(0, start - NEAR_ROWS) : start] if p.position == pieces[start].position
    ]
    below = [p for p in pieces[end : end + NEAR_ROWS] if p.position == pieces[end - 1].position]
    held = {label for piece in pieces[start:end] for label in piece.labels}
    labels = (label for piece in (*above, *below) for label in piece.labels)
    return list(dict.fromkeys(label for label in labels if label and label not in held))
