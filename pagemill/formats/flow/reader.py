"""The base of the readers that parse a whole text at once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Page
from pagemill.errors import Failure
from pagemill.formats.flow.items import Item, Picture, loaded
from pagemill.formats.reader import (
    ImageFile,
    OcrRegion,
    PartContent,
    ReadOptions,
    blocks_and_ocr_regions,
)

PART_PICTURES = 8  # a part holds its pictures in memory at once, and has one deadline


class Flow(NamedTuple):
    items: Sequence[Item]
    title: str | None = None  # without one, the first heading of the highest level is the title
    omitted: Failure | None = None  # what could not be read; the document is then `partial`


class FlowReader(ABC):
    """Parses on the first read and not when it is made, since planning opens every file too."""

    def __init__(self, options: ReadOptions, pictures: int = 0) -> None:
        """`pictures` is about how many the file holds. The parts only spread these."""
        self._pictures = pictures if options.ocr != "off" or options.images else 0
        self.part_count = max(1, math.ceil(self._pictures / PART_PICTURES))

    @abstractmethod
    def parse(self) -> Flow:
        """Raises DocumentError if nothing can be read."""

    def part_weights(self, options: ReadOptions) -> list[int]:
        return [max(1, min(self._pictures, PART_PICTURES))] * self.part_count

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        flow, files = self._flow, dict[str, ImageFile]()
        content: list[Block | OcrRegion] = []
        for item in flow.items[self._starts[number - 1] : self._starts[number]]:
            if isinstance(item, Picture):
                content += loaded(item, 1, files)
            else:  # or the largest heading, and not the first, would be the title
                content.append(replace(item, font_size=None) if item.font_size else item)
        return PartContent(
            Page(number, 0.0, 0.0),
            *blocks_and_ocr_regions(content),
            files=tuple(files.values()),
            omitted=flow.omitted,
            title=flow.title,
        )

    @cached_property
    def _flow(self) -> Flow:
        return self.parse()

    @cached_property
    def _starts(self) -> list[int]:
        """Where each part begins among the items, and where the last one ends."""
        items, count = self._flow.items, self.part_count
        places = [n for n, item in enumerate(items) if isinstance(item, Picture)] or [0]
        return [0, *(places[len(places) * n // count] for n in range(1, count)), len(items)]
