"""Chunks a document: splits the blocks that are too long, then merges neighbours that fit.

The weakest boundaries are merged first, in an order that comes from the text at each. Filling one
chunk after another would move every later cut when a sentence is added.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain
from typing import Any
from uuid import UUID, uuid5
from zlib import crc32

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from pagemill.chunking.boundaries import Boundary, outline
from pagemill.chunking.places import Place, boxes_of, encoded, opening_words
from pagemill.chunking.serializer import Fragment, Serializer, shared_headings
from pagemill.chunking.splitter import split_blocks
from pagemill.chunking.tokens import TokenCounter, estimate_tokens
from pagemill.config import AS_SEEN, Chunking, Visibility
from pagemill.document import (
    CellRange,
    Document,
    Kind,
    PageBox,
    PartKind,
    page_location,
    visible_content,
)

CHUNKER_VERSION = 4  # raise it when some blocks give other chunks, and stored ones become stale
NEAR_ROWS = 40  # about a page of a table
# These boundaries are merged only if one side is so small a share of a chunk that it says little.
SMALL_SHARES = {Boundary.TABLE: 0.25, Boundary.SECTION: 0.125}
KEY_CHARACTERS = 32  # of the text after a boundary, which decide when it is merged


class Chunk(Struct, frozen=True):
    chunk_id: str
    doc_id: str
    position: int
    source_uri: str
    page_start: int
    page_end: int
    location: str  # what a person would cite
    headings: tuple[str, ...]
    boxes: tuple[PageBox, ...]
    block_positions: tuple[int, ...]
    text: str
    embed_text: str
    token_count: int
    metadata: dict[str, Any]
    embedding: bytes | UnsetType = UNSET  # 32-bit floats, once the embed stage has run
    places: str = ""  # where each stretch of `text` came from: see `places.decoded`


def chunk_document(
    document: Document,
    settings: Chunking,
    tokens: TokenCounter | None = None,
    visibility: Visibility = AS_SEEN,
) -> list[Chunk]:
    """Lengths are estimated, unless `tokens` (an embedder) counts them and adds its own limit."""
    document = visible_content(document, hidden=visibility.hidden, notes=visibility.notes)
    count = tokens.count_tokens if tokens else estimate_tokens
    limit = min(settings.max_tokens, tokens.max_tokens) if tokens else settings.max_tokens
    serializer = Serializer(document, count, limit, context=settings.context)
    chunks: list[Chunk] = []
    seen: Counter[bytes] = Counter()  # by digest, or it would be one more copy of the text
    for fragments, other_rows in _merged(
        split_blocks(outline(document.blocks), serializer), serializer
    ):
        first = document.blocks[fragments[0].position]
        if len(fragments) == 1 and first.cell_range and first.kind is Kind.HEADING:
            continue  # the name of an empty sheet
        headings, text = shared_headings(fragments), serializer.text(fragments)
        embed_text = serializer.with_other_rows(fragments, other_rows)
        positions = {*fragments[0].head.positions, *(fragment.position for fragment in fragments)}
        boxes = boxes_of(place for fragment in fragments for place in fragment.places)
        pages = {box.page for box in boxes} or {document.blocks[n].page for n in positions}
        location = _location(fragments, document.part_kind, pages if boxes else set())
        # From the content and not the position, so that an edit elsewhere leaves the id alone.
        content = "\n".join((*headings, text))
        seen[digest := sha256(content.encode()).digest()] += 1
        chunks.append(
            Chunk(
                chunk_id=str(uuid5(UUID(document.doc_id), f"{seen[digest]}\n{content}")),
                doc_id=document.doc_id,
                position=len(chunks),
                source_uri=document.source_uri,
                page_start=min(pages),
                page_end=max(pages),
                location=location,
                headings=headings,
                boxes=boxes,
                block_positions=tuple(sorted(positions)),
                text=text,
                embed_text=embed_text,
                token_count=serializer.count(embed_text),
                metadata={},
                places=encoded(_with_headings(serializer.places(fragments), fragments, location)),
            )
        )
    return chunks


def _merged(
    fragments: Iterable[Fragment], serializer: Serializer
) -> Iterator[tuple[list[Fragment], list[str]]]:
    """Yields each chunk's fragments and other rows. It holds only those between two sure cuts."""
    stretch: list[Fragment] = []
    for fragment in chain(fragments, [None]):
        if stretch and (not fragment or fragment.boundary is Boundary.PAGE):
            for start, end in _merge(stretch, serializer):
                yield stretch[start:end], _other_rows(stretch, start, end)
            stretch = []
        stretch += [fragment] if fragment else []


