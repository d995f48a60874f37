"""File-system events under a SOURCE on a disk. They only say where to look."""

import glob
import logging
import os
import re
import time
from collections.abc import Generator
from contextlib import suppress
from itertools import product
from pathlib import Path

from watchfiles import Change, watch

from pagemill.errors import describe
from pagemill.formats.reader import IMAGES
from pagemill.sources.source import Source
from pagemill.sources.storage import TEMP_NAME, info_as_typed, is_local, locate
from pagemill.stages.image_folder import is_kept_image
from pagemill.store.indexes import EMBEDDED_FOLDER
from pagemill.store.tables import OWN_NAMES, Store
from pagemill.watching.mounts import Mounts

TICK_MS = 100
log = logging.getLogger(__name__)
Event = tuple[Change, str]


class Events:
    """Events gather outside Python while a pass runs, so there is no thread."""

    def __init__(self, source: str, out: Store, *, manifest: bool) -> None:
        fs, self._path = locate(source)
        self._is_local, self._is_manifest = is_local(fs), manifest
        with suppress(OSError):
            self._path = info_as_typed(fs, self._path)["name"] if self._is_local else self._path
        own = product({out.path, out.real_url}, (*OWN_NAMES, EMBEDDED_FOLDER))
        self._excluded = tuple(f"{folder}/{name}/" for folder, name in own)
        self._out = out.path
        self._named: set[int] = set()  # hashes of the paths in a manifest, which take less memory
        self._folders: set[str] = set()  # of those paths
        self._watched: dict[str, tuple[int, int]] = {}  # each folder's device and inode
        self._mounts = Mounts()
        self._stream: Generator[set[Event]] | None = None
        self._early: set[Event] = set()
        self.missed_since: float | None = None  # so all of SOURCE must be listed

    @property
    def manifest(self) -> str | None:
        """Its path, if SOURCE is a manifest on a disk."""
        return self._path if self._is_manifest and self._is_local else None

    @property
    def is_on(self) -> bool:
        return self._stream is not None

    def forget_files(self) -> None:
        self._named, self._folders = set(), set()

    def add_file(self, path: str) -> None:
        """Notes a listed file, since a manifest's may be anywhere."""
        folder = path.rpartition("/")[0] or "/"
        if self._is_manifest:
            self._named.add(hash(path))
            self._folders.add(folder)
        else:
            self._mounts.note(folder)

    def subscribe(self, *, anew: bool = False) -> None:
        """Starts, or starts again if other folders are wanted or one has been replaced."""
        folders, recursive = self._wanted()
        wanted = {}
        for folder in folders:
            with suppress(OSError):
                stat = Path(folder).stat()
                wanted[folder] = stat.st_dev, stat.st_ino
        if self._stream and wanted == self._watched and not anew:
            return
        self.close()
        if not wanted:
            return
        self._watched = wanted
        self._stream = watch(
            *wanted,
            watch_filter=None,
            debounce=TICK_MS,
            rust_timeout=TICK_MS,
            yield_on_timeout=True,
            force_polling=False,
            recursive=recursive,
            ignore_permission_denied=True,
        )
        try:
            self._early, self.missed_since = next(self._stream), time.time()
        except (OSError, RuntimeError, UnicodeError) as error:
            self._stream = None
            log.warning("no file-system events, so only listings find changes: %s", describe(error))

    def wait(self) -> list[Event]:
        """Returns the events since the last call, or none after a moment."""
        events, self._early = self._early, set()
        if not self._stream:
            time.sleep(TICK_MS / 1000)
            return []
        try:
            events |= next(self._stream)
        except (OSError, RuntimeError):  # as for a name that is not UTF-8
            self._stream, self.missed_since = None, time.time()
        return [event for event in events if self._matters(*event)]

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _wanted(self) -> tuple[set[str], bool]:
        """The folders to watch, and whether those within them too."""
        path = Path(self._path)
        if not self._is_local:
            return set(self._folders), False
        if self._is_manifest or os.path.isfile(path):  # noqa: PTH113
            return {str(path.parent), *self._folders}, False
        root = path
        while glob.has_magic(str(root)) and not os.path.isdir(root):  # noqa: PTH112
            root = root.parent
        # `*.pdf` in a home folder need not take a watch for every folder in it.
        return {str(root)}, not (root == path.parent and path.suffix)

    def _matters(self, change: Change, path: str) -> bool:
        if self._is_manifest:
            return path == self._path or hash(path) in self._named
        if f"{path}/".startswith(self._excluded) or self._is_own_file(path):
            return False
        if change is Change.deleted and self._mounts.has_been_in(path):
            return False  # desktops and autofs remove the folder of a disk that they unmount
        return not (change is Change.modified and os.path.isdir(path))  # noqa: PTH112

    def _is_own_file(self, path: str) -> bool:
        name = path.removeprefix(f"{self._out}/")
        return is_kept_image(name) or bool(re.fullmatch(f"({IMAGES}/)?{TEMP_NAME}", name))


def path_of(file: Source) -> str | None:
    """Where a file is, if on a disk."""
    return os.fsdecode(file.address[7:]) if file.address.startswith(b"file://") else None
