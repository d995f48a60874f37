"""Gives real tables the traits that their sources lack: sections, groups, gaps, ticks, lists."""

from random import Random

from benchmarks.table_sources import Table, TrueCell
from pagemill.layout.text import is_number


def header_rows(table: Table) -> int:
    """One, and one more under each row that has a cell over several columns."""
    rows = 1
    while rows < 3 and any(c.row == rows - 1 and c.column and c.column_span > 1 for c in table):
        rows += 1
    return max([rows, *(min(c.row_span, 3) for c in table if c.row == 0)])


def varied(table: Table, random: Random) -> Table:
    if any(cell.row_span > 1 for cell in table if cell.row >= header_rows(table)):
        return table
    traits = {_sections: 0.25, _groups: 0.1, _gaps: 0.15, _ticks: 0.06, _paragraphs: 0.3}
    for trait, chance in traits.items():
        if random.random() < chance:
            table = trait(table, random)
    return table


def _names(table: Table) -> list[str]:
    names = [" ".join(c.text.split()[:5]) for c in table if c.text and not is_number(c.text)]
    return [name[0].upper() + name[1:] for name in names] or ["Total"]


def _sections(table: Table, random: Random) -> Table:
    """Adds rows that hold only the name of the rows under them."""
    names, colon = _names(table), random.choice(["", "", ":"])
    for row in reversed(range(header_rows(table), max(c.row for c in table), random.randint(2, 5))):
        table = [cell._replace(row=cell.row + (cell.row >= row)) for cell in table]
        table.append(TrueCell(row, 0, 1, 1, random.choice(names) + colon))
    return table


def _groups(table: Table, random: Random) -> Table:
    """Adds a first column whose cells each name several rows."""
    names, head, end = _names(table), header_rows(table), max(c.row for c in table) + 1
    size = random.randint(2, 4)
    labels = [
        TrueCell(row, 0, min(size, end - row), 1, random.choice(names)[:14])
        for row in range(head, end, size)
    ]
    return [*labels, *(cell._replace(column=cell.column + 1) for cell in table)]


def _gaps(table: Table, random: Random) -> Table:
    head = header_rows(table)
    return [c for c in table if c.row < head or c.column < 2 or random.random() < 0.6]


def _ticks(table: Table, random: Random) -> Table:
    head, marks = header_rows(table), random.choice([("Yes", "No"), ("S", "O", ""), ("X", "")])
    return [
        c._replace(text=random.choice(marks)) if c.row >= head and c.column else c for c in table
    ]


def _paragraphs(table: Table, random: Random) -> Table:
    """Adds lines, paragraphs or bulleted items to some cells of text."""
    head, joint = header_rows(table), random.choice(["\n", "\n\n", "\n• ", "\n\n• "])
    texts = [c for c in table if c.row >= head and c.column and len(c.text.split()) > 3]
    return [
        cell._replace(
            text=joint.lstrip() + joint.join(c.text for c in (cell, *random.choices(texts, k=more)))
        )
        if cell in texts and (more := random.choice([0, 0, 1, 2]))
        else cell
        for cell in table
    ]
