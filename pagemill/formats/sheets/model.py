"""What every spreadsheet format is read into: a sheet, and its rows of displayed text."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from pagemill.document import Block, Kind, Run, StyledText, clean_text
from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.flow.items import Item, paragraph

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_CORNER = re.compile(r"\$?([A-Za-z]{0,3})\$?(\d{0,9})")


class Area(NamedTuple):
    """A rectangle of cells. Rows and columns count from 1, and both ends are inside it."""

    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    @property
    def reference(self) -> str:
        corners = (self.left, self.top), (self.right, self.bottom)
        return ":".join(dict.fromkeys(f"{column_letters(x)}{y}" for x, y in corners))


class Row(Struct, gc=False):
    """Only cells with text are listed. Every mapping is by column."""

    number: int
    texts: dict[int, str] = {}
    marked: set[int] = set()  # bold or filled, as headers are
    styled: dict[int, StyledText] = {}  # struck or linked
    concealed: dict[int, str] = {}  # what its format or colour keeps from being seen
    merges: dict[int, Area] = {}  # those that begin in it
    hidden: bool = False
    count: int = 1  # an empty row may stand for many
    gap: int = 0  # the empty rows that are seen above it

    def text_at(self, column: int) -> StyledText:
        return self.styled.get(column) or StyledText(self.texts[column])

    def put(self, column: int, text: StyledText) -> None:
        if text.text:
            self.texts[column] = text.text
        if text.runs:
            self.styled[column] = text

    def link(self, column: int, target: str) -> None:
        runs = self.text_at(column).all_runs
        self.put(column, StyledText.of(Run(run.text, run.styles, target) for run in runs))

    def only(self, columns: Iterable[int]) -> "Row":
        """Returns a row with these of its cells."""
        texts = {column: self.texts[column] for column in columns}
        merges = {c: area for c, area in self.merges.items() if c in texts} if self.merges else {}
        return Row(self.number, texts, self.marked, self.styled, merges=merges, gap=self.gap)


class Anchored(NamedTuple):
    """A comment, a text box, a chart or a picture, and the cell that it is at."""

    row: int
    column: int
    items: Sequence[Item]


class DefinedTable(NamedTuple):
    area: Area
    header_rows: int


@dataclass
class Sheet:
    """A reader may add to it while `rows` is read, up to the row that it gives."""

    rows: Iterator[Row] = field(default_factory=lambda: iter(()))  # from the top
    bytes_read: int = 0
    hidden_columns: Container[int] = ()
    frozen_rows: int = 0
    filters: list[Area] = field(default_factory=list)  # the first row of each is a header
    tables: list[DefinedTable] = field(default_factory=list)
    anchored: list[Anchored] = field(default_factory=list)
    furniture: list[Block] = field(default_factory=list)
    omitted: Failure | None = None

    @contextmanager
    def isolating_damage(self) -> Iterator[None]:
        """A damaged comment, chart or drawing costs only itself."""
        try:
            yield
        except DocumentError as error:
            self.omitted = self.omitted or error.failure

    def lacks_result(self, row: int, column: int, formula: str) -> str:
        """Notes a formula that was never calculated, and returns what stands for it."""
        if not self.omitted:
            cell = Area(row, column, row, column).reference
            message = (
                f"formulas with no stored result are given as they were typed, the first in {cell};"
                " open the file and save it, so that they are calculated"
            )
            self.omitted = Failure(Code.UNSUPPORTED, message)
        return cell_text(f"={formula or '…'}")


def cell_text(text: str) -> str:
    """As `clean_text`, but quick for the many cells that are clean."""
    if text.isprintable() and "  " not in text and unicodedata.is_normalized("NFC", text):
        return text.strip()
    return clean_text(text)


def styled_text(runs: Iterable[Run]) -> StyledText:
    return next((block.styled for block in paragraph(runs)), StyledText(""))


def comment(row: int, column: int, author: str, text: str) -> Anchored:
    """It follows its whole table, so it names its cell."""
    author, text = clean_text(author), clean_text(text)
    if author:  # Excel begins a note with its author's name
        text = text.removeprefix(f"{author}:").strip()
    said = f"{author}: {text}" if author else text
    cell = Area(row, column, row, column).reference
    return Anchored(row, column, [Block(Kind.COMMENT, f"{said} ({cell})")] if text else [])


@lru_cache(LAST_COLUMN)
def column_letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return (column_letters(rest) if rest > 0 else "") + chr(ord("A") + last)


@lru_cache(LAST_COLUMN)
def column_number(letters: str) -> int:
    return column_number(letters[:-1]) * 26 + ord(letters[-1].upper()) - 64 if letters else 0


def areas_of(references: str) -> Iterator[Area]:
    """Reads `B3`, `A1:C9` and `A:C`, with spaces between them, and skips anything else."""
    for reference in references.split():
        corners = reference.split(":")
        first, last = _CORNER.fullmatch(corners[0]), _CORNER.fullmatch(corners[-1])
        if first and last:
            top, bottom = sorted([int(first[2] or 1), int(last[2] or LAST_ROW)])
            ends = column_number(first[1]) or 1, column_number(last[1]) or LAST_COLUMN
            yield Area(top, min(ends), bottom, max(ends))
