"""A path or URL as a filesystem and a place in it."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import fsspec
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from pagemill.config import StrPath
from pagemill.errors import PagemillError, UsageError, describe

_SIGNED_QUERY = re.compile(r"[?&][\w-]*(signature|sig|token|credential|secret|password)=", re.I)


def local_path(path: StrPath) -> Path:
    # pathlib would resolve links, and raise on a name such as Office's `~$deck.pptx`.
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def locate(url: StrPath) -> tuple[AbstractFileSystem, str]:
    """The path comes back absolute, and otherwise as typed: `#`, `%`, `?` and `::` are text."""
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
    try:
        # A cached listing would hide the parts that other workers write.
        fs = fsspec.filesystem(protocol.lower(), use_listings_cache=False)
    except (ValueError, ImportError, TypeError) as error:
        raise UsageError(f"cannot open {url}: {describe(error)}") from None
    return fs, fs._strip_protocol(f"{protocol.lower()}://{rest}").rstrip("/")


def is_local(fs: AbstractFileSystem) -> bool:
    return isinstance(fs, LocalFileSystem)


def version_of(info: dict[str, Any]) -> str:
    """What tells one state of a file from the next without reading it."""
    for key in ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "updated", "created"):
        if info.get(key):
            return str(info[key]).strip('"')
    return ""


def write_whole(fs: AbstractFileSystem, path: str, data: bytes, *, replace: bool = True) -> None:
    """Others see all of the file or none. Without `replace`, raises FileExistsError."""
    if not is_local(fs):
        try:
            fs.pipe_file(path, data, mode="overwrite" if replace else "create")
        except OSError:
            if not replace and fs.exists(path):  # s3fs calls a failed condition "invalid argument"
                raise FileExistsError(path) from None
            raise
        return
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid4().hex}")
    try:
        draft.write_bytes(data)
        if replace:
            draft.replace(target)
        else:
            target.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)


def remove_tree(fs: AbstractFileSystem, path: str) -> None:
    # A bucket's `rm` would take brackets in the path for a pattern; the disk's does not.
    fs.rm(path if is_local(fs) else glob.escape(path), recursive=True)


def describe_storage_error(error: BaseException) -> str:
    if type(error).__name__ == "NoCredentialsError":
        return (
            "no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or "
            "AWS_PROFILE, or AWS_EC2_METADATA_DISABLED=false to use an instance role"
        )
    return describe(error)


@contextmanager
def storage_errors(action: str) -> Iterator[None]:
    """Each storage client has its own exceptions, with no common base."""
    try:
        yield
    except PagemillError:
        raise
    except Exception as error:
        raise PagemillError(f"cannot {action}: {describe_storage_error(error)}") from None
