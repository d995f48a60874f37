"""Refuses a document with too much text, before most of it is read.

A file can use one stored slide, chart or content stream any number of times, so its size says
nothing about its text. A reader that can measure a page without reading it lets us look ahead.
"""

import random
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, Protocol, runtime_checkable

from pagemill.config import Limits
from pagemill.errors import Code, Failure
from pagemill.formats.reader import PartContent, Reader

# `limits.expansion` allows for these many stored bytes at least: small files may be dense.
DOCUMENT_BYTES = 100_000
PAGE_BYTES = 10_000  # for what is used again and again
SAMPLE = 64  # pages; if they promise no excess, looking ahead ends
LOOK_AHEAD_SHARE = 0.1  # of `limits.page_seconds`, within which it counts


class Measure(NamedTuple):
    """The size of a page, measured without reading it."""

    characters: int  # roughly
    size: int  # with one more for each piece of markup
    repeated: int  # what comes from using a thing again on this page, or listing any page again
    stored: Mapping[object, int]  # the bytes in the file of each thing that it uses


@runtime_checkable
class Measuring(Protocol):
    def measure(self, number: int) -> Measure: ...


@runtime_checkable
class Refusing(Protocol):
    """A reader that counts as it reads, since one of its parts can hold too much by itself."""

    refusal: Failure | None


def characters_in(pages: Iterable[PartContent]) -> int:
    return sum(
        len(block.text)
        for page in pages
        for blocks in (page.blocks, *(ocr_region.blocks for ocr_region in page.ocr_regions))
        for block in blocks
    )


def too_many_characters(most: int) -> Failure:
    message = f"the document holds more than {most:,} characters of text (limits.characters)"
    return Failure(Code.TOO_LARGE, message)


class TextBudget:
    """Counts the pages of one open document that this process meets, each once."""

    def __init__(self, reader: Reader, limits: Limits) -> None:
        self.refusal: Failure | None = None
        self._reader, self._limits = reader, limits
        self._measures: dict[int, tuple[int, int]] = {}  # characters and size
        self._read: set[int] = set()
        self._counted: set[object] = set()
        self._characters = self._expected = self._size = self._stored = 0
        self._has_looked_ahead = False

    def before(self, number: int) -> None:
        if self.refusal or not isinstance(self._reader, Measuring):
            return
        self._measure(self._reader, number)
        least_allowed = self._limits.expansion * DOCUMENT_BYTES
        if not self._has_looked_ahead and self._scale * self._size > least_allowed:
            self._has_looked_ahead = True
            self._look_ahead(self._reader)

    def after(self, page: PartContent) -> None:
        number, characters = page.page.number, characters_in([page])
        if number in self._read:
            return
        self._read.add(number)
        self._characters += characters
        if number in self._measures:  # a vector picture's text is known only now
            self._size += max(0, characters - self._measures[number][1])
        self._judge()
        if isinstance(self._reader, Refusing):
            self.refusal = self.refusal or self._reader.refusal

    def _look_ahead(self, reader: Measuring) -> None:
        count = self._reader.part_count
        deadline = time.monotonic() + LOOK_AHEAD_SHARE * self._limits.page_seconds
        for done, number in enumerate(random.Random(0).sample(range(1, count + 1), count)):
            harmless = done >= SAMPLE and not self._promises_excess()
            if self.refusal or harmless or time.monotonic() > deadline:
                return
            self._measure(reader, number)

    def _measure(self, reader: Measuring, number: int) -> None:
        if number in self._measures:
            return
        with suppress(Exception):  # reading the page will say what is wrong with it
            page = reader.measure(number)
            self._measures[number] = page.characters, page.size
            self._expected += page.characters
            self._size += page.size
            self._stored += sum(n for key, n in page.stored.items() if key not in self._counted)
            self._counted.update(page.stored)
            self._judge(page.repeated)

    @property
    def _scale(self) -> float:
        return self._reader.part_count / max(1, len(self._measures))

    def _promises_excess(self) -> bool:
        """Whether the document is over a limit, if its other pages are like those measured."""
        expands = self._size > self._limits.expansion * self._stored
        return expands or self._scale * self._expected > self._limits.characters

    def _judge(self, repeated: int = 0) -> None:
        most, times = self._limits.characters, self._limits.expansion
        # A low limit is soon reached by the exact count, and needs no estimate.
        if self._characters > most or self._expected > max(most, times * DOCUMENT_BYTES):
            self.refusal = too_many_characters(most)
        elif self._size > times * max(self._stored, DOCUMENT_BYTES) or (
            repeated > times * PAGE_BYTES
        ):
            message = (
                f"the document's text is over {times:,} times the bytes that store it: it repeats "
                "the same pages, charts or words very many times (limits.expansion)"
            )
            self.refusal = Failure(Code.TOO_LARGE, message)
