"""Divides each row into the cells that a person sees and those that are hidden."""

from pagemill.formats.sheets.model import Area, Row, Sheet


class RowDivider:
    """Takes the rows of one sheet, from the top, and sets the `gap` of those that it returns."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._last_seen = self._last_hidden = 0  # the hidden rows since count as rows that are seen
        self._merges: list[Area] = []  # that reach down to this row
        self._waiting = Row(0)  # merged cells that begin in hidden rows, and may show below them

    def divide(self, row: Row) -> tuple[Row | None, Row | None]:
        """Returns what is seen of the row, and what is not."""
        columns = self._sheet.hidden_columns
        unseen = Row(row.number, row.concealed, row.marked)
        if self._merges or row.merges:
            self._apply_merges(row, unseen)
        if row.hidden or columns:
            for column in [c for c in row.texts if row.hidden or c in columns]:
                _move(row, column, unseen, column)
        if row.hidden:
            self._last_seen += row.count
        elif row.texts:
            row.gap = max(0, row.number - self._last_seen - 1)
            self._last_seen = row.number
        if unseen.texts:
            unseen.gap = max(0, row.number - self._last_hidden - 1)
            self._last_hidden = row.number
        return row if row.texts else None, unseen if unseen.texts else None

    def end(self, number: int) -> Row:
        """A last row, in which `divide` gives whatever is still waiting."""
        return Row(max([number, *(area.bottom for area in self._merges)]) + 1)

    def _apply_merges(self, row: Row, unseen: Row) -> None:
        self._merges = [area for area in self._merges if area.bottom >= row.number]
        self._merges += row.merges.values()
        for area in self._merges if row.texts else ():
            first = area.left + (area.top == row.number)
            inside = range(first, area.right + 1)
            for column in list(row.texts) if len(inside) > len(row.texts) else inside:
                if column in row.texts and column in inside:  # the merged cell covers it
                    if row.texts[column] == row.texts.get(area.left) and column != area.left:
                        del row.texts[column]
                    else:
                        _move(row, column, unseen, column)
        for column, area in list(self._waiting.merges.items()):
            if area.bottom < row.number:
                del self._waiting.merges[column]
                _move(self._waiting, column, unseen, column)
            elif not row.hidden:
                _move(self._waiting, column, row, column)
        hidden = self._sheet.hidden_columns
        for column, area in list(row.merges.items()):
            if column not in row.texts:
                del row.merges[column]
            elif row.hidden and area.bottom > row.number:
                _move(row, column, self._waiting, column)
            elif column in hidden:
                shown = (c for c in range(column, area.right + 1) if c not in hidden)
                _move(row, column, row, next(shown, column))
        if row.merges:
            row.merges = {c: area._replace(top=row.number) for c, area in row.merges.items()}


def _move(source: Row, column: int, target: Row, to: int) -> None:
    text = source.texts.pop(column)
    target.texts[to] = f"{text} {target.texts[to]}" if to in target.texts else text
    if (styled := source.styled.pop(column, None)) and styled.text == target.texts[to]:
        target.styled[to] = styled
    else:
        target.styled.pop(to, None)
    if area := source.merges.pop(column, None):
        target.merges[to] = area._replace(left=to)
