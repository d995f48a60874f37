"""The files that a PDF holds: a portfolio's documents, and those attached to it or to a page."""

import io
from collections.abc import Iterator
from typing import IO

import pymupdf
from pymupdf import mupdf

from pagemill.document import clean_text
from pagemill.errors import Code, DocumentError, describe
from pagemill.formats.reader import Member, member_names

BLOCK_BYTES = 1 << 20
SNIFFED_BYTES = 64 << 20  # of a file whose name does not tell what it is
# By `AFRelationship`: the pages in another form, or what they were made from.
_TWINS = ("Alternative", "Source", "FormData", "Schema")


class Attachments:
    def __init__(self, document: pymupdf.Document, most_mb: int) -> None:
        self._most_mb = most_mb
        # By the stream's number, since one file is often listed in two places.
        files = {
            mupdf.pdf_to_num(stream): file
            for file in _listed(pymupdf._as_pdf_document(document))
            if mupdf.pdf_is_stream(stream := _stream(file))
        }
        names = member_names(map(_name, files.values()))
        self._streams = dict(zip(names, map(_stream, files.values()), strict=True))

    def members(self) -> list[Member]:
        return [Member(name, _size(stream)) for name, stream in self._streams.items()]

    def open(self, name: str) -> IO[bytes]:
        return io.BytesIO(_read(mupdf.pdf_open_stream(self._streams[name]), SNIFFED_BYTES))

    def unpack(self, name: str, target: IO[bytes]) -> None:
        try:
            stream = mupdf.pdf_open_stream(self._streams[name])
            while block := _read(stream, BLOCK_BYTES):
                target.write(block)
                if target.tell() > self._most_mb << 20:  # the size that it declares may be false
                    message = f"it unpacks to over {self._most_mb:,} MB (limits.file_mb)"
                    raise DocumentError(Code.TOO_LARGE, message)
        except mupdf.FzErrorBase as error:
            raise DocumentError(Code.DAMAGED, f"it cannot be unpacked: {describe(error)}") from None


def _read(stream: mupdf.FzStream, most: int) -> bytes:
    buffer = bytearray(most)
    size = mupdf.fz_read(stream, mupdf.python_mutable_buffer_data(buffer), most)
    return bytes(buffer[:size])


def _listed(pdf: mupdf.PdfDocument) -> Iterator[mupdf.PdfObj]:
    catalog = mupdf.pdf_dict_gets(mupdf.pdf_trailer(pdf), "Root")
    tree = mupdf.pdf_load_name_tree(pdf, mupdf.PDF_ENUM_NAME_EmbeddedFiles)
    files = [mupdf.pdf_dict_get_val(tree, n) for n in range(mupdf.pdf_dict_len(tree))]
    files += [*_items(mupdf.pdf_dict_gets(catalog, "AF")), *_pinned(pdf)]
    is_portfolio = mupdf.pdf_is_dict(mupdf.pdf_dict_gets(catalog, "Collection"))
    for file in files:
        relation = mupdf.pdf_to_name(mupdf.pdf_dict_gets(file, "AFRelationship"))
        if is_portfolio or relation not in _TWINS:
            yield file


def _pinned(pdf: mupdf.PdfDocument) -> Iterator[mupdf.PdfObj]:
    for number in range(mupdf.pdf_count_pages(pdf)):
        try:
            page = mupdf.pdf_lookup_page_obj(pdf, number)
        except mupdf.FzErrorBase:  # reading the page will report it
            continue
        for annotation in _items(mupdf.pdf_dict_gets(page, "Annots")):
            if mupdf.pdf_to_name(mupdf.pdf_dict_gets(annotation, "Subtype")) == "FileAttachment":
                yield mupdf.pdf_dict_gets(annotation, "FS")


def _stream(file: mupdf.PdfObj) -> mupdf.PdfObj:
    streams = mupdf.pdf_dict_gets(file, "EF")
    own = mupdf.pdf_dict_gets(streams, "UF")
    return own if mupdf.pdf_is_stream(own) else mupdf.pdf_dict_gets(streams, "F")


def _size(stream: mupdf.PdfObj) -> int:
    sizes = (mupdf.pdf_dict_getp(stream, key) for key in ("Params/Size", "DL", "Length"))
    return next((size for size in map(mupdf.pdf_to_int64, sizes) if size > 0), 0)


def _name(file: mupdf.PdfObj) -> str:
    names = (mupdf.pdf_to_text_string(mupdf.pdf_dict_gets(file, key)) for key in ("UF", "F"))
    return " ".join(clean_text(next(filter(None, names), "")).split()) or "attachment"


def _items(array: mupdf.PdfObj) -> list[mupdf.PdfObj]:
    return [mupdf.pdf_array_get(array, n) for n in range(mupdf.pdf_array_len(array))]
