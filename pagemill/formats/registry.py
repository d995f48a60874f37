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
from pagemill.formats.refusals import WEB_PAGE, is_binary, protection_of, refusal_of
from pagemill.formats.signatures import OLE_MAGIC, ZIP_MAGIC, Signature

Test = Callable[[Signature], bool]

_PDF_HEADER = rb"%PDF-\d"
_IMAGE_HEADER = (
    rb"\x89PNG\r\n|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}.{2}\0\0"
)
_EXCEL_XML = rb"(?:\xef\xbb\xbf)?\s*(?:<\?[^>]*>\s*)*<(?:\w+:)?Workbook\b[^>]*office:spreadsheet"
_MIME_HEADER = re.compile(rb"^(?:MIME-Version:|Content-Type: *multipart/related)", re.I | re.M)
_MAIL_HEADER = re.compile(rb"^(?:From|Received|Message-ID|MIME-Version): ", re.I | re.M)
_TAG = re.compile(rb"<(?:!--|(?:p|br|h\d|span|font|link|script|title|center|form)\b)", re.I)
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
# What macOS, Office and editors leave beside a document: locks, backups and autosaves.
_SIDECAR = re.compile(r"(\._|~\$|\.#).*|.*~|#.*#", re.S)
_SUFFIXES = re.compile(r"(?<=[^/])(?:\.[^./]+)?(\.[^./]+)\Z")
# Web applications export HTML and text under these names, and Office opens them.
_EXPORT_NAMES = (".doc", ".xls")


class Format(NamedTuple):
    reader: str  # "module:class" in this package, imported only by the process that reads
    # Raise it when a change gives other blocks for some file, and stored documents become stale.
    # A change to what the readers share (layout, OCR, assembly) raises them all.
    version: str
    extensions: str
    matches: Test | None  # None if only the name tells
    part_kind: PartKind = PartKind.FLOW


def _begins(pattern: bytes) -> Test:
    return lambda file: file.begins(pattern)


def _package(*kinds: str) -> Test:
    return lambda file: file.package.startswith(kinds)


def _streams(*names: str) -> Test:
    return lambda file: not file.streams.isdisjoint(names)


PAGE, SLIDE, SHEET = PartKind.PAGE, PartKind.SLIDE, PartKind.SHEET
PDF = Format("pdf.reader:PdfReader", "pdf-4", ".pdf", _begins(_PDF_HEADER), PAGE)
# Only by its name, since Office files, EPUBs and programs are ZIP archives too.
ZIP = Format("archive.zip:ZipReader", "zip-2", ".zip", None, PAGE)
TAR = Format(
    "archive.tar:TarReader", "tar-1", ".tar .tgz .tbz2 .txz .tar.gz .tar.bz2 .tar.xz", None, PAGE
)
EML = Format("mail.eml:EmlReader", "eml-2", ".eml", None)
MBOX = Format("mail.mbox:MboxReader", "mbox-1", ".mbox", None, PAGE)
HTML = Format("html.reader:HtmlReader", "html-2", ".html .htm .xhtml", None)
MHTML = Format("html.mhtml:MhtmlReader", "mhtml-2", ".mhtml .mht", None)
CSV = Format("sheets.csv:CsvReader", "csv-1", ".csv .tsv", None, SHEET)
TEXT = Format("text.plain:PlainTextReader", "txt-2", ".txt", None)
FORMATS = (
    PDF,
    Format(
        "image.reader:ImageReader",
        "image-4",
        ".png .jpg .jpeg .tif .tiff .gif .webp .bmp",
        _begins(_IMAGE_HEADER),
        PAGE,
    ),
    Format(
        "pptx.reader:DeckReader",
        "pptx-4",
        ".pptx .pptm .ppsx .ppsm .potx .potm",
        _package("pptx"),
        SLIDE,
    ),
    # Not `.pot` or `.dot`, which are more often gettext's and Graphviz's.
    Format("office.slides:PptReader", "ppt-2", ".ppt .pps", _streams("powerpoint document"), SLIDE),
    Format(
        "office.slides:OdpReader",
        "odp-2",
        ".odp .otp",
        _package(f"{_OPEN_DOCUMENT}presentation"),
        SLIDE,
    ),
    Format("docx.reader:DocxReader", "docx-2", ".docx .docm .dotx .dotm", _package("docx")),
    Format("office.documents:DocReader", "doc-2", ".doc", _streams("worddocument")),
    Format("office.documents:OdtReader", "odt-2", ".odt .ott", _package(f"{_OPEN_DOCUMENT}text")),
    Format("office.documents:RtfReader", "rtf-2", ".rtf", _begins(rb"(?:\xef\xbb\xbf)?\s*\{\\rt")),
    Format("hwp.hwp5:HwpReader", "hwp-2", ".hwp .hwt", _streams("fileheader")),
    Format("hwp.hwpx:HwpxReader", "hwpx-2", ".hwpx", _package("application/hwp+zip")),
    Format("sheets.xlsx:XlsxReader", "xlsx-2", ".xlsx .xlsm .xltx .xltm", _package("xlsx"), SHEET),
    Format("sheets.xls:XlsReader", "xls-2", ".xls .xlt", _streams("workbook", "book"), SHEET),
    Format(
        "sheets.ods:OdsReader",
        "ods-2",
        ".ods .ots",
        _package(f"{_OPEN_DOCUMENT}spreadsheet"),
        SHEET,
    ),
    Format("sheets.xml2003:Xml2003Reader", "xml2003-1", "", _begins(_EXCEL_XML), SHEET),
    CSV,
    HTML,
    MHTML,
    Format("html.epub:EpubReader", "epub-2", ".epub", _package("application/epub+zip")),
    EML,
    Format("mail.msg:MsgReader", "msg-2", ".msg", _streams("__properties_version1.0")),
    MBOX,
    TEXT,
    Format("text.markdown:MarkdownReader", "md-2", ".md .markdown", None),
    ZIP,
    TAR,
)
# Raise it when a format is added: files that were ignored or refused are then looked at again.
REGISTRY_VERSION = "formats-2"
_BY_EXTENSION = {own: format for format in FORMATS for own in format.extensions.split()}


