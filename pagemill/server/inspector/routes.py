"""The inspector's files, and the routes that only its own script asks."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, FastAPI, Query, Request, Response

from pagemill.server.app import key_check
from pagemill.server.errors import HttpError
from pagemill.server.inspector import views
from pagemill.server.inspector.library import Library
from pagemill.server.inspector.page_images import SourceViewer

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}

T = TypeVar("T")
UploadIds = Annotated[list[str], Query(default_factory=list)]


def add_inspector(app: FastAPI, library: Library, viewer: SourceViewer, key: str | None) -> None:
    for file in files(__package__).joinpath("static").iterdir():
        if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            path = "/" if file.name == "index.html" else f"/static/{file.name}"
            app.add_route(path, partial(_file, file.read_bytes(), media_type))
    app.include_router(_routes(library, viewer), dependencies=key_check(key))


def _routes(library: Library, viewer: SourceViewer) -> APIRouter:
    router = APIRouter(prefix="/inspect", include_in_schema=False)
    searching, rendering = asyncio.Lock(), asyncio.Lock()

    @router.get("/documents")
    def catalog(
        own: UploadIds,
        name: str = "",
        status: str = "",
        code: str = "",
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> Response:
        about = {"name": library.name, "takes_uploads": library.takes_uploads}
        return _json(about | views.catalog_view(library.catalog(own), name, status, code, offset))

    @router.get("/search")
    async def search(request: Request, own: UploadIds, q: str) -> Response:
        return _json(await _unless_abandoned(searching, request, partial(library.search, q, own)))

    @router.get("/documents/{id}")
    def document(id: str) -> Response:
        opened = library.open(id)
        return _json(views.document_view(opened) | {"source": viewer.state(opened)})

    @router.get("/documents/{id}/relatives")
    def relatives(id: str, offset: Annotated[int, Query(ge=0)] = 0) -> Response:
        return _json(views.relatives_view(library.relatives(id), id, offset))

    @router.get("/documents/{id}/chunks/{position}")
    def hit(id: str, position: int, q: str = "") -> Response:
        return _json(views.hit_view(library.open(id), position, q))

    @router.get("/documents/{id}/pages/{number}")
    def page(id: str, number: int) -> Response:
        return _json(views.page_view(library.open(id), number))

    @router.get("/documents/{id}/pages/{number}/image")
    async def image(request: Request, id: str, number: int) -> Response:
        opened = await asyncio.to_thread(library.open, id)
        render = partial(viewer.image, opened, views.page_of(opened.document, number))
        jpeg, is_slide = await _unless_abandoned(rendering, request, render)
        shows = "pictures" if is_slide else "page"
        return Response(jpeg, headers={"Pagemill-Shows": shows}, media_type="image/jpeg")

    return router


async def _unless_abandoned(lock: asyncio.Lock, request: Request, work: Callable[[], T]) -> T:
    """Skips the work of a client that has gone: a held arrow key asks for many pages."""
    async with lock:
        if await request.is_disconnected():
            raise HttpError(400, "bad_request", "the client did not wait")
        return await asyncio.to_thread(work)


async def _file(data: bytes, media_type: str, request: object) -> Response:
    return Response(data, media_type=media_type)


def _json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
