"""Scores candidates with small boosted trees, which `tools/headings/train.py` learns."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path

from pagemill.layout.boosted_trees import load_trees, log_odds
from pagemill.layout.structure.headings.features import Features
from pagemill.layout.structure.headings.passages import POSTER
from pagemill.layout.structure.headings.type_sizes import LARGER_TYPE

TREES = Path(__file__).with_name("trees.json")
STYLE_WEIGHT = 0.35  # of a score; a document uses one style for one purpose, mostly
UNUSUAL = 0.6  # of the lines in a face; so many end otherwise than a lead-in does
ASIDE = 3.0  # ems further in than the other lines in its face, as beside a picture

# The log odds that a line needs. Losing a heading costs more than a false one does.
USUAL_NAME = -4.0  # `References`, of which outlines taught the trees nothing
DISPLAYED = -3.0
STANDS_OUT = -1.5
PLAIN = 0.0
LEAD_IN = 3.0


def smoothed(scores: Sequence[float], styles: Sequence[Hashable]) -> list[float]:
    """Moves each score towards the mean of its style."""
    alike = defaultdict(list)
    for style, score in zip(styles, scores, strict=True):
        alike[style].append(score)
    means = {style: sum(own) / len(own) for style, own in alike.items()}
    return [
        score + STYLE_WEIGHT * (means[style] - score)
        for style, score in zip(styles, scores, strict=True)
    ]


def heading_scores(rows: Sequence[Features], styles: Sequence[Hashable]) -> list[float]:
    """The log odds that each candidate is a heading."""
    return smoothed([log_odds(row, load_trees(TREES)) for row in rows], styles)


def threshold(row: Features, *, stands_out: bool) -> float:
    """The score above which a line is a heading, by what is known of it besides."""
    marked = stands_out or row["capitals"] or row["bold"]
    if row["section_name"] and marked and row["to_prose"] < 2:
        return USUAL_NAME
    odd_end = row["unusual_colon"] > UNUSUAL or (
        row["unusual_stop"] > UNUSUAL and not row["sentence"]
    )
    punctuated = odd_end or (row["code"] and row["colon"])
    if punctuated and not row["numbered"] and row["size"] < LARGER_TYPE:
        return LEAD_IN
    if stands_out and row["size"] >= POSTER and not (row["stop"] or row["lower"] or row["sign"]):
        return DISPLAYED
    return STANDS_OUT if stands_out and row["unusual_indent"] < ASIDE else PLAIN
