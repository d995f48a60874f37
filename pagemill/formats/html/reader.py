"""Reads a web page. Nothing that it links to is fetched or opened."""

from typing import BinaryIO

from turbohtml import Document

from pagemill.errors import Code, DocumentError, Failure, quoted_bytes
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.html.content import PageReader
from pagemill.formats.html.dom import parse_html
from pagemill.formats.reader import ReadOptions
from pagemill.formats.refusals import is_binary

SAMPLE_BYTES = 2000


class HtmlReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._data, self._options = file.read(), options
        head = self._data[:SAMPLE_BYTES]
        if head and is_binary(head):
            message = f"not a web page, but binary data that begins with {quoted_bytes(head[:16])}"
            raise DocumentError(Code.WRONG_FORMAT, message)
        super().__init__(options, self._data.count(b"data:image/"))

    def parse(self) -> Flow:
        document = parse_html(self._data)
        undecoded = undecoded_bytes(document, self._data)
        flow = PageReader(self._options, lambda _: None).flow(document)
        return flow._replace(omitted=flow.omitted or undecoded)


def undecoded_bytes(document: Document, data: bytes) -> Failure | None:
    body = document.select_one("body")
    if not body or body.text.count("\ufffd") <= data.count("\ufffd".encode()):
        return None
    encoding = document.encoding or "UTF-16"
    message = f"bytes that are not {encoding} are shown as \ufffd; correct the page's `charset`"
    return Failure(Code.DAMAGED, message)
