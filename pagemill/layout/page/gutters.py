"""Tells a gutter between columns from the gap between two columns of a table."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pagemill.document import Box
from pagemill.layout.geometry import bounds, chains
from pagemill.layout.page.elements import Phrase, group_lines
from pagemill.layout.text import BULLET, LONE_BULLET, ends_sentence, is_caseless, is_number

FULL = 0.75  # of a column's width; a line this long was wrapped
LEADING = 2.3  # ems from line to line, double spacing included
PROSE_SHARE = 0.3  # of a column's lines run on into the next; a table's labels seldom do
LABEL_LINES = 3  # beside numbers, text that wraps less often in a row is their labels
INDEPENDENT = 0.4  # of the lines beside prose ignore its paragraphs; a table's cells never do
STACK = 5  # lines on each side; fewer may miss each other by chance
LIST_ITEMS = 4  # on each side; a table's cell seldom has as many
LOOSE = 0.45  # of a side's lines are level with nothing on the other; a table's rows are level
ROWS = 3  # fewer stacks may be level, or staggered, by chance
LEVEL_TOPS = 0.6  # of a side's stacks begin level with one on the other side, in a table
STAGGERED = 0.5  # of a side's stacks, in columns that have nothing to do with each other
SPACED = 1.25  # times the pitch of the lines, from one stack to the next
OPEN = 1.6  # ems; a wider pitch is that of rows, and not of a paragraph's lines
LEVEL = 0.12  # ems, between two baselines or middles
LEVEL_MEASURED = 0.25
FLUSH = 3.0  # ems from the gutter, within which the lines of the next column begin
DISPLAY = 1.5  # times the size of the text beside it; no cell is so much larger than the next


class _Side(NamedTuple):
    lines: list[Phrase]  # the phrase of each line that is nearest to the gutter
    wraps: list[bool]  # whether each runs on into the next

    @property
    def is_prose(self) -> bool:
        return sum(self.wraps) >= max(2, PROSE_SHARE * len(self.lines)) or sum(self.wraps) > 7


def is_column_text(phrase: Phrase) -> bool:
    """Whether it is a line of running text or of a list."""
    return len(phrase.text) > 2 and (phrase.is_wordy or bool(LONE_BULLET.match(phrase.text)))


def gutter_score(phrases: Sequence[Phrase], x: float) -> int:
    """Counts the lines of running text beside a gutter; 0 if it is none, or a table's."""
    before = [phrase for phrase in phrases if phrase.x0 < x]
    text = filter(is_column_text, phrases)
    if not before or len(before) == len(phrases) or not (next(text, None) and next(text, None)):
        return 0
    left = _side([line.phrases[-1] for line in group_lines(before)])
    right = _side([line.phrases[0] for line in group_lines(p for p in phrases if p.x0 >= x)])
    if min(left.lines[-1].y1, right.lines[-1].y1) < max(left.lines[0].y0, right.lines[0].y0):
        return 0  # one lies above the other
    score = sum(left.wraps) + sum(right.wraps)
    if (left.is_prose and right.is_prose) or _are_twins(left, right) or _flows(left, right):
        return score + 1
    prose, other = (left, right) if left.is_prose else (right, left)
    if prose.is_prose and _is_independent(other, prose):
        return score
    flush = [line for line in right.lines if line.x0 - x < FLUSH * line.size]
    return score + 1 if _are_unrelated(left.lines, flush) else 0


