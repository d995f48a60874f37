"""Reads the texts of cells, and keeps the table of shared ones, which may be very long."""

import os
import re
import tempfile
from array import array
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import IO

from pagemill.formats.ooxml.xml import Element, child, content
from pagemill.formats.sheets.model import cell_text
from pagemill.formats.sheets.styles import RichText
from pagemill.formats.sheets.xlsx.styles import Styles

IN_MEMORY = 50_000  # strings; the rest wait in a temporary file
READ_AHEAD = 1000

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")  # how Excel writes what XML cannot hold


def unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # joins the pairs


def plain_text(item: Element | None) -> str:
    """Leaves out the reading aids of Japanese text."""
    holders = () if item is None else (item, *item.iterchildren("{*}r"))
    return unescaped("".join(content(child(holder, "t")) for holder in holders))


def text_of(item: Element, styles: Styles) -> str | RichText:
    if len(item) == 1 and not len(first := item[0]):
        return cell_text(unescaped(first.text or ""))
    runs = [(content(child(item, "t")), None)]
    runs += [(content(child(run, "t")), child(run, "rPr")) for run in item.iterchildren("{*}r")]
    if all(font is None for _, font in runs):
        return cell_text(plain_text(item))
    return tuple(
        (unescaped(text), None if font is None else styles.font(font))
        for text, font in runs
        if text
    )


class SharedStrings:
    """Reads on as strings are asked for, so that no part of a sheet has to wait for them all."""

    def __init__(self, items: Iterator[Element], styles: Styles) -> None:
        self._items, self._styles, self._count = items, styles, 0
        self._first: list[str | RichText] = []
        self._rich: dict[int, RichText] = {}
        self._ends = array("Q", [0])

    def __getitem__(self, index: int) -> str | RichText:
        """Raises IndexError."""
        if index >= self._count:
            self._read_to(index + READ_AHEAD)
        if index < IN_MEMORY:
            return self._first[index]
        start, end = self._ends[index - IN_MEMORY], self._ends[index - IN_MEMORY + 1]
        return self._rich.get(index) or os.pread(self._file.fileno(), end - start, start).decode()

    def _read_to(self, end: int) -> None:
        for item in islice(self._items, end - self._count):
            text = text_of(item, self._styles)
            if self._count < IN_MEMORY:
                self._first.append(text)
            else:
                if isinstance(text, tuple):
                    self._rich[self._count], text = text, ""
                self._ends.append(self._ends[-1] + self._file.write(text.encode()))
            self._count += 1
        if self._count > IN_MEMORY:
            self._file.flush()

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()
