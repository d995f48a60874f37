"""Builds blocks from what every model's reply is made of: boxes, text, LaTeX and cells.

Parsers hand text around as plain strings, with each inline formula between two marks.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pagemill.document import WHOLE_PAGE, Block, Box, Cell, Kind, PageBox, Span, clean_text
from pagemill.document import table_block as plain_table
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed
from pagemill.layout.text import BULLET

WHOLE_IMAGE = PageBox(1, WHOLE_PAGE)
# Parsers put a formula between these. They are noncharacters, which Unicode keeps for such use.
FORMULA_OPENS, FORMULA_CLOSES = "\ufdd0", "\ufdd1"
NO_MARKS = str.maketrans("", "", FORMULA_OPENS + FORMULA_CLOSES)

_MARKED = re.compile(f"{FORMULA_OPENS}([^{FORMULA_OPENS}{FORMULA_CLOSES}]*){FORMULA_CLOSES}")
_COORDINATE = re.compile(r"-?[0-9]{1,9}(\.[0-9]{1,9})?")
_DELIMITED = re.compile(r"\$\$(.*)\$\$|\\\[(.*)\\\]|\\\((.*)\\\)|\$(.*)\$", re.S)


def place_of(corners: Sequence[str], scale: int) -> PageBox:
    """Parses a box from x0, y0, x1 and y1, each from 0 to `scale`."""
    shown = ", ".join(corners)
    if len(corners) != 4 or not all(_COORDINATE.fullmatch(part.strip()) for part in corners):
        raise malformed("a box is not four numbers", shown)
    x0, y0, x1, y1 = map(float, corners)
    # 999 and 1000 both serve as the far edge, in the same model.
    if not (0 <= x0 <= x1 <= scale + 1 and 0 <= y0 <= y1 <= scale + 1):
        raise BadReplyError(Fault.BOX, f"[{' '.join(shown.split())}] is no box within 0 to {scale}")
    return PageBox(1, Box.on_page((x0, y0, x1, y1), scale, scale))


def marked(latex: str) -> str:
    latex = " ".join(clean_text(latex.translate(NO_MARKS)).split())
    return f"{FORMULA_OPENS}{latex}{FORMULA_CLOSES}" if latex else ""


def text_blocks(kind: Kind, text: str, place: PageBox, level: int | None = None) -> list[Block]:
    """Returns one block, or none if there is no text."""
    if kind is Kind.LIST_ITEM and (bullet := BULLET.match(text.lstrip())):
        text = text.lstrip()[bullet.end() :]
    if kind is Kind.FORMULA:
        text = clean_text(_undelimited(text.translate(NO_MARKS).strip()))
        spans: list[Span] = []
    elif kind is Kind.CODE:
        text, spans = _listing(text.translate(NO_MARKS)), []
    else:
        text, spans = _unmarked(text.replace("\n", " ") if kind is Kind.HEADING else text)
    level = (level or 1) if kind in (Kind.HEADING, Kind.LIST_ITEM) else None
    return [Block(kind, text, (place,), level, spans=tuple(spans))] if text else []


def table_blocks(cells: Iterable[Cell], place: PageBox) -> list[Block]:
    """Returns one table, or none if no cell has text."""
    plain: list[Cell] = []
    spans: list[Span] = []
    for index, cell in enumerate(cells):
        text, found = _unmarked(cell.text)
        plain.append(replace(cell, text=text))
        spans += [replace(span, cell=index) for span in found]
    table = replace(plain_table(plain, place), spans=tuple(spans))
    return [table] if table.text else []


def _unmarked(text: str) -> tuple[str, list[Span]]:
    plain, spans = "", []
    for index, part in enumerate(_MARKED.split(clean_text(text))):
        part = part.translate(NO_MARKS)
        if index % 2 and part:
            spans.append(Span("formula", len(plain), len(plain) + len(part)))
        plain += part
    return plain, spans


def _undelimited(latex: str) -> str:
    match = _DELIMITED.fullmatch(latex)
    return match[match.lastindex or 0] if match else latex


def _listing(text: str) -> str:
    lines = text.expandtabs(4).splitlines()
    kept = [" " * (len(line) - len(line.lstrip())) + clean_text(line) for line in lines]
    return textwrap.dedent("\n".join(kept)).strip("\n")
