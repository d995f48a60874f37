"""A listed file as a path on this machine, pinned to the version that was listed."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from pagemill.config import Limits
from pagemill.errors import Code, DocumentError, PagemillError
from pagemill.sources.downloads import Downloads
from pagemill.sources.source import Source
from pagemill.sources.storage import (
    DISK_FULL,
    describe_storage_error,
    is_local,
    is_s3,
    may_pass,
    storage_errors,
    version_of,
    with_retries,
)


class Fetcher:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._downloads = Downloads()
        self._downloaded = False

    @contextmanager
    def fetch(self, source: Source) -> Iterator[Path]:
        if source.size > self._limits.file_mb << 20:
            size = f"{source.size >> 20:,} MB, and limits.file_mb is {self._limits.file_mb:,}"
            raise DocumentError(Code.TOO_LARGE, f"the file has {size}")
        fs, path = source.locate()
        if is_local(fs):  # read in place, so the check that counts is the one after reading
            _check_version(source)
            try:
                yield Path(path)
            finally:
                _check_version(source)
            return
        self._downloaded = True
        with ExitStack() as held:
            with _as_document_errors(source):
                copy = held.enter_context(
                    self._downloads.holding(source.identity, partial(_download, source))
                )
            yield copy

    def close(self) -> None:
        if self._downloaded:
            self._downloads.trim()


def _download(source: Source, copy: Path) -> None:
    fs, path = source.locate()
    with_retries(fs, lambda: fs.get_file(path, str(copy)))
    _check_version(source)
    if source.size and copy.stat().st_size != source.size:
        raise DocumentError(Code.UNREACHABLE, "cannot fetch the file: the download was cut short")


def _check_version(source: Source) -> None:
    fs, path = source.locate()
    with _as_document_errors(source):
        info = with_retries(fs, lambda: fs.info(path))
    if (version_of(info), info["size"] or 0) != (source.version, source.size):
        raise DocumentError(Code.SOURCE_CHANGED, "the file changed after it was listed")


@contextmanager
def _as_document_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except PagemillError:
        raise
    except FileNotFoundError:
        message = "the file is gone since it was listed, or this machine cannot see it"
        if source.manifest and not source.version:
            message = "the manifest lists it, but there is no such file"
        raise DocumentError(Code.SOURCE_CHANGED, message) from None
    except Exception as error:
        if getattr(error, "errno", None) in DISK_FULL:  # every other document would fail too
            advice = f"the disk of {tempfile.gettempdir()} is full; free it, or set TMPDIR"
            raise PagemillError(f"cannot download {source.uri}: {advice}") from None
        fs, path = source.locate()
        if is_s3(fs) and may_pass(error):  # if its bucket is away, every document would fail
            bucket, _, key = path.partition("/")
            with storage_errors(f"reach s3://{bucket}"):
                fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=key)
        message = f"cannot fetch the file: {describe_storage_error(error)}"
        raise DocumentError(Code.UNREACHABLE, message) from None
