"""The base of the spreadsheet readers. A part is a sheet, or a stretch of a long one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, CellRange, Kind, Page, clean_text
from pagemill.errors import DocumentError, Failure, parser_failure
from pagemill.formats.flow.items import Picture, loaded
from pagemill.formats.reader import (
    ImageFile,
    OcrRegion,
    PartContent,
    ReadOptions,
    blocks_and_ocr_regions,
)
from pagemill.formats.sheets.model import Sheet
from pagemill.formats.sheets.stream import OverLimitError, SheetStream

# A part is in memory at once, and has one deadline.
PART_BYTES = 8 << 20
PART_PICTURES = 16


class SheetEntry(NamedTuple):
    """What is known of a sheet before it is read."""

    name: str
    hidden: bool = False
    size: int = 0  # what `Sheet.bytes_read` will come to
    pictures: int = 0


class WorkbookReader(ABC):
    def __init__(self, entries: Sequence[SheetEntry], options: ReadOptions, stored: int) -> None:
        """`stored` is the unpacked size of the file."""
        self._entries, self._limits, self._stored = entries, options.limits, stored
        self._loads_pictures = options.ocr != "off" or options.images
        counts = [max(1, math.ceil(self._parts_in(e.size, e.pictures))) for e in entries]
        self._parts = [
            (sheet, n, count) for sheet, count in enumerate(counts) for n in range(count)
        ]
        self.part_count = len(self._parts)
        self.refusal: Failure | None = None
        self._reading: Iterator[PartContent] = iter(())
        self._next = 0  # the part that `_reading` gives next

    @abstractmethod
    def open_sheet(self, index: int) -> Sheet:
        """Raises DocumentError if the sheet cannot be read."""

    def part_weights(self, options: ReadOptions) -> list[int]:
        """The parts of a sheet stay in one range, so that one process reads it from the top."""
        return [int(not step) for _, step, _ in self._parts]

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        index, step, count = self._parts[number - 1]
        if not (step and number - step < self._next <= number):
            self._reading, self._next = self._read_sheet(index, count), number - step
        page = Page(number, 0.0, 0.0)
        while self._next <= number:
            self._next += 1
            content = next(self._reading, PartContent(page))
        return replace(content, page=page)

    def _parts_in(self, size: int, pictures: int) -> float:
        return size / PART_BYTES + self._loads_pictures * pictures / PART_PICTURES

    def _read_sheet(self, index: int, count: int) -> Iterator[PartContent]:
        entry = self._entries[index]
        place = CellRange(index + 1, clean_text(entry.name))
        heading = Block(Kind.HEADING, place.sheet_name, level=1, cell_range=place)
        items: list[Block | OcrRegion] = [heading] if heading.text else []
        files: dict[str, ImageFile] = {}
        sheet, failure, done, pictures = Sheet(), None, 1, 0

        def part() -> PartContent:
            own = [replace(item, hidden=True) for item in items] if entry.hidden else items
            content = *blocks_and_ocr_regions(own), failure, tuple(files.values())
            return PartContent(Page(0, 0.0, 0.0), *content, omitted=_named(sheet.omitted, place))

        try:
            sheet = self.open_sheet(index)
            for located in SheetStream(sheet, place, self._limits, self._stored):
                if located:
                    item, at = located
                    pictures += isinstance(item, Picture)
                    found = loaded(item, index + 1, files) if isinstance(item, Picture) else [item]
                    items += [_at(each, at) for each in found]
                if done < count and self._parts_in(sheet.bytes_read, pictures) >= done:
                    yield part()
                    items, files, done = [], {}, done + 1
        except OverLimitError as error:
            failure = self.refusal = error.failure
        except DocumentError as error:
            failure = error.failure
        except MemoryError:
            raise
        except Exception as error:  # the boundary around a sheet: it costs only itself
            failure = parser_failure(error)
        if failure and items == [heading] and len(self._entries) == 1:
            items = []  # nothing was read, so the document has failed
        yield part()


def _at(item: Block | OcrRegion, place: CellRange) -> Block | OcrRegion:
    return (
        replace(item, cell_range=place) if isinstance(item, Block) and not item.cell_range else item
    )


def _named(failure: Failure | None, place: CellRange) -> Failure | None:
    return failure and replace(failure, message=f"sheet {place.sheet}: {failure.message}")
