"""Gathers the text around a chart's marks, and orders it so that a value follows its label."""

from collections.abc import Sequence
from operator import attrgetter

from pagemill.document import Box, StyledText
from pagemill.layout.geometry import bounds, chains, grown, holds, shared_width
from pagemill.layout.page.chart_marks import Plot
from pagemill.layout.page.elements import Phrase, group_lines, with_struck_words
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.text import is_caption_or_note, is_number

# In ems.
ROW_LABEL_REACH = 22.0  # from the marks to the end of a label on their left
LEGEND_GAP = 2.2  # from the marks to a legend or an axis, and from there to the next line
OWN_ROW = 0.8  # between the middles of a row and of a line of its label
WRAPPED = 0.5  # of white space between the lines of one label

LARGER = 1.2  # times the size of the values; such type is a title, or the text beside the chart
LEGEND_LINES = 6  # at most, above or below the marks
SERIES = 5  # bars under one label, at most
PROSE_LINES = 4  # long lines with no space between them; a label has fewer


def plot_labels(plot: Plot, phrases: Sequence[Phrase], rules: Rules) -> list[Phrase]:
    """The values, the labels beside them, and the legends and axes above and below."""
    em, box = plot.marks[0].value.size, plot.box
    left, right = _sides(box, rules, em)
    phrases = [p for p in phrases if p.x0 > left and p.x1 < right]
    level = [p for p in phrases if box.y0 - 0.7 * em < p.middle < box.y1 + 0.7 * em]
    prose = _running_text([p for p in phrases if shared_width(p, box) <= 0])
    reach = (ROW_LABEL_REACH if plot.lying else 4) * em
    labels = [
        p
        for p in level
        if holds(box, p)
        or (
            p.size < LARGER * em
            and p not in prose
            and not is_caption_or_note(p.text)
            and (box.x0 - reach < p.x1 and p.x0 < box.x1 + (reach / 3 if p.is_wordy else reach))
        )
    ]
    around = [p for p in phrases if p not in level and shared_width(p, grown(box, 3 * em, 0)) > 0]
    above = group_lines(p for p in around if p.middle < box.y0)[::-1]
    for lines in (above, group_lines(p for p in around if p.middle > box.y1)):
        reached = box
        for line in lines[:LEGEND_LINES]:
            gap = max(reached.y0 - line.y1, line.y0 - reached.y1)
            alone = len(line.phrases) == 1 and (line.phrases[0].is_wordy or line.x0 < box.x0 - em)
            if gap > LEGEND_GAP * em or line.size > LARGER * em or alone:
                break
            if line.y0 > box.y1 and line.x0 < box.x0 - 3 * em:
                break  # an axis begins under the marks
            if is_caption_or_note(line.text) or any(p in prose for p in line.phrases):
                break
            labels += line.phrases
            reached = bounds([reached, line])
    return labels


def _sides(box: Box, rules: Rules, em: float) -> tuple[float, float]:
    """The ends of the rules that set a chart off above and below, if it has such."""
    wide = [rule for rule in rules.horizontal if rule.start < box.x0 and box.x1 < rule.end + em]
    above = [rule for rule in wide if rule.at < box.y0 - em][-1:]
    below = [rule for rule in wide if rule.at > box.y1 + em][:1]
    if above and below and abs(above[0].start - below[0].start) < em:
        return above[0].start - em, above[0].end + 2 * em
    return float("-inf"), float("inf")


def _running_text(phrases: Sequence[Phrase]) -> set[Phrase]:
    found: set[Phrase] = set()
    for flush in chains(sorted(phrases, key=attrgetter("x0")), lambda a, b: b.x0 - a.x0 < 1):
        flush.sort(key=attrgetter("y0"))
        for lines in chains(flush, lambda a, b: b.y0 - a.y1 < 0.7 * a.size):
            if sum(line.is_wordy for line in lines) >= PROSE_LINES:
                found.update(lines)
    return found


def chart_text(labels: Sequence[Phrase], plots: Sequence[Plot]) -> StyledText:
    """A line for each label with its values. Other text keeps its printed lines."""
    entries: list[tuple[float, float, list[Phrase]]] = []  # with their top and left
    if lying := [plot for plot in plots if plot.lying]:
        entries += [(bounds(row).y0, row[0].x0, row) for row in _rows(lying, labels)]
    for plot in [plot for plot in plots if plot.lying is False]:
        found = _columns(plot, _left_over(labels, entries))
        entries += [(plot.box.y1, column[0].x0, column) for column in found]
    rest = _left_over(labels, entries)
    # A label with a number beside it stays on that line.
    valued = {
        phrase
        for line in group_lines(rest)
        if any(is_number(other.text) for other in line.phrases)
        for phrase in line.phrases
    }
    stacks = _stacks([phrase for phrase in rest if phrase not in valued])
    by_foot = {stack[-1]: stack for stack in stacks} | {p: [p] for p in rest if p in valued}
    for line in group_lines(by_foot):
        entries.append((line.y0, line.x0, [p for foot in line.phrases for p in by_foot[foot]]))
    entries.sort(key=lambda entry: entry[:2])
    text = "\n".join(" ".join(phrase.text for phrase in phrases) for *_, phrases in entries)
    return with_struck_words(text, (phrase for *_, phrases in entries for phrase in phrases))


