"""Gives the inspector the documents that were uploaded to `serve`."""

from collections.abc import Sequence
from functools import lru_cache

import pyarrow as pa

from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.bm25 import best_passages
from pagemill.server.documents import DocumentService
from pagemill.server.inspector.library import CATALOG, HITS, LibraryEntry, LibraryHit
from pagemill.server.jobs import JobState


class UploadLibrary:
    name = "Uploads"
    takes_uploads = True

    def __init__(self, service: DocumentService) -> None:
        self._service = service
        self._cached = lru_cache(1)(self._load)  # pages are turned one request at a time

    def catalog(self, own: Sequence[str]) -> pa.Table:
        return pa.Table.from_pylist(list(map(_row, self._states(own))), CATALOG)

    def open(self, doc_id: str) -> LibraryEntry:
        return self._cached(doc_id, self._service.jobs.require(doc_id).state.status)

    def search(self, query: str, own: Sequence[str]) -> list[LibraryHit]:
        found = [
            LibraryHit(job.id, job.name, chunk.position, chunk.location, chunk.headings, chunk.text)
            for job in self._states(own)
            if job.status == "done"
            for chunk in self.open(job.id).chunks
        ]
        passages = ((n, "\n".join([*hit.headings, hit.text])) for n, hit in enumerate(found))
        return [found[n] for n in best_passages(passages, query_terms(query), HITS)]

    def _states(self, own: Sequence[str]) -> list[JobState]:
        states = (job.state for job in map(self._service.jobs.get, dict.fromkeys(own)) if job)
        return [state for state in states if state.status != "cancelled"]

    def _load(self, doc_id: str, status: str) -> LibraryEntry:
        """`status` is for the cache, which must not show a job that has since been erased."""
        job = self._service.jobs.require(doc_id)
        output = job.outputs()[0]
        job.collected = True
        return LibraryEntry(output.document, self._service.chunks(output), job.source, None)


def _row(job: JobState) -> dict[str, object]:
    status, note = job.status, job.error.message if job.error else None
    if job.status == "running":
        note = f"{job.pages_done:,} of {job.pages:,} pages"
    return {
        "doc_id": job.id,
        "relative_path": job.name,
        "status": ("partial" if job.error else "ok") if status == "done" else status,
        "error_code": job.error.code if job.error else None,
        "error": note,
        "page_count": job.pages,
    }
