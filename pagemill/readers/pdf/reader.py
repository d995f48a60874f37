"""Opens a PDF and reads it page by page."""

import mmap
from typing import BinaryIO

import pymupdf

from pagemill.document import Page
from pagemill.errors import Code, DocumentError
from pagemill.readers.content import PageContent, ReadOptions
from pagemill.readers.pdf.routing import route_page
from pagemill.readers.pdf.text import read_lines, to_blocks

pymupdf.TOOLS.mupdf_display_errors(False)


class PdfReader:
    def __init__(self, file: BinaryIO) -> None:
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
        if self._document.needs_pass:
            raise DocumentError(Code.ENCRYPTED, "the PDF is encrypted and needs a password")
        self.page_count: int = self._document.page_count

    def read_page(self, number: int, options: ReadOptions) -> PageContent:
        page = self._document[number - 1]
        paragraphs = read_lines(page)
        blocks, holes = route_page(page, paragraphs, to_blocks(paragraphs, number), options)
        pymupdf.TOOLS.reset_mupdf_warnings()  # or they pile up for the life of the process
        size = round(page.rect.width, 2), round(page.rect.height, 2)
        return PageContent(Page(number, *size), blocks, holes)


def _refuse_if_cut_short(data: mmap.mmap) -> None:
    end = data.rfind(b"%%EOF", 0)
    if end < 0 or data.find(b" obj", end) >= 0:
        message = f"the PDF is cut short: it stops after {len(data):,} bytes with no end marker"
        raise DocumentError(Code.TRUNCATED, message)
