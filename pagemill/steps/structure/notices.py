"""Tells `Table 3 (continued)` from a heading that only holds the word: `Continued growth`."""

import re
from collections.abc import Iterable

from pagemill.layout.text import SECTION_NUMBER

LONGEST = 200  # characters

_WORD = r"(?:continu(?:ed|es|ation)|cont['’`]?d|con['’]t|cont|계속됨?|[续續続][きく]?|つづき)"
_NUMBER = r"(?:[A-Z]{0,3}[-.–]?\d+(?:[-.–]\d+)*[a-z]?|[IVX]+\b|[A-Z]\b|[一二三四五六七八九十]+)"
_TABLE = (
    r"(?:(?:table|tab\.|exhibit|schedule|figure|fig\.|appendix|annex|note)|[별부]?표|[附別]?表)"
)
_LABEL = rf"[<\[〈【]?{_TABLE}\s*{_NUMBER}?[>\]〉】]?"
_PAGE = (
    r"(?:the\s+)?(?:(?:next|following|previous|preceding|prior|last|prev\.)\s+(?:page|column)"
    r"|(?:page|pg?\.)\s*\S+|above|below|overleaf|over|reverse|next|previous)"
)
_PHRASE = (
    rf"(?:(?:{_LABEL}\s*(?:is\s+)?|to\s+be\s+)?{_WORD}\.?(?:\s+(?:(?:on|from)\s+)?{_PAGE})?"
    rf"|{_WORD}\s*(?:of\s+|from\s+)?{_LABEL}|{_WORD}\s*{_NUMBER}|[续續][上前][表页頁]"
    r"|(?:다음|이전|앞|뒷|뒤|전|\d+)\s*(?:페이지|쪽|장|면|표)?\s*(?:에서|에|으로|로)\s*계속됨?"
    r"|[前次](?:ページ|頁|表|葉)?(?:からの?|より|の|[にへ])(?:続[きく]|つづ[きく])|[下次][页頁]继?[续續])"
)
_APART = r"(?:[,;:.，：、–—―－…|/]|\s-|-\s|--)"
_NOTICE = re.compile(
    rf"^[\W_]*{_PHRASE}[\W_]*$"
    rf"|(?:[(\[<〈【（]|{_APART})\s*{_PHRASE}\s*[)\]>〉】）]"
    rf"|[(（]\s*{_PHRASE}\s*[,;]"
    rf"|(?:{_APART}|\)|(?<=\d)-)\s*{_PHRASE}[\s.…]*(?:$|[(（])"
    rf"|^{_LABEL}[\s.:,–—-]*{_WORD}\s*(?:$|{_APART}\s|[(（—–])"
    rf"|^[续續]表\s*(?:{_NUMBER}|\s)",
    re.I,
)
_LAST_WORD = re.compile(rf"(.+?)[\s-]*{_WORD}\.?\s*(?:\(.*\))?", re.I | re.S)
_NUMBERED = re.compile(rf"^(?:{_TABLE}\s*{_NUMBER}|{SECTION_NUMBER.pattern})", re.I)


def is_notice(text: str, earlier: Iterable[str]) -> bool:
    """The word stands apart from the rest, or follows a title that is one of the `earlier`."""
    if len(text) >= LONGEST:
        return False
    if _NOTICE.search(text):
        return True
    ending = _LAST_WORD.fullmatch(text)
    title = ending and _title(ending[1])
    return bool(title) and any(len(other) < LONGEST and _title(other) == title for other in earlier)


def _title(text: str) -> str:
    return re.sub(r"[\W_]+", "", _NUMBERED.sub("", text)).casefold()
