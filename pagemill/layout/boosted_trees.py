"""Scores a row of features with gradient-boosted trees that are stored as JSON."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

# A leaf's log odds, or a feature's name or index, a threshold, and the trees up to and above it.
Tree = Any


@cache
def load_trees(path: Path) -> list[Tree]:
    trees: list[Tree] = json.loads(path.read_bytes())
    return trees


def log_odds(row: Mapping[str, float] | Sequence[float], trees: Sequence[Tree]) -> float:
    total = 0.0
    for node in trees:
        while node.__class__ is list:
            node = node[2] if row[node[0]] <= node[1] else node[3]
        total += node
    return total
