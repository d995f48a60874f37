"""Reads a table or a passage that is turned by a quarter on its page, in its own orientation."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Box, Kind, StyledText
from pagemill.layout.geometry import Bounded, bounds, grown, holds, shared_width
from pagemill.layout.page.elements import DraftBlock, PageContent, Phrase, Word, styled_text
from pagemill.layout.page.right_to_left import is_right_to_left
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.text import is_number, is_unspaced

# In ems.
THICKEST = 1.8  # a line's box from ascender to descender; a slanted line's is thicker
ROW_GAP = 3.0  # between the rows of one table, or a table and its caption
HEADER_REACH = 2.5  # from a turned header to the upright cells under it
COLUMN_PITCH = 2.5  # from one column of Chinese or Japanese to the next

CELLS = 4  # the fewest that make a table
SHORT = 3  # characters; so short a line may be thicker than it is long

Reader = Callable[[PageContent], list[DraftBlock]]


class Stretch(NamedTuple):
    """Turned blocks in their own reading order, and the draft that holds their place."""

    place: DraftBlock
    drafts: list[DraftBlock]


class _Frame(NamedTuple):
    """The page, turned so that the text runs across. It is padded, so nothing is in a margin."""

    page: PageContent
    upward: bool

    def turned(self, box: Bounded) -> Box:
        width, height = self.page.width, self.page.height
        if self.upward:
            return Box(height - box.y1, width + box.x0, height - box.y0, width + box.x1)
        return Box(box.y0, 2 * width - box.x1, box.y1, 2 * width - box.x0)

    def restored(self, draft: DraftBlock) -> DraftBlock:
        rows = [self._unturned(box) for box in draft.row_boxes]
        return replace(draft, row_boxes=rows, **self._unturned(draft)._asdict())

    def _unturned(self, box: Bounded) -> Box:
        width, height = self.page.width, self.page.height
        if self.upward:
            return Box(box.y0 - width, height - box.x1, box.y1 - width, height - box.x0)
        return Box(2 * width - box.y1, box.x0, 2 * width - box.y0, box.x1)

    def content(self, lines: Sequence[Phrase]) -> PageContent:
        page, near = self.page, grown(bounds(lines), *[ROW_GAP * lines[0].size] * 2)
        return PageContent(
            page.height,
            3 * page.width,
            [_words(line.words[0], self.turned(line)) for line in lines],
            rules=[self.turned(box) for box in page.rules],
            fills=[self.turned(box) for box in page.fills],
            shapes=[self.turned(box) for box in page.shapes if holds(near, box)],
            measured=page.measured,
        )


def find_turned_tables(
    turned: Sequence[Phrase],
    upright: Sequence[Phrase],
    page: PageContent,
    rules: Rules,
    read: Reader,
) -> Iterator[Stretch]:
    """The turned tables, each with its caption and notes."""
    for lines in _groups(turned, upright) if len(turned) >= CELLS else ():
        if _has_columns(lines) and not _shares_grid(bounds(lines), upright, rules):
            stretch = _read(lines, page, read)
            if any(draft.kind is Kind.TABLE for draft in stretch.drafts):
                yield stretch


def read_turned_text(
    turned: Sequence[Phrase], upright: Sequence[Phrase], page: PageContent, read: Reader
) -> list[DraftBlock]:
    """Paragraphs of the turned lines that no table or chart has taken."""
    drafts: list[DraftBlock] = []
    taken: set[Phrase] = set()
    for lines in _groups(turned, upright):
        long = [line for line in lines if line.text.count(" ") > SHORT]
        if len(lines) > 1 and long and not _heads_cells(bounds(lines), upright):
            drafts += _read(lines, page, read).drafts
            taken.update(lines)
    return [*drafts, *_single_lines([line for line in turned if line not in taken])]


def _single_lines(turned: Sequence[Phrase]) -> Iterator[DraftBlock]:
    """A paragraph for each line; columns of Chinese or Japanese are joined."""
    starts = [
        index
        for index, (a, b) in enumerate(pairwise(turned), 1)
        if not (
            is_unspaced(a.text, b.text) and 0 < a.x0 - b.x0 < COLUMN_PITCH * a.size and b.y0 < a.y1
        )
    ]
    for start, end in pairwise([0, *starts, len(turned)]) if turned else ():
        lines = turned[start:end]
        text = StyledText.join([styled_text(line.words) for line in lines])
        yield DraftBlock.at(Kind.PARAGRAPH, bounds(lines), lines, styled=text)


def _groups(turned: Sequence[Phrase], upright: Sequence[Phrase]) -> Iterator[list[Phrase]]:
    """Lines that lie side by side with no upright text among them, in the file's order."""
    sideways = [line for line in turned if _is_sideways(line)]
    if len(sideways) < 2:
        return
    order = {line: index for index, line in enumerate(sideways)}
    for strip in _side_by_side(sideways):
        box = bounds(strip)
        across = [p.middle for p in upright if shared_width(p, box) > 0]
        parts: dict[int, list[Phrase]] = {}
        for line in strip:
            parts.setdefault(sum(y < line.middle for y in across), []).append(line)
        for group in [group for part in parts.values() for group in _side_by_side(part)]:
            box = bounds(group)
            if not any(holds(box, phrase) for phrase in upright):
                yield sorted(group, key=order.__getitem__)


