"""Scores candidates with small boosted trees, which `tools/headings/train.py` learns."""

import json
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pagemill.layout.structure.headings.features import Features

TREES = Path(__file__).with_name("trees.json")
STYLE_WEIGHT = 0.35  # of a score; a document uses one style for one purpose, mostly

# A leaf's value, or a feature's name, a threshold, and the trees for up to it and above it.
Tree = Any


@cache
def _trees() -> list[Tree]:
    trees: list[Tree] = json.loads(TREES.read_bytes())
    return trees


def log_odds(row: Features, trees: Sequence[Tree]) -> float:
    total = 0.0
    for node in trees:
        while node.__class__ is list:
            node = node[2] if row[node[0]] <= node[1] else node[3]
        total += node
    return total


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
    return smoothed([log_odds(row, _trees()) for row in rows], styles)
