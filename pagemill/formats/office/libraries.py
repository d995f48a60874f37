"""The only calls to anydoc, office-oxide and olefile, with their errors as ours.

anydoc's `to_markdown` can send a file to a hosted service. `to_document` is its compiled parser
itself, which cannot.
"""

from typing import BinaryIO, Literal

import anydoc
import msgspec
import olefile

from pagemill.errors import Code, DocumentError, describe

_ENCRYPTED = "the file is protected by a password; open it and save it with no password"


class Node(msgspec.Struct):
    """What we use of any element of office-oxide's model, from a slide to a run of text."""

    type: str = ""
    text: str = ""
    title: str | None = None
    hidden: bool = False
    bold: bool = False
    italic: bool = False
    vertical_align: str | None = None
    font_size_half_pt: int | None = None
    font_name: str | None = None
    hyperlink: str | None = None
    placeholder_role: str | None = None
    alt_text: str | None = None
    format: str | None = None
    data: bytes | None = None
    content: list["Node"] = []
    elements: list["Node"] = []
    speaker_notes: list["Node"] | None = None
    rows: list["Node"] = []
    cells: list["Node"] = []
    items: list["Node"] = []


class _Metadata(msgspec.Struct):
    text_truncated: bool = False


class Model(msgspec.Struct):
    metadata: _Metadata
    sections: list[Node]


def encrypted() -> DocumentError:
    return DocumentError(Code.ENCRYPTED, _ENCRYPTED)


def damaged(cause: object) -> DocumentError:
    return DocumentError(Code.DAMAGED, f"the file is damaged ({cause}); open it and save it again")


def ole_streams(file: BinaryIO, *names: str) -> list[bytes]:
    """A stream that the file lacks is empty."""
    try:
        ole = olefile.OleFileIO(file)
        return [ole.openstream(name).read() if ole.exists(name) else b"" for name in names]
    except OSError as error:
        raise damaged(describe(error)) from None


def anydoc_document(data: bytes, format: Literal["doc", "rtf", "odt", "ppt"]) -> anydoc.Document:
    try:
        return anydoc.to_document(data, format)
    except anydoc.ResourceLimitError as error:
        message = f"the file is over a fixed limit of the parser ({error}); split it"
        raise DocumentError(Code.TOO_LARGE, message) from None
    except anydoc.ConvertError as error:
        raise damaged(error) from None


def oxide_model(data: bytes, format: Literal["doc", "ppt"]) -> Model:
    import office_oxide

    try:
        model = office_oxide.Document.from_bytes(data, format).to_ir_json()
    except office_oxide.OfficeOxideError as error:
        raise encrypted() if "encrypted" in str(error) else damaged(error) from None
    return msgspec.json.decode(model, type=Model)
