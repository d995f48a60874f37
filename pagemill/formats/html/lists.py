"""Numbers the items of a list as a browser does."""

from turbohtml import Element

from pagemill.formats.flow.numbering import numeral
from pagemill.formats.html.dom import child_elements, integer

_NUMERALS = {
    "decimal": "decimal",
    "decimal-leading-zero": "decimalZero",
    **dict.fromkeys(["lower-alpha", "lower-latin"], "lowerLetter"),
    **dict.fromkeys(["upper-alpha", "upper-latin"], "upperLetter"),
    "lower-roman": "lowerRoman",
    "upper-roman": "upperRoman",
    "hangul": "ganada",
    "hangul-consonant": "chosung",
    "korean-hangul-formal": "koreanCounting",
    "cjk-heavenly-stem": "ideographTraditional",
    **dict.fromkeys(
        ["cjk-ideographic", "korean-hanja-informal", "japanese-informal", "simp-chinese-informal"],
        "chineseCounting",
    ),
}
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_BULLETS = ("", "none", "disc", "circle", "square", "initial", "unset")


class ListCounter:
    def __init__(self, element: Element, depth: int) -> None:
        self.depth = depth
        self._is_ordered = element.tag == "ol"
        self._step = -1 if "reversed" in element.attrs else 1
        first = sum(item.tag == "li" for item in child_elements(element)) if self._step < 0 else 1
        self._next = integer(element, "start", first)

    def label(self, item: Element, style: str) -> str:
        """Counts an item. `style` is its `list-style-type`. A bullet has no label."""
        count = integer(item, "value", self._next)
        self._next = count + self._step
        if style in _BULLETS or not (self._is_ordered or style in _NUMERALS):
            return ""
        if style == "lower-greek" and 0 < count <= len(_GREEK):
            return f"{_GREEK[count - 1]}."
        name = _NUMERALS.get(style, "decimal")
        if name.endswith("Letter") and 26 < count <= 26 * 27:  # `ab` follows `aa`; in Word, `bb`
            first, second = divmod(count - 1, 26)
            return f"{numeral(first, name)}{numeral(second + 1, name)}."
        return f"{numeral(count, name)}."
