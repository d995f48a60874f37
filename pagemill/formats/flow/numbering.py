"""Writes the automatic numbers of lists, headings and notes, which files do not store."""

_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}
LAST_NUMERAL = 32767  # Office's limit; beyond it, letters would fill the memory
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_REPEATING = {
    **{"lowerLetter": _LATIN, "upperLetter": _LATIN.upper(), "chicago": "*†‡§"},
    **{"russianLower": _RUSSIAN, "russianUpper": _RUSSIAN.upper()},
}
_AIUEO = (
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
)
_IROHA = (
    "イロハニホヘトチリヌルヲワカヨタレソツネナラム"
    "ウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"
)
_CYCLING = {
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "circledGanada": "㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻",
    "circledChosung": "㉠㉡㉢㉣㉤㉥㉦㉧㉨㉩㉪㉫㉬㉭",
    "circledLowerLetter": "".join(map(chr, range(ord("ⓐ"), ord("ⓩ") + 1))),
    "circledUpperLetter": "".join(map(chr, range(ord("Ⓐ"), ord("Ⓩ") + 1))),
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    **dict.fromkeys(("aiueo", "aiueoFullWidth"), _AIUEO),
    **dict.fromkeys(("iroha", "irohaFullWidth"), _IROHA),
}
_FINITE = {
    style: "".join(chr(ord(first) + index) for index in range(count))
    for style, first, count in (
        ("decimalEnclosedCircle", "①", 20),
        ("decimalEnclosedCircleChinese", "①", 10),
        ("decimalEnclosedParen", "⑴", 20),
        ("decimalEnclosedFullstop", "⒈", 20),
        ("ideographEnclosedCircle", "㈠", 10),
    )
}
_DIGITS = {
    "koreanDigital": "영일이삼사오육칠팔구",
    "koreanDigital2": "零一二三四五六七八九",
    **dict.fromkeys(("ideographDigital", "taiwaneseDigital"), "〇一二三四五六七八九"),
    **dict.fromkeys(("decimalFullWidth", "decimalFullWidth2"), "０１２３４５６７８９"),
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "hindiNumbers": "०१२३४५६७८९",
}
_HAN = "一二三四五六七八九十"
_COUNTING = {  # one to ten, and then a hundred if it is used as ten is
    "koreanCounting": "일이삼사오육칠팔구십백",
    "japaneseCounting": f"{_HAN}百",
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand"), _HAN),
    **dict.fromkeys(("taiwaneseCounting", "taiwaneseCountingThousand"), _HAN),
    "ideographLegalTraditional": "壹貳參肆伍陸柒捌玖拾",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖拾",
}
_KOREAN_ONES = ("", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_KOREAN_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_ENGLISH_ONES = (
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_ENGLISH_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINAL_ENDINGS = {
    **{"one": "first", "two": "second", "three": "third", "ve": "fth", "eight": "eighth"},
    **{"nine": "ninth", "y": "ieth", "": "th"},
}


def numeral(count: int, style: str) -> str:
    """Styles have the names of Word's `numFmt`, where it has them. An unknown one gives digits."""
    if style == "decimalZero":
        return f"{count:02}"
    if not 0 < count <= LAST_NUMERAL:
        return str(count)
    if style in ("lowerRoman", "upperRoman"):
        return _roman(count).upper() if style == "upperRoman" else _roman(count)
    if signs := _REPEATING.get(style):
        rounds, index = divmod(count - 1, len(signs))
        return signs[index] * (rounds + 1)
    if signs := _CYCLING.get(style):
        return signs[(count - 1) % len(signs)]
    if count <= len(signs := _FINITE.get(style, "")):
        return signs[count - 1]
    if signs := _DIGITS.get(style):
        return "".join(signs[int(digit)] for digit in str(count))
    if (signs := _COUNTING.get(style)) and count < 10 ** (len(signs) - 8):
        return _counted(count, signs)
    if style == "ordinal":
        ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < count % 100 < 14 else count % 10, "th")
        return f"{count}{ending}"
    if style == "koreanLegal" and count < 100:
        return _KOREAN_TENS[count // 10] + _KOREAN_ONES[count % 10]
    if style in ("cardinalText", "ordinalText") and count < 100:
        return _english(count, is_ordinal=style == "ordinalText").capitalize()
    return str(count)


def _counted(count: int, signs: str) -> str:
    written = ""
    for digit, unit in zip(map(int, f"{count:03}"), (signs[10:], signs[9], ""), strict=True):
        if digit:
            written += unit if digit == 1 and unit else signs[digit - 1] + unit
    return written


def _english(count: int, *, is_ordinal: bool) -> str:
    if count < len(_ENGLISH_ONES):
        word = _ENGLISH_ONES[count]
    else:
        word = f"{_ENGLISH_TENS[count // 10 - 2]}-{_ENGLISH_ONES[count % 10]}".removesuffix("-")
    ending = next(ending for ending in _ORDINAL_ENDINGS if word.endswith(ending))
    return word.removesuffix(ending) + _ORDINAL_ENDINGS[ending] if is_ordinal else word


def _roman(count: int) -> str:
    written = ""
    for letters, value in _ROMAN.items():
        times, count = divmod(count, value)
        written += letters * times
    return written
