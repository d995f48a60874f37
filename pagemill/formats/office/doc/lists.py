"""Numbers the paragraphs of lists. anydoc knows no Korean numerals, and numbers none in a table."""

from collections import defaultdict
from typing import NamedTuple

from pagemill.formats.office.counting import Count, Level
from pagemill.formats.office.doc.file import Table, WordFile
from pagemill.formats.office.office_art import integer

LEVELS = 9
_LIST_BYTES, _USE_BYTES, _LEVEL_BYTES = 28, 16, 28
_BULLET = 23
_NAMES = """
    decimal upperRoman lowerRoman upperLetter lowerLetter ordinal cardinalText ordinalText hex
    chicago ideographDigital japaneseCounting aiueo iroha decimalFullWidth decimalHalfWidth
    japaneseLegal japaneseDigitalTenThousand decimalEnclosedCircle decimalFullWidth2 aiueoFullWidth
    irohaFullWidth decimalZero bullet ganada chosung decimalEnclosedFullstop decimalEnclosedParen
    decimalEnclosedCircleChinese ideographEnclosedCircle ideographTraditional ideographZodiac
    ideographZodiacTraditional taiwaneseCounting ideographLegalTraditional taiwaneseCountingThousand
    taiwaneseDigital chineseCounting chineseLegalSimplified chineseCountingThousand decimal
    koreanDigital koreanCounting koreanLegal koreanDigital2
"""
_STYLES = dict(enumerate(_NAMES.split())) | {58: "russianLower", 59: "russianUpper", 255: ""}
_BULLETED = Level()


class _Use(NamedTuple):
    """What a paragraph refers to: a list, with some levels changed or started again."""

    list_id: int
    levels: list[Level]
    restarts: dict[int, int]


class Lists:
    def __init__(self, file: WordFile) -> None:
        self._counts: defaultdict[int, Count] = defaultdict(Count)
        self._uses = _uses(file.table(Table.LIST_USES), _lists(file))

    def label(self, number: int, depth: int) -> str | None:
        """Counts a paragraph. The label is empty for a bullet, and None if nothing is shown."""
        if not 0 < number <= len(self._uses) or not (use := self._uses[number - 1]).levels:
            return None
        depth = min(depth, len(use.levels) - 1)
        label = self._counts[use.list_id].label(use.levels, depth, use.restarts.pop(depth, None))
        return "" if use.levels[depth] is _BULLETED else label or None


def _lists(file: WordFile) -> dict[int, list[Level]]:
    table, lists = file.table(Table.LISTS), dict[int, list[Level]]()
    count = min(integer(table, 0, 2), len(table) // _LIST_BYTES)
    place = integer(file.main, Table.LISTS) + 2 + count * _LIST_BYTES  # the levels follow it
    for start in range(2, 2 + count * _LIST_BYTES, _LIST_BYTES):
        levels = lists[integer(table, start)] = []
        for _ in range(1 if integer(table, start + 26, 1) & 1 else LEVELS):
            level, place = _level(file.tables, place)
            levels.append(level)
    return lists


def _uses(table: bytes, lists: dict[int, list[Level]]) -> list[_Use]:
    count, uses = min(integer(table), len(table) // _USE_BYTES), []
    place = 4 + count * _USE_BYTES
    for start in range(4, place, _USE_BYTES):
        use = _Use(integer(table, start), list(lists.get(integer(table, start), ())), {})
        place += 4
        for _ in range(min(LEVELS, integer(table, start + 12, 1))):
            first, flags, place = integer(table, place), integer(table, place + 4, 1), place + 8
            depth, restarts, has_level = flags & 15, flags & 0x10, flags & 0x20
            if has_level:
                level, place = _level(table, place)
                use.levels[depth : depth + 1], first = [level], level.start
            if restarts:
                use.restarts[depth] = first
        uses.append(use)
    return uses


def _level(data: bytes, place: int) -> tuple[Level, int]:
    """Returns it, and where it ends."""
    head = data[place : place + _LEVEL_BYTES].ljust(_LEVEL_BYTES, b"\0")
    place += _LEVEL_BYTES + head[24] + head[25]
    end = place + 2 + 2 * integer(data, place, 2)
    text = data[place + 2 : end].decode("utf-16-le", "replace")
    pattern = tuple(ord(sign) if ord(sign) < LEVELS else sign for sign in text)
    style, is_legal, keeps_counting = _STYLES.get(head[4], "decimal"), head[5] & 4, head[5] & 8
    level = Level(style, pattern, integer(head), bool(is_legal), head[26] if keeps_counting else 9)
    return _BULLETED if head[4] == _BULLET else level, end
