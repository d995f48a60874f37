"""The work behind the API's routes: admits uploads while the queues have space, and reads them."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import msgspec
from fastapi import Request

from pagemill.chunking.chunker import Chunk
from pagemill.config import Config
from pagemill.document import as_tree
from pagemill.exports.writer import encode
from pagemill.server.errors import HttpError
from pagemill.server.job import Job
from pagemill.server.job_folder import RECORD, UPLOAD, JobFolder, JobRecord, erase, write_whole
from pagemill.server.jobs import Jobs, digest
from pagemill.server.scheduler import JobProgress, Scheduler
from pagemill.server.uploads import receive_upload
from pagemill.stages.chunk import chunk
from pagemill.stages.records import Output


class DocumentService:
    def __init__(self, config: Config, scheduler: Scheduler, folder: JobFolder) -> None:
        self._config, self.scheduler, self._folder = config, scheduler, folder
        self.jobs = Jobs(config.service, folder, scheduler)
        # Apart, so that long jobs cannot keep the documents that someone waits for out.
        self._requests = _Queue(config.service.queue, lambda: 0)
        self._submissions = _Queue(config.service.queue, lambda: self.jobs.unfinished)

    @asynccontextmanager
    async def running(self, stopping: threading.Event) -> AsyncIterator[None]:
        keeping = asyncio.create_task(self.jobs.run(stopping))
        await asyncio.sleep(0)  # so that it resumes the stored jobs before any is added
        try:
            yield
        finally:
            keeping.cancel()
            await asyncio.wait([keeping])
            await self.scheduler.close()

    async def parse(self, request: Request, format: str) -> list[Output]:
        with self._requests.place(), ExitStack() as stack:
            stack.callback(erase, folder := self._new_folder())
            source = await receive_upload(request, folder / UPLOAD, self._config.service)
            reading = asyncio.create_task(
                self.scheduler.read(source, format, JobProgress(), is_job=False)
            )
            hang_up = asyncio.create_task(_disconnected(request))
            try:
                await asyncio.wait([reading, hang_up], return_when=asyncio.FIRST_COMPLETED)
                if not reading.done():
                    raise HttpError(400, "bad_request", "the client did not wait")
                return reading.result()
            finally:
                reading.cancel()
                hang_up.cancel()

    async def submit(
        self, request: Request, format: str, caller: str, owner: str, idempotency_key: str
    ) -> Job:
        """Starts a job, or gives the one that an earlier try of this request has started."""
        tag = idempotency_key and digest(f"{owner}\n{idempotency_key}")
        with ExitStack() as stack:
            if not self.jobs.started_by(tag, caller):
                self.jobs.require_space()
                stack.enter_context(self._submissions.place())
            unless_started = stack.enter_context(ExitStack())
            unless_started.callback(erase, folder := self._new_folder())
            source = await receive_upload(request, folder / UPLOAD, self._config.service)
            name, uri = source.relative_path, source.uri
            record = JobRecord(name, uri, format, time.time(), caller, digest(owner), tag)
            try:
                await asyncio.to_thread(write_whole, folder / RECORD, msgspec.json.encode(record))
            except OSError as error:
                raise HttpError.of_disk(error) from None
            if not (job := self.jobs.started_by(tag, caller)):  # two tries may overlap
                job = self.jobs.add(folder, record)
                unless_started.pop_all()
        if job.record.uri != uri:
            raise HttpError(400, "bad_request", "that `Idempotency-Key` came with another file")
        return job

    def chunks(self, output: Output) -> Sequence[Chunk]:
        """A document's chunks without their vectors, for the inspector."""
        return chunk([output], self.scheduler.context)[0].chunks

    def encoded(self, outputs: Sequence[Output], format: str) -> bytes:
        """An archive gives its members one after another, or in JSON as `children`."""
        visibility = self._config.visibility
        if format == "json":
            return encode(format, as_tree([own.document for own in outputs]), (), visibility)
        shown = (own for own in outputs if own.document.has_content)
        texts = (encode(format, own.document, own.chunks, visibility) for own in shown)
        return (b"\n" if format == "markdown" else b"").join(texts)

    def _new_folder(self) -> Path:
        try:
            return self._folder.new_job()
        except OSError as error:
            raise HttpError.of_disk(error) from None


class _Queue:
    def __init__(self, places: int, taken_otherwise: Callable[[], int]) -> None:
        self._places, self._taken, self._taken_otherwise = places, 0, taken_otherwise

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._taken + self._taken_otherwise() >= self._places:
            message = f"the server is busy: its queue of {self._places} is full (service.queue)"
            raise HttpError(429, "busy", message)
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1


async def _disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
