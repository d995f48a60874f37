"""Splits a format code into sections and tokens, and gives the codes that files only number."""

import re
from typing import Literal, NamedTuple

Language = Literal["", "ko", "ja", "zh", "zh-TW"]  # those that have formats of their own

ISO_DATE = "yyyy-mm-dd"  # for the dates that Excel writes as the reader's system prefers
_TOKEN = re.compile(
    r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|g/(?:표준|標準|通用格式)|am/pm|a/p|上午/下午|e[+-]'
    r"|y+|m+|d+|h+|s+|a{3,4}|e+|g+|b[12]|b{2,4}|.",
    re.I | re.S,
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+(?:e[+-]?\d+)?)\]")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_COLOUR = re.compile(r"\[[^\W\d]+ ?\d*\]")
_LOCALES: dict[str, Language] = {
    **{"412": "ko", "411": "ja", "804": "zh", "1004": "zh", "404": "zh-TW", "c04": "zh-TW"},
    **{"ko": "ko", "ja": "ja", "zh": "zh"},
}
_SYSTEM = {"f800": ISO_DATE, "x-sysdate": ISO_DATE, "f400": "h:mm:ss", "x-systime": "h:mm:ss"}
_CURRENCY = {"": "$", "ko": "₩", "ja": "¥", "zh": "¥", "zh-TW": "NT$"}
_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{5: "¤#,##0;(¤#,##0)", 6: "¤#,##0;(¤#,##0)", 7: "¤#,##0.00;(¤#,##0.00)"},
    **{8: "¤#,##0.00;(¤#,##0.00)", 12: "# ?/?", 13: "# ??/??", 14: ISO_DATE, 15: "d-mmm-yy"},
    **{16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm"},
    **{21: "h:mm:ss", 22: f"{ISO_DATE} h:mm", 37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)"},
    **{39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 41: "#,##0;(#,##0);-"},
    **{42: "¤#,##0;¤(#,##0);¤-", 43: "#,##0.00;(#,##0.00);-", 44: "¤#,##0.00;¤(#,##0.00);¤-"},
    **{45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0", 49: "@"},
    **{59: "0", 60: "0.00", 61: "#,##0", 62: "#,##0.00", 67: "0%", 68: "0.00%"},  # Thai
    **dict.fromkeys([*range(27, 32), *range(34, 37), *range(50, 59), 71, 72, 81], ISO_DATE),
    **{32: "h:mm", 33: "h:mm:ss"},
}
_EAST_ASIAN: dict[str, dict[tuple[int, ...], str]] = {
    "ko": {
        (27, 36, 50, 57): "yyyy年 mm月 dd日",
        (28, 29, 51, 54, 58): "mm-dd",
        (30,): "mm-dd-yy",
        (31,): "yyyy년 mm월 dd일",
        (32,): "h시 mm분",
        (33,): "h시 mm분 ss초",
    },
    "ja": {
        (27, 36, 50, 57): "[$-411]ge.m.d",
        (28, 29, 51, 54, 58): "[$-411]ggge年m月d日",
        (30,): "m/d/yy",
        (31,): "yyyy年m月d日",
        (32,): "h時mm分",
        (33,): "h時mm分ss秒",
        (34, 52, 55): "yyyy年m月",
        (35, 53, 56): "m月d日",
    },
    "zh": {
        (27, 36, 50, 52, 57): "yyyy年m月",
        (28, 29, 51, 53, 54, 58): "m月d日",
        (30,): "m-d-yy",
        (31,): "yyyy年m月d日",
        (32,): "h时mm分",
        (33,): "h时mm分ss秒",
        (34, 55): "上午/下午h时mm分",
        (35, 56): "上午/下午h时mm分ss秒",
    },
    "zh-TW": {
        (27, 36, 50, 57): "[$-404]e/m/d",
        (28, 29, 51, 54, 58): "[$-404]e年m月d日",
        (30,): "m/d/yy",
        (31,): "yyyy年m月d日",
        (32,): "hh時mm分",
        (33,): "hh時mm分ss秒",
        (34, 52, 55): "上午/下午hh時mm分",
        (35, 53, 56): "上午/下午hh時mm分ss秒",
    },
}


class Token(NamedTuple):
    code: str  # in lower case; empty for a literal
    text: str


class Section(NamedTuple):
    tokens: list[Token]
    condition: tuple[str, float] | None = None
    language: Language | None = None  # none if the code names no locale
    numerals: int = 0  # the n of [DBNum n]
    coloured: bool = False

    def has(self, *codes: str) -> bool:
        return any(token.code in codes for token in self.tokens)


def built_in_code(number: int, language: Language) -> str:
    for numbers, code in _EAST_ASIAN.get(language, {}).items():
        if number in numbers:
            return code
    return _BUILT_IN.get(number, "General").replace("¤", f'"{_CURRENCY[language]}"')


def sections_of(code: str, language: Language) -> list[Section]:
    texts: list[list[str]] = [[]]
    for text in _TOKEN.findall(code):
        if text == ";":
            texts.append([])
        else:
            texts[-1].append(text)
    return [_section(each, language) for each in texts]


def _section(texts: list[str], language: Language) -> Section:
    section = Section([])
    for text in texts:
        code = text.lower()
        if code.startswith("[$"):
            symbol, _, locale = text[2:-1].partition("-")
            if system := _SYSTEM.get(locale := locale.lower()):
                return sections_of(system, language)[0]
            section.tokens.append(Token("", symbol))
            named = _LOCALES.get(locale[-4:].lstrip("0")) or _LOCALES.get(locale[:2], "")
            section = section._replace(language=named) if locale else section
        elif found := _CONDITION.fullmatch(code):
            section = section._replace(condition=(found[1], float(found[2])))
        elif code.startswith("[dbnum") and code[6] in "1234":
            section = section._replace(numerals=int(code[6]))
        elif code[0] == "[" and not _ELAPSED.fullmatch(code):
            section = section._replace(coloured=section.coloured or bool(_COLOUR.fullmatch(code)))
        elif code not in ("b1", "b2"):
            section.tokens.append(_token(text, language))
    return section


def _token(text: str, language: Language) -> Token:
    code = text.lower()
    if code[0] in '"\\':
        literal = text.strip('"') if code[0] == '"' else text[1:]
        if language in ("ko", "ja"):  # their fonts draw a backslash as the currency sign
            literal = literal.replace("\\", _CURRENCY[language])
        return Token("", literal)
    if code[0] in "_*":  # padding
        return Token("", " " * (code[0] == "_"))
    return Token("general" if code.startswith("g/") else code, text)
