"""Documents that are read while their sender is away. Their results wait on disk."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from msgspec import msgpack
from msgspec.structs import replace
from pydantic import BaseModel, Field

from pagemill.config import Service
from pagemill.document import Document
from pagemill.errors import Code, Failure, PagemillError, describe
from pagemill.server.errors import HttpError, Problem
from pagemill.server.scheduler import JobProgress, Scheduler, page_count
from pagemill.sources.source import Source
from pagemill.stages.records import Output

log = logging.getLogger(__name__)

LEAST_BYTES = 64 << 10  # that a job counts as, so that their number has a bound too

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]


class JobState(BaseModel):
    id: str
    name: str = Field(description="The uploaded file's.")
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
    def __init__(
        self, id: str, source: Source, format: str, folder: TemporaryDirectory[str]
    ) -> None:
        self.id, self.source, self.format = id, source, format
        self.size = max(source.size, LEAST_BYTES)
        self.collected = False
        self._folder, self._result = folder, Path(folder.name, "result")
        self._progress = JobProgress()
        self._ended: JobStatus | None = None
        self._error: HttpError | None = None  # of a result; a partial one only explains
        self.work: asyncio.Task[None]

    def start(self, scheduler: Scheduler) -> asyncio.Task[None]:
        self.work = asyncio.create_task(self._read(scheduler))
        return self.work

    @property
    def state(self) -> JobState:
        return JobState(
            id=self.id,
            name=self.source.relative_path,
            status=self._ended or ("queued" if self._progress.pages is None else "running"),
            pages=self._progress.pages,
            pages_done=self._progress.pages_done,
            error=self._error.problem if self._error else None,
        )

    def outputs(self) -> list[Output]:
        """The job's documents, even if the file has failed. Raises if the server is to blame."""
        try:
            if self._ended in ("done", "failed"):
                return msgpack.decode(self._result.read_bytes(), type=list[Output])
        except FileNotFoundError:
            if self._error and self._ended == "failed":
                raise self._error.with_traceback(None) from None
            raise HttpError(404, "not_found", "the job's result is gone") from None
        raise HttpError(409, "no_result", f"the job is {self.state.status}")

    def cancel(self) -> None:
        """Stops the job, and erases its upload and its result."""
        self._ended, self._error, self.size, self.collected = "cancelled", None, LEAST_BYTES, True
        self.work.cancel()
        self._folder.cleanup()

    async def _read(self, scheduler: Scheduler) -> None:
        try:
            outputs = await scheduler.read(self.source, self.format, self._progress, is_job=True)
            self.size += await scheduler.compute(page_count(outputs), partial(self._keep, outputs))
        except Exception as error:  # the boundary around a job
            cause = str(error) if isinstance(error, PagemillError) else describe(error)
            log.error("%s: %s", self.source.relative_path, cause)
            self._ended, self._error = "failed", HttpError(503, "unavailable", cause)
            return
        document = outcome_of(outputs)
        self._ended = "failed" if document.status == "failed" else "done"
        self._error = HttpError.of_file(document.failure) if document.failure else None

    def _keep(self, outputs: list[Output]) -> int:
        draft = self._result.with_suffix(".draft")
        size = draft.write_bytes(msgpack.encode(outputs))
        draft.replace(self._result)
        return size


class Jobs:
    """A job is kept for `keep_seconds` after it ends. A collected one may go sooner, for space."""

    def __init__(self, settings: Service) -> None:
        self._settings = settings
        self._jobs: dict[str, Job] = {}

    def add(self, job: Job) -> None:
        self._jobs[job.id] = job
        later, id, seconds = job.work.get_loop().call_later, job.id, self._settings.keep_seconds
        job.work.add_done_callback(lambda _: later(seconds, self._forget, id))

    def get(self, id: str) -> Job | None:
        return self._jobs.get(id)

    def require(self, id: str) -> Job:
        if job := self.get(id):
            return job
        message = f"no such job; one is kept for {self._settings.keep_seconds:g} s after it ends"
        raise HttpError(404, "not_found", message)

    def require_space(self) -> None:
        excess = sum(job.size for job in self._jobs.values()) - (self._settings.keep_mb << 20)
        for job in [job for job in self._jobs.values() if job.collected] if excess >= 0 else ():
            excess -= job.size
            self._forget(job.id)
            if excess < 0:
                break
        if excess >= 0:
            message = "jobs that no one has collected fill the server's storage (service.keep_mb)"
            raise HttpError(429, "busy", message)

    def close(self) -> None:
        for id in list(self._jobs):
            self._forget(id)

    def _forget(self, id: str) -> None:
        if job := self._jobs.pop(id, None):
            job.cancel()
