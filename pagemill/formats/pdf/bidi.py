"""Words of right-to-left scripts. A file may store their letters in either order."""

import re
import unicodedata
from bisect import bisect_right

from pagemill.formats.pdf.frame import Found, Json
from pagemill.layout.page.direction import (
    is_left_to_right,
    is_right_to_left,
    reverse_stretches,
    runs_right_to_left,
)

SPACE = 0.2  # ems
_MIRRORED = str.maketrans("()[]{}«»<>", ")(][}{»«><")
_STOPS = re.compile(r"[.,:;!?،؛؟]+(?=.)")

Glyph = tuple[float, float, str]


def logical_words(line: Json) -> list[Found]:
    """From left to right, each spelled in the order in which it is read."""
    size = max(span["size"] for span in line["spans"])
    groups: list[list[Glyph]] = [[]]
    for glyph in _glyphs(line):
        if groups[-1] and (glyph[2].isspace() or glyph[0] - groups[-1][-1][1] > SPACE * size):
            groups.append([])
        if not glyph[2].isspace():
            groups[-1].append(glyph)
    groups = [group for group in groups if group]
    texts = [_spelled(group) for group in groups]
    if runs_right_to_left("".join(texts)):
        _move_stops(texts)
    _, top, _, bottom = line["bbox"]
    return [(g[0][0], top, g[-1][1], bottom, text) for g, text in zip(groups, texts, strict=True)]


def _glyphs(line: Json) -> list[Glyph]:
    """A ligature's further letters take no room at its right end; a vowel sits on its letter."""
    chars = [char for span in line["spans"] for char in span["chars"] if not char["synthetic"]]
    drawn: list[tuple[float, float, str, int]] = []  # each with its place in that list
    riders: list[tuple[float, float, str, int]] = []
    for char in chars:
        x0, _, x1, _ = char["bbox"]
        rides = unicodedata.combining(char["c"]) or x1 - x0 < 0.01
        (riders if rides else drawn).append((x0, x1, char["c"], len(drawn)))
    letters = sorted(glyph for glyph in drawn if not glyph[2].isspace())
    starts, texts = [glyph[0] for glyph in letters], [glyph[2] for glyph in letters]
    for x, _, text, following in riders if letters else ():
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
    """The stop after a number, or after Latin words, is drawn on their left."""
    for index, text in enumerate(texts):
        if not is_right_to_left(text) and (stops := _STOPS.match(text)):
            last = index
            while last + 1 < len(texts) and all(map(is_left_to_right, texts[last : last + 2])):
                last += 1
            texts[index] = text[stops.end() :]
            texts[last] += stops[0][::-1]


def _spelled(glyphs: list[Glyph]) -> str:
    texts = [text for _, _, text in glyphs]
    if not any(map(is_right_to_left, texts)):
        return "".join(texts)
    texts = reverse_stretches(texts[::-1], _runs_left_to_right, is_right_to_left)
    text = unicodedata.normalize("NFKC", "".join(texts))  # joined forms as plain letters
    backwards = text[0] in ")]}" or text.rstrip(".,،:;")[-1:] in ("(", "[", "{")
    return text.translate(_MIRRORED) if backwards else text


def _runs_left_to_right(text: str) -> bool:
    return text.isdigit() or text in "%$€₪" or is_left_to_right(text)
