"""Takes the hidden stretches of text out of a shape."""

from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from pagemill.document import clean_text
from pagemill.formats.pptx.markup import Element, child, content, name_of

Stretch = tuple[Element, int, int]  # of a run's text
Unseen = dict[Element, set[tuple[int, int]]]  # for each run, stretches of its text


class Parted(NamedTuple):
    seen: Element  # the shape without its hidden words
    hidden: list[str]  # those, for each paragraph that has any
    wholly: bool = False


def parted(shape: Element, unseen: Unseen) -> Parted:
    seen, wholly = deepcopy(shape), True
    hidden: list[str] = []
    for paragraph, copy in zip(shape.iter("{*}p"), list(seen.iter("{*}p")), strict=True):
        taken = ""
        for run, twin in zip(paragraph, copy, strict=True):
            name, kept = name_of(run), ""
            for left, gone in _cut(content(child(run, "t")), unseen.get(run, set())):
                # The two ends of a word whose middle is covered do not make a word.
                is_inside = kept[-1:].strip() and left[:1].strip() and left < "\u2e80"
                kept += " " + left if is_inside else left
                kept += " " * any(map(str.isspace, gone))  # it still parts the words around it
                taken += " " * bool(left) + gone
            taken += " " * (name == "br")
            wholly = wholly and not kept.strip() and name not in ("m", "oMath", "oMathPara")
            if run in unseen and (holder := child(twin, "t")) is not None:
                holder.text = kept
        hidden += filter(None, [clean_text(taken)])
    return Parted(seen, hidden, wholly)


def _cut(text: str, unseen: set[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """What is kept, and what is taken after it, in turn."""
    done = 0
    for start, end in sorted(unseen):
        if end > done:
            yield text[done:start], text[max(start, done) : end]
            done = end
    yield text[done:], ""
