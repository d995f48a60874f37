"""Builds words from single glyphs, for East Asian and right-to-left scripts. It is slower.

MuPDF sees no space after Hangul unless one is drawn, takes the gap that word processors leave
between a digit and 年 or 년 for one, and reads upright letters in a column as so many lines.
A file may store right-to-left letters in either order.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from pagemill.document import Box, has_right_to_left
from pagemill.formats.pdf.coordinates import Json, RawWord
from pagemill.layout.geometry import chains
from pagemill.layout.page import right_to_left
from pagemill.layout.page.right_to_left import is_left_to_right, is_right_to_left
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.text import HANGUL, UNSPACED

# In ems, over the gap that the line leaves between all its letters.
SPACE = 0.15
AUTO_SPACE = 0.35  # the quarter em between scripts is less
TRACKING = 0.3  # ems; the widest that such a gap is taken to be
STACKED = (0.85, 1.15)  # ems from letter to letter in a column
GLOSSED = 1.8  # or where they are spread to make room for their reading
DRAWN_SPACES = 0.1  # for each Hangul syllable; a page with fewer leaves its spaces as gaps

_EAST_ASIAN = re.compile(f"[{HANGUL}{UNSPACED}]")
_HANGUL = re.compile(f"[{HANGUL}]")
_HORIZONTAL = (1, 0)

RTL_SPACE = 0.2  # ems
_MIRRORED = str.maketrans("()[]{}«»<>", ")(][}{»«><")
_STOPS = re.compile(r"[.,:;!?،؛؟]+(?=.)")

_Letter = tuple[float, float, str]


def needs_glyphs(text: str) -> bool:
    return not text.isascii() and bool(_EAST_ASIAN.search(text) or has_right_to_left(text))


def spell_lines(lines: list[Json], drawn: Sequence[Box]) -> Iterator[tuple[Json, list[RawWord]]]:
    """Pairs each line with the words that its characters make."""
    rules = Rules.of(drawn, ())
    chars = [char for line in lines for char in _chars(line) if not char["synthetic"]]
    after_hangul = [after["c"] for char, after in pairwise(chars) if _HANGUL.match(char["c"])]
    spaces_drawn = after_hangul.count(" ") > DRAWN_SPACES * len(after_hangul)
    for line in _with_right_to_left_merged(list(_with_columns_merged(lines))):
        if line["dir"] == _HORIZONTAL and has_right_to_left(_text(line)):
            words = _logical_words(line)
        else:
            words = _words(line, rules, spaces_drawn=spaces_drawn)
        if words:
            yield line, words


def edited_words(line: Json) -> list[RawWord]:
    """The words of a line whose characters are no longer MuPDF's."""
    words: list[RawWord] = []
    for is_space, group in groupby(_chars(line), lambda char: char["c"].isspace()):
        if not is_space:
            chars = list(group)
            words.append((*Box.around(c["bbox"] for c in chars), "".join([c["c"] for c in chars])))
    return words


def _chars(line: Json) -> list[Json]:
    return [char for span in line["spans"] for char in span["chars"]]


def _text(line: Json) -> str:
    return "".join([span["text"] for span in line["spans"]])


def _merged(lines: Sequence[Json], **fields: object) -> Json:
    spans = [span for line in lines for span in line["spans"]]
    box = Box.around(line["bbox"] for line in lines)
    return {**lines[0], "spans": spans, "bbox": box, **fields}


def _with_columns_merged(lines: list[Json]) -> Iterator[Json]:
    for column in chains(lines, _are_stacked):
        if len(column) > 1 and any(_EAST_ASIAN.match(_text(line)) for line in column):
            across, down = column[0]["dir"]
            yield _merged(column, dir=(-down, across), wmode=1)
        else:
            yield from column


def _are_stacked(above: Json, line: Json) -> bool:
    if len(_text(line)) != 1 or len(_text(above)) != 1 or line["dir"] != above["dir"]:
        return False
    span, (across, down) = line["spans"][0], line["dir"]
    x, y = (b - a for a, b in zip(above["spans"][0]["origin"], span["origin"], strict=True))
    along, under = x * across + y * down, y * across - x * down
    size: float = span["size"] or 1
    furthest = GLOSSED if "glossed" in above or "glossed" in line else STACKED[1]
    return bool(abs(along) < size / 3 and STACKED[0] < under / size < furthest)


def _with_right_to_left_merged(lines: list[Json]) -> Iterator[Json]:
    """Joins the parts of a right-to-left line, whose signs and numbers may be drawn apart."""
    baselines: dict[object, list[Json]] = defaultdict(list)
    for index, line in enumerate(lines):
        span = line["spans"][0]
        place = round(span["origin"][1]), round(span["size"]), not span["alpha"]
        baselines[place if line["dir"] == _HORIZONTAL else index].append(line)
    for own in baselines.values():
        yield from [_merged(own)] if any(has_right_to_left(_text(line)) for line in own) else own


