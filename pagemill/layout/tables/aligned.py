"""Finds the tables that have no grid, by the gaps that their rows share."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from pagemill.document import Box
from pagemill.layout.geometry import bounds, shared_width
from pagemill.layout.page.elements import DraftBlock, Line, Phrase
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.tables.cells import read_table
from pagemill.layout.tables.row_features import INTERLEAVED
from pagemill.layout.tables.rows import is_record
from pagemill.layout.text import (
    BULLET,
    ENUMERATOR,
    SECTION_NUMBER,
    ends_sentence,
    is_caption_or_note,
    is_number,
)

# In ems of white space between two lines.
ROW_GAP = 2.0  # more, and the next line has to show that it is of the same table
SECTION_GAP = 5.0
HEADER_GAP = 1.3
WRAP_GAP = 0.6

LABELS_IN_A_ROW = 4  # lines with a first cell only: a section's name, a wrapped label
ALIGNED = 0.75  # of the gaps in one row are open in the other too
RUNNING = 0.6  # of a paragraph's lines are long and start in lower case
TITLE_SIZE = 1.25  # times the size of the rows; larger type above them is no header
NOTE_SIZE = 0.92  # times the size of the rows; smaller type below them is no end of a cell

_TABLE = re.compile(r"[<\[〈]?(?i:tab(?:le|leau|elle|la)|표|表) ?[\dA-Z][\d.-]*(?!\w| [a-z])")


def find_aligned_tables(lines: list[Line], rules: Rules) -> Iterator[Line | DraftBlock]:
    """The lines, with each table in place of the lines that it is made of."""
    done = 0
    rows = _with_centred_neighbours(lines)
    spans = _merged(rows, list(_stretches(rows)))
    for position, (start, end) in enumerate(spans):
        if end - start < 2:
            continue
        limit = spans[position + 1][0] if position + 1 < len(spans) else len(lines)
        start, end = _with_header(rows, start, end, done), _with_tail(rows, start, end, limit)
        phrases = [phrase for line in lines[start:end] for phrase in line.phrases]
        box, em = bounds(phrases), lines[start].size
        near = rules.within(Box(box.x0, box.y0 - em, box.x1, box.y1 + em))
        captioned = any(_TABLE.match(line.text) for line in lines[max(done, start - 2) : start])
        if _is_tabular(rows[start:end], near, captioned=captioned) and (
            table := read_table(phrases, near, box)
        ):
            yield from lines[done:start]
            yield table
            done = end
    yield from lines[done:]


def _with_centred_neighbours(lines: list[Line]) -> list[Line]:
    """The lines, where two wrapped ones also hold the short cells that are centred beside them."""
    rows = list(lines)
    for index, (above, line, below) in enumerate(zip(lines, lines[1:], lines[2:], strict=False), 1):
        up, down = line.y1 - above.y1, below.y1 - line.y1
        if up > INTERLEAVED * line.size or abs(up - down) > line.size / 6:
            continue
        wrapped = [*above.phrases, *below.phrases]
        if line.phrases[0].is_wordy or any(
            shared_width(p, q) > 0 for p in line.phrases for q in wrapped
        ):
            continue
        for n, beside in ((index - 1, line), (index, above), (index + 1, line)):
            joined = Line.of([*lines[n].phrases, *beside.phrases])
            rows[n] = replace(joined, y0=lines[n].y0, y1=lines[n].y1)
    return rows


def _is_row(line: Line) -> bool:
    """Whether a line may be a row, unlike a list item or a heading with a tab after its marker."""
    phrases = line.phrases
    if len(phrases) == 1 or is_caption_or_note(phrases[0].text):
        return False
    first = phrases[0].text
    if len(phrases) > 2 or is_number(phrases[1].text):
        return True
    if SECTION_NUMBER.fullmatch(first) and phrases[1].bold and "." in first:
        return False
    return not (ENUMERATOR.fullmatch(first) or (len(first) < 4 and BULLET.match(first[-1] + " x")))


def _stretches(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """The ranges of lines from a row to a row, with only what fits their columns between."""
    rows = [index for index, line in enumerate(lines) if _is_row(line)]
    start = rows[0] if rows else 0
    for above, below in pairwise([*rows, None]):
        assert above is not None
        if below is None or not _connected(lines[above : below + 1]):
            yield start, above + 1
            start = below or 0


def _connected(lines: list[Line]) -> bool:
    first, *between, last = lines
    if any(b.y0 - a.y1 > ROW_GAP * b.size for a, b in pairwise(lines)):
        return False
    if is_record(first) and not is_record(last) and _heads_a_table(lines):
        return False
    second_column = max(first.phrases[1].x0, last.phrases[1].x0)
    labels = [line for line in between if line.x0 < min(first.phrases[0].x1, last.phrases[0].x1)]
    if len(labels) > LABELS_IN_A_ROW or any(is_caption_or_note(line.text) for line in between):
        return False
    return all(line.x1 < second_column for line in labels)


def _heads_a_table(lines: list[Line]) -> bool:
    """Whether the last line heads a new table, after a space or an introducing sentence."""
    last = lines[-1]
    numbers = sum(is_number(phrase.text) for phrase in last.phrases[1:])
    spaced = last.y0 - lines[-2].y1 > last.size
    introduced = any(len(line.words) > 6 and ends_sentence(line.text) for line in lines[1:-1])
    return (spaced or introduced) and (not numbers or last.phrases[-1].bold)


def _merged(lines: list[Line], spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins ranges across a wide gap or a long label, if the rows go on with no new header."""
    merged = spans[:1]
    for start, end in spans[1:]:
        above, between = lines[merged[-1][0] : merged[-1][1]], lines[merged[-1][1] : start]
        joint = [above[-1], *between, lines[start]]
        if (
            len(between) <= LABELS_IN_A_ROW + 1
            and is_record(lines[start])
            and all(b.y0 - a.y1 < SECTION_GAP * b.size for a, b in pairwise(joint))
            and not any(is_caption_or_note(line.text) or _is_sentence(line) for line in between)
            and _share_columns(max(above, key=lambda line: len(line.phrases)), lines[start])
        ):
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    return merged


