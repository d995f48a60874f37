"""Puts on its letter an accent that is a glyph of its own, as TeX draws it."""

import re
import unicodedata

from pagemill.formats.pdf.characters.page_text import HORIZONTAL, PageText, middle, text_of
from pagemill.formats.pdf.coordinates import Json

REACH = 0.8  # ems between the baselines of a letter and its accent
NO_SPACE = 0.15  # ems

_COMBINING = {
    **{"`": "\u0300", "ˋ": "\u0300", "´": "\u0301", "ˊ": "\u0301", "ˆ": "\u0302", "^": "\u0302"},
    **{"˜": "\u0303", "~": "\u0303", "¯": "\u0304", "ˉ": "\u0304", "˘": "\u0306", "˙": "\u0307"},
    **{"¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327", "˛": "\u0328"},
}
# Code and ranges are full of the ASCII ones, so those count only beside a letter that takes them.
_ACCENT = re.compile(
    "[ˋ´ˊˆ˜¯ˉ˘˙¨˚˝ˇ¸˛]|[`^~](?:(?=[aeiouınAEIOUN])|(?<=[aeiouınAEIOUN].))|[ıȷ][\u0300-\u030c]"
)
_ANY_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING))}ıȷ]")  # which is far quicker
_DOTTED = {"ı": "i", "ȷ": "j"}


def compose_accents(text: PageText) -> None:
    if not _ANY_ACCENT.search(text.text):
        return
    lines = [line for line in text.lines if line["dir"] == HORIZONTAL and line["spans"]]
    changed: set[int] = set()
    for index, line in enumerate(lines):
        own = text_of(line)
        if not (_ACCENT.search(own) or own[-1:] in _COMBINING):
            continue
        size, chars = line["spans"][0]["size"], text.line_chars(line)
        for before, accent in zip([chars[0], *chars], chars, strict=False):
            if before["c"] in _DOTTED and "\u0300" <= accent["c"] <= "\u030c":
                before["c"] = _DOTTED[before["c"]]
                changed.add(index)
            # Going back to draw the accent or the letter may begin another line.
            for other in (index, index + 1, index - 1) if accent["c"] in _COMBINING else ():
                near = text.line_chars(lines[other]) if 0 <= other < len(lines) else []
                if letter := next((char for char in near if _bears(char, accent, size)), None):
                    base: str = letter["c"]
                    marked = _DOTTED.get(base, base) + _COMBINING[accent["c"]]
                    letter["c"], accent["c"] = unicodedata.normalize("NFC", marked), ""
                    changed |= {index, other}
                    break
    for index in changed:
        _close_gaps(text.line_chars(lines[index]), lines[index]["spans"][0]["size"])
        text.respell(lines[index])


def _bears(letter: Json, accent: Json, size: float) -> bool:
    x0, _, x1, _ = letter["bbox"]
    return bool(
        x0 < middle(accent) < x1
        and letter["c"][:1].isalpha()
        and letter["c"] not in _COMBINING
        and abs(letter["origin"][1] - accent["origin"][1]) < REACH * size
    )


def _close_gaps(chars: list[Json], size: float) -> None:
    """Drops the spaces that MuPDF saw in the moves to an accent and back."""
    left = [char for char in chars if char["c"]]
    for before, char, after in zip(left, left[1:], left[2:], strict=False):
        if char["synthetic"] and after["bbox"][0] - before["bbox"][2] < NO_SPACE * size:
            char["c"] = ""
