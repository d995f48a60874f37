"""Builds phrases from words: mends split and overprinted words, and cuts at wide gaps."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from msgspec.structs import replace

from pagemill.document import Box
from pagemill.layout.page.elements import (
    Line,
    Phrase,
    Word,
    group_lines,
)
from pagemill.layout.page.word_pieces import (
    NO_SPACE,
    STRETCHED_SPACE,
    as_script_of,
    join_spaced_letters,
    join_touching,
    merged,
)
from pagemill.layout.text import LONE_BULLET, is_number, is_period, is_unspaced

# All in ems.
MONO_SPACE = 1.0  # a typewriter's space is 0.6
NUMBER_GAP = 0.45  # between numbers it is a column; the space in `10 000` is narrower
BULLET_REACH = 4.0
SIGN_REACH = 25.0  # a currency sign stands at the far left of its column
SUFFIX_REACH = 3.0
ROW_GAP = 1.5  # of white space under a header

_DOTS = frozenset(".·…․")
_LEADER = re.compile(r"(?:[.·․]{4,}|…{2,}[.…]*)")
_TYPED_RULE = re.compile(r"[-_=─━—]{5,}")
_SIGN = re.compile(r"(?:US|[ACR])?[$€£¥₩]\(?|\(")
_SUFFIX = re.compile(r"\)%?|%\)?")
_THOUSANDS = re.compile(r"\d{3}\b")

# In ems.
SPACE = 0.7  # the widest gap inside a phrase: two spaces after a full stop
OVERPRINT = 0.25  # the shift between the copies of a word that is printed again for bold

DROP_CAP = 1.9  # times the size of the text beside it


def find_phrases(runs: Sequence[Sequence[Word]]) -> tuple[list[Phrase], list[Box]]:
    """The phrases, and the rules that were typed as dashes."""
    phrases: list[Phrase] = []
    typed_rules: list[Box] = []
    lines = group_lines(_attach_drop_caps([Phrase.of(list(run)) for run in runs if run]))
    for line, below in zip_longest(lines, lines[1:]):
        for words in _overprint_layers(line):
            text = " ".join([word.text for word in words])
            if _TYPED_RULE.search(text):
                typed_rules += [_as_rule(w) for w in words if _TYPED_RULE.fullmatch(w.text)]
                words = [word for word in words if not _TYPED_RULE.fullmatch(word.text)]
            words = join_spaced_letters(join_touching(words))
            led = ". . . ." in text or _LEADER.search(text)
            for stretch, leader in _cut_at_leaders(words) if led else [(words, False)]:
                groups = _cut_at_gaps(stretch)
                mended = _mend_justified(groups)
                is_header = len(mended) < len(groups) and _head_columns(groups, below)
                groups = _attach_signs(groups if is_header else mended)
                phrases += [Phrase.of(p, leader=leader and p is groups[-1]) for p in groups]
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
    yield from (word.respelled(text, x0=x0, x1=x1) for text, x0, x1 in parts if text)


def _cut_at_gaps(words: list[Word]) -> list[list[Word]]:
    groups: list[list[Word]] = []
    start = 0
    for index in range(1, len(words)):
        before, word = words[index - 1], words[index]
        gap = (word.x0 - before.x1) / (word.size if word.size > before.size else before.size)
        if (gap > NUMBER_GAP or word.text == "$") and _is_phrase_break(before, word, gap):
            groups.append(words[start:index])
            start = index
    return [*groups, words[start:]] if words else []


def _is_phrase_break(before: Word, word: Word, gap: float) -> bool:
    if before.mono and word.mono:
        if gap > MONO_SPACE:  # typed text is justified with extra spaces
            return gap > STRETCHED_SPACE or not (word.text[0].islower() and len(before.text) > 1)
        if before.text[-1] in ",;" or (before.text.isdigit() and _THOUSANDS.match(word.text)):
            return False
    elif gap > SPACE:
        return True
    ends_value = is_number(before.text) or _SUFFIX.fullmatch(before.text)
    return bool(ends_value) and (word.text == "$" or is_number(word.text))


def _mend_justified(groups: list[list[Word]]) -> list[list[Word]]:
    """Joins a justified line: single words at equal gaps, most of them in lower case."""
    if len(groups) < 3:
        return groups
    gaps = [(after[0].x0 - before[-1].x1) / after[0].size for before, after in pairwise(groups)]
    mended, start = [groups[0]], 0
    lower_case = sum(group[0].text[0].islower() for group in groups)
    while start < len(gaps):
        end = start + 1
        # No longer a run can pass, and a table's row would be searched from each of its cells.
        last = min(len(gaps), end + 2 * lower_case) if gaps[start] < STRETCHED_SPACE else end
        while end < last and len(groups[end]) == 1 and abs(gaps[end] - gaps[start]) < 0.1:
            end += 1
        following = groups[start + 1 : end + 1]
        lower = sum(group[0].text[0].islower() for group in following)
        if end - start > 1 and gaps[start] < STRETCHED_SPACE and 2 * lower >= len(following):
            mended[-1] = mended[-1] + [word for group in following for word in group]
            start = end
        else:
            start += 1
            mended.append(groups[start])
    return mended


def _head_columns(groups: list[list[Word]], below: Line | None) -> bool:
    """Whether the next line is a row of figures with one cell under each group."""
    if not below or below.y0 - groups[0][0].y1 > ROW_GAP * below.size:
        return False
    cells = _attach_signs(_cut_at_gaps(below.words))
    cells = [c for c in cells if groups[0][0].x0 < c[-1].x1 and c[0].x0 < groups[-1][-1].x1]
    if len(cells) != len(groups) or 2 * sum(is_number(c[-1].text) for c in cells) < len(cells):
        return False
    return all(
        a[0].x0 < b[-1].x1 and b[0].x0 < a[-1].x1 for a, b in zip(groups, cells, strict=True)
    )


def _attach_signs(groups: list[list[Word]]) -> list[list[Word]]:
    """Joins `$`, `%`, `)` and bullets to their text, though they have columns of their own."""
    attached = groups[:1]
    for group in groups[1:]:
        last, word = attached[-1], group[0]
        gap = (word.x0 - last[-1].x1) / word.size
        lone = last[0].text if len(last) == 1 else ""
        signed = gap < SIGN_REACH and _SIGN.fullmatch(lone) and is_number(word.text)
        if signed or (
            gap < SUFFIX_REACH
            and _SUFFIX.fullmatch(word.text)
            and is_number(last[-1].text)
            and (len(group) == 1 or gap < 1.2)
            and not is_period(last[-1].text)
        ):
            attached[-1] = [*last[:-1], merged(last[-1], word), *group[1:]]
        elif (
            gap < BULLET_REACH
            and LONE_BULLET.fullmatch(lone)
            and len(word.text + group[-1].text) > 2
        ):
            attached[-1] = last + group
        else:
            attached.append(group)
    return [_tightened(group) if 1 < len(group) < 5 else group for group in attached]


def _tightened(words: list[Word]) -> list[Word]:
    """Turns `$ (12 )` into `$(12)`."""
    tight = words[:1]
    for word in words[1:]:
        before = tight[-1].text
        if (_SIGN.fullmatch(before) and is_number(word.text)) or (
            _SUFFIX.fullmatch(word.text) and is_number(before)
        ):
            tight[-1] = merged(tight[-1], word)
        else:
            tight.append(word)
    return tight


def _attach_drop_caps(runs: list[Phrase]) -> list[Phrase]:
    for cap in [run for run in runs if len(run.text) == 1 and run.text.isupper()]:
        beside = [
            run
            for run in runs
            if run.size * DROP_CAP < cap.size
            and cap.y0 < run.middle < cap.y1
            and -run.size < run.x0 - cap.x1 < run.size
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda run: run.y0)
            for run in beside:
                start = cap.text if run is first else ""
                run.words[0] = run.words[0].respelled(start + run.words[0].text, x0=cap.x0)
            runs = [run for run in runs if run is not cap]
    return runs


def _overprint_layers(line: Line) -> list[list[Word]]:
    """A line's words from left to right. Text printed over other text stays apart from it."""
    layers = [line.phrases[0].words]
    for run in line.phrases[1:]:
        words, main = run.words, layers[0]
        if run.x0 < main[-1].x1 - run.size / 4:
            words = [word for word in words if not any(_reprints(word, seen) for seen in layers)]
            if not words:
                continue
        gap = words[0].x0 - main[-1].x1
        if gap < 0 and (place := _place_in_word(words, main)):
            main[place:place] = words
        elif gap < -run.size:
            layers.append(words)
        elif gap < NO_SPACE * run.size or (
            gap < SPACE * run.size and is_unspaced(main[-1].text, words[0].text)
        ):
            main[-1:] = [merged(main[-1], words[0]), *words[1:]]
        elif gap < SPACE * run.size:
            main += [as_script_of(words[0], main[-1]), *words[1:]]
        else:
            main += words
    return layers


def _place_in_word(words: list[Word], main: list[Word]) -> int | None:
    """Where words go that were drawn later into a gap, as a corrected digit is, and touch it."""
    slack = NO_SPACE * words[0].size
    for index, (before, after) in enumerate(pairwise(main), 1):
        gaps = words[0].x0 - before.x1, after.x0 - words[-1].x1
        if abs(min(gaps)) < slack:
            return index
    return None


def _reprints(word: Word, seen: list[Word]) -> bool:
    reach = OVERPRINT * word.size
    for index, other in enumerate(seen):
        if other.x0 - reach < word.x0 and word.x1 < other.x1 + reach and word.text in other.text:
            runs = tuple(replace(run, styles=run.styles | {"bold"}) for run in other.runs)
            seen[index] = replace(other, bold=True, runs=runs)
            return True
        # Overprinted letter by letter, each run begins with the last letter of the one before.
        if 0 < other.x1 - word.x0 < word.size and other.text[-1] == word.text[0] != word.text:
            seen[index] = other.respelled(other.text + word.text[1:], x1=word.x1, bold=True)
            return True
    return False
