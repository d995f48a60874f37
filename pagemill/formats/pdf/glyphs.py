"""Words from single glyphs, for the scripts that MuPDF's own words get wrong. It is slower.

MuPDF sees no space after Hangul unless one is drawn, takes the room that word processors leave
between a digit and 년 or 月 for one, and reads upright letters in a column as so many lines.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagemill.document import Box, has_right_to_left
from pagemill.formats.pdf.bidi import logical_words
from pagemill.formats.pdf.frame import Found, Json
from pagemill.layout.page.rules import Rules
from pagemill.layout.text import HANGUL, UNSPACED

# In ems, over the gap that the line leaves between all its letters.
SPACE = 0.15
AUTO_SPACE = 0.35  # the quarter em between scripts is less
TRACKING = 0.3  # ems; the widest that such a gap is taken to be
STACKED = (0.85, 1.15)  # ems from letter to letter in a column
DRAWN_SPACES = 0.1  # for each Hangul syllable; a page with fewer leaves its spaces as gaps

_EAST_ASIAN = re.compile(f"[{HANGUL}{UNSPACED}]")
_HANGUL = re.compile(f"[{HANGUL}]")
_LEVEL = (1, 0)


def needs_glyphs(text: str) -> bool:
    return not text.isascii() and bool(_EAST_ASIAN.search(text) or has_right_to_left(text))


def spell_lines(lines: list[Json], drawn: Sequence[Box]) -> Iterator[tuple[Json, list[Found]]]:
    """From lines with their characters to lines with their words."""
    for span in [span for line in lines for span in line["spans"]]:
        span["text"] = "".join([char["c"] for char in span["chars"]])
    rules = Rules.of(drawn, ())
    chars = [char for line in lines for char in _chars(line) if not char["synthetic"]]
    after_hangul = [after["c"] for char, after in pairwise(chars) if _HANGUL.match(char["c"])]
    spaces_drawn = after_hangul.count(" ") > DRAWN_SPACES * len(after_hangul)
    for line in _with_right_to_left_merged(list(_with_columns_merged(lines))):
        if line["dir"] == _LEVEL and has_right_to_left(_text(line)):
            words = logical_words(line)
        else:
            words = _words(line, rules, spaces_drawn=spaces_drawn)
        if words:
            yield line, words


def _chars(line: Json) -> list[Json]:
    return [char for span in line["spans"] for char in span["chars"]]


def _text(line: Json) -> str:
    return "".join([span["text"] for span in line["spans"]])


def _merged(lines: Sequence[Json], **fields: object) -> Json:
    spans = [span for line in lines for span in line["spans"]]
    box = Box.around(line["bbox"] for line in lines)
    return {**lines[0], "spans": spans, "bbox": box, **fields}


def _with_columns_merged(lines: list[Json]) -> Iterator[Json]:
    start = 0
    for end in range(1, len(lines) + 1):
        if end < len(lines) and _is_under(lines[end], lines[end - 1]):
            continue
        column, start = lines[start:end], end
        if len(column) > 1 and any(_EAST_ASIAN.match(_text(line)) for line in column):
            across, down = column[0]["dir"]
            yield _merged(column, dir=(-down, across), wmode=1)
        else:
            yield from column


def _is_under(line: Json, above: Json) -> bool:
    if len(_text(line)) != 1 or len(_text(above)) != 1 or line["dir"] != above["dir"]:
        return False
    span, (across, down) = line["spans"][0], line["dir"]
    x, y = (b - a for a, b in zip(above["spans"][0]["origin"], span["origin"], strict=True))
    along, under = x * across + y * down, y * across - x * down
    size: float = span["size"] or 1
    return bool(abs(along) < size / 3 and STACKED[0] < under / size < STACKED[1])


def _with_right_to_left_merged(lines: list[Json]) -> Iterator[Json]:
    """A line's brackets, stops and numbers may be drawn apart from its words, in any order."""
    baselines: dict[object, list[Json]] = defaultdict(list)
    for index, line in enumerate(lines):
        span = line["spans"][0]
        place = round(span["origin"][1]), round(span["size"]), not span["alpha"]
        baselines[place if line["dir"] == _LEVEL else index].append(line)
    for own in baselines.values():
        yield from [_merged(own)] if any(has_right_to_left(_text(line)) for line in own) else own


def _words(line: Json, rules: Rules, *, spaces_drawn: bool) -> list[Found]:
    size = max(span["size"] for span in line["spans"]) or 1
    chars = _chars(line)
    solid = [char for char in chars if not char["synthetic"]]
    gaps = sorted((b["bbox"][0] - a["bbox"][2]) / size for a, b in pairwise(solid))
    tracking = min(gaps[len(gaps) // 4], TRACKING) if len(gaps) > 1 else 0.0

    def parts(before: Json, char: Json, guessed: bool) -> bool:
        pair = before["c"] + char["c"]
        if line["dir"] != _LEVEL or not _EAST_ASIAN.search(pair):
            return guessed
        left, (right, top, _, bottom) = before["bbox"][2], char["bbox"]
        walls = rules.upright_between(left, right)
        room = SPACE if _HANGUL.search(pair) and not spaces_drawn else AUTO_SPACE
        wide = (right - left) / size > tracking + room
        return wide or any(wall.covers((top + bottom) / 2) for wall in walls)

    words: list[list[Json]] = [[]]
    for before, char in pairwise([chars[0], *chars]):
        if char["synthetic"]:
            continue
        if words[-1] and (char["c"].isspace() or parts(words[-1][-1], char, before["synthetic"])):
            words.append([])
        if not char["c"].isspace():
            words[-1].append(char)
    return [
        (*Box.around(char["bbox"] for char in word), "".join([char["c"] for char in word]))
        for word in words
        if word
    ]
