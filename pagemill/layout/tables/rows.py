"""Groups a table's lines into rows, and finds where its header ends."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

from msgspec import Struct

from pagemill.layout.page.elements import Line, Phrase
from pagemill.layout.text import BULLET, is_number, is_period

INTERLEAVED = 0.8  # ems between baselines; less, and one line is centred beside two others
WRAP_PITCH = 1.45  # ems between baselines inside a cell
ROW_PITCH = 1.2  # times the pitch inside a cell, where rows are set further apart

_UNFINISHED = re.compile(r"(?:[,&/(–-]|\b(?:and|or|of|for|to|in|on|from|the|by|with|at|per))$")

HEADER_LINES = 8  # at most; so many with no values under them are a body of text


class RowEntry(Struct, eq=False):
    """A phrase with the first and last column that it lies in."""

    phrase: Phrase
    first: int
    last: int
    limit: float  # the x at which its column ends


class RowLine(Struct, eq=False):
    """A printed line of a table. One row may take several."""

    source: Line
    entries: list[RowEntry]
    band: int  # how many rules lie above it
    section: int  # how many of those run the table's whole width
    stripe: int | None  # the shaded band that it lies on

    @property
    def stub(self) -> RowEntry | None:
        return self.entries[0] if self.entries[0].first == 0 else None

    @property
    def values(self) -> list[RowEntry]:
        return [entry for entry in self.entries if entry.first]

    @property
    def is_record(self) -> bool:
        return _are_values([entry.phrase.text for entry in self.values])

    @property
    def bold(self) -> bool:
        return all(entry.phrase.bold for entry in self.entries)


def is_record(line: Line) -> bool:
    """Whether a line holds values, as opposed to headers or text."""
    return _are_values([phrase.text for phrase in line.phrases[1:]])


def _are_values(texts: list[str]) -> bool:
    numbers = [text for text in texts if is_number(text)]
    return 2 * len(numbers) >= len(texts) and not all(map(is_period, numbers))


def group_rows(lines: Sequence[RowLine], *, divided: bool) -> list[list[RowLine]]:
    bands = [list(band) for _, band in groupby(lines, lambda line: line.band)]
    numeric = 3 * sum(line.is_record for line in lines) > len(lines)
    sections = len({line.section for line in lines})
    rows_are_ruled = len(bands) > 1 if divided else sections > 2 and not numeric
    spacing = _row_spacing(lines)
    rows: list[list[RowLine]] = []
    for band in bands:
        if rows_are_ruled and not _holds_rows(band, len(lines)):
            rows.append(band)
            continue
        if rows and not divided and _ends_label(rows[-1], band[0]):
            rows[-1].append(band[0])
        else:
            rows.append(band[:1])
        for line, following in zip(band[1:], [*band[2:], None], strict=False):
            if _continues(rows[-1], line, following, spacing):
                rows[-1].append(line)
            else:
                rows.append([line])
    return rows


def _ends_label(row: list[RowLine], line: RowLine) -> bool:
    """Whether a line ends a label that was broken by hand, and so is shaded as two rows."""
    if not line.stub or any(other.values for other in row) or row[-1].section != line.section:
        return False
    return line.stub.phrase.text[0].islower() and not row[-1].source.text.endswith(":")


def _holds_rows(band: list[RowLine], total: int) -> bool:
    """Whether a band between two rules holds several rows."""
    starts = [t for t in band if t.stub and t.values and not t.stub.phrase.text[0].islower()]
    records = [line for line in band if line.is_record]
    if sum(line.is_record for line in starts) > 1:
        return True
    between = band[band.index(records[0]) + 1 : band.index(records[-1])] if records else []
    if any(t.stub and not t.values and t.stub.phrase.text[0].isupper() for t in between):
        return True
    if len(records) > 2 and all(len(line.values) > 1 for line in records):
        return True
    short = all(not entry.phrase.is_wordy for line in band for entry in line.values)
    return short and len(starts) > 3 and len(starts) > 0.7 * len(band) and 3 * len(band) > total


def _row_spacing(lines: Sequence[RowLine]) -> float | None:
    """The pitch that tells rows from wrapped lines, if the table has two pitches."""
    steps = [(b.source.y1 - a.source.y1, bool(b.stub and b.values)) for a, b in pairwise(lines)]
    rows = [step for step, full in steps if full]
    wraps = [step for step, full in steps if not full]
    if rows and wraps and median(rows) > ROW_PITCH * min(wraps):
        return (median(rows) + max(min(wraps), lines[0].source.size)) / 2
    return None


def _continues(
    row: list[RowLine], line: RowLine, following: RowLine | None, spacing: float | None
) -> bool:
    last = row[-1]
    above = {entry.first: entry for other in row for entry in other.entries}
    pairs = [(above[entry.first], entry) for entry in line.entries if entry.first in above]
    if any(b.first and is_number(a.phrase.text) and is_number(b.phrase.text) for a, b in pairs):
        return False
    pitch = (line.source.y1 - last.source.y1) / line.source.size
    if pitch < INTERLEAVED:
        return True
    close = spacing is not None and line.source.y1 - last.source.y1 < spacing
    if not close and (pitch > WRAP_PITCH * 1.15 or (spacing and pitch > WRAP_PITCH)):
        return False
    if not any(other.values for other in row):
        return not line.stub or _wraps(above[0], line.stub, striped=_share_stripe(last, line))
    if line.is_record and pairs:
        return False
    if not line.stub:
        return close or len(line.values) == 1 or all(_wraps(a, b) for a, b in pairs)
    if line.values:
        lower = all(entry.phrase.text[0].islower() for entry in line.entries)
        fresh = row[0].entries[0].phrase.text[0].islower()
        return (lower and not fresh) or (close and all(_wraps(a, b) for a, b in pairs))
    if 0 not in above:
        return True
    # A label alone ends the row above, unless it begins the one below.
    if (
        following
        and following.stub
        and following.stub.phrase.text[0].islower()
        and following.values
    ):
        return False
    indented = line.stub.phrase.x0 > above[0].phrase.x0 + 1
    tied = close or indented or _share_stripe(last, line)
    return _wraps(above[0], line.stub, by_width=tied) and not line.stub.phrase.text.endswith(":")


def _share_stripe(above: RowLine, below: RowLine) -> bool:
    return above.stripe is not None and above.stripe == below.stripe


def _wraps(
    above: RowEntry, below: RowEntry, *, striped: bool = False, by_width: bool = True
) -> bool:
    """Whether the text of one cell runs on from a line to the next."""
    a, b = above.phrase, below.phrase
    if a.text.endswith(":") or a.leader or a.bold != b.bold or BULLET.match(b.text):
        return False
    if striped or b.text[0].islower() or _UNFINISHED.search(a.text):
        return True
    next_word = b.words[0].x1 - b.words[0].x0
    full = len(a.words) > 2 and a.x1 + next_word + a.size / 4 > above.limit
    return b.text[0] == "(" or (by_width and full and above.first == above.last)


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


def snap_header_to_rule(head: int, lines: Sequence[RowLine]) -> int:
    """Moves the header's end out of the middle of a row, where each row is ruled."""
    band = lines[head].band
    if not head or lines[head - 1].band != band or lines[-1].band < band + 2:
        return head
    own = [index for index, line in enumerate(lines) if line.band == band]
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