def _words(line: Json, rules: Rules, *, spaces_drawn: bool) -> list[RawWord]:
    size = max(span["size"] for span in line["spans"]) or 1
    chars = _chars(line)
    solid = [char for char in chars if not char["synthetic"]]
    gaps = sorted((b["bbox"][0] - a["bbox"][2]) / size for a, b in pairwise(solid))
    tracking = min(gaps[len(gaps) // 4], TRACKING) if len(gaps) > 1 else 0.0

    def parts(before: Json, char: Json, guessed: bool) -> bool:
        pair = before["c"] + char["c"]
        if line["dir"] != _HORIZONTAL or not _EAST_ASIAN.search(pair):
            return guessed
        left, (right, top, _, bottom) = before["bbox"][2], char["bbox"]
        dividers = rules.vertical_between(left, right)
        space = SPACE if _HANGUL.search(pair) and not spaces_drawn else AUTO_SPACE
        wide = (right - left) / size > tracking + space
        return wide or any(divider.covers((top + bottom) / 2) for divider in dividers)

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


def _logical_words(line: Json) -> list[RawWord]:
    """A line's words from left to right, each spelled in the order in which it is read."""
    size = max(span["size"] for span in line["spans"])
    groups: list[list[_Letter]] = [[]]
    for glyph in _letters(line):
        if groups[-1] and (glyph[2].isspace() or glyph[0] - groups[-1][-1][1] > RTL_SPACE * size):
            groups.append([])
        if not glyph[2].isspace():
            groups[-1].append(glyph)
    groups = [group for group in groups if group]
    texts = [_spelled(group) for group in groups]
    if right_to_left.runs_right_to_left("".join(texts)):
        _move_stops(texts)
    _, top, _, bottom = line["bbox"]
    return [(g[0][0], top, g[-1][1], bottom, text) for g, text in zip(groups, texts, strict=True)]


def _letters(line: Json) -> list[_Letter]:
    """A line's letters from left to right, with vowel marks and ligatures on their base letter."""
    chars = [char for char in _chars(line) if not char["synthetic"]]
    drawn: list[tuple[float, float, str, int]] = []  # each with its place in that list
    marks: list[tuple[float, float, str, int]] = []
    for char in chars:
        x0, _, x1, _ = char["bbox"]
        is_mark = unicodedata.combining(char["c"]) or x1 - x0 < 0.01
        (marks if is_mark else drawn).append((x0, x1, char["c"], len(drawn)))
    letters = sorted(glyph for glyph in drawn if not glyph[2].isspace())
    starts, texts = [glyph[0] for glyph in letters], [glyph[2] for glyph in letters]
    for x, _, text, following in marks if letters else ():
        index = max(0, bisect_right(starts, x - 0.5) - 1)
        if unicodedata.combining(text):  # MuPDF keeps a mark's order, but not its place
            base = drawn[following - 1]
            follows = is_right_to_left(base[2])
            texts[max(0, bisect_right(starts, base[0] if follows else x + 0.5) - 1)] += text
        elif following <= letters[index][3]:  # turned round, the last letter comes first
            texts[index] = texts[index][0] + text.strip() + texts[index][1:]
        else:
            texts[index] += text.strip()
    spaces = [glyph[:3] for glyph in drawn if glyph[2].isspace()]
    return sorted([*spaces, *((*g[:2], text) for g, text in zip(letters, texts, strict=True))])


def _move_stops(texts: list[str]) -> None:
    """Moves to the end the stop of a number or of Latin words, which is drawn on their left."""
    for index, text in enumerate(texts):
        if not is_right_to_left(text) and (stops := _STOPS.match(text)):
            last = index
            while last + 1 < len(texts) and all(map(is_left_to_right, texts[last : last + 2])):
                last += 1
            texts[index] = text[stops.end() :]
            texts[last] += stops[0][::-1]


def _spelled(glyphs: list[_Letter]) -> str:
    texts = [text for _, _, text in glyphs]
    if not any(map(is_right_to_left, texts)):
        return "".join(texts)
    texts = right_to_left.reverse_stretches(texts[::-1], _runs_left_to_right, is_right_to_left)
    text = unicodedata.normalize("NFKC", "".join(texts))  # joined forms as plain letters
    backwards = text[0] in ")]}" or text.rstrip(".,،:;")[-1:] in ("(", "[", "{")
    return text.translate(_MIRRORED) if backwards else text


def _runs_left_to_right(text: str) -> bool:
    return text.isdigit() or text in "%$€₪" or is_left_to_right(text)
