"""A page's text layer as paragraphs, in the order in which the file stores them."""

import re
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

import pymupdf

from pagemill.document import Block, Box, Kind, PageBox, clean_text

# No images, ligatures spelled out, and U+FFFD for a glyph with no Unicode, so that it shows.
EXTRACTION_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_PRESERVE_WHITESPACE

_BULLET = re.compile(r"[•◦▪■●○‣\uf0a7\uf0b7]\s*")  # the last two: Word's Symbol and Wingdings


class Line(NamedTuple):
    text: str
    box: Box
    size: float
    bold: bool
    visible: bool


def read_lines(page: pymupdf.Page) -> list[list[Line]]:
    """Lines, grouped as MuPDF groups them."""
    size = page.rect.width, page.rect.height
    turn = page.rotation_matrix if page.rotation else None
    groups = []
    for block in page.get_text("dict", flags=EXTRACTION_FLAGS)["blocks"]:
        lines = []
        for line in block["lines"]:
            if spans := [span for span in line["spans"] if span["text"].strip()]:
                corners = pymupdf.Rect(line["bbox"]) * turn if turn else line["bbox"]
                text = "".join(span["text"] for span in line["spans"])
                lines.append(_line(text, Box.on_page(corners, *size), spans))
        groups.append(lines)
    return groups


def _line(text: str, box: Box, spans: list[dict[str, Any]]) -> Line:
    main = max(spans, key=lambda span: len(span["text"]))
    bold = all(span["flags"] & pymupdf.TEXT_FONT_BOLD for span in spans)
    return Line(text, box, round(main["size"] * 2) / 2, bold, main["alpha"] > 0)


def to_blocks(groups: list[list[Line]], page: int) -> tuple[Block, ...]:
    """Bold text becomes a heading with no level, for the whole document to confirm."""
    blocks = (_block(run, page) for lines in groups for run in _split(_join_rows(lines)))
    return tuple(block for block in blocks if block.text)


def _join_rows(lines: list[Line]) -> list[Line]:
    """MuPDF starts a new line at every wide gap: a bullet and its text, the cells of a row."""
    rows: list[list[Line]] = []
    for line in lines:
        middle = (line.box.y0 + line.box.y1) / 2
        if rows and rows[-1][-1].box.y0 < middle < rows[-1][-1].box.y1:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [row[0] if len(row) == 1 else _joined(row) for row in rows]


def _joined(row: list[Line]) -> Line:
    return max(row, key=lambda line: len(line.text))._replace(
        text=" ".join(line.text for line in row),
        box=Box.around(line.box for line in row),
        bold=len(row) == 2 and all(line.bold for line in row),  # a number and a title, not cells
    )


def _split(lines: list[Line]) -> list[list[Line]]:
    """A change of type, or a bullet, starts a new block."""
    runs: list[list[Line]] = []
    for _, same_type in groupby(lines, key=lambda line: (round(line.size / 2), line.bold)):
        for position, line in enumerate(same_type):
            if position == 0 or _BULLET.match(line.text.lstrip()):
                runs.append([])
            runs[-1].append(line)
    return runs


def _block(lines: list[Line], page: int) -> Block:
    text = clean_text(" ".join(line.text for line in lines)).replace("\n", " ")
    boxes = (PageBox(page, Box.around(line.box for line in lines)),)
    size = Counter(line.size for line in lines).most_common(1)[0][0]
    if bullet := _BULLET.match(text):
        return Block(Kind.LIST_ITEM, text[bullet.end() :], boxes, level=1, font_size=size)
    return Block(Kind.HEADING if lines[0].bold else Kind.PARAGRAPH, text, boxes, font_size=size)
