"""Takes furigana and other readings out of the lines that they are printed along."""

import math
import re
from collections import defaultdict
from itertools import pairwise

from pagemill.document import Box
from pagemill.formats.pdf.characters.page_text import HORIZONTAL, PageText
from pagemill.formats.pdf.coordinates import Json
from pagemill.layout.geometry import BoxIndex, grown
from pagemill.layout.text import HANGUL

SMALLER = 0.68  # times the size of its base; half is usual
# In ems of the base, from its middle to that of the reading: above it, or right of a column.
OFFSET = (0.55, 1.15)
NEXT_WORD = 2.2  # ems of the reading, from letter to letter
MIDDLE = 0.38  # ems above the baseline, of a square character

_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff々]")
_KANA_OR_HAN = re.compile("[\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff々]")
_HANGUL = re.compile(f"[{HANGUL}]")
# Kana, bopomofo, pinyin or Hangul for Han characters, and Han characters for Hangul.
_READINGS = (
    (re.compile("[\u3041-\u30ff﹅﹆•●\\s]+"), _KANA_OR_HAN),
    (re.compile(f"[\u3105-\u312fˊˇˋ˙{HANGUL}\\s]+"), _HAN),
    (re.compile("(?=.*[à-üā-ǜ])[a-zà-üā-ǜ\\s]+"), _HAN),
    (re.compile("[\u3400-\u9fff\uf900-\ufaff\\s]+"), _HANGUL),
)


def take_ruby(text: PageText) -> list[Json]:
    """Removes the readings from the lines, and returns those of each line as a line."""
    if not _KANA_OR_HAN.search(text.text):
        return []
    placed = [(line, span) for line in text.lines for span in line["spans"] if span["text"].strip()]
    bases = [(line, span) for line, span in placed if not span["text"].isascii()]
    largest = max((span["size"] for _, span in bases), default=0)
    small = [(line, span) for line, span in bases if span["size"] < SMALLER * largest]
    if not small:
        return []
    page = Box.around(span["bbox"] for _, span in bases)
    index = BoxIndex((Box(*span["bbox"]) for _, span in bases), max(1, page.x1), max(1, page.y1))
    readings: defaultdict[tuple[bool, int], list[tuple[Json, Json]]] = defaultdict(list)
    for line, span in small:
        near = grown(Box(*span["bbox"]), span["size"], span["size"])
        for own, base in (bases[n] for n in sorted(index.at(near))):
            across = own["dir"] == HORIZONTAL and not own["wmode"]
            if len(base["text"]) == 1 and not _glosses(span, base, across=across):
                across = False  # each letter of a column may be a line
            if _glosses(span, base, across=across):
                own["glossed"] = True
                readings[across, round(base["origin"][across])].append((line, span))
                break
    for line, span in (each for own in readings.values() for each in own):
        line["spans"] = [other for other in line["spans"] if other is not span]
        text.respell(line)
    return [_line(own) for own in readings.values()]


def _glosses(span: Json, base: Json, *, across: bool) -> bool:
    size = base["size"]
    if span["size"] > SMALLER * size:
        return False
    if not any(own.fullmatch(span["text"]) and of.search(base["text"]) for own, of in _READINGS):
        return False
    a, b = Box(*span["bbox"]), Box(*base["bbox"])
    if across:
        offset = base["origin"][1] - span["origin"][1] - MIDDLE * (size - span["size"])
        shared = min(a.x1, b.x1) - max(a.x0, b.x0)
    else:
        offset, shared = (a.x0 + a.x1 - b.x0 - b.x1) / 2, min(a.y1, b.y1) - max(a.y0, b.y0)
    return bool(OFFSET[0] < offset / size < OFFSET[1] and shared > span["size"] / 3)


def _line(placed: list[tuple[Json, Json]]) -> Json:
    spans = [span for _, span in placed]
    for span, following in pairwise(spans):
        last = span["chars"][-1]
        if math.dist(last["origin"], following["origin"]) > NEXT_WORD * span["size"]:
            span["chars"].append({**last, "c": " "})
    box = Box.around(span["bbox"] for span in spans)
    return {**placed[0][0], "spans": spans, "bbox": box, "ruby": True}
