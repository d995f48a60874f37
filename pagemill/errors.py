"""What can go wrong: a document's failure is a value, a run's failure is an exception."""

import errno
import os
import re
from enum import StrEnum
from urllib.parse import urlsplit

from msgspec import Struct


class Code(StrEnum):
    """Why a document failed. Values are stored in `documents.error_code`, so they never change."""

    EMPTY = "empty"
    TRUNCATED = "truncated"
    ENCRYPTED = "encrypted"
    WRONG_FORMAT = "wrong_format"
    UNSUPPORTED = "unsupported"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    UNREAD_REGIONS = "unread_regions"
    UNREACHABLE = "unreachable"
    SOURCE_CHANGED = "source_changed"
    LOST = "lost"
    UNWRITABLE = "unwritable"

    @property
    def retryable(self) -> bool:
        """Whether the same file may do better on the next run."""
        return self in (Code.UNREACHABLE, Code.SOURCE_CHANGED, Code.LOST)


class Failure(Struct, frozen=True):
    code: Code
    message: str


OUT_OF_MEMORY = Failure(Code.TOO_LARGE, "the parser ran out of memory (limits.reader_memory_mb)")


class PagemillError(Exception):
    """Stops a command, with a message meant for the user."""


class UsageError(PagemillError):
    """Wrong arguments or config."""


class DocumentError(PagemillError):
    """One document cannot be read."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def failure(self) -> Failure:
        return Failure(self.code, self.message)


_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Delta colours its messages
_BYTES_LITERAL = re.compile(r"""(?<![^\s(\[=:])b((['"]).*?\2)""")


def redact(text: str) -> str:
    """Replaces storage keys and endpoints in a message with the names of their variables."""
    hidden = [(os.environ.get(name, ""), name) for name in _SECRET_VARIABLES]
    for name in _ENDPOINT_VARIABLES:
        url = os.environ.get(name, "")
        parts = urlsplit(url)
        hidden += [(url, name), (parts.netloc, name), (parts.hostname or "", name)]
    for value, name in sorted(hidden, key=lambda pair: -len(pair[0])):
        if value:
            text = text.replace(value, f"${name}")
    return text


def quoted_bytes(data: bytes) -> str:
    """Bytes for a message: in quotation marks if they are text, or else in hexadecimal."""
    # The last character may be cut off.
    text = " ".join(data.decode(errors="replace").removesuffix("\ufffd").split())
    if text and text.isprintable() and "\ufffd" not in text:
        return f'"{text}"'
    return f"the bytes {data[:8].hex(' ').upper()}"


def describe(error: BaseException) -> str:
    """Formats another library's exception as one line that is safe to print and store."""
    text = _BYTES_LITERAL.sub(r"\1", " ".join(_COLOUR.sub("", str(error)).split()))
    text = text.encode(errors="backslashreplace").decode()
    return redact(f"{type(error).__name__}: {text}" if text else type(error).__name__)


_MACHINE_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ESTALE)


def parser_failure(error: Exception) -> Failure:
    """A full disk or a failing share says nothing about the file, so the next run tries again."""
    is_the_machines = isinstance(error, OSError) and error.errno in _MACHINE_ERRORS
    code = Code.UNREACHABLE if is_the_machines else Code.DAMAGED
    return Failure(code, f"the parser failed: {describe(error)}")
