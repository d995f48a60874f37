"""Which of a table's lines make one row."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

from msgspec import Struct

from pagemill.layout.page.lines import Line, Phrase
from pagemill.layout.text import BULLET, is_number, is_period

INTERLEAVED = 0.8  # ems between baselines; less, and one line is centred beside two others
WRAP_PITCH = 1.45  # ems between baselines inside a cell
ROW_PITCH = 1.2  # times the pitch inside a cell, where rows are set further apart

_UNFINISHED = re.compile(r"(?:[,&/(–-]|\b(?:and|or|of|for|to|in|on|from|the|by|with|at|per))$")


class Entry(Struct, eq=False):
    """A phrase, in its columns."""

    phrase: Phrase
    first: int
    last: int
    room: float  # the x at which its column ends


class Tier(Struct, eq=False):
    """A line of a table."""

    line: Line
    entries: list[Entry]
    band: int  # how many rules lie above it
    section: int  # how many of those run the table's whole width
    stripe: int | None  # the shaded band that it lies on

    @property
    def stub(self) -> Entry | None:
        return self.entries[0] if self.entries[0].first == 0 else None

    @property
    def values(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.first]

    @property
    def is_record(self) -> bool:
        return _are_values([entry.phrase.text for entry in self.values])

    @property
    def bold(self) -> bool:
        return all(entry.phrase.bold for entry in self.entries)


def is_record(line: Line) -> bool:
    """Whether it holds values, as opposed to headers or text."""
    return _are_values([phrase.text for phrase in line.phrases[1:]])


def _are_values(texts: list[str]) -> bool:
    numbers = [text for text in texts if is_number(text)]
    return 2 * len(numbers) >= len(texts) and not all(map(is_period, numbers))


def group_rows(tiers: Sequence[Tier], *, walled: bool) -> list[list[Tier]]:
    bands = [list(band) for _, band in groupby(tiers, lambda tier: tier.band)]
    numeric = 3 * sum(tier.is_record for tier in tiers) > len(tiers)
    sections = len({tier.section for tier in tiers})
    rows_are_ruled = len(bands) > 1 if walled else sections > 2 and not numeric
    spacing = _row_spacing(tiers)
    rows: list[list[Tier]] = []
    for band in bands:
        if rows_are_ruled and not _holds_rows(band, len(tiers)):
            rows.append(band)
            continue
        if rows and not walled and _ends_label(rows[-1], band[0]):
            rows[-1].append(band[0])
        else:
            rows.append(band[:1])
        for tier, following in zip(band[1:], [*band[2:], None], strict=False):
            if _continues(rows[-1], tier, following, spacing):
                rows[-1].append(tier)
            else:
                rows.append([tier])
    return rows


def _ends_label(row: list[Tier], tier: Tier) -> bool:
    """A label that was broken by hand is shaded as two rows."""
    if not tier.stub or any(other.values for other in row) or row[-1].section != tier.section:
        return False
    return tier.stub.phrase.text[0].islower() and not row[-1].line.text.endswith(":")


def _holds_rows(band: list[Tier], lines: int) -> bool:
    """Whether the rules part groups of rows, and not each row."""
    starts = [t for t in band if t.stub and t.values and not t.stub.phrase.text[0].islower()]
    records = [tier for tier in band if tier.is_record]
    if sum(tier.is_record for tier in starts) > 1:
        return True
    between = band[band.index(records[0]) + 1 : band.index(records[-1])] if records else []
    if any(t.stub and not t.values and t.stub.phrase.text[0].isupper() for t in between):
        return True
    if len(records) > 2 and all(len(tier.values) > 1 for tier in records):
        return True
    short = all(not entry.phrase.is_wordy for tier in band for entry in tier.values)
    return short and len(starts) > 3 and len(starts) > 0.7 * len(band) and 3 * len(band) > lines


def _row_spacing(tiers: Sequence[Tier]) -> float | None:
    """The pitch that tells rows from wrapped lines, if the table has two pitches."""
    steps = [(b.line.y1 - a.line.y1, bool(b.stub and b.values)) for a, b in pairwise(tiers)]
    rows = [step for step, full in steps if full]
    wraps = [step for step, full in steps if not full]
    if rows and wraps and median(rows) > ROW_PITCH * min(wraps):
        return (median(rows) + max(min(wraps), tiers[0].line.size)) / 2
    return None


def _continues(row: list[Tier], tier: Tier, following: Tier | None, spacing: float | None) -> bool:
    last = row[-1]
    above = {entry.first: entry for other in row for entry in other.entries}
    pairs = [(above[entry.first], entry) for entry in tier.entries if entry.first in above]
    if any(b.first and is_number(a.phrase.text) and is_number(b.phrase.text) for a, b in pairs):
        return False
    pitch = (tier.line.y1 - last.line.y1) / tier.line.size
    if pitch < INTERLEAVED:
        return True
    close = spacing is not None and tier.line.y1 - last.line.y1 < spacing
    if not close and (pitch > WRAP_PITCH * 1.15 or (spacing and pitch > WRAP_PITCH)):
        return False
    if not any(other.values for other in row):
        return not tier.stub or _wraps(above[0], tier.stub, striped=_share_stripe(last, tier))
    if tier.is_record and pairs:
        return False
    if not tier.stub:
        return close or len(tier.values) == 1 or all(_wraps(a, b) for a, b in pairs)
    if tier.values:
        lower = all(entry.phrase.text[0].islower() for entry in tier.entries)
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
    indented = tier.stub.phrase.x0 > above[0].phrase.x0 + 1
    tied = close or indented or _share_stripe(last, tier)
    return _wraps(above[0], tier.stub, by_width=tied) and not tier.stub.phrase.text.endswith(":")


def _share_stripe(above: Tier, below: Tier) -> bool:
    return above.stripe is not None and above.stripe == below.stripe


def _wraps(above: Entry, below: Entry, *, striped: bool = False, by_width: bool = True) -> bool:
    """Whether the text of one cell runs on from a line to the next."""
    a, b = above.phrase, below.phrase
    if a.text.endswith(":") or a.leader or a.bold != b.bold or BULLET.match(b.text):
        return False
    if striped or b.text[0].islower() or _UNFINISHED.search(a.text):
        return True
    next_word = b.words[0].x1 - b.words[0].x0
    full = len(a.words) > 2 and a.x1 + next_word + a.size / 4 > above.room
    return b.text[0] == "(" or (by_width and full and above.first == above.last)
