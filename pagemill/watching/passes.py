"""Follows one pass of a watch, for its signs of life and its failures."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from pagemill.errors import PagemillError
from pagemill.sources.source import Source
from pagemill.stages.report import Activity, DocumentDone, Observer, RangeDone

LINE_SECONDS = 10.0
log = logging.getLogger(__name__)


class ManifestChangedError(PagemillError):
    """It may have been read half written."""


class Pass(Observer):
    def __init__(
        self,
        is_ready: Callable[[Source], bool],
        on_retryable: Callable[[str], None],
        manifest: str | None,
    ) -> None:
        self._is_ready, self._on_retryable = is_ready, on_retryable
        self._manifest, self._version = manifest, manifest and _version_of(manifest)
        self._started = self._told_at = self.alive_at = time.monotonic()
        self._listed = self._documents = self._pages = 0
        self._activity = Activity()
        self.listing_seconds = 0.0

    @property
    def has_read(self) -> bool:
        return bool(self._documents or self._pages or self._activity.regions_sent)

    def is_ready(self, file: Source) -> bool:
        self._require_same_manifest()
        self.alive_at = time.monotonic()
        return self._is_ready(file)

    def listing(self, listed: int, to_read: int) -> None:
        self._listed = listed
        if not self.has_read:  # or the listing may be waiting for the readers
            self.listing_seconds = time.monotonic() - self._started
        self._moved_on()

    def begin(self, documents: int) -> None:
        self._require_same_manifest()

    def active(self, activity: Activity) -> None:
        """A long document moves on with each region and text."""
        if activity != self._activity:
            self._activity = activity
            self._moved_on()

    def range_done(self, done: RangeDone) -> None:
        self._pages += done.pages
        self._moved_on()

    def document_done(self, done: DocumentDone) -> None:
        self._documents += 1
        if failure := done.failure:
            log.warning(
                "%s %s: %s [%s]", done.status, done.source_uri, failure.message, failure.code
            )
            if failure.code.retryable:
                self._on_retryable(done.source_uri)
        self._moved_on()

    def _require_same_manifest(self) -> None:
        """Asks once, just after the manifest was read. A later change is the next pass's."""
        manifest, self._manifest = self._manifest, None
        if manifest and _version_of(manifest) != self._version:
            raise ManifestChangedError(f"{manifest} changed while it was read")

    def _moved_on(self) -> None:
        self.alive_at = now = time.monotonic()
        if self.has_read and now - self._told_at >= LINE_SECONDS:
            self._told_at = now
            counts = f"{self._listed:,} listed, {self._documents:,} done, {self._pages:,} pages"
            log.info("%.0f s: %s", now - self._started, counts)


def _version_of(path: str) -> tuple[int, ...]:
    try:
        stat = Path(path).stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
