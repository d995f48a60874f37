"""Marks the text that dashes are typed over, as old word processors strike it out."""

import re
from collections import defaultdict

from pagemill.formats.pdf.characters.page_text import HORIZONTAL, PageText, middle
from pagemill.formats.pdf.coordinates import Json

DASHES = "-‐–—─"
COVERED = 0.6  # ems; a shorter stroke over a letter makes a sign of it, as in ħ

_TYPED = re.compile(f"[{DASHES}]{{2}}|[–—─]")


def mark_typed_strikes(text: PageText) -> None:
    # Going back to type over the words begins another line.
    typed = [
        line for line in text.lines if line["spans"] and _TYPED.match(line["spans"][0]["text"])
    ]
    if not typed:
        return
    baselines: defaultdict[int, list[Json]] = defaultdict(list)
    for line in text.lines:
        if line["spans"] and line["dir"] == HORIZONTAL and line["spans"][0]["alpha"]:
            baselines[round(line["spans"][0]["origin"][1])].append(line)
    for line in typed:
        first = line["spans"][0]
        x = first["bbox"][0] + first["size"] / 5
        for under in baselines[round(first["origin"][1])]:
            if under is not line and under["bbox"][0] < x < under["bbox"][2]:
                _strike(text, line, under)
                break


def _strike(text: PageText, typed: Json, under: Json) -> None:
    chars = text.chars(first := typed["spans"][0])
    dashes = chars[: len(first["text"]) - len(first["text"].lstrip(DASHES))]
    x0, x1 = dashes[0]["bbox"][0], dashes[-1]["bbox"][2]
    if x1 - x0 < COVERED * first["size"] or x1 > under["bbox"][2] + first["size"] / 2:
        return  # a typed rule runs on past the words
    if not any(char["c"].isalnum() and x0 < middle(char) < x1 for char in text.line_chars(under)):
        return
    for span in list(under["spans"]):
        for part in text.between(under, span, x0, x1):
            part["struck"] = True
    for dash in dashes:
        dash["c"] = ""
    text.respell(typed)
