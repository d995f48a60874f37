"""What a child process and its parent say to each other, and how they reach each other."""

import os
import signal
import sys
from pathlib import Path
from typing import IO, TypeVar

from msgspec import Struct, msgpack

from pagemill.document import PartKind
from pagemill.errors import Failure
from pagemill.formats.reader import Member, PartContent, ReadOptions

LENGTH_BYTES = 8
T = TypeVar("T")


class LocalFile(Struct, frozen=True):
    """A document's bytes on this machine."""

    path: bytes
    name: str  # its extension helps to tell the format
    identity: str  # equal for two files that hold the same bytes
    member: str = ""  # the document is this member of the file, as its URI names it


class Request(Struct, frozen=True):
    """A request to read a file. One reply answers its opening, and then one each part."""

    file: LocalFile
    options: ReadOptions
    pages: tuple[int, ...] = ()


class Opened(Struct, frozen=True):
    part_count: int
    sha256: str | None  # only when no pages were asked for
    weights: tuple[int, ...] = ()  # likewise; none if every page counts as one
    reader_version: str | None = None
    part_kind: PartKind = PartKind.PAGE
    children: tuple[Member, ...] = ()  # the members that are documents
    ignored: dict[str, int] = {}  # the other members, by extension


class Reply(Struct, frozen=True):
    opened: Opened | None = None
    content: PartContent | None = None
    failure: Failure | None = None
    refusal: Failure | None = None  # of the whole document: no more of its pages follow


def child_environment() -> dict[str, str]:
    """Passes the import path on: under `ray job submit`, pagemill may not be installed."""
    # OpenCV's folder is on the path while a thread imports it, and its `typing` hides Python's.
    folders = [folder for folder in sys.path if Path(folder).name != "cv2"]
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders)}


def become_child() -> IO[bytes]:
    """Returns the pipe to the parent, which nothing that a library prints can reach."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return replies


def framed(message: Struct) -> bytes:
    encoded = msgpack.encode(message)
    return len(encoded).to_bytes(LENGTH_BYTES) + encoded


def send(pipe: IO[bytes], message: Struct) -> None:
    pipe.write(framed(message))
    pipe.flush()


def receive(pipe: IO[bytes], kind: type[T]) -> T | None:
    """The next message, or None if the other process has ended."""
    length = int.from_bytes(pipe.read(LENGTH_BYTES))
    encoded = pipe.read(length)
    return msgpack.decode(encoded, type=kind) if length and len(encoded) == length else None
