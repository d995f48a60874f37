"""Words of right-to-left scripts. A file may store their letters in either order."""

import unicodedata

from pagemill.layout.direction import is_left_to_right, is_right_to_left, reverse_stretches
from pagemill.readers.pdf.frame import Json

SPACE = 0.2  # ems
_MIRRORED = str.maketrans("()[]{}«»<>", ")(][}{»«><")

Glyph = tuple[float, float, str]


def logical_words(line: Json) -> list[tuple[float, float, float, float, str]]:
    """From left to right, each spelled in the order in which it is read."""
    size = max(span["size"] for span in line["spans"])
    groups: list[list[Glyph]] = [[]]
    for glyph in _glyphs(line):
        if groups[-1] and (glyph[2].isspace() or glyph[0] - groups[-1][-1][1] > SPACE * size):
            groups.append([])
        if not glyph[2].isspace():
            groups[-1].append(glyph)
    _, top, _, bottom = line["bbox"]
    return [(g[0][0], top, g[-1][1], bottom, _spelled(g)) for g in groups if g]


def _glyphs(line: Json) -> list[Glyph]:
    """A ligature's further letters take no room, and a vowel sign sits on its letter."""
    chars = [char for span in line["spans"] for char in span["chars"]]
    solid: list[Glyph] = []
    riders = []
    for char in chars:
        x0, _, x1, _ = char["bbox"]
        if unicodedata.combining(char["c"]) or x1 - x0 < 0.01:
            riders.append(((x0 + x1) / 2, char["c"], len(solid)))
        elif not char["synthetic"]:
            solid.append((x0, x1, char["c"]))
    for x, text, following in riders if solid else ():
        index = min(
            range(max(0, following - 1), min(len(solid), following + 1)),
            key=lambda n: (solid[n][2].isspace(), round(max(solid[n][0] - x, x - solid[n][1]))),
        )
        x0, x1, letter = solid[index]
        ahead = index == following and not unicodedata.combining(text)
        solid[index] = (x0, x1, letter[:-1] + text + letter[-1] if ahead else letter + text)
    return sorted(solid)


def _spelled(glyphs: list[Glyph]) -> str:
    texts = [text for _, _, text in glyphs]
    if not any(map(is_right_to_left, texts)):
        return "".join(texts)
    texts = reverse_stretches(texts[::-1], _runs_left_to_right, is_right_to_left)
    text = unicodedata.normalize("NFKC", "".join(texts))  # joined forms as plain letters
    backwards = text[0] in ")]}" or text.rstrip(".,،:;")[-1:] in ("(", "[", "{")
    return text.translate(_MIRRORED) if backwards else text


def _runs_left_to_right(text: str) -> bool:
    return text.isdigit() or is_left_to_right(text)
