"""The paths that have changed and are yet to be looked at, and the files that wait for a retry."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass

from pagemill.formats.reader import MEMBER_MARK
from pagemill.sources.source import Source
from pagemill.watching.writers import is_being_written

MOST_SETTLES = 10  # for which a deletion waits while others keep coming
RETRY_SECONDS = (5.0, 60.0, 600.0, 3600.0)  # the last one repeats


class Backlog:
    def __init__(self, settle_seconds: float) -> None:
        self._settle = settle_seconds
        self._changed: dict[str, float] = {}  # when each path's last event came
        self._deleted: set[str] = set()  # those among them that were seen to be deleted
        self._taken_deleted: set[str] = set()
        self._last_deletion = 0.0
        self.waiting: set[str] = set()  # those among them that are being written

    @property
    def oldest(self) -> float | None:
        """When the oldest finished change came. Another thread may ask."""
        changed = self._changed.copy()
        return min((at for path, at in changed.items() if path not in self.waiting), default=None)

    @property
    def has_deletions(self) -> bool:
        return bool(self._deleted) and time.time() - self._last_deletion < 2 * self._settle

    def add(self, path: str, *, deleted: bool = False) -> None:
        self._changed[path] = time.time()
        if deleted:
            self._deleted.add(path)
            self._last_deletion = time.time()

    def put_back_deletions(self, paths: Iterable[str]) -> None:
        """After a pass that failed. A listing finds the other paths."""
        for path in self._taken_deleted.intersection(paths):
            if not os.path.lexists(path):
                self.add(path, deleted=True)

    def waits_for(self, path: str) -> bool:
        """Whether a file is being written. It then stays in the backlog until that has ended."""
        if not is_being_written(path, self._settle):
            return False
        self.waiting.add(path)
        self.add(path)
        return True

    def take_due(self) -> list[str]:
        """Returns the paths to look at now, if any has been quiet for long enough.

        Every whole file goes along then, so that a move's new path never comes after its old one.
        """
        now = time.time()
        quiet = [path for path, at in self._changed.items() if now - at >= self._settle]
        due = [path for path in quiet if self._is_due(path, now)]
        if not due:
            return []
        there = (path for path in self._changed.keys() - quiet if os.path.lexists(path))
        due += [path for path in there if not self.waits_for(path)]
        # A file that is gone with no event of its own may be on a disk that was unmounted.
        paths = [path for path in due if path in self._deleted or os.path.lexists(path)]
        for path in due:
            del self._changed[path]
        self._taken_deleted = self._deleted.intersection(due)
        self._deleted -= self._taken_deleted
        self.waiting.difference_update(due)
        return paths

    def _is_due(self, path: str, now: float) -> bool:
        if os.path.lexists(path):
            return not self.waits_for(path)
        # Deletions go together, so that `max_prune_share` sees all of an `rm -r`.
        is_overdue = now - self._changed[path] > MOST_SETTLES * self._settle
        return is_overdue or now - self._last_deletion >= self._settle


@dataclass
class _Retry:
    due: float
    tries: int = 0
    version: tuple[str, str] | None = None  # that was tried, with its metadata


class Retries:
    """Spaces out the readings of a file whose failure is retryable, until the file changes."""

    def __init__(self) -> None:
        self._failed: dict[str, _Retry] = {}
        self._unproven: set[str] = set()  # let through in this pass, and not failed in it
        self._listed: set[str] = set()

    def failed(self, uri: str) -> None:
        root = uri if uri in self._failed else uri.partition(MEMBER_MARK)[0]
        retry = self._failed.setdefault(root, _Retry(0.0))
        retry.due = time.time() + RETRY_SECONDS[min(retry.tries, len(RETRY_SECONDS) - 1)]
        self._unproven.discard(root)

    def allows(self, file: Source) -> bool:
        # A manifest's missing file has no version or size until it comes, so it needs no retry.
        is_missing = not (file.version or file.size)
        if not (is_missing or file.uri in self._failed):
            return True
        retry = self._failed.setdefault(file.uri, _Retry(0.0))
        self._listed.add(file.uri)
        version = file.identity, file.metadata
        if retry.version == version:
            if time.time() < retry.due or (is_missing and not file.uri.startswith("http")):
                return False
            retry.tries += 1
        else:
            retry.version, retry.tries = version, 0
        self._unproven.add(file.uri)
        return True

    def end_pass(self, *, is_whole: bool) -> None:
        for uri, retry in list(self._failed.items()):
            is_gone = is_whole and uri not in self._listed and time.time() >= retry.due
            if is_gone or uri in self._unproven:
                del self._failed[uri]
        self._unproven, self._listed = set(), set()
