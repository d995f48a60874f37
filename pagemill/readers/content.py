"""What every reader is asked and what it answers."""

from typing import Protocol

from msgspec import Struct

from pagemill.config import Limits, Ocr
from pagemill.document import Block, Page, Reason, Region
from pagemill.errors import Failure


class ReadOptions(Struct, frozen=True):
    ocr: Ocr
    dpi: int  # these two are the model's: a hole is rendered once, at the size it wants
    max_side: int
    reads: frozenset[Reason] = frozenset()  # what the model reads besides plain text
    images: bool = False  # keep pictures as files
    password: str | None = None
    limits: Limits = Limits()


class Hole(Struct, frozen=True):
    """A place on a page whose text only a model can give."""

    region: Region
    index: int  # its text goes before this block of the page
    image: bytes | None = None  # PNG; None if it is not to be read, and `region` says why
    blocks: tuple[Block, ...] = ()  # what stands here: a fallback, until a model gives better


class PageContent(Struct, frozen=True):
    page: Page
    blocks: tuple[Block, ...] = ()
    holes: tuple[Hole, ...] = ()
    failure: Failure | None = None  # the parser could read only some of the page, or none


class Reader(Protocol):
    """Built from an open file and the options; raises DocumentError for one that it cannot read."""

    page_count: int

    def read_page(self, number: int, options: ReadOptions) -> PageContent: ...
