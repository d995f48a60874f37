"""Tells a text layer that says what the page shows from one that does not."""

import re
from collections import defaultdict
from collections.abc import Sequence

from pagemill.readers.pdf.text import Run

UNMAPPED = 0.2  # of a run's characters; an unmapped bullet or symbol is normal
SAMPLE = 600  # characters of each font
ENOUGH = 40  # characters; fewer prove nothing
ODD = 0.5  # of a font's characters are in words that no language has
ODD_IN_OCR = 0.25
FEWEST_VOWELS = 0.2  # of Latin letters; languages have 0.3 or more, and shifted alphabets 0.15

_UNMAPPED = re.compile("[\ufffd\ue000-\uf8ff\U000f0000-\U0010ffff\x00-\x08\x0e-\x1f\x7f-\x9f]")
_LINK = re.compile(r"://|www\.|\w@\w")
# Signs amid letters, runs of signs, a capital after each few letters, or accents on most letters.
_ODD = re.compile(
    r'[A-Za-z][!"#$%*+;<=>?@\\^`{|}~¡-¬®-¿]+[A-Za-z\d]|[!"#$%&*+;<=>?@\\^`{|}~][^\w\s]*[!#$%&+<>?@^~]'
    r"|[a-z][A-Z]+[a-z]{0,2}[A-Z]+[a-z]|[¡-ÿ]{3}|[a-z]\d+[a-z]+\d"
)
_LATIN_WORD = re.compile(r"[A-Za-z]{4,}")
_VOWEL = re.compile(r"[aeiouyAEIOUY]")


def garbled(runs: Sequence[Run]) -> list[Run]:
    """Those with glyphs that map to nothing, or in a font that maps them to nonsense."""
    by_font: dict[tuple[str, bool], list[Run]] = defaultdict(list)
    for run in runs:
        by_font[run.span["font"], run.hidden].append(run)
    found: list[Run] = []
    for (_, hidden), own in by_font.items():
        text = " ".join([run.span["text"] for run in own])
        is_code = own[0].words[0].mono and not hidden
        if not is_code and _is_nonsense(text, ODD_IN_OCR if hidden else ODD):
            found += own
        elif _UNMAPPED.search(text):
            found += [run for run in own if _is_unmapped(run.text)]
    return found


def without_unmapped(text: str) -> str:
    return " ".join(word for word in text.split(" ") if not _is_unmapped(word, fewest=1))


def _is_unmapped(text: str, fewest: int = 4) -> bool:
    unmapped = _UNMAPPED.findall(text)
    # One symbol again and again is a leader or a rule.
    varied = len(set(unmapped)) > 1 or "\ufffd" in unmapped
    return varied and len(unmapped) >= fewest and len(unmapped) > UNMAPPED * len(text)


def _is_nonsense(text: str, limit: float) -> bool:
    middle = max(0, (len(text) - SAMPLE) // 2)
    sample = text[middle : middle + SAMPLE]
    if len(sample) < ENOUGH:
        return False
    words = [word for word in sample.split() if not _LINK.search(word)]
    if sum([len(word) for word in words if _ODD.search(word)]) > limit * len(sample):
        return True
    letters = "".join(_LATIN_WORD.findall(" ".join(words)))
    enough = len(letters) > max(ENOUGH, len(sample) / 3)
    return enough and len(_VOWEL.findall(letters)) < FEWEST_VOWELS * len(letters)
