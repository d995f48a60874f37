"""Writes fragments of blocks as a chunk's `text` and `embed_text`, and measures the result."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, chain, groupby
from operator import attrgetter
from typing import NamedTuple

from pagemill.chunking.boundaries import Boundary, HeadingPath
from pagemill.chunking.places import Place, block_places, compacted, shifted
from pagemill.chunking.tokens import Count
from pagemill.document import (
    LABELS,
    Block,
    CellRange,
    Document,
    Kind,
    PartKind,
    with_struck_marks,
)
from pagemill.layout.text import BULLET, ENUMERATOR, moved_offsets, section_depth

GAP = "\n\n"
INDENT, DEEPEST_ITEM = "  ", 4  # levels of a list
HIDDEN = "Hidden:"
OTHER_ROWS = "Other rows: "
TABLE_SHARE = 0.95  # of the limit; the rest is kept for what `with_other_rows` adds
HEAD_SHARE = 2  # a table's caption and header take at most half of a chunk
CONTEXT_SHARE = 4  # the title and headings take at most a quarter of a chunk
OUTER_SHARE = 16  # and outer headings, which say least, are left out of a line longer than this
NEAR_HEADINGS = 2


class TableHead(NamedTuple):
    """The caption and header rows that are repeated above a row that opens a chunk."""

    text: str = ""
    positions: tuple[int, ...] = ()
    places: tuple[Place, ...] = ()


class Fragment(NamedTuple):
    """A block, or a part of one that is too long. A chunk is a run of these."""

    position: int
    text: str  # with the space that follows it in its block
    headings: HeadingPath
    boundary: Boundary  # before it
    places: tuple[Place, ...]
    cell_range: CellRange | None
    head: TableHead = TableHead()
    labels: tuple[str, ...] = ()  # of the table's rows that it holds
    offset: int = 0  # of its text in its block's


class Serializer:
    def __init__(self, document: Document, count: Count, limit: int, *, context: bool) -> None:
        self.blocks = document.blocks
        self.count, self.limit = count, limit
        self._has_context = context
        # A workbook's title is only its first sheet's name. The file's name is left out, so that a
        # file that is moved or copied has the same vectors.
        title = None if document.part_kind is PartKind.SHEET else document.title
        self._breadcrumb = cache(partial(_breadcrumb, (title,) if title else (), count, limit))
        self._struck = {
            position: spans
            for position, block in enumerate(self.blocks)
            if (spans := [s for s in block.spans if s.kind == "struck" and not block.cells])
        }

    def text(self, fragments: Sequence[Fragment]) -> str:
        return GAP.join([lead + text for lead, text, _ in self._parts(fragments)]).rstrip()

    def places(self, fragments: Sequence[Fragment]) -> list[Place]:
        """Says where each stretch of `text` came from."""
        places: list[Place] = []
        done = 0
        for lead, text, own in self._parts(fragments):
            starts = accumulate((len(fragment.text) for fragment in own), initial=0)
            body = [p for f, n in zip(own, starts, strict=False) for p in shifted(f.places, n)]
            if own[0].position in self._struck:
                plain = "".join([fragment.text for fragment in own])
                moved = moved_offsets([place.start for place in body], plain, text)
                body = list(map(Place.at, body, moved))
            head = () if done else own[0].head.places
            first, *rest = (
                *shifted(head, len(lead) - len(own[0].head.text)),
                *shifted(body, len(lead)),
            )
            places += shifted([first.at(0), *rest], done)  # a label or a bullet goes with its text
            done += len(lead) + len(text) + len(GAP)
        return compacted(places, self.text(fragments))

    def _parts(self, fragments: Sequence[Fragment]) -> Iterator[tuple[str, str, list[Fragment]]]:
        """Yields, for each block, what stands before its text, that text, and its fragments."""
        before = None
        for position, group in groupby(fragments, attrgetter("position")):
            block, own = self.blocks[position], list(group)
            text = "".join([fragment.text for fragment in own])
            if position in self._struck:  # marked only now, so that each chunk closes its own
                text = with_struck_marks(text, self._struck[position], own[0].offset)
            bullet = "" if own[0].offset else _bullet(block)
            lead = bullet if before else own[0].head.text + bullet.lstrip()
            yield _label(block, before) + lead, text, own
            before = block

    def embed_text(self, fragments: Sequence[Fragment], *hints: str) -> str:
        if not self._has_context:
            return self.text(fragments)
        headings = (f for f in fragments if self.blocks[f.position].kind is Kind.HEADING)
        own = tuple(with_struck_marks(f.text, self.blocks[f.position].spans) for f in headings)
        breadcrumb = self._breadcrumb(shared_headings(fragments), own)
        context = "\n".join(filter(None, (breadcrumb, *hints)))
        return GAP.join(filter(None, (context, self.text(fragments))))

    def size(self, fragments: Sequence[Fragment]) -> int:
        return self.count(self.embed_text(fragments))

    def fits(self, fragments: Sequence[Fragment]) -> bool:
        share = TABLE_SHARE if any(fragment.labels for fragment in fragments) else 1
        return self.size(fragments) <= self.limit * share

    def table_head(
        self, captions: Sequence[int], header: Sequence[tuple[str, Place]] = ()
    ) -> TableHead:
        """Returns as much of the head as fits. Captions are dropped first, then the upper rows."""
        while captions or header:
            parts = [
                *(
                    (self.blocks[n].marked_text + GAP, block_places(n, self.blocks[n]))
                    for n in captions
                ),
                *((line, (place,)) for line, place in header),
            ]
            texts = [text for text, _ in parts]
            if self.count(text := "".join(texts)) <= self.limit // HEAD_SHARE:
                starts = accumulate(map(len, texts), initial=0)
                moved = (shifted(own, n) for (_, own), n in zip(parts, starts, strict=False))
                return TableHead(text, tuple(captions), tuple(chain.from_iterable(moved)))
            captions, header = (captions[1:], header) if captions else ([], header[1:])
        return TableHead()

    def with_other_rows(self, fragments: Sequence[Fragment], labels: Sequence[str]) -> str:
        """Returns `embed_text` with as many labels of nearby rows as fit."""

        def with_labels(number: int) -> str:
            hint = OTHER_ROWS + "; ".join(labels[:number]) if number else ""
            return self.embed_text(fragments, hint)

        most = len(labels)
        left_out = bisect_left(
            range(most, 0, -1), True, key=lambda n: self.count(with_labels(n)) <= self.limit
        )
        return with_labels(most - left_out)


def shared_headings(fragments: Sequence[Fragment]) -> HeadingPath:
    shared = fragments[0].headings
    for fragment in fragments:
        while fragment.headings[: len(shared)] != shared:
            shared = shared[:-1]
    return shared


def _label(block: Block, before: Block | None) -> str:
    """Returns the words that mark where notes, a comment or hidden text begins in a chunk."""
    hidden = HIDDEN if block.hidden and not (before and before.hidden) else None
    return "".join(f"{label} " for label in (hidden, LABELS.get(block.kind)) if label)


def _bullet(block: Block) -> str:
    """Returns what opens a list item. One that has a number or a mark holds that in its text."""
    if block.kind is not Kind.LIST_ITEM:
        return ""
    is_marked = (
        ENUMERATOR.match(block.text) or BULLET.match(block.text) or section_depth(block.text)
    )
    return INDENT * (min(block.level or 1, DEEPEST_ITEM) - 1) + ("" if is_marked else "- ")


def _breadcrumb(
    names: tuple[str, ...], count: Count, limit: int, headings: HeadingPath, own: HeadingPath
) -> str:
    """Returns `title > heading`, without `own`: the headings in the chunk's own text."""
    path = [heading for heading in headings if heading not in names]
    while len(path) > NEAR_HEADINGS and count(" > ".join([*names, *path])) > limit // OUTER_SHARE:
        path.pop(0)
    steps = [*names, *(heading for heading in path if heading not in own)]
    while steps and count(" > ".join(steps)) > limit // CONTEXT_SHARE:
        steps.pop(0)
    return " > ".join(steps)
