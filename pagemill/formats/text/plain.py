"""Reads a `.txt` file as paragraphs and preformatted blocks. Nothing in it is markup."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import BinaryIO

from pagemill.document import Block, Kind, Page, clean_text, printable
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.text.encoding import read_text
from pagemill.formats.text.parts import plain_parts
from pagemill.layout.text import BULLET, ENUMERATOR, ends_sentence, is_unspaced

WRAP_COLUMNS = range(40, 133)  # where editors and mail programs wrap
FULL_SHARE = 0.85  # of the longest line; people who wrap by hand break a little early
LETTER_SHARE = 0.75  # of what is no space in prose; logs and tables have more digits and signs
LONGEST_WORDS = 12  # letters, on average; paths, settings and comma-separated values have more
CAPITAL_SHARE = 0.7  # of the lines after the first; records begin with a capital more often

_BLANK_LINES = re.compile(r"\n[^\S\n]*(?:\n[^\S\n]*)*\n|\f")
_COLUMN_GAP = re.compile(r"\S(?:\t| {3})")
_INNER_GAP = re.compile(r"[^\s.:](?:\t| {3})[ \t]*+\S")
_CLAUSE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.?(?=\s+[^\s\d])")
_LABEL = re.compile(r"\s*[\w-]+(?: [\w-]+)? ?[:=](?!\S)")  # `Subject: `, `Alice: `, `port = `


class PlainTextReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._text, self._failure = read_text(file)
        self._parts = plain_parts(self._text)
        self.part_count = len(self._parts)

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        paragraphs = _BLANK_LINES.split(self._parts[number - 1].text_in(self._text))
        read = (_block(unicodedata.normalize("NFC", each).strip("\n")) for each in paragraphs)
        blocks = tuple(block for block in read if block.text)
        return PartContent(Page(number, 0.0, 0.0), blocks, omitted=self._failure)


def _block(paragraph: str) -> Block:
    lines = [line.rstrip() for line in paragraph.split("\n")]
    if _is_laid_out(lines):
        return Block(Kind.CODE, printable("\n".join(lines)).strip("\n"))
    return Block(Kind.PARAGRAPH, clean_text(_unwrapped(lines)))


def _is_laid_out(lines: Sequence[str]) -> bool:
    """Whether white space says which column a value is in, or what a line belongs under."""
    texts = [line.lstrip() for line in lines]
    markers = [
        BULLET.match(text) or ENUMERATOR.match(text) or _CLAUSE_NUMBER.match(text) for text in texts
    ]
    starts = [marker.end() if marker else 0 for marker in markers]
    in_columns = sum(map(bool, map(_INNER_GAP.search, texts, starts)))
    if in_columns >= max(2, len(lines) / 2):
        return True
    indents = [len(line) - len(text) for line, text in zip(lines, texts, strict=True) if text]
    # Prose may set its first line apart, and an item its further lines.
    return len(set(indents[1:])) > 1 and not any(markers)


def _unwrapped(lines: Sequence[str]) -> str:
    """Joins the lines of prose that end only because they were full."""
    widths = list(map(_columns, lines))
    widest = max(widths)
    if widest not in WRAP_COLUMNS or not _is_prose(lines):
        return "\n".join(lines)
    joined = [lines[0]]
    for above, width, line in zip(lines, widths, map(str.lstrip, lines[1:]), strict=False):
        is_full = width + 1 + _columns(line.partition(" ")[0]) > FULL_SHARE * widest
        is_item = BULLET.match(line) or ENUMERATOR.match(line) or not any(map(str.isalpha, line))
        is_quoted = line.startswith(">") or above.lstrip().startswith(">")
        if (
            is_item
            or is_quoted
            or not is_full
            or _COLUMN_GAP.search(above)
            or _COLUMN_GAP.search(line)
        ):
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
    words = sum(len(line.split()) for line in lines)
    if characters.isascii() and len(characters) > LONGEST_WORDS * words:
        return False
    if sum(map(bool, map(_LABEL.match, lines))) >= max(2, len(lines) / 2):
        return False
    capitals = sum(line.lstrip()[:1].isupper() and not line.isupper() for line in lines[1:])
    if capitals > max(2, CAPITAL_SHARE * (len(lines) - 1)) or all(map(ends_sentence, lines)):
        return False
    return ends_sentence(lines[-1]) or any(line.lstrip()[:1].islower() for line in lines[1:])


def _columns(line: str) -> int:
    if line.isascii():
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(each) in "WF" for each in line)
