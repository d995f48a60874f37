"""Plan and Read: from a file to ranges of pages, and from a range to blocks and holes."""

from uuid import uuid4

from pagemill.config import Config
from pagemill.errors import DocumentError
from pagemill.models import find_model
from pagemill.readers.content import ReadOptions
from pagemill.readers.process import ReaderProcess
from pagemill.sources.fetching import Fetcher
from pagemill.sources.listing import Source
from pagemill.steps.parts import Part, Range


class SourceReader:
    """One core's worth of reading. A bad file comes back as a value; it never raises."""

    def __init__(self, config: Config) -> None:
        model = find_model(config.model)
        self._name = uuid4().hex
        self._range_pages = config.pipeline.range_pages
        self._fetcher = Fetcher()
        options = ReadOptions(
            config.ocr,
            model.dpi,
            model.max_side,
            model.reads,
            config.images,
            config.password,
            config.limits,
        )
        self._process = ReaderProcess(options, config.limits)

    def plan(self, source: Source, *, split: bool = True) -> list[Range]:
        try:
            with self._fetcher.fetch(source) as path:
                opened = self._process.inspect(source, path)
        except DocumentError as error:
            return [Range(source, failure=error.failure)]
        count = opened.page_count
        step = self._range_pages if split else count
        starts = range(1, count + 1, step)
        return [
            Range(source, first, min(first + step - 1, count), len(starts), opened.sha256)
            for first in starts
        ]

    def read(self, range: Range) -> Part:
        if range.failure:
            return Part(range, self._name, failure=range.failure)
        try:
            with self._fetcher.fetch(range.source) as path:
                pages = tuple(self._process.read(range.source, path, range.pages))
        except DocumentError as error:
            return Part(range, self._name, failure=error.failure)
        return Part(range, self._name, pages)

    def drop_download(self) -> None:
        self._fetcher.close()

    def interrupt(self) -> None:
        self._process.interrupt()

    def close(self) -> None:
        self._process.close()
        self._fetcher.close()
