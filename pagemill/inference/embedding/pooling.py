"""The ways in which sentence-transformers makes one vector of a text's tokens."""

from collections.abc import Callable

import numpy as np

from pagemill.inference.embedding.weights import Floats

POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(0),
    "mean": lambda tokens: tokens.mean(0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, range(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
