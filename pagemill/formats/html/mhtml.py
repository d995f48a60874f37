"""Reads a web archive: a page with its pictures, style sheets and frames, as one MIME message."""

import email
import re
from email.message import Message
from html import unescape
from typing import BinaryIO
from urllib.parse import unquote, urldefrag, urljoin

from pagemill.document import Kind, Run
from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.flow.items import Item, as_hidden, paragraph
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.html.content import PageReader
from pagemill.formats.html.dom import attribute, parse_html
from pagemill.formats.html.reader import undecoded_bytes
from pagemill.formats.reader import ReadOptions

_PICTURE = re.compile(rb"^Content-Type: *(?:image/|application/octet)", re.I | re.M)
_PAGES = ("text/html", "application/xhtml+xml")
# Excel lists a workbook's sheets in a comment. Its frames show only one of them.
_SHEET = re.compile(
    r"""<x:Name>([^<]*)</x:Name>\s*<x:WorksheetSource\s+HRef="([^"]+)"\s*/>""", re.IGNORECASE
)
_HIDDEN_SHEET = re.compile(rb"<x:Visible>Sheet(?:Very)?Hidden")


class MhtmlReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._data, self._options = file.read(), options
        super().__init__(options, len(_PICTURE.findall(self._data)))

    def parse(self) -> Flow:
        message = email.message_from_bytes(self._data.removeprefix(b"\xef\xbb\xbf").lstrip())
        parts = [part for part in message.walk() if not part.is_multipart()]
        if len(parts) > (most := self._options.limits.parts):
            cause = f"the web archive has {len(parts):,} parts, over {most:,} (limits.parts)"
            raise DocumentError(Code.TOO_LARGE, cause)
        root = _root(message, parts)
        data = _content(root) if root else self._data
        document = parse_html(data, root.get_content_charset() if root else None)
        base = document.select_one("base[href]")
        archive = _Archive(
            parts, _location(root) if root else "", attribute(base, "href") if base else ""
        )
        reader = PageReader(self._options, archive.resource)
        failure = _cut_short(message) or undecoded_bytes(document, data)
        sheets = _SHEET.findall(document.html) if b"WorksheetSource" in data else []
        pages = [(name, page) for name, url in sheets if (page := archive.resource(url))]
        if pages:
            lost = Failure(Code.DAMAGED, "the web archive lacks some of the workbook's sheets")
            items = [item for name, page in pages for item in _sheet(name, page, reader)]
            return Flow(items, None, failure or (lost if len(pages) < len(sheets) else None))
        flow = reader.flow(document)
        return flow._replace(omitted=failure or flow.omitted)


class _Archive:
    def __init__(self, parts: list[Message], location: str, base: str) -> None:
        self._base = _joined(location, base)
        self._parts: dict[str, Message] = {}
        for part in reversed(parts):
            own = _location(part)
            names = [own, _joined(location, own), f"cid:{_header(part, 'Content-ID').strip('<>')}"]
            self._parts |= dict.fromkeys(map(_key, names if own else names[2:]), part)
        # Word's and Confluence's locations are paths that no URL resolves to.
        self._by_name = {key.rpartition("/")[2]: part for key, part in self._parts.items()}

    def resource(self, url: str) -> bytes | None:
        if not url:
            return None
        part = self._parts.get(_key(url)) or self._parts.get(_key(_joined(self._base, url)))
        if part is None and ":" not in url:
            part = self._by_name.get(_key(url).rpartition("/")[2])
        return None if part is None else _content(part)


def _root(message: Message, parts: list[Message]) -> Message | None:
    """Returns None for a plain page under an archive's name."""
    pages = [part for part in parts if part.get_content_type() in _PAGES]
    start = message.get_param("start")
    if pages:
        return next((part for part in pages if _header(part, "Content-ID") == start), pages[0])
    if not message.keys() and _content(message).lstrip().startswith(b"<"):
        return None
    cause = "the file is no web archive: it holds no page of HTML; save the page again"
    raise DocumentError(Code.WRONG_FORMAT, cause)


def _sheet(name: str, page: bytes, reader: PageReader) -> list[Item]:
    heading = paragraph([Run(unescape(name))], Kind.HEADING, 1)
    items = [*heading, *reader.items(parse_html(page), main_only=False)]
    return as_hidden(items) if _HIDDEN_SHEET.search(page) else items


def _cut_short(message: Message) -> Failure | None:
    if not any(type(defect).__name__.startswith("CloseBoundary") for defect in message.defects):
        return None
    return Failure(Code.TRUNCATED, "the web archive is cut short; save or copy it again")


def _content(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _header(part: Message, name: str) -> str:
    return re.sub(r"\s*\n\s*", "", str(part.get(name, ""))).strip()


def _location(part: Message) -> str:
    return _header(part, "Content-Location").replace("\\", "/")


def _joined(base: str, url: str) -> str:
    try:
        return urldefrag(urljoin(base, url)).url
    except ValueError:
        return url


def _key(url: str) -> str:
    return unquote(url).replace("\\", "/").lower()
