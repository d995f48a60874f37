"""Groups a table's lines into rows, and finds where its header ends."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from msgspec import Struct

from pagemill.layout.page.elements import Line, Phrase
from pagemill.layout.text import BULLET, is_number, is_period

SURE = 0.95  # the chance of a break that holds though no rule is drawn there
HEADER_ROWS = 4  # at most; with more, the body holds ticks or text
HEADER_LINES = 8  # at most; so many with no values under them are a body of text


class RowEntry(Struct, eq=False):
    """A phrase with the first and last column that it lies in."""

    phrase: Phrase
    first: int
    last: int
    is_number: bool


class RowLine(Struct, eq=False):
    """A printed line of a table. One row may take several."""

    source: Line
    entries: list[RowEntry]
    band: int  # how many rules lie above it
    section: int  # how many of those run the table's whole width
    stripe: int | None  # the shaded band that it lies on
    stub: RowEntry | None = None  # what is in the first column
    values: Sequence[RowEntry] = ()  # and in the others
    is_record: bool = False

    def __post_init__(self) -> None:
        self.sort_entries()

    def sort_entries(self) -> None:
        """Tells the stub from the values. Call it again after entries have been widened."""
        self.stub = self.entries[0] if self.entries[0].first == 0 else None
        self.values = [entry for entry in self.entries if entry.first]
        numbers = [entry.phrase.text for entry in self.values if entry.is_number]
        self.is_record = _are_values(numbers, len(self.values))

    @property
    def bold(self) -> bool:
        return all(entry.phrase.bold for entry in self.entries)


def is_record(line: Line) -> bool:
    """Whether a line holds values, as opposed to headers or text."""
    numbers = [phrase.text for phrase in line.phrases[1:] if is_number(phrase.text)]
    return _are_values(numbers, len(line.phrases) - 1)


def _are_values(numbers: list[str], texts: int) -> bool:
    return 2 * len(numbers) >= texts and not all(map(is_period, numbers))


def group_rows(
    lines: Sequence[RowLine], breaks: Sequence[float], *, divided: bool
) -> list[list[RowLine]]:
    """Starts a row at each line that more likely begins one than not.

    Two rows of figures are never joined, however unlikely each gap between them looks. Where each
    row has its rules, the paragraphs and lines between two of them stay one row.
    """
    starts = {0, *(index for index, chance in enumerate(breaks) if chance > 0.5)}
    records = [index for index, line in enumerate(lines) if line.is_record]
    for above, below in pairwise(records):
        between = range(above + 1, below + 1)
        if starts.isdisjoint(between) and _clash(lines[above], lines[below]):
            starts.add(max(between, key=lambda index: breaks[index]))
    bands = [list(own) for _, own in groupby(range(len(lines)), lambda index: lines[index].band)]
    if _rules_part_rows(lines, bands, starts, divided=divided):
        for band in bands:
            sure = sum(breaks[n] > SURE and _is_full(lines[n]) for n in band)
            if len(band) > 1 and sure < 3 and not _holds_rows([lines[index] for index in band]):
                starts.difference_update(band[1:])
    return [list(lines[start:end]) for start, end in pairwise([*sorted(starts), len(lines)])]


def _rules_part_rows(
    lines: Sequence[RowLine], bands: list[list[int]], starts: set[int], *, divided: bool
) -> bool:
    """Whether a rule follows each row, and not each group of rows."""
    numeric = 3 * sum(line.is_record for line in lines) > len(lines)
    if not (
        len(bands) > 1 if divided else lines[-1].section - lines[0].section > 1 and not numeric
    ):
        return False
    grouped = [
        band
        for band in bands
        if sum(n in starts and _is_full(lines[n]) for n in band) > 1
        and not any(entry.phrase.is_wordy for n in band for entry in lines[n].values)
    ]
    return 2 * len(grouped) <= len(bands)


def _is_full(line: RowLine) -> bool:
    """Whether a line has a label and values, and is not the items of two lists side by side."""
    return bool(line.stub and line.values and not BULLET.match(line.stub.phrase.text))


def _holds_rows(band: list[RowLine]) -> bool:
    """Whether the lines between two rules are several rows all the same."""
    starts = [t for t in band if _is_full(t) and not t.entries[0].phrase.text[0].islower()]
    records = [line for line in band if line.is_record]
    if sum(line.is_record for line in starts) > 1 or len(starts) > max(3, 0.7 * len(band)):
        return True
    named = [t.values[0] for t in records if not t.values[0].is_number]
    if sum(entry.phrase.text[0].isupper() for entry in named) > 1:
        return True
    if any(starts_section(a, b) for a, b in pairwise(band)):
        return True
    if any(a.stripe != b.stripe and not (a.values and b.values) for a, b in pairwise(band)):
        return any(line.stripe is None for line in band)  # a shaded label of a section
    return len(records) > 2 and all(len(line.values) > 1 for line in records)


def starts_section(above: RowLine, line: RowLine) -> bool:
    """Whether a line is a lone label in bold or capitals, under one that is neither."""
    under_a_row = bool(above.stub) or len(above.values) > 2
    return under_a_row and not line.values and _stands_out(line) and not _stands_out(above)


def _stands_out(line: RowLine) -> bool:
    label = line.entries[0].phrase
    return label.bold or (len(label.text) > 7 and label.text.isupper() and label.text[0].isalpha())


def _clash(above: RowLine, below: RowLine) -> bool:
    """Whether both lines have a whole figure in one column, and not `9-` and `12`, or `(0.4)`."""
    upper = {entry.first: entry.phrase.text for entry in above.values if entry.is_number}
    pairs = [
        (upper[e.first], e.phrase.text) for e in below.values if e.is_number and e.first in upper
    ]
    if all(b[0] in "([" and a[0] not in "([" for a, b in pairs) and len(pairs) > 1:
        return False
    return any(len(a) == 1 or a[-1] not in ",;/-–" for a, _ in pairs)


def header_length(lines: Sequence[RowLine]) -> int:
    """The number of lines above the table's body."""
    top = lines[: min(HEADER_LINES, len(lines) - 1)]
    end = 0
    for index, line in enumerate(top):
        previous = top[index - 1] if index else None
        if line.is_record and not _numbers_the_columns(lines, index):
            break
        if previous and line.stub and end and _begins_body(line, top[:index]):
            break
        if previous and previous.stub and previous.values and _is_subheading(line, previous):
            break
        if line.values or (line.stub and line.stub.last):
            end = index + 1
    else:
        if len(top) == HEADER_LINES or not lines[-1].is_record:
            return _first_row_only(lines)
    while end < len(top) and _ends_stub_head(lines, end):
        end += 1
    return end


