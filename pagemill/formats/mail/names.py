"""Names the attachments of a message and the messages of a mailbox."""

import mimetypes
import posixpath
import re
from functools import cache

from pagemill.formats.mail.headers import END_OF_HEADERS, header_text, raw_field
from pagemill.formats.mail.message import Attachment
from pagemill.formats.registry import has_document_name

SUBJECT_BYTES = 100
STEM_BYTES = 200  # a file's name has 255, and results add their own extension

_OFFICE, _OPEN = "vnd.openxmlformats-officedocument", "vnd.oasis.opendocument"
# What Python's own table lacks, or has otherwise.
_EXTENSIONS = {
    f"application/{_OFFICE}.wordprocessingml.document": ".docx",
    f"application/{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"application/{_OFFICE}.presentationml.presentation": ".pptx",
    f"application/{_OPEN}.text": ".odt",
    f"application/{_OPEN}.spreadsheet": ".ods",
    f"application/{_OPEN}.presentation": ".odp",
    **{f"application/{each}": ".hwp" for each in ("x-hwp", "haansofthwp", "vnd.hancom.hwp")},
    **{f"application/{each}": ".hwpx" for each in ("hwp+zip", "haansofthwpx", "vnd.hancom.hwpx")},
    **{"application/vnd.ms-outlook": ".msg", "application/x-zip-compressed": ".zip"},
    **{"application/epub+zip": ".epub", "application/mbox": ".mbox", "application/rtf": ".rtf"},
    **{"text/rtf": ".rtf", "text/markdown": ".md", "text/calendar": ".ics", "image/webp": ".webp"},
    **{"message/rfc822": ".eml", "message/global": ".eml", "application/octet-stream": ""},
}
_WINDOWS_FOLDER = re.compile(r"^(?:[A-Za-z]:|\\)\\.*\\|^[A-Za-z]:\\")
_NOT_IN_A_NAME = re.compile(r'[\s/\\:*?"<>|]+')
_EXTENSION = re.compile(r"\.[A-Za-z0-9]{1,8}\Z")


def subject_as_name(subject: str) -> str:
    name = _NOT_IN_A_NAME.sub(" ", subject).lstrip(" .~")
    return _shortened(name, SUBJECT_BYTES).rstrip(" .") or "message"


def attachment_name(attachment: Attachment) -> str:
    """Its own name as one step of a path, with the extension of its type if it has none."""
    name = re.sub(r"[/\\]", "_", _WINDOWS_FOLDER.sub("", attachment.name)).strip().rstrip(".")
    if not has_document_name(name):
        extension = _extension_of(attachment.content_type)
        if extension == ".eml":  # its name is a subject, if anything
            head = END_OF_HEADERS.split(attachment.data, 1)[0]
            return subject_as_name(name or header_text(raw_field(head, b"subject"))) + extension
        if not _EXTENSION.search(name):
            name = (name or "attachment") + extension
    stem, extension = posixpath.splitext(name)
    return _shortened(stem, STEM_BYTES) + _shortened(extension, 16)


def _extension_of(content_type: str) -> str:
    if content_type in _EXTENSIONS:
        return _EXTENSIONS[content_type]
    return _built_in_types().guess_extension(content_type, strict=False) or ""


@cache
def _built_in_types() -> mimetypes.MimeTypes:
    """Without the machine's own table, or a child's id would depend on the machine."""
    return mimetypes.MimeTypes()


def _shortened(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
