"""Reads a `.txt` file as paragraphs. Nothing in it is markup."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import BinaryIO

from pagemill.document import Block, Kind, Page, clean_text
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.text.encoding import read_text
from pagemill.formats.text.parts import plain_parts
from pagemill.layout.text import BULLET, ENUMERATOR, ends_sentence, is_unspaced

WRAP_COLUMNS = range(40, 133)  # where editors and mail programs wrap
FULL_SHARE = 0.85  # of the longest line; people who wrap by hand break a little early
LETTER_SHARE = 0.75  # of what is no space in prose; logs and tables have more digits and signs

_BLANK_LINES = re.compile(r"\n[^\S\n]*(?:\n[^\S\n]*)*\n|\f")
_COLUMN_GAP = re.compile(r"\S(?:\t| {3})")


class PlainTextReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._text, self._failure = read_text(file)
        self._parts = plain_parts(self._text)
        self.part_count = len(self._parts)

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        paragraphs = _BLANK_LINES.split(self._parts[number - 1].text_in(self._text))
        texts = (clean_text(_unwrapped(unicodedata.normalize("NFC", each))) for each in paragraphs)
        blocks = tuple(Block(Kind.PARAGRAPH, text) for text in texts if text)
        return PartContent(Page(number, 0.0, 0.0), blocks, omitted=self._failure)


def _unwrapped(paragraph: str) -> str:
    """Joins the lines of prose that end only because they were full."""
    lines = [line.rstrip() for line in paragraph.strip("\n").split("\n")]
    widths = list(map(_columns, lines))
    widest = max(widths)
    if widest not in WRAP_COLUMNS or not _is_prose(lines):
        return paragraph
    joined = [lines[0]]
    for above, width, line in zip(lines, widths, map(str.lstrip, lines[1:]), strict=False):
        is_full = width + 1 + _columns(line.partition(" ")[0]) > FULL_SHARE * widest
        is_item = BULLET.match(line) or ENUMERATOR.match(line) or not any(map(str.isalpha, line))
        if is_item or not is_full or _COLUMN_GAP.search(above) or _COLUMN_GAP.search(line):
            joined.append("\n")
        elif not (is_unspaced(above, line) or (above[-1:] == "-" and above[-2:-1].isalnum())):
            joined.append(" ")
        joined.append(line)
    return "".join(joined)


def _is_prose(lines: Sequence[str]) -> bool:
    """Tells wrapped sentences from a log or a list, whose lines are records."""
    first_words = Counter(line.lstrip().partition(" ")[0] for line in lines)
    if len(lines) < 2 or max(first_words.values()) > max(1, len(lines) / 2):
        return False
    characters = "".join("".join(lines).split())
    if sum(map(str.isalpha, characters)) < LETTER_SHARE * len(characters):
        return False
    if all(map(ends_sentence, lines)):
        return False
    return ends_sentence(lines[-1]) or any(line.lstrip()[:1].islower() for line in lines[1:])


def _columns(line: str) -> int:
    if line.isascii():
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(each) in "WF" for each in line)
