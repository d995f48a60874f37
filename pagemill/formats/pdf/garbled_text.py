"""Finds garbled text, where a text layer does not say what the page shows."""

import re
from collections import defaultdict
from collections.abc import Sequence

from pagemill.document import StyledText
from pagemill.formats.pdf.characters.symbols import ICONS
from pagemill.formats.pdf.text_layer import TextRun
from pagemill.layout.page.elements import Word

UNMAPPED = 0.08  # of a run's characters; an unmapped bullet or symbol is normal
FEWEST_UNMAPPED = 4
SAMPLE = 600  # characters of each font
ENOUGH = 40  # characters; fewer prove nothing
ODD = 0.5  # of a font's characters are in words that no language has
WORDS_IN_CODE = 0.4  # of its characters: markup and code have odd signs between real words
ODD_IN_OCR = 0.3  # of an OCR layer's are neither words nor numbers
SPECKS = 0.6  # or stand alone, as where a drawing was read as text
FEWEST_VOWELS = 0.2  # of Latin letters; languages have 0.3 or more, and shifted alphabets 0.15
FEWEST_COMMON = 0.43  # are the nine commonest; languages have 0.5 or more
MANY_LETTERS = 150
NARROWEST = 0.7  # ems a character
ICON_WIDTH = 0.86  # ems; digits and signs such as ≥ are narrower

_UNMAPPED = re.compile("[\ufffd\ue000-\uf8ff\U000f0000-\U0010ffff\x00-\x08\x0e-\x1f\x7f-\x9f]")
_UNMAPPED_WORD = re.compile(f"(?<![^ ])(?=[^ ]*{_UNMAPPED.pattern})[^ ]+ ?")
# One such glyph changes a word or a figure. Before a capital it is a bullet.
_LOST = re.compile("[\ufffd\ue000-\uf8ff]")
_LOST_IN_WORD = re.compile(
    rf"[^\W_]{_LOST.pattern}[^\W_]|\d ?{_LOST.pattern}[a-z]|\S {_LOST.pattern} ?\d"
    r"|[a-z\d]\ufffd|\ufffd[a-z\d]"
)
_TEX_MATH = re.compile("cmex|cmsy|cmmi|lmmath|[tp]x(?:ex|sy)", re.IGNORECASE)
_OUTER_SPACE = re.compile(r"^\s+|(?<!\s)\s+$")
_LINK = re.compile(r"://|www\.|\w@\w")
# Signs amid letters, runs of signs, a capital after each few letters, or accents on most letters.
_ODD = re.compile(
    r'[A-Za-z][!"#$%*+;<=>?@\\^`{|}~¡-¬®-¿]+[A-Za-z\d]|[!"#$%&*+;<=>?@\\^`{|}~][^\w\s]*[!#$%&+<>?@^~]'
    r"|[a-z][A-Z]+[a-z]{0,2}[A-Z]+[a-z]|[¡-ÿ]{3}|[a-z]\d+[a-z]+\d"
)
_PLAIN = re.compile(
    r"\W{0,2}(?:[^\W\d_]+(?:[-'’./][^\W\d_]+)*|\d+(?:[-.,/:]\d+)*\w{0,3}|.*[\u0590-\ud7a3].*)?\W{0,3}|\.+"
)
_SYMBOL_FONT = re.compile(r"cmex|cmsy|math|symbol|dings|dingbat|extra$", re.IGNORECASE)
_LATIN_WORD = re.compile(r"[A-Za-z]{4,}")
_SMALL_WORD = re.compile(r"\b[a-z]{3,}\b")
_COMMON = re.compile("[aeilnorst]")
_SQUARE = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")
_VOWEL = re.compile(r"[aeiouyAEIOUY]")


