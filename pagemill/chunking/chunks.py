"""Packs each section's blocks into chunks that fit the token limit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID, uuid5

from msgspec import Struct

from pagemill.chunking.splitting import ASCII_PER_TOKEN, count_tokens, split_text, weight
from pagemill.config import Chunking
from pagemill.document import LABELS, Block, Document, Kind, PageBox

CONTEXT_SHARE = 4  # the title and headings take at most a quarter of a chunk
GAP = "\n\n"
HIDDEN = "Hidden:"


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


class _Section(NamedTuple):
    headings: tuple[str, ...]
    positions: list[int]


class _Piece(NamedTuple):
    position: int
    text: str


def chunk_document(document: Document, settings: Chunking) -> list[Chunk]:
    limit = settings.max_tokens * ASCII_PER_TOKEN
    chunks: list[Chunk] = []
    seen: Counter[str] = Counter()
    for section in _sections(document.blocks):
        context = _context(document.title, section.headings, limit // CONTEXT_SHARE)
        for pieces in _packed(document.blocks, section.positions, limit - weight(context)):
            text = GAP.join(piece.text for piece in pieces)
            positions = tuple(dict.fromkeys(piece.position for piece in pieces))
            boxes = tuple(dict.fromkeys(b for p in positions for b in document.blocks[p].boxes))
            # From the content and not the position, so that an edit elsewhere leaves the id alone.
            content = "\n".join((*section.headings, text))
            seen[content] += 1
            chunks.append(
                Chunk(
                    chunk_id=str(uuid5(UUID(document.doc_id), f"{seen[content]}\n{content}")),
                    doc_id=document.doc_id,
                    position=len(chunks),
                    source_uri=document.source_uri,
                    page_start=min(box.page for box in boxes),
                    page_end=max(box.page for box in boxes),
                    headings=section.headings,
                    boxes=boxes,
                    block_positions=positions,
                    text=text,
                    embed_text=context + text,
                    token_count=count_tokens(context + text),
                    metadata={},
                )
            )
    return chunks


def _sections(blocks: Sequence[Block]) -> Iterator[_Section]:
    """Headings open the section that follows them, rather than stand in a chunk alone."""
    path: list[Block] = []
    positions: list[int] = []
    for position, block in enumerate(blocks):
        if block.is_break or (block.in_body and block.kind is Kind.HEADING):
            if positions and not _leads_into(blocks[positions[-1]], block):
                yield _Section(tuple(heading.text for heading in path), positions)
                positions = []
            path = [above for above in path if (above.level or 1) < (block.level or 1)]
            path += [block] if block.text else []
        if block.in_body:
            positions.append(position)
    if positions:
        yield _Section(tuple(heading.text for heading in path), positions)


def _leads_into(last: Block, heading: Block) -> bool:
    """Not so a slide that is only a title: the next slide is another section."""
    deeper = (heading.level or 1) > (last.level or 1)
    return last.kind is Kind.HEADING and (deeper or last.boxes[0].page == heading.boxes[0].page)


def _context(title: str | None, headings: tuple[str, ...], limit: int) -> str:
    """The title and the heading path; if they do not fit, the nearest headings."""
    names = list(dict.fromkeys(filter(None, (title, *headings))))
    while names and weight(" > ".join(names) + GAP) > limit:
        names.pop(0)
    return " > ".join(names) + GAP if names else ""


def _packed(blocks: Sequence[Block], positions: list[int], limit: int) -> Iterator[list[_Piece]]:
    pieces: list[_Piece] = []
    room = limit
    for position in positions:
        block = blocks[position]
        after_heading = pieces and blocks[pieces[-1].position].kind is Kind.HEADING
        # A long block is cut short enough for its first piece to stay with its heading.
        size = room if after_heading and room > limit // 2 else limit
        for text in split_text(block.text, size - weight(_label(block, None))):
            piece = _label(block, blocks[pieces[-1].position] if pieces else None) + text
            if pieces and weight(piece) > room:
                yield pieces
                pieces, room, piece = [], limit, _label(block, None) + text
            pieces.append(_Piece(position, piece))
            room -= weight(piece) + len(GAP)
    if pieces:
        yield pieces


def _label(block: Block, before: Block | None) -> str:
    """Each chunk says for itself where notes, a comment or what is hidden begins."""
    hidden = HIDDEN if block.hidden and not (before and before.hidden) else None
    return "".join(f"{label} " for label in (hidden, LABELS.get(block.kind)) if label)
