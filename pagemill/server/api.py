"""The routes of the document API."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Header, Request, Response

from pagemill.config import Config
from pagemill.server.app import new_app
from pagemill.server.documents import DocumentService
from pagemill.server.downloads import MEDIA_TYPES, download
from pagemill.server.errors import HttpError, Problem
from pagemill.server.inspector.page_images import SourceViewer
from pagemill.server.inspector.routes import add_inspector
from pagemill.server.inspector.upload_library import upload_libraries
from pagemill.server.job import JobState, outcome_of
from pagemill.server.keys import Keys
from pagemill.server.scheduler import page_count
from pagemill.server.search_routes import search_routes
from pagemill.server.served_out import ServedOut
from pagemill.server.uploads import FORM, DiscardingRest
from pagemill.stages.records import Output

Format = Literal["markdown", "html", "json", "chunks"]
Owner = Annotated[
    str, Header(alias="Pagemill-Owner", description="A secret of your own, which lists your jobs.")
]
IdempotencyKey = Annotated[
    str, Header(alias="Idempotency-Key", description="A retry with it starts no second job.")
]
_MEANINGS = {
    400: "The request is malformed.",
    401: "The server has a key, and this is not it.",
    404: "There is no such job, or it has expired.",
    408: "The upload was too slow.",
    409: "The job is unfinished or cancelled.",
    413: "The upload or the document is over a limit.",
    415: "The file is of no format that can be read.",
    422: "The file cannot be read.",
    429: "The queue or the storage is full; `Retry-After` says when to try again.",
    503: "The model or the server's disk is unavailable.",
}
_RESULT: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The document, as `pagemill parse` writes it.",
        "content": {media_type: {} for media_type in MEDIA_TYPES.values()},
        "headers": {
            name: {"description": meaning, "schema": {"type": "string"}}
            for name, meaning in {
                "Pagemill-Status": "`ok`, or `partial` if some of it could not be read.",
                "Pagemill-Error-Code": "Why it is partial.",
                "Pagemill-Error": "The same in words, percent-encoded.",
            }.items()
        },
    }
}
HEADER_CHARACTERS = 500  # of a message: proxies refuse long headers


def create_api(
    config: Config,
    service: DocumentService,
    is_ready: Callable[[], Awaitable[bool]],
    keys: Keys,
    out: ServedOut | None = None,
    *,
    local_only: bool,
) -> FastAPI:
    """With `out`, the API searches it too, and the inspector shows it in place of uploads."""
    viewer = SourceViewer(config)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with service.running(app.state.stopping):
            with closing(viewer):
                yield

    summary = f"Documents of up to {config.service.upload_mb:,} MB in; text or chunks out."
    app = new_app(lifespan, local_only=local_only, summary=summary)
    app.add_middleware(DiscardingRest)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """The process answers."""
        return {"status": "ok"}

    @app.get("/ready", responses=_problems(503))
    async def ready() -> dict[str, str]:
        """The model can be asked."""
        if not await is_ready():
            raise HttpError(503, "unavailable", f"the model `{config.model}` is not running")
        return {"status": "ready"}

    app.include_router(_documents(service, keys))
    if out:
        app.include_router(search_routes(out))
    add_inspector(app, out.libraries() if out else upload_libraries(service, keys), viewer)
    return app


def _documents(service: DocumentService, keys: Keys) -> APIRouter:
    by_key = Depends(keys.dependency())
    router = APIRouter(prefix="/v1", responses=_problems(400, 401, 422), dependencies=[by_key])
    upload, result = _problems(408, 413, 429, 503), _RESULT | _problems(413, 415, 503)

    @router.post("/parse", openapi_extra=FORM, responses=upload | result, response_class=Response)
    async def parse(request: Request, format: Format = "markdown") -> Response:
        """Reads a document while you wait."""
        return await _result(service, await service.parse(request, format), format)

    @router.post("/jobs", status_code=202, openapi_extra=FORM, responses=upload)
    async def submit(
        request: Request,
        response: Response,
        caller: Annotated[str, by_key],
        format: Format = "markdown",
        owner: Owner = "",
        idempotency_key: IdempotencyKey = "",
    ) -> JobState:
        """Starts to read a document. `format` is the result's, unless it is asked for another."""
        job = await service.submit(request, format, caller, owner, idempotency_key)
        response.headers["Location"] = f"{request.url.path}/{job.id}"
        return job.state

    @router.get("/jobs")
    async def list_jobs(caller: Annotated[str, by_key], owner: Owner = "") -> list[JobState]:
        """The jobs that were sent with this `Pagemill-Owner`, newest first. It renews them."""
        return [job.state for job in service.jobs.owned_by(owner, caller)]

    @router.get("/jobs/{id}", responses=_problems(404))
    async def progress(id: str, caller: Annotated[str, by_key]) -> JobState:
        return service.jobs.require(id, caller).state

    @router.get(
        "/jobs/{id}/result", responses=result | _problems(404, 409), response_class=Response
    )
    async def collect(
        id: str, caller: Annotated[str, by_key], format: Format | None = None
    ) -> Response:
        """What `/v1/parse` would have answered. It renews the job."""
        job = service.jobs.require(id, caller)
        outputs = await service.scheduler.compute(job.state.pages or 0, job.outputs)
        if format == "chunks" and job.record.format != "chunks":
            outputs = await service.scheduler.chunked(outputs)
        return await _result(service, outputs, format or job.record.format)

    @router.post("/jobs/{id}/cancel", responses=_problems(404))
    async def stop(id: str, caller: Annotated[str, by_key]) -> JobState:
        """Stops an unfinished job, and erases its upload. A finished job stays as it is."""
        job = service.jobs.require(id, caller)
        job.cancel()
        return job.state

    @router.delete("/jobs/{id}", responses=_problems(404))
    async def cancel(id: str, caller: Annotated[str, by_key]) -> JobState:
        """Removes a job, finished or not: erases its upload and its result."""
        job = service.jobs.require(id, caller)
        job.remove()
        return job.state

    return router


async def _result(service: DocumentService, outputs: list[Output], format: str) -> Response:
    document = outcome_of(outputs)
    headers = {"Pagemill-Status": str(document.status)}
    if failure := document.failure:
        if document.status == "failed":
            raise HttpError.of_file(failure)
        headers["Pagemill-Error-Code"] = failure.code
        headers["Pagemill-Error"] = quote(failure.message[:HEADER_CHARACTERS], " ,:;()`").strip()
    encoded = partial(service.encoded, outputs, format)
    body = await service.scheduler.compute(page_count(outputs), encoded)
    reply = download(body, document.relative_path, format, "inline")
    reply.headers.update(headers)
    return reply


def _problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}