def _left_over(
    labels: Sequence[Phrase], entries: Sequence[tuple[float, float, list[Phrase]]]
) -> list[Phrase]:
    taken = {phrase for *_, phrases in entries for phrase in phrases}
    return [phrase for phrase in labels if phrase not in taken]


def _stacks(phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    """Gathers the lines of each wrapped label."""
    stacks: list[list[Phrase]] = []
    near: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=attrgetter("y0")):
        near = [stack for stack in near if phrase.y0 - stack[-1].y1 < WRAPPED * stack[-1].size]
        over = [stack for stack in near if _wraps(stack[-1], phrase)]
        if len(over) == 1:
            over[0].append(phrase)
        else:
            stacks.append([phrase])
            near.append(stacks[-1])
    return stacks


def _wraps(above: Phrase, below: Phrase) -> bool:
    if below.y0 < above.middle or shared_width(above, below) <= 0:
        return False
    return not (is_number(above.text) or is_number(below.text))


def _rows(plots: Sequence[Plot], labels: Sequence[Phrase]) -> list[list[Phrase]]:
    """Each row of lying bars or of dots, from the left: a label's lines, then its values."""
    marks = [mark for plot in plots for mark in plot.marks]
    em, box = marks[0].value.size, bounds([plot.box for plot in plots])
    inside = [p for p in labels if box.y0 - 1.5 * em < p.middle < box.y1 + 1.5 * em]
    level = {id(mark.value): (mark.box.y0 + mark.box.y1) / 2 for mark in marks}
    middles = {phrase: level.get(id(phrase.words[0]), phrase.middle) for phrase in inside}
    rows = _row_extents([mark.box for mark in marks])
    for phrase in inside:  # a row whose bars are too short to be measured
        y = middles[phrase]
        if is_number(phrase.text) and holds(box, phrase) and all(_off(y, r) > em / 2 for r in rows):
            rows.append((y, y))
    members: dict[tuple[float, float], list[list[Phrase]]] = {row: [] for row in rows}
    for stack in _stacks(inside):
        ys = [middles[phrase] for phrase in stack]
        met = [row for row in rows if min(_off(y, row) for y in ys) < OWN_ROW * em]
        for row in met:
            own = [
                phrase
                for phrase, y in zip(stack, ys, strict=True)
                if row is min(met, key=lambda other: _off(y, other))
                and (len(met) == 1 or _belongs(y, row, ys, em))
            ]
            members[row] += [own] if own else []

    def order(stack: list[Phrase]) -> tuple[bool, float, float]:
        return is_number(stack[0].text), stack[0].y0, stack[0].x0

    return [
        [p for stack in sorted(own, key=order if b > a else _left) for p in stack]
        for (a, b), own in members.items()
        if own
    ]


def _row_extents(marks: Sequence[Box]) -> list[tuple[float, float]]:
    """The middles of each row's first and last bars. A few bars that touch share a label."""
    levels = chains(sorted(marks, key=attrgetter("y0")), lambda a, b: b.y0 - a.y0 < a.height / 2)
    groups = chains([level[0] for level in levels], lambda a, b: b.y0 - a.y1 < a.height / 8)
    if len(groups) == 1 or max(map(len, groups)) > SERIES:
        groups = [[mark] for group in groups for mark in group]
    return [((own[0].y0 + own[0].y1) / 2, (own[-1].y0 + own[-1].y1) / 2) for own in groups]


def _off(y: float, row: tuple[float, float]) -> float:
    return max(0, row[0] - y, y - row[1])


def _belongs(y: float, row: tuple[float, float], others: Sequence[float], em: float) -> bool:
    """Whether a line lies on a row, or balances another line of a label that is centred on it."""
    return _off(y, row) < em or any(abs(y + other - sum(row)) < em / 2 for other in others)


def _left(stack: list[Phrase]) -> float:
    return min(phrase.x0 for phrase in stack)


def _columns(plot: Plot, labels: Sequence[Phrase]) -> list[list[Phrase]]:
    """Each label under standing bars, then the values over it. Nothing, if a bar has no label."""
    base = max(mark.box.y1 for mark in plot.marks)
    under = [p for p in labels if p.middle > base and shared_width(p, plot.box) > 0]
    stacks = _stacks(under)
    top = min((stack[0].y0 for stack in stacks), default=0)
    names = [stack for stack in stacks if stack[0].y0 - top < stack[0].size / 2]
    bars = sorted(mark.box for mark in plot.marks)
    groups = chains(bars, lambda a, b: b.x0 - a.x1 < a.width / 4)
    if len(names) < len(groups):
        return []
    values = [
        phrase
        for phrase in labels
        if is_number(phrase.text)
        and plot.box.y0 <= phrase.middle < base
        and any(bar.x0 < phrase.centre < bar.x1 for bar in bars)
    ]
    columns = [[*name] for name in names]
    for value in sorted(values, key=lambda p: (round(p.centre / p.size), p.y0)):
        min(columns, key=lambda column: abs(column[0].centre - value.centre)).append(value)
    return columns
