"""Tells the lines that begin a table's rows from wrapped lines, with gradient-boosted trees."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from pagemill.layout.boosted_trees import load_trees, log_odds
from pagemill.layout.tables.row_features import INTERLEAVED, UNFINISHED, RowFeatures
from pagemill.layout.tables.rows import RowLine, starts_section

TREES = Path(__file__).with_suffix(".json")  # written by tools/train_row_breaks.py

_OPEN_RANGE = re.compile(r"\d ?[-–]$")


def row_breaks(lines: Sequence[RowLine], *, divided: bool) -> list[float]:
    """For each line, the probability that it begins a row."""
    features = None
    chances = [1.0]
    for index in range(1, len(lines)):
        chance = _evident(lines[index - 1], lines[index], divided=divided)
        if chance is None:
            features = features or RowFeatures(lines, divided=divided)
            named = _names_a_section(lines[index - 1], lines[index])
            ends = named and features.label_ends_above(index)
            chance = 1.0 if ends else _predict(features.above(index))
        chances.append(chance)
    return chances


def _evident(above: RowLine, line: RowLine, *, divided: bool) -> float | None:
    """Settles the gaps that need no trees, which are most of those in a table of numbers."""
    if line.section != above.section or (divided and line.band != above.band):
        return 1.0
    if _spans_figures(above, line) or _spans_figures(line, above):
        return 1.0
    if not line.stub and line.band == above.band and _goes_on(above, line):
        return 0.0
    if line.source.y1 - above.source.y1 < INTERLEAVED * line.source.size or not line.stub:
        return None
    if starts_section(above, line):
        return 1.0
    lower_case = line.stub.phrase.text[0].islower()
    if line.band != above.band or (line.stripe is None) != (above.stripe is None):
        # A label that was broken by hand is shaded as two rows.
        return float(not lower_case or bool(above.values) or above.source.text.endswith(":"))
    if above.stub and above.is_record and line.is_record and not lower_case:
        return None if _OPEN_RANGE.search(above.values[-1].phrase.text) else 1.0
    return None


def _names_a_section(line: RowLine, below: RowLine) -> bool:
    """Whether a line may be a label for the rows under it, by having nothing beside it."""
    apart = below.source.y1 - line.source.y1 > INTERLEAVED * line.source.size
    return apart and bool(below.stub) and not line.values


def _goes_on(above: RowLine, line: RowLine) -> bool:
    """Whether a line's only text ends a sentence that the line above broke off."""
    own, *others = line.entries
    texts = [entry.phrase for entry in above.entries if entry.first == own.first]
    if others or not texts or not own.phrase.text[0].islower():
        return False
    return texts[-1].is_wordy and bool(UNFINISHED.search(texts[-1].text[-6:]))


def _spans_figures(line: RowLine, other: RowLine) -> bool:
    """Whether a text reaches over several figures, which would be one cell if they shared a row."""
    return other.is_record and any(
        sum(entry.first <= value.first <= entry.last for value in other.values) > 1
        for entry in line.entries
        if entry.first != entry.last
    )


def _predict(features: list[float]) -> float:
    return 1 / (1 + math.exp(-log_odds(features, load_trees(TREES))))
