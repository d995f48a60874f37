"""From SOURCE (a file, a folder, a glob or a URL) to the files in it."""

import glob
import logging
import os
import posixpath
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import NAMESPACE_URL, uuid5

from fsspec import AbstractFileSystem
from msgspec import Struct

from pagemill.config import StrPath
from pagemill.errors import UsageError, describe
from pagemill.sources.formats import HEAD_BYTES, detect_format, has_document_name, is_sidecar
from pagemill.sources.storage import is_local, locate, storage_errors, version_of

SNIFF_THREADS = 16  # each look at a remote file is one round trip

log = logging.getLogger(__name__)
Info = dict[str, Any]


class Source(Struct, frozen=True):
    """One file, at the version that was listed."""

    uri: str
    relative_path: str
    size: int
    version: str
    address: bytes  # `uri` as the filesystem spells it, which need not be UTF-8

    @property
    def doc_id(self) -> str:
        return str(uuid5(NAMESPACE_URL, self.uri))

    def locate(self) -> tuple[AbstractFileSystem, str]:
        return locate(os.fsdecode(self.address))


class Listing(NamedTuple):
    documents: list[Source]
    ignored: list[Source]


def list_files(source: StrPath, exclude: Collection[str] = ()) -> list[Source]:
    """Every file but those at or under the URLs in `exclude`, by relative path."""
    fs, path = locate(source)
    with storage_errors(f"list {source}"):
        root, infos = _find(fs, path)
    if infos is None:
        raise UsageError(f"nothing found at {source}")
    files = [_source(fs, root, info) for info in infos]
    excluded = tuple(os.fsencode(f"{url}/") for url in exclude)
    files = [file for file in files if not (file.address + b"/").startswith(excluded)]
    return sorted(files, key=lambda file: file.relative_path)


def sort_out(
    files: list[Source],
    known_documents: Collection[Source] = (),
    known_others: Collection[Source] = (),
) -> Listing:
    """A file is a document if its name or, failing that, its first bytes say so."""
    candidates = [file for file in files if not is_sidecar(file.uri)]
    documents = {
        file for file in candidates if file in known_documents or has_document_name(file.uri)
    }
    unknown = [file for file in candidates if file not in documents and file not in known_others]
    with ThreadPoolExecutor(SNIFF_THREADS) as pool:
        verdicts = pool.map(_begins_like_a_document, unknown)
        documents.update(file for file, verdict in zip(unknown, verdicts, strict=True) if verdict)
    return Listing(
        [file for file in files if file in documents],
        [file for file in files if file not in documents],
    )


def _begins_like_a_document(source: Source) -> bool:
    fs, path = source.locate()
    try:
        with fs.open(path, "rb", block_size=HEAD_BYTES) as file:
            return detect_format(file, source.uri) is not None
    except Exception:
        return True  # it may be one, and reading it will report the cause


def _find(fs: AbstractFileSystem, path: str) -> tuple[str, list[Info] | None]:
    """The folder that paths are relative to, and the files; None if SOURCE names nothing."""
    # A name that exists is taken as it stands, whatever brackets or stars it holds.
    with suppress(FileNotFoundError):
        info = fs.info(path)
        root = path if info["type"] == "directory" else posixpath.dirname(path)
        return root, list(_walk(fs, info))
    if not glob.has_magic(path):
        return path, None
    root = posixpath.dirname(path)
    while glob.has_magic(root) and not fs.isdir(root):
        root = posixpath.dirname(root)
    matches = fs.glob(glob.escape(root) + path[len(root) :], detail=True)
    found = {file["name"]: file for match in matches.values() for file in _walk(fs, match)}
    return root, list(found.values()) or None


def _walk(fs: AbstractFileSystem, info: Info) -> Iterator[Info]:
    if is_local(fs):
        yield from _walk_disk(fs, info["name"], frozenset())
    elif info["type"] == "directory":
        found = fs.find(info["name"], detail=True).values()
        # Consoles make a "folder" as an empty object whose key ends in a slash.
        yield from (file for file in found if file["type"] == "file" and file["name"][-1] != "/")
    else:
        yield info


def _walk_disk(fs: AbstractFileSystem, path: str, above: frozenset[str]) -> Iterator[Info]:
    """fsspec's own walk passes over links and unreadable folders without a word."""
    try:
        info = fs.info(path)
        if info["type"] == "file":
            yield info
        elif info["type"] == "directory" and (real := os.path.realpath(path)) not in above:
            for child in fs.ls(path):
                yield from _walk_disk(fs, child, above | {real})
    except OSError as error:
        if not above:
            raise
        log.warning("cannot list %s: %s", printable(path), describe(error))


def _source(fs: AbstractFileSystem, root: str, info: Info) -> Source:
    address = fs.unstrip_protocol(info["name"])
    return Source(
        uri=printable(address),
        relative_path=printable(info["name"][len(root) :].lstrip("/")),
        size=info["size"] or 0,
        version=version_of(info),
        address=os.fsencode(address),
    )


def printable(path: str) -> str:
    """Names from archives made on Korean or Japanese Windows are often not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