def snap_header_to_rows(head: int, lines: Sequence[RowLine], breaks: Sequence[float]) -> int:
    """Moves the header's end to the end of a row, and up to a row that is plainly the body's."""
    starts = [index for index, chance in enumerate(breaks) if chance > 0.5]
    if sum(start < head for start in starts) > HEADER_ROWS:
        return starts[1]
    for start, end in pairwise([*starts, len(lines)]):
        if 0 < start < head and _is_first_of_body(lines[:start], lines[start:end]):
            return start
    end = next((start for start in starts if start >= head), head)
    wrapped = head and end - head < HEADER_LINES and not any(t.is_record for t in lines[head:end])
    if wrapped or head in starts:
        return end if wrapped else head
    # The first row of figures may begin above them, with a wrapped cell.
    start = max(start for start in starts if start <= head)
    return start if start and not _spans(lines[start:head]) else head


def _spans(lines: Sequence[RowLine]) -> bool:
    return any(entry.first != entry.last for line in lines for entry in line.entries)


def _is_first_of_body(above: Sequence[RowLine], row: Sequence[RowLine]) -> bool:
    """Whether a row has a label or figures, and is set apart from a header for each column."""
    entries = [entry for line in row for entry in line.entries]
    headed = {entry.first for line in above for entry in line.entries}
    if any(entry.first and entry.first not in headed for entry in entries) or len(headed) < 2:
        return False
    if any(e.phrase.bold or is_period(e.phrase.text) or e.phrase.text[0] == "(" for e in entries):
        return False
    labelled = any(line.stub for line in row) and 0 in headed
    if labelled and above[-1].section != row[0].section and not _spans(above):
        return True
    set_apart = above[-1].bold or above[-1].stripe != row[0].stripe
    return set_apart and (labelled or any(line.is_record for line in row))


def snap_header_to_rule(head: int, lines: Sequence[RowLine]) -> int:
    """Moves the header's end out of the middle of a row, where each row is ruled."""
    band = lines[head].band
    if not head or lines[head - 1].band != band:
        return head
    own = [index for index, line in enumerate(lines) if line.band == band]
    if lines[-1].band == band:  # the body, unless it is a single row that wraps
        return own[0] if own[0] and sum(bool(lines[n].stub) for n in own) == 1 else head
    if lines[-1].band < band + 2 and lines[0].band == band:
        return head
    return own[0] if any(lines[index].is_record for index in own) else own[-1] + 1


def _is_subheading(line: RowLine, previous: RowLine) -> bool:
    only = line.entries[0]
    return len(line.entries) == 1 and only.first < only.last and line.section != previous.section


def _numbers_the_columns(lines: Sequence[RowLine], index: int) -> bool:
    """Whether a line's numbers head the columns: they have no label, or are set apart."""
    line, below = lines[index], lines[index + 1]
    if index and lines[index - 1].section != line.section and line.stub:
        return False
    if not line.stub:
        return any(other.stub for other in lines[index + 1 : index + 3])
    rest = lines[index + 1 : index + 4]
    if any(other.stub for other in lines[:index]) or any("," in e.phrase.text for e in line.values):
        return False
    ruled_off = below.section != line.section and len({t.section for t in rest}) == 1 < len(rest)
    return ruled_off or (line.bold and not any(other.bold and other.values for other in rest))


def _begins_body(line: RowLine, above: Sequence[RowLine]) -> bool:
    previous = above[-1]
    labelled = any(other.stub for other in above)
    if line.section != previous.section:
        several = any(len(other.entries) > 1 for other in above)
        return several and (labelled or not line.bold or not line.values)
    if previous.bold and not line.bold and len(previous.values) >= len(line.values) > 0:
        return not all(entry.phrase.text.startswith("(") for entry in line.entries)
    return False


def _first_row_only(lines: Sequence[RowLine]) -> int:
    """The header's length in a table of text, where no values show the body's start."""
    return 1 if lines[0].bold or lines[0].section != lines[1].section or not lines[0].stub else 0


def _ends_stub_head(lines: Sequence[RowLine], index: int) -> bool:
    line = lines[index]
    ruled_off = line.section == lines[index - 1].section != lines[index + 1].section
    return index > 0 and not line.values and ruled_off and line.band == lines[index - 1].band
