"""Parses OTSL, the table language of PaddleOCR-VL and DocTags: a token for each grid position."""

import re
from collections.abc import Callable
from itertools import count, takewhile

from pagemill.document import Cell
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed

TOKEN = re.compile(r"<(fcel|ecel|ched|rhed|srow|lcel|ucel|xcel|nl)>")
_MERGED = ("lcel", "ucel", "xcel")  # with the place to the left, above, and both
_HEADERS = ("ched", "rhed", "srow")


def otsl_cells(otsl: str, inline: Callable[[str], str] = str) -> list[Cell]:
    """Returns a table's cells. A short row ends in empty ones, as both makers read it."""
    grid = _grid(otsl)
    covered: set[tuple[int, int]] = set()

    def merges(row: int, column: int, *tokens: str) -> bool:
        token, text = grid.get((row, column), ("", ""))
        return token in tokens and not text and (row, column) not in covered

    def spans(row: int, column: int) -> tuple[int, int]:
        right = takewhile(lambda at: merges(row, at, "lcel", "xcel"), count(column + 1))
        across = [column, *right]
        end = row + 1
        while merges(end, column, "ucel", "xcel") and all(merges(end, x, *_MERGED) for x in across):
            end += 1
        return end - row, len(across)

    cells = []
    for (row, column), (token, text) in grid.items():
        if (row, column) in covered:
            continue
        if (token == "lcel" and not column) or (token == "ucel" and not row):
            raise malformed("a cell merges with one outside its table", f"<{token}>")
        rows, columns = spans(row, column)
        covered |= {(row + y, column + x) for y in range(rows) for x in range(columns)}
        cells.append(Cell(row, column, inline(text), rows, columns, token in _HEADERS))
    return cells


def _grid(otsl: str) -> dict[tuple[int, int], tuple[str, str]]:
    """Returns the token and the text at each row and column."""
    before, *parts = TOKEN.split(otsl)
    if before.strip():
        raise malformed("text stands before a table's first cell", before)
    if parts and (parts[-2] != "nl" or parts[-1].strip()):
        raise BadReplyError(Fault.TRUNCATED, "a table's last row does not end")
    grid = {}
    row = column = 0
    for token, text in zip(parts[::2], parts[1::2], strict=True):
        if token != "nl":
            grid[row, column] = (token, text.strip())
            column += 1
        elif text.strip():
            raise malformed("text stands between a table's rows", text)
        elif column:
            row, column = row + 1, 0
    return grid
