"""The records that travel from step to step."""

from msgspec import Struct

from pagemill.errors import Failure
from pagemill.formats.reader import PartContent
from pagemill.inference.engine import Call
from pagemill.sources.source import Source


class PartRange(Struct, frozen=True):
    """Some pages of one document. A file that does not open is one range with no pages."""

    source: Source
    first: int = 1
    last: int = 0
    siblings: int = 1  # the document's ranges, this one included
    sha256: str | None = None
    failure: Failure | None = None
    copy_of: tuple[str, int] | None = None  # the stored document and batch that has its blocks
    most_characters: int | None = None  # in the whole document, which only Assemble sees
    reader_version: str | None = None

    @property
    def pages(self) -> range:
        return range(self.first, self.last + 1)


class ParsedRange(Struct, frozen=True):
    """A range, read."""

    range: PartRange
    reader: str
    pages: tuple[PartContent, ...] = ()
    failure: Failure | None = None  # of the whole document
    calls: tuple[Call, ...] = ()
    seconds: float = 0.0  # that reading took
