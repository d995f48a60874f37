"""Makes list items of the paragraphs that begin with a typed bullet or number."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.formats.flow.heading_cues import is_date, number_of
from pagemill.formats.flow.items import Item

# In the order in which Korean reports nest them.
_BULLETS = ("□■❏❐❑❒▣◆◇◈❖", "○◯◦ㅇᄋ❍●◎◉〇oO", "-–―‐－▶▷►▸➢", "•·∙ㆍ‧․▪▫⬧⬥⧫★✓")
_RANKS = {mark: rank for rank, marks in enumerate(_BULLETS) for mark in marks}
_BULLET = re.compile(
    rf"([{re.escape(''.join(_RANKS))}])(?! ?\1)(?: |(?<![oO])(?=[가-힣(「『‘“\[]))"
    r"|([\ue000-\uf8ff\U000f0000-\U000fffff]) "
)
_REMARK = re.compile(r"[※☞⇒→⇨]|\*+ ?\w")  # these belong to the item before, and keep their mark
_NO_LIST = re.compile(r"-.{1,12}-$|[□■].*\s[□■]")  # `- 아 래 -`, and boxes to tick
_LIST_NUMBERS = ("1.", "가.", "A.", "1)", "가)", "(1)", "(가)", "①")


def with_typed_lists(items: Iterable[Item]) -> Iterator[Item]:
    """A mark that is open already goes back to its depth, and a new one goes deeper."""
    marks: list[str] = []
    for item in items:
        if not isinstance(item, Block) or item.hidden:
            yield item
        elif item.kind is Kind.PARAGRAPH and (found := _mark(item.text, bool(marks))):
            mark, length = found
            marks = [*_above(marks, mark), mark]
            listed = replace(item, kind=Kind.LIST_ITEM, level=len(marks))
            yield listed.with_text(item.styled.since(length)) if length else listed
        else:
            if item.kind in (Kind.HEADING, Kind.PARAGRAPH):
                marks = []
            yield item


def _mark(text: str, is_in_list: bool) -> tuple[str, int] | None:
    """The mark, and how many characters of the text it replaces."""
    if _NO_LIST.match(text) or is_date(text):
        return None
    if found := _BULLET.match(text):
        return found[1] or found[2], found.end()
    if (number := number_of(text)) and number.style in _LIST_NUMBERS and number.end < len(text):
        return number.style, 0
    return ("※", 0) if is_in_list and _REMARK.match(text) else None


def _above(marks: list[str], mark: str) -> list[str]:
    above = marks[: marks.index(mark)] if mark in marks else [each for each in marks if each != "※"]
    if mark not in marks and mark in _RANKS:
        while above and _RANKS.get(above[-1], -1) >= _RANKS[mark]:
            above.pop()
    return above
