"""Splits the blocks that are too long for a chunk into fragments that fit."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from pagemill.chunking.boundaries import Boundary, OutlineEntry, split
from pagemill.chunking.serializer import Fragment, Serializer, TableHead
from pagemill.chunking.sheet_tables import SheetTables
from pagemill.chunking.tables import table_lines
from pagemill.document import Block, Kind

TIED_SHARE = 0.75  # of a chunk; headings and captions that take more stand alone
AREA_ERROR = 0.1  # of a block's length: how far off a page break guessed from areas may be


def split_blocks(body: Iterable[OutlineEntry], serializer: Serializer) -> Iterator[Fragment]:
    sheet_tables = SheetTables(serializer)
    tied: list[Fragment] = []  # the headings and captions that the next fragment should stay with
    for entry in body:
        block = entry.block
        if entry.boundary is not Boundary.TIED or (
            tied and serializer.size(tied) > serializer.limit * TIED_SHARE
        ):
            tied = []
        place = block.boxes, block.cell_range
        whole = Fragment(entry.position, block.text, entry.headings, entry.boundary, *place)
        if block.kind is Kind.TABLE and block.cell_range:
            parts = enumerate(sheet_tables.fragments(whole, entry, tied))
            own = [
                f for n, part in parts for f in _split_to_fit(part, [] if n else tied, serializer)
            ]
        elif block.kind is Kind.TABLE:
            own = _table_fragments(whole, entry, tied, serializer)
        else:
            own = _with_boxes(list(_split_to_fit(whole, tied, serializer)), block)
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
    yield from _split_to_fit(fragment._replace(text=parts[0]), tied, serializer)
    for part, before in zip(parts[1:], accumulate(map(len, parts)), strict=False):
        rest = fragment._replace(text=part, boundary=boundary, offset=fragment.offset + before)
        yield from _split_to_fit(rest, [], serializer)


def _with_boxes(fragments: list[Fragment], block: Block) -> list[Fragment]:
    """Gives each fragment the boxes that it lies in, as estimated from the boxes' areas."""
    total = sum(place.box.area for place in block.boxes)
    if len(block.boxes) <= 1 or not total:
        return fragments
    ends = list(accumulate(place.box.area / total for place in block.boxes))
    length, done, located = sum(len(fragment.text) for fragment in fragments), 0, []
    for fragment in fragments:
        low, high = done / length - AREA_ERROR, (done + len(fragment.text)) / length + AREA_ERROR
        spans = zip(block.boxes, [0.0, *ends], ends, strict=False)
        boxes = tuple(box for box, start, end in spans if start < high and low < end)
        located.append(fragment._replace(boxes=boxes))
        done += len(fragment.text)
    return located


def _table_fragments(
    whole: Fragment, entry: OutlineEntry, tied: list[Fragment], serializer: Serializer
) -> list[Fragment]:
    rows, header_rows, short_header, located = table_lines(entry.block)
    whole = whole._replace(
        text="\n".join(row.line for row in rows),
        labels=tuple(row.label for row in rows),
    )
    if serializer.fits([whole]) and serializer.fits([*tied, whole]):
        return [whole]
    head = serializer.table_head(entry.captions, [f"{row.line}\n" for row in rows[:header_rows]])
    if short_header and not head.text:
        head = serializer.table_head((), [f"{short_header}\n"])
    fragments: list[Fragment] = []
    for index, row in enumerate(rows):
        between = Boundary.LINE if index > header_rows else Boundary.TIED
        fragment = whole._replace(
            text=row.line + "\n" * (index < len(rows) - 1),
            boundary=between if index else whole.boundary,
            boxes=row.boxes,
            head=head if index >= max(1, header_rows) else TableHead(),
            labels=(row.label,),
        )
        fragments += _split_to_fit(fragment, [] if index else tied, serializer)
    return fragments if located else _with_boxes(fragments, entry.block)
