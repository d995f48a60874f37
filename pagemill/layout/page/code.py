"""Listings: lines in a typewriter face, kept with their breaks and indents."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from pagemill.document import Kind
from pagemill.document.cues import Cues
from pagemill.layout.page.lines import Line, bounds
from pagemill.layout.page.pieces import Piece
from pagemill.layout.tables.rows import is_record

SYNTAX_SHARE = 0.4  # of the lines; typed prose and typed tables have fewer
EMPTY_LINE = 1.6  # times the pitch; a step this long has passed over a line

_SYNTAX = re.compile(r"[{};]\s*$|\w\(|[^=]=[^=]|^\s*(?:[#$>]|//|</?\w)|\w_\w|\):?$|\s--?\w")


def find_code(lines: list[Line], *, typed_page: bool) -> Iterator[Line | Piece]:
    for mono, group in groupby(lines, _is_mono):
        run = list(group)
        apart = mono and (len(run) > 1 or _stands_out(run[0], lines))
        if apart and _is_code(run, typed_page=typed_page):
            phrases = [phrase for line in run for phrase in line.phrases]
            text, size = _listing(run), run[0].size
            yield Piece.at(
                Kind.CODE, bounds(run), phrases, text=text, size=size, cues=Cues(lines=len(run))
            )
        else:
            yield from run


def _is_code(run: list[Line], *, typed_page: bool) -> bool:
    """On a page that is all typed, the face alone says nothing."""
    if sum(bool(_SYNTAX.search(line.text)) for line in run) >= SYNTAX_SHARE * len(run):
        return True
    tabular = 2 * sum(map(is_record, run)) > len(run)
    return not (typed_page or tabular)


def _is_mono(line: Line) -> bool:
    return line.phrases[-1].words[-1].mono and all(word.mono for word in line.words)


def _stands_out(line: Line, lines: list[Line]) -> bool:
    """Not so a link that fills the last line of a paragraph."""
    index = lines.index(line)
    return len(lines) > 1 and (index == 0 or line.y0 - lines[index - 1].y1 > line.size / 2)


def _listing(lines: list[Line]) -> str:
    left = min(line.x0 for line in lines)
    advance = median((w.x1 - w.x0) / len(w.text) for line in lines for w in line.words) or 1.0
    pitch = min((b.y1 - a.y1 for a, b in pairwise(lines)), default=0.0)
    texts: list[str] = []
    for above, line in zip([lines[0], *lines], lines, strict=False):
        if line.y1 - above.y1 > EMPTY_LINE * max(pitch, line.size):
            texts.append("")
        text, end = "", left
        for word in line.words:
            text += " " * max(bool(text), round((word.x0 - end) / advance)) + word.text
            end = word.x1
        texts.append(text)
    return "\n".join(texts)
