"""Remembers where disks have been mounted, since an unmounted one leaves no trace."""

import os
import time
from functools import lru_cache
from pathlib import Path

import psutil


@lru_cache(1)
def _listed(second: int) -> set[str]:
    """`ismount` does not see a bind mount within one file system."""
    return {each.mountpoint for each in psutil.disk_partitions(all=True)}


class Mounts:
    def __init__(self) -> None:
        self._folders: set[str] = set()  # the mount points, and the folders above them
        self._last, self._looked_at = "", set[Path]()

    def note(self, folder: str) -> None:
        """Looks at a listed file's folder, and at those above it that the last one had not."""
        if folder == self._last:
            return
        folders = {Path(folder), *Path(folder).parents}
        for own in folders - self._looked_at:
            if os.path.ismount(own) or os.path.realpath(own) in _listed(int(time.monotonic())):
                self._folders.update(map(str, (own, *own.parents)))
        self._last, self._looked_at = folder, folders

    def has_been_in(self, folder: str) -> bool:
        return folder in self._folders
