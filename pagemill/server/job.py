"""A document that is read while its sender is away. Its upload and its result wait on disk."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import msgpack
from msgspec.structs import replace
from pydantic import BaseModel, Field

from pagemill.document import Document
from pagemill.errors import Code, Failure, PagemillError, describe
from pagemill.server.errors import HttpError, Problem
from pagemill.server.job_folder import RECORD, RESULT, UPLOAD, JobRecord, erase, write_whole
from pagemill.server.scheduler import JobProgress, Scheduler, page_count
from pagemill.server.uploads import source_at
from pagemill.stages.records import Output

log = logging.getLogger(__name__)

LEAST_BYTES = 64 << 10  # that a job counts as, so that their number has a bound too
RELEASE = version("pagemill")

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]


class JobState(BaseModel):
    id: str
    name: str = Field(description="The uploaded file's, or its `path`.")
    status: JobStatus
    pages: int | None = Field(description="Known once the file is open.")
    pages_done: int
    error: Problem | None = Field(description="Why it failed, or what a partial result lacks.")


def outcome_of(outputs: Sequence[Output]) -> Document:
    """The uploaded document, with a status that takes in those of the documents in it."""
    document, *children = (output.document for output in outputs)
    if document.failure:
        return document
    has_content = any(output.document.has_content for output in outputs)
    failure = None if has_content else Failure(Code.WRONG_FORMAT, "the archive holds no document")
    if failed := [(child.relative_path, child.failure) for child in children if child.failure]:
        path, first = failed[0]
        more = f" (and {len(failed) - 1:,} more of its documents)" if failed[1:] else ""
        failure = replace(first, message=f"{path}: {first.message}{more}")
    if not failure:
        return document
    return replace(document, status="partial" if has_content else "failed", failure=failure)


class Job:
    def __init__(self, folder: Path, record: JobRecord, keep_seconds: float) -> None:
        self.id, self.record, self._folder = folder.name.removeprefix("job-"), record, folder
        self.source = source_at(folder / UPLOAD, record.uri, record.name)
        self.expires = self._stored_expiry = (folder / RECORD).stat().st_mtime
        self._keep_seconds, self.is_removed = keep_seconds, False
        self._progress = JobProgress()
        self._ended: JobStatus | None = None
        self._error: HttpError | None = None  # of a result; a partial one only explains
        self._work: asyncio.Task[None] | None = None
        if self._has_stored_result():
            self._finish(record)

    @property
    def state(self) -> JobState:
        return JobState(
            id=self.id,
            name=self.record.name,
            status=self.status,
            pages=self._progress.pages,
            pages_done=self._progress.pages_done,
            error=self._error.problem if self._error else None,
        )

    @property
    def status(self) -> JobStatus:
        return self._ended or ("queued" if self._progress.pages is None else "running")

    @property
    def is_unfinished(self) -> bool:
        return self._ended is None

    @property
    def size(self) -> int:
        size = max(self.source.size + self.record.result_bytes, LEAST_BYTES)
        return 0 if self._ended == "cancelled" else size

    def start(self, scheduler: Scheduler, stopping: threading.Event) -> None:
        self._work = asyncio.create_task(self._read(scheduler, stopping))

    def renew(self) -> None:
        self.expires = time.time() + self._keep_seconds
        if self.expires > self._stored_expiry + self._keep_seconds / 100:  # pages ask very often
            self._stored_expiry = self.expires
            with suppress(OSError):
                os.utime(self._folder / RECORD, (self.expires, self.expires))

    def outputs(self) -> list[Output]:
        """The job's documents, even if the file has failed. Raises if the server is to blame."""
        self.renew()
        if self._ended not in ("done", "failed"):
            raise HttpError(409, "no_result", f"the job is {self.status}")
        if self._error and not self.record.status:
            raise self._error.with_traceback(None)
        try:
            return msgpack.decode((self._folder / RESULT).read_bytes(), type=list[Output])
        except (OSError, ValueError, msgspec.DecodeError):
            raise HttpError(404, "not_found", "the result is gone; upload the file again") from None

    def cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        """Something made from the result. It waits on disk until the job or the process ends."""
        with suppress(OSError):
            return (self._folder / name).read_bytes()
        data = make()
        with suppress(OSError):
            write_whole(self._folder / name, data)
        return data

    def cancel(self) -> None:
        """Stops an unfinished job, and erases its upload. A finished one stays as it is."""
        if self.is_unfinished:
            self._erase()

    def remove(self) -> None:
        self.is_removed = True
        self._erase()

    async def stop(self) -> None:
        """Stops the work, and leaves the job to the next server."""
        if self._work and self._work.cancel():
            await asyncio.wait([self._work])

    def _erase(self) -> None:
        self._ended, self._error = "cancelled", None
        if self._work:
            self._work.cancel()
        erase(self._folder)
        self.renew()

    async def _read(self, scheduler: Scheduler, stopping: threading.Event) -> None:
        self.record = replace(self.record, status=None, result_bytes=0)
        try:
            format = self.record.format
            outputs = await scheduler.read(self.source, format, self._progress, is_job=True)
            # The signal that stops the server may have killed a parser, which is no result.
            if not stopping.is_set():
                store = partial(self._store, outputs)
                self._finish(await scheduler.compute(page_count(outputs), store))
        except Exception as error:  # the boundary around a job; the next server tries again
            if not stopping.is_set():
                cause = str(error) if isinstance(error, PagemillError) else describe(error)
                log.error("%s: %s", self.record.name, cause)
                self._ended, self._error = "failed", HttpError(503, "unavailable", cause)
        self._stored_expiry = 0
        self.renew()

    def _store(self, outputs: list[Output]) -> JobRecord:
        document, result = outcome_of(outputs), msgpack.encode(outputs)
        error = HttpError.of_file(document.failure) if document.failure else None
        record = replace(
            self.record,
            status="failed" if document.status == "failed" else "done",
            pages=self._progress.pages,
            error=(error.status, error.problem.code, error.problem.message) if error else None,
            result_bytes=len(result),
            release=RELEASE,
        )
        write_whole(self._folder / RESULT, result)
        write_whole(self._folder / RECORD, msgspec.json.encode(record))
        return record

    def _finish(self, record: JobRecord) -> None:
        self.record, self._progress = record, JobProgress(record.pages, record.pages or 0)
        self._error = HttpError(*record.error) if record.error else None
        self._ended = record.status

    def _has_stored_result(self) -> bool:
        result, record = self._folder / RESULT, self.record
        is_whole = result.exists() and result.stat().st_size == record.result_bytes
        return is_whole and record.release == RELEASE
