"""Whether a hyphen that ended a line belongs to the word. The document is its own dictionary."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from pagemill.document import Block

SOFT_HYPHEN = "\u00ad"
SAMPLE = 3  # broken words that are found whole elsewhere, to tell whether a document hyphenates

_BREAK = re.compile(rf"-?{SOFT_HYPHEN}+")
_BEFORE = re.compile(r"[\w-]*$")
_AFTER = re.compile(r"[\w-]*")
_TOKEN = re.compile(r"\w+(?:-\w+)*")
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "och", "og"})
# As first parts these make compounds far more often than they begin a longer word.
_FIRST_PARTS = frozenset(
    [
        "well",
        "self",
        "non",
        "long",
        "short",
        "high",
        "low",
        "full",
        "half",
        "third",
        "cross",
        "ill",
        "two",
        "three",
        "four",
        "five",
        "large",
        "small",
        "year",
        "so",
        "world",
        "state",
        "cost",
        "real",
        "open",
        "one",
        "twenty",
        "thirty",
        "forty",
        "fifty",
    ]
)
_LAST_PARTS = frozenset(
    [
        "based",
        "related",
        "term",
        "known",
        "year",
        "specific",
        "free",
        "scale",
        "driven",
        "owned",
        "party",
    ]
)
_SUFFIXES = frozenset(
    ["er", "ers", "est", "ly", "ing", "ness", "ment", "able", "ably", "ity", "ities", "ize", "ized"]
)


def mend_hyphens(blocks: Sequence[Block]) -> list[Block]:
    broken = [block for block in blocks if block.cues and SOFT_HYPHEN in block.text]
    if not broken:
        return list(blocks)
    dictionary = _Dictionary("\n".join(block.text for block in blocks))

    def mended(block: Block) -> Block:
        cells = tuple(replace(cell, text=dictionary.mend(cell.text)) for cell in block.cells)
        return replace(block, text=dictionary.mend(block.text), cells=cells)

    return [mended(b) if b.cues and SOFT_HYPHEN in b.text else b for b in blocks]


class _Dictionary:
    def __init__(self, text: str) -> None:
        text = text.lower()
        unbroken = (token for token in set(text.split()) if SOFT_HYPHEN not in token)
        self._words = set(_TOKEN.findall(" ".join(unbroken)))
        parts = [_parts(match) for match in _BREAK.finditer(text)]
        closed = sum(a + b in self._words for a, b in parts)
        kept = sum(f"{a}-{b}" in self._words for a, b in parts)
        # Word processors and browsers break lines only at the hyphens that were typed.
        self._hyphenates = closed > kept / 4 or kept < SAMPLE

    def mend(self, text: str) -> str:
        return _BREAK.sub(lambda match: self._joint(*_parts(match)), text)

    def _joint(self, before: str, after: str) -> str:
        a, b = before.lower(), after.lower()
        if not (before[-1:].isalpha() and after[:1].isalpha()) or f"{a}-{b}" in self._words:
            return "-"
        if a + b in self._words:
            return ""
        if b in _CONJUNCTIONS and (len(a) > 4 or a in _FIRST_PARTS):
            return "- "  # short- and long-term
        if not self._hyphenates or (after[0].isupper() and not before.isupper()):
            return "-"
        first, last = a.rpartition("-")[2], b.partition("-")[0]
        if last in _SUFFIXES:
            return ""
        shortest = 2 if "-" in a + b else 4  # quality-of-life, but not in-formation
        are_words = min(len(first), len(last)) >= shortest and {first, last} <= self._words
        return "-" if are_words or first in _FIRST_PARTS or last in _LAST_PARTS else ""


def _parts(match: re.Match[str]) -> tuple[str, str]:
    before = _BEFORE.search(match.string[max(0, match.start() - 40) : match.start()])
    after = _AFTER.match(match.string, match.end())
    return before[0] if before else "", after[0] if after else ""
