"""Rewrites a Word file for anydoc: with marks, its stories in the body, and no deleted text.

The text stays where it is. Only the table of pieces, which gives the text's order, is new.
"""

import re
import struct
from collections import deque
from collections.abc import Iterator
from itertools import accumulate

from pagemill.formats.office.compound import compound_file
from pagemill.formats.office.doc.drawings import Drawings
from pagemill.formats.office.doc.file import LENGTHS, NARROW, Piece, Table, WordFile
from pagemill.formats.office.doc.formatting import Formatting, Properties, Sprm
from pagemill.formats.office.doc.lists import Lists
from pagemill.formats.office.marks import Anchored, End, Mark, Marks, Story, StoryKind, StoryStart
from pagemill.formats.office.office_art import integer
from pagemill.formats.office.paragraphs import Look
from pagemill.formats.ooxml.symbol_fonts import with_symbols

_PICTURE, _NOTE, _CELL_END, _SHAPE, _PAGE_BREAK, _COLUMN_BREAK = "\x01\x02\x07\x08\x0c\x0e"
_FIELD, _FIELD_RESULT, _FIELD_END = "\x13\x14\x15"
_PARAGRAPH_END = re.compile("[\r\x07\x0c]")
_TOKEN = re.compile("[\x01\x02\x05\x08\x0c\x0e\x13-\x15]|[^\x01\x02\x05\x08\x0c\x0e\x13-\x15]+")
_SEPARATORS = 6  # of notes; they come before the headers
_FOOTERS = (2, 3, 5)  # among a section's six headers and footers
_ENGLISH = 0x409
_FAR_EAST, _SECOND_TABLE = 0x4000, 0x200  # among the header's flags
_BOX_IS_FREE, _BOX_SHAPE = 8, 14  # places in a text box's record

_Range = tuple[int, int]


