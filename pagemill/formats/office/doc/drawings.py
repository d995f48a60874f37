"""Finds the pictures and text boxes of a Word file. anydoc has only the inline pictures' bytes."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pagemill.document import Run
from pagemill.formats.flow.items import Item, Picture, as_hidden, paragraph
from pagemill.formats.office import office_art as art
from pagemill.formats.office.doc.file import Table, WordFile
from pagemill.formats.office.office_art import Record, integer, records
from pagemill.formats.pictures.content import ONLY_A_LINK, authored_alt_text, read_picture
from pagemill.formats.reader import ReadOptions

_FLAGS = 0x3BF  # a shape's property
_FILLS = frozenset({0x180, 0x181, 0x186})  # the properties of a pattern, a colour and a picture
_HIDDEN = 0x20002  # among the flags: set, and in use
_BACKGROUND = 0x400  # among the flags beside a shape's id
_WITH_SHAPE, _WITH_NAME = 0x64, 0x66  # how an inline picture is stored


class Shape(NamedTuple):
    id: int
    items: list[Item]
    hidden: bool


class Drawings:
    def __init__(self, file: WordFile, options: ReadOptions) -> None:
        self._file, self._options = file, options
        drawings = file.table(Table.DRAWINGS)
        self._entries: list[Record] = []
        self._groups: dict[int, list[Record]] = {}
        self.may_lie_behind_text = False
        place = 0
        while record := next(records(drawings, place), None):
            place += 8 + len(record.body) + 1  # a byte says whether the next is the headers'
            self._entries += record.descendants(art.PICTURE_ENTRY)
            self.may_lie_behind_text |= any(map(_is_coloured_page, record.descendants(art.SHAPE)))
            pages = record.descendants(art.GROUP)
            for top in (each for page in pages for each in records(page.body)):
                if shapes := list(top.descendants(art.SHAPE)):
                    self._groups[_id(shapes[0])] = shapes
        self._anchors = {
            offset + position: integer(record)
            for table, offset in (
                (Table.SHAPE_ANCHORS, 0),
                (Table.HEADER_SHAPE_ANCHORS, file.starts.headers),
            )
            for position, _, record in file.entries(table, 26)
        }
        self.may_lie_behind_text |= bool(self._anchors)

    def anchored_at(self, position: int) -> Iterator[Shape]:
        """Yields a shape, or the shapes of a group."""
        shapes = self._groups.pop(self._anchors.get(position, -1), [])
        for shape in shapes:
            items: list[Item] = list(paragraph([Run(art.string(shape, art.WORD_ART))]))
            if number := art.shape_properties(shape)[0].get(art.PICTURE):
                entry = next(iter(self._entries[number - 1 : number]), None)
                items.append(self._picture(entry, art.string(shape, art.ALT_TEXT)))
            hidden = _is_hidden(shape) or _is_hidden(shapes[0])
            yield Shape(_id(shape), as_hidden(items) if hidden else items, hidden)

    def inline_picture(self, place: int) -> Picture | None:
        data = memoryview(self._file.data)[place : place + integer(self._file.data, place)]
        start, kind = integer(data, 4, 2), integer(data, 6, 2)
        start += 1 + integer(data, start, 1) if kind == _WITH_NAME else 0
        found = list(records(data, start)) if kind in (_WITH_SHAPE, _WITH_NAME) else []
        entry = next((each for each in found if each.type == art.PICTURE_ENTRY), None)
        if not found or not (entry or kind == _WITH_NAME):
            return None  # a rule, or the place of a drawing
        return self._picture(entry, art.string(found[0], art.ALT_TEXT))

    def _picture(self, entry: Record | None, alt: str) -> Picture:
        if not (blip := entry and art.blip_of(entry, self._file.main)):
            return Picture(lambda: ONLY_A_LINK, authored_alt_text(alt))
        load = partial(blip.load, self._options.limits.reader_memory_mb << 18)
        content = partial(read_picture, f"picture.{blip.extension}", load, self._options)
        return Picture(content, authored_alt_text(alt))


def _id(shape: Record) -> int:
    return next((integer(each.body) for each in shape.descendants(art.SHAPE_ID)), 0)


def _is_hidden(shape: Record) -> bool:
    return art.shape_properties(shape)[0].get(_FLAGS, 0) & _HIDDEN == _HIDDEN


def _is_coloured_page(shape: Record) -> bool:
    flags = next((integer(each.body, 4) for each in shape.descendants(art.SHAPE_ID)), 0)
    return bool(flags & _BACKGROUND) and not _FILLS.isdisjoint(art.shape_properties(shape)[0])
