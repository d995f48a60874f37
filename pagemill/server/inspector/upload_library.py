"""Gives the inspector the documents that were uploaded to `serve`."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import pyarrow as pa

from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.bm25 import best_passages
from pagemill.server.documents import DocumentService
from pagemill.server.errors import HttpError
from pagemill.server.inspector.library import CATALOG, HITS, LibraryEntry, LibraryHit
from pagemill.server.job import JobState
from pagemill.server.keys import MAIN
from pagemill.stages.records import Output

Row = dict[str, object]

OPEN_UPLOADS = 4
LISTED_UPLOADS = 256  # a browser keeps fewer, and asks for their rows twice a second


class UploadLibrary:
    """An upload has its job's id. A document inside it has that, a dot and a number."""

    name = "Uploads"
    takes_uploads = True

    def __init__(self, service: DocumentService) -> None:
        self._service = service
        # By status too, so that a job that has since been erased is not shown.
        self._uploads = lru_cache(OPEN_UPLOADS)(self._load)
        self._rows = lru_cache(LISTED_UPLOADS)(self._load_rows)

    def catalog(self, own: Sequence[str]) -> pa.Table:
        rows: list[Row] = []
        for job in self._states(own):
            first, *children = self._rows(job.id, job.status) or [{}]
            rows += [first | _row(job), *children]
        return pa.Table.from_pylist(rows, CATALOG)

    def relatives(self, doc_id: str) -> pa.Table:
        return self.catalog([doc_id.partition(".")[0]])

    def open(self, doc_id: str) -> LibraryEntry:
        job = self._service.jobs.require(doc_id.partition(".")[0], MAIN)
        entry = self._uploads(job.id, job.state.status).open(doc_id)
        job.renew()
        return entry

    def search(self, query: str, own: Sequence[str]) -> list[LibraryHit]:
        found = [
            LibraryHit(id, name, chunk.position, chunk.location, chunk.headings, chunk.text)
            for job in self._states(own)
            if job.status == "done"
            for id, output in self._uploads(job.id, job.status).outputs.items()
            for name in [output.document.relative_path]
            for chunk in self.open(id).chunks
        ]
        passages = ((n, "\n".join([*hit.headings, hit.text])) for n, hit in enumerate(found))
        return [found[n] for n in best_passages(passages, query_terms(query), HITS)]

    def _states(self, own: Sequence[str]) -> list[JobState]:
        states = []
        for id in dict.fromkeys(own):
            with suppress(HttpError):
                states.append(self._service.jobs.require(id, MAIN).state)
        return [state for state in states if state.status != "cancelled"]

    def _load(self, job_id: str, status: str) -> "_Upload":
        return _Upload(job_id, self._service.jobs.require(job_id, MAIN).outputs(), self._service)

    def _load_rows(self, job_id: str, status: str) -> list[Row]:
        try:
            return self._uploads(job_id, status).rows()
        except HttpError:  # it has no result, and its own row says why
            return []


class _Upload:
    def __init__(self, job_id: str, outputs: Sequence[Output], service: DocumentService) -> None:
        self.outputs = {f"{job_id}.{n}" if n else job_id: own for n, own in enumerate(outputs)}
        self._service, self._entries = service, dict[str, LibraryEntry]()

    def open(self, id: str) -> LibraryEntry:
        if id not in self.outputs:
            raise HttpError(404, "not_found", "the upload holds no such document")
        if id not in self._entries:
            output = self.outputs[id]
            chunks = self._service.chunks(output)
            self._entries[id] = LibraryEntry(output.document, chunks, output.range.source, None)
        return self._entries[id]

    def rows(self) -> list[Row]:
        documents = {id: output.document for id, output in self.outputs.items()}
        ids = {document.doc_id: id for id, document in documents.items()}
        return [
            {
                "doc_id": id,
                "relative_path": document.relative_path,
                "status": document.status,
                "error_code": document.failure.code if document.failure else None,
                "error": document.failure.message if document.failure else None,
                "page_count": len(document.pages),
                "part_kind": document.part_kind,
                "parent_id": ids.get(document.parent_id or ""),
            }
            for id, document in documents.items()
        ]


def _row(job: JobState) -> Row:
    status, note = job.status, job.error.message if job.error else None
    if job.status == "running":
        note = f"{job.pages_done:,} of {job.pages:,} pages"
    return {
        "doc_id": job.id,
        "relative_path": job.name,
        "status": ("partial" if job.error else "ok") if status == "done" else status,
        "error_code": job.error.code if job.error else None,
        "error": note,
    }
