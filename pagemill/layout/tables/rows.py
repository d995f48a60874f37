"""Which of a table's lines make one row, and where its header ends."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from msgspec import Struct

from pagemill.layout.lines import Line, Phrase
from pagemill.layout.text import BULLET, is_number, is_period

HEADER_LINES = 8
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


def header_length(tiers: Sequence[Tier]) -> int:
    """The lines above the body."""
    top = tiers[: min(HEADER_LINES, len(tiers) - 1)]
    end = 0
    for index, tier in enumerate(top):
        previous = top[index - 1] if index else None
        if tier.is_record and not _numbers_the_columns(tiers, index):
            break
        if previous and tier.stub and end and _begins_body(tier, top[:index]):
            break
        if previous and previous.stub and previous.values and _is_subheading(tier, previous):
            break
        if tier.values or (tier.stub and tier.stub.last):
            end = index + 1
    else:
        if len(top) == HEADER_LINES or not tiers[-1].is_record:
            return _first_row_only(tiers)
    while end < len(top) and _ends_stub_head(tiers, end):
        end += 1
    return end


def at_a_rule(head: int, tiers: Sequence[Tier]) -> int:
    """Where each row is ruled, the header does not end in the middle of one."""
    band = tiers[head].band
    if not head or tiers[head - 1].band != band or tiers[-1].band < band + 2:
        return head
    own = [index for index, tier in enumerate(tiers) if tier.band == band]
    return own[0] if any(tiers[index].is_record for index in own) else own[-1] + 1


def _is_subheading(tier: Tier, previous: Tier) -> bool:
    only = tier.entries[0]
    return len(tier.entries) == 1 and only.first < only.last and tier.section != previous.section


def _numbers_the_columns(tiers: Sequence[Tier], index: int) -> bool:
    """Numbers that head columns have no label beside them, or are set apart from the rest."""
    tier, below = tiers[index], tiers[index + 1]
    if index and tiers[index - 1].section != tier.section and tier.stub:
        return False
    if not tier.stub:
        return any(other.stub for other in tiers[index + 1 : index + 3])
    rest = tiers[index + 1 : index + 4]
    if any(other.stub for other in tiers[:index]) or any("," in e.phrase.text for e in tier.values):
        return False
    ruled_off = below.section != tier.section and len({t.section for t in rest}) == 1 < len(rest)
    return ruled_off or (tier.bold and not any(other.bold and other.values for other in rest))


def _begins_body(tier: Tier, above: Sequence[Tier]) -> bool:
    previous = above[-1]
    labelled = any(other.stub for other in above)
    if tier.section != previous.section:
        several = any(len(other.entries) > 1 for other in above)
        return several and (labelled or not tier.bold or not tier.values)
    if previous.bold and not tier.bold and len(previous.values) >= len(tier.values) > 0:
        return not all(entry.phrase.text.startswith("(") for entry in tier.entries)
    return False


def _first_row_only(tiers: Sequence[Tier]) -> int:
    """Nothing sets a header apart from this body of text."""
    return 1 if tiers[0].bold or tiers[0].section != tiers[1].section or not tiers[0].stub else 0


def _ends_stub_head(tiers: Sequence[Tier], index: int) -> bool:
    tier = tiers[index]
    ruled_off = tier.section == tiers[index - 1].section != tiers[index + 1].section
    return index > 0 and not tier.values and ruled_off and tier.band == tiers[index - 1].band


def group_rows(tiers: Sequence[Tier], *, walled: bool) -> list[list[Tier]]:
    bands: list[list[Tier]] = []
    for tier in tiers:
        if bands and bands[-1][0].band == tier.band:
            bands[-1].append(tier)
        else:
            bands.append([tier])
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
