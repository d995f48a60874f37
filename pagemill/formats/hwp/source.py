"""What both formats give the reader: OWPML parts, and the binary items that they refer to."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.ooxml.package import Package

NOUN, APPLICATION = "document", "한글"
HEADER = "Contents/header.xml"

PASSWORD = "the document needs a password; open it in 한글 and save it with none"
DRM = "the document is protected by DRM or a certificate; save it in 한글 with no protection"
DISTRIBUTION = (
    "the document is for distribution only (배포용 문서), and its text is encrypted; "
    "ask its author for an editable copy, or print it to PDF"
)


class Binary(NamedTuple):
    name: str
    load: Callable[[], bytes]


class Source(NamedTuple):
    package: Package
    sections: Sequence[str]  # names of parts, in order
    master_pages: Sequence[str]
    binaries: Mapping[str, Binary]  # by id; one that is only linked is not here
    omitted: Failure | None = None


def protected(message: str) -> DocumentError:
    return DocumentError(Code.ENCRYPTED, message)
