"""Makes nested lists of the paragraphs that begin with a bullet or a number, typed or automatic."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.formats.flow.heading_cues import is_date, number_of
from pagemill.formats.flow.headings import infer_headings
from pagemill.formats.flow.items import Item
from pagemill.formats.flow.notes import with_notes_after_lists

DEEPEST = 10  # levels

# In the order in which Korean reports nest them.
_BULLETS = ("□■❏❐❑❒▣◆◇◈❖", "○◯◦ㅇᄋ❍●◎◉〇oO", "-–―‐－▶▷►▸➢", "•·∙ㆍ‧․▪▫⬧⬥⧫★✓‣")
_RANKS = {mark: rank for rank, marks in enumerate(_BULLETS) for mark in marks}
_BULLET = re.compile(
    rf"([{re.escape(''.join(_RANKS))}])(?! ?\1)"
    r"(?:(?<![oO])(?: |(?=[가-힣(「『‘“\[]))| (?=.*[가-힣]))"  # `O` is a word in other languages
    r"|([\ue000-\uf8ff\U000f0000-\U000fffff]) "
)
_REMARK = re.compile(r"[※☞⇒→⇨]|\*+ ?\w")  # these belong to the item before, and keep their mark
_NO_LIST = re.compile(r"-.{1,40}-$|[□■].*\s[□■]")  # `- 아 래 -`, and boxes to tick
_BOXES = ("□", "■", "▣", "☐", "☑", "☒")
_LIST_NUMBERS = ("1.", "가.", "A.", "1)", "가)", "(1)", "(가)", "①")


class _Mark(NamedTuple):
    sign: str  # a bullet, or the style of a number
    level: int | None  # only an automatic one has a level
    length: int = 0  # of the text that a list item's own bullet replaces
    rank: int | None = None  # of a number that goes on with an earlier series


def with_structure(items: Sequence[Item]) -> list[Item]:
    """Infers the headings and the typed lists of a text whose automatic lists have their depth."""
    listed: list[Item] = []
    for is_automatic, group in groupby(infer_headings(items), _is_listed):
        listed += group if is_automatic else with_lists(group)
    return list(with_notes_after_lists(listed))


def _is_listed(item: Item) -> bool:
    return isinstance(item, Block) and item.kind is Kind.LIST_ITEM


def _box(item: Item) -> str:
    return item.text[0] if isinstance(item, Block) and item.text.startswith(_BOXES) else ""


def _with_ticks(items: Iterable[Item]) -> Iterator[tuple[Item, bool]]:
    """Tells the options of a form, whose boxes are no bullets, by some being filled in."""
    for _, group in groupby(items, lambda item: bool(_box(item))):
        own = list(group)
        is_choice = len(set(map(_box, own))) > 1
        yield from ((item, is_choice) for item in own)


def with_lists(items: Iterable[Item]) -> Iterator[Item]:
    """A mark that is open already goes back to its depth, and a new one goes deeper."""
    marks: list[_Mark] = []
    for item, is_option in _with_ticks(items):
        if not isinstance(item, Block) or item.hidden or is_option:
            yield item
        elif item.kind is Kind.PARAGRAPH and item.text == "•":  # an item with no text
            continue
        elif (mark := _mark(item)) and _fits(mark, marks):
            marks = [*_above(marks, mark), mark]
            listed = replace(item, kind=Kind.LIST_ITEM, level=len(marks))
            yield listed.with_text(item.styled.since(mark.length)) if mark.length else listed
        else:
            if item.kind in (Kind.HEADING, Kind.PARAGRAPH):
                marks = []
            yield item


def _fits(mark: _Mark, marks: list[_Mark]) -> bool:
    if mark.sign == "A." and mark.rank is not None:  # with no `A.` before it, `M.` is an initial
        return any(each.sign == "A." for each in marks)
    return bool(marks) or mark.sign != "※"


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
