"""Takes out the line numbers that stand in a margin or a gutter, before they join the text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from statistics import median

from msgspec.structs import replace

from pagemill.document import Box, Kind, StyledText
from pagemill.layout.geometry import bounds, chains, shared_width
from pagemill.layout.page.elements import DraftBlock, PageContent, Phrase, Word, group_lines
from pagemill.layout.page.phrases import find_phrases
from pagemill.layout.text import ends_sentence, is_caseless

# In ems.
APART = 0.5  # from the words on either side; a space is narrower
SAME_BASELINE = 0.3
SAME_LINE = 0.55  # a raised number is nearer
HEADER_REACH = 2.5  # above a table's first number, where the name of its column stands
MEASURE = 14.0  # running text is wider, and most cells are narrower
INDENT = 8.0  # a transcript indents its speakers this far

STEPS = (1, 2, 3, 4, 5, 10)  # lines from one number to the next
DIGITS = 5
COLUMN = 0.35  # of the page's width; what begins further in is the next column's
COUNTING = 0.6  # of the numbers follow the one before; a count restarts, and OCR misses some
WRAPPED = 0.25  # of the lines begin in mid-sentence; a list's items never do
ROW_RULES = 3  # with so many rules through them, the numbers are a table's
SMALLER = 0.8  # times the size of the text; a list's numbers are as large as its items
FEWEST = 10  # numbers, beside lines that do not run on
BLANK_LINES = 3  # a form's list may have an item or two left blank
RULER_NUMBERS = 20  # pleading paper has 25 to 32, and a review copy's ruler 50
RULER_HEIGHT = 0.6  # of the page's height
RULE_HEIGHT = 0.9  # of the page's height; pleading paper's rule runs through the margins
RULER_MATCHED = 0.85  # of a ruler's numbers at most have a line; all of a list's do
EVEN = 0.15  # of the pitch, by which a ruler's may vary


def take_line_numbers(content: PageContent) -> tuple[PageContent, list[DraftBlock]]:
    """The page without its line numbers, and a block of furniture for each column of them."""
    found = []
    for column in _columns(list(_lone_numbers(content))):
        if not (step := _step(column)):
            continue
        numbers = _with_misread(column, content) if content.measured else column
        taken = set(map(id, numbers))
        runs = [part for run in content.runs for part in _without(run, taken)]
        rest = replace(content, runs=runs)
        if _numbers_lines(numbers, step, rest):
            text = StyledText(" ".join([word.text for word in numbers]))
            phrases = [Phrase.of([word]) for word in numbers]
            found.append(DraftBlock.at(Kind.PAGE_HEADER, bounds(numbers), phrases, styled=text))
            content = rest
    return content, found


def _lone_numbers(content: PageContent) -> Iterator[Word]:
    # A wide gap ends a run, but OCR may read across a gutter.
    runs = content.runs
    if not content.measured:
        runs = [r for r in runs if r and (r[0].text.isdecimal() or r[-1].text.isdecimal())]
    for run in runs:
        for index in [n for n, word in enumerate(run) if word.text.isdecimal()]:
            word = run[index]
            gap = APART * word.size
            if (
                len(word.text) <= DIGITS
                and (index == 0 or word.x0 - run[index - 1].x1 > gap)
                and (index == len(run) - 1 or run[index + 1].x0 - word.x1 > gap)
            ):
                yield word


def _columns(numbers: list[Word]) -> Iterator[list[Word]]:
    ordered = sorted(numbers, key=lambda word: word.x0 + word.x1)
    for column in chains(ordered, lambda a, b: shared_width(a, b) > 0):
        if len(column) > 1:
            yield sorted(column, key=attrgetter("y0"))


def _step(column: Sequence[Word]) -> int:
    """By how much the numbers count up, or 0 if they do not."""
    values = [int(word.text) for word in column]
    ((step, count),) = Counter([b - a for a, b in pairwise(values)]).most_common(1)
    if step not in STEPS or count < COUNTING * (len(values) - 1):
        return 0
    return step if count > 2 or (step >= 5 and values[-1] % step == 0) else 0


def _with_misread(column: list[Word], content: PageContent) -> list[Word]:
    """Adds what OCR made of the other numbers, such as `l` for 1."""
    box, em = bounds(column), column[0].size
    own = set(map(id, column))
    others = [
        word
        for run in content.runs
        for word in run
        if id(word) not in own
        and len(word.text) < 3
        and box.x0 - em / 2 < word.x0 < word.x1 < box.x1 + em / 2
        and box.y0 - HEADER_REACH * em < word.y0 < box.y1 + HEADER_REACH * em
        and (word.y0 > box.y0 or word.text in "lI|i!]")
    ]
    return sorted(column + others, key=attrgetter("y0"))


def _without(run: Sequence[Word], taken: set[int]) -> list[Sequence[Word]]:
    if taken.isdisjoint(map(id, run)):
        return [run]
    parts = chains(run, lambda a, b: id(a) not in taken and id(b) not in taken)
    return [part for part in parts if id(part[0]) not in taken]


def _numbers_lines(numbers: Sequence[Word], step: int, page: PageContent) -> bool:
    """Whether numbers that count up count the lines beside them, and no items or rows."""
    box = bounds(numbers)
    if _is_in_text_or_table(box, numbers, page):
        return False
    em = numbers[0].size
    near = [run for run in page.runs if run and box.y0 - em / 2 < run[0].y1 < box.y1 + em]
    phrases = find_phrases(near)[0]
    reach = COLUMN * page.width
    left = [p for p in phrases if p.centre < box.x0]
    right = [p for p in phrases if p.centre >= box.x0]
    end, start = max([p.x1 for p in left], default=0), min([p.x0 for p in right], default=0)
    before = [line.phrases[-1] for line in group_lines(p for p in left if p.x1 > end - reach)]
    after = [line.phrases[0] for line in group_lines(p for p in right if p.x0 < start + reach)]
    if step == 1 and _is_ruler(numbers, before, after, page):
        return True
    outermost = not (before and after)
    for lines in (after, before):
        if not _follows_lines(numbers, step, lines):
            continue
        if _is_running_text(lines):
            return True
        if outermost and step > 1 and len(numbers) > 2:
            return True
        # The text may refer to a listing's lines.
        listing = 2 * sum(line.words[0].mono for line in lines) > len(lines)
        if outermost and step == 1 and len(numbers) >= FEWEST and not listing:
            return _are_marginal(numbers, lines) or _count_blank_lines(numbers, lines)
    return False


def _is_in_text_or_table(box: Box, numbers: Sequence[Word], page: PageContent) -> bool:
    """Whether text or rules run through the column, or a header names it."""
    middle, top = (box.x0 + box.x1) / 2, box.y0 - HEADER_REACH * numbers[0].size
    rules = {round(r.y0) for r in page.rules if r.x0 < middle < r.x1 and box.y0 < r.y0 < box.y1}
    if len(rules) >= min(ROW_RULES, len(numbers) - 1):
        return True
    crossing = [
        (word, run)
        for run in page.runs
        for word in run
        if word.x0 < box.x1 and box.x0 < word.x1 and top < word.y1 and word.y0 < box.y1
    ]
    named = any(word.y1 < numbers[0].y1 and len(run) < 3 for word, run in crossing)
    return named or sum(word.y0 > box.y0 for word, _ in crossing) > len(numbers) // 4


def _is_ruler(
    numbers: Sequence[Word], before: Sequence[Phrase], after: Sequence[Phrase], page: PageContent
) -> bool:
    """Whether they run evenly down the page, whatever stands beside them, as on pleading paper."""
    box = bounds(numbers)
    if len(numbers) < RULER_NUMBERS or box.height < RULER_HEIGHT * page.height:
        return False
    pitches = [b.y1 - a.y1 for a, b in pairwise(numbers)]
    pitch = median(pitches)
    if sum(abs(each - pitch) < EVEN * pitch for each in pitches) < (1 - EVEN) * len(pitches):
        return False
    if min(len(before), len(after)) > ROW_RULES:
        return False
    lines = [*before, *after]

    def strays(reach: float) -> bool:
        near = sum(any(abs(p.y1 - w.y1) < reach * p.size for p in lines) for w in numbers)
        return near < RULER_MATCHED * len(numbers)

    ruled = any(
        rule.height > RULE_HEIGHT * page.height and abs(rule.x0 - box.x1) < pitch
        for rule in page.rules
    )
    if ruled or strays(SAME_LINE):
        return True
    # A list of notes has small raised numbers too, but its lines do not run on.
    unlike_list = _is_smaller(numbers, lines) or strays(SAME_BASELINE)
    return unlike_list and (_is_running_text(before) or _is_running_text(after))


def _follows_lines(numbers: Sequence[Word], step: int, lines: Sequence[Phrase]) -> bool:
    """Whether as many lines lie between two numbers as they count. An item may have more."""
    counts = [
        sum(a.y1 + a.size / 2 < line.y1 <= b.y1 + b.size / 2 for line in lines)
        for a, b in pairwise(numbers)
    ]
    # A patent's numbers count the space around a heading too.
    slack = step // 5 if len(numbers) > 2 else 0
    filled = [count for count in counts if count]
    most = step + slack
    if slack and _is_smaller(numbers, lines):
        most = 3 * step  # TeX does not count the lines of formulas and tables
    fitting = sum(step - slack <= count <= most for count in filled)
    return bool(filled) and fitting >= (COUNTING if step > 1 else 1 - EVEN) * len(filled)


def _is_running_text(lines: Sequence[Phrase]) -> bool:
    wide = [line for line in lines if line.is_wordy and line.x1 - line.x0 > MEASURE * line.size]
    if not wide or not any(ends_sentence(word.text) for line in lines for word in line.words):
        return False
    right = sorted(line.x1 for line in wide)[len(wide) * 3 // 4]
    wrapped = [
        below
        for line, below in pairwise(lines)
        if line in wide and _wraps(line, below, right) and not ends_sentence(line.text)
    ]
    return len(wrapped) >= max(2, WRAPPED * len(lines))


def _wraps(line: Phrase, below: Phrase, right: float) -> bool:
    first = below.words[0]
    if abs(below.x0 - line.x0) > INDENT * line.size:
        return False
    if is_caseless(first.text):
        return abs(right - line.x1) < 2 * line.size
    return first.text[0].islower() and right - line.x1 < first.x1 - first.x0 + 3 * line.size


def _is_smaller(numbers: Sequence[Word], lines: Sequence[Phrase]) -> bool:
    return bool(lines) and numbers[0].size <= SMALLER * median(line.size for line in lines)


def _are_marginal(numbers: Sequence[Word], lines: Sequence[Phrase]) -> bool:
    """Whether they are in small type on the baseline, as TeX sets them. Note marks are raised."""
    em = median(line.size for line in lines)
    if not _is_smaller(numbers, lines):
        return False
    baselines = [line.y1 - line.size / 5 for line in lines]
    level = sum(any(abs(w.y1 - w.size / 5 - y) < em / 10 for y in baselines) for w in numbers)
    return level > COUNTING * len(numbers)


def _count_blank_lines(numbers: Sequence[Word], lines: Sequence[Phrase]) -> bool:
    """Whether the blank lines between paragraphs have numbers too, as on a title page."""
    filled = [any(abs(p.y1 - word.y1) < SAME_LINE * p.size for p in lines) for word in numbers]
    return sum(below and not above for above, below in pairwise(filled)) >= BLANK_LINES
