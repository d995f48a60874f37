"""Says why a file is not read: what protects it, or what it is instead of a document."""

import re
import zipfile
from typing import BinaryIO

from pagemill.errors import Code, DocumentError, quoted_bytes
from pagemill.formats.signatures import OLE_MAGIC, ZIP_MAGIC, Signature

CONTROL_SHARE = 0.05  # of the bytes; a file with more is binary

_CONTROLS = bytes([*range(1, 7), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
WEB_PAGE = re.compile(rb"<(?:!doctype html|html|head|body|table|meta|style|div)\b", re.I)
# Companies' DRM wraps a file of any format, and keeps its name.
_DRM = {
    rb"\x9b DRMONE": "Fasoo",
    rb"SCDSA\d": "SoftCamp",
    rb"<DOCUMENT SAFER": "MarkAny",
    rb"<## NASCA DRM": "NASCA",
    rb"\.pfile": "Microsoft Purview",
}
_RIGHTS_STREAMS = ("\tdrmcontent", "\tdrmviewercontent")
_OTHER_FORMATS = {
    rb"HWP Document File V[123]": ("an HWP 3.0 document", "save it as .hwp or .hwpx in 한글"),
    rb".{0,200}<HWPML\b": ("an HWPML document", "save it as .hwp or .hwpx in 한글"),
    rb".{0,200}<\?mso-application": ("in Office 2003's XML format", "save it as .docx or .xlsx"),
    rb"!BDN": ("an Outlook data file", "export its mail, as `readpst -e FILE` does"),
    rb"7z\xbc\xaf|Rar!\x1a|ALZ\x01|EGGA": ("a 7z, RAR, ALZ or EGG archive", "unpack it"),
}


def is_binary(head: bytes) -> bool:
    is_utf_16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in head[:2]
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return not head.strip(b"\0") or (not is_utf_16 and controls > max(1, CONTROL_SHARE * len(head)))


def protection_of(file: Signature) -> DocumentError | None:
    for pattern, maker in _DRM.items():
        if file.begins(pattern):
            message = f"the file is protected by {maker} DRM; have it decrypted, and read that copy"
            return DocumentError(Code.ENCRYPTED, message)
    if "encryptedpackage" in file.streams and "encryptioninfo" in file.streams:
        advice = "open it and save it with no password"
        return DocumentError(Code.ENCRYPTED, f"the file is an encrypted Office file; {advice}")
    if not file.streams.isdisjoint(("encryptedpackage", *_RIGHTS_STREAMS)):
        what = "an encrypted Office file, under rights protection (DRM)"
        return DocumentError(Code.ENCRYPTED, f"the file is {what}; save it with no protection")
    return None


def refusal_of(signature: Signature, file: BinaryIO, extension: str | None) -> DocumentError:
    """`extension` is the file's, if it is that of a format."""
    head = signature.head
    for pattern, (what, advice) in _OTHER_FORMATS.items():
        if signature.begins(pattern):
            return DocumentError(Code.UNSUPPORTED, f"the file is {what}; {advice}")
    if signature.is_damaged_ole:
        return DocumentError(Code.DAMAGED, "the file is cut short or damaged; copy it again")
    if head.startswith(OLE_MAGIC) or signature.package:
        message = (
            "the file is in an Office format that is not read; save it as .pdf, .docx or .xlsx"
        )
        return DocumentError(Code.UNSUPPORTED, message)
    if head.startswith(ZIP_MAGIC) and not zipfile.is_zipfile(file):
        return DocumentError(Code.TRUNCATED, "the file is cut short: its ZIP directory is missing")
    if head.startswith(ZIP_MAGIC):
        found = "a ZIP archive, whose members are read only if it is named .zip"
    elif WEB_PAGE.search(head):
        found = "an HTML web page (often the login or error page of a failed download)"
    elif not head.strip(b"\0"):
        found = "zeros, as a copy that failed leaves; copy it again"
    elif extension and is_binary(head):
        found = f"binary data that begins with {quoted_bytes(head[:16])}"
        found += "; it may be damaged, or under DRM"
    else:
        found = f"data that begins with {quoted_bytes(head[:16])}"
    expected = f"a {extension} file" if extension else "in a format that pagemill reads"
    return DocumentError(Code.WRONG_FORMAT, f"not {expected}, but {found}")
