"""Mends words that a line's end broke, at a hyphen or in Korean.

Layout leaves a mark at each such break, and the rest of the document serves as the dictionary.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from pagemill.document import Block, StyledText
from pagemill.document.layout_cues import BREAK_SPACE
from pagemill.layout.text import HANGUL, moved_offsets

Mender = Callable[[StyledText], StyledText]

SOFT_HYPHEN = "\u00ad"
SAMPLE = 3  # broken words that are found whole elsewhere, to tell whether a document hyphenates

_HYPHEN_BREAK = re.compile(rf"-?{SOFT_HYPHEN}+")
_BEFORE = re.compile(r"[\w-]*$")
_AFTER = re.compile(r"[\w-]*")
_TOKEN = re.compile(r"\w+(?:-\w+)*")
_CODE = re.compile(r"[a-z]\d|\d[a-z]{1,2}-|-\d+-|-\d{3}")  # as in XR7-AB and INV-KR-2041
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "och", "og"})
# As first parts these make compounds far more often than they begin a longer word.
_FIRST_PARTS = re.compile(
    "well|self|non|long|short|high|low|full|half|third|cross|ill|large|small|year|so|world|state"
    "|cost|real|open|one|two|three|four|five|twenty|thirty|forty|fifty|follow|e"
)
_LAST_PARTS = re.compile("based|related|term|known|year|specific|free|scale|driven|owned|party|up")
_LINKED = re.compile(r"\w-(?:to|of|by|in|and|the)-\w|^part-time")  # as in up-to-date
_SUFFIXES = re.compile("ers?|est|ly|ing|ness|ment|abl[ey]|ity|ities|ized?")

SPLITS = 0.04  # of the breaks; with fewer that are plainly in a word, it wraps at spaces only
PAIR_WEIGHT = 0.5  # in occurrences: what the two syllables' habits count beside the pair's own
KNOWN = 5  # occurrences that general knowledge of a syllable is worth

_PAIR = re.compile(f"(?=([{HANGUL}])( ?)([{HANGUL}]))")
_KOREAN_BREAK = re.compile(f"(?<=(.)){BREAK_SPACE}(?=([{HANGUL}]+))")
_OTHER_BREAK = re.compile(BREAK_SPACE)
# Particles and endings, which never stand alone.
_ENDING = re.compile(
    "[을를은는의에가와과로며고서다요]|으로|에[서는게]|부터|까지|[습합됩입]?니다|[했한된됐였었았]다|하[는고여며]"
)
_END_WORDS = "은는을를의에와과며고서로도면게된한할될"
_BEGIN_NONE = "을를은는의에며습니됩합었았였했된될"


def mend_breaks(blocks: Sequence[Block]) -> Sequence[Block]:
    for mark, mender in ((SOFT_HYPHEN, _hyphen_mender), (BREAK_SPACE, _korean_mender)):
        if any(block.cues and mark in block.text for block in blocks):
            mend = mender("\n".join(block.text for block in blocks))
            blocks = [_mended(b, mend) if b.cues and mark in b.text else b for b in blocks]
    return blocks


def _mended(block: Block, mend: Mender) -> Block:
    cells = tuple(cell.with_text(mend(cell.styled)) for cell in block.cells)
    text = mend(block.styled)
    starts = block.box_starts and moved_offsets(block.box_starts, block.text, text.text)
    return replace(block.with_text(text), cells=cells, box_starts=starts)


def _hyphen_mender(document: str) -> Mender:
    return _Vocabulary(document).mend


class _Vocabulary:
    def __init__(self, text: str) -> None:
        text = text.lower()
        unbroken = (token for token in set(text.split()) if SOFT_HYPHEN not in token)
        self._words = set(_TOKEN.findall(" ".join(unbroken)))
        parts = [_word_parts(match) for match in _HYPHEN_BREAK.finditer(text)]
        closed = sum(a + b in self._words for a, b in parts)
        kept = sum(f"{a}-{b}" in self._words for a, b in parts)
        # Word processors and browsers break lines only at the hyphens that were typed.
        self._hyphenates = closed > kept / 4 or kept < SAMPLE

    def mend(self, text: StyledText) -> StyledText:
        return text.sub(_HYPHEN_BREAK, lambda match: self._joint(*_word_parts(match)))

    def _joint(self, before: str, after: str) -> str:
        a, b = before.lower(), after.lower()
        if not (before[-1:].isalpha() and after[:1].isalpha()) or f"{a}-{b}" in self._words:
            return "-"
        if (before + after).isupper() and _CODE.search(f"{a}-{b}"):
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


def _word_parts(match: re.Match[str]) -> tuple[str, str]:
    before = _BEFORE.search(match.string[max(0, match.start() - 40) : match.start()])
    after = _AFTER.match(match.string, match.end())
    return before[0] if before else "", after[0] if after else ""


def _korean_mender(document: str) -> Mender:
    pairs = Counter(_PAIR.findall(document))
    ends = Counter({(syllable, " "): KNOWN for syllable in _END_WORDS})
    starts = Counter({(syllable, ""): KNOWN for syllable in _BEGIN_NONE})
    for (before, space, after), count in pairs.items():
        ends[before, space] += count
        starts[after, space] += count

    def is_inside_word(before: str, after: str) -> bool:
        # Two in three neighbours have no space between them.
        odds = (ends[before, ""] + 1) / (ends[before, " "] + 0.5)
        odds *= (starts[after, ""] + 1) / (starts[after, " "] + 0.5)
        habit = odds / (odds + 2)
        joined = pairs[before, "", after] + PAIR_WEIGHT * habit
        return joined > pairs[before, " ", after] + PAIR_WEIGHT * (1 - habit)

    rests = [rest for _, rest in _KOREAN_BREAK.findall(document)]
    splits_words = sum(bool(_ENDING.fullmatch(rest)) for rest in rests) > SPLITS * len(rests)

    def joint(match: re.Match[str]) -> str:
        before, rest = match.groups()
        inside = _ENDING.fullmatch(rest) or (splits_words and is_inside_word(before, rest[0]))
        return "" if inside else " "

    return lambda text: text.sub(_KOREAN_BREAK, joint).sub(_OTHER_BREAK, lambda _: " ")
