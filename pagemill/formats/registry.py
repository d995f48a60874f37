"""Which files are documents, and of what format. A new format is one entry in FORMATS."""

import mimetypes
import re
import zipfile
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple
from urllib.parse import urlsplit

from pagemill.document import PartKind
from pagemill.errors import Code, DocumentError

HEAD_BYTES = 1024  # how far into a file viewers look for a PDF header
_ZIP = b"PK\x03\x04"
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PDF_HEADER = re.compile(rb"%PDF-\d")
_IMAGE_HEADER = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}.{2}\0\0", re.S
)
_WEB_PAGE = re.compile(rb"<(!doctype html|html|head|body)", re.I)
# What macOS and Office leave beside a document, under the document's own extension.
_SIDECAR_PREFIXES = ("._", "~$")


class Format(NamedTuple):
    reader: str  # "module:class", imported only by the process that reads
    # Raise it when a change gives other blocks for some file, and stored documents become stale.
    # A change to what the readers share (layout, OCR, assembly) raises them all.
    version: str
    extensions: tuple[str, ...]
    matches: Callable[[bytes, BinaryIO], bool] | None  # None if only the name tells
    part_kind: PartKind = PartKind.PAGE


def _is_deck(head: bytes, file: BinaryIO) -> bool:
    if not head.startswith(_ZIP):
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return "ppt/presentation.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


PDF = Format(
    "pagemill.formats.pdf.reader:PdfReader",
    "pdf-2",
    (".pdf",),
    lambda head, _: _PDF_HEADER.match(head) is not None,
)
# Only by its name, since Office files, EPUBs and programs are ZIP archives too.
ZIP = Format("pagemill.formats.archive.zip:ZipReader", "zip-1", (".zip",), None)
FORMATS = (
    PDF,
    ZIP,
    Format(
        "pagemill.formats.pptx.reader:DeckReader",
        "pptx-2",
        # The last two so that they fail with advice; `.pot` is more often a gettext template.
        (".pptx", ".pptm", ".ppsx", ".ppsm", ".potx", ".potm", ".ppt", ".pps"),
        _is_deck,
        PartKind.SLIDE,
    ),
    Format(
        "pagemill.formats.image.reader:ImageReader",
        "image-2",
        (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".webp", ".bmp"),
        lambda head, _: _IMAGE_HEADER.match(head) is not None,
    ),
    Format("pagemill.formats.text.plain:PlainTextReader", "txt-1", (".txt",), None, PartKind.FLOW),
    Format(
        "pagemill.formats.text.markdown:MarkdownReader",
        "md-1",
        (".md", ".markdown"),
        None,
        PartKind.FLOW,
    ),
)


def extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def is_sidecar(name: str) -> bool:
    return PurePosixPath(name).name.startswith(_SIDECAR_PREFIXES)


def has_document_name(name: str) -> bool:
    return any(extension(name) in format.extensions for format in FORMATS)


def is_archive(name: str) -> bool:
    return _format_by_name(name) is ZIP


def detect_format(file: BinaryIO, name: str) -> Format | None:
    """Returns the format that a file's content shows. Text and archives go by name."""
    head = file.read(HEAD_BYTES)
    for format in FORMATS:
        if format.matches and format.matches(head, file):
            return format
    # Junk may precede a PDF's header, but a text or an archive may merely contain one.
    named_otherwise = not has_document_name(name) and mimetypes.guess_type(f"x{extension(name)}")[0]
    may_contain = named_otherwise or _format_by_name(name) or head.startswith(_ZIP)
    if _PDF_HEADER.search(head) and not may_contain:
        return PDF
    return None


def require_format(file: BinaryIO, name: str) -> Format:
    """The file's format. Raises DocumentError, saying what the file is instead, if it has none."""
    if format := detect_format(file, name):
        file.seek(0)
        return format
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if not head:
        raise DocumentError(Code.EMPTY, "the file is empty (0 bytes)")
    format = _format_by_name(name)
    is_zip = format is ZIP and (head.startswith(b"PK") or zipfile.is_zipfile(file))
    if format and (is_zip or not (format is ZIP or head.startswith((_OLE, _ZIP)))):
        file.seek(0)
        return format
    if head.startswith(_OLE):
        raise _compound_file_error(head + file.read())
    if head.startswith(_ZIP) and not zipfile.is_zipfile(file):
        raise DocumentError(Code.TRUNCATED, "the file is cut short: its ZIP directory is missing")
    if head.startswith(_ZIP):
        found = "a ZIP archive with no slides in it and another name"
    elif _WEB_PAGE.search(head):
        found = "an HTML web page (often the login or error page of a failed download)"
    else:
        found = f"data that begins with {head[:16]!r}"
    expected = "a PDF, a deck, an image, a text named .txt or .md, or an archive named .zip"
    raise DocumentError(Code.WRONG_FORMAT, f"not {expected}, but {found}")


def _format_by_name(name: str) -> Format | None:
    own = extension(urlsplit(name).path if name.startswith(("http://", "https://")) else name)
    return next((f for f in FORMATS if not f.matches and own in f.extensions), None)


def _compound_file_error(data: bytes) -> DocumentError:
    """Old Office files and encrypted new ones share a container; its streams' names tell which."""
    if "EncryptedPackage".encode("utf-16-le") in data:
        advice = "open it in PowerPoint and save it with no password or rights protection"
        return DocumentError(Code.ENCRYPTED, f"the file is an encrypted Office file; {advice}")
    is_deck = "PowerPoint Document".encode("utf-16-le") in data
    found = "a PowerPoint 97-2003 deck" if is_deck else "in an old binary Office format"
    advice = "save it as .pptx or .pdf, as `soffice --convert-to pptx FILE` does"
    return DocumentError(Code.UNSUPPORTED, f"the file is {found}; {advice}")
