"""Phrases and lines, the units that every later pass works on. An em is the size of the type."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Protocol, Self

from msgspec import Struct

from pagemill.document import Box
from pagemill.layout.page.sheet import Word
from pagemill.layout.text import is_spaceless

SAME_LINE = 0.42  # ems between two middles; a superscript is nearer, the next line further
PROSE_WIDTH = 9.0  # ems; a narrow newspaper column
PROSE_WORDS = 4


class Placed(Protocol):
    @property
    def x0(self) -> float: ...
    @property
    def y0(self) -> float: ...
    @property
    def x1(self) -> float: ...
    @property
    def y1(self) -> float: ...


class Phrase(Struct, eq=False):
    """Words with no more than a space between them: a line of a column, or of a cell."""

    words: list[Word]
    text: str
    x0: float
    y0: float
    x1: float
    y1: float
    size: float
    leader: bool = False  # a row of dots leads on from it

    @classmethod
    def of(cls, words: list[Word], *, leader: bool = False) -> Self:
        first, last = words[0], words[-1]
        main = words[len(words) // 2]
        if len(words) < 4 or main.size != first.size:
            main = max(words, key=lambda word: (word.x1 - word.x0, word.size))
        text = " ".join([word.text for word in words])
        return cls(words, text, first.x0, main.y0, last.x1, main.y1, main.size, leader)

    @property
    def middle(self) -> float:
        return (self.y0 + self.y1) / 2

    @property
    def centre(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def bold(self) -> bool:
        return self.words[0].bold and self.words[len(self.words) // 2].bold

    @property
    def is_wordy(self) -> bool:
        """Long enough to be a line of running text."""
        many = len(self.words) >= PROSE_WORDS or is_spaceless(self.text[len(self.text) // 2 :])
        return many and self.x1 - self.x0 >= PROSE_WIDTH * self.size


class Line(Struct, eq=False):
    """The phrases on one baseline, from left to right."""

    phrases: list[Phrase]
    x0: float
    y0: float
    x1: float
    y1: float
    size: float

    @classmethod
    def of(cls, phrases: list[Phrase]) -> Self:
        main = phrases[0]
        if len(phrases) > 1:
            phrases.sort(key=attrgetter("x0"))
            main = max(phrases, key=lambda phrase: phrase.x1 - phrase.x0)
        return cls(phrases, phrases[0].x0, main.y0, phrases[-1].x1, main.y1, main.size)

    @property
    def text(self) -> str:
        return " ".join([phrase.text for phrase in self.phrases])

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]

    @property
    def middle(self) -> float:
        return (self.y0 + self.y1) / 2


def group_lines(phrases: Iterable[Phrase]) -> list[Line]:
    """From top to bottom."""
    groups: list[list[Phrase]] = []
    middle = size = 0.0
    for phrase in sorted(phrases, key=lambda phrase: phrase.y0 + phrase.y1):
        own = (phrase.y0 + phrase.y1) / 2
        small, large = (size, phrase.size) if size < phrase.size else (phrase.size, size)
        if groups and own - middle <= SAME_LINE * min(large, 1.7 * small):
            groups[-1].append(phrase)
            if phrase.size <= size:
                continue
        else:
            groups.append([phrase])
        middle, size = own, phrase.size
    return [Line.of(group) for group in groups]


def bounds(things: Sequence[Placed]) -> Box:
    return Box(
        min([thing.x0 for thing in things]),
        min([thing.y0 for thing in things]),
        max([thing.x1 for thing in things]),
        max([thing.y1 for thing in things]),
    )


def holds(box: Placed, thing: Placed) -> bool:
    """Whether the thing's centre lies in the box."""
    return (
        box.y0 <= (thing.y0 + thing.y1) / 2 <= box.y1
        and box.x0 <= (thing.x0 + thing.x1) / 2 <= box.x1
    )


def shared_width(a: Placed, b: Placed) -> float:
    """Negative if one lies beside the other."""
    return min(a.x1, b.x1) - max(a.x0, b.x0)


def touch(a: Placed, b: Placed, slack: float) -> bool:
    return (
        a.y0 - slack <= b.y1
        and b.y0 - slack <= a.y1
        and a.x0 - slack <= b.x1
        and b.x0 - slack <= a.x1
    )


def clusters(boxes: Iterable[Box], slack: float) -> list[list[Box]]:
    """Groups of boxes whose outlines touch."""
    done: list[list[Box]] = []
    active: list[tuple[Box, list[Box]]] = []
    for box in sorted(boxes, key=attrgetter("y0")):
        outline, members, apart = box, [box], []
        for other, others in active:
            if touch(box, other, slack):
                outline = bounds((outline, other))
                others += members
                members = others
            elif other.y1 + slack < box.y0:
                done.append(others)
            else:
                apart.append((other, others))
        active = [*apart, (outline, members)]
    return done + [members for _, members in active]
