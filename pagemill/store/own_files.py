"""Deletes by name what pagemill wrote in a folder, where a user may have put files too."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fsspec import AbstractFileSystem

from pagemill.sources.storage import is_local, with_retries

DRAFT = r"\.[0-9a-f]{32}"  # the name under which `write_whole` writes to a disk


def own_files(fs: AbstractFileSystem, folder: str, pattern: str) -> list[str]:
    """Those whose path from `folder` matches."""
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
