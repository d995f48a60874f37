"""File operations that behave alike on a disk, a bucket and a web host, over fsspec."""

import errno
import glob
import os
import re
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import islice, product
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import fsspec
import tenacity
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from pagemill.config import StrPath
from pagemill.errors import PagemillError, UsageError, describe

OUTAGE_SECONDS = 120.0  # for which a bucket may throttle, reset or be away
DISK_FULL = errno.ENOSPC, errno.EDQUOT
MOST_SPELLINGS = 32
T = TypeVar("T")
_SIGNED_QUERY = re.compile(r"[?&][\w-]*(signature|sig|token|credential|secret|password)=", re.I)
TEMP_NAME = r"\.[0-9a-f]{32}"  # the name under which `write_whole` writes to a disk


def local_path(path: StrPath) -> Path:
    # pathlib would resolve links, and raise on a name such as Office's `~$deck.pptx`.
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def locate(url: StrPath) -> tuple[AbstractFileSystem, str]:
    """Returns a URL's filesystem and absolute path. `#`, `%`, `?` and `::` are plain text."""
    url = os.fspath(url)
    if not url:
        raise UsageError("a path or URL is empty")
    protocol, separator, rest = url.partition("://")
    if not separator or protocol == "file":
        return LocalFileSystem(), local_path(rest if separator else url).as_posix()
    signed = protocol.lower().startswith("http") and _SIGNED_QUERY.search(rest)
    if signed or "@" in rest.partition("/")[0]:
        raise UsageError(
            f"a {protocol}:// URL holds credentials, which would be stored and printed; "
            "put them in the environment, or download the file first"
        )
    options = _s3_region() if protocol.lower() in ("s3", "s3a") else {}
    try:
        # A cached listing would hide the parts that other workers write.
        fs = fsspec.filesystem(protocol.lower(), use_listings_cache=False, **options)
    except (ValueError, ImportError, TypeError) as error:
        raise UsageError(f"cannot open {url}: {describe(error)}") from None
    return fs, fs._strip_protocol(f"{protocol.lower()}://{rest}").rstrip("/")


def _s3_region() -> dict[str, Any]:
    """Unlike AWS's other clients, botocore does not read AWS_REGION."""
    region = os.environ.get("AWS_DEFAULT_REGION") or os.environ.get("AWS_REGION")
    own = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
    return {"config_kwargs": {"region_name": region} | own} if region else {}


def is_local(fs: AbstractFileSystem) -> bool:
    return isinstance(fs, LocalFileSystem)


def is_s3(fs: AbstractFileSystem) -> bool:
    return "s3" in fs.protocol


def is_bucket(fs: AbstractFileSystem) -> bool:
    return not is_local(fs) and "http" not in fs.protocol


def with_retries(fs: AbstractFileSystem, work: Callable[[], T]) -> T:
    """Runs `work`, retrying through a bucket's short outage. Other storage is not retried."""
    if not is_bucket(fs):
        return work()
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_transient),
        wait=tenacity.wait_random_exponential(0.25, max=8),
        stop=tenacity.stop_after_delay(OUTAGE_SECONDS),
        reraise=True,
    )
    return retrying(work)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's, its thread does not keep the program from ending after Ctrl-C."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def is_transient(error: BaseException) -> bool:
    refused = (FileNotFoundError, FileExistsError, PermissionError, ValueError, PagemillError)
    return (
        isinstance(error, Exception)
        and not isinstance(error, refused)
        and getattr(error, "errno", None) not in (*DISK_FULL, errno.EINVAL)
        and type(error).__name__ not in ("NoCredentialsError", "ParamValidationError")
    )


def spellings(path: str) -> list[str]:
    """Lists a path's Unicode forms: people type Hangul composed, and macOS decomposes it."""
    composed, decomposed = (unicodedata.normalize(form, path) for form in ("NFC", "NFD"))
    steps = map(dict.fromkeys, zip(composed.split("/"), decomposed.split("/"), strict=True))
    mixed = map("/".join, islice(product(*steps), MOST_SPELLINGS))
    return list(dict.fromkeys([path, decomposed, *mixed]))


