"""Divides a long text into parts that can be read apart. The text alone decides where."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

PART_CHARACTERS = 50_000  # a part ends at the best place between once and twice this

# From the best place to the worst. A part ends where the match does.
_PLAIN_ENDS = (r"\n[^\S\n]*\n", r"\n", r"[.!?]\s|[。！？]", r"\s", r"(?=[^\u1160-\u11ff])")
_ITEM = r"(?:[-*+]|\d{1,9}[.)])[ \t]"
_MARKDOWN_ENDS = (
    rf"\n[ \t]*\n(?!\s|{_ITEM})",
    rf"\n(?={_ITEM}|#)",
    r"\n",
    r"[.!?]\s|[。！？]",
    r"\s",
)
_CONTAINERS = "div|section|article|aside|nav|details|blockquote|ul|ol|dl"
_UNSEEN = r"\shidden|display\s*:\s*none|visibility\s*:\s*hidden"
# What goes on past an empty line. `opener` begins it again after a cut.
_ENCLOSED = re.compile(
    rf"""^[ \t>]*+(?:{_ITEM}[ \t]*+)?(?:
        (?P<fence>`{{3,}}+(?![^`\n]*`)|~{{3,}}+)
      | (?P<comment><!--)
      | <(?P<tag>script|style|pre|table|template|(?:{_CONTAINERS})(?=[^<>]*(?:{_UNSEEN})))
        \b[^<>]*>
    )""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_TABLE_HEAD = re.compile(r"^.*\n(?=.*\|)(?=.*-)[ \t:|-]++\n", re.MULTILINE)


class TextPart(NamedTuple):
    start: int
    end: int
    opener: str = ""  # of the code, comment or table that it begins in the middle of

    def text_in(self, text: str) -> str:
        return self.opener + text[self.start : self.end]


def plain_parts(text: str) -> list[TextPart]:
    parts = [TextPart(0, _end(text, 0, _PLAIN_ENDS))]
    while (start := parts[-1].end) < len(text):
        parts.append(TextPart(start, _end(text, start, _PLAIN_ENDS)))
    return parts


def markdown_parts(text: str, start: int) -> list[TextPart]:
    """Cuts between blocks, and inside one only if that is longer than a part."""
    parts: list[TextPart] = []
    stretches, opener = enclosed_stretches(text, start), ""
    inside = TextPart(start, start)
    while start < len(text) or not parts:
        end = _end(text, start, _MARKDOWN_ENDS)
        while end < len(text):
            while inside.end <= end:
                inside = next(stretches, TextPart(len(text), len(text)))
            if inside.start >= end or inside.end > start + 2 * PART_CHARACTERS:
                break
            end = _end(text, start, _MARKDOWN_ENDS, inside.end)
        parts.append(TextPart(start, end, opener))
        opener = inside.opener if inside.start < end else _table_head(parts[-1].text_in(text))
        start = end
    return parts


def enclosed_stretches(text: str, start: int) -> Iterator[TextPart]:
    """Finds fenced code, comments and the like by their lines, many times faster than a parser."""
    while found := _ENCLOSED.search(text, start):
        if fence := found["fence"]:
            marks, opener = rf"(\n[ \t>]*+{fence}{fence[0]}*+[ \t]*$)", f"{fence}\n"
        elif found["comment"]:
            marks, opener = "(-->)", "<!--\n"
        else:
            marks = rf"(</{found['tag']}\s*>)"
            if found["tag"].lower() not in ("script", "style", "pre"):  # which do not nest
                marks += rf"|<{found['tag']}[\s>]"
            opener = text[found.start("tag") - 1 : found.end()] + "\n"
        start = _closing(re.compile(marks, re.MULTILINE | re.IGNORECASE), text, found.end())
        yield TextPart(found.start(), start, opener)


def _closing(marks: re.Pattern[str], text: str, start: int) -> int:
    """Finds where something open ends. Group 1 of `marks` closes one, and the rest opens one."""
    depth = 1
    for mark in marks.finditer(text, start):
        depth += -1 if mark[1] else 1
        if not depth:
            return mark.end()
    return len(text)


def _end(text: str, start: int, ends: Sequence[str], least: int = 0) -> int:
    low, high = max(least, start + PART_CHARACTERS), start + 2 * PART_CHARACTERS
    if len(text) <= high:
        return len(text)
    for pattern in map(re.compile, ends):
        if (found := pattern.search(text, low, high + 1)) and found.end() <= high:
            return found.end()
    # One word, such as a picture written out in a link, is never cut.
    space = re.compile(r"\s").search(text, high)
    return space.end() if space else len(text)


def _table_head(part: str) -> str:
    """Returns the header lines of the pipe table that a part ends in the middle of, if any."""
    last_block = part.rpartition("\n\n")[2].lstrip("\n")
    found = _TABLE_HEAD.search(last_block) if not part.rstrip(" \t\n").endswith("\n") else None
    return found[0] if found else ""
