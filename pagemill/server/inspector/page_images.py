"""Opens a document's file again, to draw a page and to tell whether the file has changed."""

import io
import threading
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from pagemill.config import Config
from pagemill.document import WHOLE_PAGE, Document, Page, PartKind
from pagemill.formats.reader import OcrRegion
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import LibraryEntry, for_readers
from pagemill.server.inspector.source_states import SourceChecker, State, find
from pagemill.sources.source import Source
from pagemill.stages.parse import FileParser
from pagemill.stages.records import PartRange

WIDTH, MOST_HEIGHT = 1400, 12_000  # pixels
JPEG_QUALITY = 85
_MESSAGES = {
    "changed": "The source has changed since it was read; `pagemill ingest` reads it again.",
    "gone": "The source is gone since it was read: {uri}",
    "unreachable": "The server cannot reach the source, or may not read it: {uri}",
}


class SourceState(Struct, frozen=True):
    state: State
    message: str | None = None


def has_images(document: Document) -> bool:
    """Of a PPT or ODP slide, only what is on it is known, and not where."""
    if document.part_kind is PartKind.SLIDE and document.blocks:
        return any(place.box != WHOLE_PAGE for block in document.blocks for place in block.boxes)
    return document.part_kind not in (PartKind.FLOW, PartKind.SHEET)


class SourceViewer:
    """Files are opened as for reading, in a process with a deadline and a memory limit."""

    def __init__(self, config: Config) -> None:
        # With `always`, a reader hands over every page, or each picture of a slide, as an image.
        rendering = Config(ocr="always", password=config.password, limits=config.limits)
        self._reader = FileParser(rendering)
        self._checker = SourceChecker(config.limits)
        self._lock = threading.Lock()

    def state(self, opened: LibraryEntry) -> SourceState:
        return self._compare(opened)[0]

    def image(self, opened: LibraryEntry, page: Page) -> bytes:
        """Draws a page as a JPEG. Of a slide, only the pictures show."""
        if not has_images(opened.document):
            raise HttpError(404, "not_found", "the document has no pages to show")
        state, source = self._compare(opened)
        if state.message:
            raise HttpError(409, f"source_{state.state}", state.message)
        if opened.source.root:
            source = replace(opened.source, root=source)
        with self._lock:
            part = self._reader.read(PartRange(source, page.number, page.number))
        if failure := part.failure or (
            None if part.parts[0].ocr_regions else part.parts[0].failure
        ):
            reason = for_readers(failure.message)
            raise HttpError(409, failure.code, f"The page cannot be shown: {reason}.")
        (content,) = part.parts
        return _composed(content.page, content.ocr_regions)

    def close(self) -> None:
        self._reader.interrupt()
        with self._lock:
            self._reader.close()

    def _compare(self, opened: LibraryEntry) -> tuple[SourceState, Source]:
        """Returns the state of the listed file, and that file as it is now."""
        was = opened.source.root or opened.source
        state = self._checker.state(was, now := find(was), opened.sha256)
        message = _MESSAGES[state].format(uri=was.uri) if state != "same" else None
        return SourceState(state, message), was if isinstance(now, str) else now


def _composed(page: Page, ocr_regions: Sequence[OcrRegion]) -> bytes:
    scale = min(WIDTH / max(page.width, 1), MOST_HEIGHT / max(page.height, 1))
    width, height = (max(1, round(side * scale)) for side in (page.width, page.height))
    canvas = Image.new("RGB", (width, height), "white")
    for ocr in ocr_regions:
        box = ocr.region.box
        size = round(box.width * width), round(box.height * height)
        if ocr.image and all(size):
            picture = Image.open(io.BytesIO(ocr.image)).resize(size, Image.Resampling.HAMMING)
            canvas.paste(picture, (round(box.x0 * width), round(box.y0 * height)))
    canvas.save(encoded := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return encoded.getvalue()
