"""Writes a serial number as a date, a time of day or an elapsed time."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from pagemill.formats.sheets.number_formats.codes import Language, Section, Token
from pagemill.formats.sheets.number_formats.numbers import Writer, general

LAST_SERIAL = 2_958_465  # 9999-12-31
DAYS_TO_1904 = 1462
_DAY_ZERO = date(1899, 12, 30).toordinal()
_DATE_CODE = re.compile(r"y+|m+|d+|h+|s+|a{3,4}|e+|g+|b{2,4}|\[.*|am/pm|a/p|上午/下午")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_WEEKDAYS = {  # the letters, and the short and long names that are made of one
    "ko": ("일월화수목금토", "{}", "{}요일"),
    "ja": ("日月火水木金土", "{}", "{}曜日"),
    "zh": ("日一二三四五六", "周{}", "星期{}"),
    "zh-TW": ("日一二三四五六", "週{}", "星期{}"),
}
_HALVES = {"": ("AM", "PM"), "ko": ("오전", "오후"), "ja": ("午前", "午後")}
_ERAS = (
    ((2019, 5, 1), "R", "令和"),
    ((1989, 1, 8), "H", "平成"),
    ((1926, 12, 25), "S", "昭和"),
    ((1912, 7, 30), "T", "大正"),
    ((1868, 1, 1), "M", "明治"),
)


class _Moment(NamedTuple):
    year: int
    month: int
    day: int
    weekday: int  # from Sunday
    seconds: int  # since serial 0
    milliseconds: int


_Field = Callable[[_Moment], str]


def is_date(section: Section) -> bool:
    codes = [token.code for token in section.tokens]
    # Writers leave units unquoted, as in `0.0 m`.
    counts = "#" in codes or ("0" in codes and not any(c.strip("[")[:1] == "s" for c in codes))
    counts = counts or "general" in codes or codes[:1] == ["0"]
    return not counts and any(map(_DATE_CODE.fullmatch, codes))


def date_writer(section: Section, language: Language, *, date1904: bool) -> Writer:
    tokens = _with_decimals(section.tokens)
    fields = [_field(tokens, index, section.language, language) for index in range(len(tokens))]
    decimals = max((len(t.code) - 1 for t in tokens if t.code.startswith(".0")), default=0)
    ticks = 10 ** min(decimals, 3)  # in a second

    def write(value: float) -> str:
        if value > LAST_SERIAL + 1 - 1e-5 - DAYS_TO_1904 * date1904:
            return general(value)
        seconds, rest = divmod(int(value * 86400 * ticks + 0.5), ticks)
        serial = seconds // 86400 + DAYS_TO_1904 * date1904
        moment = _Moment(*_day(serial), (serial + 6) % 7, seconds, rest * 1000 // ticks)
        return "".join([field if isinstance(field, str) else field(moment) for field in fields])

    return write


def serial_of(text: str, *, date1904: bool) -> float:
    """Reads a date or a time in ISO 8601, as some formats store them. Raises ValueError."""
    zero = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    whole = text if "-" in text else f"{zero:%Y-%m-%d}T{text.lstrip('T')}"
    serial = (datetime.fromisoformat(whole).replace(tzinfo=None) - zero) / timedelta(days=1)
    return serial - (not date1904 and 1 <= serial < 61)  # before the leap day that never was


def _day(serial: int) -> tuple[int, int, int]:
    """Excel has a day 0 of January 1900, and takes that year for a leap year."""
    if serial <= 60:
        return (1900, 1, serial) if serial <= 31 else (1900, 2, serial - 31)
    day = date.fromordinal(_DAY_ZERO + serial)
    return day.year, day.month, day.day


def _with_decimals(tokens: Sequence[Token]) -> list[Token]:
    joined: list[Token] = []
    for token in tokens:
        if token.code == "0" and joined and joined[-1].code.startswith("."):
            joined[-1] = Token(joined[-1].code + "0", "")
        else:
            joined.append(token)
    return joined


def _field(
    tokens: Sequence[Token], index: int, named: Language | None, workbook: Language
) -> _Field | str:
    code, text = tokens[index]
    if code.startswith(".0"):
        return lambda at: f".{at.milliseconds:03}"[: len(code)]
    if not _DATE_CODE.fullmatch(code):
        return text
    if "/" in code:
        halves = _HALVES.get(named or "", ("上午", "下午")) if code == "am/pm" else text.split("/")
        return lambda at: halves[at.seconds // 43200 % 2]
    letter, size = code.strip("[")[0], len(code.strip("[]"))
    width = min(size, 2)
    if code[0] == "[":
        unit = {"h": 3600, "m": 60, "s": 1}[letter]
        return lambda at: str(at.seconds // unit).zfill(size)
    if letter == "h" and any("/" in token.code[1:] for token in tokens):
        return lambda at: str(at.seconds // 3600 % 12 or 12).zfill(width)
    if letter in "hs" or (letter == "m" and size <= 2 and _is_minutes(tokens, index)):
        unit, count = {"h": (3600, 24), "m": (60, 60), "s": (1, 60)}[letter]
        return lambda at: str(at.seconds // unit % count).zfill(width)
    if letter in "md" and size <= 2:
        return lambda at: str(at.month if letter == "m" else at.day).zfill(width)
    if letter == "m":
        return lambda at: _month(at.month, size, named or "")
    if letter in "ad":
        language = named or (workbook or "ko" if letter == "a" else "")
        return lambda at: _weekday(at.weekday, size, language)
    return lambda at: _year(at, letter, size, named or "")


def _is_minutes(tokens: Sequence[Token], index: int) -> bool:
    def letters(some: Sequence[Token]) -> str:
        codes = (token.code for token in some if _DATE_CODE.fullmatch(token.code))
        return "".join(code.strip("[")[0] for code in codes if "/" not in code)

    return letters(tokens[:index]).endswith("h") or letters(tokens[index + 1 :]).startswith("s")


def _month(month: int, size: int, language: Language) -> str:
    if language:
        return f"{month}{'월' if language == 'ko' else '月'}"
    return _MONTHS[month - 1][: {3: 3, 5: 1}.get(size)]


def _weekday(weekday: int, size: int, language: Language) -> str:
    if not language:
        return _DAYS[weekday][: 3 if size == 3 else None]
    letters, short, long = _WEEKDAYS[language]
    return (short if size == 3 else long).format(letters[weekday])


def _year(at: _Moment, letter: str, size: int, language: Language) -> str:
    if letter in "yb":
        return str(at.year + 543 * (letter == "b"))[-2 if size <= 2 else 0 :]
    if language == "ja":
        start, initial, name = next(era for era in _ERAS if era[0] <= at[:3])
        if letter == "g":
            return (initial, name[0], name)[min(size, 3) - 1]
        return str(at.year - start[0] + 1).zfill(min(size, 2))
    return "" if letter == "g" else str(at.year - 1911 * (language == "zh-TW"))
