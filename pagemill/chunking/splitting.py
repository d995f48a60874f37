"""Counting tokens with no tokenizer, and cutting text to fit."""

import re
from collections.abc import Iterator

ASCII_PER_TOKEN = 4  # the usual figure for English; other scripts take about a token a character

# Best first. Each matches the end of a piece, so that cutting there drops nothing.
_BREAKS = (re.compile(r"\n"), re.compile(r"[.!?]\s|[。！？]"), re.compile(r"\s"))


def weight(text: str) -> int:
    """Tokens times ASCII_PER_TOKEN: unlike a rounded count, it adds up when texts are joined."""
    if text.isascii():
        return len(text)
    plain = len(text.encode("ascii", "ignore"))
    return plain + (len(text) - plain) * ASCII_PER_TOKEN


def count_tokens(text: str) -> int:
    return -(-weight(text) // ASCII_PER_TOKEN)


def split_text(text: str, limit: int) -> Iterator[str]:
    """Pieces of at most `limit` weight, cut at a line, else a sentence, else a word."""
    if weight(text) <= limit:
        yield text
        return
    start = 0
    while start < len(text):
        end = start + _fitting_length(text[start : start + limit], limit)
        if end < len(text):
            end = _best_break(text, start, end)
        if piece := text[start:end].strip():
            yield piece
        start = end


def _fitting_length(text: str, limit: int) -> int:
    length = len(text)
    while length > 1 and (excess := weight(text[:length]) - limit) > 0:
        length -= -(-excess // ASCII_PER_TOKEN)
    return max(1, length)


def _best_break(text: str, start: int, end: int) -> int:
    earliest = start + (end - start) // 4  # a better break is not worth a scrap of a piece
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, end)]:
            return ends[-1]
    return end
