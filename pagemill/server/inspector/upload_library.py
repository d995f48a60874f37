"""Gives the inspector the documents that one browser has uploaded to `serve`."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import pyarrow as pa
from fastapi import Depends, Header
from msgspec.structs import replace

from pagemill.retrieval.catalog import Catalog
from pagemill.retrieval.citations import cite_chunk
from pagemill.retrieval.filters import Filter
from pagemill.server.documents import DocumentService
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import CATALOG, Library, LibraryEntry, catalog_row
from pagemill.server.inspector.upload_search import UploadIndex
from pagemill.server.job import Job
from pagemill.server.keys import Keys
from pagemill.stages.records import Output

Row = dict[str, Any]

OPEN_DOCUMENTS = 4


def upload_libraries(service: DocumentService, keys: Keys) -> Callable[..., Awaitable[Library]]:
    """The dependency that gives a request its library."""
    results = _Results(service)

    async def library_of(
        caller: Annotated[str, Depends(keys.dependency())],
        owner: Annotated[str, Header(alias="Pagemill-Owner")] = "",
    ) -> Library:
        return UploadLibrary(service, results, caller, owner)

    return library_of


class UploadLibrary:
    """An upload has its job's id. A document inside it has that, a dot and a number."""

    name = "Uploads"
    takes_uploads = True

    def __init__(
        self, service: DocumentService, results: "_Results", caller: str, owner: str
    ) -> None:
        self._service, self._results, self._caller, self._owner = service, results, caller, owner

    def catalog(self, filter: Filter) -> pa.Table:
        rows = [row | {"metadata": "{}"} for job in self._own() for row in self._rows(job)]
        table = pa.Table.from_pylist(rows, CATALOG)
        return table.filter(Catalog(table).passing(filter)) if filter and rows else table

    def relatives(self, doc_id: str) -> pa.Table:
        return pa.Table.from_pylist(self._rows(self._job_of(doc_id)), CATALOG)

    def open(self, doc_id: str) -> LibraryEntry:
        return self._results.entry(*self._find(doc_id))

    def download(self, doc_id: str, format: str) -> bytes:
        job, number = self._find(doc_id)
        outputs = []
        for own, output in _with_descendants(job.outputs(), number):
            if format == "chunks" and not output.chunks:
                output = replace(output, chunks=tuple(self._results.index.chunks(job, own)))
            outputs.append(output)
        return self._service.encoded(outputs, format)

    def search(self, query: str, filter: Filter, limit: int) -> list[Row]:
        done = [job for job in self._own() if job.status == "done"]
        while True:
            try:
                return self._search(done, query, filter, limit)
            except HttpError:
                if all(job.status == "done" for job in done):
                    raise
                done = [job for job in done if job.status == "done"]  # one has just been removed

    def _search(self, jobs: list[Job], query: str, filter: Filter, limit: int) -> list[Row]:
        paths = {
            (job, number): row["relative_path"]
            for job in jobs
            for number, row in enumerate(self._results.rows(job))
        }
        columns = {"relative_path": list(paths.values()), "metadata": ["{}"] * len(paths)}
        catalog = Catalog(pa.table(columns, pa.schema([(name, pa.string()) for name in columns])))
        wanted, index = defaultdict(list), self._results.index
        for (job, number), passes in zip(paths, catalog.passing(filter), strict=True):
            if passes:
                wanted[job].append(number)
        hits = []
        for job, number, position in index.best(query, wanted, limit):
            chunk = replace(index.chunk(job, number, position), doc_id=_id_of(job, number))
            hits.append(cite_chunk(chunk, paths[job, number], query))
        return hits

    def _own(self) -> list[Job]:
        return self._service.jobs.owned_by(self._owner, self._caller)

    def _job_of(self, doc_id: str) -> Job:
        job = self._service.jobs.require(doc_id.partition(".")[0], self._caller)
        if job.is_removed:
            raise HttpError(404, "not_found", "the upload has been removed")
        job.renew()
        return job

    def _find(self, doc_id: str) -> tuple[Job, int]:
        job = self._job_of(doc_id)
        ids = [row["doc_id"] for row in self._results.rows(job)]
        if doc_id not in ids:
            raise HttpError(404, "not_found", "the upload holds no such document")
        return job, ids.index(doc_id)

    def _rows(self, job: Job) -> list[Row]:
        state, first, children = job.state, Row(), list[Row]()
        if state.status in ("done", "failed"):
            with suppress(HttpError):  # it has no result, and its own row says why
                first, *children = self._results.rows(job)
        status, note = str(state.status), state.error.message if state.error else None
        if status == "running":
            note = f"{state.pages_done:,} of {state.pages:,} pages"
        own = {
            "doc_id": job.id,
            "relative_path": state.name,
            "status": ("partial" if state.error else "ok") if status == "done" else status,
            "error_code": state.error.code if state.error else None,
            "error": note,
        }
        return [first | own, *children]


class _Results:
    """What has been read of the jobs' results. All libraries share it."""

    def __init__(self, service: DocumentService) -> None:
        self.index = UploadIndex(service.chunks)
        self.entry = lru_cache(OPEN_DOCUMENTS)(self._entry)
        self._rows = WeakKeyDictionary[Job, list[Row]]()

    def rows(self, job: Job) -> list[Row]:
        """A row for each document. Raises HttpError if the job has no result."""
        if job not in self._rows:
            documents = [output.document for output in job.outputs()]
            ids = {own.doc_id: _id_of(job, number) for number, own in enumerate(documents)}
            self._rows[job] = [
                catalog_row(_id_of(job, number), own) | {"parent_id": ids.get(own.parent_id or "")}
                for number, own in enumerate(documents)
            ]
        return self._rows[job]

    def _entry(self, job: Job, number: int) -> LibraryEntry:
        output = job.outputs()[number]
        source = output.range.source  # the folder may have moved since it was read
        source = replace(source, root=job.source) if source.root else job.source
        return LibraryEntry(output.document, self.index.chunks(job, number), source, None)


def _id_of(job: Job, number: int) -> str:
    return f"{job.id}.{number}" if number else job.id


def _with_descendants(outputs: list[Output], first: int) -> Iterator[tuple[int, Output]]:
    """A container comes before what is in it."""
    inside = set()
    for number, output in enumerate(outputs):
        if number == first or output.document.parent_id in inside:
            inside.add(output.document.doc_id)
            yield number, output