def garbled(runs: Sequence[TextRun]) -> list[TextRun]:
    """The runs whose glyphs map to nothing, or whose font maps them to nonsense."""
    by_font: dict[str | None, list[TextRun]] = defaultdict(list)
    for run in runs:
        by_font[None if run.invisible else run.span["font"]].append(run)
    found: list[TextRun] = []
    for font, own in by_font.items():
        if font and _SYMBOL_FONT.search(font):
            continue
        text = " ".join([run.span["text"] for run in own])
        if font is None:
            found += own if _is_bad_ocr(" ".join([run.text for run in own])) else []
        elif (not own[0].words[0].mono and _is_nonsense(text)) or _is_squeezed(own, text):
            found += own
        elif _UNMAPPED.search(text):
            found += [run for run in own if _is_unmapped(run.text)]
    if _LOST.search("".join([word.text for run in runs for word in run.words])):
        found += [run for run in runs if _has_lost_letter(run) and run not in found]
    return found


def _has_lost_letter(run: TextRun) -> bool:
    """TeX's large brackets and sums have no characters, and a model would do no better."""
    if run.invisible or not _LOST_IN_WORD.search(run.text):
        return False
    if any(_TEX_MATH.search(word.font) for word in run.words):
        return False
    return bool(_LOST_IN_WORD.search(" ".join(["•" if _is_icon(w) else w.text for w in run.words])))


def _is_icon(word: Word) -> bool:
    is_wide = len(word.text) == 1 and word.x1 - word.x0 > ICON_WIDTH * word.size
    return bool(ICONS.search(word.font) or (is_wide and _LOST.match(word.text)))


def without_unmapped(text: StyledText) -> StyledText:
    """Drops the words that hold an unmapped glyph."""
    return text.sub(_UNMAPPED_WORD, lambda _: "").sub(_OUTER_SPACE, lambda _: "")


def _is_unmapped(text: str) -> bool:
    unmapped = _UNMAPPED.findall(text)
    # One symbol again and again is a leader or a rule.
    varied = len(set(unmapped)) > 1 or "\ufffd" in unmapped
    return varied and len(unmapped) >= FEWEST_UNMAPPED and len(unmapped) > UNMAPPED * len(text)


def _is_squeezed(runs: Sequence[TextRun], text: str) -> bool:
    """Whether Chinese characters, which are square, are as narrow as the letters they replace."""
    square = 0 if text.isascii() else len(_SQUARE.findall(text))
    ems = sum(max(run.box.width, run.box.height) / run.size for run in runs) if square else 0
    return square > max(ENOUGH, len(text) / 2) and ems < NARROWEST * square


def _is_bad_ocr(text: str) -> bool:
    words = [word for word in text.split() if not _LINK.search(word)]
    odd = sum(len(word) for word in words if not _PLAIN.fullmatch(word))
    specks = sum(len(word) + 1 for word in words if len(word) < 3 and word.isascii())
    illegible = odd > ODD_IN_OCR * len(text) or specks > SPECKS * len(text) or _is_nonsense(text)
    return len(text) > ENOUGH and illegible


def _is_nonsense(text: str) -> bool:
    middle = max(0, (len(text) - SAMPLE) // 2)
    sample = text[middle : middle + SAMPLE]
    if len(sample) < ENOUGH:
        return False
    words = [word for word in sample.split() if not _LINK.search(word)]
    letters = "".join(_LATIN_WORD.findall(" ".join(words)))
    small = "".join(_SMALL_WORD.findall(" ".join(words)))
    usual = len(_COMMON.findall(small)) >= FEWEST_COMMON * len(small)
    if len(small) > MANY_LETTERS and not usual:
        return True
    is_code = usual and len(small) > WORDS_IN_CODE * len(sample)
    if not is_code and sum([len(w) for w in words if _ODD.search(w)]) > ODD * len(sample):
        return True
    enough = len(letters) > max(ENOUGH, len(sample) / 3)
    return enough and len(_VOWEL.findall(letters)) < FEWEST_VOWELS * len(letters)
