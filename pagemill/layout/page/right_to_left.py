"""Lays out a right-to-left page in a mirror, where its text runs like any other."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from pagemill.document import Box
from pagemill.layout.page.elements import PageContent, Phrase, Word

RIGHT_TO_LEFT = re.compile("[\u05be-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
T = TypeVar("T")


def is_right_to_left(text: str) -> bool:
    return bool(RIGHT_TO_LEFT.search(text))


def is_left_to_right(text: str) -> bool:
    return not is_right_to_left(text) and any(map(str.isalpha, text))


def runs_right_to_left(text: str) -> bool:
    """Whether most letters of the text are of a right-to-left script."""
    found = len(RIGHT_TO_LEFT.findall(text))
    return found > 0 and 2 * found > sum(map(str.isalpha, text))


def mirror_box(box: Box, width: float) -> Box:
    return Box(width - box.x1, box.y0, width - box.x0, box.y1)


def mirror(content: PageContent) -> PageContent:
    def words(run: Sequence[Word]) -> list[Word]:
        return [replace(w, x0=content.width - w.x1, x1=content.width - w.x0) for w in run]

    boxes = {
        name: [mirror_box(box, content.width) for box in getattr(content, name)]
        for name in ("rules", "fills", "shapes", "pictures")
    }
    runs = [words(run) for run in content.runs]
    return replace(content, runs=runs, turned=words(content.turned), **boxes)


def by_position(content: PageContent) -> PageContent:
    return replace(content, runs=[sorted(run, key=lambda word: word.x0) for run in content.runs])


def in_logical_order(phrase: Phrase, *, mirrored: bool) -> Phrase:
    """Reorders the words that run against the page's direction, and keeps their boxes."""

    def rightward(word: Word) -> bool:
        return is_left_to_right(word.text)

    def leftward(word: Word) -> bool:
        return is_right_to_left(word.text)

    against, along = (rightward, leftward) if mirrored else (leftward, rightward)
    if any(map(along, phrase.words)) and runs_right_to_left(phrase.text) == mirrored:
        ordered = reverse_stretches(phrase.words, against, along)
    elif any(map(against, phrase.words)):
        ordered = reverse_stretches(phrase.words[::-1], along, against)
    else:
        ordered = phrase.words
    words = [
        place if word is place else replace(place, text=word.text, runs=word.styled_runs)
        for place, word in zip(phrase.words, ordered, strict=True)
    ]
    return Phrase.of(words, leader=phrase.leader)


def reverse_stretches(
    items: Sequence[T], inside: Callable[[T], bool], outside: Callable[[T], bool]
) -> list[T]:
    """Reverses each stretch that begins and ends `inside` and holds nothing `outside`."""
    result = list(items)
    first = last = None
    for index in range(len(items) + 1):
        if index < len(items) and inside(items[index]):
            first, last = index if first is None else first, index
        elif index == len(items) or outside(items[index]):
            if first is not None and last is not None:
                result[first : last + 1] = result[first : last + 1][::-1]
            first = None
    return result