class MarkedDoc:
    def __init__(self, file: WordFile, marks: Marks, drawings: Drawings) -> None:
        self._file, self._marks, self._drawings = file, marks, drawings
        self._formatting, self._lists = Formatting(file), Lists(file)
        self._section_ends = {end - 1 for _, end, _ in file.entries(Table.SECTIONS, 12)}
        self._notes = dict(_notes(file))
        self._note_places = sorted(self._notes, reverse=True)
        self._boxes = dict(_boxes(file))
        self._pieces: list[tuple[int, int, int]] = []  # length, address and modifier
        self._added = bytearray(len(file.main) % 2)
        self._addresses: dict[str, int] = {}
        self._waiting: deque[tuple[Story, _Range | str]] = deque()
        self._stories = self.objects = 0
        self._look: Look | None = None
        self._fields: list[bool] = []  # whether each open field is still in its instruction
        self._write_range(0, file.starts.footnotes, is_body=True)
        for index, (start, end, _) in enumerate(file.entries(Table.HEADERS)[_SEPARATORS:-1]):
            kind = StoryKind.FOOTER if index % 6 in _FOOTERS else StoryKind.HEADER
            self._story(kind, (file.starts.headers + start, file.starts.headers + end))
        self._write_stories()

    def __bytes__(self) -> bytes:
        file, ends = self._file, list(accumulate(length for length, _, _ in self._pieces))
        pieces = struct.pack(f"<{len(ends) + 1}I", 0, *ends)
        pieces += b"".join(struct.pack("<2xIH", *piece[1:]) for piece in self._pieces)
        listed = file.listed_modifiers + struct.pack("<BI", 2, len(pieces)) + pieces
        main = bytearray(file.main) + self._added
        # anydoc would decode one-byte text by the language, though it is always in cp1252.
        flags = integer(file.main, 0x0A, 2) & ~_FAR_EAST | _SECOND_TABLE
        struct.pack_into("<HHH", main, 6, _ENGLISH, 0, flags)
        struct.pack_into("<8I", main, LENGTHS, ends[-1], *[0] * 7)
        struct.pack_into("<II", main, Table.PIECES, len(file.tables), len(listed))
        for table in (Table.FOOTNOTE_ANCHORS, Table.ENDNOTE_ANCHORS, Table.LISTS, Table.LIST_USES):
            struct.pack_into("<II", main, table, 0, 0)
        streams = {"WordDocument": bytes(main), "1Table": file.tables + listed, "Data": file.data}
        return compound_file(streams)

    def _story(self, kind: StoryKind, text: _Range | str, is_numbered: bool = False) -> Story:
        self._stories += 1
        self._waiting.append((Story(self._stories, kind, is_numbered), text))
        return self._waiting[-1][0]

    def _write_stories(self) -> None:
        while self._waiting:
            story, text = self._waiting.popleft()
            self._add(f"{self._marks.text_of(StoryStart(story))}\r")
            if isinstance(text, str):
                self._add(f"{self._marks.text_of(Look())}{self._marks.text_of(text)}\r")
            else:
                self._write_range(*text, is_body=False)

    def _write_range(self, start: int, end: int, *, is_body: bool) -> None:
        end, self._fields = min(end, len(self._file.text)), []
        is_bare = is_body and not self._drawings.may_lie_behind_text
        for found in _PARAGRAPH_END.finditer(self._file.text, start, end):
            if found[0] != _PAGE_BREAK or found.start() in self._section_ends:
                self._write_paragraph(start, found.start(), is_bare)
                start = found.end()
        if start < end:
            self._write_runs(start, end, self._file.paragraph(start), is_bare)
        self._add(f"{_FIELD_END * len(self._fields)}{self._marks.text_of(End())}\r")
        self._look = None

    def _write_paragraph(self, start: int, last: int, is_bare: bool) -> None:
        stored = self._file.paragraph(last)
        self._write_runs(start, last, stored, is_bare)
        piece, own = next(self._file.runs(last, last + 1))
        properties, _ = self._formatting.characters(stored, own, piece.modifier, is_bare)
        nesting = max(0, properties.number(Sprm.TABLE_DEPTH) - 1)
        end = End(self._formatting.paragraph(*stored)[1], nesting=nesting)
        is_deleted = properties.number(Sprm.DELETED)
        if properties.number(Sprm.ENDS_NESTED_ROW):
            end = end._replace(closes="row", edges=properties.row_edges)
        elif properties.number(Sprm.ENDS_NESTED_CELL):
            end = end._replace(closes="cell")
        elif self._file.text[last] != _CELL_END and (is_deleted or any(self._fields)):
            return  # the paragraph goes on in the next one
        depth = properties.number(Sprm.LIST_DEPTH)
        if not (is_deleted or properties.number(Sprm.ENDS_ROW) or end.closes == "row"):
            label = self._lists.label(properties.number(Sprm.LIST), depth)
            end = end if label is None else end._replace(role=end.role.listed(depth + 1, label))
        if any(self._fields):  # an instruction that is never closed ends with its cell
            self._add(_FIELD_END * len(self._fields))
            self._fields = []
        self._add(self._marks.text_of(end))
        self._keep(piece)
        self._look = None

    def _write_runs(self, start: int, end: int, paragraph: tuple[bytes, int], bare: bool) -> None:
        for piece, own in self._file.runs(start, end):
            properties, look = self._formatting.characters(paragraph, own, piece.modifier, bare)
            if properties.number(Sprm.DELETED):
                continue
            for token in _TOKEN.finditer(self._file.text, piece.start, piece.end):
                self._write_token(token[0], piece.part(*token.span()), properties, look)

    def _write_token(self, text: str, piece: Piece, properties: Properties, look: Look) -> None:
        if text in (_FIELD, _FIELD_RESULT, _FIELD_END):
            self._fields += [True] if text == _FIELD else []
            if text != _FIELD:
                self._fields[-1:] = [False] if text == _FIELD_RESULT and self._fields else []
            self.objects += text == _FIELD_RESULT and properties.number(Sprm.IS_OBJECT) > 0
        if any(self._fields) or text in (_FIELD_RESULT, _FIELD_END):
            if text not in (_PICTURE, _PAGE_BREAK, _COLUMN_BREAK):
                self._keep(piece)
            return
        if look != self._look:
            self._look = look
            self._add(self._marks.text_of(look))
        if text in (_PAGE_BREAK, _COLUMN_BREAK):
            self._add("\v")
        elif text not in (_PICTURE, _SHAPE) and Sprm.SYMBOL not in properties:
            self._keep(piece)
        for mark in self._marks_of(text, piece, properties):
            self._add(self._marks.text_of(mark))

    def _marks_of(self, text: str, piece: Piece, properties: Properties) -> Iterator[Mark]:
        if symbol := properties.get(Sprm.SYMBOL):
            font = self._formatting.fonts.get(integer(symbol, 0, 2), "")
            yield with_symbols(chr(integer(symbol, 2, 2)), font) * len(text)
        elif text == _PICTURE and not properties.number(Sprm.IS_FORM_DATA):
            if picture := self._drawings.inline_picture(properties.number(Sprm.PICTURE)):
                yield Anchored(picture)
        elif text == _SHAPE:
            for shape in self._drawings.anchored_at(piece.start):
                yield from map(Anchored, shape.items)
                if box := self._boxes.pop(shape.id, None):
                    yield self._story(StoryKind.HIDDEN_BOX if shape.hidden else StoryKind.BOX, box)
        while self._note_places and self._note_places[-1] < piece.end:
            if (place := self._note_places.pop()) >= piece.start:  # or it was deleted
                kind, range, author = self._notes[place]
                if author:
                    yield self._story(StoryKind.AUTHOR, author)
                yield self._story(kind, range, text == _NOTE)

    def _keep(self, piece: Piece) -> None:
        address = piece.address if piece.width == 2 else 2 * piece.address | NARROW
        self._pieces.append((piece.end - piece.start, address, piece.modifier))

    def _add(self, text: str) -> None:
        if text not in self._addresses:
            self._addresses[text] = len(self._file.main) + len(self._added)
            self._added += text.encode("utf-16-le")
        self._pieces.append((len(text), self._addresses[text], 0))


