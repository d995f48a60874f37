"""What a reader process and its parent say to each other."""

from typing import IO, TypeVar

from msgspec import Struct, msgpack

from pagemill.errors import Failure
from pagemill.readers.content import PageContent, ReadOptions

LENGTH_BYTES = 8
T = TypeVar("T")


class Request(Struct, frozen=True):
    """Answered by one reply for opening the file, then one for each page."""

    path: bytes
    name: str
    identity: str  # equal for two requests if they mean the same bytes
    options: ReadOptions
    pages: tuple[int, ...] = ()


class Opened(Struct, frozen=True):
    page_count: int
    sha256: str | None  # only when no pages were asked for
    weights: tuple[int, ...] = ()  # likewise; none if every page counts as one


class Reply(Struct, frozen=True):
    opened: Opened | None = None
    content: PageContent | None = None
    failure: Failure | None = None


def send(pipe: IO[bytes], message: Struct) -> None:
    encoded = msgpack.encode(message)
    pipe.write(len(encoded).to_bytes(LENGTH_BYTES) + encoded)
    pipe.flush()


def receive(pipe: IO[bytes], kind: type[T]) -> T | None:
    """None once the other end is gone."""
    length = int.from_bytes(pipe.read(LENGTH_BYTES))
    encoded = pipe.read(length)
    return msgpack.decode(encoded, type=kind) if length and len(encoded) == length else None
