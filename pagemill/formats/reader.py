"""The protocol that the reader of every format follows, and the records that it gives.

To keep a picture, and only if `options.images` is set (otherwise render nothing for it):

    file = ImageFile.of(png_bytes, "png")
    figure = Block(Kind.FIGURE, alt_text, boxes, image=file.path)
    PartContent(page, blocks=(..., figure, ...), files=(file,))

The figure belongs in the page's blocks and not in an OCR region's, which a model's reply replaces.
The parse stage writes the files and drops their bytes; later stages see only `Block.image`.
"""

import hashlib
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import IO, Protocol, Self, runtime_checkable

from msgspec import Struct
from msgspec.structs import replace

from pagemill.config import Limits, Ocr
from pagemill.document import Block, Page, Reason, Region
from pagemill.errors import Failure

MEMBER_MARK = "!/"  # in a URI, between a container and the name of its member
IMAGES = "images"  # the folder of kept pictures


class ReadOptions(Struct, frozen=True):
    ocr: Ocr
    dpi: int  # these two are the model's: an OCR region is rendered once, at the size it wants
    max_side: int
    reads: frozenset[Reason] = frozenset()  # what the model reads besides plain text
    images: bool = False  # keep pictures as files
    password: str | None = None
    limits: Limits = Limits()
    grey: bool = False  # the model sees no colour, which takes most of the time to encode


class OcrRegion(Struct, frozen=True):
    """A place on a page whose text only a model can give."""

    region: Region
    index: int  # its text goes before this block of the page
    image: bytes | None = None  # PNG; None if it is not to be read, and `region` says why
    blocks: tuple[Block, ...] = ()  # what stands here: a fallback, until a model gives better
    hidden: bool = False  # and so is the text that fills it
    inset: bool = False  # a picture on a slide: its text takes no part in the document's outline


class ImageFile(Struct, frozen=True):
    """A picture to keep."""

    path: str  # what `Block.image` holds
    data: bytes

    @classmethod
    def of(cls, data: bytes, extension: str) -> Self:
        return cls(f"{IMAGES}/{hashlib.sha256(data).hexdigest()}.{extension}", data)


class PartContent(Struct, frozen=True):
    page: Page  # numbers the part; only pages and slides have a size
    blocks: tuple[Block, ...] = ()
    ocr_regions: tuple[OcrRegion, ...] = ()
    failure: Failure | None = None  # the parser could read only some of the page, or none
    files: tuple[ImageFile, ...] = ()
    omitted: Failure | None = None  # what the file holds beside its pages, and is not read
    title: str | None = None  # of the document, if the file declares one


def blocks_and_ocr_regions(
    items: Iterable[Block | OcrRegion],
) -> tuple[tuple[Block, ...], tuple[OcrRegion, ...]]:
    """Separates the items of a page in reading order, noting where each region stood."""
    blocks: list[Block] = []
    ocr_regions: list[OcrRegion] = []
    for item in items:
        if isinstance(item, OcrRegion):
            ocr_regions.append(replace(item, index=len(blocks)))
        else:
            blocks.append(item)
    return tuple(blocks), tuple(ocr_regions)


class Reader(Protocol):
    """Made from an open file and ReadOptions. Raises DocumentError if it cannot read the file."""

    part_count: int

    def read_part(self, number: int, options: ReadOptions) -> PartContent: ...


@runtime_checkable
class Weighing(Protocol):
    """A reader that can tell, without reading them, that some pages are much more work."""

    def part_weights(self, options: ReadOptions) -> Sequence[int]:
        """Returns, for each part, how many pages it counts as in a range."""


class Member(Struct, frozen=True):
    """A file inside another, such as an entry of an archive."""

    name: str  # from `member_names`
    size: int


@runtime_checkable
class Container(Protocol):
    """A reader whose file holds other files. Those that are documents become its children."""

    def members(self) -> Sequence[Member]: ...

    def open_member(self, name: str) -> IO[bytes]:
        """A seekable stream, for a look at what the member is."""

    def unpack(self, name: str, target: IO[bytes]) -> None:
        """Writes a member's bytes. Raises DocumentError if it cannot."""


def member_names(names: Iterable[str]) -> list[str]:
    """Makes the names in a container distinct relative paths that lead nowhere else."""
    taken: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for given in names:
        steps = re.split(r"[/\\]", unicodedata.normalize("NFC", given))
        name = "/".join("_" if step == ".." else step for step in steps if step not in ("", "."))
        name = own = name.replace(MEMBER_MARK, "%21/") or "_"
        while own in taken:
            copies[name] += 1
            stem, suffix = posixpath.splitext(name)
            own = f"{stem}~{copies[name] + 1}{suffix}"
        taken[own] = None
    return list(taken)
