"""Gives a listed file a path on this machine, and checks that it is the listed version."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from pagemill.config import Limits
from pagemill.errors import Code, DocumentError, PagemillError
from pagemill.sources.listing import STORAGE_THREADS
from pagemill.sources.source import Source
from pagemill.sources.storage import (
    DISK_FULL,
    describe_storage_error,
    is_local,
    is_s3,
    is_transient,
    storage_errors,
    version_of,
    with_retries,
)

KEPT_BYTES = 2 << 30  # besides those in use
KEPT_LARGE = 2  # and besides the newest files of over half of that, which wait for their ranges
TRIM_BYTES = 64 << 20  # that a process downloads between two trims


class Fetcher:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._downloads = Downloads()
        self._downloaded = False

    @contextmanager
    def fetch(self, source: Source) -> Iterator[Path]:
        require_size_within(source, self._limits)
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
                    self._downloads.cached(source.identity, partial(_download, source))
                )
            yield copy

    def close(self) -> None:
        if self._downloaded:
            self._downloads.trim()


def require_size_within(source: Source, limits: Limits) -> None:
    if source.size > limits.file_mb << 20:
        size = f"{source.size >> 20:,} MB, and limits.file_mb is {limits.file_mb:,}"
        raise DocumentError(Code.TOO_LARGE, f"the file has {size}")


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
        if is_s3(fs) and is_transient(error):  # if its bucket is away, every document would fail
            bucket, _, key = path.partition("/")
            with storage_errors(f"reach s3://{bucket}"):
                fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=key)
        message = f"cannot fetch the file: {describe_storage_error(error)}"
        raise DocumentError(Code.UNREACHABLE, message) from None


def content_hashes(sources: Sequence[Source], limits: Limits) -> dict[Source, str]:
    """Returns the SHA-256 of each file, as in `documents`, leaving out the unreadable ones."""

    def digest(source: Source) -> str | None:
        try:
            with fetcher.fetch(source) as path, path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except (DocumentError, OSError):
            return None

    with closing(Fetcher(limits)) as fetcher, ThreadPoolExecutor(STORAGE_THREADS) as pool:
        digests = zip(sources, pool.map(digest, sources), strict=True)
        return {source: own for source, own in digests if own}


class Downloads:
    """A cache of downloads that the processes of one machine share.

    A file in use holds a shared lock, which the system frees if its process dies.
    """

    def __init__(self) -> None:
        self._folder = Path(tempfile.gettempdir(), f"pagemill-downloads-{os.getuid()}")
        self._added = 0

    @contextmanager
    def cached(self, identity: str, download: Callable[[Path], None]) -> Iterator[Path]:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if self._folder.lstat().st_uid != os.getuid():
            raise PagemillError(f"{self._folder} belongs to another user; set TMPDIR")
        copy = self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()}.file"
        with ExitStack() as in_use:
            with self._locked(copy, fcntl.LOCK_EX):
                if not copy.exists():
                    temp = copy.with_suffix(".partial")
                    try:
                        download(temp)
                        temp.replace(copy)
                    finally:
                        temp.unlink(missing_ok=True)
                    self._added += copy.stat().st_size
                fcntl.flock(in_use.enter_context(copy.open("rb")), fcntl.LOCK_SH)
                copy.touch()
            if self._added > TRIM_BYTES:
                self.trim(KEPT_BYTES, KEPT_LARGE)
            yield copy

    def trim(self, kept_bytes: int = 0, kept_large: int = 0) -> None:
        """Removes the least recently used files."""
        self._added = 0
        found = []
        for path in [*self._folder.glob("*.file"), *self._folder.glob("*.partial")]:
            with suppress(FileNotFoundError):
                found.append((path.stat(), path))
        for stat, path in sorted(found, key=lambda entry: -entry[0].st_mtime):
            if kept_large and stat.st_size > KEPT_BYTES / 2:
                kept_large -= 1
                continue
            kept_bytes -= stat.st_size + 1
            if kept_bytes < 0:
                with suppress(BlockingIOError, FileNotFoundError):
                    self._remove_if_unused(path)

    def _remove_if_unused(self, path: Path) -> None:
        with self._locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()

    @contextmanager
    def _locked(self, path: Path, mode: int) -> Iterator[None]:
        """Locks a file to make or remove it. Locks are never removed, so files share 256."""
        with (self._folder / f"{path.name[:2]}.lock").open("a") as lock:
            fcntl.flock(lock, mode)
            yield
