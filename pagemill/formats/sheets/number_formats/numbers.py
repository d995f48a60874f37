"""Writes a number that is not negative: as General, or by digit placeholders."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from pagemill.formats.sheets.number_formats.codes import Language, Token

Writer = Callable[[float], str]

GENERAL_WIDTH = 11  # characters, however wide the column is
_PADDING = {"0": "0", "?": " ", "#": ""}
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_ABOVE_TIES = 1 + 2**-50  # 1.005 is stored as a little less, and still rounds up
_FRACTION = re.compile(r"(?:(?P<whole>0[0,]*)l+)?(?P<above>0+)l*/l*(?P<below>[09]+)")
_NUMERALS = {  # the digits, and the names of 10, 100, 1000, 10^4, 10^8 and 10^12
    ("ko", 1): ("〇一二三四五六七八九", "十百千万億兆"),
    ("ko", 2): ("零壹貳參四伍六七八九", "拾百阡萬億兆"),
    ("ko", 4): ("영일이삼사오육칠팔구", "십백천만억조"),
    ("ja", 1): ("〇一二三四五六七八九", "十百千万億兆"),
    ("ja", 2): ("〇壱弐参四伍六七八九", "拾百阡萬億兆"),
    ("zh", 1): ("〇一二三四五六七八九", "十百千万亿兆"),
    ("zh", 2): ("零壹贰叁肆伍陆柒捌玖", "拾佰仟万亿兆"),
    ("zh-TW", 1): ("〇一二三四五六七八九", "十百千萬億兆"),
    ("zh-TW", 2): ("零壹貳參肆伍陸柒捌玖", "拾佰仟萬億兆"),
}


def fixed(value: float, decimals: int) -> str:
    """Rounds as Excel does: to 15 digits first, and then a half away from zero."""
    if decimals < 13 and value < 10 ** (13 - decimals):
        return f"{value * _ABOVE_TIES:.{decimals}f}"
    return f"{Decimal(f'{value:.15g}').quantize(Decimal(1).scaleb(-decimals), context=_EXACT):f}"


def general(value: float) -> str:
    if value < 1e11:
        if value == (whole := int(value)):
            return str(whole)
        if value >= 1e-4:
            if len(text := repr(value)) <= GENERAL_WIDTH:
                return text
            text = fixed(value, max(0, GENERAL_WIDTH - 1 - len(str(whole))))
            return text.rstrip("0").rstrip(".") if "." in text else text
        if 1 < len(text := fixed(value, 12).rstrip("0")) - 1 < GENERAL_WIDTH:
            return text
    mantissa, _, exponent = f"{value * _ABOVE_TIES:.5E}".partition("E")
    return f"{mantissa.rstrip('0').rstrip('.')}E{exponent}"


def in_words(value: float, language: Language, numerals: int) -> str:
    """Writes General under `[DBNum n]`, as the totals of invoices are: 일백이십만."""
    if (language, numerals) not in _NUMERALS or value >= 1e16:
        return general(value)
    digits, units = _NUMERALS[language, numerals]
    whole, point, decimals = (f"{value:.0f}" if value >= 1e11 else general(value)).partition(".")
    if "E" in whole + decimals:
        return general(value)
    text = ""
    for index, digit in enumerate(whole):
        group, place = divmod(len(whole) - 1 - index, 4)
        if digit != "0":
            text += digits[0] * (language.startswith("zh") and whole[index - 1 : index] == "0")
            is_implied = digit == "1" and place and (language, numerals) == ("ja", 1)
            text += digits[int(digit)] * (not is_implied) + (units[place - 1] if place else "")
        if group and not place and int(whole[max(0, index - 3) : index + 1]):
            text += units[2 + group]
    return (text or digits[0]) + point + "".join(digits[int(digit)] for digit in decimals)


def number_writer(tokens: Sequence[Token]) -> Writer:
    shape = "".join(map(_shape, tokens))
    scale = 100.0 ** min(sum(token.code == "%" for token in tokens), 4)
    if fraction := _FRACTION.search(shape):
        return _fraction_writer(tokens, fraction, scale)
    if "e" in shape:
        return _scientific_writer(tokens, shape.index("e"), scale)
    return _decimal_writer(tokens, scale)


def _shape(token: Token) -> str:
    """One character for each token: `0` a placeholder, `9` a digit, `l` a literal."""
    if token.code in _PADDING:
        return "0"
    if token.code in ("e+", "e-"):
        return "e"
    return token.code if token.code in (",", ".", "/") else "9" if token.code.isdigit() else "l"


def _decimal_writer(tokens: Sequence[Token], scale: float) -> Writer:
    shape = "".join(map(_shape, tokens))
    is_grouped = bool(re.search("0,+0", shape.partition(".")[0]))
    scale /= 1000 ** min(sum(map(len, re.findall("(?<=[0.]),++(?!0)", shape))), 8)
    commas = {n for found in re.finditer("(?<=[0.]),+", shape) for n in range(*found.span())}
    tokens = [token for index, token in enumerate(tokens) if index not in commas]
    shape = "".join(map(_shape, tokens))
    if "0" not in shape:
        literal = _literal(tokens)
        return lambda _: literal
    end = max(map(shape.rfind, "0.")) + 1
    point = shape.index(".") if "." in shape else end
    start = min(shape.index("0"), point)
    before, after = _literal(tokens[:start]), _literal(tokens[end:])
    left, right = tokens[start:point] or [Token("#", "#")], tokens[point + 1 : end]
    decimals, mark = shape[point:].count("0"), "." * (point < end)
    least = len("".join(t.code for t in left if t.code in _PADDING).lstrip("#?"))
    is_plain = all(token.code in _PADDING for token in left)
    has_all_decimals = all(token.code == "0" for token in right)

    def write(value: float) -> str:
        whole, _, rest = fixed(value * scale, decimals).partition(".")
        whole = whole.lstrip("0")
        if is_plain:
            whole = whole.zfill(least)
            whole = _grouped(whole) if is_grouped and len(whole) > 3 else whole
        else:
            whole = _filled(left, whole, is_grouped=is_grouped)
        return f"{before}{whole}{mark}{rest if has_all_decimals else _decimals(right, rest)}{after}"

    return write


def _literal(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def _grouped(digits: str) -> str:
    return f"{int(digits):0{len(digits) + (len(digits) - 1) // 3},}"


def _filled(tokens: Sequence[Token], digits: str, *, is_grouped: bool = False) -> str:
    """Fills placeholders from the right. The first one takes all the digits that are left."""
    places = [index for index, token in enumerate(tokens) if token.code in _PADDING]
    texts = [token.text for token in tokens]
    for count, index in enumerate(reversed(places)):
        own, digits = (digits, "") if index == places[0] else (digits[-1:], digits[:-1])
        own = own or _PADDING[tokens[index].code]
        if is_grouped and own.isdigit():
            own = _grouped(own + "0" * count)[: -(count + (count - 1) // 3) if count else None]
        texts[index] = own
    return "".join(texts)


def _decimals(tokens: Sequence[Token], digits: str) -> str:
    rest = iter(digits.rstrip("0"))
    return "".join(next(rest, _PADDING[t.code]) if t.code in _PADDING else t.text for t in tokens)


def _scientific_writer(tokens: Sequence[Token], at: int, scale: float) -> Writer:
    whole, _, decimals = "".join(map(_shape, tokens[:at])).partition(".")
    step, mantissa = max(1, whole.count("0")), _decimal_writer(tokens[:at], 1.0)
    letter, plus = tokens[at].text[0], "+" * (tokens[at].code == "e+")

    def write(value: float) -> str:
        exact = Decimal(repr(value * scale))
        exponent = exact.adjusted() // step * step if value else 0
        if float(fixed(float(exact.scaleb(-exponent)), decimals.count("0"))) >= 10**step:
            exponent += step
        digits = _filled(tokens[at + 1 :], str(abs(exponent)))
        sign = "-" if exponent < 0 else plus
        return f"{mantissa(float(exact.scaleb(-exponent)))}{letter}{sign}{digits}"

    return write


def _fraction_writer(tokens: Sequence[Token], found: re.Match[str], scale: float) -> Writer:
    before, after = _literal(tokens[: found.start()]), _literal(tokens[found.end() :])
    below = _literal(tokens[slice(*found.span("below"))])
    given = int(below) if below.isdecimal() else 0
    gap = _literal(tokens[found.end("whole") : found.start("above")]) if found["whole"] else ""

    def write(value: float) -> str:
        value *= scale
        if given:
            above, denominator = math.floor(value * given + 0.5), given
        else:
            nearest = Fraction(value).limit_denominator(10 ** min(len(below), 7) - 1)
            above, denominator = nearest.as_integer_ratio()
        if not found["whole"]:
            return f"{before}{above}/{denominator}{after}"
        whole, above = divmod(above, denominator)
        number = f"{whole:,}" if "," in found["whole"] else str(whole)
        if not above:
            return f"{before}{number}{after}"
        has_whole = whole or tokens[found.end("whole") - 1].code == "0"
        return f"{before}{number + gap if has_whole else ''}{above}/{denominator}{after}"

    return write
