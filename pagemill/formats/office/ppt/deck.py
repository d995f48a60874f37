"""Finds a PPT's slides in their order, for what office-oxide does not say about them."""

from collections.abc import Iterator
from typing import NamedTuple

from pagemill.document import Block, Kind, Run
from pagemill.formats.flow.items import paragraph
from pagemill.formats.office import office_art as art
from pagemill.formats.office.libraries import damaged
from pagemill.formats.office.office_art import Record, integer, records

UNITS_PER_POINT = 8
_DOCUMENT, _DOCUMENT_ATOM, _SLIDE, _SLIDE_ENTRY, _SLIDE_LIST = 1000, 1001, 1006, 1011, 4080
_EDIT, _DIRECTORY, _TAG_DATA, _COMMENT, _STRING = 4085, 6002, 5003, 12000, 4026


class Deck(NamedTuple):
    width: float  # points
    height: float
    slides: list[Record]


def read_deck(stream: bytes, current_user: bytes) -> Deck:
    """Each save adds a directory of what it changed, and the latest is found first."""
    places: dict[int, int] = {}
    edits: dict[int, Record] = {}
    place = integer(current_user, 16)
    while place not in edits and (edit := _record(stream, place, _EDIT)):
        edits[place], place = edit, integer(edit.body, 8)
        directory = _record(stream, integer(edit.body, 12), _DIRECTORY)
        places = dict(_directory(directory.body if directory else b"")) | places
    latest = next((integer(edit.body, 16) for edit in edits.values()), -1)
    if not (document := _record(stream, places.get(latest, len(stream)), _DOCUMENT)):
        raise damaged("the order of its slides is lost, or it is older than PowerPoint 97")
    size = next(document.descendants(_DOCUMENT_ATOM), document).body
    slides = [
        _record(stream, places.get(integer(entry.body), len(stream)), _SLIDE) or entry
        for listed in records(document.body)
        if listed.type == _SLIDE_LIST and not listed.instance
        for entry in listed.descendants(_SLIDE_ENTRY)
    ]
    return Deck(integer(size) / UNITS_PER_POINT, integer(size, 4) / UNITS_PER_POINT, slides)


def picture_count(slide: Record) -> int:
    numbers = (art.shape_properties(shape)[0] for shape in slide.descendants(art.SHAPE))
    return sum(bool(each.get(art.PICTURE)) for each in numbers)


def comments(slide: Record) -> Iterator[Block]:
    for tag in slide.descendants(_TAG_DATA):
        for comment in (each for each in records(tag.body) if each.type == _COMMENT):
            strings = {
                each.instance: bytes(each.body).decode("utf-16-le", "replace")
                for each in comment.descendants(_STRING)
            }
            author, text = strings.get(0, ""), strings.get(1, "")
            yield from paragraph([Run(text)], Kind.COMMENT, label=author and f"{author}:")


def _record(stream: bytes, place: int, type: int) -> Record | None:
    record = next(records(stream, place), None)
    return record if record and record.type == type else None


def _directory(data: bytes | memoryview) -> Iterator[tuple[int, int]]:
    place = 0
    while place < len(data):
        count, first = divmod(integer(data, place), 1 << 20)
        yield from ((first + n, integer(data, place + 4 + 4 * n)) for n in range(count))
        place += 4 + 4 * count
