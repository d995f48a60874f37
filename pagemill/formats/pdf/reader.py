"""Opens a PDF and reads it page by page."""

import gc
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, BinaryIO

import pymupdf

from pagemill.document import Page, clean_text
from pagemill.errors import OUT_OF_MEMORY, Code, DocumentError, Failure
from pagemill.formats.pdf.attachments import Attachments
from pagemill.formats.pdf.declared_headings import DeclaredHeadings
from pagemill.formats.pdf.page_objects import read_layers
from pagemill.formats.pdf.router import Item, Router
from pagemill.formats.pdf.text_size_estimate import TextMeter
from pagemill.formats.pdf.xfa import omitted_on
from pagemill.formats.reader import (
    ImageFile,
    Member,
    PartContent,
    ReadOptions,
    blocks_and_ocr_regions,
)
from pagemill.formats.text_budget import Measure

pymupdf.TOOLS.mupdf_display_errors(False)
_CONTENT_LOST = re.compile(r"read error|cannot load object|non-page object|is not a stream")
_FONT_LOST = re.compile(r"syntax error: .*font")  # its text then comes out as other letters
_NO_PASSWORD = "needs a password; save a copy with none"
_OUT_OF_MEMORY = re.compile(r"Insufficient memory|alloc .*failed")


@contextmanager
def _young_collections_only() -> Iterator[None]:
    """Puts off full collections, which walk every word and make a large table dearer per cell."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


class PdfReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        try:
            self._document = pymupdf.open(stream=memoryview(data), filetype="pdf")
        except pymupdf.FileDataError as error:
            _refuse_if_cut_short(data)
            cause = error.__cause__ or error
            raise DocumentError(Code.DAMAGED, f"the PDF is damaged: {cause}") from None
        # MuPDF "repairs" half a file into one whose pages are blank or missing.
        if self._document.is_repaired:
            _refuse_if_cut_short(data)
        if self._document.needs_pass and not self._document.authenticate(options.password or ""):
            why = "the password given does not open it" if options.password else _NO_PASSWORD
            raise DocumentError(Code.ENCRYPTED, f"the PDF is encrypted and {why}")
        if not self._document.page_count:
            raise DocumentError(Code.EMPTY, "the document has no pages")
        self._headings = DeclaredHeadings(self._document)
        self._meter = TextMeter(self._document)
        self.part_count: int = self._document.page_count
        self._limits = options.limits

    @cached_property
    def _attachments(self) -> Attachments:
        return Attachments(self._document, self._limits.file_mb)

    def members(self) -> list[Member]:
        return self._attachments.members()

    def open_member(self, name: str) -> IO[bytes]:
        return self._attachments.open(name)

    def unpack(self, name: str, target: IO[bytes]) -> None:
        self._attachments.unpack(name, target)

    def measure(self, number: int) -> Measure:
        return self._meter.measure(number)

    @_young_collections_only()
    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        pymupdf.TOOLS.reset_mupdf_warnings()
        page = self._document[number - 1]
        # Finding a page may stumble over other pages, so this counts only if it comes out empty.
        not_found = _swallowed_failure(self._document)
        items: list[Item] = []
        files: list[ImageFile] = []
        layers = read_layers(page)
        for layer in layers[:1] if options.ocr == "always" else layers:
            router = Router(layer, options)
            items += router.route(self._headings)
            files += router.files
        shown = Page(number, round(page.rect.width, 2), round(page.rect.height, 2))
        failure = _swallowed_failure(self._document) or (None if items else not_found)
        blocks, regions = blocks_and_ocr_regions(items)
        return PartContent(shown, blocks, regions, failure, tuple(files), omitted=omitted_on(page))


def _swallowed_failure(document: pymupdf.Document) -> Failure | None:
    """The damage that MuPDF only logged, which would otherwise look like a blank page."""
    log = pymupdf.TOOLS.mupdf_warnings()
    if _OUT_OF_MEMORY.search(log):
        return OUT_OF_MEMORY
    if _CONTENT_LOST.search(log) or (document.is_repaired and _FONT_LOST.search(log)):
        return Failure(Code.DAMAGED, f"the PDF is damaged: {clean_text(log.splitlines()[0])}")
    return None


def _refuse_if_cut_short(data: mmap.mmap) -> None:
    end = data.rfind(b"%%EOF", 0)
    if end < 0 or data.find(b" obj", end) >= 0:
        message = f"the PDF is cut short: it stops after {len(data):,} bytes with no end marker"
        raise DocumentError(Code.TRUNCATED, message)
