"""Makes nested lists of the paragraphs that begin with a bullet or a number, typed or automatic."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.formats.flow.heading_cues import is_date, number_of
from pagemill.formats.flow.items import Item
from pagemill.formats.hwp.numbering import DEEPEST

# In the order in which Korean reports nest them.
_BULLETS = ("□■❏❐❑❒▣◆◇◈❖", "○◯◦ㅇᄋ❍●◎◉〇oO", "-–―‐－▶▷►▸➢", "•·∙ㆍ‧․▪▫⬧⬥⧫★✓‣")
_RANKS = {mark: rank for rank, marks in enumerate(_BULLETS) for mark in marks}
_BULLET = re.compile(
    rf"([{re.escape(''.join(_RANKS))}])(?! ?\1)(?: |(?<![oO])(?=[가-힣(「『‘“\[]))"
    r"|([\ue000-\uf8ff\U000f0000-\U000fffff]) "
)
_REMARK = re.compile(r"[※☞⇒→⇨]|\*+ ?\w")  # these belong to the item before, and keep their mark
_NO_LIST = re.compile(r"-.{1,12}-$|[□■].*\s[□■]")  # `- 아 래 -`, and boxes to tick
_LIST_NUMBERS = ("1.", "가.", "A.", "1)", "가)", "(1)", "(가)", "①")


class _Mark(NamedTuple):
    sign: str  # a bullet, or the style of a number
    level: int | None  # only an automatic one has a level
    length: int = 0  # of the text that a list item's own bullet replaces
    rank: int | None = None  # of a number that goes on with an earlier series


def with_lists(items: Iterable[Item]) -> Iterator[Item]:
    """A mark that is open already goes back to its depth, and a new one goes deeper."""
    marks: list[_Mark] = []
    for item in items:
        if not isinstance(item, Block) or item.hidden:
            yield item
        elif (mark := _mark(item)) and (marks or mark.sign != "※"):
            marks = [*_above(marks, mark), mark]
            listed = replace(item, kind=Kind.LIST_ITEM, level=len(marks))
            yield listed.with_text(item.styled.since(mark.length)) if mark.length else listed
        else:
            if item.kind in (Kind.HEADING, Kind.PARAGRAPH):
                marks = []
            yield item


def is_marked(block: Block) -> bool:
    return _mark(block) is not None


def _mark(block: Block) -> _Mark | None:
    text, level = block.text, block.level
    if block.kind not in (Kind.PARAGRAPH, Kind.LIST_ITEM):
        return None
    if block.kind is Kind.PARAGRAPH and level:
        sign = text.partition(" ")[0]
        return _Mark(sign, level, 0 if sign in "☐☑☒※" else len(sign) + 1)
    number = number_of(text)
    if block.kind is Kind.LIST_ITEM:
        return _Mark(number.style if number else "", level)
    if _NO_LIST.match(text) or is_date(text):
        return None
    if found := _BULLET.match(text):
        return _Mark(found[1] or found[2], None, found.end())
    if number and number.style in _LIST_NUMBERS and number.end < len(text):
        return _Mark(number.style, None, 0, number.rank if number.value > 1 else None)
    return _Mark("※", None) if _REMARK.match(text) else None


def _above(marks: list[_Mark], mark: _Mark) -> list[_Mark]:
    for depth, each in enumerate(marks):
        if (each.sign, each.level or 1) == (mark.sign, mark.level or 1):
            return marks[:depth]
    above = marks[: DEEPEST - 1]
    while above and _ends(mark, above[-1]):
        above.pop()
    return above


def _ends(new: _Mark, old: _Mark) -> bool:
    if old.sign == "※":
        return True
    if new.level and old.level and new.level != old.level:
        return new.level < old.level
    if new.sign in _RANKS and old.sign in _RANKS:
        return _RANKS[new.sign] <= _RANKS[old.sign]
    return new.rank is not None and (old.sign in _RANKS or (old.rank or new.rank + 1) > new.rank)
