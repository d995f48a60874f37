"""The inspector's files, and the routes that only its own script asks."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response

from pagemill.retrieval.filters import Filter, parse_condition
from pagemill.server.downloads import download
from pagemill.server.errors import HttpError
from pagemill.server.inspector import hits, lists, views
from pagemill.server.inspector.library import Library
from pagemill.server.inspector.page_images import SourceViewer

HITS, MOST_HITS = 20, 10_000
SEARCHES_AT_ONCE = 2
_SCRIPT = "text/javascript"
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": _SCRIPT, "mjs": _SCRIPT}

T = TypeVar("T")
Texts = Annotated[list[str], Query(default_factory=list)]


def add_inspector(app: FastAPI, library_of: Callable[..., Any], viewer: SourceViewer) -> None:
    """`library_of` is the dependency of every route: it checks the key, and gives the Library."""
    _add_files(app, files(__package__).joinpath("static"), "/static")
    app.include_router(_routes(library_of, viewer))


def _add_files(app: FastAPI, folder: Traversable, prefix: str) -> None:
    for file in folder.iterdir():
        if file.is_dir():
            _add_files(app, file, f"{prefix}/{file.name}")
        elif media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            # In place of an import map, which is an inline script and so is forbidden.
            data = file.read_bytes().replace(b'from"preact"', b'from"./preact.mjs"')
            path = "/" if file.name == "index.html" else f"{prefix}/{file.name}"
            app.add_route(path, partial(_file, data, media_type))


async def _filter(where: Texts, any: Texts, path: Texts, format: Texts) -> Filter:
    pairs = (tuple(map(parse_condition, texts)) for texts in (where, any))
    return Filter.of(next(pairs), next(pairs), tuple(path), tuple(format))


def _routes(library_of: Callable[..., Any], viewer: SourceViewer) -> APIRouter:
    router, own = APIRouter(prefix="/inspect", include_in_schema=False), Depends(library_of)
    searching, rendering = asyncio.Semaphore(SEARCHES_AT_ONCE), asyncio.Semaphore(1)

    @router.get("/documents")
    def catalog(
        library: Annotated[Library, own],
        filter: Annotated[Filter, Depends(_filter)],
        wanted: Annotated[lists.Wanted, Depends()],
    ) -> Response:
        about = {"name": library.name, "takes_uploads": library.takes_uploads}
        return _json(about | lists.catalog_view(library.catalog(filter), wanted))

    @router.get("/choices")
    def choices(library: Annotated[Library, own]) -> Response:
        return _json(lists.choices_view(library.catalog(Filter())))

    @router.get("/search")
    async def search(
        request: Request,
        library: Annotated[Library, own],
        filter: Annotated[Filter, Depends(_filter)],
        q: str,
        k: Annotated[int, Query(ge=1, le=MOST_HITS)] = HITS,
    ) -> Response:
        def found() -> Response:
            return _json([hits.hit_row(row, q) for row in library.search(q, filter, k)])

        return await _unless_abandoned(searching, request, found)

    @router.get("/documents/{id}")
    def document(library: Annotated[Library, own], id: str) -> Response:
        opened = library.open(id)
        return _json(views.document_view(opened) | {"source": viewer.state(opened)})

    @router.get("/documents/{id}/relatives")
    def relatives(
        library: Annotated[Library, own], id: str, offset: Annotated[int, Query(ge=0)] = 0
    ) -> Response:
        return _json(lists.relatives_view(library.relatives(id), id, offset))

    @router.get("/documents/{id}/download")
    def result(
        library: Annotated[Library, own],
        id: str,
        format: Literal["markdown", "html", "json", "chunks"] = "markdown",
    ) -> Response:
        name = lists.relatives_view(library.relatives(id), id, 0)["own"]["relative_path"]
        return download(library.download(id, format), name, format)

    @router.get("/documents/{id}/chunks/{chunk}")
    def hit(library: Annotated[Library, own], id: str, chunk: str, q: str = "") -> Response:
        return _json(hits.hit_view(library.open(id), chunk, q))

    @router.get("/documents/{id}/pages/{number}")
    def page(library: Annotated[Library, own], id: str, number: int) -> Response:
        return _json(views.page_view(library.open(id), number))

    @router.get("/documents/{id}/pages/{number}/image")
    async def image(
        request: Request, library: Annotated[Library, own], id: str, number: int
    ) -> Response:
        opened = await asyncio.to_thread(library.open, id)
        render = partial(viewer.image, opened, views.page_of(opened.document, number))
        jpeg = await _unless_abandoned(rendering, request, render)
        return Response(jpeg, media_type="image/jpeg")

    return router


async def _unless_abandoned(turns: asyncio.Semaphore, request: Request, work: Callable[[], T]) -> T:
    """Skips the work of a client that has gone: a held arrow key asks for many pages."""
    async with turns:
        if await request.is_disconnected():
            raise HttpError(400, "bad_request", "the client did not wait")
        return await asyncio.to_thread(work)


async def _file(data: bytes, media_type: str, request: object) -> Response:
    return Response(data, media_type=media_type)


def _json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
