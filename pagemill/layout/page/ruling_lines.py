"""A page's ruling lines, joined from the pieces in which they are drawn."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, Self

from pagemill.document import Box

SNAP = 2.0  # points; lines this close are one, and ends this close meet
SHORTEST = 5.0  # points; less is a corner, a dot or the end of a double rule

_AT = attrgetter("at")


class Rule(NamedTuple):
    at: float  # a horizontal rule's y, a vertical one's x
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - SNAP <= position <= self.end + SNAP

    def crosses(self, position: float) -> bool:
        """Whether the rule passes through a position, and does not only end there."""
        return self.start < position < self.end


class Rules(NamedTuple):
    horizontal: Sequence[Rule]  # each sorted by `at`
    vertical: Sequence[Rule]
    fills: Sequence[Box] = ()

    @classmethod
    def of(cls, boxes: Iterable[Box], fills: Sequence[Box]) -> Self:
        horizontal, vertical = [], []
        for x0, y0, x1, y1 in boxes:
            if x1 - x0 >= y1 - y0:
                horizontal.append(Rule((y0 + y1) / 2, x0, x1))
            if x1 - x0 <= y1 - y0 or x1 - x0 < SNAP:  # a dot may be part of either
                vertical.append(Rule((x0 + x1) / 2, y0, y1))
        return cls(_joined(horizontal), _joined(vertical), fills)

    def horizontal_between(self, top: float, bottom: float) -> Sequence[Rule]:
        return _between(self.horizontal, top, bottom)

    def vertical_between(self, left: float, right: float) -> Sequence[Rule]:
        return _between(self.vertical, left, right)

    def within(self, box: Box) -> "Rules":
        horizontal = self.horizontal_between(box.y0 - SNAP, box.y1 + SNAP)
        vertical = self.vertical_between(box.x0 - SNAP, box.x1 + SNAP)
        return Rules(
            [rule for rule in horizontal if rule.start < box.x1 and rule.end > box.x0],
            [rule for rule in vertical if rule.start < box.y1 and rule.end > box.y0],
            [fill for fill in self.fills if fill.overlap(box)],
        )

    def boxes(self) -> list[Box]:
        horizontal = [Box(rule.start, rule.at, rule.end, rule.at) for rule in self.horizontal]
        return horizontal + [Box(rule.at, rule.start, rule.at, rule.end) for rule in self.vertical]


def crossed(rule: Rule, positions: Sequence[float]) -> range:
    """The indexes of the sorted positions that a rule crosses."""
    return range(bisect_right(positions, rule.start), bisect_left(positions, rule.end))


def _between(rules: Sequence[Rule], low: float, high: float) -> Sequence[Rule]:
    return rules[bisect_left(rules, low, key=_AT) : bisect_right(rules, high, key=_AT)]


def _joined(segments: list[Rule]) -> list[Rule]:
    tracks: list[list[Rule]] = []
    for segment in sorted(segments):
        if tracks and segment.at - tracks[-1][0].at <= SNAP:
            tracks[-1].append(segment)
        else:
            tracks.append([segment])
    joined = []
    for track in tracks:
        at = track[len(track) // 2].at
        spans = sorted([(segment.start, segment.end) for segment in track])
        start, end = spans[0]
        for next_start, next_end in spans[1:]:
            if next_start > end + SNAP:
                joined.append(Rule(at, start, end))
                start = next_start
            end = max(end, next_end)
        joined.append(Rule(at, start, end))
    return [rule for rule in joined if rule.end - rule.start >= SHORTEST]