def _notes(file: WordFile) -> Iterator[tuple[int, tuple[StoryKind, _Range, str]]]:
    """Yields each note and comment with its author, after the position that it is anchored at."""
    listed, authors = file.table(Table.AUTHORS), list[str]()
    while listed:
        end = 2 + 2 * integer(listed, 0, 2)
        authors.append(listed[2:end].decode("utf-16-le", "replace"))
        listed = listed[end:]
    for kind, anchors, size, texts, first in (
        (StoryKind.FOOTNOTE, Table.FOOTNOTE_ANCHORS, 2, Table.FOOTNOTES, file.starts.footnotes),
        (StoryKind.ENDNOTE, Table.ENDNOTE_ANCHORS, 2, Table.ENDNOTES, file.starts.endnotes),
        (StoryKind.COMMENT, Table.COMMENT_ANCHORS, 30, Table.COMMENTS, file.starts.comments),
    ):
        pairs = zip(file.entries(anchors, size), file.entries(texts), strict=False)
        for (place, _, record), (start, end, _) in pairs:
            author = "".join(authors[integer(record, 20, 2) :][:1]) if size > 2 else ""
            yield place, (kind, (first + start, first + end), author)


def _boxes(file: WordFile) -> Iterator[tuple[int, _Range]]:
    """Yields the text of each box, after the id of its shape."""
    starts = file.starts
    for table, first in ((Table.BOXES, starts.boxes), (Table.HEADER_BOXES, starts.header_boxes)):
        for start, end, record in file.entries(table, 22)[:-1]:
            if not integer(record, _BOX_IS_FREE, 2):
                yield integer(record, _BOX_SHAPE), (first + start, first + end)
