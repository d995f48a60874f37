"""The downloads that the processes of one machine share, so that each is made once."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pagemill.errors import PagemillError

KEPT_BYTES = 2 << 30  # besides those in use
KEPT_LARGE = 2  # and besides the newest files of over half of that, which wait for their ranges
TRIM_BYTES = 64 << 20  # that a process downloads between two looks at the folder


class Downloads:
    """A file's lock is shared while it is in use, and the system frees a dead process's."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.gettempdir(), f"pagemill-downloads-{os.getuid()}")
        self._added = 0

    @contextmanager
    def holding(self, identity: str, download: Callable[[Path], None]) -> Iterator[Path]:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if self._folder.lstat().st_uid != os.getuid():
            raise PagemillError(f"{self._folder} belongs to another user; set TMPDIR")
        copy = self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()}.file"
        with ExitStack() as in_use:
            with self._turn(copy, fcntl.LOCK_EX):
                if not copy.exists():
                    draft = copy.with_suffix(".draft")
                    try:
                        download(draft)
                        draft.replace(copy)
                    finally:
                        draft.unlink(missing_ok=True)
                    self._added += copy.stat().st_size
                fcntl.flock(in_use.enter_context(copy.open("rb")), fcntl.LOCK_SH)
                copy.touch()
            if self._added > TRIM_BYTES:
                self.trim(KEPT_BYTES, KEPT_LARGE)
            yield copy

    def trim(self, kept_bytes: int = 0, kept_large: int = 0) -> None:
        """Removes those that have been unused longest."""
        self._added = 0
        found = []
        for path in [*self._folder.glob("*.file"), *self._folder.glob("*.draft")]:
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
        with self._turn(path, fcntl.LOCK_EX | fcntl.LOCK_NB), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()

    @contextmanager
    def _turn(self, path: Path, mode: int) -> Iterator[None]:
        """To make or remove a file. Locks are never removed, so files share 256 of them."""
        with (self._folder / f"{path.name[:2]}.lock").open("a") as lock:
            fcntl.flock(lock, mode)
            yield
