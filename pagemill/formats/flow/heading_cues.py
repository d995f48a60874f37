"""What the words of a line say about its being a heading: its number, or that it is none."""

import re
import unicodedata
from typing import NamedTuple

from pagemill.layout.text import CAPTION, HANGUL, TABLE_NOTE, UNSPACED, ends_sentence

LONGEST_HEADING = 110  # Latin letters; one of Korean or Chinese counts as two
_GANADA = "가나다라마바사아자차카타파하"
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV"]

# The styles of numbers, in the order in which they nest as a rule.
_STYLES = {
    "appendix": r"[<\[【(]?(?:붙 ?임|별 ?[첨지표]|참 ?고|첨 ?부|부 ?록|서 ?식)"
    r" ?(\d*)(?:[>\]】)]|(?= ))"
    r"|(?i:appendix|annex) (\w{1,2})\b|부 ?칙\b",
    "part": r"제 ?(\d+) ?[편부](?= |$)|(?:Part|PART) (\d+|[IVX]+)\b",
    "chapter": r"[제第] ?(\d+) ?[장章](?:의 ?\d+)?(?=[ .]|$)|(?:Chapter|CHAPTER) (\d+|[IVX]+)\b",
    "section": r"[제第] ?(\d+) ?[절節](?=[ .]|$)",
    "subsection": r"제 ?(\d+) ?관(?= |$)",
    "article": r"제 ?(\d+) ?조(?:의 ?\d+)?(?=[ (\[【]|$)|(?:Article|ARTICLE) (\d+|[IVX]+)\b",
    "roman": r"([Ⅰ-Ⅻ])[. ]|([IVX]{1,4})\.(?= |[^\x00-\x7f])",
    "1": r"(\d{1,2})(?= )",
    "1.": r"(\d{1,2})\.(?! ?\d{1,2}\b)",
    "1.1": r"\d{1,2}[.-](\d{1,2})(?:\.(?!\d)|(?= ))",
    "1.1.1": r"\d{1,2}[.-]\d{1,2}[.-](\d{1,2})(?:\.(?!\d)|(?= ))",
    "1.1.1.1": r"(?:\d{1,2}\.){3,}(\d{1,2})\.?(?= )",
    "A.": r"([A-Z])\.(?= )",
    "가.": rf"([{_GANADA}])\.",
    "□": r"[□■❏❐❑▣◆◇◈]",
    "1)": r"(\d{1,2})\)",
    "가)": rf"([{_GANADA}a-z])\)",
    "(1)": r"\((\d{1,2})\)",
    "(가)": rf"\(([{_GANADA}a-z])\)",
    "①": r"([①-⑳❶-❿➀-➓])",
}
_NUMBER = re.compile("|".join(f"(?P<s{n}>{each})" for n, each in enumerate(_STYLES.values())))
_NAMES = list(_STYLES)

_WIDE = re.compile(f"[{HANGUL}{UNSPACED}]")
_WORD = re.compile(r"[^\W\d_] ?[^\W\d_]")
_BULLET = re.compile(r"[-–—*※•·∙ㆍ○◦ㅇ❍◯☞→⇒⇨▪▫✓☐☑☒]|o ")
_FIELD = re.compile(r"[:：] ?\S")
_KOREAN_SENTENCE = re.compile(r"(?:니다|[한된있없이는였했]다|세요|시오|바람|[있없]음)[.!]?$")
_SIGNATURE = re.compile(
    r"(?:귀 ?[하중]|올림|드림|\( ?(?:인|직인|서명[^)]*) ?\))$|^(?:Dear|Sincerely|Yours)\b|@|://|___"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[\d ]{2,7})?[.년][\d ]*(?:[.월][\d ]*[.일]?)? ?(?:\(\w\))?"
    rf"|(?:\d\d? )?{_MONTH}(?: \d\d?\w*,?)? \d{{4}}"
)
_LEADER = re.compile(r"(?:[.·‥…ㆍ․-] ?){4,}\d*$")
PAGE_NUMBER = re.compile(r"[ .·‥…ㆍ․-]+\d{1,3}$")
CONTENTS = re.compile(r"\W*(?:목 ?차|차 ?례|순 ?서|目 ?次|(?:table of )?contents)\W*", re.I)


class Number(NamedTuple):
    style: str
    rank: int  # a lower one lies above a higher one, where type sizes do not tell
    value: int  # 0 if it has none
    end: int  # in the text


def number_of(text: str) -> Number | None:
    if not (found := _NUMBER.match(text)):
        return None
    rank = int(str(found.lastgroup)[1:])
    signs = [group for group in found.groups() if group is not None][1:]
    return Number(_NAMES[rank], rank, _value(signs[0], _NAMES[rank]) if signs else 0, found.end())


def _value(sign: str, style: str) -> int:
    if sign.isdecimal():
        return int(sign[:9])
    if sign in _ROMAN and style != "A.":
        return _ROMAN.index(sign) + 1
    if len(sign) != 1:
        return 0
    letter = max(_GANADA.find(sign), "abcdefghijklmnopqrstuvwxyz".find(sign.lower())) + 1
    return letter or int(unicodedata.numeric(sign, 0))


def width(text: str) -> int:
    return len(text) + len(_WIDE.findall(text))


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def is_field(text: str) -> bool:
    """Whether it is a label with its value, as `기간: 3개월`."""
    return _FIELD.search(text) is not None


def may_be_heading(text: str, number: Number | None) -> bool:
    """Whether it is short, and no sentence, bullet, caption, date, signature or contents entry."""
    if len(text) > LONGEST_HEADING or width(text) > LONGEST_HEADING or not _WORD.search(text):
        return False
    words = text[number.end :].strip() if number else text
    if not number and (_BULLET.match(text) or text[0].islower() or text[0] + text[-1] == "()"):
        return False
    if text[-1] in ":：" and not text.isascii():  # a blank of a form
        return False
    if text[-1] in ",;" or (ends_sentence(text) and text[-1] not in "?:" and " " in words):
        return False
    if number and number.style == "□" and "□" in words:  # boxes to tick
        return False
    return not (
        is_date(text)
        or CAPTION.match(text)
        or TABLE_NOTE.match(text)
        or any(pattern.search(text) for pattern in (_KOREAN_SENTENCE, _SIGNATURE, _LEADER))
    )
