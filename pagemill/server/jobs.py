"""A server's jobs: who may see each, and for how long it is kept."""

import asyncio
import hashlib
import threading
import time
from pathlib import Path

from pagemill.config import Service
from pagemill.server.errors import HttpError
from pagemill.server.job import Job
from pagemill.server.job_folder import JobFolder, JobRecord
from pagemill.server.scheduler import Scheduler

GRACE_SECONDS = 60  # after a start, in which an open page can renew what expired meanwhile
SWEEP_SECONDS = 10


def digest(token: str) -> str:
    """What is stored of a token that a client has made up."""
    return token and hashlib.sha256(token.encode()).hexdigest()


class Jobs:
    """A job is kept for `keep_seconds` after it ends or was last read, and never goes sooner.

    A job exists only for the `caller` that sent it. Threads may look, and only the loop changes.
    """

    def __init__(self, settings: Service, folder: JobFolder, scheduler: Scheduler) -> None:
        self._settings, self._scheduler = settings, scheduler
        stored = sorted(folder.stored_jobs(), key=lambda found: found[1].created)
        jobs = (Job(path, record, settings.keep_seconds) for path, record in stored)
        self._jobs = {job.id: job for job in jobs}
        self._stopping = threading.Event()

    async def run(self, stopping: threading.Event) -> None:
        """Resumes unfinished jobs, and then erases expired ones until it is cancelled."""
        self._stopping, keep_seconds = stopping, self._settings.keep_seconds
        for job in self._all():
            job.expires = max(job.expires, time.time() + min(keep_seconds, GRACE_SECONDS))
            if job.is_unfinished:
                job.start(self._scheduler, stopping)
        try:
            while True:
                self._erase_expired()
                await asyncio.sleep(min(keep_seconds / 4, SWEEP_SECONDS))
        finally:
            await asyncio.gather(*(job.stop() for job in self._all() if job.is_unfinished))

    @property
    def unfinished(self) -> int:
        return sum(job.is_unfinished for job in self._all())

    def add(self, folder: Path, record: JobRecord) -> Job:
        job = Job(folder, record, self._settings.keep_seconds)
        self._jobs[job.id] = job
        job.start(self._scheduler, self._stopping)
        return job

    def require(self, id: str, caller: str) -> Job:
        if (job := self._jobs.get(id)) and job.record.caller == caller:
            return job
        seconds = f"{self._settings.keep_seconds:,g} s"
        message = f"there is no such upload; one is kept for {seconds} after it was last read"
        raise HttpError(404, "not_found", message)

    def owned_by(self, owner: str, caller: str) -> list[Job]:
        """Lists an owner's jobs, newest first, and renews them, since someone is looking."""
        wanted = digest(owner), caller
        jobs = [job for job in self._all()[::-1] if (job.record.owner, job.record.caller) == wanted]
        jobs = [job for job in jobs if owner and not job.is_removed]
        for job in jobs:
            job.renew()
        return jobs

    def started_by(self, request: str, caller: str) -> Job | None:
        """The job of an earlier request with the same digest."""
        same = (job for job in self._all() if request and job.record.request == request)
        return next((job for job in same if job.record.caller == caller), None)

    def require_space(self) -> None:
        if sum(job.size for job in self._all()) >= self._settings.keep_mb << 20:
            message = "the server's storage is full; remove some uploads (service.keep_mb)"
            raise HttpError(429, "busy", message)

    def _all(self) -> list[Job]:
        return list(self._jobs.values())

    def _erase_expired(self) -> None:
        for job in self._all():
            if job.is_unfinished:
                job.renew()
            elif job.expires < time.time():
                self._jobs.pop(job.id).remove()