def info_as_typed(fs: AbstractFileSystem, path: str) -> dict[str, Any]:
    cause = None
    for spelling in spellings(path):
        try:
            return dict(fs.info(spelling))
        except FileNotFoundError as error:
            cause = cause if is_gone(fs, error) else error.__cause__
    raise FileNotFoundError(errno.ENOENT, "no such file", path) from cause


def is_gone(fs: AbstractFileSystem, error: Exception) -> bool:
    """Whether an error means that the file is absent. fsspec says so of a web outage too."""
    if "http" in fs.protocol and error.__cause__:
        return getattr(error.__cause__, "status", None) in (404, 410)
    return isinstance(error, FileNotFoundError | NotADirectoryError)


def version_of(info: dict[str, Any]) -> str:
    """Returns the ETag or time that tells one state of a file from the next."""
    for key in ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "updated", "created"):
        if info.get(key):
            return str(info[key]).strip('"')
    return ""


def ctime_of(fs: AbstractFileSystem, path: str) -> str | None:
    """Returns a local file's ctime. fsspec gives its creation time instead on macOS."""
    try:
        return str(Path(path).stat().st_ctime_ns) if is_local(fs) else None
    except (OSError, ValueError):
        return None


def write_atomically(
    fs: AbstractFileSystem, path: str, data: bytes, *, replace: bool = True
) -> None:
    """Writes all of a file or none. Without `replace`, an existing one is a FileExistsError."""
    if not is_local(fs):
        try:
            mode = "overwrite" if replace else "create"
            with_retries(fs, lambda: fs.pipe_file(path, data, mode=mode))
        except OSError:
            if not replace and fs.exists(path):  # s3fs calls a failed condition "invalid argument"
                raise FileExistsError(path) from None
            raise
        return
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temp = target.with_name(f".{uuid4().hex}")
    try:
        temp.write_bytes(data)
        if replace:
            temp.replace(target)
        else:
            target.hardlink_to(temp)
    finally:
        temp.unlink(missing_ok=True)


def remove_tree(fs: AbstractFileSystem, path: str) -> None:
    # A bucket's `rm` would take brackets in the path for a pattern; the disk's does not.
    with_retries(fs, lambda: fs.rm(path if is_local(fs) else glob.escape(path), recursive=True))


def describe_storage_error(error: BaseException) -> str:
    if type(error).__name__ == "NoCredentialsError":
        return (
            "no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or "
            "AWS_PROFILE, or AWS_EC2_METADATA_DISABLED=false to use an instance role"
        )
    return describe(error)


@contextmanager
def storage_errors(action: str) -> Iterator[None]:
    """Turns the exceptions of storage clients, which share no base, into PagemillError."""
    try:
        yield
    except PagemillError:
        raise
    except Exception as error:
        raise PagemillError(f"cannot {action}: {describe_storage_error(error)}") from None


def find_files(fs: AbstractFileSystem, folder: str, pattern: str) -> list[str]:
    """Lists the files whose path from `folder` matches. A user's files may lie beside them."""
    found = with_retries(fs, lambda: fs.find(folder))
    return [path for path in found if re.fullmatch(pattern, path.removeprefix(f"{folder}/"))]


def remove_files(fs: AbstractFileSystem, paths: Sequence[str]) -> None:
    if is_local(fs):
        for path in paths:
            Path(path).unlink(missing_ok=True)
    elif paths:  # a bucket's `rm` would take brackets in a path for a pattern
        with suppress(FileNotFoundError):
            with_retries(fs, lambda: fs.rm([glob.escape(path) for path in paths]))


def remove_empty_folders(fs: AbstractFileSystem, folder: str) -> None:
    if is_local(fs):
        for parent, _, _ in fs.walk(folder, topdown=False):
            with suppress(OSError):
                Path(parent).rmdir()
