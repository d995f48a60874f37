"""Gives a sheet's items in reading order while its rows are read."""

from collections.abc import Iterator

from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.document import Block, CellRange, Kind
from pagemill.errors import Code, DocumentError
from pagemill.formats.flow.items import Item, Picture, as_hidden
from pagemill.formats.sheets.headers import SAMPLE_ROWS
from pagemill.formats.sheets.layout import TableFinder
from pagemill.formats.sheets.model import Anchored, Area, Row, Sheet
from pagemill.formats.sheets.visibility import RowDivider
from pagemill.formats.text_budget import DOCUMENT_BYTES, too_many_characters

WINDOW_CELLS = 50_000  # are laid out together; a row counts as two more
REPORT_ROWS = 200  # between the moments at which a part may end

Located = tuple[Item, CellRange]


class OverLimitError(DocumentError):
    """Refuses the whole workbook, and not only one sheet."""


def require_within(limits: Limits, cells: int, characters: int, stored: int) -> None:
    if cells > limits.cells:
        message = f"a sheet holds more than {limits.cells:,} cells (limits.cells)"
        raise OverLimitError(Code.TOO_LARGE, message)
    if characters > limits.characters:
        raise OverLimitError(Code.TOO_LARGE, too_many_characters(limits.characters).message)
    if characters > limits.expansion * max(stored, DOCUMENT_BYTES):
        message = (
            f"a sheet's text is over {limits.expansion:,} times the bytes that store it: it "
            "repeats the same cells very many times (limits.expansion)"
        )
        raise OverLimitError(Code.TOO_LARGE, message)


class SheetStream:
    def __init__(self, sheet: Sheet, place: CellRange, limits: Limits, stored: int) -> None:
        """`stored` is the unpacked size of the file."""
        self._sheet, self._place, self._limits, self._stored = sheet, place, limits, stored
        self._divider = RowDivider(sheet)
        self._seen, self._unseen = TableFinder(sheet, place), TableFinder(sheet, place)
        self._rows: list[Row] = []
        self._hidden_rows: list[Row] = []
        self._hidden_numbers: set[int] = set()
        self._cells = self._characters = 0

    def __iter__(self) -> Iterator[Located | None]:
        """Yields `None` now and then, where no item is ready."""
        filled = number = 0
        try:
            for count, row in enumerate(self._sheet.rows):
                number = row.number
                filled += self._add(row)
                if filled > WINDOW_CELLS:
                    yield from self._window(self._held_back())
                    filled = 0
                elif not count % REPORT_ROWS:
                    yield None
        except OverLimitError:
            raise
        except DocumentError:  # the rows above the damage are kept
            yield from self._window(0)
            raise
        self._add(self._divider.end(number))
        yield from self._window(0, is_last=True)
        yield from ((block, self._place) for block in self._sheet.furniture)

    def _add(self, row: Row) -> int:
        if row.hidden and self._sheet.anchored:
            self._hidden_numbers.add(row.number)
        seen, unseen = self._divider.divide(row)
        cells = 0
        for own, rows in ((seen, self._rows), (unseen, self._hidden_rows)):
            if own:
                rows.append(own)
                cells += len(own.texts)
                self._characters += sum(map(len, own.texts.values()))
        self._cells += cells
        require_within(self._limits, self._cells, self._characters, self._stored)
        return cells and cells + 2

    def _held_back(self) -> int:
        """Counts the last rows, if a table may begin with them: they do not show its header."""
        last = self._rows[-SAMPLE_ROWS:] if len(self._rows) > 2 * SAMPLE_ROWS else []
        return next((len(last) - index for index, row in enumerate(last) if row.gap), 0)

    def _window(self, held: int, *, is_last: bool = False) -> Iterator[Located]:
        cut = len(self._rows) - held
        rows, self._rows = self._rows[:cut], self._rows[cut:]
        hidden, self._hidden_rows = self._hidden_rows, []
        end = max((each[-1].number for each in (rows, hidden) if each), default=0)
        anchored = self._sheet.anchored
        due = sorted((a for a in anchored if is_last or a.row <= end), key=lambda a: a[:2])[::-1]
        anchored[:] = [] if is_last else [each for each in anchored if each.row > end]
        bottom = -1
        for area, blocks in self._seen.place(rows):
            # The notes right under a table stay with it.
            while due and due[-1].row < area.top and area.top != bottom + 1:
                yield from self._anchored(due.pop())
            yield from ((block, self._place) for block in blocks)
            bottom = max(bottom, area.bottom)
        for each in reversed(due):
            yield from self._anchored(each)
        blocks, hidden = self._seen.place_hidden_rows(hidden)
        if hidden:
            blocks += [block for each in self._unseen.place(hidden) for block in each.blocks]
        yield from ((replace(block, hidden=True), self._place) for block in blocks)
        self._hidden_numbers.clear()

    def _anchored(self, anchored: Anchored) -> Iterator[Located]:
        row, column, items = anchored
        place = replace(self._place, cells=Area(row, column, row, column).reference if row else "")
        is_unseen = row in self._hidden_numbers or column in self._sheet.hidden_columns
        if is_unseen and all(isinstance(i, Block) and i.kind is Kind.COMMENT for i in items):
            items = as_hidden(items)
        for item in items:
            yield item if isinstance(item, Picture) else replace(item, boxes=()), place
