"""Whether a Korean line broke at a space or inside a word. The document shows how it spaces."""

import re
from collections import Counter
from collections.abc import Callable

from pagemill.document.cues import BREAK_SPACE
from pagemill.layout.text import HANGUL

SPLITS = 0.04  # of the breaks; with fewer that are plainly in a word, it wraps at spaces only
PAIR_WEIGHT = 0.5  # in occurrences: what the two syllables' habits count beside the pair's own
KNOWN = 5  # occurrences that general knowledge of a syllable is worth

_PAIR = re.compile(f"(?=([{HANGUL}])( ?)([{HANGUL}]))")
_BREAK = re.compile(f"(?<=(.)){BREAK_SPACE}(?=([{HANGUL}]+))")
# Particles and endings, which never stand alone.
_ENDING = re.compile(
    "[을를은는의에가와과로며고서다요]|으로|에[서는게]|부터|까지|[습합됩입]?니다|[했한된됐였었았]다|하[는고여며]"
)
_END_WORDS = "은는을를의에와과며고서로도면게된한할될"
_BEGIN_NONE = "을를은는의에며습니됩합었았였했된될"


def break_mender(document: str) -> Callable[[str], str]:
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

    rests = [rest for _, rest in _BREAK.findall(document)]
    splits_words = sum(bool(_ENDING.fullmatch(rest)) for rest in rests) > SPLITS * len(rests)

    def joint(match: re.Match[str]) -> str:
        before, rest = match.groups()
        inside = _ENDING.fullmatch(rest) or (splits_words and is_inside_word(before, rest[0]))
        return "" if inside else " "

    return lambda text: _BREAK.sub(joint, text).replace(BREAK_SPACE, " ")
