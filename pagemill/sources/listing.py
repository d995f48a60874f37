"""Lists the files of SOURCE (a file, a folder, a glob or a URL), and picks out the documents."""

import glob
import logging
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain

from fsspec.utils import glob_translate

from pagemill.config import StrPath
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.sources.source import Source, printable
from pagemill.sources.storage import (
    info_as_typed,
    is_gone,
    is_s3,
    locate,
    spellings,
    storage_errors,
    with_retries,
)
from pagemill.sources.walking import Info, glob_bucket, in_order, is_trash, walk

STORAGE_THREADS = 16  # each request for a remote file is one round trip
_NO_CONTENT = re.compile(
    r"\..*|thumbs\.db|desktop\.ini|(readme|[^.]*mount[^.]*)(\.txt|\.md)?", re.I
)

log = logging.getLogger(__name__)


class FileListing:
    """Streams the files under SOURCE in the order of their relative paths."""

    def __init__(
        self,
        source: StrPath,
        exclude: Collection[str] = (),
        only: Collection[StrPath] | None = None,
        *,
        may_be_empty: bool = False,
    ) -> None:
        """Files at or under the URLs in `exclude` are left out, and so are all that are not at or
        under the paths in `only`, which need not exist. With `may_be_empty`, a glob or a bucket's
        prefix need match nothing yet."""
        self._name = os.fspath(source)
        self._fs, path = locate(source)
        self._excluded = tuple(os.fsencode(f"{url}/") for url in exclude)
        self.errors: list[str] = []  # what could not be listed
        self.prune_blockers: list[str] = []  # problems that stop only `--prune`
        self.missing: set[str] = set()  # only a manifest can list what does not exist
        self.url = printable(self._fs.unstrip_protocol(path))
        self._only = None if only is None else {locate(each)[1] for each in only}
        self._begun: Iterator[Info] | None = None
        with storage_errors(f"list {source}"):
            self._find(path)
            is_there = self._top or (self._may_fill(path) if may_be_empty else self._has_match())
        if not is_there:
            raise UsageError(f"nothing found at {source}")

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
                is_excluded = (file.address + b"/").startswith(self._excluded)
                if not (is_excluded or self._is_in_trash(info["name"])):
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

    def _is_in_trash(self, path: str) -> bool:
        """Unless SOURCE itself names such a folder."""
        *folders, _ = path.removeprefix(self._root).split("/")
        return any(map(is_trash, folders)) and not any(map(is_trash, self._rest.split("/")))

    def _covers(self, path: str) -> bool:
        return any(map(self._pattern.match, [path, *folders_above(path)]))

    def _every(self) -> Iterator[Info]:
        begun, self._begun = self._begun, None
        if begun:
            return begun
        if not self._top and self._is_bucket_glob:
            found = glob_bucket(self._fs, self._root, self._rest.strip("/").split("/"))
            return (info for info in found if self._covers(info["name"]))
        return chain.from_iterable(map(self._walk, self._tops))

    def _some(self, paths: set[str]) -> Iterator[Info]:
        for path in sorted(path for path in paths if paths.isdisjoint(folders_above(path))):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = self._walk(with_retries(self._fs, partial(self._fs.info, path)))
                yield from (info for info in found if self._covers(printable(info["name"])))

    def _find(self, path: str) -> None:
        """Finds the root of relative paths, and the entry or the glob that SOURCE names."""
        self._top: Info | None = None
        self._rest = ""
        # A name that exists is taken as it stands, whatever brackets or stars it holds.
        with suppress(FileNotFoundError):
            self._top = info = info_as_typed(self._fs, path)
            name = info["name"].rstrip("/")
            self._root = name if info["type"] == "directory" else posixpath.dirname(name)
            self._pattern = re.compile(re.escape(printable(name)) + r"\Z")
            return
        root = posixpath.dirname(path)
        while glob.has_magic(root) and not self._fs.isdir(root):
            root = posixpath.dirname(root)
        self._rest = path[len(root) :]
        with suppress(FileNotFoundError):
            root = info_as_typed(self._fs, root)["name"] if len(spellings(root)) > 1 else root
        globs = [glob.escape(root) + spelling for spelling in spellings(self._rest)]
        self._root, self._pattern = root, re.compile("|".join(map(glob_translate, globs)))
        self._globs = globs if glob.has_magic(path) else []
        self._is_bucket_glob = is_s3(self._fs) and bool(self._globs and root)

    def _has_match(self) -> bool:
        if self._top or not self._is_bucket_glob:
            return bool(self._tops)
        found = self._every()
        first = next(found, None)
        self._begun = chain([first], found) if first else None
        return bool(first)

    def _may_fill(self, path: str) -> bool:
        if is_s3(self._fs):
            return bool(self._fs.exists(path.partition("/")[0]))
        return bool(self._globs and self._fs.isdir(self._root))

    @cached_property
    def _tops(self) -> list[Info]:
        """The entries that SOURCE names, without those that lie under another."""
        if self._top:
            return [self._top]
        matches, tops = dict[str, Info](), list[Info]()
        for pattern in self._globs:
            matches |= self._fs.glob(pattern, detail=True)
        for info in sorted(matches.values(), key=in_order):
            if not tops or not info["name"].startswith(f"{tops[-1]['name'].rstrip('/')}/"):
                tops.append(info)
        return tops

    def _walk(self, top: Info) -> Iterator[Info]:
        return walk(self._fs, top, self._note_error)

    def _note_error(self, path: str, error: OSError) -> None:
        self.errors.append(f"cannot list {printable(path)}: {describe(error)}")
        log.warning("%s", self.errors[-1])


def folders_above(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[:depth]) for depth in range(len(steps) - 1, 0, -1)]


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
