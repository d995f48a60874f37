"""The page or slide that a query names, which its words would not find."""

import re

_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBERS = {
    word: number
    for words in (_CARDINALS, _ORDINALS)
    for number, word in enumerate(words.split(), 1)
}
_CARDINAL, _ORDINAL = (words.replace(" ", "|") for words in (_CARDINALS, _ORDINALS))
_PAGE = re.compile(
    rf"\b(?:page|slide|p\.|슬라이드|페이지) ?(\d{{1,5}}|{_CARDINAL})(?![a-z\d%]|[.,]\d)"
    rf"|\b(\d{{1,5}}(?=st|nd|rd|th)|{_ORDINAL})(?:st|nd|rd|th)? (?:page|slide)\b"
    r"|(?<![\d.,])(\d{1,5}) ?(?:번째? ?)?(?:페이지|슬라이드|쪽)"
    r"(?!당|짜리| ?(?:이상|이하|이내|분량))"  # these give a length
    r"|\b(?:cover|title|front) (?:page|slide)\b|\bon the cover\b"
    r"|첫 ?(?:페이지|슬라이드|쪽)|\b표지(?!판)"
)


def named_pages(query: str) -> set[int]:
    words = (
        found[found.lastindex] if found.lastindex else "1"
        for found in _PAGE.finditer(query.lower())
    )
    return {_NUMBERS.get(word) or int(word) for word in words}
