"""Walks a folder on each kind of storage, and gives its files in order as they are found."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from fsspec import AbstractFileSystem

from pagemill.formats.registry import is_sidecar
from pagemill.sources.storage import is_local, is_s3, with_retries

Info = dict[str, Any]
OnError = Callable[[str, OSError], None]
_PLAIN_START = re.compile(r"[\w .=-]*", re.A)  # has no wildcard, and only one Unicode form
# Where desktops, file servers and sync programs keep deleted files and old versions.
_TRASH = re.compile(
    r"\.Trash(es|-\d+)?|\$RECYCLE\.BIN|[#@.]recycle|[.#]snapshot|\.stversions|@eaDir", re.I
)


def is_trash(folder: str) -> bool:
    return bool(_TRASH.fullmatch(folder))


def walk(fs: AbstractFileSystem, top: Info, on_error: OnError) -> Iterator[Info]:
    """`on_error` is told of what cannot be listed on a disk. Other storage raises its errors."""
    if is_local(fs):
        yield from _walk_disk(fs, fs.info(top["name"]), frozenset(), on_error)
    elif top["type"] != "directory":
        yield top
    elif is_s3(fs):
        yield from _list_bucket(fs, f"{top['name'].rstrip('/')}/")
    elif fs.async_impl or type(fs).find is not AbstractFileSystem.find:  # it knows a quicker way
        found = fs.find(top["name"], detail=True).values()
        yield from (file for file in found if file["type"] == "file")
    else:
        for child in sorted(fs.ls(top["name"], detail=True), key=in_order):
            if child["type"] in ("file", "directory") and in_order(child) != in_order(top):
                yield from walk(fs, child, on_error)


def glob_bucket(fs: AbstractFileSystem, folder: str, steps: Sequence[str]) -> Iterator[Info]:
    """Gives at least the objects that match a glob's remaining steps, or lie under a match."""
    if not steps or "**" in steps[0]:
        yield from _list_bucket(fs, f"{folder}/")
        return
    start = _PLAIN_START.match(steps[0])
    for info in _list_bucket(fs, f"{folder}/{start[0] if start else ''}", Delimiter="/"):
        name, step = (unicodedata.normalize("NFC", s) for s in (info["name"], steps[0]))
        if info["type"] == "file":
            yield info
        elif fnmatchcase(name.rpartition("/")[2], step):
            yield from glob_bucket(fs, info["name"], steps[1:])


def in_order(info: Info) -> str:
    return str(info["name"].rstrip("/") + "/" * (info["type"] == "directory"))


def _list_bucket(fs: AbstractFileSystem, start: str, **options: str) -> Iterator[Info]:
    """Lists page by page, where s3fs would gather the whole listing first."""
    bucket, _, prefix = start.partition("/")
    ask = partial(fs.call_s3, "list_objects_v2", Bucket=bucket, Prefix=prefix, **options)
    page = with_retries(fs, ask)
    while True:
        found = [
            entry | {"name": f"{bucket}/{entry['Key']}", "size": entry["Size"], "type": "file"}
            for entry in page.get("Contents", ())
            # Consoles make a "folder" as an empty object whose key ends in a slash.
            if not entry["Key"].endswith("/")
        ]
        found += (
            {"name": f"{bucket}/{entry['Prefix'][:-1]}", "type": "directory"}
            for entry in page.get("CommonPrefixes", ())
        )
        yield from sorted(found, key=in_order)
        if not page.get("IsTruncated"):
            return
        page = with_retries(fs, partial(ask, ContinuationToken=page["NextContinuationToken"]))


def _walk_disk(
    fs: AbstractFileSystem, info: Info, above: frozenset[str], on_error: OnError
) -> Iterator[Info]:
    """Follows links and reports unreadable folders, which fsspec's walk skips silently."""
    if info["type"] == "file":
        yield info
    elif info["type"] == "directory" and (real := os.path.realpath(info["name"])) not in above:
        try:
            with os.scandir(info["name"]) as entries:
                paths = sorted(_sort_key(own) for own in entries if not is_trash(own.name))
        except OSError as error:
            if not above:
                raise
            on_error(info["name"], error)
            return
        for path in (path.rstrip("/") for path in paths):
            try:
                child = fs.info(path)  # only now, since a mounted disk is slow to answer
            except OSError as error:
                if not is_sidecar(path):  # Emacs's lock is a link to nowhere
                    on_error(path, error)
            else:
                yield from _walk_disk(fs, child, above | {real}, on_error)


def _sort_key(entry: os.DirEntry[str]) -> str:
    try:
        return entry.path + "/" * entry.is_dir()
    except OSError:  # looking at it reports the cause
        return entry.path
