"""A listed file as a path on this machine, pinned to the version that was listed."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pagemill.errors import Code, DocumentError
from pagemill.sources.listing import Source
from pagemill.sources.storage import describe_storage_error, is_local, version_of


class Fetcher:
    """Keeps its last download, since the ranges of one file come one after another."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._held: Source | None = None

    @contextmanager
    def fetch(self, source: Source) -> Iterator[Path]:
        fs, path = source.locate()
        if not is_local(fs):
            yield self._download(source)
            return
        # Read in place, so the check that counts is the one after reading.
        _check_version(source)
        try:
            yield Path(path)
        finally:
            _check_version(source)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
        self._folder = self._held = None

    def _download(self, source: Source) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="pagemill-")
        copy = Path(self._folder.name, "document")
        if source != self._held:
            self._held = None
            fs, path = source.locate()
            with _as_document_errors():
                copy.unlink(missing_ok=True)  # the reader may still have the last one mapped
                fs.get_file(path, str(copy))
            _check_version(source)
            self._held = source
        return copy


def _check_version(source: Source) -> None:
    fs, path = source.locate()
    with _as_document_errors():
        info = fs.info(path)
    if (version_of(info), info["size"] or 0) != (source.version, source.size):
        raise DocumentError(Code.SOURCE_CHANGED, "the file changed after it was listed")


@contextmanager
def _as_document_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        message = "the file is gone since it was listed, or this machine cannot see it"
        raise DocumentError(Code.SOURCE_CHANGED, message) from None
    except Exception as error:
        message = f"cannot fetch the file: {describe_storage_error(error)}"
        raise DocumentError(Code.UNREACHABLE, message) from None
