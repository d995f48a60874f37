"""Splits the blocks that are too long for a chunk into fragments that fit."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from pagemill.chunking.boundaries import Boundary, OutlineEntry, split
from pagemill.chunking.places import between, block_places
from pagemill.chunking.serializer import Fragment, Serializer, TableHead
from pagemill.chunking.sheet_tables import SheetTables
from pagemill.chunking.tables import table_lines
from pagemill.document import Kind

TIED_SHARE = 0.75  # of a chunk; headings and captions that take more stand alone


def split_blocks(body: Iterable[OutlineEntry], serializer: Serializer) -> Iterator[Fragment]:
    sheet_tables = SheetTables(serializer)
    tied: list[Fragment] = []  # the headings and captions that the next fragment should stay with
    for entry in body:
        block = entry.block
        if entry.boundary is not Boundary.TIED or (
            tied and serializer.size(tied) > serializer.limit * TIED_SHARE
        ):
            tied = []
        place = block_places(entry.position, block), block.cell_range
        whole = Fragment(entry.position, block.text, entry.headings, entry.boundary, *place)
        if block.kind is Kind.TABLE and block.cell_range:
            parts = enumerate(sheet_tables.fragments(whole, entry, tied))
            own = [
                f for n, part in parts for f in _split_to_fit(part, [] if n else tied, serializer)
            ]
        elif block.kind is Kind.TABLE:
            own = _table_fragments(whole, entry, tied, serializer)
        else:
            own = list(_split_to_fit(whole, tied, serializer))
        yield from own
        tied = [*tied, *own] if len(own) == 1 else []


def _split_to_fit(
    fragment: Fragment, tied: list[Fragment], serializer: Serializer
) -> Iterator[Fragment]:
    fits = serializer.fits([fragment])
    if fits and (not tied or serializer.fits([*tied, fragment])):
        yield fragment
        return
    if len(fragment.text.strip()) <= 1:
        yield fragment if fits else fragment._replace(head=TableHead())
        return
    boundary, parts = split(fragment.text)
    if fits and boundary < Boundary.SENTENCE:
        yield fragment  # a sentence or a row is not broken to keep it with its heading
        return
    for part, start in zip(parts, accumulate(map(len, parts), initial=0), strict=False):
        own = fragment._replace(
            text=part,
            boundary=boundary if start else fragment.boundary,
            places=between(fragment.places, fragment.text, start, start + len(part.rstrip())),
            offset=fragment.offset + start,
        )
        yield from _split_to_fit(own, [] if start else tied, serializer)


def _table_fragments(
    whole: Fragment, entry: OutlineEntry, tied: list[Fragment], serializer: Serializer
) -> list[Fragment]:
    rows, header_rows, short_header = table_lines(entry.block, entry.position)
    starts = accumulate((len(row.line) + 1 for row in rows), initial=0)
    whole = whole._replace(
        text="\n".join(row.line for row in rows),
        places=tuple(row.place.at(start) for row, start in zip(rows, starts, strict=False)),
        labels=tuple(row.label for row in rows),
    )
    if serializer.fits([whole]) and serializer.fits([*tied, whole]):
        return [whole]
    header = [(f"{row.line}\n", row.place) for row in rows[:header_rows]]
    head = serializer.table_head(entry.captions, header)
    if short_header and not head.text:
        head = serializer.table_head(
            (), [(f"{short_header}\n", rows[max(0, header_rows - 1)].place)]
        )
    fragments: list[Fragment] = []
    for index, row in enumerate(rows):
        boundary = Boundary.LINE if index > header_rows else Boundary.TIED
        fragment = whole._replace(
            text=row.line + "\n" * (index < len(rows) - 1),
            boundary=boundary if index else whole.boundary,
            places=(row.place,),
            head=head if index >= max(1, header_rows) else TableHead(),
            labels=(row.label,),
        )
        fragments += _split_to_fit(fragment, [] if index else tied, serializer)
    return fragments