def extension(name: str) -> str:
    """With no `pathlib`, which is slow: a search asks for each candidate's folders."""
    if not (found := _SUFFIXES.search(name.lower().rstrip("/"))):
        return ""
    return found[0] if found[0] in _BY_EXTENSION else found[1]  # the first may be `.tar.gz`


def is_sidecar(name: str) -> bool:
    return bool(_SIDECAR.fullmatch(PurePosixPath(name).name))


def has_document_name(name: str) -> bool:
    return extension(name) in _BY_EXTENSION


def is_archive(name: str) -> bool:
    return _format_by_name(name) in (ZIP, TAR, MBOX)


def detect_format(file: BinaryIO, name: str) -> Format | None:
    """Returns the format that a file's content shows. Text and archives go by name."""
    return _format_by_content(Signature(file), name)


def require_format(file: BinaryIO, name: str) -> Format:
    """The file's format. Raises DocumentError, saying what the file is instead, if it has none."""
    signature = Signature(file)
    if not signature.head:
        raise DocumentError(Code.EMPTY, "the file is empty (0 bytes)")
    if protection := protection_of(signature):
        raise protection
    format = _format_by_content(signature, name) or _fitting_format(signature, file, name)
    if not format:
        own = _own_extension(name)
        raise refusal_of(signature, file, own if own in _BY_EXTENSION else None)
    file.seek(0)
    return format


def _format_by_content(signature: Signature, name: str) -> Format | None:
    if _format_by_name(name) is TAR and signature.head[257:262] == b"ustar":
        return TAR  # it begins with a member's name, which may look like anything
    for format in FORMATS:
        if format.matches and format.matches(signature):
            return format
    # Junk may precede a PDF's header, but a text or an archive may merely contain one.
    named_otherwise = not has_document_name(name) and mimetypes.guess_type(f"x{extension(name)}")[0]
    may_contain = named_otherwise or _format_by_name(name) or signature.head.startswith(ZIP_MAGIC)
    return PDF if re.search(_PDF_HEADER, signature.head) and not may_contain else None


def _fitting_format(signature: Signature, file: BinaryIO, name: str) -> Format | None:
    """The format that the name tells, unless the content speaks against it."""
    format, head, own = _format_by_name(name), signature.head, _own_extension(name)
    if format is ZIP:
        return ZIP if head.startswith(b"PK") or zipfile.is_zipfile(file) else None
    if head.startswith((OLE_MAGIC, ZIP_MAGIC)):
        return None
    if own == ".msg" and _MAIL_HEADER.search(head):  # as mail gateways and groupware save it
        return EML
    return _exported_format(signature, own) if own in _EXPORT_NAMES else format


def _exported_format(signature: Signature, own_extension: str) -> Format | None:
    if is_binary(signature.head):
        return None
    if _MIME_HEADER.search(markup := signature.markup):
        return MHTML
    is_xml = markup.startswith(b"<?xml") and not WEB_PAGE.search(markup)
    if is_xml or b"<?mso-application" in markup:
        return None
    if _TAG.match(markup) or WEB_PAGE.search(markup):
        return HTML
    return CSV if own_extension == ".xls" else TEXT


def _own_extension(name: str) -> str:
    return extension(urlsplit(name).path if name.startswith(("http://", "https://")) else name)


def _format_by_name(name: str) -> Format | None:
    format = _BY_EXTENSION.get(_own_extension(name))
    return None if not format or format.matches else format
