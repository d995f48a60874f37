"""Which of the listed files a run reads. Every command that takes a SOURCE selects here."""

from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

from pagemill.config import Config, StrPath
from pagemill.formats.registry import (
    detect_format,
    extension,
    has_document_name,
    is_sidecar,
)
from pagemill.formats.signatures import HEAD_BYTES
from pagemill.sources.listing import STORAGE_THREADS, FileListing
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source, SourceList


def open_source(
    source: StrPath,
    config: Config,
    exclude: Collection[str] = (),
    only: Collection[StrPath] | None = None,
) -> FileListing | Manifest:
    if config.manifest:
        return Manifest(source, config.manifest_encoding)
    return FileListing(source, exclude, only, may_be_empty=config.watch)


class Selection:
    """Keeps the files that are documents, up to `limit`, and counts the others."""

    def __init__(self, limit: int | None = None) -> None:
        self.to_read, self._limit = SourceList(), limit
        self.listed = 0  # documents
        self.ignored: Counter[str] = Counter()  # other files, by extension

    def add(self, files: list[Source], named: Collection[str] = ()) -> list[Source]:
        """Returns all the documents among them, even those beyond the limit.

        A file whose URI the user has `named` is one, so that it fails if it cannot be read.
        """
        documents = self.documents_among(files, {file for file in files if file.uri in named})
        for file in documents:
            self.take(file)
        return documents

    def take(self, file: Source) -> bool:
        """Adds a file to `to_read`, or returns False if the limit has been reached."""
        if has_space := len(self.to_read) != self._limit:
            self.to_read.append(file)
        return has_space

    def documents_among(
        self,
        files: list[Source],
        known_documents: Collection[Source] = (),
        known_others: Collection[Source] = (),
    ) -> list[Source]:
        """A file is a document if a manifest, its name or else its first bytes say so."""
        documents = {file for file in files if file.manifest or file in known_documents}
        candidates = [file for file in files if file not in documents and not is_sidecar(file.uri)]
        candidates = [file for file in candidates if file not in known_others]
        documents.update(file for file in candidates if has_document_name(file.uri))
        unknown = [file for file in candidates if file not in documents]
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            documents.update(compress(unknown, pool.map(_begins_like_a_document, unknown)))
        self.listed += len(documents)
        self.ignored.update(extension(f.uri) or "(none)" for f in files if f not in documents)
        return [file for file in files if file in documents]


def _begins_like_a_document(source: Source) -> bool:
    fs, path = source.locate()
    try:
        with fs.open(path, "rb", block_size=HEAD_BYTES) as file:
            return detect_format(file, source.uri) is not None
    except Exception:
        return True  # it may be one, and reading it will report the cause
