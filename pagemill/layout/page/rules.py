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
    at: float  # a level rule's y, an upright one's x
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - SNAP <= position <= self.end + SNAP

    def crosses(self, position: float) -> bool:
        """Not so one that only ends there."""
        return self.start < position < self.end


class Rules(NamedTuple):
    level: Sequence[Rule]  # each sorted by `at`
    upright: Sequence[Rule]
    fills: Sequence[Box] = ()

    @classmethod
    def of(cls, boxes: Iterable[Box], fills: Sequence[Box]) -> Self:
        level, upright = [], []
        for x0, y0, x1, y1 in boxes:
            if x1 - x0 >= y1 - y0:
                level.append(Rule((y0 + y1) / 2, x0, x1))
            if x1 - x0 <= y1 - y0 or x1 - x0 < SNAP:  # a dot may be part of either
                upright.append(Rule((x0 + x1) / 2, y0, y1))
        return cls(_joined(level), _joined(upright), fills)

    def level_between(self, top: float, bottom: float) -> Sequence[Rule]:
        return _between(self.level, top, bottom)

    def upright_between(self, left: float, right: float) -> Sequence[Rule]:
        return _between(self.upright, left, right)

    def within(self, box: Box) -> "Rules":
        level = self.level_between(box.y0 - SNAP, box.y1 + SNAP)
        upright = self.upright_between(box.x0 - SNAP, box.x1 + SNAP)
        return Rules(
            [rule for rule in level if rule.start < box.x1 and rule.end > box.x0],
            [rule for rule in upright if rule.start < box.y1 and rule.end > box.y0],
            [fill for fill in self.fills if fill.overlap(box)],
        )

    def boxes(self) -> list[Box]:
        level = [Box(rule.start, rule.at, rule.end, rule.at) for rule in self.level]
        return level + [Box(rule.at, rule.start, rule.at, rule.end) for rule in self.upright]


def crossed(rule: Rule, positions: Sequence[float]) -> range:
    """Which of these sorted positions it crosses."""
    return range(bisect_right(positions, rule.start), bisect_left(positions, rule.end))


def _between(rules: Sequence[Rule], low: float, high: float) -> Sequence[Rule]:
    return rules[bisect_left(rules, low, key=_AT) : bisect_right(rules, high, key=_AT)]


def _joined(pieces: list[Rule]) -> list[Rule]:
    tracks: list[list[Rule]] = []
    for piece in sorted(pieces):
        if tracks and piece.at - tracks[-1][0].at <= SNAP:
            tracks[-1].append(piece)
        else:
            tracks.append([piece])
    joined = []
    for track in tracks:
        at = track[len(track) // 2].at
        spans = sorted([(piece.start, piece.end) for piece in track])
        start, end = spans[0]
        for next_start, next_end in spans[1:]:
            if next_start > end + SNAP:
                joined.append(Rule(at, start, end))
                start = next_start
            end = max(end, next_end)
        joined.append(Rule(at, start, end))
    return [rule for rule in joined if rule.end - rule.start >= SHORTEST]
