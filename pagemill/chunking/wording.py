"""What a run of pieces says as a chunk, and whether that fits."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from pagemill.chunking.context import NEAR_HEADINGS, names_of, singulars, trail
from pagemill.chunking.outline import Path
from pagemill.chunking.splitting import Seam
from pagemill.chunking.tokens import Count
from pagemill.document import LABELS, Block, Document, Kind, PageBox

GAP = "\n\n"
HIDDEN = "Hidden:"
TERMS, OTHER_ROWS = "Terms: ", "Other rows: "
TABLE_SHARE = 0.95  # of the limit; the rest is kept for what `enriched` adds


class Repeat(NamedTuple):
    """What a piece of a table needs above it if it opens a chunk."""

    text: str = ""
    positions: tuple[int, ...] = ()


class Piece(NamedTuple):
    """A block, or a part of one that is too long. A chunk is a run of these."""

    position: int
    text: str  # with the space that follows it in its block
    headings: Path
    seam: Seam  # before it
    boxes: tuple[PageBox, ...]
    repeat: Repeat = Repeat()
    titles: tuple[str, ...] = ()  # a table's captions and first row
    labels: tuple[str, ...] = ()  # of the table's rows that it holds


class Wording:
    def __init__(self, document: Document, count: Count, limit: int) -> None:
        self.blocks = document.blocks
        self.count = count
        self.limit = limit
        names = names_of(document)
        self._trail = cache(lambda headings, own: trail(names, headings, own, count, limit))

    def text(self, pieces: Sequence[Piece]) -> str:
        first = pieces[0]
        parts = [_label(self.blocks[first.position], None), first.repeat.text, first.text]
        for before, piece in pairwise(pieces):
            if piece.position != before.position:
                parts += GAP, _label(self.blocks[piece.position], self.blocks[before.position])
            parts.append(piece.text)
        return "".join(parts).rstrip()

    def embed_text(self, pieces: Sequence[Piece], *hints: str) -> str:
        own = tuple(p.text for p in pieces if self.blocks[p.position].kind is Kind.HEADING)
        context = "\n".join(filter(None, (self._trail(shared_headings(pieces), own), *hints)))
        return GAP.join(filter(None, (context, self.text(pieces))))

    def size(self, pieces: Sequence[Piece]) -> int:
        return self.count(self.embed_text(pieces))

    def fits(self, pieces: Sequence[Piece]) -> bool:
        share = TABLE_SHARE if any(piece.titles for piece in pieces) else 1
        return self.size(pieces) <= self.limit * share

    def enriched(self, pieces: Sequence[Piece], other_rows: Sequence[str]) -> str:
        """`embed_text`, with as much as there is room for of what helps to find a table."""
        titles = list(dict.fromkeys(title for piece in pieces for title in piece.titles))
        if not titles:
            return self.embed_text(pieces)
        labels = (label for piece in pieces for label in piece.labels)
        words = singulars([*shared_headings(pieces)[-NEAR_HEADINGS:], *titles, *labels])

        def worded(number: int) -> str:
            rows = other_rows[: max(0, number - len(words))]
            return self.embed_text(
                pieces,
                TERMS + ", ".join(words[:number]) if words[:number] else "",
                OTHER_ROWS + "; ".join(rows) if rows else "",
            )

        most = len(words) + len(other_rows)
        left_out = bisect_left(
            range(most, 0, -1), True, key=lambda number: self.count(worded(number)) <= self.limit
        )
        return worded(most - left_out)


def shared_headings(pieces: Sequence[Piece]) -> Path:
    shared = pieces[0].headings
    for piece in pieces:
        while piece.headings[: len(shared)] != shared:
            shared = shared[:-1]
    return shared


def _label(block: Block, before: Block | None) -> str:
    """Each chunk says for itself where notes, a comment or what is hidden begins."""
    hidden = HIDDEN if block.hidden and not (before and before.hidden) else None
    return "".join(f"{label} " for label in (hidden, LABELS.get(block.kind)) if label)
