"""Puts the shapes of a slide in reading order, by a recursive XY-cut.

The slide is cut, again and again, along the white bands between them. Where it could be cut either
way, the pieces that look alike are the units: three like columns, or five like rows.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagemill.document import Block, Box
from pagemill.formats.reader import OcrRegion

SLACK = 7.2  # points; a frame's own margin, which may overlap a neighbour and hide no text
SLACK_SHARE = 0.1  # or this share of the frame, since frames are drawn larger than their text
ALIKE = 1.2  # sizes within this ratio look the same
APART = 2.0  # times the narrowest gap between rows: a gap this wide separates rows of cards
DEEPEST_CUT = 24  # what is still tangled after so many cuts is read from the top down


class SlideItem(NamedTuple):
    """A shape with something to read, or a group of them."""

    frame: Box  # in points, and not clipped to the slide
    content: Sequence[Block | OcrRegion] = ()
    size: float = 0.0  # of its largest type
    members: Sequence["SlideItem"] = ()
    cells: Sequence[Box] = ()  # of a table, in the order of its block's
    text_frame: Box | None = None  # the part of the frame that its text is likely to fill


class _Band(NamedTuple):
    items: list[SlideItem]
    start: float
    end: float


def reading_order(items: Sequence[SlideItem], *, right_to_left: bool = False) -> list[SlideItem]:
    """Sorts the shapes, and puts the members of each group in the group's place."""
    return list(_ordered([_mirrored(item) for item in items] if right_to_left else items, 0))


def leaves(items: Sequence[SlideItem]) -> Iterator[SlideItem]:
    for item in items:
        yield from leaves(item.members) if item.members else [item]


def _mirrored(item: SlideItem) -> SlideItem:
    x0, y0, x1, y1 = item.frame
    return item._replace(frame=Box(-x1, y0, -x0, y1), members=[*map(_mirrored, item.members)])


def _ordered(items: Sequence[SlideItem], depth: int) -> Iterator[SlideItem]:
    if len(items) == 1 and items[0].members:
        yield from _ordered(items[0].members, depth)
    elif len(items) < 2 or depth > DEEPEST_CUT:
        yield from sorted(leaves(items), key=lambda item: (item.frame.y0, item.frame.x0))
    elif len(pieces := _cut(items)) > 1:
        for piece in pieces:
            yield from _ordered(piece, depth + 1)
    else:
        yield from _untangled(items, depth + 1)


def _cut(items: Sequence[SlideItem]) -> list[list[SlideItem]]:
    rows, columns = _rows(items), _columns(items)
    if len(rows) == 1:
        return [column.items for column in columns]
    if len(columns) == 1:
        return _sections(rows, 1)
    if _ends_in_small_print(rows):
        return [[item for row in rows[:-1] for item in row.items], rows[-1].items]
    if cards := _rows_of_cards(rows):
        return cards
    if _reads_across(rows, columns):
        return _sections(rows, len(columns))
    return [column.items for column in columns]


def _sections(rows: list[_Band], shared: int) -> list[list[SlideItem]]:
    """Splits into rows, but keeps together those that form more than `shared` columns."""
    sections = [rows[0].items]
    for row in rows[1:]:
        above, both = len(_columns(sections[-1])), len(_columns(sections[-1] + row.items))
        if shared < above <= both:
            sections[-1] = sections[-1] + row.items
        else:
            sections.append(row.items)
    return sections


def _ends_in_small_print(rows: list[_Band]) -> bool:
    """Tells whether the last row is a source or footer far below the columns."""
    *gaps, last_gap = _gaps(rows)
    *sizes, last_size = (max(item.size for item in row.items) for row in rows)
    smallest = min(filter(None, sizes), default=0.0)  # a picture has no size
    return bool(gaps) and last_gap > APART * max(gaps) and 0 < ALIKE * last_size < smallest


def _rows_of_cards(rows: list[_Band]) -> list[list[SlideItem]] | None:
    """Groups rows that come in equal bunches, as heading and text do in a grid of cards."""
    gaps = _gaps(rows)
    starts = [0, *(n for n, gap in enumerate(gaps, 1) if gap > APART * min(gaps)), len(rows)]
    bunches = [rows[start:end] for start, end in pairwise(starts)]
    if len(bunches) == 1 or len({len(bunch) for bunch in bunches}) > 1:
        return None
    return [[item for row in bunch for item in row.items] for bunch in bunches]


def _reads_across(rows: list[_Band], columns: list[_Band]) -> bool:
    if all(len(row.items) == 1 for row in rows):  # a staircase or a dialogue runs downwards
        return True
    if 2 * sum(map(_lines_up, rows)) <= len(rows):
        return False
    if _alike(rows) or _alike(columns):
        return _alike(rows)
    return max(_gaps(rows)) >= max(_gaps(columns)) or len(rows) > len(columns)


def _lines_up(row: _Band) -> bool:
    """Tells whether things are aligned as a row, unlike a menu that only lies beside a text."""
    cells = [Box.around(item.frame for item in column.items) for column in _columns(row.items)]
    lines = zip(*((cell.y0, (cell.y0 + cell.y1) / 2, cell.y1) for cell in cells), strict=True)
    return len(cells) > 1 and any(max(ys) - min(ys) <= _slack(row) for ys in lines)


def _alike(bands: list[_Band]) -> bool:
    extents = [band.end - band.start for band in bands]
    sizes = [max(item.size for item in band.items) for band in bands]
    return max(extents) <= ALIKE * min(extents) and max(sizes) <= ALIKE * min(sizes)


def _untangled(items: Sequence[SlideItem], depth: int) -> list[SlideItem]:
    """Orders overlapping shapes by opening the largest group or lifting out the largest one."""
    largest = max(items, key=lambda item: (bool(item.members), item.frame.area))
    others = [item for item in items if item is not largest]
    if largest.members:
        return list(_ordered([*others, *largest.members], depth))
    rest = list(_ordered(others, depth))
    top = largest.frame.y0

    def reaches(frame: Box) -> float:
        """A small thing that straddles the top lies on it; one as large begins before it."""
        return frame.y0 if 2 * frame.area > largest.frame.area else (frame.y0 + frame.y1) / 2

    later = (n for n, item in enumerate(rest) if reaches(item.frame) >= top)
    rest.insert(next(later, len(rest)), largest)
    return rest


def _gaps(bands: list[_Band]) -> list[float]:
    """Returns the gaps between bands, at least SLACK so that touching frames still compare."""
    return [max(SLACK, after.start - before.end) for before, after in pairwise(bands)]


def _rows(items: Sequence[SlideItem]) -> list[_Band]:
    return _bands([_Band([item], item.frame.y0, item.frame.y1) for item in items])


def _columns(items: Sequence[SlideItem]) -> list[_Band]:
    return _bands([_Band([item], item.frame.x0, item.frame.x1) for item in items])


def _bands(singles: list[_Band]) -> list[_Band]:
    bands: list[_Band] = []
    reach = 0.0  # of the last band, less its slack
    for single in sorted(singles, key=lambda band: band.start + _slack(band)):
        items, start, end = single
        if bands and start + _slack(single) <= reach:
            last = bands[-1]
            last.items.extend(items)
            bands[-1] = _Band(last.items, min(start, last.start), max(end, last.end))
            reach = max(reach, end - _slack(single))
        else:
            bands.append(single)
            reach = end - _slack(single)
    return bands


def _slack(band: _Band) -> float:
    extent = band.end - band.start
    return min(max(SLACK, SLACK_SHARE * extent), extent / 4)
