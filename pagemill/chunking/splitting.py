"""Where text may be cut, from the best place to the worst."""

import re
import unicodedata
from enum import IntEnum
from itertools import pairwise
from zlib import crc32


class Seam(IntEnum):
    """What lies between two pieces of a document. The higher, the better a place for a cut."""

    BOUND = 0  # under a heading, or between a table and its caption
    CHARACTER = 1
    WORD = 2
    CLAUSE = 3
    SENTENCE = 4
    LINE = 5
    ITEM = 6
    PARAGRAPH = 7
    TABLE = 8
    SECTION = 9
    PAGE = 10  # a section that opens a page, as every slide does


_CLOSERS = r"""["'”’»)\]」』）】]*"""
# Each matches what ends a part, with the space after it.
_ENDS = {
    Seam.LINE: re.compile(r"\n+"),
    Seam.SENTENCE: re.compile(
        rf"[.!?…؟।]{_CLOSERS}\s+(?![a-z])"
        rf"|[。！？｡]+{_CLOSERS}\s*"
        r"|(?<=[다요까죠])[.!?](?=[가-힣])"  # Korean, with the space left out
    ),
    Seam.CLAUSE: re.compile(r"[,;:|.!?]\s+|[，、；：]\s*"),
    Seam.WORD: re.compile(r"\s+"),
}
# An initial, `U.S.`, a title, or the number of an item.
_NO_END = re.compile(
    r"(?:\b[A-Z]|\b(?:[A-Za-z]\.)+[A-Za-z]|\b(?:Mrs?|Ms|Dr|Prof|St|No|Fig|Eq|vs|cf)|^\d{1,2})\.\s"
)
_LONGEST_ABBREVIATION = 8
_MANY_WORDS = 1000  # with no stop among them; packing them one by one takes seconds
_ONE_IN = 16  # of the spaces among so many words is then a cut
_KEY_CHARACTERS = 12  # before a space, which decide whether it is


def split(text: str) -> tuple[Seam, list[str]]:
    """At the best kind of seam that the text has. Joined again, the parts are the text."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    for seam, pattern in _ENDS.items():
        cuts = [
            match.end()
            for match in pattern.finditer(text, first, last)
            if seam is not Seam.SENTENCE or not _abbreviates(text, match.start())
        ]
        if seam is Seam.WORD and len(cuts) > _MANY_WORDS:
            cuts = _thinned(cuts, text)
        if cuts := [cut for cut in cuts if cut < last]:
            return seam, [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    middle = (first + last) // 2
    while middle > first + 1 and unicodedata.category(text[middle]).startswith("M"):
        middle -= 1  # an accent stays on its letter
    return Seam.CHARACTER, [text[:middle], text[middle:]]


def _thinned(cuts: list[int], text: str) -> list[int]:
    """Chosen by their text, as ids need."""
    # Not the first few: with less text before them, they could be chosen in each rest.
    some = [
        cut
        for cut in cuts[_KEY_CHARACTERS:]
        if crc32(text[cut - _KEY_CHARACTERS : cut].encode()) % _ONE_IN == 0
    ]
    return some if 1 < len(some) < len(cuts) / 2 else cuts[::_ONE_IN]


def _abbreviates(text: str, stop: int) -> bool:
    found = _NO_END.finditer(text, max(0, stop - _LONGEST_ABBREVIATION), stop + 2)
    return any(match.end() == stop + 2 for match in found)