def _location(fragments: list[Fragment], kind: PartKind | None, pages: set[int]) -> str:
    """Cites a chunk by its cells, its pages, its nearest heading, or else by its words."""
    if ranges := [fragment.cell_range for fragment in fragments if fragment.cell_range]:
        return ", ".join(first.around(rest).reference for first, *rest in _areas(ranges))
    if pages:
        return page_location(kind, min(pages), max(pages))
    paths = (shared_headings(fragments), *(fragment.headings for fragment in fragments))
    return next((path[-1] for path in paths if path), None) or opening_words(fragments[0].text)


def _areas(ranges: list[CellRange]) -> list[list[CellRange]]:
    """Groups ranges that go down one sheet. A comment or a picture may stand far above the rest."""
    areas: list[list[CellRange]] = []
    sheet = top = 0
    for own in ranges:
        if own.sheet != sheet or 0 < own.top < top:
            areas.append([])
            sheet, top = own.sheet, 0
        areas[-1].append(own)
        top = top or own.top
    return areas


def _with_headings(places: list[Place], fragments: list[Fragment], location: str) -> list[Place]:
    """Where there are neither pages nor cells, a place is cited by its nearest heading."""
    nearest = {f.position: f.headings[-1] if f.headings else "" for f in fragments}
    return [
        place
        if place.boxes or place.cells or (heading := nearest.get(place.block, location)) == location
        else replace(place, heading=heading)
        for place in places
    ]


def _other_rows(fragments: list[Fragment], start: int, end: int) -> list[str]:
    """Returns the labels of the rows around a chunk that holds only part of a table."""
    first, last = fragments[start].position, fragments[end - 1].position
    above = [f for f in fragments[max(0, start - NEAR_ROWS) : start] if f.position == first]
    below = [f for f in fragments[end : end + NEAR_ROWS] if f.position == last]
    held = {label for fragment in fragments[start:end] for label in fragment.labels}
    # A fragment of a long sheet holds many rows.
    nearest = [_labels(above)[-NEAR_ROWS:], _labels(below)[:NEAR_ROWS]]
    labels = chain.from_iterable(nearest)
    return list(dict.fromkeys(label for label in labels if label and label not in held))


def _labels(fragments: list[Fragment]) -> list[str]:
    return list(chain.from_iterable(fragment.labels for fragment in fragments))


def _merge(fragments: list[Fragment], serializer: Serializer) -> list[tuple[int, int]]:
    """Returns where each chunk starts and ends in `fragments`."""
    ends = {index: index + 1 for index in range(len(fragments))}  # of each run, by its start
    starts = {end: start for start, end in ends.items()}
    for cut in sorted(range(1, len(fragments)), key=lambda index: _merge_order(fragments[index])):
        start, end = starts[cut], ends[cut]
        if _belong_together(fragments[start:cut], fragments[cut:end], serializer):
            del starts[cut], ends[cut]
            starts[end], ends[start] = start, end
    return list(ends.items())


def _merge_order(after: Fragment) -> tuple[int, int, int]:
    return after.boundary, -len(after.headings), crc32(after.text[:KEY_CHARACTERS].encode())


def _belong_together(above: list[Fragment], below: list[Fragment], serializer: Serializer) -> bool:
    boundary = below[0].boundary
    if boundary in SMALL_SHARES:
        smaller = min(serializer.count(serializer.text(run)) for run in (above, below))
        if smaller > serializer.limit * SMALL_SHARES[boundary]:
            return False
    return serializer.fits(above + below)
