"""Lists the files of SOURCE (a file, a folder, a glob or a URL), and picks out the documents."""

import glob
import logging
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from fsspec.utils import glob_translate

from pagemill.config import StrPath
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.sources.source import Source, printable
from pagemill.sources.storage import (
    info_as_typed,
    is_gone,
    is_local,
    is_s3,
    locate,
    spellings,
    storage_errors,
    with_retries,
)

STORAGE_THREADS = 16  # each request for a remote file is one round trip
_NO_CONTENT = re.compile(
    r"\..*|thumbs\.db|desktop\.ini|(readme|[^.]*mount[^.]*)(\.txt|\.md)?", re.I
)

log = logging.getLogger(__name__)
Info = dict[str, Any]


class FileListing:
    """Streams the files under SOURCE in the order of their relative paths."""

    def __init__(
        self,
        source: StrPath,
        exclude: Collection[str] = (),
        only: Collection[StrPath] | None = None,
    ) -> None:
        """Files at or under the URLs in `exclude` are left out, and so are all that are not at or
        under the paths in `only`, which need not exist."""
        self._name = os.fspath(source)
        self._fs, path = locate(source)
        self._excluded = tuple(os.fsencode(f"{url}/") for url in exclude)
        self.errors: list[str] = []  # what could not be listed
        self.prune_blockers: list[str] = []  # problems that stop only `--prune`
        self.missing: set[str] = set()  # only a manifest can list what does not exist
        with storage_errors(f"list {source}"):
            self._root, self._tops, self._pattern = self._find(path)
        if not self._tops:
            raise UsageError(f"nothing found at {source}")
        self.url = printable(self._fs.unstrip_protocol(path))
        self._only = None if only is None else {locate(each)[1] for each in only}

    @property
    def only(self) -> list[str] | None:
        """The URIs to which the listing is confined, if it is."""
        if self._only is None:
            return None
        return [printable(self._fs.unstrip_protocol(path)) for path in self._only]

    def __iter__(self) -> Iterator[Source]:
        with storage_errors(f"list {self._name}"):
            for info in self._every() if self._only is None else self._some(self._only):
                file = Source.of(self._fs, self._root, info)
                if not (file.address + b"/").startswith(self._excluded):
                    yield file

    def has_dropped(self, uri: str, manifest: str | None) -> bool:
        """Whether an unlisted document is gone. Storage is asked, as a glob hides its errors."""
        path = uri.removeprefix(self._fs.unstrip_protocol("/").removesuffix("/"))
        if path == uri or not self._covers(path):
            return False
        with storage_errors(f"look for {uri}"):
            try:
                return bool(with_retries(self._fs, lambda: self._fs.info(path))["type"] != "file")
            except (FileNotFoundError, NotADirectoryError) as error:
                return is_gone(self._fs, error)

    def _covers(self, path: str) -> bool:
        return any(map(self._pattern.match, [path, *_folders_above(path)]))

    def _every(self) -> Iterator[Info]:
        return (info for top in self._tops for info in self._walk(top))

    def _some(self, paths: set[str]) -> Iterator[Info]:
        for path in sorted(path for path in paths if paths.isdisjoint(_folders_above(path))):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = self._walk(with_retries(self._fs, partial(self._fs.info, path)))
                yield from (info for info in found if self._covers(printable(info["name"])))

    def _find(self, path: str) -> tuple[str, list[Info], re.Pattern[str]]:
        """Returns the root of relative paths, the entries that SOURCE names, and their pattern."""
        # A name that exists is taken as it stands, whatever brackets or stars it holds.
        with suppress(FileNotFoundError):
            info = info_as_typed(self._fs, path)
            name = info["name"].rstrip("/")
            root = name if info["type"] == "directory" else posixpath.dirname(name)
            return root, [info], re.compile(re.escape(printable(name)) + r"\Z")
        root = posixpath.dirname(path)
        while glob.has_magic(root) and not self._fs.isdir(root):
            root = posixpath.dirname(root)
        rest, matches = path[len(root) :], dict[str, Info]()
        with suppress(FileNotFoundError):
            root = info_as_typed(self._fs, root)["name"] if len(spellings(root)) > 1 else root
        patterns = [glob.escape(root) + spelling for spelling in spellings(rest)]
        for pattern in patterns if glob.has_magic(path) else ():
            matches |= self._fs.glob(pattern, detail=True)
        tops: list[Info] = []
        for info in sorted(matches.values(), key=_in_order):
            if not tops or not info["name"].startswith(f"{tops[-1]['name'].rstrip('/')}/"):
                tops.append(info)
        return root, tops, re.compile("|".join(map(glob_translate, patterns)))

    def _walk(self, top: Info) -> Iterator[Info]:
        if is_local(self._fs):
            yield from self._walk_disk(self._fs.info(top["name"]), frozenset())
        elif top["type"] != "directory":
            yield top
        elif is_s3(self._fs):
            yield from self._walk_bucket(top["name"])
        else:
            found = self._fs.find(top["name"], detail=True).values()
            yield from (file for file in found if file["type"] == "file")

    def _walk_bucket(self, path: str) -> Iterator[Info]:
        """Lists page by page, where s3fs would gather the whole listing first."""
        bucket, _, prefix = f"{path.rstrip('/')}/".partition("/")
        ask = partial(self._fs.call_s3, "list_objects_v2", Bucket=bucket, Prefix=prefix)
        page = with_retries(self._fs, ask)
        while True:
            for entry in page.get("Contents", ()):
                # Consoles make a "folder" as an empty object whose key ends in a slash.
                if not entry["Key"].endswith("/"):
                    yield entry | {"name": f"{bucket}/{entry['Key']}", "size": entry["Size"]}
            if not page.get("IsTruncated"):
                return
            following = partial(ask, ContinuationToken=page["NextContinuationToken"])
            page = with_retries(self._fs, following)

    def _walk_disk(self, info: Info, above: frozenset[str]) -> Iterator[Info]:
        """Follows links and reports unreadable folders, which fsspec's walk skips silently."""
        if info["type"] == "file":
            yield info
        elif info["type"] == "directory" and (real := os.path.realpath(info["name"])) not in above:
            try:
                paths = self._fs.ls(info["name"])
            except OSError as error:
                if not above:
                    raise
                self._note_error(info["name"], error)
                return
            children = []
            for path in paths:
                try:
                    found = self._fs.info(path)
                    children.append({key: found[key] for key in ("name", "type", "size", "mtime")})
                except OSError as error:
                    self._note_error(path, error)
            for child in sorted(children, key=_in_order):
                yield from self._walk_disk(child, above | {real})

    def _note_error(self, path: str, error: OSError) -> None:
        self.errors.append(f"cannot list {printable(path)}: {describe(error)}")
        log.warning("%s", self.errors[-1])


def _folders_above(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[:depth]) for depth in range(len(steps) - 1, 0, -1)]


def _in_order(info: Info) -> str:
    return str(info["name"].rstrip("/") + "/" * (info["type"] == "directory"))


def has_vanished(address: bytes) -> bool:
    """Whether storage says that a file is gone. An outage does not count."""
    try:
        fs, path = locate(os.fsdecode(address))
    except UsageError:
        return False
    try:
        fs.info(path)
    except Exception as error:  # each storage client has its own
        return is_gone(fs, error)
    return False


def is_empty_folder(address: bytes) -> bool:
    """Whether a folder is absent, or holds only marker files and what desktops leave."""
    if address.startswith(b"http"):  # a web host has no folders
        return False
    try:
        files = FileListing(os.fsdecode(address))
        return all(not f.size or _NO_CONTENT.fullmatch(posixpath.basename(f.uri)) for f in files)
    except PagemillError:
        return True


def list_files(source: StrPath) -> list[Source]:
    return sorted(FileListing(source), key=lambda file: file.relative_path)
