"""Opens an OpenDocument spreadsheet, all of whose sheets are in one XML file."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import BinaryIO, NamedTuple

from pagemill.errors import Code, DocumentError
from pagemill.formats.ooxml.xml import Element
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sheets.model import Area, Sheet, areas_of
from pagemill.formats.sheets.ods.styles import Styles
from pagemill.formats.sheets.ods.table import Table
from pagemill.formats.sheets.package import (
    StreamingPackage,
    attributes,
    parsed,
    pieces_of,
    streamed,
)
from pagemill.formats.sheets.reader import SheetEntry, WorkbookReader

CONTENT, MANIFEST = "content.xml", "META-INF/manifest.xml"
LONGEST_TAG = 4096

_TAG = re.compile(
    rb"""(?:table|database-range|conditional-format)(?=[\s>])(?:[^>"']|"[^"]*"|'[^']*')*>"""
)
_TAG_START = re.compile(rb"</?(?:\w+:)?\Z")
_ROOT = re.compile(rb"""<[^?!](?:[^>"']|"[^"]*"|'[^']*')*>""")
_CELLS = re.compile(r"\.(\$?[A-Z]+\$?\d+)(?::(?:'(?:[^']|'')*'|[^.\s]*)\.(\$?[A-Z]+\$?\d+))?")


class _Place(NamedTuple):
    start: int
    end: int
    tag: bytes
    conditions: list[bytes]


class OdsReader(WorkbookReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        package = StreamingPackage(file, options.limits, "spreadsheet", "LibreOffice")
        if MANIFEST in package and b":encryption-data" in package.read(MANIFEST):
            message = "the spreadsheet is encrypted; open it and save it with no password"
            raise DocumentError(Code.ENCRYPTED, message)
        self._package, self._options = package, options
        self._places, self._ranges = _find_tables(_tags(package.pieces(CONTENT)))
        self._content = package.open(CONTENT)
        self._head = self._content.read(self._places[0].start if self._places else 0)
        root = _ROOT.search(self._head)
        self._root = root[0] if root else b"<document>"
        self._end = b"</" + self._root[1:-1].split()[0] + b">"
        entries = []
        for place in self._places:
            own = self._attributes(place.tag)
            shown = self._styles.properties("table", own.get("style-name", "")).get("display")
            entries.append(
                SheetEntry(own.get("name", ""), shown == "false", place.end - place.start)
            )
        super().__init__(entries, options, package.unpacked_size)

    def open_sheet(self, index: int) -> Sheet:
        place = self._places[index]
        table = Table(self._package, self._styles, self._options)
        name = self._attributes(place.tag).get("name", "")
        for tag in place.conditions:
            table.overlays.painted += _areas(self._attributes(tag).get("target-range-address", ""))
        for own in map(self._attributes, self._ranges):
            address = own.get("target-range-address", "")
            is_here = address.lstrip("$'").startswith((f"{name}.", f"{name}'."))
            if is_here and own.get("display-filter-buttons") == "true":
                table.sheet.filters += _areas(address)
        self._content.seek(place.start)
        body = pieces_of(self._content, CONTENT, place.end - place.start)
        tags = "{*}table-row", "{*}table-column", "{*}shapes"
        table.sheet.rows = table.rows(
            streamed(chain([self._root], body, [self._end]), CONTENT, *tags)
        )
        return table.sheet

    @cached_property
    def _styles(self) -> Styles:
        before_body = re.split(rb"<(?:\w+:)?body[\s>]", self._head)[0]
        roots: list[Element] = (
            [self._package.xml("styles.xml")] if "styles.xml" in self._package else []
        )
        return Styles([*roots, parsed(before_body + self._end, CONTENT)])

    def _attributes(self, tag: bytes) -> dict[str, str]:
        return attributes(parsed(self._root + tag.rstrip(b"/>") + b"/>" + self._end, CONTENT)[0])


def _tags(pieces: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yields the tags of tables and of ranges, each with its offset, much faster than a parser."""
    data, base, done = b"", 0, 0
    for piece in pieces:
        kept = data[-LONGEST_TAG:]
        data, base = kept + piece, base + len(data) - len(kept)
        for found in _TAG.finditer(data, max(0, done - base)):
            if start := _TAG_START.search(data, max(0, found.start() - 32), found.start()):
                done = base + found.end()
                yield base + start.start(), start[0] + found[0]


def _find_tables(tags: Iterator[tuple[int, bytes]]) -> tuple[list[_Place], list[bytes]]:
    """Returns the sheets, and the tags of the ranges that may have a filter."""
    places: list[_Place] = []
    ranges, depth = [], 0
    for offset, tag in tags:
        name, is_end = tag[1:-1].split()[0].rpartition(b":")[2].strip(b"/"), tag[1:2] == b"/"
        if name == b"table":
            if not (depth or is_end):
                places.append(_Place(offset, offset + len(tag), tag, []))
            depth += -1 if is_end else 0 if tag.endswith(b"/>") else 1
            if places and not depth:
                places[-1] = places[-1]._replace(end=offset + len(tag))
        elif name == b"database-range" and not is_end:
            ranges.append(tag)
        elif places and not is_end:
            places[-1].conditions.append(tag)
    if depth:
        raise DocumentError(Code.DAMAGED, f"{CONTENT} ends in the middle of a sheet")
    return places, ranges


def _areas(address: str) -> Iterator[Area]:
    """Reads `Costs.A1:Costs.F40`."""
    for first, last in _CELLS.findall(address):
        yield from areas_of(f"{first}:{last or first}")
