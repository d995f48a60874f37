"""Where a table's header ends."""

from collections.abc import Sequence

from pagemill.layout.tables.rows import Tier

HEADER_LINES = 8  # at most; so many with no values under them are a body of text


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