def _side(lines: list[Phrase]) -> _Side:
    widths = sorted(line.x1 - line.x0 for line in lines if line.is_wordy)
    full = FULL * widths[len(widths) * 3 // 4] if widths else 0
    wraps = [
        line.is_wordy
        and line.x1 - line.x0 >= full
        and below.y1 - line.y1 < LEADING * line.size
        and abs(below.x0 - line.x0) < 4 * line.size
        and _goes_on(line, below)
        for line, below in pairwise(lines)
    ]
    return _Side(lines, [*wraps, False])


def _goes_on(line: Phrase, below: Phrase) -> bool:
    if is_caseless(below.text):
        return abs(line.x1 - below.x1) < 3 * line.size or ends_sentence(below.text)
    return below.text[0].islower()


def _are_twins(left: _Side, right: _Side) -> bool:
    """Whether both sides are equally wide stacks of long lines."""
    widths = []
    for side in (left, right):
        long = [line for line in side.lines if line.is_wordy]
        if len(long) < max(2, 0.6 * len(side.lines)):
            return False
        widths.append(max(line.x1 for line in long) - min(line.x0 for line in long))
    sentences = sum(ends_sentence(line.text) for line in left.lines) + sum(left.wraps)
    return min(widths) > FULL * max(widths) and sentences >= PROSE_SHARE * len(left.lines)


def _flows(left: _Side, right: _Side) -> bool:
    """Whether one sentence runs from the foot of a short column to the head of the next."""
    foot, head = left.lines[-1], right.lines[0]
    unbroken = left.is_prose and all(left.wraps[-3:-1]) and not ends_sentence(foot.text)
    return unbroken and foot.is_wordy and head.text[0].islower() and right.wraps[0]


def _is_independent(other: _Side, prose: _Side) -> bool:
    """Whether a side ignores the prose beside it. A table's cells line up with its ends."""
    values = 2 * sum(is_number(line.text) for line in other.lines) > len(other.lines)
    if values and not any(all(prose.wraps[n : n + LABEL_LINES]) for n in range(len(prose.wraps))):
        return False
    ends = [
        line.y1
        for line, wrapped, wraps in zip(
            prose.lines, [False, *prose.wraps], prose.wraps, strict=False
        )
        if not (wrapped and wraps)
    ]
    starts = [other.lines[0], *(line for line in other.lines[1:] if not line.text[0].islower())]
    loose = sum(not any(abs(line.y1 - y) < line.size / 4 for y in ends) for line in starts)
    return loose >= max(2, INDEPENDENT * len(starts))


def _are_unrelated(left: Sequence[Phrase], right: Sequence[Phrase]) -> bool:
    """Whether two stacks of headings, lists and short paragraphs form no rows, as in a brochure."""
    if len(right) < 2 or not all(map(_is_text, (left, right))):
        return False
    left, right = _beside(left, right), _beside(right, left)
    if min(len(left), len(right)) < 2:
        return False
    small, large = sorted((left, right), key=lambda side: median(line.size for line in side))
    if min(line.size for line in large) > DISPLAY * max(line.size for line in small):
        return True
    if min(len(left), len(right)) < STACK:
        return False
    stacks = _stacks(left), _stacks(right)
    pairs = [(a, b) for a in stacks[0] for b in stacks[1] if a.y0 < b.y1 and b.y0 < a.y1]
    slack, fewer = left[0].size / 2, min(map(len, stacks))
    if sum(abs(a.y0 - b.y0) < slack for a, b in pairs) >= max(ROWS, LEVEL_TOPS * fewer):
        return False
    if sum(_are_staggered(a, b, slack) for a, b in pairs) >= max(ROWS, STAGGERED * fewer):
        return True
    if all(sum(bool(BULLET.match(p.text)) for p in side) >= LIST_ITEMS for side in (left, right)):
        return True
    return _is_loose(left, right) and _is_loose(right, left)


def _stacks(lines: Sequence[Phrase]) -> list[Box]:
    """The boxes of the paragraphs, lists or cells that extra space sets apart."""
    pitch = min(median(b.y1 - a.y1 for a, b in pairwise(lines)), OPEN * lines[0].size)
    return [bounds(stack) for stack in chains(lines, lambda a, b: b.y1 - a.y1 < SPACED * pitch)]


def _are_staggered(a: Box, b: Box, slack: float) -> bool:
    """Whether one begins and ends above the other. Of two cells in a row, one spans the other."""
    return min(b.y0 - a.y0, b.y1 - a.y1) > slack or min(a.y0 - b.y0, a.y1 - b.y1) > slack


def _is_text(lines: Sequence[Phrase]) -> bool:
    return 3 * sum(is_number(line.text) for line in lines) < len(lines)


def _beside(lines: Sequence[Phrase], others: Sequence[Phrase]) -> list[Phrase]:
    return [p for p in lines if others[0].y0 - p.size < p.y1 and p.y0 < others[-1].y1 + p.size]


def _is_loose(lines: Sequence[Phrase], others: Sequence[Phrase]) -> bool:
    """Whether lines ignore the others. A cell is level with a line, or centred between two."""
    middles = [other.middle for other in others]
    levels = sorted([*middles, *((a + b) / 2 for a, b in pairwise(middles))])
    slack = LEVEL if lines[0].words[0].confidence is None else LEVEL_MEASURED

    def is_level(line: Phrase) -> bool:
        at = bisect_left(levels, line.middle - slack * line.size)
        return at < len(levels) and levels[at] < line.middle + slack * line.size

    starts = [line for line in lines if not line.text[0].islower()]
    loose = sum(not is_level(line) for line in starts)
    return loose >= max(2, LOOSE * len(starts))
