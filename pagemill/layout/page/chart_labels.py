"""Gathers the text around a chart's marks, and orders it so that a value follows its label."""

from collections.abc import Sequence
from operator import attrgetter

from pagemill.document import Box
from pagemill.layout.geometry import bounds, chains, grown, holds, shared_width
from pagemill.layout.page.chart_marks import Plot
from pagemill.layout.page.elements import Phrase, group_lines
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.text import is_caption_or_note, is_number

# In ems.
ROW_LABEL_REACH = 22.0  # from the marks to the end of a label on their left
LEGEND_GAP = 2.2  # from the marks to a legend or an axis, and from there to the next line
OWN_ROW = 0.8  # between the middles of a row and of a line of its label
WRAPPED = 0.5  # of white space between the lines of one label

LARGER = 1.2  # times the size of the values; such type is a title, or the text beside the chart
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
        for line in lines:
            gap = max(reached.y0 - line.y1, line.y0 - reached.y1)
            alone = len(line.phrases) == 1 and (line.phrases[0].is_wordy or line.x0 < box.x0 - em)
            if gap > LEGEND_GAP * em or line.size > LARGER * em or alone:
                break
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


def chart_text(labels: Sequence[Phrase], plots: Sequence[Plot]) -> str:
    """A line for each label with its values. Other text keeps its printed lines."""
    entries: list[tuple[float, float, str]] = []  # top, left, text
    rest = list(labels)
    for plot in plots:
        if plot.lying is None:
            continue
        groups = _rows(plot, rest) if plot.lying else _columns(plot, rest)
        for group in groups:
            top = bounds(group).y0 if plot.lying else plot.box.y1
            entries.append((top, group[0].x0, " ".join(phrase.text for phrase in group)))
        taken = {phrase for group in groups for phrase in group}
        rest = [phrase for phrase in rest if phrase not in taken]
    stacks = _stacks(rest) if plots else [[phrase] for phrase in rest]
    by_foot = {stack[-1]: stack for stack in stacks}
    for line in group_lines(by_foot):
        text = " ".join(phrase.text for foot in line.phrases for phrase in by_foot[foot])
        entries.append((line.y0, line.x0, text))
    return "\n".join(text for _, _, text in sorted(entries))


def _stacks(phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    """Gathers the lines of each wrapped label."""
    stacks: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=attrgetter("y0")):
        over = [stack for stack in stacks if _wraps(stack[-1], phrase)]
        if len(over) == 1:
            over[0].append(phrase)
        else:
            stacks.append([phrase])
    return stacks


def _wraps(above: Phrase, below: Phrase) -> bool:
    if not -above.size / 2 < below.y0 - above.y1 < WRAPPED * above.size:
        return False
    return shared_width(above, below) > 0 and not (is_number(above.text) or is_number(below.text))


def _rows(plot: Plot, labels: Sequence[Phrase]) -> list[list[Phrase]]:
    """Each row of lying bars or of dots: its label's lines, then its values from the left."""
    em = plot.marks[0].value.size
    level = {id(mark.value): (mark.box.y0 + mark.box.y1) / 2 for mark in plot.marks}
    inside = [p for p in labels if plot.box.y0 - em < p.middle < plot.box.y1 + em]
    valued = [p.middle for p in inside if is_number(p.text) and holds(plot.box, p)]
    rows = [ys[0] for ys in chains(sorted(level.values()), lambda a, b: b - a < em / 2)]
    own = {p.middle for p in inside if id(p.words[0]) in level}
    for y in valued:  # a row whose bars are too short to be measured
        if y not in own and all(abs(y - row) > OWN_ROW * em for row in rows):
            rows.append(y)
    members: dict[float, list[Phrase]] = {row: [] for row in rows}
    for stack in _stacks(inside):
        middles = [level.get(id(phrase.words[0]), phrase.middle) for phrase in stack]
        for phrase, y in zip(stack, middles, strict=True):
            row = min(rows, key=lambda row: abs(row - y))
            centred = any(abs(y + other - 2 * row) < em / 2 for other in middles)
            if abs(row - y) < OWN_ROW * em or centred:
                members[row].append(phrase)

    def order(phrase: Phrase) -> tuple[float, float]:
        return (
            (0, phrase.y0)
            if phrase.x1 <= plot.box.x0 and not is_number(phrase.text)
            else (1, phrase.x0)
        )

    return [sorted(group, key=order) for group in members.values() if group]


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
