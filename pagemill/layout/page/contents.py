"""A table of contents: each title stays with its page number."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagemill.document import Kind
from pagemill.document.cues import Cues
from pagemill.layout.page.lines import Line, bounds
from pagemill.layout.page.pieces import Piece
from pagemill.layout.text import ENUMERATOR, SECTION_NUMBER, is_number, join_lines

ENTRIES = 4  # fewer, and rising numbers are chance
RISING = 0.85  # of the steps; a contents page may start again for its list of tables
LINES_BETWEEN = 3  # a part's name, or a long title

_PAGE = re.compile(r"(?:[A-Z]{1,2}[-–])?(\d{1,4})|[ivxlc]{1,6}")
_TITLE = re.compile(r"(?i:contents|index|\bpage\b|목\s*차|차\s*례|目\s*[次录錄])")


def find_contents(lines: list[Line]) -> Iterator[Line | Piece]:
    """The lines, with the entries of any table of contents as list items."""
    done = 0
    for run in _runs(lines):
        if _is_contents([lines[index] for index in run], lines[max(0, run[0] - 4) : run[0]]):
            yield from lines[done : run[0]]
            yield from _entries(lines[run[0] : run[-1] + 1])
            done = run[-1] + 1
    yield from lines[done:]


def _is_entry(line: Line) -> bool:
    *title, page = line.phrases
    if not title or len(title) > 2 or not _PAGE.fullmatch(page.text) or is_number(title[-1].text):
        return False
    label = title[0].text
    numbered = SECTION_NUMBER.match(label.split()[-1]) or ENUMERATOR.match(label.split()[-1])
    return len(title) == 1 or bool(numbered) or (len(label) < 12 and label.endswith("."))


def _runs(lines: list[Line]) -> Iterator[list[int]]:
    run: list[int] = []
    for index, line in enumerate(lines):
        if len(line.phrases) > 1 and _is_entry(line):
            if run and index - run[-1] > LINES_BETWEEN + 1:
                yield run
                run = []
            run.append(index)
        elif run and len(line.phrases) > 2:
            yield run
            run = []
    if run:
        yield run


def _is_contents(entries: Sequence[Line], above: Sequence[Line]) -> bool:
    """Not so a table whose values happen to rise: that has a header of its own."""
    matches = [_PAGE.fullmatch(line.phrases[-1].text) for line in entries]
    pages = [int(match[1] or 0) for match in matches if match]
    titled = any(_TITLE.search(line.text) for line in above)
    led = any(phrase.leader for line in entries for phrase in line.phrases)
    if len(pages) < (2 if titled and led else ENTRIES):
        return False
    headed = bool(above) and len(above[-1].phrases) > 1 and not _TITLE.search(above[-1].text)
    rising = sum(a <= b for a, b in pairwise(pages)) >= RISING * (len(pages) - 1)
    return rising and not headed and (titled or led or pages[0] < 20 or len(pages) > 2 * ENTRIES)


def _entries(lines: list[Line]) -> Iterator[Line | Piece]:
    indents = sorted({round(line.x0 / line.size) for line in lines if _is_entry(line)})
    held: list[Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        held.append(line)
        if _is_entry(line):
            level = 1 + sum(indent < round(held[0].x0 / line.size) for indent in indents)
            phrases = [phrase for own in held for phrase in own.phrases]
            text = join_lines(own.text for own in held)
            yield Piece.at(
                Kind.LIST_ITEM,
                bounds(held),
                phrases,
                text=text,
                size=line.size,
                level=level,
                cues=Cues(entry=True),
            )
        elif following and _wraps(line, following):
            continue
        else:
            yield from held
        held = []


def _wraps(line: Line, following: Line) -> bool:
    long = line.phrases[-1].is_wordy and line.phrases[-1].bold == following.phrases[0].bold
    fresh = SECTION_NUMBER.match(following.text) or len(following.phrases) > 2
    return long and not fresh and following.y0 - line.y1 < 0.6 * line.size
