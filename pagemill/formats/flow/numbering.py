"""Writes the automatic numbers of lists, headings and notes, which files do not store."""

_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}
LAST_NUMERAL = 32767  # Office's limit; beyond it, letters would fill the memory
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_REPEATING = {"lowerLetter": _LATIN, "upperLetter": _LATIN.upper(), "chicago": "*†‡§"}
_CYCLING = {
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "circledGanada": "㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻",
    "circledChosung": "㉠㉡㉢㉣㉤㉥㉦㉧㉨㉩㉪㉫㉬㉭",
    "circledLowerLetter": "".join(map(chr, range(ord("ⓐ"), ord("ⓩ") + 1))),
    "circledUpperLetter": "".join(map(chr, range(ord("Ⓐ"), ord("Ⓩ") + 1))),
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
}
_FINITE = {"decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"}
_COUNTING = {"koreanCounting": "일이삼사오육칠팔구십", "chineseCounting": "一二三四五六七八九十"}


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
    if count < 100 and (signs := _COUNTING.get(style)):
        tens, ones = divmod(count, 10)
        return signs[tens - 1] * (tens > 1) + signs[9] * (tens > 0) + signs[ones - 1] * (ones > 0)
    return str(count)


def _roman(count: int) -> str:
    written = ""
    for letters, value in _ROMAN.items():
        times, count = divmod(count, value)
        written += letters * times
    return written
