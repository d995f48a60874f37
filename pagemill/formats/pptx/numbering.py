"""The numbers that PowerPoint puts before a list's items, which the file does not hold."""

from pagemill.formats.pptx.markup import Element, attribute, number

LAST_START = 32767  # the standard's limit
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


class Numbering:
    """Counts the paragraphs of one text body."""

    def __init__(self) -> None:
        self._open: dict[int, tuple[str, int, int]] = {}  # by level: scheme, start, last number

    def label(self, level: int, automatic: Element | None) -> str:
        """Any paragraph ends the counts below its level; one with no number ends its own too."""
        before = self._open.get(level)
        self._open = {above: count for above, count in self._open.items() if above < level}
        if automatic is None:
            return ""
        scheme = attribute(automatic, "type")
        start = min(max(1, int(number(automatic, "startAt", 1))), LAST_START)
        count = before[2] + 1 if before and before[:2] == (scheme, start) else start
        self._open[level] = (scheme, start, count)
        numeral = _numeral(scheme, count)
        if scheme.endswith("ParenBoth"):
            return f"({numeral})"
        return f"{numeral})" if scheme.endswith("ParenR") else f"{numeral}."


def _numeral(scheme: str, count: int) -> str:
    if scheme.startswith("alpha"):
        rounds, letter = divmod(count - 1, 26)
        numeral = chr(ord("a") + letter) * (rounds + 1)
    elif scheme.startswith("roman"):
        numeral = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            numeral += letters * times
    else:
        numeral = str(count)
    return numeral.upper() if "Uc" in scheme else numeral
