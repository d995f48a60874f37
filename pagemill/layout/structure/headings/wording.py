"""What the words of a line say about it: a section's usual name, a warning, a cover line."""

import re

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|spring|summer|autumn|fall|winter)"
)
_DATE = (
    rf"(?:\d\d?(?:st|nd|rd|th)? )?{_MONTH}\.?,? (?:\d\d?(?:st|nd|rd|th)?, ?)?\d{{4}}"
    r"|\d{4} ?[-./년] ?\d\d? ?[-./월]?(?: ?\d\d? ?[.일]?)?|\d\d?[-./]\d\d?[-./]\d{2,4}"
)

SECTION_NAME = re.compile(
    r"(?i)(?:abstract|(?:executive )?summary|introduction|overview|background|preface|foreword"
    r"|(?:table of )?contents|method(?:s|ology)?|results|discussion|conclusions?|limitations"
    r"|acknowledge?ments?|references|bibliography|appendi(?:x|ces)|glossary|index"
    r"|요 ?약|초 ?록|서 ?론|결 ?론|개 ?요|목 ?차|차 ?례|머리말|참고 ?문헌|부 ?[록칙])"
)
CONTENTS = re.compile(r"(?i)(?:(?:table of )?contents|목 ?차|차 ?례):?")
ABSTRACT = re.compile(r"(?i)(?:abstract|초 ?록|요 ?약)[.:]?")
WARNING = re.compile(
    r"(?i)\W*(?:note|tip|hint|warning|caution|danger|important|attention|n\.b"
    r"|주 ?의|경 ?고|위 ?험|참 ?고|注意|警告)\W*"
)
UNITS = re.compile(
    r"(?i)(?:[$€£] |amounts |dollars )?(?:and \w+ )?in (?:thousands|[mb]illions)|단위 ?:"
)
# Dates, versions, notices, addresses and stamps, which covers set as large as their titles.
COVER_LINE = re.compile(
    rf"(?i)(?:(?:revised|updated|published|issued|dated?):? )?(?:{_DATE})$"
    r"|(?:for (?:immediate )?release|embargoed|copyright ?(?:©|\(c\)|\d)|©|arxiv:|doi:|is[bs]n\b)"
    r"|(?:prepared|produced|published|submitted|written|edited) (?:by|for|to)\b"
    r"|(?:version|rev(?:ision|\.)?|v|vol(?:ume|\.)|no\.) ?\d[\d.]*(?:$|,)"
    r"|(?:draft|confidential|(?:press|news) release|보도 ?자료|대외비)$"
    r"|(?:tel|fax|phone|e-?mail|전화|팩스) ?[.:]|.*(?:\w@\w+\.\w|\bwww\.|https?://)"
)
ORGANIZATION = re.compile(
    r"(?i).*\b(?:inc|ltd|llc|llp|gmbh|corp|plc|university|institute)\.?$|(?:university|department"
    r"|ministry|institute) of |.*(?:주식회사|\(주\)|㈜|대학교$|연구원$)"
)
# A line that ends so cannot be all of a heading.
OPEN_END = re.compile(r"(?i)(?:\b(?:an?|and|or|of|the|to|for|in|on|with|by|from|our|및)|[,&–-])$")
OPEN_START = re.compile(r"(?i)(?:and|or|&|및) ")

_NO_LETTERS = re.compile(r"[\W\d_]+")


def letters_of(text: str) -> str:
    """A key under which a heading and its entry in the contents are the same."""
    return _NO_LETTERS.sub("", text).casefold()


def in_capitals(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > len(text) / 2
