"""Turns anydoc's model of a file with marks into items."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import anydoc

from pagemill.document import Block, Kind, Style
from pagemill.formats.flow.items import FORMULA, Item, Picture, as_hidden, note_label
from pagemill.formats.flow.notes import comment, folded
from pagemill.formats.flow.numbering import numeral
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.office.marks import Anchored, End, Marks, Story, StoryKind, StoryStart
from pagemill.formats.office.paragraphs import Body, Look, Paragraph
from pagemill.formats.pictures.content import read_picture
from pagemill.formats.reader import ReadOptions

DEEPEST_NESTING = 16  # tables; deeper ones join their parents
_NUMERALS = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}
_MARGINS = {StoryKind.HEADER: Kind.PAGE_HEADER, StoryKind.FOOTER: Kind.PAGE_FOOTER}
_BULLET = re.compile(r"\W*|[oO_ⓞㅇ]")


class MarkedText:
    def __init__(
        self, document: anydoc.Document, marks: Marks, body: Body, options: ReadOptions
    ) -> None:
        self.marks, self.body = marks, body
        self._options, self._assets = options, document.assets
        self._notes: Counter[StoryKind] = Counter()
        self._main: list[anydoc.Block] = []
        self._stories: dict[Story, list[anydoc.Block]] = {}
        blocks = self._main
        for block in document.blocks:
            first = next(iter(block.content or ()), None)
            start = next(marks.split(first.text or ""), None) if first else None
            if isinstance(start, StoryStart):
                blocks = self._stories[start.story] = []
            else:
                blocks.append(block)

    def items(self) -> list[Item]:
        items = self.read(self._main)
        for story in list(self._stories):  # those that nothing refers to
            if kind := _MARGINS.get(story.kind):
                self.body.add_margin(self.story(story), kind)
            elif story.kind is not StoryKind.LABEL:
                items += self.story(story)
        return items

    def read(self, blocks: Iterable[anydoc.Block]) -> list[Item]:
        sequence = _Sequence(self)
        sequence.add_blocks(blocks)
        return sequence.finish()

    def story(self, story: Story) -> list[Item]:
        return self.read(self._stories.pop(story, ()))

    def next_mark(self, kind: StoryKind) -> str:
        self._notes[kind] += 1
        return numeral(self._notes[kind], "lowerRoman" if kind is StoryKind.ENDNOTE else "decimal")

    def picture(self, asset_id: int) -> Picture:
        asset = self._assets[asset_id]
        return Picture(partial(read_picture, asset.origin_part, lambda: asset.data, self._options))


class _NestedTable:
    def __init__(self) -> None:
        self.cell: list[Item] = []
        self.row: list[list[Item]] = []
        self.rows: list[tuple[list[list[Item]], Sequence[int]]] = []

    def items(self) -> list[Item]:
        edges = sorted({edge for _, own in self.rows for edge in own})
        cells: list[FlowCell] = []
        for index, (row, own) in enumerate([*self.rows, (self.row, ())]):
            column = 0
            for place, items in enumerate(row):
                end = bisect_left(edges, own[place]) + 1 if place < len(own) else 0
                cells.append(FlowCell(index, column, items, 1, max(1, end - column)))
                column += cells[-1].column_span
        return [*table_items(cells), *self.cell]


class _Sequence:
    """The paragraphs of the body, of a story or of a cell."""

    def __init__(self, text: MarkedText) -> None:
        self._text = text
        self._items: list[Item] = []
        self._nested: list[_NestedTable] = []
        self._author = ""
        self._begin()

    def _begin(self) -> None:
        self._paragraph = Paragraph()
        self._look: Look | None = None
        self._label: str | None = None

    def add_blocks(self, blocks: Iterable[anydoc.Block]) -> None:
        for block in blocks:
            if content := block.content:
                self._add_inlines(content, None)
            elif table := block.table:
                self._items += self._table(table)
            elif listed := block.list:
                for count, item in enumerate(listed.items, listed.start):
                    number = f"{numeral(count, _NUMERALS.get(listed.marker, ''))}."
                    self._label = "" if listed.marker == "bullet" else item.marker_label or number
                    self.add_blocks(item.blocks)
            elif block.kind == "code_block":
                self._add_text(block.text or "", frozenset(), None)
            else:
                self.add_blocks(block.blocks or ())

    def finish(self) -> list[Item]:
        self._end(End())
        return self._items

    def _table(self, table: anydoc.Table) -> list[Item]:
        return table_items(
            [
                FlowCell(row, column, self._text.read(cell.blocks), cell.row_span, cell.col_span)
                for row, slots in enumerate(table.grid)
                for column, slot in enumerate(slots)
                if (cell := slot.cell)
            ]
        )

    def _add_inlines(self, inlines: Iterable[anydoc.Inline], link: str | None) -> None:
        for inline in inlines:
            if style := inline.style:
                flags: dict[Style, bool]
                flags = {"bold": style.bold, "italic": style.italic, "struck": style.strike}
                styles = frozenset(name for name, is_on in flags.items() if is_on)
                self._add_text(inline.text or "", styles, link)
            elif target := inline.target:
                own = None if target.kind == "anchor" else target.value
                self._add_inlines(inline.content or (), own)
            elif inline.kind == "math":
                look = (self._look or Look())._replace(styles=FORMULA)
                self._paragraph.add(inline.text or "", look)
            elif inline.kind == "line_break":
                self._paragraph.add("\n", self._look or Look())
            elif (source := inline.source) and source.asset_id is not None:
                self._paragraph.anchor([self._text.picture(source.asset_id)], self._look or Look())

    def _add_text(self, text: str, styles: frozenset[Style], link: str | None) -> None:
        for mark in self._text.marks.split(text):
            look = self._look or Look()
            if isinstance(mark, Look):
                self._look = mark
            elif isinstance(mark, End):
                self._end(mark)
            elif isinstance(mark, Story):
                self._add_story(mark, look)
            elif isinstance(mark, Anchored):
                self._paragraph.anchor([mark.item], look)
            elif isinstance(mark, str) and (self._look or mark.isspace()):
                self._paragraph.add(mark, look._replace(styles=look.styles | styles), link)
            elif isinstance(mark, str):  # anydoc's number for a heading
                self._label = mark.strip()

    def _add_story(self, story: Story, look: Look) -> None:
        items = self._text.story(story)
        if story.kind is StoryKind.BOX:
            self._paragraph.anchor(items, look)
        elif story.kind is StoryKind.HIDDEN_BOX:
            self._paragraph.anchor(as_hidden(items), look)
        elif story.kind is StoryKind.LABEL:
            self._label = "" if _BULLET.fullmatch(label := _shown_text(items)) else label
        elif story.kind is StoryKind.AUTHOR:
            self._author = _shown_text(items).strip("? ")  # LibreOffice writes 김철수 as ???
        elif story.kind is StoryKind.COMMENT:
            self._paragraph.anchor(comment(items, self._author), Look())
            self._author = ""
        else:
            mark = self._text.next_mark(story.kind) if story.is_numbered else ""
            if mark:
                self._paragraph.cite(mark, look)
            note = folded(items, Kind.FOOTNOTE, mark and note_label(mark))
            if story.kind is StoryKind.ENDNOTE:
                self._text.body.endnotes += as_hidden(note) if look.hidden else note
            else:
                self._paragraph.anchor(note, look)

    def _end(self, end: End) -> None:
        role = end.role
        if end.list_depth and self._label is not None:
            role = role.listed(end.list_depth, self._label)
        items = self._text.body.finished(self._paragraph, role)
        self._begin()
        nesting = min(end.nesting, DEEPEST_NESTING)
        while len(self._nested) > nesting:
            table = self._nested.pop().items()
            (self._nested[-1].cell if self._nested else self._items).extend(table)
        self._nested += [_NestedTable() for _ in range(nesting - len(self._nested))]
        if not self._nested:
            self._items += items
            return
        inner = self._nested[-1]
        inner.cell += items
        if end.closes == "cell":
            inner.row.append(inner.cell)
            inner.cell = []
        elif end.closes == "row":
            inner.rows.append((inner.row, end.edges))
            inner.row = []


def _shown_text(items: Iterable[Item]) -> str:
    return " ".join(item.text for item in items if isinstance(item, Block) and not item.hidden)
