"""From runs of words to phrases: cut at leaders and wide gaps, with signs kept on numbers."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from pagemill.document import Box
from pagemill.layout.page.lines import Phrase, group_lines
from pagemill.layout.page.sheet import Word
from pagemill.layout.page.words import (
    SPACE,
    STRETCHED_SPACE,
    attach_drop_caps,
    glued,
    join_letters,
    join_touching,
    layers_of,
)
from pagemill.layout.text import LONE_BULLET, is_number, is_period

# All in ems.
MONO_SPACE = 1.0  # a typewriter's space is 0.6
NUMBER_GAP = 0.45  # between numbers it is a column; the space in `10 000` is narrower
BULLET_REACH = 4.0
SIGN_REACH = 25.0  # a currency sign stands at the far left of its column
SUFFIX_REACH = 3.0

_DOTS = frozenset(".·…․")
_LEADER = re.compile(r"(?:[.·․]{4,}|…{2,}[.…]*)")
_TYPED_RULE = re.compile(r"[-_=─━—]{5,}")
_SIGN = re.compile(r"(?:US|[ACR])?[$€£¥₩]\(?|\(")
_SUFFIX = re.compile(r"\)%?|%\)?")
_THOUSANDS = re.compile(r"\d{3}\b")


def find_phrases(runs: Sequence[Sequence[Word]]) -> tuple[list[Phrase], list[Box]]:
    """The phrases, and the rules that were typed as dashes."""
    phrases: list[Phrase] = []
    typed_rules: list[Box] = []
    for line in group_lines(attach_drop_caps([Phrase.of(list(run)) for run in runs if run])):
        for words in layers_of(line):
            text = " ".join([word.text for word in words])
            if _TYPED_RULE.search(text):
                typed_rules += [_as_rule(w) for w in words if _TYPED_RULE.fullmatch(w.text)]
                words = [word for word in words if not _TYPED_RULE.fullmatch(word.text)]
            words = join_letters(join_touching(words))
            led = ". . . ." in text or _LEADER.search(text)
            for stretch, leader in _cut_at_leaders(words) if led else [(words, False)]:
                pieces = _attach_signs(_mend_justified(_cut_at_gaps(stretch)))
                phrases += [Phrase.of(p, leader=leader and p is pieces[-1]) for p in pieces]
    return phrases, typed_rules


def _as_rule(word: Word) -> Box:
    y = word.y1 if "_" in word.text else (word.y0 + word.y1) / 2
    return Box(word.x0, y, word.x1, y)


def _cut_at_leaders(words: list[Word]) -> Iterator[tuple[list[Word], bool]]:
    stretch: list[Word] = []
    dots: list[Word] = []
    for word in [part for whole in words for part in _split_leader(whole)]:
        if _DOTS.issuperset(word.text):
            dots.append(word)
            continue
        if _is_leader(dots):
            yield stretch, True
            stretch = []
        else:
            stretch += dots
        stretch.append(word)
        dots = []
    yield (stretch, True) if _is_leader(dots) else (stretch + dots, False)


def _is_leader(dots: list[Word]) -> bool:
    text = "".join(dot.text for dot in dots)
    close = len(dots) == 1 or any(b.x0 - a.x1 < b.size for a, b in pairwise(dots))
    return close and len(text) + text.count("…") >= 4


def _split_leader(word: Word) -> Iterator[Word]:
    match = _LEADER.search(word.text)
    if not match or match[0] == word.text:
        yield word
        return
    before, after = word.text[: match.start()], word.text[match.end() :]
    letter = min(0.55 * word.size, (word.x1 - word.x0) / len(before + after + "."))
    left, right = word.x0 + letter * len(before), word.x1 - letter * len(after)
    parts = ((before, word.x0, left), (match[0], left, right), (after, right, word.x1))
    yield from (replace(word, text=text, x0=x0, x1=x1) for text, x0, x1 in parts if text)


def _cut_at_gaps(words: list[Word]) -> list[list[Word]]:
    pieces: list[list[Word]] = []
    start = 0
    for index in range(1, len(words)):
        before, word = words[index - 1], words[index]
        gap = (word.x0 - before.x1) / (word.size if word.size > before.size else before.size)
        if (gap > NUMBER_GAP or word.text == "$") and _parts(before, word, gap):
            pieces.append(words[start:index])
            start = index
    return [*pieces, words[start:]] if words else []


def _parts(before: Word, word: Word, gap: float) -> bool:
    if before.mono and word.mono:
        if gap > MONO_SPACE:  # typed text is justified with extra spaces
            return gap > STRETCHED_SPACE or not (word.text[0].islower() and len(before.text) > 1)
        if before.text[-1] in ",;" or (before.text.isdigit() and _THOUSANDS.match(word.text)):
            return False
    elif gap > SPACE:
        return True
    ends_value = is_number(before.text) or _SUFFIX.fullmatch(before.text)
    return bool(ends_value) and (word.text == "$" or is_number(word.text))


def _mend_justified(pieces: list[list[Word]]) -> list[list[Word]]:
    """Single words at equal gaps, most of them in lower case, are one stretched line."""
    if len(pieces) < 3:
        return pieces
    gaps = [(after[0].x0 - before[-1].x1) / after[0].size for before, after in pairwise(pieces)]
    mended, start = [pieces[0]], 0
    lower_case = sum(piece[0].text[0].islower() for piece in pieces)
    while start < len(gaps):
        end = start + 1
        # No longer a run can pass, and a table's row would be searched from each of its cells.
        last = min(len(gaps), end + 2 * lower_case) if gaps[start] < STRETCHED_SPACE else end
        while end < last and len(pieces[end]) == 1 and abs(gaps[end] - gaps[start]) < 0.1:
            end += 1
        following = pieces[start + 1 : end + 1]
        lower = sum(piece[0].text[0].islower() for piece in following)
        if end - start > 1 and gaps[start] < STRETCHED_SPACE and 2 * lower >= len(following):
            mended[-1] = mended[-1] + [word for piece in following for word in piece]
            start = end
        else:
            start += 1
            mended.append(pieces[start])
    return mended


def _attach_signs(pieces: list[list[Word]]) -> list[list[Word]]:
    """Statements set `$`, `%` and `)` in columns of their own, and lists their bullets."""
    attached = pieces[:1]
    for piece in pieces[1:]:
        last, word = attached[-1], piece[0]
        gap = (word.x0 - last[-1].x1) / word.size
        lone = last[0].text if len(last) == 1 else ""
        signed = gap < SIGN_REACH and _SIGN.fullmatch(lone) and is_number(word.text)
        if signed or (
            gap < SUFFIX_REACH
            and _SUFFIX.fullmatch(word.text)
            and is_number(last[-1].text)
            and (len(piece) == 1 or gap < 1.2)
            and not is_period(last[-1].text)
        ):
            attached[-1] = [*last[:-1], glued(last[-1], word), *piece[1:]]
        elif (
            gap < BULLET_REACH
            and LONE_BULLET.fullmatch(lone)
            and len(word.text + piece[-1].text) > 2
        ):
            attached[-1] = last + piece
        else:
            attached.append(piece)
    return [_tightened(piece) if 1 < len(piece) < 5 else piece for piece in attached]


def _tightened(words: list[Word]) -> list[Word]:
    """`$ (12 )` as `$(12)`."""
    tight = words[:1]
    for word in words[1:]:
        before = tight[-1].text
        if (_SIGN.fullmatch(before) and is_number(word.text)) or (
            _SUFFIX.fullmatch(word.text) and is_number(before)
        ):
            tight[-1] = glued(tight[-1], word)
        else:
            tight.append(word)
    return tight
