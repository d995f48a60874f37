"""Writes fragments of blocks as a chunk's `text` and `embed_text`, and measures the result."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from pagemill.chunking.boundaries import Boundary, HeadingPath
from pagemill.chunking.tokens import Count
from pagemill.document import (
    LABELS,
    Block,
    CellRange,
    Document,
    Kind,
    PageBox,
    PartKind,
    with_struck_marks,
)

GAP = "\n\n"
HIDDEN = "Hidden:"
TERMS, OTHER_ROWS = "Terms: ", "Other rows: "
TABLE_SHARE = 0.95  # of the limit; the rest is kept for what `with_table_hints` adds
HEAD_SHARE = 2  # a table's caption and header take at most half of a chunk
CONTEXT_SHARE = 4  # the names and headings take at most a quarter of a chunk
OUTER_SHARE = 16  # and outer headings, which say least, are left out of a line longer than this
NEAR_HEADINGS = 2

_PLURAL = re.compile(r"\b[a-z]{2,}[a-hj-rtv-z]s\b")  # not `business`, `status` or `basis`
_ENDINGS = re.compile(r"(?<=ss|sh|ch)es$|(?<=x)es$|s$")


class TableHead(NamedTuple):
    """The caption and header rows that are repeated above a row that opens a chunk."""

    text: str = ""
    positions: tuple[int, ...] = ()


class Fragment(NamedTuple):
    """A block, or a part of one that is too long. A chunk is a run of these."""

    position: int
    text: str  # with the space that follows it in its block
    headings: HeadingPath
    boundary: Boundary  # before it
    boxes: tuple[PageBox, ...]
    cell_range: CellRange | None
    head: TableHead = TableHead()
    titles: tuple[str, ...] = ()  # a table's captions and first row
    labels: tuple[str, ...] = ()  # of the table's rows that it holds
    offset: int = 0  # of its text in its block's


class Serializer:
    def __init__(self, document: Document, count: Count, limit: int) -> None:
        self.blocks = document.blocks
        self.count, self.limit = count, limit
        self._breadcrumb = cache(partial(_breadcrumb, _document_names(document), count, limit))
        self._struck = {
            position: spans
            for position, block in enumerate(self.blocks)
            if (spans := [s for s in block.spans if s.kind == "struck" and not block.cells])
        }

    def text(self, fragments: Sequence[Fragment]) -> str:
        parts: list[str] = []
        before = None
        for position, group in groupby(fragments, attrgetter("position")):
            block, own = self.blocks[position], list(group)
            text = "".join([fragment.text for fragment in own])
            if position in self._struck:  # marked only now, so that each chunk closes its own
                text = with_struck_marks(text, self._struck[position], own[0].offset)
            parts.append(_label(block, before) + ("" if before else own[0].head.text) + text)
            before = block
        return GAP.join(parts).rstrip()

    def embed_text(self, fragments: Sequence[Fragment], *hints: str) -> str:
        headings = (f for f in fragments if self.blocks[f.position].kind is Kind.HEADING)
        own = tuple(with_struck_marks(f.text, self.blocks[f.position].spans) for f in headings)
        breadcrumb = self._breadcrumb(shared_headings(fragments), own)
        context = "\n".join(filter(None, (breadcrumb, *hints)))
        return GAP.join(filter(None, (context, self.text(fragments))))

    def size(self, fragments: Sequence[Fragment]) -> int:
        return self.count(self.embed_text(fragments))

    def fits(self, fragments: Sequence[Fragment]) -> bool:
        share = TABLE_SHARE if any(fragment.titles for fragment in fragments) else 1
        return self.size(fragments) <= self.limit * share

    def table_head(self, captions: Sequence[int], header: Sequence[str]) -> TableHead:
        """Returns as much of the head as fits. Captions are dropped first, then the upper rows."""
        while captions or header:
            text = "".join([*(self.blocks[n].marked_text + GAP for n in captions), *header])
            if self.count(text) <= self.limit // HEAD_SHARE:
                return TableHead(text, tuple(captions))
            captions, header = (captions[1:], header) if captions else ([], header[1:])
        return TableHead()

    def with_table_hints(self, fragments: Sequence[Fragment], other_rows: Sequence[str]) -> str:
        """Returns `embed_text` with as many search terms and nearby row labels as fit."""
        titles = list(dict.fromkeys(title for fragment in fragments for title in fragment.titles))
        if not titles:
            return self.embed_text(fragments)
        labels = (label for fragment in fragments for label in fragment.labels)
        words = _singulars([*shared_headings(fragments)[-NEAR_HEADINGS:], *titles, *labels])

        def with_hints(number: int) -> str:
            rows = other_rows[: max(0, number - len(words))]
            return self.embed_text(
                fragments,
                TERMS + ", ".join(words[:number]) if words[:number] else "",
                OTHER_ROWS + "; ".join(rows) if rows else "",
            )

        most = len(words) + len(other_rows)
        left_out = bisect_left(
            range(most, 0, -1), True, key=lambda n: self.count(with_hints(n)) <= self.limit
        )
        return with_hints(most - left_out)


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


def _document_names(document: Document) -> tuple[str, ...]:
    """Returns the file's name, which often tells the owner and the year, and the title."""
    stem = " ".join(PurePosixPath(document.relative_path).stem.replace("_", " ").split())
    # A workbook's title is only its first sheet's name.
    title = None if document.part_kind is PartKind.SHEET else document.title
    return tuple(dict.fromkeys(filter(None, (stem, title))))


def _breadcrumb(
    names: tuple[str, ...], count: Count, limit: int, headings: HeadingPath, own: HeadingPath
) -> str:
    """Returns `file > title > heading`, without `own`: the headings in the chunk's own text."""
    path = [heading for heading in headings if heading not in names]
    while len(path) > NEAR_HEADINGS and count(" > ".join([*names, *path])) > limit // OUTER_SHARE:
        path.pop(0)
    steps = [*names, *(heading for heading in path if heading not in own)]
    while steps and count(" > ".join(steps)) > limit // CONTEXT_SHARE:
        steps.pop(0)
    return " > ".join(steps)


def _singulars(texts: Iterable[str]) -> list[str]:
    """Returns the singular of each plural, so that a search that does not stem finds a table of
    `Spare Parts` by `spare part`. Prose needs none: it names its subject in many forms."""
    plurals = dict.fromkeys(_PLURAL.findall(" ".join(texts).lower()))
    return [p[:-3] + "y" if p.endswith("ies") else _ENDINGS.sub("", p) for p in plurals]
