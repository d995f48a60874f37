"""Detects and removes loops in a reply, whatever markup the model writes."""

import re
from collections.abc import Iterator

PROBE = 64  # characters at the end, whose earlier copies give a loop's possible periods
PERIODS = 24  # tried, shortest first
LONGEST_PERIOD = 4000  # characters
SCAN_STEP = 200  # characters between two checks of a finished reply
# How much exact repetition no page holds, by what repeats:
BOX_REPEATS = 4  # nothing is printed twice in one place
CELL_REPEATS = 300  # rows, or cells in a row; no image holds more
WORD_REPEATS, WORD_LETTERS = 8, 500
FILLER_CHARACTERS = 4000  # leader dots, rules, zeros


_BOX = re.compile(r"<loc_\d|<\|LOC_\d|<BLOCK>|<\|det\|>|data-bbox")
_CELL = re.compile(r"<(?:[felux]cel|[cr]hed|srow|nl)>|</t[dhr]>|\|.*\n|\\\\")
_NOT_WORDS = re.compile(r"\\[a-zA-Z]+|&\w+;|<[^<>]*>|[\W\d_]")


def is_looping(text: str, end: int | None = None) -> bool:
    """Tells whether the text ends in a loop. It looks only there, so call it as a reply grows."""
    end = len(text) if end is None else end
    if end <= PROBE:
        return False
    probe = text[end - PROBE : end]
    copy = end - PROBE
    for _ in range(PERIODS):
        copy = text.rfind(probe, max(0, end - PROBE - LONGEST_PERIOD), copy + PROBE - 1)
        if copy < 0:
            return False
        period = end - PROBE - copy
        unit = text[end - period : end]
        is_shortest = (unit * 2).find(unit, 1) == period  # or its part has been tried
        repeats = is_shortest and text.endswith(unit * 2, 0, end)
        if repeats and text.endswith(unit * _most_repeats(unit), 0, end):
            return True
    return False


def has_loop(text: str) -> bool:
    """Tells whether the text loops anywhere: a model may leave a loop and go on."""
    return any(is_looping(text, end) for end in range(len(text), 0, -SCAN_STEP))


def _most_repeats(unit: str) -> int:
    twice = unit * 2  # the unit may begin in the middle of a tag
    if _BOX.search(twice):
        return BOX_REPEATS
    if _CELL.search(twice):
        return CELL_REPEATS
    letters = len(_NOT_WORDS.sub("", twice + unit)) - len(_NOT_WORDS.sub("", twice))
    repeats = WORD_LETTERS // letters if letters > 0 else FILLER_CHARACTERS // len(unit)
    return max(WORD_REPEATS, repeats)


def without_loops(text: str) -> str:
    """Keeps one copy of whatever repeats, and nothing of a text that is only a loop."""
    while end := next((at for at in range(len(text), 0, -SCAN_STEP) if is_looping(text, at)), 0):
        start, period = min(_repetitions(text, end))
        unit = text[end - period : end]
        while text.startswith(unit, end):
            end += period
        if start < period and len(text) - end < period:
            return ""
        text = text[: start + period] + text[end:]
    return text


def _repetitions(text: str, end: int) -> Iterator[tuple[int, int]]:
    """Yields the start and the period of each repetition that reaches `end`."""
    for period in range(1, min(LONGEST_PERIOD, end // 2) + 1):
        unit, start = text[end - period : end], end - period
        while text.endswith(unit, 0, start):
            start -= period
        if start < end - period and (unit * 2).find(unit, 1) == period:
            yield start, period
