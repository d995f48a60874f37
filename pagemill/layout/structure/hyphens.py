"""Whether a hyphen that ended a line belongs to the word. The document is its own dictionary."""

import re
from collections.abc import Callable

SOFT_HYPHEN = "\u00ad"
SAMPLE = 3  # broken words that are found whole elsewhere, to tell whether a document hyphenates

_BREAK = re.compile(rf"-?{SOFT_HYPHEN}+")
_BEFORE = re.compile(r"[\w-]*$")
_AFTER = re.compile(r"[\w-]*")
_TOKEN = re.compile(r"\w+(?:-\w+)*")
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "och", "og"})
# As first parts these make compounds far more often than they begin a longer word.
_FIRST_PARTS = re.compile(
    "well|self|non|long|short|high|low|full|half|third|cross|ill|large|small|year|so|world|state"
    "|cost|real|open|one|two|three|four|five|twenty|thirty|forty|fifty|follow|e"
)
_LAST_PARTS = re.compile("based|related|term|known|year|specific|free|scale|driven|owned|party|up")
_LINKED = re.compile(r"\w-(?:to|of|by|in|and|the)-\w|^part-time")  # as in up-to-date
_SUFFIXES = re.compile("ers?|est|ly|ing|ness|ment|abl[ey]|ity|ities|ized?")


def hyphen_mender(document: str) -> Callable[[str], str]:
    return _Dictionary(document).mend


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
        if b in _CONJUNCTIONS and (len(a) > 4 or _FIRST_PARTS.fullmatch(a)):
            return "- "  # short- and long-term
        if not self._hyphenates or (after[0].isupper() and not before.isupper()):
            return "-"
        first, last = a.rpartition("-")[2], b.partition("-")[0]
        if _SUFFIXES.fullmatch(last):
            return ""
        shortest = 2 if "-" in a + b else 4  # quality-of-life, but not in-formation
        are_words = min(len(first), len(last)) >= shortest and {first, last} <= self._words
        if _LINKED.search(f"{a}-{b}"):
            return "-"
        compounds = _FIRST_PARTS.fullmatch(first) or _LAST_PARTS.fullmatch(last)
        return "-" if are_words or compounds else ""


def _parts(match: re.Match[str]) -> tuple[str, str]:
    before = _BEFORE.search(match.string[max(0, match.start() - 40) : match.start()])
    after = _AFTER.match(match.string, match.end())
    return before[0] if before else "", after[0] if after else ""
