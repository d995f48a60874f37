"""Gives office-oxide's paragraphs what it leaves out: bullets, and tables with merged cells."""

import struct
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import anydoc
from msgspec.structs import replace

from pagemill.document import Block, Kind, Run, clean_text
from pagemill.formats.flow.items import Item, paragraph
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.office import office_art as art
from pagemill.formats.office.office_art import Record, records

_TABLE = 0x39F  # a group's property
_PLACE, _WIDE_TEXT, _NARROW_TEXT = 0xF00F, 4000, 4008


def list_depths(blocks: Iterable[anydoc.Block], depth: int = 0) -> Iterator[tuple[str, int]]:
    """Yields the text of each of anydoc's list items, which does not say their slides."""
    for block in blocks:
        for item in block.list.items if block.list else ():
            yield from list_depths(item.blocks, depth + 1)
        if depth and block.content:
            yield _key("".join(inline.text or "" for inline in block.content)), depth


def as_listed(item: Item, depths: dict[str, int]) -> Item:
    if isinstance(item, Block) and item.kind is Kind.PARAGRAPH and _key(item.text) in depths:
        return replace(item, kind=Kind.LIST_ITEM, level=depths[_key(item.text)])
    return item


def with_tables(items: Sequence[Item], slide: Record) -> list[Item]:
    """A table is a group of boxes. office-oxide gives their paragraphs if the grid is uneven."""
    items = list(items)
    for shapes in _tables(slide):
        boxes = [
            (struct.unpack("<4i", place.body), _lines(shape))
            for shape in shapes
            for place in shape.descendants(_PLACE)
            if len(place.body) == 16
        ]
        lines = [line for _, own in boxes for line in own]
        keys = [_key(item.text) if isinstance(item, Block) else "" for item in items]
        start = next((n for n in range(len(keys)) if keys[n : n + len(lines)] == lines), None)
        if not lines or start is None:
            continue
        lefts, tops = (sorted({box[side] for box, own in boxes if own}) for side in (0, 1))
        texts = iter(items[start:])
        cells = [
            FlowCell(
                tops.index(top),
                lefts.index(left),
                [next(texts) for _ in own],
                sum(top <= edge < bottom - 1 for edge in tops),
                sum(left <= edge < right - 1 for edge in lefts),
            )
            for (left, top, right, bottom), own in boxes
            if own
        ]
        items[start : start + len(lines)] = table_items(cells, is_layout=False)
    return items


def word_art(slide: Record) -> Iterator[Block]:
    for shape in slide.descendants(art.SHAPE):
        if not _lines(shape):
            yield from paragraph([Run(art.string(shape, art.WORD_ART))])


def _tables(slide: Record) -> Iterator[list[Record]]:
    for page in slide.descendants(art.GROUP):
        for group in (each for each in records(page.body) if each.type == art.GROUP):
            shapes = list(group.descendants(art.SHAPE))
            if shapes and art.shape_properties(shapes[0])[0].get(_TABLE, 0) & 1:
                yield shapes[1:]


def _lines(shape: Record) -> list[str]:
    texts = [
        bytes(atom.body).decode(encoding, "replace")
        for type, encoding in ((_WIDE_TEXT, "utf-16-le"), (_NARROW_TEXT, "latin-1"))
        for atom in shape.descendants(type)
    ]
    return [key for text in texts for line in text.split("\r") if (key := _key(line))]


def _key(text: str) -> str:
    """The same for a paragraph however its spaces and raised digits are written."""
    return "".join(unicodedata.normalize("NFKC", clean_text(text)).split())