def _is_sideways(line: Phrase) -> bool:
    width, height = line.x1 - line.x0, line.y1 - line.y0
    narrow = width < THICKEST * line.size and (height > width or len(line.text) <= SHORT)
    return narrow and not is_right_to_left(line.text)


def _side_by_side(lines: Sequence[Phrase]) -> list[list[Phrase]]:
    strips: list[list[Phrase]] = []
    reach = float("-inf")
    for line in sorted(lines, key=attrgetter("x0")):
        if line.x0 > reach:
            strips.append([])
        strips[-1].append(line)
        reach = max(reach, line.x1 + ROW_GAP * line.size)
    return strips


def _has_columns(lines: Sequence[Phrase]) -> bool:
    """Whether two baselines hold several cells. An upright table's headers have one each."""
    ordered = sorted(lines, key=attrgetter("centre"))
    shared = [a.centre for a, b in pairwise(ordered) if b.centre - a.centre < a.size / 2]
    return len(shared) > 1 and shared[-1] - shared[0] > lines[0].size / 2


def _shares_grid(box: Box, upright: Sequence[Phrase], rules: Rules) -> bool:
    """Whether the rules between the lines go on between upright cells."""
    dividers = [r for r in rules.vertical_between(box.x0, box.x1) if r.start < box.y1]
    return any(
        box.x0 < p.centre < box.x1 and any(r.end > box.y0 and r.crosses(p.middle) for r in dividers)
        for p in upright
    )


def _heads_cells(box: Box, upright: Sequence[Phrase]) -> bool:
    cells = [
        p for p in upright if not p.is_wordy and holds(grown(box, p.size, HEADER_REACH * p.size), p)
    ]
    return len(cells) > 1


def _read(lines: list[Phrase], page: PageContent, read: Reader) -> Stretch:
    frame = _Frame(page, _runs_upward(lines))
    drafts = [frame.restored(draft) for draft in read(frame.content(lines))]
    return Stretch(DraftBlock.at(Kind.FIGURE, bounds(lines), lines), drafts)


def _runs_upward(lines: Sequence[Phrase]) -> bool:
    """Whether the text is read from the foot of the page, so that its first line is leftmost."""
    if lines[0].words[0].confidence is None:
        # A file gives its cells by rows or by columns: either way, up and to the right.
        votes = 0
        for a, b in pairwise(lines):
            if abs(b.centre - a.centre) < a.size / 2:
                votes += 1 if b.middle < a.middle else -1
            elif min(a.y1, b.y1) > max(a.y0, b.y0):
                votes += 1 if b.centre > a.centre else -1
        return votes >= 0
    # OCR gives no order. Words begin flush, and numbers come after their labels and headers.
    words = [line for line in lines if not is_number(line.text)]
    numbers = [line for line in lines if is_number(line.text)]
    if words and numbers:
        return _mean_progress(numbers) >= _mean_progress(words)
    em = lines[0].size
    feet = Counter(round(line.y1 / em) for line in lines)
    heads = Counter(round(line.y0 / em) for line in lines)
    return len(feet) <= len(heads)


def _mean_progress(lines: Sequence[Phrase]) -> float:
    return sum(line.centre - line.middle for line in lines) / len(lines)


def _words(line: Word, box: Box) -> list[Word]:
    """Splits a line, which has only one box, as if its letters were equally wide."""
    letter, top = box.width / len(line.text), (box.y0 + box.y1 - line.size) / 2
    styled = StyledText.of(line.styled_runs)
    words: list[Word] = []
    for found in re.finditer(r"\S+", line.text):
        x0, x1 = box.x0 + letter * found.start(), box.x0 + letter * found.end()
        if words:  # a space is narrower than a letter, and a wide one would part two numbers
            x0 = min(x0, words[-1].x1 + line.size / 4)
        runs = styled.since(found.start()).respelled(found[0]).runs
        words.append(
            replace(line, text=found[0], x0=x0, y0=top, x1=x1, y1=top + line.size, runs=runs)
        )
    return words
