"""The work behind the API's routes: admits uploads while the queues have space, and reads them."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

from fastapi import Request

from pagemill.chunking.chunker import Chunk
from pagemill.config import Config
from pagemill.document import as_tree
from pagemill.exports.writer import encode
from pagemill.server.errors import HttpError
from pagemill.server.jobs import Job, Jobs
from pagemill.server.scheduler import JobProgress, Scheduler
from pagemill.server.uploads import receive_upload
from pagemill.stages.chunk import chunk
from pagemill.stages.records import Output


class DocumentService:
    def __init__(self, config: Config, scheduler: Scheduler) -> None:
        self._config, self.scheduler = config, scheduler
        self._folder = Path(tempfile.mkdtemp(prefix="pagemill-uploads-"))
        # Apart, so that long jobs cannot keep the documents that someone waits for out.
        self._requests, self._unfinished = (_Queue(config.service.queue) for _ in range(2))
        self.jobs = Jobs(config.service)

    async def parse(self, request: Request, format: str) -> list[Output]:
        with self._requests.place(), self._new_folder() as folder:
            source = await receive_upload(request, Path(folder, "upload"), self._config.service)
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

    async def submit(self, request: Request, format: str) -> Job:
        self.jobs.require_space()
        with ExitStack() as unless_started:
            place = unless_started.enter_context(ExitStack())
            place.enter_context(self._unfinished.place())
            folder = self._new_folder()
            unless_started.callback(folder.cleanup)
            source = await receive_upload(
                request, Path(folder.name, "upload"), self._config.service
            )
            job = Job(token_hex(16), source, format, folder)
            job.start(self.scheduler).add_done_callback(lambda _: place.close())
            self.jobs.add(job)
            unless_started.pop_all()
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

    async def close(self) -> None:
        self.jobs.close()
        await self.scheduler.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _new_folder(self) -> tempfile.TemporaryDirectory[str]:
        try:
            self._folder.mkdir(0o700, exist_ok=True)  # systems clear out what is old in /tmp
            return tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True)
        except OSError as error:
            raise HttpError.of_disk(error) from None


class _Queue:
    def __init__(self, places: int) -> None:
        self._places, self._taken = places, 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._taken >= self._places:
            message = f"{self._places} documents are waiting or being read (service.queue)"
            raise HttpError(429, "busy", message)
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1


async def _disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
