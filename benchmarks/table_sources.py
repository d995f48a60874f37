"""Reads real tables and paragraphs out of HTML pages, CSV files and ICDAR 2013 labels."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import lxml.etree
import lxml.html

LONGEST_CELL = 320  # characters; more is a page's layout, not a table


class TrueCell(NamedTuple):
    row: int
    column: int
    row_span: int
    column_span: int
    text: str  # a line break starts a bulleted item
    box: tuple[float, ...] = ()  # in points, where it is printed
    page: int = 0


Table = list[TrueCell]


def read_source(folder: Path) -> tuple[list[Table], list[str]]:
    """A folder's distinct tables, and its paragraphs."""
    tables: list[Table] = []
    paragraphs: list[str] = []
    for path in sorted(folder.rglob("*")):
        if path.name.endswith("-str.xml"):
            tables += icdar_tables(path)
        elif path.suffix == ".csv":
            tables += _csv_tables(path)
        elif path.suffix == ".html" and path.is_file() and b"<th" in (html := path.read_bytes()):
            tree = lxml.html.fromstring(html)
            tables += map(_html_table, tree.xpath("//table[.//th][not(.//table)][not(.//pre)]"))
            paragraphs += [" ".join(p.text_content().split()) for p in tree.iter("p")]
    distinct = {tuple(cell.text for cell in table): table for table in tables if _is_data(table)}
    return list(distinct.values()), [text for text in paragraphs if 150 < len(text) < 420]


def icdar_tables(path: Path) -> Iterator[Table]:
    """The labelled tables. Their boxes are measured from the foot of the page."""
    for region in lxml.etree.parse(path).iter("region"):
        cells = []
        for cell in region.iter("cell"):
            row, column = int(cell.get("start-row")), int(cell.get("start-col"))
            spans = int(cell.get("end-row", row)) - row, int(cell.get("end-col", column)) - column
            text = " ".join((cell.findtext("content") or "").split()).replace(" • ", "\n• ")
            corners = cell.find("bounding-box").attrib
            box = tuple(float(corners[k].strip("ß")) for k in ("x1", "y1", "x2", "y2"))
            page = int(region.get("page"))
            cells.append(TrueCell(row, column, spans[0] + 1, spans[1] + 1, text, box, page))
        top, left = min(c.row for c in cells), min(c.column for c in cells)
        yield [c._replace(row=c.row - top, column=c.column - left) for c in cells]


def _csv_tables(path: Path) -> Iterator[Table]:
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    for start in range(0, len(rows), max(12, len(rows) // 4)):
        names = [name.replace("_", " ").capitalize() for name in header]
        yield [
            TrueCell(number, column, 1, 1, text)
            for number, row in enumerate([names, *rows[start : start + 12]])
            for column, text in enumerate(row[:7])
        ]


def _html_table(table: lxml.html.HtmlElement) -> Table:
    cells: Table = []
    taken: set[tuple[int, int]] = set()
    for row, tr in enumerate(table.iter("tr")):
        column = 0
        for td in tr.iterchildren("td", "th"):
            while (row, column) in taken:
                column += 1
            down, across = int(td.get("rowspan") or 1), int(td.get("colspan") or 1)
            taken.update((row + r, column + c) for r in range(down) for c in range(across))
            cells.append(TrueCell(row, column, down, across, " ".join(td.text_content().split())))
    return cells


def _is_data(table: Table) -> bool:
    """Whether it has three rows of two cells, and is not a page's navigation."""
    filled = [cell for cell in table if cell.text]
    rows = {cell.row for cell in filled if cell.column}
    return (
        len(rows) > 2
        and any(cell.column == 0 for cell in filled)
        and max(cell.column for cell in filled) < 13
        and all(len(cell.text) < LONGEST_CELL and cell.text != "Prev" for cell in filled)
    )
