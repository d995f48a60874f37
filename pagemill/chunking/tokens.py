"""Counts a text's tokens, with an embedding model's tokenizer or by an estimate."""

from collections.abc import Callable
from typing import Protocol

ASCII_PER_TOKEN = 4  # the usual figure for English; other scripts take about a token a character

Count = Callable[[str], int]


class TokenCounter(Protocol):
    @property
    def max_tokens(self) -> int:
        """The most that the model reads."""

    def count_tokens(self, text: str) -> int:
        """All that the model is given for this passage: its prefix and special tokens too."""


def estimate_tokens(text: str) -> int:
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return -(-plain // ASCII_PER_TOKEN) + len(text) - plain