def _is_sentence(line: Line) -> bool:
    return len(line.words) > (12 if line.text.endswith(":") else 3) and ends_sentence(line.text)


def _share_columns(above: Line, below: Line) -> bool:
    hits = [sum(shared_width(p, q) > 0 for q in above.phrases) for p in below.phrases[1:]]
    return hits.count(1) >= ALIGNED * len(hits) and 2 * len(hits) >= len(above.phrases) - 1


def _with_header(lines: list[Line], start: int, end: int, earliest: int) -> int:
    """A table's first line, counting those that stand over its values as spanning headers do."""
    rows = [line for line in lines[start:end] if len(line.phrases) > 1]
    box = bounds(rows)
    fullest = max(rows, key=lambda line: (is_record(line), -round(line.x0 / 30), len(line.phrases)))
    values = (fullest.phrases[0].x1 + fullest.phrases[1].x0) / 2
    values = min(values, fullest.phrases[1].x0 - 3 * fullest.size)
    index = start
    while index > earliest and start - index < 3:
        index -= 1
        line, below = lines[index], lines[index + 1]
        if below.y0 - line.y1 > HEADER_GAP * line.size or is_caption_or_note(line.text):
            break
        if line.size > TITLE_SIZE * fullest.size or line.x1 > box.x1 + 2 * line.size:
            break
        if line.x0 > max(values, box.x0 + line.size) and not _is_title(lines, index, box):
            start = index
        elif not is_record(lines[start]) or line.x1 > fullest.phrases[1].x0:
            break  # else a section's label, which a header may stand above
    return start


def _is_title(lines: list[Line], index: int, box: Box) -> bool:
    """Whether a line is centred on the whole table, or is the last line of a caption."""
    line = lines[index]
    above = lines[index - 1] if index else None
    if above and is_caption_or_note(above.text) and line.y0 - above.y1 < WRAP_GAP * line.size:
        return True
    return abs(line.x0 + line.x1 - box.x0 - box.x1) < 2 * line.size


def _with_tail(lines: list[Line], start: int, end: int, limit: int) -> int:
    """A table's end, counting the wrapped lines of the last row's cells."""
    last = lines[end - 1].phrases
    while end < limit and lines[end].y0 - lines[end - 1].y1 < WRAP_GAP * lines[end].size:
        line = lines[end]
        over = [phrase for phrase in last if shared_width(phrase, line) > 0]
        if len(over) != 1 or is_number(over[0].text) or is_caption_or_note(line.text):
            break
        if line.size < NOTE_SIZE * over[0].size or (
            over[0] is last[0] and not line.text[0].islower()
        ):
            break
        end += 1
    return end


def _is_tabular(lines: Sequence[Line], rules: Rules, *, captioned: bool) -> bool:
    rows = [line for line in lines if len(line.phrases) > 1]
    box = bounds(rows)
    ruled = sum(rule.end - rule.start > box.width / 2 for rule in rules.horizontal) > 1
    ruled = ruled or captioned  # either shows that a table is meant
    records = sum(map(is_record, rows))
    wide = sum(len(line.phrases) > 2 for line in rows)
    evident = (records and (wide == 2 or ruled or rules.fills)) or (ruled and wide)
    if len(rows) < 3 and not evident:
        return False
    if not ruled and not records and _is_running_text([row.phrases[0] for row in rows]):
        return False
    equations = sum(any(p.text[0] == "=" or " = " in p.text for p in row.phrases) for row in rows)
    if 2 * equations > len(rows) and not ruled:
        return False
    pairs = list(pairwise(rows))
    if sum(_gaps_line_up(a.phrases, b.phrases) for a, b in pairs) < len(pairs) / 2:
        return False
    return bool(ruled or wide or 2 * records >= len(rows)) or not _is_list(rows)


def _is_running_text(stubs: Sequence[Phrase]) -> bool:
    """Whether a first column is a paragraph, which something else stands beside."""
    running = sum(stub.is_wordy and stub.text[0].islower() for stub in stubs)
    return running > RUNNING * len(stubs)


def _gaps_line_up(above: list[Phrase], below: list[Phrase]) -> bool:
    few, many = sorted((above, below), key=len)
    starts = [phrase.x0 for phrase in many]
    ends = [float("-inf"), *(phrase.x1 for phrase in many)]
    gaps = list(zip(ends, [*starts, float("inf")], strict=True))
    open_gaps = sum(
        any(
            min(b.x0, right) - max(a.x1, left) > a.size / 3
            for left, right in gaps[bisect_left(starts, a.x1) : bisect_left(starts, b.x0) + 1]
        )
        for a, b in pairwise(few)
    )
    return open_gaps >= ALIGNED * (len(few) - 1)


def _is_list(rows: Sequence[Line]) -> bool:
    """Whether the first of two columns holds only bullets or the marks of notes."""
    marks = sum(len(line.phrases[0].text) < 3 and line.phrases[1].is_wordy for line in rows)
    bullets = sum(bool(BULLET.match(line.phrases[0].text)) for line in rows)
    return 2 * (marks + bullets) > len(rows)
