"""Looks into a file for what tells its format: its first bytes, or the names inside it."""

import re
import zipfile
from functools import cached_property
from typing import Any, BinaryIO

HEAD_BYTES = 1024  # how far into a file viewers look for a PDF header
ZIP_MAGIC = b"PK\x03\x04"
OLE_MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PADDED_BYTES = 1 << 16
_BLANK = b"\xef\xbb\xbf\xff\xfe \t\r\n"
_LISTED_BYTES = 1 << 20  # of a package's list of content types
_MAIN_TYPE = re.compile(rb"""["']application/vnd\.([\w.-]+)\.main(?:\+xml)?["']""", re.I)
_MAIN_PARTS = {  # where they are as a rule, and what their content types say wherever they are
    "docx": ("word/document.xml", (b"wordprocessingml", b"ms-word")),
    "xlsb": ("xl/workbook.bin", (b"ms-excel.sheet.binary",)),
    "xlsx": ("xl/workbook.xml", (b"spreadsheetml", b"ms-excel")),
    "pptx": ("ppt/presentation.xml", (b"presentationml", b"ms-powerpoint")),
}


class Signature:
    """Each look is taken once, and only if a format asks for it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.head = file, file.read(HEAD_BYTES)

    def begins(self, pattern: bytes) -> bool:
        return re.match(pattern, self.head, re.S) is not None

    @cached_property
    def package(self) -> str:
        """What a ZIP package is: `docx` or the like, or else what its `mimetype` says."""
        if not self.head.startswith(ZIP_MAGIC):
            return ""
        try:
            with zipfile.ZipFile(self._file) as archive:
                return _package_kind(archive)
        except Exception:  # no format claims it, and `require_format` says why
            return ""

    @cached_property
    def streams(self) -> frozenset[str]:
        """The names at the top of an OLE compound file, in lower case."""
        return (
            frozenset(kid.name.lower() for kid in self._ole.root.kids) if self._ole else frozenset()
        )

    @property
    def is_damaged_ole(self) -> bool:
        is_listed = self.streams and "" not in self.streams
        return self.head.startswith(OLE_MAGIC) and not (is_listed and not self._ole.parsing_issues)

    @cached_property
    def markup(self) -> bytes:
        """The start of a text, which servers pad with blank lines, as ASCII if it is UTF-16."""
        self._file.seek(0)
        return self._file.read(_PADDED_BYTES).replace(b"\0", b"").lstrip(_BLANK)[:HEAD_BYTES]

    @cached_property
    def _ole(self) -> Any:
        if not self.head.startswith(OLE_MAGIC):
            return None
        import olefile

        try:
            return olefile.OleFileIO(self._file)
        except Exception:  # as above
            return None


def _package_kind(archive: zipfile.ZipFile) -> str:
    names = {name.replace("\\", "/").lstrip("/").lower(): name for name in archive.namelist()}

    def start_of(name: str) -> bytes:
        with archive.open(names[name]) as stream:
            return stream.read(_LISTED_BYTES)

    if kind := next((kind for kind, (part, _) in _MAIN_PARTS.items() if part in names), None):
        return kind
    if "[content_types].xml" in names:
        listed = b" ".join(_MAIN_TYPE.findall(start_of("[content_types].xml")))
        return next((k for k, (_, w) in _MAIN_PARTS.items() if any(x in listed for x in w)), "")
    if "mimetype" in names:
        return start_of("mimetype").strip().decode("ascii", "replace")
    if "contents/section0.xml" in names:
        return "application/hwp+zip"
    return "application/epub+zip" if "meta-inf/container.xml" in names else ""
